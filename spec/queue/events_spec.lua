local cl = require "clua"
local refuses = require "spec.support.refuses"
local support = require "spec.support"
local traits = require "clua.traits"

local NEVER = "this would wait for ever"

local SOURCE = [[
kernel void mix_in(global uint *x, global const uint *y, uint k) {
  size_t i = get_global_id(0);
  x[i] = x[i] * 3 + y[i] + k;
}
]]

describe("queues and events:", function()
  cl.checked(false) -- a checked launch waits, which would hide a missing order
  local mix_in = cl.program(SOURCE).mix_in

  it("arrays stay right under any mix of queues, expressions and transfers", function()
    local COUNT = 1 << 15
    math.randomseed(6)
    local queues =
      { cl.default_context().queue, cl.queue(), cl.queue(), cl.queue { out_of_order = true } }
    local arrays, model, reads = {}, {}, {}
    for index = 1, 4 do
      arrays[index], model[index] = cl.full(COUNT, index, "uint"), index
    end
    for step = 1, 600 do
      local x, queue, action = math.random(4), queues[math.random(#queues)], math.random(10)
      local y = (x + math.random(3) - 1) % 4 + 1
      if action <= 4 then
        mix_in({ COUNT, queue = queue }, arrays[x], arrays[y], step)
        model[x] = (model[x] * 3 + model[y] + step) & 0xFFFFFFFF
      elseif action == 5 then
        arrays[x], model[x] = arrays[y] + 1, (model[y] + 1) & 0xFFFFFFFF
      elseif action == 6 then
        queue:copy(arrays[y], arrays[x])
        model[x] = model[y]
      elseif action == 7 then
        queue:write(arrays[x], ("I4"):pack(step):rep(COUNT))
        model[x] = step
      elseif action == 8 then
        reads[queue:read(arrays[x])] = model[x]
      elseif action == 9 then
        assert.equal(model[x], arrays[x][COUNT])
      else
        queues[math.random(2, 4)] = cl.queue { out_of_order = step % 2 == 0 }
      end
    end
    for event, value in pairs(reads) do
      assert.is_true(event:bytes() == ("I4"):pack(value):rep(COUNT))
    end
    for index, array in ipairs(arrays) do
      assert.same({ model[index], model[index] }, { array:min(), array:max() })
    end
  end)

  it("a user event holds work back until it is complete", function()
    local queue, gate, x, y = cl.queue(), cl.user_event(), cl.ones(4, "uint"), cl.ones(4, "uint")
    local before = queue:marker()
    local launched = mix_in:enqueue({ 4, queue = queue, wait = gate }, x, y, 1)
    local read = queue:read(x)
    before:wait()
    assert.same({ "submitted", true }, { gate.status, launched.status ~= "complete" })
    assert.is_nil(launched.time_end)
    gate:complete()
    cl.wait { gate, launched }
    assert.equal(("I4"):pack(5):rep(4), read:bytes())
    refuses("already set", gate.complete, gate)
    refuses("only an event from cl.user_event", launched.complete, launched)
  end)

  it("a wait that only the script could end is an error, and leaves the rest usable", function()
    local queue, other, gate = cl.queue(), cl.queue(), cl.user_event()
    local x, y = cl.ones(4, "uint"), cl.ones(4, "uint")
    local launched = mix_in:enqueue({ 4, queue = queue, wait = { gate } }, x, y, 0)
    local follower = other:barrier { wait = launched }
    for _, event in ipairs { gate, launched, follower, other:marker() } do
      refuses(NEVER, event.wait, event)
    end
    refuses(NEVER, queue.finish, queue)
    refuses(NEVER, other.finish, other)
    refuses(NEVER, cl.finish)
    refuses(NEVER, x.totable, x)
    y:close()
    assert.same({ 7, 7, 7, 7 }, cl.full(4, 7, "uint"):totable())
    gate:complete()
    assert.same({ 4, 4, 4, 4 }, x:totable())
  end)

  it("memory whose work has ended is read, whatever holds its queue now", function()
    local queue, gate, x, y = cl.queue(), cl.user_event(), cl.ones(1, "uint"), cl.ones(1, "uint")
    local image = cl.image({ width = 1, order = "r" }):fill(2, { queue = queue })
    mix_in({ 1, queue = queue }, x, y, 0)
    cl.finish()
    queue:barrier { wait = gate }
    assert.same({ 4, ("f"):pack(2) }, { x[1], image:bytes() })
    gate:complete()
  end)

  it("tells which commands of an out-of-order queue a user event blocks", function()
    if not traits.of(cl.default_context()).has_out_of_order then
      pending "the device has no out-of-order queues"
    end
    local queue, gate = cl.queue { out_of_order = true }, cl.user_event()
    local x, y, z = cl.ones(4, "uint"), cl.ones(4, "uint"), cl.ones(4, "uint")
    local before = mix_in:enqueue({ 4, queue = queue }, z, z, 0)
    local blocked = mix_in:enqueue({ 4, queue = queue, wait = gate }, x, x, 0)
    local follower = mix_in:enqueue({ 4, queue = queue }, y, x, 0)
    local barrier = queue:barrier { wait = gate }
    for _, event in ipairs { blocked, follower, barrier, queue:read(cl.buffer(4)), queue:marker() } do
      refuses(NEVER, event.wait, event)
    end
    refuses(NEVER, y.totable, y)
    before:wait()
    assert.equal(4, z[1])
    gate:complete()
    assert.same({ 4, 7 }, { x[1], y[1] })
  end)

  it("never hangs on a marker that the driver puts behind a held command", function()
    local queue, gate = cl.queue { out_of_order = true }, cl.user_event()
    local free = queue:marker()
    queue:read(cl.buffer(4), { wait = gate })
    local known, marker = traits.of(cl.default_context()), queue:marker { wait = free }
    if known.markers_wait_for_all or not known.has_out_of_order then
      refuses(NEVER, marker.wait, marker)
    end
    gate:complete()
    assert.equal("complete", marker:wait().status)
  end)

  it("new memory is not held up by the queue that last used it", function()
    local context <close> = cl.context()
    local queue, gate, old = context:queue(), context:user_event(), context:buffer(3)
    queue:write(old, "old"):wait()
    old:close()
    queue:barrier { wait = gate }
    assert.equal("new", context:buffer("new"):bytes())
    gate:complete()
  end)

  it("a profile leaves out the commands that are held", function()
    local queue, gate, x = cl.queue(), cl.user_event(), cl.buffer(4)
    local profile <close> = require("clua.core").profile()
    queue:write(x, "free")
    queue:read(x, { wait = gate })
    local commands = profile:take()
    gate:complete()
    assert.same({ "upload" }, { commands[#commands].name })
  end)

  it("an event's queue stays open, though the collector had condemned it", function()
    local queue, event
    collectgarbage "stop"
    event = cl.queue():marker()
    setmetatable({}, {
      __gc = function()
        queue = event.queue
      end,
    })
    collectgarbage "restart"
    collectgarbage()
    assert.equal("complete", queue:marker():wait().status)
  end)

  it("takes no old user event for a later one", function()
    local queue, other, reached = cl.queue(), cl.queue(), {}
    for index = 1, 200 do
      local gate = cl.user_event()
      reached[index] = queue:marker { wait = gate }
      gate:complete()
    end
    local gate = cl.user_event()
    other:marker { wait = gate }
    assert.has_no_error(function()
      cl.wait(reached)
    end)
    refuses(NEVER, other.finish, other)
    gate:complete()
  end)

  -- With a barrier for each, these took PoCL a time that grew with the fourth power of their count.
  it("keeps thousands of launches in order on an out-of-order queue", function()
    local queue, y = cl.queue { out_of_order = true }, cl.zeros(1, "uint")
    local own, exposed, expected = cl.zeros(1, "uint"), cl.zeros(1, "uint"), 0
    assert.is_userdata(exposed.handle)
    for step = 1, 4000 do
      mix_in({ 1, queue = queue }, own, y, step)
      expected = (expected * 3 + step) & 0xFFFFFFFF
    end
    for step = 1, 4000 do
      mix_in({ 1, queue = queue }, exposed, y, step)
    end
    assert.same({ expected, expected }, { own[1], exposed[1] })
  end)

  it("starts the work of an event whose status is polled", function()
    local x = cl.ones(4, "uint")
    for field, is_done in pairs {
      status = function(status)
        return status == "complete"
      end,
      time_end = tonumber,
    } do
      local event = mix_in:enqueue({ 4, queue = cl.queue() }, x, x, 0)
      local deadline = cl.clock() + 120
      repeat
        assert(cl.clock() < deadline, field .. " never changed")
      until is_done(event[field] or "")
    end
  end)

  it("many large transfers at once keep their own bytes", function()
    local queue, gate, reads = cl.queue(), cl.user_event(), {}
    local buffers = {}
    for index = 1, 40 do
      buffers[index] = cl.buffer(index * 20000)
    end
    for round = 1, 2 do
      for index, buffer in ipairs(buffers) do
        queue:write(buffer, string.char(index + round):rep(#buffer), { wait = gate })
        reads[index] = queue:read(buffer)
      end
      gate:complete()
      for index, reading in ipairs(reads) do
        assert.is_true(reading:bytes() == string.char(index + round):rep(index * 20000))
      end
      gate = cl.user_event()
    end
  end)

  it("clua's own waits pass by an unset user event", function()
    local context <close> = cl.context()
    local queue, gate, x = context:queue(), context:user_event(), context:buffer(4)
    queue:write(x, "late", { wait = gate })
    for _ = 1, 5000 do
      queue:marker()
    end
    queue:close()
    context:trim()
    gate:complete()
    assert.equal("late", x:bytes())
    context.queue:barrier { wait = context:user_event() }
    collectgarbage()
    refuses(NEVER, context.finish, context)
  end)

  it("a context closes around work that is still held", function()
    local context = cl.context()
    local gate = context:user_event()
    local reading = context.queue:read(context:buffer "held", { wait = gate })
    context:close()
    gate:complete()
    assert.equal("complete", reading:wait().status)
    refuses("the context is closed", reading.bytes, reading)
  end)

  for _, ending in ipairs { "", "os.exit(true)", "gate, queue = nil collectgarbage()" } do
    it(("a script with held work exits after %q"):format(ending), function()
      local script = [[
        local cl = require "clua"
        local gate, queue, unused = cl.user_event(), cl.queue(), cl.user_event()
        queue:read(cl.buffer(1 << 20), { wait = gate })
        cl.default_context().queue:barrier { wait = gate }
      ]]
      support.succeeds(support.execute { "timeout", "20", support.command, "-e", script .. ending })
    end)
  end

  it("transfers take tables, views and nothing at all", function()
    local queue, matrix = cl.queue(), cl.zeros({ 2, 2 }, "short")
    queue:write(matrix, { { 1, 2 }, { 3, 4 } })
    queue:write(matrix[{ {}, 2 }], { 8, 9 })
    assert.equal(("i2i2i2i2"):pack(1, 3, 8, 9), queue:read(matrix:transpose()):bytes())
    assert.equal(("i2i2"):pack(3, 9), queue:read(matrix[2]):bytes())
    assert.equal("", queue:read(cl.zeros(0)):bytes())
    refuses("has 8 bytes, got 1", queue.write, queue, matrix, "x")
    refuses("cannot write shape {1} to shape {2, 2}", queue.write, queue, matrix, { 1 })
    refuses("broadcast view", queue.write, queue, cl.zeros(1):broadcast(2), { 1, 2 })
    refuses("another context", queue.read, queue, cl.context():zeros(1))
    refuses("another context", queue.marker, queue, { wait = cl.context():user_event() })
    refuses("only an event from queue:read", queue:marker().bytes, queue:marker())
  end)

  it("each object has its info as fields", function()
    local context, queue = cl.default_context(), cl.queue { out_of_order = true }
    local event =
      mix_in:enqueue({ 1, queue = queue }, cl.ones(1, "uint"), cl.ones(1, "uint"), 0):wait()
    assert.same({ 1, { context.device } }, { context.num_devices, context.devices })
    assert.same(
      { out_of_order = traits.of(context).has_out_of_order or nil, profiling = true },
      queue.properties
    )
    assert.same({ "ndrange_kernel", "user" }, { event.command_type, cl.user_event().command_type })
    assert.is_true(
      event.queue == queue and event.context == context and queue.device == context.device
    )
    assert.is_true(event.time_start <= event.time_end and event.time_queued > 0)
    assert.same({ "mix_in", 3 }, { mix_in.function_name, mix_in.num_args })
    local program = mix_in.program
    assert.same(
      { 1, "success", "executable" },
      { program.num_kernels, program.build_status, program.binary_type }
    )
    local buffer = cl.buffer(10, { access = "read_only", host = "alloc" })
    assert.same({ read_only = true, alloc_host_ptr = true }, buffer.flags)
    assert.same({ "buffer", 10, 0 }, { buffer.mem_type, buffer.mem_size, buffer.offset })
  end)
end)

describe("a device", function()
  local device = cl.default_context().device

  it("splits into sub-devices that compute, if it says so", function()
    if device.partition_max_sub_devices < 2 then
      return refuses("cannot be partitioned", device.partition, device, { equally = 1 })
    end
    local parts = device:partition { equally = 1 }
    assert.equal(device.max_compute_units, #parts)
    assert.same({ 1, true }, { parts[2].max_compute_units, parts[2].parent_device == device })
    assert.equal(1, #device:partition { counts = { 1 } })
    local context <close> = cl.context { device = parts[2] }
    parts[2]:close()
    local x = context:array({ 1, 2 }, "uint")
    context:program(SOURCE).mix_in(2, x, { 1, 1 }, 0)
    assert.same({ 4, 7 }, x:totable())
  end)

  it("refuses a partition that makes no sense", function()
    refuses("one of the options", device.partition, device, {})
    refuses("cannot take 0 compute units", device.partition, device, { equally = 0 })
    refuses("0 are left", device.partition, device, { counts = { device.max_compute_units, 1 } })
  end)
end)
