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
  { "set_buffer", "clSetKernelArg(kernel, 0, 8, buffer)", "SUCCESS" },
  { "set_value", "clSetKernelArg(kernel, 1, 4, one)", "SUCCESS" },
  { "query", "clGetMemObjectInfo(buffer, api.CL_MEM_SIZE, 8, size, nil)", "SUCCESS" },
  { "launch", "clEnqueueNDRangeKernel(queue, kernel, 1, nil, global, group, 0, nil, nil)", "WORK" },
  { "write", "clEnqueueWriteBuffer(queue, buffer, false, 64, 4, one, 0, nil, nil)", "VALUE" },
}

local LOOP = [[
local count, api, queue, kernel, buffer, one, size = ...
local global, group, status = { 1 }, { 1 << 20 }
for _ = 1, count do status = api.%s end
return api.status_name(status)
]]

for _, call in ipairs(calls) do
  local key, text, expected = table.unpack(call)
  local loop = assert(load(LOOP:format(text)))
  local ours = harness.time(function()
    assert(loop(CALLS, api, queue, kernel, buffer, one, size):find(expected), text)
  end) / CALLS
  local name = ("%s (%s)"):format(text:match "^%w+", key)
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
