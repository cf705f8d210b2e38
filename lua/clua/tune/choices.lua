--- The three things that a search chooses: `parameters`, which are defines and the group size,
--- `values`, which are passed as arguments, and compiler `options`. The user sees one table of all.
local check = require "clua.check"
local core = require "clua.core"

local choices = {}

--- One candidate, with the three apart, as the store keeps it.
---@class clua.Choices
---@field parameters table<string, any>
---@field values? table<string, any>
---@field options? string

---@param list any
---@param what string
---@param name string
---@param kinds string that each item may have
local function check_list(list, what, name, kinds)
  if type(list) ~= "table" or #list == 0 then
    check.fail("%s needs a list of values, got %s", what, core.describe(list))
  end
  for _, value in ipairs(list) do
    check.value(value, kinds, "each value of " .. name)
  end
end

--- A table is a vector. Memory could not be stored.
---@param name any
---@param list any
local function check_values(name, list)
  local what = "values." .. check.value(name, "string", "each name in values")
  if name == "group" then
    check.fail "cl.tune takes the group sizes in `parameters`, not in `values`"
  end
  check_list(list, what, what, "number|boolean|table")
  for _, value in ipairs(list) do
    for key, lane in pairs(type(value) == "table" and value or {}) do
      if math.type(key) ~= "integer" or type(lane) ~= "number" then
        check.fail("a table among %s must be a list of numbers", what)
      end
    end
  end
end

--- The values to try, by name.
---@param options clua.TuneOptions
---@return table<string, any[]>
function choices.lists(options)
  local lists = {}
  local function add(name, list)
    if lists[name] then
      check.fail("cl.tune has `%s` in more than one of parameters, values and options", name)
    end
    lists[name] = list
  end
  for name, list in pairs(options.parameters or {}) do
    check.value(name, "string", "a parameter's name")
    local kinds = name == "group" and "number|table" or "number|string|boolean"
    check_list(list, "parameter " .. name, name, kinds)
    add(name, list)
  end
  for name, list in pairs(options.values or {}) do
    check_values(name, list)
    add(name, list)
    if options.reference and options.reference[name] == nil then
      check.fail("the reference of cl.tune needs a value for `%s`, which is among `values`", name)
    end
  end
  if options.options then
    check_list(options.options, "`options` of cl.tune", "options", "string")
    add("options", options.options)
    if options.reference and options.reference.options ~= nil then
      check.value(options.reference.options, "string", "reference.options")
    end
  end
  return lists
end

--- A search without `options` may have a define of that name.
---@param options clua.TuneOptions
---@param candidate table<string, any>
---@return clua.Choices
function choices.split(options, candidate)
  local chosen = { parameters = {}, values = options.values and {} }
  for name, value in pairs(candidate) do
    if options.options and name == "options" then
      chosen.options = value
    elseif options.values and options.values[name] then
      chosen.values[name] = value
    else
      chosen.parameters[name] = value
    end
  end
  return chosen
end

---@param chosen clua.Choices
---@return table<string, any> candidate
function choices.join(chosen)
  local candidate = { options = chosen.options }
  for _, part in ipairs { chosen.parameters, chosen.values or {} } do
    for name, value in pairs(part) do
      candidate[name] = value
    end
  end
  return candidate
end

return choices
