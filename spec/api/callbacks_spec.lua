local cl = require "clua"
local fixture = require "spec.api.fixture"
local support = require "spec.support"

local api, made = cl.api, fixture.made
local check = api.check

describe("a callback", function()
  local raw = fixture.open()

  local function recorder()
    local calls = {}
    local function record(...)
      calls[#calls + 1] = { ... }
    end
    local function await(count)
      fixture.poll_until(function()
        return #calls >= count
      end)
      return calls
    end
    return record, await, calls
  end

  it("of an event runs once it is done, on the Lua thread", function()
    local record, await, calls = recorder()
    local gate = made(api.clCreateUserEvent(raw.context))
    local event = check(api.clEnqueueMarkerWithWaitList(raw.queue, 1, gate))
    check(api.clSetEventCallback(event, api.CL_COMPLETE, record, "data"))
    check(api.clFlush(raw.queue))
    assert.same({ 0, 0 }, { api.poll(0.02), #calls })
    check(api.clSetUserEventStatus(gate, api.CL_COMPLETE))
    assert.same({ { event, api.CL_COMPLETE, "data" } }, await(1))
  end)

  it("can use an event that the script has released, for each of many", function()
    local types = {}
    local buffer = raw.buffer("int", 4)
    for _ = 1, 200 do
      local event = check(api.clEnqueueFillBuffer(raw.queue, buffer, "x", 1, 0, 16, 0, nil))
      local gate = made(api.clCreateUserEvent(raw.context))
      check(api.clSetEventCallback(event, api.CL_COMPLETE, function(done)
        types[#types + 1] = check(api.clGetEventInfo(done, api.CL_EVENT_COMMAND_TYPE))
      end))
      check(api.clReleaseEvent(event))
      gate:close()
    end
    check(api.clFinish(raw.queue))
    fixture.poll_until(function()
      return #types == 200
    end)
    assert.equal(api.CL_COMMAND_FILL_BUFFER, types[200])
  end)

  local NEEDS_N = "kernel void k(global int *x) { *x = N; }"

  it("of a build runs again when a failed program is built again", function()
    local record, _, calls = recorder()
    local program = made(api.clCreateProgramWithSource(raw.context, 1, NEEDS_N))
    assert.equal(api.CL_BUILD_PROGRAM_FAILURE, api.clBuildProgram(program, 0, nil, "", record, 1))
    check(api.clBuildProgram(program, 0, nil, "-DN=1", record, 2))
    assert.same({ { program, 1 }, { program, 2 } }, calls)
  end)

  it("of a build runs before the call returns, for a failure too, but not for a refusal", function()
    local record, _, calls = recorder()
    local program = made(api.clCreateProgramWithSource(raw.context, 1, NEEDS_N))
    assert.equal(api.CL_BUILD_PROGRAM_FAILURE, api.clBuildProgram(program, 0, nil, "", record, 1))
    assert.equal(
      api.CL_BUILD_ERROR,
      (check(api.clGetProgramBuildInfo(program, raw.device, api.CL_PROGRAM_BUILD_STATUS)))
    )
    local failed = program
    program = made(api.clCreateProgramWithSource(raw.context, 1, NEEDS_N))
    check(api.clBuildProgram(program, 0, nil, "-DN=1", record, 2))
    assert.same({ { failed, 1 }, { program, 2 } }, calls)
    local kernel <close> = made(api.clCreateKernel(program, "k"))
    assert.equal(
      api.CL_INVALID_OPERATION,
      api.clBuildProgram(program, 0, nil, "-DN=2", record, 3),
      tostring(kernel)
    )
    assert.equal(2, #calls)
  end)

  it("of a destructor runs at the last release, or at collection", function()
    local record, await, calls = recorder()
    local buffer = raw.buffer("int", 1)
    check(api.clSetMemObjectDestructorCallback(buffer, record, "released"))
    check(api.clSetMemObjectDestructorCallback(raw.buffer("int", 1), record, "collected"))
    check(api.clReleaseMemObject(buffer))
    collectgarbage()
    await(2)
    table.sort(calls, function(a, b)
      return a[2] > b[2]
    end)
    assert.same(
      { true, "released", "collected" },
      { calls[1][1] == buffer, calls[1][2], calls[2][2] }
    )
  end)

  it("of a context is let go with the context", function()
    local record, await = recorder()
    local watched = setmetatable({ {} }, { __mode = "v" })
    local context = made(api.clCreateContext(nil, 1, raw.device, print, watched[1]))
    check(api.clSetContextDestructorCallback(context, record))
    collectgarbage()
    assert.is_table(watched[1])
    check(api.clReleaseContext(context))
    await(1)
    fixture.poll_until(function()
      collectgarbage()
      return not watched[1]
    end)
  end)

  it("of a context gets the driver's error text", function()
    local oclgrind = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
    if not require("clua.core").stat(oclgrind) then
      return pending "needs Oclgrind, because PoCL never reports through the callback"
    end
    local output = support.succeeds(support.clua {
      "-e",
      [[local api = require("clua").api
        local context = api.clCreateContextFromType(nil, api.CL_DEVICE_TYPE_ALL, print, "mine")
        print(api.status_name(select(2, api.clCreateBuffer(context, 0, 0))))]],
      env = { OCL_ICD_VENDORS = oclgrind },
    })
    support.contains(output, "\t0\tmine\nCL_INVALID_BUFFER_SIZE")
  end)

  it("that raises does so from the call that ran it, and loses no other", function()
    local record, await = recorder()
    local first, second = raw.buffer("int", 1), raw.buffer("int", 1)
    check(api.clSetMemObjectDestructorCallback(first, function()
      error "from the callback"
    end))
    check(api.clSetMemObjectDestructorCallback(second, record))
    first:close()
    second:close()
    support.fails(function()
      await(2)
    end, "from the callback")
    assert.equal(1, #await(1))
  end)
end)

describe("a raw script that ends with work behind an unset user event", function()
  for _, ending in ipairs {
    "",
    "os.exit(true)",
    "os.exit(true, true)",
    "gate, queue = nil collectgarbage()",
  } do
    it("exits after " .. ("%q"):format(ending), function()
      local script = [[
        local cl = require "clua"
        local api, device = cl.api, cl.default_context().device.handle
        local context = api.clCreateContext(nil, 1, device)
        local queue, gate = api.clCreateCommandQueue(context, device, 0), api.clCreateUserEvent(context)
        local shared = api.clSVMAlloc(context, 0, 64, 0)
        local buffer = api.clCreateBuffer(context, 0, 1)
        local event = api.check(api.clEnqueueWriteBuffer(queue, buffer, false, 0, 1, "x", 1, gate))
        api.clSetEventCallback(event, api.CL_COMPLETE, print, shared)
      ]]
      local result = support.execute { "timeout", "20", support.command, "-e", script .. ending }
      assert.same({ 0, "" }, { result.status, result.out }, result.err)
    end)
  end
end)
