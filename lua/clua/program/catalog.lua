--- The kernels of an executable and their parameters. OpenCL lets a binary forget the parameters, as
--- Intel's do, so a catalog is stored beside each binary, and the driver is asked only without one.
local check = require "clua.check"
local core = require "clua.core"

local catalog = {}

--- Each table is keyed by the names that the source gives the kernels.
---@class clua.Catalog
---@field driver_names table<string, string>
---@field parameters table<string, string> packed, of the kernels that have been read so far
---@field without_driver? fun(name: string): clua.Parameter[] for when the driver does not know them
---@field private_bytes? table<string, integer> of one work item, once they have been estimated

local PARAMETER = "<zzzzz" -- name, type, address space, access and qualifiers
local KERNEL = "<zzs4i8" -- name, the driver's name, parameters and private bytes
local NOT_ESTIMATED = -1

---@type table<clua.Executable, clua.Catalog>
local catalogs = setmetatable({}, { __mode = "k" })

--- PoCL renames a kernel or a parameter that shares its name with a built-in function, such as `step`.
---@param driver_name string
---@return string
function catalog.source_name(driver_name)
  return (driver_name:gsub("^_cl_", ""))
end

---@param executable clua.Executable
---@return clua.Catalog
function catalog.of(executable)
  if not catalogs[executable] then
    local driver_names = {}
    for name in (executable.kernel_names or ""):gmatch "[^;%s]+" do
      driver_names[catalog.source_name(name)] = name
    end
    catalogs[executable] = { driver_names = driver_names, parameters = {} }
  end
  return catalogs[executable]
end

---@param executable clua.Executable
---@param name string
---@return clua.Parameter[]
local function ask_driver(executable, name)
  local known = catalog.of(executable)
  if not known.without_driver then
    return core.parameters(executable, known.driver_names[name])
  end
  local has_answer, answer = pcall(core.parameters, executable, known.driver_names[name])
  if not has_answer and tostring(answer):find "does not know the parameters" then
    return known.without_driver(known.driver_names[name])
  end
  return has_answer and answer or error(answer, 0)
end

---@param executable clua.Executable
---@param name string
---@return string
local function packed_parameters(executable, name)
  local known = catalog.of(executable)
  if not known.parameters[name] then
    local parts = {}
    for index, parameter in ipairs(ask_driver(executable, name)) do
      parts[index] = PARAMETER:pack(
        parameter.name or ("argument" .. index), -- SPIR-V may leave names out
        parameter.type_name,
        parameter.space,
        parameter.access,
        table.concat(check.sorted_keys(parameter.qualifiers), " ")
      )
    end
    known.parameters[name] = table.concat(parts)
  end
  return known.parameters[name]
end

--- As the driver reported them, in new tables and with the names of the source.
---@param executable clua.Executable
---@param name string
---@return clua.Parameter[]
function catalog.parameters(executable, name)
  local packed, parameters, position = packed_parameters(executable, name), {}, 1
  while position <= #packed do
    local parameter = { qualifiers = {} }
    local qualifiers
    parameter.name, parameter.type_name, parameter.space, parameter.access, qualifiers, position =
      PARAMETER:unpack(packed, position)
    parameter.name = catalog.source_name(parameter.name)
    for qualifier in qualifiers:gmatch "%S+" do
      parameter.qualifiers[qualifier] = true
    end
    parameters[#parameters + 1] = parameter
  end
  return parameters
end

--- Raises an error if the driver does not know the parameters.
---@param executable clua.Executable
---@return string
function catalog.pack(executable)
  local known, parts = catalog.of(executable), {}
  for index, name in ipairs(check.sorted_keys(known.driver_names)) do
    parts[index] = KERNEL:pack(
      name,
      known.driver_names[name],
      packed_parameters(executable, name),
      known.private_bytes and (known.private_bytes[name] or 0) or NOT_ESTIMATED
    )
  end
  return table.concat(parts)
end

---@param executable clua.Executable
---@param packed string from `catalog.pack`
function catalog.restore(executable, packed)
  local known, position = { driver_names = {}, parameters = {} }, 1
  while position <= #packed do
    local name, driver_name, parameters, private_bytes, after = KERNEL:unpack(packed, position)
    known.driver_names[name], known.parameters[name], position = driver_name, parameters, after
    if private_bytes ~= NOT_ESTIMATED then
      known.private_bytes = known.private_bytes or {}
      known.private_bytes[name] = private_bytes
    end
  end
  catalogs[executable] = known
end

--- For a second object around one program of the driver's.
---@param executable clua.Executable
---@param original clua.Executable
function catalog.share(executable, original)
  catalogs[executable] = catalog.of(original)
end

return catalog
