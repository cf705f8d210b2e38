--- Lends the operators of arrays to compiled functions, so that both compute the same.
local Writer = require "clua.codegen.writer"
local convert = require "clua.compiler.convert"
local operators = require "clua.codegen.operators"
local rules = require "clua.codegen.rules"
local types = require "clua.codegen.types"
local values = require "clua.compiler.values"

local library = {}

--- The rules' C functions, by operator and then by classes and width.
---@type table<clua.Operator, table<string, table>>
local known = setmetatable({}, { __mode = "k" })

---@param scope clua.Scope
---@param operator clua.Operator
---@param classes string[]
---@param width integer
---@return { rule: clua.RuleSpec, name: string, texts: string[] }
local function function_for(scope, operator, classes, width)
  local key = ("%s %d %s"):format(table.concat(classes, " "), width, scope.unit.real)
  known[operator] = known[operator] or {}
  if not known[operator][key] then
    local is_defined, rule = pcall(rules.specialise, operator, classes, scope.unit.real)
    if rule == "not enough memory" then
      error(rule, 0)
    elseif not is_defined or width > 1 and (rule.scalar_only or rule.result == "bool") then
      local given = table.concat(classes, " and ") .. (width > 1 and " vectors" or "")
      scope:refuse("%s is not defined for %s", operator.symbol or operator.name, given)
    end
    local writer, texts =
      Writer.new({ likes_long_runs = false, max_group_size = 1 } --[[@as any]], width), {}
    rawset(writer, "require", function(_, text)
      texts[#texts + 1] = text
    end)
    known[operator][key] = { rule = rule, name = writer:call(rule, {}):sub(1, -3), texts = texts }
  end
  for _, text in ipairs(known[operator][key].texts) do
    scope:need(text)
  end
  return known[operator][key]
end

--- The code of an operator on scalars that all have this type.
---@param scope clua.Scope
---@param name string
---@param type_name string
---@param a string
---@param b string
---@return string
function library.binary(scope, name, type_name, a, b)
  local found = function_for(scope, operators[name], { type_name, type_name }, 1)
  return ("%s(%s, %s)"):format(found.name, a, b)
end

--- The range of an integer type; a ulong is Lua's integer, bit for bit.
---@param type_name string
---@return integer low
---@return integer high
function library.range_of(type_name)
  local info = types.info[type_name]
  local is_signed = info.kind == "signed" or info.size == 8
  local high = -1 >> (64 - 8 * info.size + (is_signed and 1 or 0))
  return is_signed and -high - 1 or 0, high
end

--- The value that C code of an array's type stands for.
---@param scope clua.Scope
---@param type_name string the type of one lane; half has already become float
---@param lanes integer
---@param code string which binds as tightly as a call
---@return clua.Value
function library.value_of(scope, type_name, lanes, code)
  local info, real = types.info[type_name], scope.unit.real
  if info.kind == "bool" then
    return values.of("boolean", code .. " != 0", values.LEVELS.test)
  elseif types.is_integer(type_name) and lanes == 1 then
    local low, high = library.range_of(type_name)
    local value = values.integer(code, 0, type_name, low, high)
    return convert.cast(value, values.ctype_for(low, high))
  end
  local value = values.of(lanes > 1 and "vector" or info.kind, code)
  value.lanes, value.is_integral = lanes > 1 and lanes or nil, types.is_integer(type_name)
  if (value.is_integral and "long" or real) ~= types.value(info.scalar, 1) then
    value.code = ("convert_%s(%s)"):format(convert.ctype(scope, value), code)
  end
  return value
end

---@param scope clua.Scope
---@param value clua.Value
---@return string? class
local function class_of(scope, value)
  if value.kind == "integer" or value.is_integral then
    return "long"
  elseif value.kind == "complex" then
    return types.complex_of(scope.unit.real)
  end
  return value.kind == "boolean" and "bool"
    or (values.NUMERIC[value.kind] or value.kind == "vector") and scope.unit.real
    or nil
end

---@param scope clua.Scope
---@param value clua.Value
---@param type_name string
---@param width integer
---@return string
local function operand_code(scope, value, type_name, width)
  local kind, ctype = types.info[type_name].kind, types.value(type_name, width)
  if value.kind == "vector" then
    local is_same = convert.ctype(scope, value) == ctype
    return is_same and value.code or ("convert_%s(%s)"):format(ctype, value.code)
  elseif kind == "bool" then
    return convert.truth(scope, value).code
  elseif kind == "complex" then
    return convert.like(scope, value, values.of("complex", "")).code
  end
  return kind == "float" and convert.to_float(scope, value).code or value.code
end

--- Applies an operator of arrays to numbers, complex numbers or vectors.
---@param scope clua.Scope
---@param operator clua.Operator
---@param operands clua.Value[]
---@param integer_type? string what integers count as, if not long
---@return clua.Value
function library.apply(scope, operator, operands, integer_type)
  local classes, width, has_complex = {}, 1, false
  local is_inexact = operator.typing == "inexact" or operator.typing == "exponent"
  for index, value in ipairs(operands) do
    classes[index] = value.kind == "integer" and integer_type or class_of(scope, value)
    has_complex = has_complex or value.kind == "complex"
    local lanes = value.lanes or width
    if not classes[index] or width > 1 and lanes ~= width or has_complex and lanes > 1 then
      local name = operator.symbol and "`" .. operator.symbol .. "`" or operator.name
      scope:refuse("operand %d of %s cannot be %s", index, name, values.describe(value))
    end
    width, is_inexact = lanes, is_inexact or types.is_inexact(classes[index])
  end
  for index, class in ipairs(classes) do
    local stays_whole = operator.relation and not has_complex
      or operator.typing == "scaled" and index == 2
    local is_converted = (is_inexact or operator.typing == "scaled") and not stays_whole
    classes[index] = is_converted and class == "long" and scope.unit.real or class
  end
  local found, codes = function_for(scope, operator, classes, width), {}
  for index, value in ipairs(operands) do
    codes[index] = operand_code(scope, value, found.rule.operands[index], width)
  end
  local code = ("%s(%s)"):format(found.name, table.concat(codes, ", "))
  return library.value_of(scope, found.rule.result, width, code)
end

return library
