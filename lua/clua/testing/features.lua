--- What a device can do, and skipping a spec that needs more.
local check = require "clua.check"
local core = require "clua.core"
local traits = require "clua.traits"

local features = {}

--- The spec that is running. clua.busted keeps it up to date.
---@type table?
features.current_spec = nil

---@type table<string, fun(device: clua.Device, known: clua.Traits): boolean>
local TESTS = {
  double = function(_, known)
    return known.has_double
  end,
  half = function(device)
    return device.extensions.cl_khr_fp16 == true
  end,
  images = function(device)
    return device.image_support
  end,
  hardware = function(_, known)
    return not known.is_simulator
  end,
  cpu = function(_, known)
    return known.is_cpu and not known.is_simulator
  end,
  gpu = function(device, known)
    return device.type == "gpu" and not known.is_simulator
  end,
}

---@param feature string
---@param device? clua.Device
---@return boolean
function features.supports(feature, device)
  check.value(feature, "string", "a feature")
  if not (TESTS[feature] or feature:find "^cl%w*_") then
    local names = table.concat(check.sorted_keys(TESTS), ", ")
    check.fail("unknown feature '%s'; give an extension's name or one of: %s", feature, names)
  end
  local subject = device and check.value(device, "device", "the device") or core.default_context()
  local known = traits.of(subject)
  device = device or subject.device
  if TESTS[feature] then
    return TESTS[feature](device, known)
  elseif feature == "cl_khr_fp64" and not known.has_double then
    return false
  end
  return device.extensions[feature] == true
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
