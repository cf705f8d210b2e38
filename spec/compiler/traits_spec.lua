-- What the compiler does for a device that lacks a feature.
local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

describe("on a device with the least that OpenCL grants,", function()
  local context = traits.override(cl.context(), {
    has_double = false,
    has_long_atomics = false,
    divides_exactly = false,
    local_memory_size = 1024,
  })
  teardown(function()
    context:close()
  end)

  local function refuses(message, original, array, options)
    support.fails(function()
      cl.kernel(original, options)(1, array)
    end, message)
  end

  it("a ufunc of long integers gives floats", function()
    local result = cl.ufunc(function(a, b)
      return a / 2 + math.sqrt(b) + cl.hypot(a, b)
    end)(context:array({ 3 }, "long"), context:array({ 4 }, "ulong"))
    assert.is_nil(result:source():find "double")
    assert.equal("float", result.type)
    assert.all_close({ 8.5 }, result)
  end)

  it("a kernel computes in floats, and floors whole quotients and counts as Lua does", function()
    local function work(out, n, x)
      out[1], out[2], out[3] = n[1] * x // x, math.floor(n[1] * x / x), math.ceil(n[1] * x / -x)
      for _ = 0, 1, 0.1 do
        out[4] = out[4] + 1
      end
      for _ = 2.0 ^ 24, 2.0 ^ 24 + 8 do
        out[5] = 1
      end
    end
    local kernel, expected = cl.kernel(work), { 0, 0, 0, 0, 0 }
    local out, n = context:zeros(5, "float"), context:array({ 7 }, "int")
    work(expected, { 7 }, 3.0)
    kernel(1, out, n, 3.0)
    assert.same(expected, out:totable())
    local source = kernel:source(out, n, 3.0)
    assert.is_nil(source:find "double")
    -- The real device may divide exactly, so only the source shows that nothing counts on it.
    assert.is_nil(source:match("kernel void.*"):find " / ")
  end)

  it("asking for doubles names the device", function()
    local message = context.device.name .. " has no double precision"
    local function halve(a)
      a[1] = a[1] / 2
    end
    local floats, doubles = context:empty(1, "float"), context:empty(1, "double")
    refuses(message, halve, floats, { precision = "double" })
    refuses(message, halve, doubles)
    refuses(message, halve, doubles, { precision = "single" })
    refuses(message, function(a)
      local shared = cl.local_memory(1, "double")
      shared[1] = a[1]
    end, floats)
    local function look_up(x)
      return x + doubles[1]
    end
    for ufunc, operand in pairs {
      [cl.ufunc(look_up)] = floats,
      [cl.ufunc "x + 1"] = doubles,
      [cl.ufunc("x", { type = "double" })] = floats,
    } do
      support.fails(function()
        ufunc(operand):eval()
      end, message)
    end
    support.fails(function()
      cl.ufunc "(double)x / 3"(floats):eval()
    end, "has no double precision")
  end)

  it("64-bit atomics and too much local memory are refused", function()
    refuses(context.device.name .. " has no 64-bit atomics", function(a)
      cl.atomic_add(a, 1, 1)
    end, context:empty(1, "long"))
    refuses("1028 bytes of local memory, and the device has 1024", function(a)
      a[1] = cl.local_memory(257, "float")[1]
    end, context:empty(1, "float"))
  end)
end)
