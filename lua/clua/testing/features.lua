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

--- The features that a device had before OpenCL 3.0 let it list them, by what implied each.
local IMPLIED_BY = {
  __opencl_c_3d_image_writes = "cl_khr_3d_image_writes",
  __opencl_c_fp64 = "double",
  __opencl_c_images = "images",
  __opencl_c_subgroups = "cl_khr_subgroups",
}
local IN_OPENCL_C_2 = {
  __opencl_c_atomic_order_acq_rel = true,
  __opencl_c_atomic_order_seq_cst = true,
  __opencl_c_atomic_scope_all_devices = true,
  __opencl_c_atomic_scope_device = true,
  __opencl_c_device_enqueue = true,
  __opencl_c_generic_address_space = true,
  __opencl_c_pipes = true,
  __opencl_c_program_scope_global_variables = true,
  __opencl_c_read_write_images = true,
  __opencl_c_work_group_collective_functions = true,
}

---@param feature string
---@param device clua.Device
---@return boolean
local function has_language_feature(feature, device)
  local listed = device.opencl_c_features
  if listed then
    for _, each in ipairs(listed) do
      if each.name == feature then
        return true
      end
    end
    return false
  elseif IMPLIED_BY[feature] then
    return features.supports(IMPLIED_BY[feature], device)
  elseif feature == "__opencl_c_int64" then
    return device.profile == "FULL_PROFILE" or device.extensions.cles_khr_int64 == true
  end
  return IN_OPENCL_C_2[feature] ~= nil and device.opencl_c_version:find "^OpenCL C 2" ~= nil
end

---@param feature string
---@param device? clua.Device
---@return boolean
function features.supports(feature, device)
  check.value(feature, "string", "a feature")
  local is_of_language = feature:find "^__opencl_c_."
  if not (TESTS[feature] or is_of_language or feature:find "^cl%w*_") then
    local names = table.concat(check.sorted_keys(TESTS), ", ")
    check.fail(
      "unknown feature '%s'; give an __opencl_c_ feature, an extension's name or one of: %s",
      feature,
      names
    )
  end
  local subject = device and check.value(device, "device", "the device") or core.default_context()
  local known = traits.of(subject)
  device = device or subject.device
  if TESTS[feature] then
    return TESTS[feature](device, known)
  elseif (feature == "cl_khr_fp64" or feature == "__opencl_c_fp64") and not known.has_double then
    return false
  elseif is_of_language then
    return has_language_feature(feature, device)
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
