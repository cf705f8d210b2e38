--- cl.ufunc of a Lua function. Each translation is a rule like those of the built-in operators, with
--- the upvalues as further operands, so it fuses as they do.
local Scope = require "clua.compiler.scope"
local core = require "clua.core"
local functions = require "clua.compiler.functions"
local inputs = require "clua.compiler.inputs"
local library = require "clua.compiler.library"
local source = require "clua.compiler.source"
local types = require "clua.codegen.types"
local units = require "clua.compiler.unit"
local values = require "clua.compiler.values"

local ufuncs = {}

--- The integer type of the array operands if it holds the range, and else a wider one.
---@param unit clua.Unit
---@param result clua.Value
---@return string
local function integer_result(unit, result)
  local united
  for _, type_name in ipairs(unit.elements) do
    united = types.is_integer(type_name) and types.promote(united or type_name, type_name) or united
  end
  if united and types.is_integer(united) then
    local low, high = library.range_of(united)
    if low <= result.low and result.high <= high then
      return united
    end
  end
  return united == "double" and "long" or values.ctype_for(result.low, result.high)
end

--- The type that the same arrays would give under `/`, whatever precision was used on the way.
---@param unit clua.Unit
---@return string
local function float_result(unit)
  local united = "bool"
  for _, type_name in ipairs(unit.elements) do
    united = types.promote(united, types.info[type_name].scalar)
  end
  for _, root in ipairs(unit.roots) do
    united = types.promote(united, types.info[root.type].scalar)
  end
  local result = types.inexact(united, units.default_real(unit))
  return result == "double" and not unit.has_double and "float" or result
end

---@param unit clua.Unit
---@return string
local function result_type(unit)
  local place = (unit.entry.results or {})[1]
  local result = place and place.holds or unit.entry:refuse "the function never returns"
  if result.kind == "vector" then
    unit.entry:refuse "a ufunc cannot return a vector: use cl.kernel"
  end
  return result.kind == "integer" and integer_result(unit, result)
    or result.kind == "boolean" and "bool"
    or result.kind == "complex" and types.complex_of(float_result(unit))
    or float_result(unit)
end

--- The body of a rule that calls the translated function.
---@param unit clua.Unit
---@param result string
---@param parameters clua.Input[]
---@return string
local function calling_body(unit, result, parameters)
  local arguments = {}
  for index, input in ipairs(parameters) do
    local needs_cast = input.root and types.info[input.type].scalar == "half"
    arguments[index] = (needs_cast and "(global const half *)%c" or "%c"):format(96 + index)
  end
  local declarations, opening = units.declarations(unit), ""
  if unit.faults then
    table.insert(arguments, unit.faults.name)
    table.insert(declarations, functions.parameter(unit.faults.ctype, unit.faults.name))
    opening = units.start_item(unit) .. "\n"
  end
  local name = functions.define(unit.entry, declarations)
  local cast = types.info[result].kind == "complex" and "convert_$R" or ""
  return opening .. ("return %s(%s(%s));"):format(cast, name, table.concat(arguments, ", "))
end

--- The body of a rule that works on vectors. CPU drivers do not vectorise math calls by themselves.
---@param request clua.Request
---@param parameters clua.Input[]
---@return string
local function lane_body(request, parameters)
  request.in_lanes = true
  local scope, names = units.translate(request).entry, {}
  for index, input in ipairs(parameters) do
    names[input.name] = ("%c"):format(96 + index)
  end
  local body = functions.body(scope):gsub("[%w_]+", names):gsub("\n +", "\n"):gsub("^ +", "")
  local line, rest = body:match "^#line (%d+)\n(.*)"
  local first = math.tointeger(tonumber(line)) or scope.definition.node.line + 1
  return functions.origin(scope, first) .. "\n" .. (rest or body)
end

---@param operator clua.Operator
---@param request clua.Request
---@return clua.RuleSpec
---@return clua.Unit
local function make_rule(operator, request)
  local unit = units.translate(request)
  local parameters, result = units.parameters(unit), result_type(unit)
  local rule = { name = Scope.unique({}, operator.name, "_"), result = result }
  rule.operands, rule.gathers, rule.preludes = {}, {}, unit.tables
  rule.scalar_only = unit.is_scalar or unit.faults ~= nil or unit.entry.needs[1] ~= nil
  for index, input in ipairs(parameters) do
    rule.operands[index], rule.gathers[index] = input.type, input.root and true
    rule.scalar_only = rule.scalar_only or input.type == "bool"
    if
      input.root
      and types.info[input.type].lanes > 1
      and types.info[input.type].kind ~= "complex"
    then
      unit.entry:refuse(
        "a ufunc cannot read the vectors of '%s': use :view(type)",
        input.root.label
      )
    end
  end
  rule.records = unit.faults ~= nil
  rule.scalar_only = rule.scalar_only or types.value(result, 1) ~= unit.real
  rule.type = unit.real
  rule.body = rule.scalar_only and calling_body(unit, result, parameters)
    or lane_body(request, parameters)
  for _, text in ipairs(unit.entry.needs) do
    table.insert(rule.preludes, units.qualify(unit, text))
  end
  rule.name = rule.name .. core.hash(rule.body .. table.concat(rule.operands)):sub(1, 4)
  return rule, unit
end

---@param operator clua.Operator
---@param operands any[] with no list among them
---@return clua.Request
local function request_for(operator, operands)
  local context, type_names = nil, {}
  for _, operand in ipairs(operands) do
    if core.class_of(operand) == "array" then
      context, type_names[#type_names + 1] = operand.context, operand.type
    end
  end
  return {
    closure = operator.closure,
    definition = operator.definition,
    is_unchecked = operator.is_unchecked,
    context = context,
    real = units.likely_real(type_names),
    receive = function(scope, index, label)
      local operand = operands[index]
      return core.class_of(operand) == "array" and inputs.element(scope, label, operand.type)
        or inputs.pass(scope, label, operand) --[[@as clua.Input]]
    end,
  }
end

--- Called from C for operands and upvalues that no earlier variant fits.
---@param operator clua.Operator
---@param ... any
---@return table
function ufuncs.variant(operator, ...)
  local rule, unit = make_rule(operator, request_for(operator, { ... }))
  if #rule.operands > core.most_operands then
    local request = request_for(operator, { ... })
    request.built_in = "scalars"
    rule, unit = make_rule(operator, request)
  end
  if #rule.operands > core.most_operands then
    local form = "a ufunc has room for %d operands, arrays and lengths of arrays; this needs %d"
    unit.entry:refuse(form, core.most_operands, #rule.operands)
  end
  local apply = core.ufunc(operator.name, #rule.operands, {
    specialise = function()
      return rule
    end,
  })
  return units.variant(unit, apply)
end

--- The rule for `reduce` and `accumulate`, which has the upvalues built in. Its result is never of a
--- lower type than its operands, or the elements would be cut down to it.
---@param operator clua.Operator
---@param classes string[]
---@param floats clua.Floats
---@return clua.RuleSpec
local function folding_rule(operator, classes, floats)
  local rule, unit = make_rule(operator, {
    closure = operator.closure,
    definition = operator.definition,
    built_in = "all",
    is_unchecked = operator.is_unchecked,
    default_real = floats.real,
    lacks_double = floats.widest == "float",
    real = units.likely_real(classes),
    receive = function(scope, index, label)
      return inputs.element(scope, label, classes[index])
    end,
  })
  local class = classes[1] == "half" and "float" or classes[1]
  if (class == "bool") ~= (rule.result == "bool") then
    unit.entry:refuse("to fold %s, the function cannot return %s", class, rule.result)
  end
  rule.result = types.promote(class, rule.result)
  if types.info[rule.result].kind == "complex" and not rule.body:find "convert" then
    rule.body = rule.body:gsub("return (.*);$", "return ($R)(%1, 0);")
  end
  rule.operands = { class, class }
  return rule
end

---@param closure function
---@param operator clua.Operator with its options
---@return clua.Operator
function ufuncs.define(closure, operator)
  local definition = source.require(closure)
  operator.name = operator.name or definition.node.name or "ufunc"
  operator.arity, operator.has_upvalues = #definition.node.parameters, true
  operator.closure, operator.definition = closure, definition
  operator.dispatcher = core.compiled("ufunc", operator.name, operator.arity, operator)
  function operator.specialise(classes, floats)
    return folding_rule(operator, classes, floats)
  end
  return operator
end

return ufuncs
