-- What a raw call adds to the C call, and image transfers beside plain C.
local cl = require "clua"
local harness = require "bench.harness"
local api = cl.api

local CALLS, MOST_ADDED, SIDES = 20000, 150e-9, { 250, 1000, 3001 }
local c = harness.baseline("opencl", table.unpack(SIDES))

local context, queue = cl.default_context().handle, cl.default_context().queue.handle
local kernel = cl.program("kernel void k(global float *x, float a) { *x = a; }").k.handle
local buffer = api.clCreateBuffer(context, api.CL_MEM_READ_WRITE, 4, nil)
local one, size = api.memory("float", { 1 }), api.memory("size_t", 1)

-- The driver refuses the last two at once, which leaves the call without the noise of its threads.
local calls = {
  {
    "set_buffer",
    "clSetKernelArg, a buffer",
    api.CL_SUCCESS,
    function(count)
      local status
      for _ = 1, count do
        status = api.clSetKernelArg(kernel, 0, 8, buffer)
      end
      return status
    end,
  },
  {
    "set_value",
    "clSetKernelArg, a float",
    api.CL_SUCCESS,
    function(count)
      local status
      for _ = 1, count do
        status = api.clSetKernelArg(kernel, 1, 4, one)
      end
      return status
    end,
  },
  {
    "query",
    "clGetMemObjectInfo",
    api.CL_SUCCESS,
    function(count)
      local status
      for _ = 1, count do
        status = api.clGetMemObjectInfo(buffer, api.CL_MEM_SIZE, 8, size, nil)
      end
      return status
    end,
  },
  {
    "launch",
    "clEnqueueNDRangeKernel",
    nil,
    function(count)
      local status
      local global, group = { 1 }, { 1 << 20 }
      for _ = 1, count do
        status = api.clEnqueueNDRangeKernel(queue, kernel, 1, nil, global, group, 0, nil, nil)
      end
      return status
    end,
  },
  {
    "write",
    "clEnqueueWriteBuffer",
    api.CL_INVALID_VALUE,
    function(count)
      local status
      for _ = 1, count do
        status = api.clEnqueueWriteBuffer(queue, buffer, false, 64, 4, one, 0, nil, nil)
      end
      return status
    end,
  },
}

for _, call in ipairs(calls) do
  local key, name, expected, repeat_call = table.unpack(call)
  local status = repeat_call(1)
  assert(status == expected or api.status_name(status):find "INVALID_WORK", name)
  local ours = harness.time(function()
    repeat_call(CALLS)
  end) / CALLS
  harness.compare(name, ours, "C + 150 ns", c[key] + MOST_ADDED, 1)
end

for _, side in ipairs(SIDES) do
  local array = cl.arange(side * side * 4, "float"):reshape({ side, side, 4 }):eval()
  local bytes, host = array:bytes(), api.memory("float4", side * side)
  local image = cl.image { width = side, height = side }
  assert(image:write(bytes):read() == array and image:fill(0):write(array):bytes() == bytes)
  local function compare(name, key, work)
    local title = ("%s, %d x %d"):format(name, side, side)
    harness.compare(title, harness.time(work), "C", c[key .. " " .. side], 0.9)
  end
  compare("image:write(string)", "upload", function()
    image:write(bytes)
  end)
  compare("image:write(array)", "from_buffer", function()
    image:write(array)
  end)
  local into = { into = array }
  compare("image:read{into}", "to_buffer", function()
    image:read(into)
  end)
  compare("image:read()", "to_buffer", function()
    image:read()
  end)
  compare("image:bytes()", "download_new", function()
    image:bytes()
  end)
  local handle, origin, region = image.handle, { 0, 0, 0 }, { side, side, 1 }
  compare("clEnqueueReadImage", "download", function()
    api.clEnqueueReadImage(queue, handle, true, origin, region, 0, 0, host, 0, nil, nil)
  end)
end
