local cl = require "clua"
local support = require "spec.support"

local MIB = 1 << 20

-- Runs the code in a process of its own, and returns how far its peak of resident memory rose.
local function growth_in_mebibytes(warm_up, code)
  local script = ([[
    local function peak()
      return tonumber(io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)") // 1024
    end
    %s cl.finish() local before = peak()
    %s cl.finish() print(peak() - before)]]):format(warm_up, code)
  local env = { ASAN_OPTIONS = (os.getenv "ASAN_OPTIONS" or "") .. ":quarantine_size_mb=1" }
  return tonumber(support.succeeds(support.clua { "-e", script, env = env }))
end

describe("device memory", function()
  it("stays bounded over 1,000 discarded 64 MiB arrays", function()
    cl.checked(false) -- which would fill each with poison
    local ctx <close> = cl.context()
    local most = 0
    for _ = 1, 1000 do
      ctx:empty(16 * MIB)
      most = math.max(most, ctx:stats().bytes_in_use + ctx:stats().bytes_pooled)
    end
    assert.is_true(most <= 128 * MIB + collectgarbage "count" * 1024 * 512)
  end)

  it("stays bounded when every size is new", function()
    assert.is_true(
      growth_in_mebibytes("cl.ones(1)", "for i = 1, 120 do cl.ones(i << 18) end") < 1000
    )
  end)

  it("stays flat over 100,000 fills", function()
    local fills = "for i = 1, %d do a:assign(i) end"
    assert.is_true(
      growth_in_mebibytes("a = cl.zeros(20000) " .. fills:format(10000), fills:format(100000)) < 16
    )
  end)

  it("stays flat over reads and markers whose events are dropped", function()
    local reads = "for _ = 1, %d do queue:read(buffer) queue:marker() end"
    local set_up = 'collectgarbage "incremental" queue, buffer = cl.queue(), cl.buffer(16) '
    assert.is_true(growth_in_mebibytes(set_up .. reads:format(10000), reads:format(100000)) < 16)
  end)

  it("is reused after close", function()
    local ctx <close> = cl.context()
    ctx:zeros(MIB):close()
    assert.same({ 0, 4 * MIB }, { ctx:stats().bytes_in_use, ctx:stats().bytes_pooled })
    local again = ctx:zeros(MIB - 5)
    assert.same({ 4 * MIB, 0 }, { ctx:stats().bytes_in_use, ctx:stats().bytes_pooled })
    again:close()
    ctx:trim()
    assert.equal(0, ctx:stats().bytes_pooled)
  end)

  it("runs out with a Lua error, and loses nothing", function()
    local ctx <close> = cl.context { memory_limit = 10 * MIB }
    local kept = { ctx:ones(MIB), ctx:ones(MIB) }
    support.fails(function()
      ctx:ones(MIB)
    end, "out of device memory", "memory_spec.lua:")
    assert.equal(1, kept[1][MIB])
    kept[2] = nil
    assert.equal(1, ctx:ones(MIB)[1])
    support.fails(function()
      cl.zeros(1 << 45)
    end, "out of device memory")
  end)

  it("survives a finalizer that closes an array in use", function()
    local array = cl.ones { 300, 300 }
    setmetatable({}, {
      __gc = function()
        array:close()
      end,
    })
    local read, rows = pcall(array.totable, array)
    assert.is_true(not read or rows[300][300] == 1)
  end)
end)

describe("a raw buffer", function()
  local double = cl.program(
    "kernel void twice(global const uchar *x, global uchar *y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }"
  ).twice

  for _, host in ipairs { "copy", "use", "alloc" } do
    it("works with host = " .. host, function()
      local input = cl.buffer("\1\2\3", { host = host, access = "read_only" })
      local output = cl.buffer(3, { host = host, access = "write_only" })
      collectgarbage()
      double(3, input, output)
      assert.equal("\2\4\6", output:bytes())
    end)
  end

  it("follows a model under random writes, fills and copies", function()
    math.randomseed(11)
    local SIZE = 70000
    local model = ("\0"):rep(SIZE)
    local buffer = cl.buffer(model)
    for step = 1, 200 do
      local length = math.random(0, 1 << math.random(0, 15))
      local at, from = math.random(SIZE - length), math.random(SIZE - length)
      local bytes = string.char(step):rep(length)
      if step % 3 == 0 then
        buffer:write(bytes, at)
      elseif step % 3 == 1 then
        buffer:fill(step, at, at + length - 1)
      else
        bytes = model:sub(from, from + length - 1)
        buffer:copy(buffer, at, from, from + length - 1)
      end
      model = model:sub(1, at - 1) .. bytes .. model:sub(at + length)
      assert.is_true(model:sub(from, from + 99) == buffer:bytes(from, math.min(SIZE, from + 99)))
    end
    assert.is_true(model == buffer:copy():bytes())
  end)

  it("fills with a pattern of any length", function()
    assert.equal("abcabc", cl.buffer(6):fill("abc"):bytes())
    assert.equal("--" .. ("ab"):rep(35) .. "-", cl.buffer(("-"):rep(73)):fill("ab", 3, 72):bytes())
    assert.is_true(("abcde"):rep(1001) == cl.buffer(5005):fill("abcde"):bytes())
  end)

  it("moves large data whole", function()
    local bytes = ("0123456789abcdefg"):rep(2500001)
    assert.is_true(bytes == cl.buffer(bytes):copy():bytes())
  end)

  it("refuses ranges outside it, and unknown modes", function()
    support.fails(function()
      cl.buffer(4):write("abc", 3)
    end, "bytes 3 to 5 are out of range for a buffer of 4")
    support.fails(function()
      cl.buffer(4, { access = "all" })
    end, "read_write, read_only, write_only")
  end)

  it("is the host's while it is mapped", function()
    local buffer = cl.buffer "\1\2"
    do
      local view <close> = buffer:map()
      view[2] = 7
      support.fails(function()
        double(2, buffer, buffer)
      end, "mapped")
    end
    double(2, buffer, buffer)
    assert.equal("\2\14", buffer:bytes())
  end)
end)
