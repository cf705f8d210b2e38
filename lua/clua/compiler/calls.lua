--- Decides what a call means. Built-ins are known by their value, so `local sqrt = math.sqrt` works,
--- and so does a user's own `sqrt`.
local arithmetic = require "clua.compiler.arithmetic"
local check = require "clua.check"
local cl = require "clua"
local convert = require "clua.compiler.convert"
local core = require "clua.core"
local expressions = require "clua.compiler.expressions"
local functions = require "clua.compiler.functions"
local library = require "clua.compiler.library"
local mathematics = require "clua.compiler.mathematics"
local operators = require "clua.codegen.operators"
local signatures = require "clua.signatures"
local source = require "clua.compiler.source"
local values = require "clua.compiler.values"
local work_items = require "clua.compiler.work_items"

local calls = {}

---@alias clua.BuiltIn fun(scope: clua.Scope, node: clua.Node): ...

--- These give another answer in another width, and Lua's integers count as 32 bits for them.
local BY_WIDTH = {}
for name in ("clz popcount add_sat mul_hi rotate sub_sat mad_hi mad_sat"):gmatch "%S+" do
  BY_WIDTH[name] = true
end

--- As steps of `math.min` and `math.max`, whose ranges spare an index its check.
local EXTREMES = { minimum = { "min" }, maximum = { "max" }, clip = { "max", "min" } }

---@param scope clua.Scope
---@param name string
---@param operands clua.Value[]
---@return string
local function integer_type(scope, name, operands)
  local low, high = 0, 0
  for _, operand in ipairs(operands) do
    low, high = math.min(low, operand.low or 0), math.max(high, operand.high or 0)
  end
  return values.ctype_for(low, high) == "int" and "int"
    or name == "popcount" and "long"
    or scope:refuse("cl.%s works on 32-bit signed integers, and these may be wider", name)
end

--- One of the ufuncs that arrays have, on single values.
---@param scope clua.Scope
---@param operator clua.Operator
---@param operands clua.Value[]
---@return clua.Value
local function apply_operator(scope, operator, operands)
  if #operands ~= operator.arity then
    scope:refuse("%s takes %d arguments, got %d", operator.name, operator.arity, #operands)
  end
  local are_numbers, are_integers = true, true
  for _, operand in ipairs(operands) do
    are_numbers = are_numbers and values.NUMERIC[operand.kind]
    are_integers = are_integers and operand.kind == "integer"
  end
  local is_call = operator.typing == "inexact"
    and (operator.float or ""):find "^[%w_]+%([abc, ]*%)$"
  if are_numbers and is_call then
    return mathematics.on_floats(scope, operator.name, operands)
  elseif
    are_numbers
    and not are_integers
    and operator.symbol
    and operator.float
    and operands[2]
  then
    return arithmetic.binary(scope, operator.symbol, operands[1], operands[2])
  elseif are_integers and EXTREMES[operator.name] then
    local result = operands[1]
    for index, name in ipairs(EXTREMES[operator.name]) do
      result = mathematics.extreme_integer(name, result, operands[index + 1])
    end
    return result
  end
  local width = BY_WIDTH[operator.name] and integer_type(scope, operator.name, operands) or nil
  return library.apply(scope, operator, operands, width)
end

---@type table<any, clua.BuiltIn>
local built_ins = {}

for name, compile in pairs(mathematics.functions) do
  local original = math[name]
  built_ins[original or false] = function(scope, node)
    return compile(scope, node, original)
  end
end
built_ins[false] = nil

--- One of clua's functions takes no more arguments on the device than it is declared with.
---@param name string
---@param compile clua.BuiltIn
local function define(name, compile)
  local parameters = signatures.cl[name]
  built_ins[cl[name]] = function(scope, node)
    if #node.arguments > #parameters then
      scope:refuse("%s", check.surplus_message("cl." .. name, parameters, #node.arguments))
    end
    return compile(scope, node)
  end
end

for name, compile in pairs(work_items) do
  define(name, compile)
end

for name, compile in pairs(require "clua.compiler.geometry") do
  built_ins[cl[name]] = compile
end

built_ins[cl.complex] = function(scope, node)
  local parts = expressions.list(scope, node.arguments)
  if #parts > 2 then
    scope:refuse("cl.complex takes 2 arguments, got %d", #parts)
  end
  for index = 1, 2 do
    local part = parts[index] or index == 2 and convert.literal(scope, 0) or values.NIL
    parts[index] = convert.to_float(scope, convert.expect_number(scope, part, "each part"))
  end
  return library.apply(scope, operators.complex, { parts[1], parts[2] })
end

---@param scope clua.Scope
---@param node clua.Node
---@param callee clua.Value
---@param name string for messages
---@return clua.Value ...
function calls.call(scope, node, callee, name)
  local target = callee.kind == "static" and callee.constant
  if built_ins[target or false] then
    return built_ins[target](scope, node)
  end
  local operator = core.class_of(target) == "ufunc" and core.definition_of(target)
  target = operator and operator.closure or target
  if not operator and type(target) ~= "function" then
    scope:refuse("cannot call %s%s", values.describe(callee), name)
  end
  local arguments = expressions.list(scope, node.arguments)
  scope.line = node.line
  if operator and not operator.closure then
    return apply_operator(scope, operator, arguments)
  elseif core.is_guard(target) or debug.getinfo(target, "S").source:find "^=%[clua%]" then
    scope:refuse("this function%s of clua works only on the host", name)
  end
  local definition, problem = source.find(target)
  if not definition then
    return scope:refuse("cannot call this function%s: %s", name, problem)
  end
  return functions.call(scope, target, definition, arguments, scope.discarded == node)
end

return calls
