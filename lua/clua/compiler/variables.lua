--- Declaring, assigning and reading the locals of the function being compiled.
local convert = require "clua.compiler.convert"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"

local variables = {}

---@param variable clua.Variable
---@return string
local function subject(variable)
  return "'" .. variable.name .. "'"
end

--- Lets a variable that is never assigned stand for a value that nothing changes.
---@param scope clua.Scope
---@param variable clua.Variable
---@param value clua.Value with a C name for its code, if it has any
function variables.alias(scope, variable, value)
  if variable.is_assigned or not storage.STORABLE[value.kind] or value.is_literal then
    return variables.declare(scope, variable, value)
  end
  local is_tagged = value.kind == "number"
  scope.bound[variable] = {
    name = is_tagged and value.tagged() or value.code,
    holds = value,
    ctype = value.ctype,
    is_tagged = is_tagged,
  }
  scope.state[variable] = value
end

--- A variable for a part of an array only keeps the part's position.
---@param scope clua.Scope
---@param variable clua.Variable
---@param array clua.Value
local function declare_array(scope, variable, array)
  if variable.is_assigned then
    scope:refuse("%s holds an array, so it cannot be assigned again", subject(variable))
  elseif array.offset then
    local name, offset = scope:name(variable.name), array.offset --[[@as clua.Value]]
    scope:emit("%s %s = %s;", offset.ctype, name, offset.code)
    array = values.with(array, { offset = convert.named(offset, name, offset.ctype) })
  end
  scope.state[variable] = array
end

---@param scope clua.Scope
---@param variable clua.Variable
---@param value clua.Value
function variables.declare(scope, variable, value)
  if value.kind == "array" then
    return declare_array(scope, variable, value)
  end
  local place = storage.open(scope, variable, scope:name(variable.name))
  local code = value.kind ~= "static" and storage.put(scope, place, value, subject(variable))
  local ctype = storage.declare(scope, place)
  if code then
    scope:emit("%s %s = %s;", ctype, place.name, code)
  elseif ctype then
    scope:emit("%s %s;", ctype, place.name)
  end
  place.origins = scope.origins[1] and scope.origins
  scope.bound[variable], scope.state[variable] = place, value
end

---@param scope clua.Scope
---@param variable clua.Variable
---@param value clua.Value
function variables.assign(scope, variable, value)
  if variable.owner ~= scope.definition.node then
    scope:refuse("the device cannot change the upvalue %s: write to an array", subject(variable))
  end
  local place = scope.bound[variable]
  if value.kind ~= "static" then
    scope:emit("%s = %s;", place.name, storage.put(scope, place, value, subject(variable)))
  end
  scope.state[variable] = value
end

---@param scope clua.Scope
---@param variable clua.Variable
---@return clua.Value
function variables.read(scope, variable)
  local known = scope.state[variable]
  if known.kind == "unusable" then
    scope:refuse("%s %s", subject(variable), known.reason)
  elseif known.kind == "static" or known.kind == "array" then
    return known
  end
  local place = scope.bound[variable]
  local value = storage.get(scope, place, known)
  scope.origins[#scope.origins + 1] = place.origins
  if value.kind == "boolean" and variable.is_assigned then
    value.constant = nil -- or each loop that a flag ends would hide what follows it for a pass
  end
  value.variable, value.is_fixed = variable, not variable.is_assigned
  value.is_literal = known.is_literal and not variable.is_assigned
  return value
end

return variables
