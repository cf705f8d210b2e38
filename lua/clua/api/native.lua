--- clEnqueueNativeKernel for a Lua function. It runs at once on the Lua thread, after the work before
--- it, and is given the memory objects as mappings.
local api = require "clua.api"

local native = {}

---@param queue clua.Handle
---@param wait_count integer
---@param wait_list any
---@return integer status
local function await_turn(queue, wait_count, wait_list)
  local device = api.check(api.clGetCommandQueueInfo(queue, api.CL_QUEUE_DEVICE))
  local can_run = api.check(api.clGetDeviceInfo(device, api.CL_DEVICE_EXECUTION_CAPABILITIES))
  if can_run & api.CL_EXEC_NATIVE_KERNEL == 0 then
    return api.CL_INVALID_OPERATION
  end
  local status, turn = api.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list)
  return status == api.CL_SUCCESS and api.clWaitForEvents(1, turn) or status
end

---@param queue clua.Handle
---@param buffer clua.Handle
---@return clua.Memory
local function map(queue, buffer)
  local size = api.check(api.clGetMemObjectInfo(buffer, api.CL_MEM_SIZE))
  local access = api.CL_MAP_READ | api.CL_MAP_WRITE
  local mapping, _, status =
    api.clEnqueueMapBuffer(queue, buffer, true, access, 0, size, 0, nil, nil)
  return api.check(status, mapping)
end

---@return integer status
function native.run(queue, action, args, size, count, buffers, _, wait_count, wait_list)
  local status = await_turn(queue, wait_count, wait_list)
  if status ~= api.CL_SUCCESS then
    return status
  end
  buffers = type(buffers) == "table" and buffers or { buffers }
  local first, mappings = buffers[0] and 0 or 1, {}
  local _ <close> = setmetatable({}, {
    __close = function()
      for index, mapping in pairs(mappings) do
        api.clEnqueueUnmapMemObject(queue, buffers[first + index], mapping, 0, nil, nil)
      end
    end,
  })
  for index = 0, count - 1 do
    mappings[index] = map(queue, buffers[first + index])
  end
  local bytes = args and (type(args) == "string" and args or args:bytes()):sub(1, size)
  action(bytes and api.memory("uchar", bytes), table.move(mappings, 0, count - 1, 0, {}))
  return status
end

return native
