-- Deferred faults, as a plain script meets them: with checked mode off.
local cl = require "clua"
local core = require "clua.core"
local helpers = require "spec.array.helpers"
local support = require "spec.support"
local fails = support.fails

-- A function of the arguments whose one statement stands at line 2 of "script".
local function at_line_2(parameters, statement)
  return assert(load(("local %s = ...\n%s"):format(parameters, statement), "=script"))
end

local assign = at_line_2("target, value", "target:assign(value)")

describe("assigning a value that does not fit", function()
  core.checked(false)

  it("is an error at the next wait that names its line, after which the context works", function()
    local bytes = cl.zeros(2, "uchar")
    assign(bytes, cl.array { 7, 300 })
    fails(cl.finish, "script:2: 300 does not fit uchar")
    cl.finish()
    assert.same({ 7, 255 }, bytes:totable())
    assert.same({ 255, 0 }, bytes:assign(cl.array { 255, 0 }):totable())
    assert.same({ 44 }, cl.array({ 300 }):astype("uchar"):totable())
  end)

  it("is one by every route", function()
    for _, statement in ipairs {
      "bytes[{ { 1, 2 } }] = values",
      "bytes[1] = values[{ { 2, 2 } }]:reshape {}",
      "values:add(0, { out = bytes })",
      "bytes:scatter({ 1, 2 }, values)",
    } do
      fails(function()
        at_line_2("bytes, values", statement)(cl.zeros(2, "uchar"), cl.array { 7, 300 })
        cl.finish()
      end, "script:2: 300 does not fit uchar")
    end
  end)

  for _, case in ipairs {
    { "int", "uint", { 0, (1 << 31) - 1 }, -1, "-1" },
    { "ulong", "long", { 0, math.maxinteger }, -1, "18446744073709551615" },
    { "long", "char", { -128, 127 }, -129, "-129" },
    { "int", "half", { -65519, 65519 }, 65520, "65520" },
    { "float", "half", { -65519.99, math.huge, 0 / 0 }, -65520, "-65520.0" },
    { "double", "float", { 3.4028235e38, -math.huge }, 1e39, "1e+39" },
    { "cdouble", "cfloat", { { 1, math.huge }, { 2, 3 } }, { 0, 1e39 }, "1e+39" },
  } do
    local from, to, fitting, unfit, text = table.unpack(case)
    it(("is found at the very limit, in any lane, from %s to %s"):format(from, to), function()
      helpers.need_types(from)
      local values, target = {}, cl.empty(37, to)
      for index = 1, #target do
        values[index] = fitting[index % #fitting + 1]
      end
      local source = cl.array(values, from)
      assert.all_equal(cl.array(values, to), target:assign(source))
      for _, place in ipairs { 1, 14, 37 } do
        source[place] = unfit
        assign(target, source)
        fails(cl.finish, ("script:2: %s does not fit %s"):format(text, to))
        source[place] = fitting[1]
      end
    end)
  end

  it("fuses with its source", function()
    local bytes, values = cl.empty(3, "uchar"), cl.array { 1, 2, 3 }
    assert.equal(
      1,
      support.counts(function()
        bytes:assign(values * 2 + 1)
        cl.finish()
      end).launches
    )
  end)

  it("is raised at once in checked mode, and leaves the target as it was", function()
    local bytes = cl.ones(1, "uchar")
    core.checked(true)
    fails(function()
      assign(bytes, cl.array { 300 })
    end, "script:2: 300 does not fit uchar")
    assert.same({ 1 }, bytes:totable())
  end)
end)

describe("a deferred fault is raised by", function()
  core.checked(false)
  local overrun = cl.kernel(load "return function(out, at)\nout[at] = 1\nend"())
  local MESSAGE = ":2: index 3 is out of range for axis 1 of 'out', of length 2"

  for _, wait in ipairs {
    "ctx:finish()",
    "ctx.queue:finish()",
    "event:wait()",
    "cl.wait { event }",
    "local _ = event.seconds",
    "local _ = out[1]",
    "out:totable()",
    "out:bytes()",
    "out:sum()",
    "tostring(out)",
    "out:map()",
    "ctx.queue:read(out):bytes()",
  } do
    it(wait, function()
      local ctx, out = cl.default_context(), cl.zeros(2)
      local event = overrun:enqueue(1, out, 3)
      fails(function()
        at_line_2("cl, ctx, out, event", wait)(cl, ctx, out, event)
      end, "script:2: ", MESSAGE)
      assert.same({ 0, 0 }, out:totable())
    end)
  end

  it("reading an image", function()
    cl.skip_unless "images"
    local out = cl.zeros(2)
    local image = cl.image(out)
    overrun(1, out, 3)
    fails(function()
      image:write(out):bytes()
    end, MESSAGE)
  end)

  for order, out_of_order in pairs { ["in order"] = false, ["out of order"] = true } do
    it(
      "a wait on one queue, for a kernel on another, also one that is closed, " .. order,
      function()
        local modes = cl.default_context().device.queue_properties
        if out_of_order and not modes.out_of_order then
          return pending "needs out-of-order queues"
        end
        local side, out = cl.queue { out_of_order = out_of_order }, cl.zeros(2)
        overrun({ 1, queue = side }, out, 3)
        fails(cl.finish, MESSAGE)
        overrun({ 1, queue = side }, out, 3)
        side:close()
        fails(cl.finish, MESSAGE)
        cl.finish()
      end
    )
  end

  it("the first wait after its user event is set, and holds up no other queue", function()
    local start, out, other = cl.user_event(), cl.zeros(2), cl.zeros(2)
    overrun({ 1, queue = cl.queue(), wait = start }, out, 3)
    overrun(1, other, 2)
    assert.same({ 0, 1 }, other:totable())
    start:complete()
    fails(cl.finish, MESSAGE)
  end)

  it("closing the context, which still closes", function()
    local ctx = cl.context()
    overrun(1, ctx:zeros(2), 3)
    fails(function()
      ctx:close()
    end, MESSAGE)
    support.contains(tostring(ctx), "closed")
  end)

  it("the end of a script", function()
    for _, ending in ipairs { "", "os.exit(0)" } do
      local result =
        support.clua { "-e", "cl.zeros(1, 'char'):assign(cl.array { 300 })\n" .. ending }
      assert.equal(1, result.status)
      support.contains(result.err, "(command line):1: 300 does not fit char")
    end
  end)
end)

describe("a Lua boolean", function()
  it("is not assigned, because `a == 0` is one", function()
    local mask, a = cl.zeros(2, "bool"), cl.array { 0, 1 }
    for _, statement in ipairs { "mask:assign(a == 0)", "mask[{ {} }] = a ~= 0" } do
      fails(function()
        at_line_2("mask, a", statement)(mask, a)
      end, "script:2:", ":eq")
    end
  end)

  it("still fills, and sets elements", function()
    local mask = cl.full(3, true)
    mask[2] = false
    assert.same({ true, false, true }, mask:totable())
    assert.same({ true, false, false }, mask:scatter({ 3 }, false):totable())
    assert.same({ true, true, true }, mask:assign({ true }):totable())
  end)
end)
