--- Lua's arithmetic, bitwise and comparison operators on every kind of value.
local bounds = require "clua.compiler.bounds"
local convert = require "clua.compiler.convert"
local integers = require "clua.compiler.integers"
local library = require "clua.compiler.library"
local operators = require "clua.codegen.operators"
local precision = require "clua.compiler.precision"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"

local LEVELS, NUMERIC, within = values.LEVELS, values.NUMERIC, values.within

local arithmetic = {}

---@alias clua.Operation fun(scope: clua.Scope, a: clua.Value, b: clua.Value): clua.Value

--- The operators of arrays, by arity and symbol.
local ON_ARRAYS = { {}, {} }
for _, operator in pairs(operators) do
  if operator.symbol then
    ON_ARRAYS[operator.arity][operator.symbol] = operator
  end
end

--- Lua itself computes with constants.
---@type table<string, fun(a: any, b: any): any>
local IN_LUA = setmetatable({}, {
  __index = function(known, symbol)
    known[symbol] = assert(load(("local a, b = ... return a %s b"):format(symbol), "=", "t", {}))
    return known[symbol]
  end,
})

--- The result of a Lua function, if its arguments are all constant numbers and it does not raise.
---@param scope clua.Scope
---@param compute function
---@param operands clua.Value[]
---@return clua.Value?
function arithmetic.fold(scope, compute, operands)
  local constants, is_literal = {}, true
  for index, operand in ipairs(operands) do
    if type(operand.constant) ~= "number" then
      return nil
    end
    constants[index], is_literal = operand.constant, is_literal and operand.is_literal == true
  end
  local succeeded, result = pcall(compute, table.unpack(constants))
  if not succeeded or type(result) ~= "number" and not is_literal then
    return nil
  end
  local value = convert.literal(scope, result)
  value.is_literal = is_literal
  return value
end

--- Applies an operation that treats integers and floats differently. For a value that may be
--- either, the device decides.
---@param scope clua.Scope
---@param operation clua.Operation gets no value of the kind "number"
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
function arithmetic.by_kind(scope, operation, a, b)
  if a.kind ~= "number" and b.kind ~= "number" then
    return operation(scope, a, b)
  end
  local are_floats = (a.kind == "float" or b.kind == "float")
    and not (precision.hides_digits(scope, a) or precision.hides_digits(scope, b))
  local tests, as_integers, as_floats = {}, {}, {}
  for index, value in ipairs { a, b } do
    value = are_floats and value or storage.simple(scope, value)
    as_integers[index], as_floats[index] = value, value
    if value.kind == "number" then
      as_floats[index] = convert.to_float(scope, value)
    end
    if value.kind == "number" and not are_floats then
      tests[#tests + 1] = value.tagged() .. ".is_integer"
      as_integers[index] =
        values.integer(value.tagged() .. ".integer", 0, "long", value.low, value.high)
    end
  end
  if are_floats then
    return operation(scope, as_floats[1], as_floats[2])
  end
  return convert.choose(
    scope,
    values.of("boolean", table.concat(tests, " && "), LEVELS.all),
    scope.after(scope:apart(operation, scope, as_integers[1], as_integers[2])),
    scope.after(scope:apart(operation, scope, as_floats[1], as_floats[2]))
  )
end

--- Whether a sum or a product stays far beyond the integers whenever it is a float.
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return boolean?
local function stays_whole(symbol, a, b)
  if b.is_whole then
    a, b = b, a
  end
  local is_small = a.is_whole and b.kind == "integer" and values.ctype_for(b.low, b.high) == "int"
  return is_small and (symbol == "+" or symbol == "-" or symbol == "*" and b.low > 0)
end

---@type table<string, fun(scope: clua.Scope, a: clua.Value, b: clua.Value, real: string): clua.Value>
local on_floats = {}

local AS_IN_C = { ["+"] = "sum", ["-"] = "sum", ["*"] = "product", ["/"] = "product" }

for symbol, level in pairs(AS_IN_C) do
  local binding = LEVELS[level]
  on_floats[symbol] = function(_, a, b)
    local code = within(a, binding) .. " " .. symbol .. " " .. within(b, binding - 1)
    return values.of("float", code, binding)
  end
end

--- OpenCL lets `6 / 3` be a little under 2 in floats. The operator of arrays allows for that.
on_floats["//"] = function(scope, a, b, real)
  if real == "float" and not scope.unit.divides_exactly then
    return values.of("float", library.binary(scope, "floor_divide", real, a.code, b.code))
  end
  return values.of("float", ("floor(%s)"):format(on_floats["/"](scope, a, b, real).code))
end

on_floats["%"] = function(scope, a, b, real)
  return values.of("float", library.binary(scope, "mod", real, a.code, b.code))
end

on_floats["^"] = function(scope, a, b, real)
  if b.constant == 2 or b.constant == 3 or b.constant == 4 then
    local factor = within(storage.simple(scope, a), LEVELS.unary)
    return values.of("float", factor:rep(b.constant // 1 | 0, " * "), LEVELS.product)
  end
  return values.of("float", library.binary(scope, "pow", real, a.code, b.code))
end

---@type table<string, clua.Operation>
local on_numbers = {}

for symbol, on_float in pairs(on_floats) do
  local on_integers = integers.operations[symbol]
  local function operation(scope, a, b)
    if on_integers and a.kind == "integer" and b.kind == "integer" then
      return integers.apply(scope, symbol, a, b)
    end
    local is_steady = ON_ARRAYS[2][symbol].is_steady or symbol == "^" and b.is_literal
    return precision.compute(scope, { a, b }, function(floats, real)
      return on_float(scope, floats[1], floats[2], real)
    end, is_steady)
  end
  on_numbers[symbol] = not on_integers and operation
    or function(scope, a, b)
      local result = arithmetic.by_kind(scope, operation, a, b)
      result.is_whole = stays_whole(symbol, a, b)
      return result
    end
end

for symbol in ("& | ~ << >>"):gmatch "%S+" do
  local what = ("an operand of `%s`"):format(symbol)
  on_numbers[symbol] = function(scope, a, b)
    a, b = integers.from(scope, a, what), integers.from(scope, b, what)
    return integers.apply(scope, symbol, a, b)
  end
end

--- For each comparison: its opposite, and the one that holds with the operands swapped.
local COMPARISONS = {
  ["<"] = { ">=", ">" },
  ["<="] = { ">", ">=" },
  [">"] = { "<=", "<" },
  [">="] = { "<", "<=" },
  ["=="] = { "~=", "==" },
  ["~="] = { "==", "~=" },
}

--- The integer next to this one, for a comparison that must then have room for it.
---@param value clua.Value
---@param step 1|-1
---@return clua.Value
local function neighbour(value, step)
  local function moved(limit)
    return (limit + step > limit) == (step > 0) and limit + step or limit
  end
  local next_to = values.integer("", 0, "long", moved(value.low), moved(value.high))
  next_to.bound = bounds.combine("+", value, values.integer("", 0, "long", step, step))
  return next_to
end

--- What a comparison that holds says of its left side: relations, each with a step from the right.
local FACTS = {
  ["<"] = { { "<=", -1 } },
  ["<="] = { { "<=" } },
  [">"] = { { ">=", 1 } },
  [">="] = { { ">=" } },
  ["=="] = { { "<=" }, { ">=" } },
  ["~="] = { { "~=" } },
}

---@param facts clua.Fact[]
---@param a clua.Value
---@param symbol string
---@param b clua.Value
local function add_facts(facts, a, symbol, b)
  if not a.variable or a.is_literal then
    return
  end
  for _, fact in ipairs(FACTS[symbol]) do
    local limit = fact[2] and neighbour(b, fact[2]) or b
    facts[#facts + 1] = { subject = a, relation = fact[1], limit = limit }
  end
end

---@param a clua.Value
---@param symbol string
---@param b clua.Value
---@return clua.Value
local function c_comparison(a, symbol, b)
  local operator = symbol == "~=" and " != " or " " .. symbol .. " "
  return values.of(
    "boolean",
    within(a, LEVELS.sum) .. operator .. within(b, LEVELS.sum),
    LEVELS.test
  )
end

--- Whether the value is a constant among the integers' range that the function's floats would round.
---@param scope clua.Scope
---@param value clua.Value
---@return boolean
local function is_long_constant(scope, value)
  local constant = value.constant
  return scope.unit.real == "float"
    and math.type(constant) == "float"
    and math.abs(constant) < 2 ^ 63
    and ("f"):unpack(("f"):pack(constant)) ~= constant
end

--- For a number between two integers, the comparison that gives the same with the lower of them.
local WITH_FLOOR = { ["<"] = "<=", ["<="] = "<=", [">"] = ">", [">="] = ">" }

---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
local function compare_numbers(scope, symbol, a, b)
  if a.kind == "integer" and b.kind == "integer" then
    local result, facts = c_comparison(a, symbol, b), { [true] = {}, [false] = {} }
    result.facts, scope.unit.is_scalar = facts, true
    for outcome, holding in pairs { [true] = symbol, [false] = COMPARISONS[symbol][1] } do
      add_facts(facts[outcome], a, holding, b)
      add_facts(facts[outcome], b, COMPARISONS[holding][2], a)
    end
    return result
  elseif a.kind == "float" and b.kind == "integer" then
    return compare_numbers(scope, COMPARISONS[symbol][2], b, a)
  elseif a.kind == "integer" and is_long_constant(scope, b) then
    local floor = assert(arithmetic.fold(scope, math.floor, { b }))
    if floor.constant == b.constant then
      return compare_numbers(scope, symbol, a, floor)
    elseif WITH_FLOOR[symbol] then
      return compare_numbers(scope, WITH_FLOOR[symbol], a, floor)
    end
    return compare_numbers(scope, symbol, a, convert.literal(scope, 0.5)) -- equals no integer either
  elseif precision.fits_float(scope, a) and precision.fits_float(scope, b) then
    return c_comparison(convert.to_float(scope, a), symbol, convert.to_float(scope, b))
  elseif a.kind == "number" or b.kind == "number" then
    return arithmetic.by_kind(scope, function(_, x, y)
      return compare_numbers(scope, symbol, x, y)
    end, a, b)
  end
  return c_comparison(precision.order(scope, a, b), symbol, convert.literal(scope, 0))
end

--- `==` and `~=` on anything but two numbers.
---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return clua.Value?
local function compare_others(scope, symbol, a, b)
  local function is_plain(value)
    return NUMERIC[value.kind] or value.kind == "boolean" or value.kind == "static"
  end
  if a.kind == "boolean" and b.kind == "boolean" then
    scope.unit.is_scalar = true
    return c_comparison(a, symbol, b)
  elseif a.kind == "complex" and b.kind == "complex" then
    return library.apply(scope, operators[symbol == "==" and "eq" or "ne"], { a, b })
  elseif a.kind == "static" and b.kind == "static" then
    return convert.literal(scope, IN_LUA[symbol](a.constant, b.constant))
  elseif a.kind == "either" or b.kind == "either" then
    return nil
  elseif is_plain(a) and is_plain(b) or a.kind == "static" or b.kind == "static" then
    return convert.literal(scope, symbol == "~=")
  end
end

--- C's own operators on vectors of floats, which a driver may fuse as it cannot fuse calls.
---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return clua.Value?
local function on_float_vectors(scope, symbol, a, b)
  local model = values.join(a, b)
  if not AS_IN_C[symbol] or model.kind ~= "vector" or model.is_integral then
    return nil
  end
  local function operand(value)
    return value.lanes and convert.like(scope, value, model) or convert.to_float(scope, value)
  end
  local result = on_floats[symbol](scope, operand(a), operand(b), scope.unit.real)
  result.kind, result.lanes = "vector", model.lanes
  return result
end

---@param scope clua.Scope
---@param symbol string
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
function arithmetic.binary(scope, symbol, a, b)
  if symbol == ".." then
    return scope:refuse "the device has no strings to join with `..`"
  elseif NUMERIC[a.kind] and NUMERIC[b.kind] then
    return a.constant and b.constant and arithmetic.fold(scope, IN_LUA[symbol], { a, b })
      or COMPARISONS[symbol] and compare_numbers(scope, symbol, a, b)
      or on_numbers[symbol](scope, a, b)
  elseif COMPARISONS[symbol] then
    return (symbol == "==" or symbol == "~=") and compare_others(scope, symbol, a, b)
      or scope:refuse("cannot compare %s with %s", values.describe(a), values.describe(b))
  elseif a.kind == "boolean" or b.kind == "boolean" then
    return scope:refuse("an operand of `%s` is a boolean: write `b and 1 or 0`", symbol)
  end
  return on_float_vectors(scope, symbol, a, b)
    or library.apply(scope, ON_ARRAYS[2][symbol], { a, b })
end

---@type clua.Operation
local function negate(scope, value)
  if value.kind == "integer" then
    return integers.apply(scope, "-", convert.literal(scope, 0), value)
  end
  return values.of("float", "-" .. within(value, LEVELS.atom), LEVELS.unary)
end

---@param number number
---@return number
local function negative(number)
  return -number
end

--- `-` and `~`.
---@param scope clua.Scope
---@param symbol string
---@param value clua.Value
---@return clua.Value
function arithmetic.unary(scope, symbol, value)
  if value.kind == "complex" or value.kind == "vector" then
    return library.apply(scope, ON_ARRAYS[1][symbol], { value })
  end
  convert.expect_number(scope, value, ("the operand of `%s`"):format(symbol))
  if symbol == "~" then
    return arithmetic.binary(scope, "~", value, convert.literal(scope, -1))
  end
  return arithmetic.fold(scope, negative, { value })
    or arithmetic.by_kind(scope, negate, value, convert.literal(scope, 0))
end

return arithmetic
