--- The checks that compiled code makes where Lua would raise. An item that fails one records a
--- deferred fault. It goes on with a harmless value, but stores nothing more and leaves its loops.
local bounds = require "clua.compiler.bounds"
local convert = require "clua.compiler.convert"
local core = require "clua.core"
local spans = require "clua.compiler.spans"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"

local checks = {}

--- The C name of the pointer to this item's state.
---@param scope clua.Scope
---@return string
local function state_of(scope)
  scope:helper "faults"
  return scope:use(scope.unit.faults)
end

--- The last arguments of a helper that can record a fault at this line, or nothing if the function
--- is unchecked, or has to be translated again with checks.
---@param scope clua.Scope
---@param message string with the placeholders of clua.codegen.faults
---@return string?
local function site_for(scope, message)
  local unit = scope.unit
  if unit.is_unchecked then
    return nil
  end
  unit.has_checks, scope.checks = true, scope.checks + 1
  local site = core.fault_site(scope:place() .. ": ", message)
  return unit.faults and ("%s, %d"):format(state_of(scope), site)
end

--- The C condition that this item has failed a check, or nothing if the function has none.
---@param scope clua.Scope
---@return string?
function checks.has_failed(scope)
  return scope.unit.faults and state_of(scope) .. "->has_failed"
end

--- Adds a check that runs before the code being built.
---@param scope clua.Scope
---@param condition string
---@param recorded string code of a long, for the message
---@param message string
function checks.require(scope, condition, recorded, message)
  local site = site_for(scope, message)
  if site then
    local call = ("%s(%s, %s, %s)"):format(scope:helper "check", condition, recorded, site)
    table.insert(scope.before, call)
  end
end

--- The integer, after a check that names it.
---@param scope clua.Scope
---@param value clua.Value
---@param holds fun(code: string): string
---@param message string
---@return clua.Value
function checks.integer(scope, value, holds, message)
  if scope.unit.is_unchecked then
    return value
  end
  value = storage.simple(scope, value)
  checks.require(scope, holds(values.within(value, values.LEVELS.unary)), value.code, message)
  return value
end

--- The position from 0 of an index into the first axis of `array`, if that needs care: it is 0 for
--- an index out of range. A ufunc is as safe as any array operation, even when it is unchecked.
---@param scope clua.Scope
---@param array clua.Value
---@param index clua.Value
---@return clua.Value?
function checks.position(scope, array, index)
  local unit, root = scope.unit, array.root
  local length = root.shape[array.axis]
  local most = type(length) == "number" and convert.literal(scope, length) or length.value
  if unit.is_unchecked and unit.is_kernel or bounds.prove(scope, index, 1, most) then
    return nil
  elseif type(length) ~= "number" then
    scope:use(length --[[@as clua.Input]])
  end
  local form = "index {integer} is out of range for axis %d of '%s', of length {length}"
  local site = site_for(scope, form:format(array.axis, root.label))
  local ctype = values.ctype_for(index.low, index.high) == "int" and root.ctype or "long"
  local helper = scope:helper((site and "check_index_" or "inside_") .. ctype)
  local code = ("%s(%s)"):format(helper, table.concat({ index.code, most.code, site }, ", "))
  local stays_inside = site and spans.stays_inside(scope, index, most.code)
  if stays_inside then
    code, ctype = ("(%s ? (long)(%s) - 1 : %s)"):format(stays_inside, index.code, code), "long"
  end
  return values.integer(code, 0, ctype)
end

return checks
