--- cl.api: the functions and constants from C, and the header's macros.
local check = require "clua.check"
local core = require "clua.core"

local api = core.api()

local MINOR_SHIFT = api.CL_VERSION_PATCH_BITS
local MAJOR_SHIFT = MINOR_SHIFT + api.CL_VERSION_MINOR_BITS

function api.CL_VERSION_MAJOR(version)
  return version >> MAJOR_SHIFT
end

function api.CL_VERSION_MINOR(version)
  return version >> MINOR_SHIFT & api.CL_VERSION_MINOR_MASK
end

function api.CL_VERSION_PATCH(version)
  return version & api.CL_VERSION_PATCH_MASK
end

function api.CL_MAKE_VERSION(major, minor, patch)
  return (major & api.CL_VERSION_MAJOR_MASK) << MAJOR_SHIFT
    | (minor & api.CL_VERSION_MINOR_MASK) << MINOR_SHIFT
    | patch & api.CL_VERSION_PATCH_MASK
end

api.status_name = core.status_name

--- Raises unless `status` is CL_SUCCESS, and returns what follows it.
---@param status integer
---@param ... any
---@return any ...
function api.check(status, ...)
  if status ~= api.CL_SUCCESS then
    check.fail("the OpenCL call failed: %s", api.status_name(status))
  end
  return ...
end

-- The functions of OpenCL itself count their arguments by their C signatures.
for name in pairs(require("clua.signatures").api) do
  api[name] = core.guard(api[name], "api", name, 0)
end

-- A misspelt constant would otherwise pass for NULL.
return setmetatable(api, {
  __index = function(_, name)
    if type(name) == "string" and name:find "^[cC][lL]" then
      check.fail("OpenCL 3.0 has no %s", name)
    end
  end,
})
