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
---@param name string
---@return integer
local function number_of(kernel, parameter, name)
  if not known[parameter] then
    local program, type_name =
      programs.any_state_of(kernel.program), signature.element_of(parameter)
    local values, problem = typedefs.enumerators(program, assert(type_name), kernel.name)
    known[parameter] = values or check.fail("%s%s; give a number", parameter.subject, problem)
  end
  return known[parameter][name]
    or check.fail(
      "%sthere is no enumerator %s; there are: %s",
      parameter.subject,
      core.describe(name),
      table.concat(check.sorted_keys(known[parameter]), ", ")
    )
end

--- The number for a name, or a copy of a list with numbers for its names.
---@param kernel clua.Kernel
---@param position integer
---@param value any
---@return any
function enums.to_numbers(kernel, position, value)
  local parameter, numbers = kernel.parameters[position], {}
  if type(value) ~= "table" then
    return type(value) == "string" and number_of(kernel, parameter, value) or value
  end
  for key, each in next, value do
    numbers[key] = type(each) == "string" and number_of(kernel, parameter, each) or each
  end
  return numbers
end

return enums
