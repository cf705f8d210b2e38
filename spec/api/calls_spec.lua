local cl = require "clua"
local fixture = require "spec.api.fixture"
local refuses = require "spec.support.refuses"
local support = require "spec.support"

local api, made = cl.api, fixture.made
local check = api.check

local function gives_status_or_is_missing(name, ...)
  local results = table.pack(pcall(api[name], ...))
  if results[1] then
    assert.equal("integer", math.type(results[2]) or math.type(results[results.n]), name)
  else
    support.contains(results[2], name .. " is not available on the platform")
  end
end

local function has_shared_virtual_memory()
  return (cl.default_context().device.svm_capabilities or {}).coarse_grain_buffer
end

describe("the raw API", function()
  local raw = fixture.open()
  local device, context, queue = raw.device, raw.context, raw.queue
  local RGBA8 =
    { image_channel_order = api.CL_RGBA, image_channel_data_type = api.CL_UNSIGNED_INT8 }

  describe("host memory", function()
    it("counts from 0, and converts as arrays do", function()
      local memory = api.memory("cl_int", { 5, 6, 7 })
      memory[2] = -1
      assert.same(
        { 5, -1, 3, 12, "int" },
        { memory[0], memory[2], #memory, memory.size, memory.type }
      )
      assert.same({ 6, -1 }, (memory + 1):totable())
      assert.equal(255, memory:cast("uchar")[8])
      assert.same({ 1, 2 }, api.memory("float2", ("ff"):pack(1, 2))[0])
      assert.same({ 8, 9 }, api.memory("size_t", { [0] = 8, 9 }):totable())
      assert.equal("\0\0", api.memory("char", 2):bytes())
      assert.same(
        { 16, 8, 4, 12 },
        { api.sizeof "cl_float3", api.sizeof "cl_mem", api.sizeof "cl_bool", api.sizeof(memory) }
      )
    end)

    it("refuses what lies outside it", function()
      local memory = api.memory("uchar", 2)
      for _, index in ipairs { -1, 2 } do
        refuses("out of range for 2 elements", function()
          return memory[index]
        end)
      end
      refuses("300", function()
        memory[0] = 300
      end)
      refuses("cannot advance by 3", function()
        return memory + 3
      end)
      refuses("cannot allocate -1", api.memory, "int", -1)
      refuses("cannot allocate", api.memory, "int", 1 << 62)
      refuses("no whole count", api.memory, "int", "abc")
      local rest = memory + 1
      memory:close()
      refuses("has been closed", rest.bytes, rest)
    end)
  end)

  describe("queries", function()
    it("fill memory and return the size, as in C", function()
      local status, size = api.clGetDeviceInfo(device, api.CL_DEVICE_NAME, 0, nil)
      local name = api.memory("char", size)
      assert.same({ 0, size }, { api.clGetDeviceInfo(device, api.CL_DEVICE_NAME, size, name, nil) })
      assert.same({ 0, cl.default_context().device.name .. "\0" }, { status, name:bytes() })
      assert.equal(api.CL_INVALID_VALUE, (api.clGetDeviceInfo(device, api.CL_DEVICE_NAME, 1, name)))
    end)

    it("return the value itself when given no memory", function()
      local high = cl.default_context().device
      local function ask(name)
        return (check(api.clGetDeviceInfo(device, api[name])))
      end
      assert.equal(high.name, ask "CL_DEVICE_NAME")
      assert.equal(high.global_mem_size, ask "CL_DEVICE_GLOBAL_MEM_SIZE")
      assert.equal(high.max_work_item_sizes[1], ask("CL_DEVICE_MAX_WORK_ITEM_SIZES")[0])
      assert.equal(3, #ask "CL_DEVICE_MAX_WORK_ITEM_SIZES")
      assert.equal(
        high.extensions_with_version[1].name,
        ask("CL_DEVICE_EXTENSIONS_WITH_VERSION")[0].name
      )
      assert.equal("cl_platform_id", ask("CL_DEVICE_PLATFORM").type)
      assert.is_nil(ask "CL_DEVICE_PARENT_DEVICE")
      assert.equal(context, (check(api.clGetCommandQueueInfo(queue, api.CL_QUEUE_CONTEXT))))
      assert.equal(device, check(api.clGetContextInfo(context, api.CL_CONTEXT_DEVICES))[0])
      assert.same({ api.CL_INVALID_VALUE }, { (api.clGetDeviceInfo(device, 0x7777)) })
    end)

    it("list things in C's two steps", function()
      local _, none, count =
        api.clGetSupportedImageFormats(context, api.CL_MEM_READ_ONLY, api.CL_MEM_OBJECT_IMAGE2D, 0)
      local formats = check(
        api.clGetSupportedImageFormats(
          context,
          api.CL_MEM_READ_ONLY,
          api.CL_MEM_OBJECT_IMAGE2D,
          count + 5
        )
      )
      assert.is_nil(none)
      assert.equal(count, #formats)
      assert.is_number(formats[count - 1].image_channel_order)
      local kernels, found = check(api.clCreateKernelsInProgram(raw.program(), 8))
      assert.same({ 3, 3, 0 }, { found, #kernels, api.clReleaseKernel(kernels[2]) })
    end)
  end)

  describe("statuses", function()
    it("come back, and raise nothing", function()
      assert.same({ nil, api.CL_INVALID_BUFFER_SIZE }, { api.clCreateBuffer(context, 0, 0, nil) })
      local status, event = api.clEnqueueReadBuffer(
        queue,
        raw.buffer("int", 1),
        true,
        4,
        4,
        api.memory("int", 1),
        0,
        nil
      )
      assert.same({ "CL_INVALID_VALUE" }, { api.status_name(status), event })
      refuses(
        "CL_INVALID_KERNEL_NAME",
        check,
        select(2, api.clCreateKernel(raw.program(), "absent"))
      )
    end)
  end)

  describe("kernels", function()
    it("take values, vectors, local memory and buffers", function()
      local kernel, out = raw.kernel "spread", raw.buffer("int", 4)
      check(api.clSetKernelArg(kernel, 0, 8, out))
      check(api.clSetKernelArg(kernel, 1, 16, nil))
      check(api.clSetKernelArg(kernel, 2, 8, api.memory("int2", { { 10, 1 } })))
      local event = check(api.clEnqueueNDRangeKernel(queue, kernel, 1, nil, 4, { 4 }, 0, nil))
      check(api.clWaitForEvents(1, event))
      assert.same({ 31, 21, 11, 1 }, raw.read(out, "int", 4))
      assert.equal(
        api.CL_COMPLETE,
        (check(api.clGetEventInfo(event, api.CL_EVENT_COMMAND_EXECUTION_STATUS)))
      )
      assert.is_true(check(api.clGetEventProfilingInfo(event, api.CL_PROFILING_COMMAND_END)) > 0)
    end)

    it("make no event where C passes NULL", function()
      assert.same({ 0 }, { api.clEnqueueMarkerWithWaitList(queue, 0, nil, nil) })
      assert.equal("cl_event", check(api.clEnqueueMarkerWithWaitList(queue, 0, nil)).type)
    end)

    it("keep their arguments alive, also as clones, and notice a released one", function()
      local kernel = raw.kernel "scale"
      check(api.clSetKernelArg(kernel, 0, 8, raw.buffer("float", { 1 })))
      check(api.clSetKernelArg(kernel, 1, 4, ("f"):pack(2)))
      collectgarbage()
      check(api.clEnqueueTask(queue, kernel, 0, nil))
      local x = raw.buffer("float", { 3 })
      check(api.clSetKernelArg(kernel, 0, 8, x))
      local clone = made(api.clCloneKernel(kernel))
      check(api.clEnqueueTask(queue, clone, 0, nil))
      assert.same({ 6 }, raw.read(x, "float", 1))
      check(api.clReleaseMemObject(x))
      refuses("argument 0 has been released", api.clEnqueueTask, queue, kernel, 0, nil)
      refuses("argument 0 has been released", api.clEnqueueTask, queue, clone, 0, nil)
    end)

    it("refuse bytes in place of a cl_mem", function()
      local kernel = raw.kernel "scale"
      refuses("takes a cl_mem", api.clSetKernelArg, kernel, 0, 8, ("j"):pack(12345))
      refuses("uses 8 bytes, but the memory has 4", api.clSetKernelArg, kernel, 1, 8, "abcd")
      assert.equal(api.CL_INVALID_ARG_INDEX, api.clSetKernelArg(kernel, 2, 4, "abcd"))
    end)

    it("run a Lua function as a native kernel", function()
      local x = raw.buffer("int", { 1, 2 })
      if not cl.default_context().device.execution_capabilities.native_kernel then
        gives_status_or_is_missing(
          "clEnqueueNativeKernel",
          queue,
          type,
          nil,
          0,
          0,
          nil,
          nil,
          0,
          nil
        )
        return pending "the device runs no native kernels"
      end
      check(api.clEnqueueNativeKernel(queue, function(args, buffers)
        buffers[0]:cast("int")[1] = args:cast("int")[0]
      end, ("i4"):pack(9), 4, 1, { x }, nil, 0, nil))
      assert.same({ 1, 9 }, raw.read(x, "int", 2))
    end)
  end)

  describe("programs", function()
    it("go through a binary", function()
      local binary = check(api.clGetProgramInfo(raw.program(), api.CL_PROGRAM_BINARIES))[0]
      local program, statuses, status = api.clCreateProgramWithBinary(
        context,
        1,
        device,
        { #binary },
        { binary }
      )
      assert.same({ 0, 0 }, { statuses[0], status })
      check(api.clBuildProgram(program, 0, nil, nil, nil, nil))
      assert.equal(3, (check(api.clGetProgramInfo(program, api.CL_PROGRAM_NUM_KERNELS))))
      refuses(
        "leave out the size",
        api.clGetProgramInfo,
        program,
        api.CL_PROGRAM_BINARIES,
        8,
        api.memory("long", 1)
      )
      refuses(
        "entry 0 has 1 bytes",
        api.clCreateProgramWithBinary,
        context,
        1,
        device,
        { 9 },
        { "x" }
      )
      refuses(
        "entry 1 has 1 bytes",
        api.clCreateProgramWithSource,
        context,
        2,
        { "ab", "c" },
        { 2, 2 }
      )
    end)

    it("compile with headers and link", function()
      local function source(text)
        return made(api.clCreateProgramWithSource(context, 1, text, nil))
      end
      local unit = source '#include "n.h"\nkernel void n(global int *x) { *x = N; }'
      check(
        api.clCompileProgram(unit, 1, device, "", 1, { source "#define N 4" }, { "n.h" }, nil, nil)
      )
      local told
      local linked = made(api.clLinkProgram(context, 1, device, "", 1, { unit }, function(program)
        told = program
      end, nil))
      assert.equal(linked, told)
      assert.equal("n", (check(api.clGetProgramInfo(linked, api.CL_PROGRAM_KERNEL_NAMES))))
    end)
  end)

  describe("memory objects", function()
    it("copy, fill and cut", function()
      local a, b = raw.buffer("uchar", 2048), raw.buffer("uchar", 4)
      check(api.clEnqueueFillBuffer(queue, a, "\1\2", 2, 1024, 4, 0, nil))
      local part = made(
        api.clCreateSubBuffer(a, 0, api.CL_BUFFER_CREATE_TYPE_REGION, { origin = 1024, size = 8 })
      )
      check(api.clEnqueueCopyBuffer(queue, part, b, 1, 0, 4, 0, nil))
      check(api.clEnqueueMigrateMemObjects(queue, 2, { a, b }, 0, 0, nil))
      assert.same({ 2, 1, 2, 0 }, raw.read(b, "uchar", 4))
      assert.equal(a, (check(api.clGetMemObjectInfo(part, api.CL_MEM_ASSOCIATED_MEMOBJECT))))
    end)

    it("need exactly the host bytes that a rectangle reaches", function()
      local buffer = raw.buffer("uchar", 4096)
      math.randomseed(6)
      for _ = 1, 50 do
        local origin, region = {}, {}
        for axis = 1, 3 do
          origin[axis], region[axis] = math.random(0, 3), math.random(4)
        end
        local row = origin[1] + region[1] + math.random(0, 2)
        local slice = row * (origin[2] + region[2] + math.random(0, 2))
        local last = (origin[3] + region[3] - 1) * slice
          + (origin[2] + region[2] - 1) * row
          + origin[1]
          + region[1]
        local function read(size)
          local host = api.memory("uchar", ("x"):rep(size))
          check(
            api.clEnqueueReadBufferRect(
              queue,
              buffer,
              true,
              { 0, 0, 0 },
              origin,
              region,
              0,
              0,
              row,
              slice,
              host,
              0,
              nil
            )
          )
          return host
        end
        assert.equal(0, read(last)[last - 1])
        refuses(("uses %d bytes"):format(last), read, last - 1)
      end
      refuses(
        "but the memory has 4",
        api.clEnqueueWriteBufferRect,
        queue,
        buffer,
        true,
        { 0, 0, 0 },
        { 0, 0, 1 << 62 },
        { 1, 1, 1 },
        0,
        0,
        4,
        4,
        "abcd",
        0,
        nil
      )
    end)

    it("end a mapping at the unmap", function()
      local buffer = raw.buffer("int", { 1, 2, 3 })
      local mapped, _, status = api.clEnqueueMapBuffer(
        queue,
        buffer,
        true,
        api.CL_MAP_READ | api.CL_MAP_WRITE,
        4,
        8,
        0,
        nil
      )
      local numbers = made(mapped, status):cast "int"
      numbers[1] = numbers[0] * 10
      refuses(
        "no mapping of this cl_mem",
        api.clEnqueueUnmapMemObject,
        queue,
        buffer,
        numbers + 1,
        0,
        nil
      )
      check(api.clEnqueueUnmapMemObject(queue, buffer, numbers, 0, nil))
      refuses("unmapped", numbers.totable, numbers)
      refuses("unmapped", api.clEnqueueUnmapMemObject, queue, buffer, mapped, 0, nil)
      assert.same({ 1, 2, 20 }, raw.read(buffer, "int", 3))
    end)

    it("keep host memory that the driver still uses", function()
      local size = 1 << 18
      local using = made(
        api.clCreateBuffer(
          context,
          api.CL_MEM_USE_HOST_PTR,
          size,
          api.memory("uchar", ("u"):rep(size))
        )
      )
      local target, gate = raw.buffer("uchar", size), made(api.clCreateUserEvent(context))
      for step = 1, 100 do
        check(
          api.clEnqueueWriteBuffer(
            queue,
            target,
            false,
            0,
            size,
            string.char(step):rep(size),
            1,
            gate,
            nil
          )
        )
        check(
          api.clEnqueueReadBuffer(
            queue,
            target,
            false,
            0,
            size,
            api.memory("uchar", size),
            0,
            nil,
            nil
          )
        )
      end
      collectgarbage()
      check(api.clSetUserEventStatus(gate, api.CL_COMPLETE))
      assert.same({ 100, 100 }, raw.read(target, "uchar", 2))
      assert.same({ 117, 117 }, raw.read(using, "uchar", 2))
      refuses(
        "CL_MEM_USE_HOST_PTR needs memory",
        api.clCreateBuffer,
        context,
        api.CL_MEM_USE_HOST_PTR,
        1,
        "x"
      )
    end)

    it("are images too", function()
      local flags, pixels = api.CL_MEM_COPY_HOST_PTR, "aaaabbbbccccdddd"
      local descriptor =
        { image_type = api.CL_MEM_OBJECT_IMAGE2D, image_width = 2, image_height = 2 }
      local image = made(api.clCreateImage(context, flags, RGBA8, descriptor, pixels))
      local old = made(api.clCreateImage2D(context, flags, RGBA8, 2, 2, 0, pixels))
      check(
        api.clEnqueueFillImage(
          queue,
          old,
          api.memory("uint", { 120, 120, 120, 120 }),
          { 0, 0, 0 },
          { 1, 1, 1 },
          0,
          nil
        )
      )
      check(
        api.clEnqueueCopyImage(queue, old, image, { 0, 0, 0 }, { 1, 1, 0 }, { 1, 1, 1 }, 0, nil)
      )
      local host = api.memory("uchar", 16)
      check(
        api.clEnqueueReadImage(queue, image, true, { 0, 0, 0 }, { 2, 2, 1 }, 0, 0, host, 0, nil)
      )
      assert.equal("aaaabbbbccccxxxx", host:bytes())
      assert.same(RGBA8, (check(api.clGetImageInfo(image, api.CL_IMAGE_FORMAT))))
      local mapped, row = api.clEnqueueMapImage(
        queue,
        image,
        true,
        api.CL_MAP_READ,
        { 0, 0, 0 },
        { 2, 2, 1 },
        0,
        nil
      )
      assert.same({ row + 8, ("c"):byte() }, { mapped.size, mapped[row] })
      check(api.clEnqueueUnmapMemObject(queue, image, mapped, 0, nil))

      refuses(
        "uses 20 bytes",
        api.clEnqueueReadImage,
        queue,
        image,
        true,
        { 0, 0, 0 },
        { 2, 2, 1 },
        12,
        0,
        host,
        0,
        nil
      )
      refuses("uses 16 bytes", api.clCreateImage, context, flags, RGBA8, descriptor, "short")
      refuses("uses 24 bytes", api.clCreateImage2D, context, flags, RGBA8, 2, 2, 12, pixels)
      refuses("uses 32 bytes", api.clCreateImage3D, context, flags, RGBA8, 2, 2, 2, 0, 0, pixels)
      refuses(
        "uses 16 bytes",
        api.clEnqueueFillImage,
        queue,
        image,
        "abcd",
        { 0, 0, 0 },
        { 1, 1, 1 },
        0,
        nil
      )
      refuses('unknown option "width"', api.clCreateImage, context, 0, RGBA8, { width = 2 }, nil)
    end)
  end)

  describe("shared virtual memory", function()
    it("is filled, launched on, mapped and freed", function()
      if not has_shared_virtual_memory() then
        return pending "the device has no shared virtual memory"
      end
      local memory = api.clSVMAlloc(context, api.CL_MEM_READ_WRITE, 16, 0):cast "float"
      local kernel, host = raw.kernel "scale", api.memory("float", 4)
      check(api.clEnqueueSVMMemFill(queue, memory, ("f"):pack(3), 4, 16, 0, nil))
      check(api.clSetKernelArgSVMPointer(kernel, 0, memory + 2))
      check(api.clSetKernelArg(kernel, 1, 4, ("f"):pack(2)))
      check(api.clSetKernelExecInfo(kernel, api.CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, { memory }))
      check(api.clEnqueueNDRangeKernel(queue, kernel, 1, nil, 2, nil, 0, nil))
      check(api.clEnqueueSVMMap(queue, true, api.CL_MAP_READ, memory, 16, 0, nil))
      assert.same({ 3, 3, 6, 6 }, memory:totable())
      check(api.clEnqueueSVMUnmap(queue, memory, 0, nil))
      check(api.clEnqueueSVMMemcpy(queue, true, host, memory + 1, 8, 0, nil))
      assert.same({ 3, 6, 0, 0 }, host:totable())

      refuses("uses 20 bytes", api.clEnqueueSVMMemFill, queue, memory, "x", 1, 20, 0, nil)
      refuses(
        "entry 0 has 16 bytes",
        api.clEnqueueSVMMigrateMem,
        queue,
        1,
        { memory },
        { 17 },
        0,
        0,
        nil
      )
      refuses("memory from clSVMAlloc", api.clSetKernelArgSVMPointer, kernel, 0, host)
      refuses("not what clSVMAlloc returned", api.clSVMFree, context, memory + 1)
      refuses(
        "the same memory",
        api.clEnqueueSVMFree,
        queue,
        2,
        { memory, memory },
        nil,
        nil,
        0,
        nil
      )
      api.clSVMFree(context, memory)
      refuses("freed", api.clSVMFree, context, memory)
      refuses("argument 0 has been released", api.clEnqueueTask, queue, kernel, 0, nil)
    end)

    it("is freed by a command, or by that command's callback", function()
      if not has_shared_virtual_memory() then
        return pending "the device has no shared virtual memory"
      end
      local first, second = api.clSVMAlloc(context, 0, 8, 0), api.clSVMAlloc(context, 0, 8, 0)
      check(api.clEnqueueSVMFree(queue, 1, { first }, nil, nil, 0, nil))
      refuses("freed", first.bytes, first)
      local told
      check(api.clEnqueueSVMFree(queue, 1, { second }, function(on, count, pointers, data)
        api.clSVMFree(context, pointers[0])
        told = { on, count, data }
      end, "data", 0, nil))
      check(api.clFinish(queue))
      fixture.poll_until(function()
        return told
      end)
      assert.same({ queue, 1, "data" }, told)
      refuses("freed", second.bytes, second)
    end)
  end)

  describe("misuse", function()
    it("names the function and the parameter", function()
      local buffer = raw.buffer("int", 2)
      refuses(
        "clFinish, command_queue: expected a cl_command_queue, got a cl_context",
        api.clFinish,
        context
      )
      refuses("expected a cl_command_queue, got nil", api.clFinish)
      refuses("got a clua.queue; pass its .handle", api.clFinish, cl.default_context().queue)
      refuses("clFinish takes 1 arguments, got 2", api.clFinish, queue, queue)
      refuses("size: expected an integer of 0 or more, got -1", api.clCreateBuffer, context, 0, -1)
      refuses("got 2.5", api.clCreateBuffer, context, 2.5, 4)
      refuses(
        "uses 8 bytes, but the memory has 4",
        api.clEnqueueReadBuffer,
        queue,
        buffer,
        true,
        0,
        8,
        api.memory("int", 1),
        0,
        nil
      )
      refuses(
        "expected memory from cl.api.memory, got",
        api.clEnqueueReadBuffer,
        queue,
        buffer,
        true,
        0,
        1,
        "x",
        0,
        nil
      )
      refuses(
        "event_wait_list: expected a list of 2, got 0",
        api.clEnqueueMarkerWithWaitList,
        queue,
        2,
        nil
      )
      refuses("expected a cl_event, got a cl_mem", api.clWaitForEvents, 1, { buffer })
      refuses(
        "expected a cl_platform_id, got 5",
        api.clCreateContext,
        { api.CL_CONTEXT_PLATFORM, 5 },
        1,
        device
      )
      refuses("over the limit", api.clGetPlatformIDs, 1 << 30)
    end)

    it("counts references, and refuses a released handle", function()
      local buffer = raw.buffer("int", 1)
      check(api.clRetainMemObject(buffer))
      check(api.clReleaseMemObject(buffer))
      assert.equal(1, (check(api.clGetMemObjectInfo(buffer, api.CL_MEM_REFERENCE_COUNT))))
      check(api.clReleaseMemObject(buffer))
      support.contains(tostring(buffer), "cl_mem", "(released)")
      refuses("the cl_mem has been released", api.clReleaseMemObject, buffer)
      refuses("holds no reference", api.clReleaseContext, cl.default_context().handle)
      check(api.clReleaseDevice(device))
    end)

    it("survives every function with any mix of good and bad arguments", function()
      local signatures = require("clua.core").api_signatures()
      local junk =
        { 0, 1, -1, 2.5, "text", {}, { 1 }, true, print, api.memory("int", 1), cl.zeros(1) }
      math.randomseed(66)
      for _, name in ipairs(require("clua.check").sorted_keys(signatures)) do
        local first = signatures[name][1]
        for _ = 1, first and first.type:find "^cl_[^u]" and name ~= "clGetDeviceIDs" and 20 or 0 do
          local arguments = {}
          for index = 1, #signatures[name] do
            arguments[index] = junk[math.random(#junk)]
          end
          refuses(name, api[name], table.unpack(arguments))
        end
      end
    end)
  end)

  describe("calls that platforms lack", function()
    it("include failing an event that commands wait for, on PoCL", function()
      local gate, unused =
        made(api.clCreateUserEvent(context)), made(api.clCreateUserEvent(context))
      check(api.clSetUserEventStatus(unused, -5))
      assert.equal(-5, (check(api.clGetEventInfo(unused, api.CL_EVENT_COMMAND_EXECUTION_STATUS))))
      assert.equal(api.CL_INVALID_OPERATION, api.clSetUserEventStatus(unused, api.CL_COMPLETE))
      check(api.clEnqueueMarkerWithWaitList(queue, 1, gate, nil))
      if require("clua.traits").of(cl.default_context()).failed_user_events_abort then
        refuses("PoCL cannot fail", api.clSetUserEventStatus, gate, -5)
      end
      check(api.clSetUserEventStatus(gate, api.CL_COMPLETE))
    end)

    it("include making a program of an unknown built-in kernel", function()
      gives_status_or_is_missing("clCreateProgramWithBuiltInKernels", context, 1, device, "none")
    end)

    it("give an error or a status", function()
      local kernel, marker = raw.kernel "scale", check(api.clEnqueueMarker(queue))
      for _, call in ipairs { { "clEnqueueWaitForEvents", 1, marker }, { "clEnqueueBarrier" } } do
        local is_there, status = pcall(api[call[1]], queue, table.unpack(call, 2))
        assert(status == 0 or not is_there and status:find "is not available on the", status)
      end
      local on_device = api.CL_QUEUE_ON_DEVICE | api.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
      local levels = {
        image_type = api.CL_MEM_OBJECT_IMAGE2D,
        image_width = 4,
        image_height = 4,
        num_mip_levels = 2,
      }
      local unbuilt = made(api.clCreateProgramWithSource(context, 1, "kernel void k() {}"))
      local platform = check(api.clGetDeviceInfo(device, api.CL_DEVICE_PLATFORM))
      for _, call in ipairs {
        { "clSetCommandQueueProperty", queue, api.CL_QUEUE_PROFILING_ENABLE, true },
        {
          "clCreateCommandQueueWithProperties",
          context,
          device,
          { api.CL_QUEUE_PROPERTIES, on_device },
        },
        { "clSetDefaultDeviceCommandQueue", context, device, queue },
        { "clCreatePipe", context, 0, 4, 4 },
        { "clGetPipeInfo", raw.buffer("int", 1), api.CL_PIPE_PACKET_SIZE },
        { "clCreateImage", context, 0, RGBA8, levels },
        { "clGetHostTimer", device },
        { "clGetDeviceAndHostTimer", device },
        {
          "clGetKernelSubGroupInfo",
          kernel,
          device,
          api.CL_KERNEL_MAX_NUM_SUB_GROUPS,
          0,
          nil,
          8,
          api.memory("size_t", 1),
        },
        { "clCreateProgramWithIL", context, "\3\2\35\7", 4 },
        { "clSetProgramSpecializationConstant", raw.program(), 1, 4, "abcd" },
        { "clSetProgramSpecializationConstant", unbuilt, 1, 0, "" },
        { "clSetProgramReleaseCallback", raw.program(), type },
        { "clCreateBufferWithProperties", context, { 0x7777, 1 }, 0, 4 },
        { "clUnloadPlatformCompiler", platform },
        { "clUnloadCompiler" },
      } do
        gives_status_or_is_missing(table.unpack(call, 1, call[8] and 8 or #call))
      end
      assert.is_nil(api.clGetExtensionFunctionAddressForPlatform(platform, "clNothing"))
    end)
  end)
end)
