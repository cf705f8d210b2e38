--- Lua's 64-bit integers. Each result has a range, so that code can use `int` wherever that cannot
--- differ, and needs to wrap only where 64 bits may overflow.
local bounds = require "clua.compiler.bounds"
local checks = require "clua.compiler.checks"
local convert = require "clua.compiler.convert"
local library = require "clua.compiler.library"
local spans = require "clua.compiler.spans"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"

local LEVELS, cast, within = values.LEVELS, convert.cast, values.within

--- By Lua's symbol.
---@type table<string, fun(scope: clua.Scope, a: clua.Value, b: clua.Value): clua.Value>
local operations = {}

local integers = { operations = operations }

--- Far enough below 2^63 that an estimate in floats is safe.
local SAFE = 9e18

--- `a SYMBOL b` in a C type that holds the range.
---@param a clua.Value
---@param symbol string
---@param b clua.Value
---@param level integer
---@param low integer
---@param high integer
---@return clua.Value
local function infix(a, symbol, b, level, low, high)
  local ctype = (a.ctype == "long" or b.ctype == "long") and "long" or "int"
  if ctype == "int" and values.ctype_for(low, high) == "long" then
    a, ctype = cast(a, "long"), "long"
  end
  local left = level == LEVELS.test and LEVELS.unary or level
  local right = level == LEVELS.test and LEVELS.unary or level - 1
  local code = within(a, left) .. " " .. symbol .. " " .. within(b, right)
  return values.integer(code, level, ctype, low, high)
end
integers.infix = infix

---@param symbol string
---@param level integer
---@param helper string
---@param compute fun(a: number, b: number): any
local function wrapping(symbol, level, helper, compute)
  operations[symbol] = function(scope, a, b)
    local low, high = math.maxinteger, math.mininteger
    for corner = 0, 3 do
      local x, y = corner < 2 and a.low or a.high, corner % 2 == 0 and b.low or b.high
      if math.abs(compute(x + 0.0, y + 0.0)) > SAFE then
        return values.integer(
          ("%s(%s, %s)"):format(scope:helper(helper), a.code, b.code),
          0,
          "long"
        )
      end
      local result = compute(x, y)
      low, high = result < low and result or low, result > high and result or high
    end
    return infix(a, symbol, b, level, low, high)
  end
end

wrapping("+", LEVELS.sum, "add", function(a, b)
  return a + b
end)
wrapping("-", LEVELS.sum, "subtract", function(a, b)
  return a - b
end)
wrapping("*", LEVELS.product, "multiply", function(a, b)
  return a * b
end)

---@param scope clua.Scope
---@param value clua.Value
---@param message string
---@return clua.Value
function integers.nonzero(scope, value, message)
  if value.is_literal and value.constant == 0 then
    scope:refuse(message)
  elseif value.high < 0 then
    return value
  elseif value.high > 0 and bounds.prove(scope, value, 1, math.maxinteger) then
    return values.with(value, { low = math.max(value.low, 1) })
  end
  return checks.integer(scope, value, function(code)
    return code .. " != 0"
  end, message)
end

--- The largest magnitude in the range, or nothing if that is 2^63.
---@param value clua.Value
---@return integer?
local function magnitude(value)
  return value.low > math.mininteger and math.max(-value.low, value.high) or nil
end
integers.magnitude = magnitude

---@param value clua.Value
---@return integer? exponent if it is a constant power of two
local function exponent_of(value)
  local constant = value.constant
  local is_power = constant and constant > 0 and constant & (constant - 1) == 0
  return is_power and math.floor(math.log(constant, 2) + 0.5) or nil
end

--- Division is much faster in 32 bits, so it is done there whenever the ranges allow.
---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@param low integer
---@param high integer
---@return clua.Value
local function divide(scope, symbol, a, b, low, high)
  local ctype = values.ctype_for(math.min(a.low, b.low, low), math.max(a.high, b.high, high))
  a, b = cast(a, ctype), cast(b, ctype)
  if a.low >= 0 and b.low > 0 then
    return infix(a, symbol, b, LEVELS.product, low, high)
  end
  local code =
    library.binary(scope, symbol == "/" and "floor_divide" or "mod", ctype, a.code, b.code)
  return values.integer(code, 0, ctype, low, high)
end

operations["//"] = function(scope, a, b)
  b = integers.nonzero(scope, b, "integer division by zero")
  local largest = magnitude(a)
  local low, high = largest and -largest or math.mininteger, largest or math.maxinteger
  if b.low > 0 then
    low = math.min(a.low // b.low, a.low // b.high)
    high = math.max(a.high // b.low, a.high // b.high)
  end
  local exponent = exponent_of(b)
  if exponent then
    local count = convert.literal(scope, exponent)
    return infix(exponent > 30 and cast(a, "long") or a, ">>", count, LEVELS.test, low, high)
  end
  return divide(scope, "/", a, b, low, high)
end

operations["%"] = function(scope, a, b)
  b = integers.nonzero(scope, b, "integer modulo by zero")
  if exponent_of(b) then
    return operations["&"](scope, a, convert.literal(scope, b.constant - 1))
  end
  return divide(scope, "%", a, b, b.low < 0 and b.low + 1 or 0, b.high > 0 and b.high - 1 or 0)
end

--- The range of all integers with no more bits than these two have.
---@param a clua.Value
---@param b clua.Value
---@return integer low
---@return integer high
local function bit_range(a, b)
  local high = math.max(a.high, b.high, ~a.low, ~b.low, 0)
  for shift = 0, 5 do
    high = high | high >> (1 << shift)
  end
  return (a.low < 0 or b.low < 0) and ~high or 0, high
end

operations["&"] = function(_, a, b)
  local low, high = bit_range(a, b)
  if a.low >= 0 or b.low >= 0 then
    low, high = 0, math.min(a.low >= 0 and a.high or high, b.low >= 0 and b.high or high)
  end
  return infix(a, "&", b, LEVELS.test, low, high)
end

operations["|"] = function(_, a, b)
  return infix(a, "|", b, LEVELS.test, bit_range(a, b))
end

operations["~"] = function(_, a, b)
  return infix(a, "^", b, LEVELS.test, bit_range(a, b))
end

--- C's shifts agree with Lua's for counts below the width, on bits that carry no sign.
---@param symbol string
---@param name string
local function shift(symbol, name)
  operations[symbol] = function(scope, a, b)
    if b.low < 0 or b.high > 63 then
      return values.integer(library.binary(scope, name, "long", a.code, b.code), 0, "long")
    elseif a.low >= 0 and (symbol == ">>" or a.high * 2.0 ^ b.high < SAFE) then
      local low = symbol == ">>" and a.low >> b.high or a.low << b.low
      local high = symbol == ">>" and a.high >> b.low or a.high << b.high
      local ctype = (b.high > 31 or high > values.INT_MAX) and "long" or a.ctype
      return infix(cast(a, ctype), symbol, cast(b, "int"), LEVELS.test, low, high)
    end
    local form = "as_long((ulong)%s %s %s)"
    local code = form:format(within(a, LEVELS.unary), symbol, within(b, LEVELS.unary))
    local high = symbol == ">>" and b.low > 0 and -1 >> b.low or nil
    return values.integer(code, 0, "long", high and 0, high)
  end
end

shift("<<", "left_shift")
shift(">>", "right_shift")

--- The operation that bounds know for a shift by a constant.
local SHIFT_AS = { ["<<"] = "*", [">>"] = "//" }
local HAS_BOUNDS = { ["+"] = true, ["-"] = true, ["*"] = true, ["//"] = true, ["%"] = true }
HAS_BOUNDS["&"] = true

---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return clua.Bound?
local function bound_of(scope, symbol, a, b)
  local count = b.constant
  if SHIFT_AS[symbol] and a.low >= 0 and count and count >= 0 and count < 63 then
    return bounds.combine(SHIFT_AS[symbol], a, convert.literal(scope, 1 << count))
  end
  return HAS_BOUNDS[symbol] and bounds.combine(symbol, a, b) or nil
end

--- Marks an integer whose code always gives the same value. After `if i + 1 <= n`, such a sum is
--- known as a variable would be.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
function integers.stable(scope, value)
  local known = scope.state and scope.state[value.code] or value
  value.low, value.high, value.bound = known.low, known.high, known.bound
  value.is_stable, value.variable = true, value.code
  return value
end

---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
function integers.apply(scope, symbol, a, b)
  local result = operations[symbol](scope, a, b)
  result.bound = bound_of(scope, symbol, a, b)
  local is_stable = (a.is_fixed or a.is_stable) and (b.is_fixed or b.is_stable)
  if not is_stable then
    return result
  end
  spans.combine(scope, result, symbol, a, b)
  return integers.stable(scope, result)
end

--- The integer that a number stands for. Lua raises for a float that stands for none.
---@param scope clua.Scope
---@param value clua.Value
---@param what string
---@return clua.Value
function integers.from(scope, value, what)
  if convert.expect_number(scope, value, what).kind == "integer" then
    return value
  end
  local message = what .. " has no integer representation"
  if value.is_literal then
    return convert.literal(scope, math.tointeger(value.constant) or scope:refuse(message))
  end
  value = scope.unit.is_unchecked and value or storage.simple(scope, value)
  local is_tagged = value.kind == "number"
  if not scope.unit.is_unchecked then
    local known = is_tagged and value.tagged() .. ".is_integer || " or ""
    local is_whole = ("%s%s(%s)"):format(known, scope:helper "is_whole", value.code)
    checks.require(scope, is_whole, "0", message)
  end
  local code = is_tagged and value.tagged() .. ".integer"
    or ("convert_long_sat(%s)"):format(value.code)
  return values.integer(code, 0, "long")
end

return integers
