--- A kernel's parameters, from what the driver reports to what a launch checks against.
local build = require "clua.program.build"
local catalog = require "clua.program.catalog"
local core = require "clua.core"

local signature = {}

---@class clua.Parameter
---@field is_constant boolean
---@field is_enum? boolean
---@field subject string how errors about it start

---@param parameter clua.Parameter
---@return string
local function kind_of(parameter)
  if
    parameter.type_name:find "^image%dd"
    or parameter.access ~= "none"
      and parameter.space == "global"
      and not parameter.type_name:find "%*"
  then
    return "image"
  elseif parameter.type_name == "sampler_t" then
    return "sampler"
  end
  return ({ private = "value", ["local"] = "local" })[parameter.space] or "pointer"
end

---@param parameter clua.Parameter
---@return string
local function declaration_of(parameter)
  local words = {}
  if parameter.kind == "image" then
    words[1] = parameter.access
  elseif parameter.space ~= "private" and parameter.type_name:find "%*" then
    words[1] = parameter.space
    if parameter.qualifiers.const and parameter.space ~= "constant" then
      words[#words + 1] = "const"
    end
    if parameter.qualifiers.volatile then
      words[#words + 1] = "volatile"
    end
  end
  words[#words + 1] = parameter.type_name
  words[#words + 1] = parameter.name
  return table.concat(words, " ")
end

--- The signature as declared. It builds nothing.
---@param executable clua.Executable
---@param name string
---@return string text
---@return clua.Parameter[]
function signature.read(executable, name)
  local parameters, declarations = catalog.parameters(executable, name), {}
  if #parameters == 1 and parameters[1].name == build.HIDDEN_PARAMETER then
    parameters = {}
  end
  for index, parameter in ipairs(parameters) do
    parameter.kind = kind_of(parameter)
    parameter.declaration = declaration_of(parameter)
    declarations[index] = parameter.declaration
  end
  return ("%s(%s)"):format(name, table.concat(declarations, ", ")), parameters
end

--- The C type of the value or of the elements, where there is one to check against.
---@param parameter clua.Parameter
---@return string?
function signature.element_of(parameter)
  local name = parameter.type_name
  if parameter.kind == "value" then
    return name
  elseif parameter.kind == "image" or parameter.kind == "sampler" or name:find "^void%s*%*" then
    return nil
  elseif not name:find "%*" then
    return ("__typeof__(*(%s)0)"):format(name) -- a typedef of a pointer
  end
  return name:match "^([%w_ ]-)%s*%*$"
end

--- `cfloat` and `cdouble` are our names, but in a program they may be anything.
---@param name string
---@return boolean
local function is_built_in(name)
  local info = core.type_info(name)
  return info ~= nil and info.kind ~= "complex"
end

--- The type names in each kernel's parameters that are the program's own.
---@param executable clua.Executable
---@return table<string, string[]>
function signature.type_names(executable)
  local used = {}
  for name in pairs(catalog.of(executable).driver_names) do
    used[name] = {}
    -- A driver may be unable to create one kernel, which must not keep the others from running.
    local is_known, _, parameters = pcall(signature.read, executable, name)
    for _, parameter in ipairs(is_known and parameters or {}) do
      local element = signature.element_of(parameter)
      if element and not is_built_in(element) then
        table.insert(used[name], element)
      end
    end
  end
  return used
end

--- What `core.kernel` takes.
---@param executable clua.Executable
---@param name string
---@param resolve fun(type_name: string): string|clua.Struct|nil, boolean?
---@return { name: string, signature: string, parameters: clua.Parameter[], private_bytes: integer? }
function signature.describe(executable, name, resolve)
  local text, parameters = signature.read(executable, name)
  for index, parameter in ipairs(parameters) do
    local element = signature.element_of(parameter)
    if element and is_built_in(element) then
      parameter.type = element
    elseif element then
      parameter.type, parameter.is_enum = resolve(element)
    end
    if parameter.kind == "value" and not parameter.type then
      parameter.kind = "sampler" -- the only value that has no layout
    end
    parameter.is_constant = parameter.space == "constant"
    parameter.writes = parameter.kind == "pointer"
        and not parameter.is_constant
        and not parameter.qualifiers.const
      or parameter.kind == "image" and parameter.access ~= "read_only"
    parameter.subject = ("kernel '%s', argument %d (%s): "):format(
      name,
      index,
      parameter.declaration
    )
  end
  local private_bytes = (catalog.of(executable).private_bytes or {})[name]
  return { name = name, signature = text, parameters = parameters, private_bytes = private_bytes }
end

return signature
