-- Adds four vectors with OpenCL's own calls, as a C program would: (a + b) + e + g.
local api = require("clua").api
local check = api.check

local COUNT = 1024
local BYTES = COUNT * api.sizeof "cl_float"

local SOURCE = [[
kernel void add(global const float *x, global const float *y, global float *sum) {
  size_t i = get_global_id(0);
  sum[i] = x[i] + y[i];
}
]]

-- The calls that create something return it first, and then the status.
local function created(object, status)
  check(status)
  return object
end

local platforms = check(api.clGetPlatformIDs(1))
local devices = check(api.clGetDeviceIDs(platforms[0], api.CL_DEVICE_TYPE_ALL, 1))

local function report_error(message)
  io.stderr:write("OpenCL: ", message, "\n")
end

local properties = { api.CL_CONTEXT_PLATFORM, platforms[0], 0 }
local context = created(api.clCreateContext(properties, 1, devices, report_error, nil))
local queue = created(api.clCreateCommandQueueWithProperties(context, devices[0], nil))

local program = created(api.clCreateProgramWithSource(context, 1, { SOURCE }, nil))
if api.clBuildProgram(program, 1, devices, "", nil, nil) ~= api.CL_SUCCESS then
  error(check(api.clGetProgramBuildInfo(program, devices[0], api.CL_PROGRAM_BUILD_LOG)))
end
local kernel = created(api.clCreateKernel(program, "add"))

local host, buffers = {}, {}
for _, name in ipairs { "a", "b", "e", "g" } do
  host[name] = api.memory("cl_float", COUNT)
  for i = 0, COUNT - 1 do
    host[name][i] = math.random(1000) / 8
  end
  local flags = api.CL_MEM_READ_ONLY | api.CL_MEM_COPY_HOST_PTR
  buffers[name] = created(api.clCreateBuffer(context, flags, BYTES, host[name]))
end
for _, name in ipairs { "c", "d", "f" } do
  buffers[name] = created(api.clCreateBuffer(context, api.CL_MEM_READ_WRITE, BYTES, nil))
end

for _, names in ipairs { { "a", "b", "c" }, { "c", "e", "d" }, { "d", "g", "f" } } do
  for index, name in ipairs(names) do
    check(api.clSetKernelArg(kernel, index - 1, api.sizeof "cl_mem", buffers[name]))
  end
  check(api.clEnqueueNDRangeKernel(queue, kernel, 1, nil, { COUNT }, nil, 0, nil, nil))
end

local result = api.memory("cl_float", COUNT)
check(api.clEnqueueReadBuffer(queue, buffers.f, api.CL_TRUE, 0, BYTES, result, 0, nil, nil))

local correct = 0
for i = 0, COUNT - 1 do
  if result[i] == host.a[i] + host.b[i] + host.e[i] + host.g[i] then
    correct = correct + 1
  end
end
print(("%d of %d sums are right"):format(correct, COUNT))

for _, buffer in pairs(buffers) do
  check(api.clReleaseMemObject(buffer))
end
check(api.clReleaseKernel(kernel))
check(api.clReleaseProgram(program))
check(api.clReleaseCommandQueue(queue))
check(api.clReleaseContext(context))
os.exit(correct == COUNT)
