--- An integer is not rounded to take part in arithmetic. Where the function's floats are too short
--- for it, that one operation is done in doubles.
local bounds = require "clua.compiler.bounds"
local checks = require "clua.compiler.checks"
local convert = require "clua.compiler.convert"
local values = require "clua.compiler.values"

local LEVELS = values.LEVELS

local precision = {}

local EXACT_IN_FLOAT = 1 << 24

--- Whether every integer that the value may be is also a float.
---@param scope clua.Scope
---@param value clua.Value
---@return boolean
function precision.fits_float(scope, value)
  local limit = scope.unit.real == "float" and EXACT_IN_FLOAT or 1 << 53
  return not value.low or value.low >= -limit and value.high <= limit
end

--- Whether a value that may be of either kind would lose an integer's digits as a float. What was
--- rounded from a float has no more digits than one.
---@param scope clua.Scope
---@param value clua.Value
---@return boolean
function precision.hides_digits(scope, value)
  return value.kind == "number" and not value.is_whole and not precision.fits_float(scope, value)
end

--- A literal and a number that is passed have all their digits here.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
local function as_double(scope, value)
  local code
  if value.is_literal then
    code = convert.float_text(value.constant, "double")
  elseif value.as_double then
    code = scope:use(value.as_double)
  elseif precision.hides_digits(scope, value) then
    code = ("%s(%s)"):format(scope:helper "as_double", value.tagged())
  else
    code = "(double)" .. values.within(value, LEVELS.unary)
  end
  return values.of("float", code, LEVELS.unary)
end

--- On a device without doubles, an integer that a float would change is a fault.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
local function verified(scope, value)
  return checks.integer(scope, value, function(code)
    return ("%s(%s, (float)%s) == 0"):format(scope:helper "order", code, code)
  end, "{integer} has more digits than a float, and the device has no doubles")
end

---@param scope clua.Scope
---@param value clua.Value
---@return boolean
local function is_too_long(scope, value)
  if value.kind == "integer" then
    return not bounds.prove(scope, value, -EXACT_IN_FLOAT, EXACT_IN_FLOAT)
  end
  return scope.unit.has_double and precision.hides_digits(scope, value)
end

--- A float with the sign of `integer - float`, which is found without rounding either.
---@param scope clua.Scope
---@param integer clua.Value
---@param float clua.Value
---@return clua.Value
function precision.order(scope, integer, float)
  local real, code = scope.unit.real, float.code
  if float.as_double and real == "float" and scope.unit.has_double then
    real, code = "double", scope:use(float.as_double)
  end
  return values.of("float", ("%s(%s, %s)"):format(scope:helper("order", real), integer.code, code))
end

--- Applies an operation of floats to numbers of any kind.
---@param scope clua.Scope
---@param operands clua.Value[]
---@param operation fun(floats: clua.Value[], real: string): clua.Value
---@param is_steady? boolean as in clua.Operator
---@return clua.Value
function precision.compute(scope, operands, operation, is_steady)
  local unit, floats, needs_doubles = scope.unit, {}, false
  for index, operand in ipairs(operands) do
    local is_rounded = unit.real == "float" and not is_steady and is_too_long(scope, operand)
    needs_doubles = needs_doubles or is_rounded and unit.has_double
    floats[index] = is_rounded and not unit.has_double and verified(scope, operand) or operand
    unit.is_scalar = unit.is_scalar or is_rounded
  end
  for index, operand in ipairs(floats) do
    floats[index] = (needs_doubles and as_double or convert.to_float)(scope, operand)
  end
  if not needs_doubles then
    return operation(floats, unit.real)
  end
  local wide = operation(floats, "double")
  return values.of("float", "(float)" .. values.within(wide, LEVELS.atom), LEVELS.unary)
end

return precision
