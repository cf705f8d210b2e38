--- A rule is an operator for one set of types. The C side holds its id and types; its code is here.
local check = require "clua.check"
local core = require "clua.core"
local faults = require "clua.codegen.faults"
local lanes = require "clua.codegen.lanes"
local types = require "clua.codegen.types"
local typing = require "clua.codegen.typing"

local rules = {}

---@class clua.RuleSpec
---@field name string a C identifier
---@field result string
---@field operands string[] arrays are cast to these types, and Lua values converted
---@field body string of a function of a, b, c..., with the placeholders of clua.codegen.operators
---@field type? string what $T stands for; by default the first operand's type
---@field preludes? string[] text that must come before the function, each piece once
---@field scalar_only? boolean the code cannot work on vectors
---@field gathers? table<integer, true> operands that arrive as pointers to dense arrays
---@field is_rounded? boolean the body gives a value of `type`, which is then rounded to `result`
---@field records? boolean the body can record a fault in `faults`
---@field fitted? table<integer, true> operands for which a cast that changes the value is a fault
---@field message? string of that fault. Its site comes as one more operand.
---@field handle? clua.Rule the C side's rule

---@type clua.RuleSpec[]
rules.by_id = {}

---@type table<string, clua.RuleSpec>
local by_text = {}

---@param spec clua.RuleSpec
---@return boolean
function rules.may_fault(spec)
  return spec.records or spec.fitted ~= nil
end

--- Equal specs share one rule, and so their kernels.
---@param spec clua.RuleSpec
---@return clua.RuleSpec
function rules.intern(spec)
  spec.preludes, spec.gathers = spec.preludes or {}, spec.gathers or {}
  lanes.guard(spec)
  local text = table.concat({
    spec.name,
    spec.result,
    table.concat(spec.operands, ","),
    table.concat(check.sorted_keys(spec.gathers), ","),
    table.concat(check.sorted_keys(spec.fitted or {}), ","),
    spec.message or "",
    spec.body,
    table.concat(spec.preludes),
  }, "\0")
  if not by_text[text] then
    local id, may_fault = #rules.by_id + 1, rules.may_fault(spec)
    spec.handle = core.rule(id, spec.result, spec.operands, spec.gathers, may_fault, spec.message)
    rules.by_id[#rules.by_id + 1] = spec
    by_text[text] = spec -- last, so that running out of memory leaves no rule without an id
  end
  return by_text[text]
end

---@param operator clua.Operator
---@param type_name string
---@return string
local function code_for(operator, type_name)
  local kind = types.info[type_name].kind
  local code = kind == "float" and type_name ~= "double" and operator.single
    or operator[kind]
    or types.is_integer(type_name) and operator.integer
    or kind ~= "complex" and operator.ordered
  if not code then
    check.fail(
      "%s is not defined for %s",
      operator.symbol and "`" .. operator.symbol .. "`" or operator.name,
      type_name
    )
  end
  if code:find ";" then
    return code
  end
  -- A comparison gives 1 for scalars, but -1 in each lane of a vector.
  return (operator.typing == "test" and "return convert_$B(%s) & ($B)1;" or "return %s;"):format(
    code
  )
end

local TOO_MANY_DIGITS = "{integer} has more digits than a float, and the device has no doubles"

---@param operator clua.Operator
---@param classes string[]
---@param real string
---@param lacks_double? boolean
---@return clua.RuleSpec
function rules.specialise(operator, classes, real, lacks_double)
  local floats = { real = real, widest = lacks_double and "float" or "double" }
  if operator.specialise then
    return rules.intern(operator.specialise(classes, floats))
  end
  local typed = typing[operator.typing or "common"](operator, classes, floats)
  local operands = typed.operands or {}
  for index = #operands + 1, operator.arity do
    operands[index] = typed.type
  end
  if typed.exact then
    table.insert(operands, "int")
  end
  local code = typed.body or typed.is_mixed and operator.mixed or code_for(operator, typed.type)
  local body = (typed.opening or "") .. code .. (typed.closing or "")
  return rules.intern {
    name = operator.name,
    result = typed.result,
    operands = operands,
    type = typed.type,
    is_rounded = typed.is_rounded,
    scalar_only = typed.is_mixed,
    fitted = typed.exact,
    message = typed.exact and TOO_MANY_DIGITS,
    body = body,
    preludes = body:find "%$C" and { core.shipped_kernel "clua/complex.h" } or {},
  }
end

--- The same, for what a context and its device offer.
---@param operator clua.Operator
---@param classes string[]
---@param context clua.Context
---@return clua.RuleSpec
function rules.for_context(operator, classes, context)
  for _, class in ipairs(classes) do
    types.check_device_has(context, class)
  end
  local real = context.precision == "double" and "double" or "float"
  local rule = rules.specialise(operator, classes, real, types.widest_float(context) == "float")
  types.check_device_has(context, rule.result)
  return rule
end

--- Called from C for a set of classes that the operator has not met.
---@param operator clua.Operator
---@param classes string[]
---@param context clua.Context
---@return clua.Rule
function rules.resolve(operator, classes, context)
  return rules.for_context(operator, classes, context).handle
end

--- The operator that casts to a type. The cast is in how any operand reaches its rule.
---@param type_name string
---@return clua.Operator
function rules.cast_operator(type_name)
  return {
    name = "astype",
    arity = 1,
    specialise = function(classes)
      local to = types.info[type_name].kind
      if types.info[classes[1]].kind == "complex" and to ~= "complex" and to ~= "bool" then
        check.fail(
          "cannot convert %s to %s: take :real(), :imag() or :abs()",
          classes[1],
          type_name
        )
      end
      return { name = "to", result = type_name, operands = { type_name }, body = "return a;" }
    end,
  }
end

--- The same for a store, where a value that does not fit is a fault.
---@param type_name string
---@return clua.Operator
function rules.fitting_operator(type_name)
  return {
    name = "assign",
    arity = 1,
    specialise = function(classes)
      return {
        name = "fitted",
        result = type_name,
        operands = { type_name, "int" },
        fitted = { true },
        message = ("%s does not fit %s"):format(faults.placeholder(classes[1]), type_name),
        body = "return a;",
      }
    end,
  }
end

return rules
