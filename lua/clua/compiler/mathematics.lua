--- Lua's `math` library.
local arithmetic = require "clua.compiler.arithmetic"
local bounds = require "clua.compiler.bounds"
local convert = require "clua.compiler.convert"
local expressions = require "clua.compiler.expressions"
local integers = require "clua.compiler.integers"
local operators = require "clua.codegen.operators"
local precision = require "clua.compiler.precision"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"

local LEVELS = values.LEVELS

---@type table<string, fun(scope: clua.Scope, node: clua.Node, original: function): ...>
local functions = {}

local mathematics = { functions = functions }

--- A call of OpenCL's function of that name.
---@param scope clua.Scope
---@param name string
---@param operands clua.Value[]
---@return clua.Value
function mathematics.on_floats(scope, name, operands)
  local operator = operators[name]
  return precision.compute(scope, operands, function(floats)
    local codes = {}
    for index, float in ipairs(floats) do
      codes[index] = float.code
    end
    return values.of("float", ("%s(%s)"):format(name, table.concat(codes, ", ")))
  end, operator.is_steady or operator.selects)
end
local on_floats = mathematics.on_floats

---@param scope clua.Scope
---@param node clua.Node
---@param name string
---@param least integer
---@return clua.Value[]
local function numbers_for(scope, node, name, least)
  local list = expressions.list(scope, node.arguments)
  scope.line = node.line
  for index = 1, math.max(least, #list) do
    local what = ("argument %d of math.%s"):format(index, name)
    convert.expect_number(scope, list[index] or values.NIL, what)
  end
  return list
end

--- Defines a function of numbers that has one result.
---@param name string
---@param least integer of arguments
---@param compile fun(scope: clua.Scope, ...: clua.Value): clua.Value
local function define(name, least, compile)
  functions[name] = function(scope, node, original)
    local list = numbers_for(scope, node, name, least)
    return arithmetic.fold(scope, original, list) or compile(scope, table.unpack(list))
  end
end

local RENAMED = { deg = "degrees", rad = "radians" }
for name in ("acos asin cos cosh deg exp log10 rad sin sinh sqrt tan tanh"):gmatch "%S+" do
  define(name, 1, function(scope, x)
    return on_floats(scope, RENAMED[name] or name, { x })
  end)
end

define("atan", 1, function(scope, y, x)
  return on_floats(scope, x and "atan2" or "atan", { y, x })
end)

define("pow", 2, function(scope, x, y)
  return arithmetic.binary(scope, "^", x, y)
end)

define("log", 1, function(scope, x, base)
  local direct = not base and "log" or ({ [2] = "log2", [10] = "log10" })[base.constant or 0]
  return direct and on_floats(scope, direct, { x })
    or arithmetic.binary(
      scope,
      "/",
      on_floats(scope, "log", { x }),
      on_floats(scope, "log", { base })
    )
end)

---@param scope clua.Scope
---@param operation clua.Operation
---@param x clua.Value
---@return clua.Value
local function by_kind(scope, operation, x)
  return arithmetic.by_kind(scope, operation, x, convert.literal(scope, 0))
end

define("abs", 1, function(scope, value)
  return by_kind(scope, function(_, x)
    if x.kind == "float" then
      return on_floats(scope, "fabs", { x })
    end
    local largest = integers.magnitude(x)
    if not largest then -- PoCL's own abs assumes that it never gets the smallest integer
      return values.integer(("%s(%s)"):format(scope:helper "abs", x.code), 0, "long")
    end
    local ctype = values.ctype_for(0, largest)
    local code = ("as_%s(abs(%s))"):format(ctype, convert.cast(x, ctype).code)
    local bound = bounds.combine("max", x, arithmetic.unary(scope, "-", x))
    return values.with(values.integer(code, 0, ctype, 0, largest), { bound = bound })
  end, value)
end)

--- As in Lua, the result is an integer unless it is too large for one, or NaN.
---@param scope clua.Scope
---@param name string
---@param value clua.Value
---@return clua.Value
local function rounded(scope, name, value)
  local result = by_kind(scope, function(_, x)
    if x.kind == "integer" then
      return x
    end
    -- An integer zero has no sign, and adding 0 takes it from a float.
    local code = on_floats(scope, name, { x }).code .. " + " .. convert.literal(scope, 0.0).code
    local whole = values.with(values.integer(code, LEVELS.sum, "long"), { kind = "number" })
    function whole.tagged()
      return ("%s(%s)"):format(scope:helper "of_whole", code)
    end
    return whole
  end, value)
  return result.kind == "number" and values.with(result, { is_whole = true }) or result
end

--- `math.floor(a / b)` of integers is exact in Lua's doubles, and would not be in floats. Where
--- the device may round a quotient of floats across a whole number, `//` does not.
---@param scope clua.Scope
---@param name string
---@param node clua.Node
---@return clua.Value
local function rounded_quotient(scope, name, node)
  local a, b = expressions.operands(scope, node)
  local function is_exact(value)
    return value.kind == "integer" and (integers.magnitude(value) or math.huge) < 2 ^ 52
  end
  local function signed(value)
    return name == "floor" and value or arithmetic.unary(scope, "-", value)
  end
  if not (is_exact(a) and is_exact(b)) then
    local may_be_off = scope.unit.real == "float" and not scope.unit.divides_exactly
    if may_be_off and values.NUMERIC[a.kind] and values.NUMERIC[b.kind] then
      a, b = convert.to_float(scope, a), convert.to_float(scope, b)
      return rounded(scope, name, signed(arithmetic.binary(scope, "//", signed(a), b)))
    end
    local quotient = arithmetic.binary(scope, "/", a, b)
    return rounded(scope, name, convert.expect_number(scope, quotient, "the quotient"))
  end
  if b.low > 0 or b.high < 0 then
    return signed(arithmetic.binary(scope, "//", signed(a), b))
  end
  a, b = storage.simple(scope, a), storage.simple(scope, b)
  local safe =
    values.integer(("(%s | (%s == 0))"):format(b.code, b.code), 0, b.ctype, b.low, b.high + 1)
  local whole = signed(arithmetic.binary(scope, "//", signed(a), safe))
  local is_finite = values.of("boolean", b.code .. " != 0", LEVELS.test)
  local result = convert.choose(scope, is_finite, whole, arithmetic.binary(scope, "/", a, b))
  return values.with(result, { is_whole = true })
end

for _, name in ipairs { "floor", "ceil" } do
  define(name, 1, function(scope, x)
    return rounded(scope, name, x)
  end)
  local general = functions[name]
  functions[name] = function(scope, node, original)
    local argument = #node.arguments == 1 and node.arguments[1]
    return argument and argument.symbol == "/" and rounded_quotient(scope, name, argument)
      or general(scope, node, original)
  end
end

function functions.modf(scope, node)
  local x = storage.simple(scope, numbers_for(scope, node, "modf", 1)[1])
  local zero = convert.literal(scope, 0.0)
  if x.kind == "integer" then
    return x, zero
  end
  local whole = on_floats(scope, "trunc", { x })
  local is_whole = arithmetic.binary(scope, "==", convert.to_float(scope, x), whole)
  local fraction = convert.choose(scope, is_whole, zero, arithmetic.binary(scope, "-", x, whole))
  return rounded(scope, "trunc", x), fraction
end

define("fmod", 2, function(scope, left, right)
  return arithmetic.by_kind(scope, function(_, a, b)
    if a.kind == "float" or b.kind == "float" then
      return on_floats(scope, "fmod", { a, b })
    end
    b = integers.nonzero(scope, b, "math.fmod of integers by zero")
    local code = ("%s(%s, %s)"):format(scope:helper "remainder", a.code, b.code)
    return values.integer(code, 0, "long", math.min(a.low, 0), math.max(a.high, 0))
  end, left, right)
end)

--- The least or the greatest of two integers.
---@param name "min"|"max"
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
function mathematics.extreme_integer(name, a, b)
  local ctype, pick = values.ctype_for(math.min(a.low, b.low), math.max(a.high, b.high)), math[name]
  local code = ("%s(%s, %s)"):format(name, convert.cast(a, ctype).code, convert.cast(b, ctype).code)
  local result = values.integer(code, 0, ctype, pick(a.low, b.low), pick(a.high, b.high))
  result.bound = bounds.combine(name, a, b)
  return result
end

--- The later argument wins only if it is strictly beyond, which settles NaN and ties as Lua does.
---@param name "min"|"max"
---@param beyond string
local function extreme(name, beyond)
  define(name, 1, function(scope, best, ...)
    for _, other in ipairs { ... } do
      if best.kind == "integer" and other.kind == "integer" then
        best = mathematics.extreme_integer(name, best, other)
      else
        best, other = storage.simple(scope, best), storage.simple(scope, other)
        best = convert.choose(scope, arithmetic.binary(scope, beyond, other, best), other, best)
      end
    end
    return best
  end)
end

extreme("min", "<")
extreme("max", ">")

define("ult", 2, function(scope, a, b)
  a, b = integers.from(scope, a, "an argument"), integers.from(scope, b, "an argument")
  local code = ("%s < %s"):format(convert.cast(a, "ulong").code, convert.cast(b, "ulong").code)
  scope.unit.is_scalar = true
  return values.of("boolean", code, LEVELS.test)
end)

define("tointeger", 1, function(scope, x)
  if x.kind == "integer" then
    return x
  end
  x = storage.simple(scope, x)
  local code = convert.tagged(scope, x)
  local test = ("%s.is_integer || %s(%s)"):format(code, scope:helper "is_whole", x.code)
  local either = values.of("either", test, LEVELS.any)
  either.truthy = values.integer(code .. ".integer", 0, "long")
  return either
end)

function functions.type(scope, node)
  local x = numbers_for(scope, node, "type", 1)[1]
  return x.kind ~= "number" and values.static(x.kind)
    or scope:refuse "math.type needs a value that is an integer on every path, or a float on every path"
end

function functions.random(scope)
  return scope:refuse "the device has no math.random: pass an array from cl.random"
end

return mathematics
