--- Choosing a device and opening a context on it.
local check = require "clua.check"
local core = require "clua.core"

local context = {}

local NO_DRIVER = "no OpenCL device was found. Install a driver: PoCL runs on any CPU "
  .. "(apt install pocl-opencl-icd), and a GPU needs its maker's, listed in /etc/OpenCL/vendors"

--- What `--device` chose. It stands in for CLUA_DEVICE.
---@type string?
context.preferred_device = nil

--- Set by a host: no context may use more bytes.
---@type integer
context.memory_cap = math.maxinteger

---@type clua.ContextOptions?
local default_options

---@return clua.Device[]
function context.list_devices()
  local servers = os.getenv "CLUA_REMOTE" or ""
  return servers == "" and core.devices() or require("clua.remote").devices(servers)
end

--- The same, but never none.
---@return clua.Device[]
function context.devices()
  local devices = context.list_devices()
  if #devices == 0 then
    check.fail(NO_DRIVER)
  end
  return devices
end

---@param devices clua.Device[]
---@param selector string
---@return clua.Device?
local function find(devices, selector)
  if selector:find "^%d+$" then
    return devices[tonumber(selector)]
  end
  local by_type = selector == "cpu" or selector == "gpu"
  for _, field in ipairs(by_type and { "type" } or { "name", "platform", "platform_version" }) do
    for _, device in ipairs(devices) do
      if check.lower(device[field]):find(selector, 1, true) then
        return device
      end
    end
  end
end

---@param selector string|number|clua.Device|nil
---@return clua.Device
function context.select(selector)
  if core.class_of(selector) then
    return selector --[[@as clua.Device]]
  end
  local devices = context.devices()
  selector = selector or context.preferred_device or os.getenv "CLUA_DEVICE" or ""
  if selector == "" then
    return find(devices, "gpu") or devices[1]
  end
  local device
  if type(selector) == "number" then
    device = devices[selector]
  else
    device = find(devices, check.lower(tostring(selector)))
  end
  if not device then
    local lines = {}
    for index, each in ipairs(devices) do
      lines[index] = ("  %d: %s"):format(index, each)
    end
    check.fail("no device matches '%s'. The devices are:\n%s", selector, table.concat(lines, "\n"))
  end
  return device --[[@as clua.Device]]
end

---@param precision string?
---@return string?
function context.check_precision(precision)
  if precision and precision ~= "single" and precision ~= "double" then
    check.fail('precision must be "single" or "double", got "%s"', precision)
  end
  return precision
end

---@param options? clua.ContextOptions
---@return clua.Context
function context.open(options)
  options = options or {}
  if options.memory_limit and options.memory_limit <= 0 then
    check.fail("memory_limit must be above 0, got %s", options.memory_limit)
  end
  local is_double = context.check_precision(options.precision) == "double"
  local limit = math.min(options.memory_limit or math.maxinteger, context.memory_cap)
  return core.context(context.select(options.device), is_double, limit)
end

--- Arrays of an earlier default context stay usable, with each other.
---@param options? clua.ContextOptions
---@return clua.Context
function context.init(options)
  local opened = context.open(options)
  core.set_default_context(opened)
  default_options = {
    device = opened.device,
    precision = opened.precision,
    memory_limit = opened.memory_limit,
  }
  return opened
end

---@return clua.Context
function context.open_default()
  return context.init(default_options)
end

return context
