--- What the compiler knows of a Lua value, and how that knowledge merges where paths meet.
---
--- The kinds of value:
---   integer   with the range that it lies in, which decides between `int` and `long`
---   float     of the function's one float type
---   number    an integer on some paths and a float on others; the range is the integer's
---   boolean, complex, vector, array
---   static    nil, a string, a function or a table, which exists only while compiling
---   either    the outcome of `and` or `or` that may be false or something else
---   unusable  a variable that paths leave in states which cannot merge
local bounds = require "clua.compiler.bounds"

local values = {}

---@class clua.Value
---@field kind string
---@field code string in C. For a number its value as a float, and for an either its truth.
---@field level integer how loosely the code binds, from clua.compiler.values.LEVELS
---@field constant? any
---@field is_literal? boolean constant in every pass, and not only as far as is known yet
---@field is_simple? boolean costs nothing to use twice
---@field is_fixed? boolean simple, and no assignment can change it
---@field low integer
---@field high integer
---@field bound? clua.Bound|false of an integer: its range in terms of the call
---@field is_stable? boolean made of fixed values, so that the same code is the same value
---@field as_double? clua.Input of a float that is passed: the same with all its digits
---@field ctype "int"|"long" of an integer's code
---@field is_whole? boolean of a number: it is a float only if NaN or far too large for an integer
---@field tagged fun(): string of a number: its code as a struct that tells which it is
---@field lanes? integer of a vector
---@field is_integral? boolean of a vector
---@field truthy? clua.Value of an either: its value when its code is true
---@field variable? clua.Variable|string that it was read from, or its code if it is stable
---@field facts? table<boolean, clua.Fact[]> what follows from its being true, or false
---@field root clua.ArrayRoot
---@field axis integer of an array: the next one to be indexed
---@field offset? clua.Value of an array: which of the parts of this shape it is, from 0
---@field reason? string why it is unusable

values.LEVELS =
  { atom = 0, unary = 1, product = 2, sum = 3, test = 4, all = 5, any = 6, choice = 7 }

local INT_MIN, INT_MAX = -(1 << 31), (1 << 31) - 1
values.INT_MIN, values.INT_MAX = INT_MIN, INT_MAX

local NUMERIC = { integer = true, float = true, number = true }
values.NUMERIC = NUMERIC

---@param fields table
---@return clua.Value
function values.new(fields)
  return fields
end

--- A copy with some fields replaced.
---@param value clua.Value
---@param changes table
---@return clua.Value
function values.with(value, changes)
  for key, field in pairs(value) do
    if changes[key] == nil then
      changes[key] = field
    end
  end
  return changes
end

---@param kind string
---@param code string
---@param level? integer
---@return clua.Value
function values.of(kind, code, level)
  return values.new { kind = kind, code = code, level = level or 0 }
end

---@param code string
---@param level integer
---@param ctype string
---@param low? integer
---@param high? integer
---@return clua.Value
function values.integer(code, level, ctype, low, high)
  return values.new {
    kind = "integer",
    code = code,
    level = level,
    ctype = ctype,
    low = low or math.mininteger,
    high = high or math.maxinteger,
    constant = low == high and low or nil,
  }
end

---@param constant any
---@return clua.Value
function values.static(constant)
  return values.new { kind = "static", constant = constant, is_literal = true, is_simple = true }
end

values.NIL = values.static(nil)

---@param low integer
---@param high integer
---@return "int"|"long"
function values.ctype_for(low, high)
  return low >= INT_MIN and high <= INT_MAX and "int" or "long"
end

--- The code, in parentheses if it binds more loosely than `level`.
---@param value clua.Value
---@param level integer
---@return string
function values.within(value, level)
  return value.level > level and "(" .. value.code .. ")" or value.code
end

local NOUNS = {
  integer = "an integer",
  complex = "a complex number",
  array = "an array",
  either = "a value that may be false or nil",
}

---@param value clua.Value
---@return string
function values.describe(value)
  if value.kind == "static" then
    return value.constant == nil and "nil" or "a " .. type(value.constant)
  elseif value.kind == "vector" then
    return ("a vector of %d"):format(value.lanes)
  end
  return NOUNS[value.kind] or ("a " .. value.kind)
end

--- Unlike `==`, this tells 0.0 from -0.0, and finds NaN the same as itself.
---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if math.type(a) == "float" and math.type(b) == "float" then
    return ("d"):pack(a) == ("d"):pack(b)
  end
  return rawequal(a, b)
end

---@param a clua.Value
---@param b clua.Value
---@return clua.Value
local function join_numbers(a, b)
  local low = a.low and b.low and math.min(a.low, b.low) or a.low or b.low
  local high = a.high and b.high and math.max(a.high, b.high) or a.high or b.high
  local kind = a.kind == b.kind and a.kind or "number"
  return values.new {
    kind = kind,
    low = low,
    high = high,
    bound = kind == "integer" and bounds.join(a, b) or nil,
    constant = a.kind == b.kind and same(a.constant, b.constant) and a.constant or nil,
    is_whole = kind == "number"
      and (a.kind == "integer" or a.is_whole)
      and (b.kind == "integer" or b.is_whole),
  }
end

---@param value clua.Value
---@return boolean
local function is_integral(value)
  return value.kind == "integer" or value.is_integral == true
end

--- What is known of a value that may be either of two. It has no code.
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
function values.join(a, b)
  if a == b or a.kind == "unusable" then
    return a
  elseif b.kind == "unusable" then
    return b
  elseif NUMERIC[a.kind] and NUMERIC[b.kind] then
    return join_numbers(a, b)
  elseif NUMERIC[a.kind] then
    a, b = b, a
  end
  if a.kind == "complex" and (NUMERIC[b.kind] or b.kind == "complex") then
    return values.new { kind = "complex" }
  elseif a.kind == "vector" and (NUMERIC[b.kind] or b.lanes == a.lanes) then
    local integral = is_integral(a) and is_integral(b)
    return values.new { kind = "vector", lanes = a.lanes, is_integral = integral }
  elseif a.kind == "boolean" and b.kind == "boolean" then
    return values.new { kind = "boolean" }
  elseif a.kind == "static" and b.kind == "static" and same(a.constant, b.constant) then
    return a
  elseif a.kind == "array" and b.kind == "array" and a.root == b.root and a.code == b.code then
    return a
  end
  local nouns = { values.describe(a), values.describe(b) }
  local reason = (nouns[1] == "nil" or nouns[2] == "nil") and "is not set on every path"
    or ("is %s on one path and %s on another"):format(nouns[1], nouns[2])
  return values.new { kind = "unusable", reason = reason }
end

--- What a loop's head must assume of a variable, or nothing if `assumed` holds already. Ranges
--- grow in big steps, so that a few passes settle them.
---@param assumed clua.Value
---@param arriving clua.Value
---@param is_unbounded? boolean there is little hope that an `int` will do
---@return clua.Value?
function values.widen(assumed, arriving, is_unbounded)
  local joined = values.join(assumed, arriving)
  local grew = joined.kind ~= assumed.kind
    or joined.low ~= assumed.low
    or joined.high ~= assumed.high
    or assumed.bound and joined.bound ~= assumed.bound
    or not same(joined.constant, assumed.constant)
    or not joined.is_whole ~= not assumed.is_whole
    or not joined.is_integral ~= not assumed.is_integral
  if grew and is_unbounded and joined.low and joined.high ~= assumed.high then
    joined.low, joined.high = math.mininteger, math.maxinteger
  elseif grew and joined.low and assumed.low then
    local low, high = joined.low, joined.high
    if low < assumed.low then
      joined.low = low >= 0 and 0 or low >= INT_MIN and INT_MIN or math.mininteger
    end
    if high > assumed.high then
      joined.high = high <= INT_MAX and INT_MAX or math.maxinteger
    end
  end
  return grew and joined or nil
end

return values
