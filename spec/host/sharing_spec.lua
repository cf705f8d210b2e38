local Host = require "spec.host.support"
local cl = require "clua"
local support = require "spec.support"

local SCALE = [[
  scale = cl.program("kernel void scale(global float *x, float k) { x[get_global_id(0)] *= k; }").scale
]]

for _, call in ipairs { "clua_pcall", "lua_pcall" } do
  describe("the host's buffers under " .. call, function()
    local host, x

    setup(function()
      host = Host.open()
      host.call = call
      host:run(SCALE)
    end)
    before_each(function()
      x = host:share("x", { 1, 2, 3, 4 })
    end)
    teardown(function()
      host:__close()
    end)

    it("take a kernel's writes in place", function()
      host:run "scale(#x, x, 2)"
      assert.same({ 2, 4, 6, 8 }, host:read(x, 4))
    end)

    it("do not move when wholly assigned, with readers or without", function()
      host:run "old = x + 1; x:assign(x + x)"
      assert.same({ 2, 4, 6, 8 }, host:read(x, 4))
      host:run "x:assign { 9, 8, 7, 6 }"
      assert.same({ 9, 8, 7, 6 }, host:read(x, 4))
      assert.equal(5, host:run "return old[4]")
    end)

    it("get elements that a script writes, and show those that the host writes", function()
      assert.equal(1, host:run "x[2] = 20; return x[1]")
      assert.same({ 1, 20, 3, 4 }, host:read(x, 4))
      assert.equal(3, host:run "return x[3]")
      host:fill(x, 4, 7)
      assert.equal(7, host:run "return x[3]")
    end)

    it("keep the writes of a script that then fails, or drops the array", function()
      support.fails(function()
        host:run "x[1] = 10; error 'broken'"
      end, "broken")
      host:run "x[2] = 20; x:close(); x = nil; collectgarbage()"
      assert.same({ 10, 20, 3, 4 }, host:read(x, 4))
    end)

    it("leave an expression the values from before the host's next write", function()
      host:run "y = x + 1; x = nil; collectgarbage()"
      host:fill(x, 4, 0)
      assert.equal("float[4] {2.0, 3.0, 4.0, 5.0}", host:run "return tostring(y)")
    end)

    it("are read and written whatever their flags for the host's access", function()
      local api = require("clua").api
      for _, flag in ipairs { "READ_ONLY", "WRITE_ONLY", "NO_ACCESS" } do
        host:share("limited", { 1, 2, 3, 4 }, api["CL_MEM_HOST_" .. flag])
        assert.equal(3, host:run "limited[2] = 20; return limited[3]")
        assert.equal(40, host:run "scale(4, limited, 2); return limited[2]")
      end
      support.fails(function()
        host:run "limited:map()"
      end, "CL_MEM_HOST_ flag")
    end)

    it("reach a script's own queue after the host's latest work", function()
      local COUNT = 1 << 22
      local large = host:share("large", COUNT)
      local read = "return (('f'):unpack(side:read(large[{ { #large, #large } }]):bytes()))"
      host:run "side = require('clua').queue()"
      for round = 1, 3 do
        for step = 1, 4 do
          host:fill(large, COUNT, round * step)
        end
        assert.equal(round * 4, host:run(read))
      end
    end)

    it("are one memory when pushed twice", function()
      host:push("square", x, "float", 2, 2)
      assert.equal(4, host:run "y = x + 1; square[{2, 1}] = 30; return y[3]")
      assert.equal(30, host:run "square[{2, 2}] = 40; return x[3]")
      assert.same({ 1, 2, 30, 40 }, host:read(x, 4))
    end)

    it("stay right beside a sub-buffer that overlaps them", function()
      local whole = host:share("whole", 2048)
      host:push("half", host:keep(Host.c.sub_buffer(whole, 4096, 4096)))
      local code = "y = whole + 1; local _ = whole[1025]; half[1] = 5; return y[1025], whole[1025]"
      assert.same({ 1, 5 }, { host:run(code) })
      host:run "scale(1, half[{{2, 2}}]:assign(3), 2)"
      assert.same({ 5, 6, 0 }, { table.unpack(host:read(whole, 1027), 1025) })
    end)

    it("stay right once a script has their handle", function()
      host:run "handle = x.handle"
      local code = [[
        local y, _ = x + 1, x[2]
        cl.api.clEnqueueFillBuffer(x.queue.handle, handle, ("f"):pack(7), 4, 0, 16, 0, nil, nil)
        return y[2], x[2]
      ]]
      assert.same({ 3, 7 }, { host:run(code) })
    end)

    it("can be mapped", function()
      host:run "local view <close> = x:map(); view[4] = view[1] + 10"
      assert.same({ 1, 2, 3, 11 }, host:read(x, 4))
    end)

    it("are ready for a C function that reclaims them", function()
      local code = "x[1] = 5; local first = peek(...); x[1] = 6; return first, peek(...)"
      assert.same({ 5, 6 }, { host:run(code, host.queue, x) })
    end)

    it("follow a model through random steps of both sides", function()
      local SIZE = 10000 -- several pages of the host's view
      local buffer, model = host:share("x", SIZE), {}
      local function map(change)
        for i = 1, SIZE do
          model[i] = change(model[i])
        end
      end
      map(function()
        return 0
      end)
      math.randomseed(7)
      for _ = 1, 300 do
        local at, value, action = math.random(SIZE), math.random(99), math.random(6)
        if action == 1 then
          host:fill(buffer, at, value)
          for i = 1, at do
            model[i] = value
          end
        elseif action == 2 then
          host:run("local at, value = ...; x[at] = value", at, value)
          model[at] = value
        elseif action == 3 then
          host:run("x:assign(x + ...)", value)
          map(function(old)
            return old + value
          end)
        elseif action == 4 then
          host:run "later = x + 1"
          host:fill(buffer, 1, value)
          assert.equal(model[1] + 1, host:run "return later[1]")
          model[1] = value
        elseif action == 5 then
          assert.equal(model[at], host:run("return x[...]", at))
        else
          assert.equal(model[at], host:read(buffer, at)[at])
        end
      end
      assert.same(model, host:read(buffer, SIZE))
    end)
  end)
end

describe("clua_pcall", function()
  it("fuses an expression on the host's buffers", function()
    local host <close> = Host.open()
    host:share("x", { 1, 2, 3, 4 })
    local code = [[
      local before = cl.stats().launches
      local last = (x + 1 + x + 1)[4]
      return last, cl.stats().launches - before
    ]]
    assert.same({ 10, 1 }, { host:run(code) })
    host.call = "lua_pcall"
    assert.same({ 10, 3 }, { host:run(code) })
  end)

  it("orders work on the script's own queue between the host's commands", function()
    local host <close> = Host.open()
    local SIZE = 1 << 21
    local x = host:share("x", SIZE)
    host:run(SCALE .. "other = cl.queue {}; scale(#x, x, 1)")
    for round = 1, 5 do
      host:run "cl.finish()"
      host:fill(x, SIZE, round)
      host:run "scale({ #x, queue = other }, x, 2)"
      assert.equal(("f"):pack(2 * round):rep(SIZE), Host.c.read(host.queue, x, 4 * SIZE))
    end
  end)

  it("orders an out-of-order queue", function()
    if not require("clua.traits").of(cl.default_context()).has_out_of_order then
      return pending "the device has no out-of-order queues"
    end
    local host <close> = Host.open { queue_properties = Host.OUT_OF_ORDER }
    local SIZE = 1 << 21
    local x = host:share("x", SIZE)
    host:run(SCALE .. "scale(#x, x, 1); cl.finish()")
    host:fill(x, SIZE, 1)
    host:run "for _ = 1, 4 do scale(#x, x, 2) end"
    assert.equal(("f"):pack(16):rep(SIZE), Host.c.read(host.queue, x, 4 * SIZE))
  end)

  it("closes a mapping that a script dropped, and reports one that it kept", function()
    local host <close> = Host.open()
    local x, y = host:share("x", { 1, 2 }), host:share("y", { 3, 4 })
    host:run "x:map()[1] = 10"
    support.fails(function()
      host:run "view = x:map(); y[1] = 30; return 1, 2, 3"
    end, "left a buffer of the host mapped")
    assert.same({ 30, 4 }, host:read(y, 2))
    host:run "view[2] = 20; view:close()"
    assert.same({ 10, 20 }, host:read(x, 2))
  end)

  it("keeps the writes of a script that closes the context", function()
    local host <close> = Host.open()
    local x = host:share("x", { 1, 2 })
    host:run "y = x + 1; x[1] = 10; y = x + 1; x.context:close()"
    assert.same({ 10, 2 }, host:read(x, 2))
    support.fails(function()
      host:push("x", x)
    end, "the context is closed")
  end)
end)

describe("clua_push_array", function()
  it("gives any type and shape that fits", function()
    local host <close> = Host.open()
    local buffer = host:buffer { 1, 2, 3, 4, 5, 6, 7 }
    host:push("pairs2", buffer, "float2")
    host:push("matrix", buffer, "float", 2, 3)
    assert.same({ 3, "float2", 6 }, { host:run "return #pairs2, pairs2.type, pairs2[3][2]" })
    assert.equal(4, host:run "return matrix[{2, 1}]")
  end)

  it("refuses what does not fit, and says why", function()
    local host <close> = Host.open()
    local buffer = host:buffer(6)
    local function refuses(reason, ...)
      support.contains(select(2, Host.c.clua_push_array(host.state, "x", ...)), reason)
    end
    refuses("shape {7} of float does not fit the host's buffer of 24 bytes", buffer, "float", 7)
    refuses("too large", buffer, "float", 1 << 40, 1 << 40)
    refuses("too large", buffer, "float", -1)
    refuses("0 to 8 axes, got 9", buffer, "float", 1, 1, 1, 1, 1, 1, 1, 1, 1)
    refuses('got "flaot"', buffer, "flaot")
    refuses("expected a type", buffer, nil)
    refuses("is NULL", nil, "float")
    local other <close> = Host.new()
    refuses("not of the context", other:buffer(1), "float")
    other.state = Host.c.state(true)
    support.fails(function()
      other:share("x", 1)
    end, "clua_open has not been called")
  end)

  it("lets go of buffers that the host has released, with no help from the script", function()
    local host <close> = Host.open()
    host:run "collectgarbage 'stop'"
    local before, bytes = Host.held().references, ("\0"):rep(32 << 20)
    for _ = 1, 30 do
      host:push("x", host:keep(Host.c.buffer(host.context, bytes)))
      host:release_buffers()
      assert.is_true(Host.held().references - before < 15)
    end
  end)

  it("keeps expressions from writing a read-only buffer", function()
    local host <close> = Host.open()
    host:share("x", { 1, 2 }, Host.READ_ONLY)
    assert.equal(3, host:run "return (x + 1)[2]")
    support.fails(function()
      host:run "x:assign(x + 1)"
    end, "read_only")
  end)
end)

describe("clua_to_mem", function()
  it("computes an expression, ahead of the host's commands", function()
    local host <close> = Host.open()
    host:run "y = cl.array({ { 1, 2, 3 }, { 4, 5, 6 } }, 'float') + 1"
    local y = host:take "y"
    assert.same({ host.queue, "float", 24, { 2, 3 } }, { y.queue, y.type, y.bytes, y.shape })
    assert.same({ 2, 3, 4, 5, 6, 7 }, host:read(y.memory, 6))
  end)

  it("gives memory that never moves, and is never reused", function()
    local host <close> = Host.open()
    host:run "y = cl.array({ 1, 2 }, 'float')"
    local memory = host:take("y").memory
    host:run "y:assign(y + y); y[1] = 9"
    assert.same({ 9, 4 }, host:read(memory, 2))
    assert.equal(memory, host:take("y").memory)
    host:push("again", memory)
    assert.equal(7, host:run "again[2] = 7; return y[2]")
    host:run "y, again = nil; collectgarbage(); for _ = 1, 9 do cl.zeros(2):close() end"
    host:stop()
    assert.same({ 9, 7 }, host:read(memory, 2))
  end)

  it("copies a view that does not start its memory", function()
    local host <close> = Host.open()
    host:run "m = cl.array({ { 1, 2 }, { 3, 4 } }, 'float'); row, column = m[2], m[{ {}, 1 }]"
    assert.same({ 3, 4 }, host:read(host:take("row").memory, 2))
    assert.same({ 1, 3 }, host:read(host:take("column").memory, 2))
  end)

  it("copies shared virtual memory, which ends with its array", function()
    if not pcall(cl.svm, 1) then
      return pending "the device has no shared virtual memory"
    end
    local host <close> = Host.open()
    host:run "y = cl.svm(2, 'float'):assign { 1, 2 }"
    local memory = host:take("y").memory
    host:run "y:assign(0)"
    host:stop()
    assert.same({ 1, 2 }, host:read(memory, 2))
  end)

  it("names the queue to a host that has none", function()
    local host <close> = Host.open { without_queue = true }
    host:run "y = cl.array({ 1, 2 }, 'float') + 1"
    local y = host:take "y"
    assert.same({ 2, 3 }, host:read(y.memory, 2, y.queue))
  end)

  it("refuses other values, closed arrays and other contexts", function()
    local host <close> = Host.open()
    host:run "list, closed, far = {}, cl.zeros(1), cl.context():zeros(1); closed:close()"
    for name, reason in pairs {
      missing = "expected a clua.array, got nil",
      list = "got a table",
      closed = "the array is closed",
      far = "not of the host's context",
    } do
      support.contains(select(2, Host.c.clua_to_mem(host.state, name)), reason)
    end
  end)

  it("lets a host take a fresh result at every step under a cap", function()
    local host <close> = Host.open { memory_limit = 10 << 20 }
    for step = 1, 20 do
      host:run("y = cl.full(1 << 20, ..., 'float')", step)
      assert.same({ step }, host:read(host:take("y").memory, 1))
      host:release_buffers()
    end
  end)
end)
