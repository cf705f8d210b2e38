--- The methods of every ufunc.
local check = require "clua.check"
local core = require "clua.core"
local rules = require "clua.codegen.rules"
local types = require "clua.codegen.types"

local ufuncs = {}

--- How a ufunc folds arrays of one type.
---@class clua.Fold
---@field rule clua.RuleSpec of two accumulators
---@field freedom "any order"|"associative"|"in order"
---@field identity? any
---@field result string

---@param operator clua.Operator
---@param type_name string
---@return any
local function identity_for(operator, type_name)
  local info = types.info[type_name]
  local identity = operator.identity
  if info.kind == "bool" and not operator.specialise then
    return operator.extreme == -1 or identity ~= nil and identity ~= 0
  elseif operator.extreme and info.kind == "float" then
    return -operator.extreme * math.huge
  end
  local largest = -1 >> (64 - 8 * info.size + (info.kind == "signed" and 1 or 0))
  if operator.extreme then
    return operator.extreme == -1 and largest or info.kind == "signed" and -largest - 1 or 0
  end
  return identity == -1 and info.kind == "unsigned" and largest or identity
end

--- The rule whose result can be its own operand.
---@param operator clua.Operator
---@param type_name string
---@param context clua.Context
---@return clua.RuleSpec
local function closed_rule(operator, type_name, context)
  for _ = 1, #types.by_id do
    local rule = rules.for_context(operator, { type_name, type_name }, context)
    if rule.result == rule.operands[1] and rule.result == rule.operands[2] then
      return rule
    elseif rule.result == "bool" then
      break
    end
    type_name = rule.result
  end
  return check.fail("%s cannot fold %s: its result is no operand for it", operator.name, type_name)
end

---@type table<clua.Ufunc, table<string, clua.Fold>>
local folds = setmetatable({}, { __mode = "k" })

---@param ufunc clua.Ufunc
---@param array clua.Array
---@return clua.Fold
function ufuncs.fold_of(ufunc, array)
  local type_name, context = array.type, array.context
  local key = ("%s %s %s"):format(type_name, context.precision, types.widest_float(context))
  local known = folds[ufunc] and folds[ufunc][key]
  if known then
    return known
  end
  local operator, info = core.definition_of(ufunc), types.info[type_name]
  if operator.arity ~= 2 then
    check.fail(
      "only a ufunc of two operands can fold, and %s has %d",
      operator.name,
      operator.arity
    )
  elseif not info or info.lanes > 1 and info.kind ~= "complex" then
    check.fail(
      "%s works on scalars and complex numbers, got an array of %s",
      operator.name,
      type_name
    )
  end
  local accumulator = type_name
  if operator.widens then
    accumulator = ({ bool = "long", signed = "long", unsigned = "ulong" })[info.kind]
      or type_name == "half" and "float"
      or type_name
  end
  local rule = closed_rule(operator, accumulator, context)
  local commutes = not operator.specialise and (operator.identity or operator.extreme)
  local fold = {
    rule = rule,
    freedom = commutes and "any order" or operator.associative and "associative" or "in order",
    identity = identity_for(operator, rule.result),
    result = type_name == "half" and operator.widens and "half" or rule.result,
  }
  if not operator.has_upvalues then
    folds[ufunc] = folds[ufunc] or {}
    folds[ufunc][key] = fold
  end
  return fold
end

--- A table stands for an array wherever one is read.
---@param value any
---@param beside? clua.Array
---@return clua.Array
function ufuncs.as_array(value, beside)
  if core.class_of(value) == "array" then
    return value
  end
  check.value(value, "array|table", "the operand")
  return (core.class_of(beside) == "array" and beside and beside.context or core.default_context()):array(
    value
  )
end

--- The result in the accumulator's type, which for half is float.
---@param ufunc clua.Ufunc
---@param array clua.Array
---@param axis? integer
---@return clua.Array
---@return clua.Fold
function ufuncs.fold(ufunc, array, axis)
  local fold, operator = ufuncs.fold_of(ufunc, array), core.definition_of(ufunc)
  return core.reduce(
    array,
    axis,
    fold.rule.handle,
    fold.freedom,
    fold.identity,
    operator.identity ~= nil,
    operator.name
  ),
    fold
end

---@param ufunc clua.Ufunc
---@param array clua.Array|table
---@param axis? integer all of them by default
---@return clua.Array
function ufuncs.reduce(ufunc, array, axis)
  local result, fold = ufuncs.fold(ufunc, ufuncs.as_array(array), axis)
  return fold.result == fold.rule.result and result or result:astype(fold.result)
end

---@param ufunc clua.Ufunc
---@param a clua.Array|table
---@param b clua.Array|table
---@param options? { out: clua.Array }
---@return clua.Array
function ufuncs.outer(ufunc, a, b, options)
  a = ufuncs.as_array(a, b)
  b = ufuncs.as_array(b, a)
  local shape = a.shape
  for _ = 1, #b.shape do
    shape[#shape + 1] = 1
  end
  return ufunc(a:reshape(shape), b, options)
end

return ufuncs
