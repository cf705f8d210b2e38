--- The C variables behind Lua's variables, results and temporary values. Each has one type that
--- holds all that is ever put in it, while the flow state says what it holds at a given point.
local convert = require "clua.compiler.convert"
local values = require "clua.compiler.values"

local storage = {}

---@class clua.Storage
---@field name string
---@field holds? clua.Value the join of all that was put in it
---@field ctype? string
---@field is_tagged? boolean some code needs to know whether a number in it is an integer
---@field origins? table[] of the statement that declared it
---@field is_declared? boolean in this pass

local STORABLE =
  { integer = true, float = true, number = true, boolean = true, complex = true, vector = true }
storage.STORABLE = STORABLE

--- The storage that the last pass left under this key, not yet declared.
---@param scope clua.Scope
---@param key clua.Variable|string
---@param name string
---@return clua.Storage
function storage.open(scope, key, name)
  local place = scope.memory.storage[key] or { name = name }
  place.name, place.is_declared, scope.memory.storage[key] = name, false, place
  return place
end

---@param scope clua.Scope
---@param place clua.Storage
local function settle_type(scope, place)
  local holds = place.holds --[[@as clua.Value]]
  local ctype = holds.kind == "number" and place.is_tagged and scope:helper "number"
    or convert.ctype(scope, holds)
  scope.is_stale = scope.is_stale or place.is_declared and ctype ~= place.ctype
  place.ctype = ctype
end

--- The C type to declare it with, if anything is known to be put in it.
---@param scope clua.Scope
---@param place clua.Storage
---@return string?
function storage.declare(scope, place)
  if place.holds then
    settle_type(scope, place)
  end
  place.is_declared = true
  return place.ctype
end

--- Makes room for the value, and returns its code in the storage's type.
---@param scope clua.Scope
---@param place clua.Storage
---@param value clua.Value
---@param subject string for messages
---@return string
function storage.put(scope, place, value, subject)
  if not STORABLE[value.kind] then
    local advice = value.kind == "either" and ": finish it with `or`, or use `if`" or ""
    scope:refuse("%s cannot be %s%s", subject, values.describe(value), advice)
  end
  local holds = values.join(place.holds or value, value)
  if holds.kind == "unusable" then
    local earlier = values.describe(place.holds --[[@as clua.Value]])
    scope:refuse("%s is %s here, but %s elsewhere", subject, values.describe(value), earlier)
  end
  place.holds = holds
  settle_type(scope, place)
  if holds.kind == "number" and place.is_tagged then
    return convert.tagged(scope, value)
  end
  return convert.like(scope, value, holds).code
end

--- Reads one of the numbers that a variable of several kinds may hold. While nothing asks which it
--- is, the variable can be a plain float.
---@param scope clua.Scope
---@param place clua.Storage
---@param known clua.Value
---@return clua.Value
local function get_number(scope, place, known)
  local name = place.name
  local function tagged()
    scope.is_stale, place.is_tagged = scope.is_stale or not place.is_tagged, true
    return name
  end
  if known.kind == "integer" then
    return convert.named(known, tagged() .. ".integer", "long")
  end
  local value = convert.named(known, place.is_tagged and name .. ".real" or name, "")
  value.tagged = tagged
  return value
end

--- The value in it, of which `known` is known here.
---@param scope clua.Scope
---@param place clua.Storage
---@param known clua.Value
---@return clua.Value
function storage.get(scope, place, known)
  local holds = place.holds --[[@as clua.Value]]
  if holds.kind ~= known.kind and known.constant then
    return values.with(convert.literal(scope, known.constant), { is_literal = false })
  elseif holds.kind == "number" then
    return get_number(scope, place, known)
  elseif holds.kind == known.kind then
    return convert.named(holds.kind == "vector" and holds or known, place.name, place.ctype or "")
  elseif known.kind == "float" or holds.is_integral then
    return convert.named(known, place.name .. ".x", "long")
  end
  return scope:refuse(
    "a variable is %s here, but %s elsewhere: use two variables",
    values.describe(known),
    values.describe(holds)
  )
end

--- Computes the value now, into a variable of its own.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
function storage.temporary(scope, value)
  if value.kind == "array" and value.offset then
    return values.with(value, { offset = storage.temporary(scope, value.offset) })
  elseif value.is_literal or not STORABLE[value.kind] then
    return value
  end
  local name = "t" .. #scope.temporaries + 1
  local place = storage.open(scope, name, name)
  place.holds = nil
  table.insert(scope.before, ("%s = %s"):format(name, storage.put(scope, place, value, name)))
  table.insert(scope.temporaries, ("%s %s;"):format(place.ctype, name))
  local held = storage.get(scope, place, value)
  held.is_fixed, held.facts, held.variable = true, value.facts, value.variable
  return held
end

--- The value in a form that may be used twice.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
function storage.simple(scope, value)
  return value.is_simple and value or storage.temporary(scope, value)
end

return storage
