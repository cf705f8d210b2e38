--- Enumerators' names as the arguments of a launch.
local check = require "clua.check"
local core = require "clua.core"
local programs = require "clua.program"
local signature = require "clua.program.signature"
local typedefs = require "clua.program.typedefs"

local enums = {}

---@type table<clua.Parameter, table<string, integer>>
local known = setmetatable({}, { __mode = "k" })

---@param kernel clua.Kernel
---@param parameter clua.Parameter
---@return table<string, integer>?
---@return string? problem
local function enumerators_of(kernel, parameter)
  local problem
  if not known[parameter] then
    local program, type_name =
      programs.any_state_of(kernel.program), signature.element_of(parameter)
    known[parameter], problem = typedefs.enumerators(program, assert(type_name), kernel.name)
  end
  return known[parameter], problem
end

--- The values of a parameter's enumerators, lowest first.
---@param kernel clua.Kernel
---@param parameter clua.Parameter
---@return integer[]? nil if they cannot be read
function enums.values_of(kernel, parameter)
  local values = {}
  for _, value in pairs(enumerators_of(kernel, parameter) or {}) do
    values[#values + 1] = value
  end
  table.sort(values)
  return values[1] and values or nil
end

---@param kernel clua.Kernel
---@param parameter clua.Parameter
---@param name string
---@return integer
local function number_of(kernel, parameter, name)
  local values, problem = enumerators_of(kernel, parameter)
  if not values then
    check.fail("%s%s; give a number", parameter.subject, problem)
  end
  return known[parameter][name]
    or check.fail(
      "%sthere is no enumerator %s; there are: %s",
      parameter.subject,
      core.describe(name),
      table.concat(check.sorted_keys(known[parameter]), ", ")
    )
end

--- The number for a name, or a copy of a list with numbers for its names. All else stays as it is.
---@param kernel clua.Kernel
---@param position integer
---@param value any
---@return any
function enums.to_numbers(kernel, position, value)
  local parameter, numbers = kernel.parameters[position], {}
  if not (parameter and parameter.is_enum) then
    return value
  elseif type(value) ~= "table" then
    return type(value) == "string" and number_of(kernel, parameter, value) or value
  end
  for key, each in next, value do
    numbers[key] = type(each) == "string" and number_of(kernel, parameter, each) or each
  end
  return numbers
end

return enums
