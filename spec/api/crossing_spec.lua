local cl = require "clua"
local fixture = require "spec.api.fixture"
local support = require "spec.support"

local api, made = cl.api, fixture.made
local check = api.check

local function references(buffer)
  return (check(api.clGetMemObjectInfo(buffer, api.CL_MEM_REFERENCE_COUNT)))
end

describe("object.handle", function()
  local context = cl.default_context()
  local queue = context.queue.handle
  local program =
    cl.program "kernel void scale(global float *x, float k) { x[get_global_id(0)] *= k; }"

  it("exists for every object, and wraps back", function()
    local event, image = context.queue:marker(), cl.image { width = 1, height = 1 }
    for type, object in pairs {
      cl_device_id = context.device,
      cl_context = context,
      cl_command_queue = cl.queue(),
      cl_mem = image,
    } do
      assert.equal(type, object.handle.type)
      assert.is_true(rawequal(object, cl.wrap(object.handle)))
    end
    for _, object in ipairs { event, cl.sampler(), program, cl.buffer(4) } do
      assert.equal(object.handle, cl.wrap(object.handle).handle)
    end
    assert.equal("scale", cl.wrap(program.scale.handle).name)
  end)

  it("shows writes from either level to the other, and spares earlier expressions", function()
    local a = cl.array({ 1, 2, 3 }, "int")
    local earlier = a + 10
    local handle, host = a.handle, api.memory("int", 3)
    local later = a + 20
    a[1] = 7
    check(api.clEnqueueReadBuffer(queue, handle, true, 0, 12, host, 0, nil))
    assert.same({ 7, 2, 3 }, host:totable())
    assert.equal(2, a[2])
    check(api.clEnqueueFillBuffer(queue, handle, ("i4"):pack(5), 4, 0, 12, 0, nil))
    assert.same({ 5, { 11, 12, 13 }, { 21, 22, 23 } }, { a[2], earlier:totable(), later:totable() })
  end)

  it("orders a raw queue after clua's work that a user event holds", function()
    local buffer, host, gate = cl.buffer "old", api.memory("uchar", 1), cl.user_event()
    local handle, side = buffer.handle, cl.queue()
    local unknown = made(api.clCreateCommandQueue(context.handle, context.device.handle, 0))
    side:write(buffer, "new", { wait = gate })
    local read = check(api.clEnqueueReadBuffer(unknown, handle, false, 0, 1, host, 0, nil))
    check(api.clFlush(unknown))
    cl.buffer(1 << 24):fill(0):bytes(1, 1) -- time for a read that is not held
    gate:complete()
    check(api.clWaitForEvents(1, { read }))
    assert.equal("n", string.char(host[0]))
  end)

  it("lets clua refuse to wait behind a raw user event", function()
    local small <close> = cl.context { memory_limit = 8 << 20 }
    local side, gate = small:queue(), made(api.clCreateUserEvent(small.handle))
    check(api.clEnqueueBarrierWithWaitList(side.handle, 1, { gate }))
    for _ = 1, 4 do -- the pool would wait for the queues, to get these back
      small:buffer(3 << 20, { access = "read_only" }):fill(1):close()
    end
    support.fails(function()
      side:finish()
    end, "this would wait for ever")
    check(api.clSetUserEventStatus(gate, api.CL_COMPLETE))
    side:finish()
  end)

  it("copies between a buffer and a raw sub-buffer that overlaps it", function()
    local whole = cl.buffer(("abcd"):rep(2048))
    local region = { origin = 4096, size = 4 }
    local type = api.CL_BUFFER_CREATE_TYPE_REGION
    local part = cl.wrap(made(api.clCreateSubBuffer(whole.handle, 0, type, region)))
    part:copy(whole, 4098)
    assert.equal("aabcd", whole:bytes(4097, 4101))
    context.queue:copy(part, whole, { to = 4098 })
    assert.equal("aaabc", whole:bytes(4097, 4101))
  end)

  it("orders raw commands on any queue after clua's work", function()
    local a, host = cl.zeros(1 << 20, "int"), api.memory("int", 1)
    local handle, side = a.handle, cl.queue()
    local unknown = made(api.clCreateCommandQueue(context.handle, context.device.handle, 0))
    for round, reader in ipairs { side.handle, unknown, side.handle, unknown } do
      for step = 1, 10 do
        a:assign(round * step)
      end
      check(api.clEnqueueReadBuffer(reader, handle, true, 4 * (a.size - 1), 4, host, 0, nil))
      assert.equal(round * 10, host[0])
    end
  end)

  it("outlives its object, whose memory is not reused", function()
    local a = cl.array({ 4 }, "int")
    local handle, host = a.handle, api.memory("int", 1)
    a:close()
    cl.array({ 9 }, "int"):sum()
    check(api.clEnqueueReadBuffer(queue, handle, true, 0, 4, host, 0, nil))
    assert.equal(4, host[0])
  end)

  it("of a kernel has arguments of its own", function()
    local x, y, handle = cl.array({ 1 }, "float"), cl.array({ 1 }, "float"), program.scale.handle
    program.scale(1, x, 2)
    check(api.clSetKernelArg(handle, 0, 8, y.handle))
    check(api.clSetKernelArg(handle, 1, 4, ("f"):pack(5)))
    program.scale(1, x, 2)
    check(api.clEnqueueTask(queue, handle, 0, nil))
    assert.same({ 4, 5 }, { x[1], y[1] })
  end)

  it("of a view is a sub-buffer, where OpenCL can make one", function()
    local a = cl.zeros(4096, "uchar")
    local view = a[{ { 1025, 1028 } }]
    check(api.clEnqueueFillBuffer(queue, view.handle, "\7", 1, 0, 4, 0, nil))
    assert.same({ 0, 7, 7, 0 }, { a[1024], a[1025], a[1028], a[1029] })
    assert.equal("\7\7\7\7", cl.wrap(view.handle):bytes())
    support.fails(function()
      return a[{ { 2, 5 } }].handle
    end, "starts on a multiple of")
    support.fails(function()
      return a[{ { 1, 9, 2 } }].handle
    end, "has no handle")
  end)
end)

describe("cl.wrap", function()
  local raw = fixture.open()

  it("holds one reference, until it is closed or collected", function()
    local handle = raw.buffer("int", 1)
    local buffer = cl.wrap(handle)
    assert.equal(2, references(handle))
    assert.equal(handle, buffer.handle)
    assert.equal(2, references(handle))
    buffer:close()
    assert.equal(1, references(handle))
    cl.wrap(handle)
    collectgarbage()
    assert.equal(1, references(handle))
  end)

  it("keeps working after the handle is released", function()
    local handle = raw.buffer("int", { 1, 2 })
    local array = cl.wrap(handle):view "int"
    check(api.clReleaseMemObject(handle))
    assert.same({ 1, 2 }, array:totable())
    support.fails(function()
      cl.wrap(handle)
    end, "has been released")
  end)

  it("puts all that comes from one cl_context in one context", function()
    local other = fixture.open()
    local queue = cl.wrap(other.queue)
    local x = cl.wrap(other.buffer("float", { 3, 8 })):view "float"
    assert.equal(other.queue, x.context.queue.handle)
    cl.wrap(other.kernel "scale")({ 2, queue = queue }, x, 2)
    cl.wrap(other.program()).halve(1, x)
    assert.same({ 3, 16 }, other.read(x.handle, "float", 2))
    support.fails(function()
      cl.wrap(other.kernel "halve")(1, x.context:array({ 1 }, "int"))
    end, "expected an array of float")
  end)

  it("gives a context's references back", function()
    local context = made(api.clCreateContext(nil, 1, raw.device))
    local gone = false
    check(api.clSetContextDestructorCallback(context, function()
      gone = true
    end))
    assert.same({ 1, 2 }, cl.wrap(context):array({ 1, 2 }):totable())
    check(api.clReleaseContext(context))
    fixture.poll_until(function()
      collectgarbage()
      return gone
    end)
  end)

  it("leaves the script's user events alone when its context goes", function()
    local other = fixture.open()
    local gate = made(api.clCreateUserEvent(other.context))
    local marker = check(api.clEnqueueMarkerWithWaitList(other.queue, 1, gate))
    cl.wrap(other.queue)
    collectgarbage()
    collectgarbage()
    assert.equal(api.CL_SUCCESS, api.clSetUserEventStatus(gate, api.CL_COMPLETE))
    check(api.clWaitForEvents(1, marker))
  end)

  it("takes images and user events", function()
    local format =
      { image_channel_order = api.CL_RGBA, image_channel_data_type = api.CL_UNORM_INT8 }
    local image = cl.wrap(
      made(api.clCreateImage2D(raw.context, api.CL_MEM_COPY_HOST_PTR, format, 2, 1, 0, "abcdefgh"))
    )
    assert.same({ "2d", { 1, 2, 4 }, "abcdefgh" }, { image.kind, image.shape, image:bytes() })
    local gate = made(api.clCreateUserEvent(raw.context))
    cl.wrap(gate):complete()
    check(api.clWaitForEvents(1, gate))
  end)

  it("refuses what it cannot use", function()
    for expected, value in pairs {
      ["expected a handle"] = 5,
      ["a platform has no object"] = check(api.clGetPlatformIDs(1))[0],
      ["has been built"] = made(
        api.clCreateProgramWithSource(raw.context, 1, "kernel void k() {}")
      ),
    } do
      support.fails(function()
        cl.wrap(value)
      end, expected)
    end
  end)
end)
