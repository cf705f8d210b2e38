--- What a device can do, and skipping a spec that needs more.
local check = require "clua.check"
local core = require "clua.core"

local features = {}

--- The spec that is running. clua.busted keeps it up to date.
---@type table?
features.current_spec = nil

---@param device clua.Device
---@param name string
---@return boolean
local function has_extension(device, name)
  return device.extensions[name] == true
end

---@type table<string, fun(device: clua.Device, feature?: string): any>
local TESTS = {
  double = function(device)
    return next(device.double_fp_config or {})
  end,
  half = function(device)
    return has_extension(device, "cl_khr_fp16")
  end,
  images = function(device)
    return device.image_support
  end,
  hardware = function(device)
    return device.platform ~= "Oclgrind"
  end,
}
for _, kind in ipairs { "cpu", "gpu" } do
  TESTS[kind] = function(device)
    return device.type == kind and TESTS.hardware(device)
  end
end

---@param feature string
---@param device? clua.Device
---@return boolean
function features.supports(feature, device)
  check.value(feature, "string", "a feature")
  if not (TESTS[feature] or feature:find "^cl%w*_") then
    local names = table.concat(check.sorted_keys(TESTS), ", ")
    check.fail("unknown feature '%s'; give an extension's name or one of: %s", feature, names)
  end
  device = check.value(device or core.default_context().device, "device", "the device")
  return (TESTS[feature] or has_extension)(device, feature) and true or false
end

---@param ... string
function features.skip_unless(...)
  local spec = features.current_spec
  if not spec then
    return check.fail "cl.skip_unless works inside `it`, with clua.busted loaded; elsewhere use cl.supports"
  end
  for index = 1, math.max(1, select("#", ...)) do
    local feature = select(index, ...)
    if not features.supports(feature) then
      local reason = ("needs %s, which %s lacks"):format(
        feature,
        core.default_context().device.name
      )
      return spec.env.pending(reason) -- a tail call, so that busted names the user's line
    end
  end
end

return features
