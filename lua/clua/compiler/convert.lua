--- The C types of values, and the code that turns one kind of value into another.
local numbers = require "clua.numbers"
local values = require "clua.compiler.values"

local LEVELS, NUMERIC, within = values.LEVELS, values.NUMERIC, values.within

local convert = {}

local SPECIAL_FLOATS = { nan = "NAN", inf = "INFINITY", ["-inf"] = "-INFINITY" }
local SPECIAL_INTEGERS = { [values.INT_MIN] = "INT_MIN", [math.mininteger] = "LONG_MIN" }

---@param number number
---@param type_name string "float" or "double"
---@return string
function convert.float_text(number, type_name)
  local rounded = type_name == "float" and ("f"):unpack(("f"):pack(number)) or number * 1.0
  local text = numbers.format(rounded --[[@as number]], type_name)
  if SPECIAL_FLOATS[text] then
    return (type_name == "double" and "(double)" or "") .. SPECIAL_FLOATS[text]
  end
  return type_name == "float" and text .. "f" or text
end

---@param scope clua.Scope
---@param constant any
---@return clua.Value
function convert.literal(scope, constant)
  local value
  if math.type(constant) == "integer" then
    local ctype = values.ctype_for(constant, constant)
    local code = SPECIAL_INTEGERS[constant]
      or ("%d%s"):format(constant, ctype == "int" and "" or "L")
    value = values.integer(code, constant < 0 and LEVELS.unary or 0, ctype, constant, constant)
  elseif math.type(constant) == "float" then
    local code = convert.float_text(constant, scope.unit.real)
    code = scope.unit.in_lanes and "($T)" .. code or code
    value = values.of("float", code, code:find "^[-(]" and LEVELS.unary or 0)
  elseif type(constant) == "boolean" then
    value = values.of("boolean", tostring(constant))
  else
    return values.static(constant)
  end
  value.constant, value.is_literal, value.is_simple, value.is_fixed = constant, true, true, true
  return value
end

--- The C type that can hold the value; for a number, as a float.
---@param scope clua.Scope
---@param value clua.Value
---@return string
function convert.ctype(scope, value)
  local unit = scope.unit
  if value.kind == "float" or value.kind == "number" then
    return unit.in_lanes and "$T" or unit.real
  end
  unit.is_scalar = true
  if value.kind == "integer" then
    return values.ctype_for(value.low, value.high)
  elseif value.kind == "vector" then
    return (value.is_integral and "long" or unit.real) .. value.lanes
  end
  return value.kind == "complex" and unit.real .. "2" or "bool"
end

--- A value like `model` that a C variable of type `ctype` holds.
---@param model clua.Value
---@param name string
---@param ctype string
---@return clua.Value
function convert.named(model, name, ctype)
  return values.new {
    kind = model.kind,
    code = name,
    level = 0,
    ctype = ctype,
    is_simple = true,
    low = model.low,
    high = model.high,
    bound = model.bound,
    as_double = model.as_double,
    constant = model.constant,
    is_whole = model.is_whole,
    lanes = model.lanes,
    is_integral = model.is_integral,
  }
end

--- Raises unless the value is a Lua number.
---@param scope clua.Scope
---@param value clua.Value
---@param what string
---@return clua.Value
function convert.expect_number(scope, value, what)
  if not NUMERIC[value.kind] then
    scope:refuse("%s must be a number, got %s", what, values.describe(value))
  end
  return value
end

---@param scope clua.Scope
---@param value clua.Value a number of any kind
---@return clua.Value
function convert.to_float(scope, value)
  if value.kind ~= "integer" then
    local float = value.kind == "float" and value or values.of("float", value.code, value.level)
    float.is_simple = value.is_simple
    return float
  elseif value.is_literal then
    return convert.literal(scope, value.constant + 0.0)
  elseif scope.unit.in_lanes then
    return values.of("float", ("convert_$T(%s)"):format(value.code))
  end
  local code = ("(%s)%s"):format(scope.unit.real, within(value, LEVELS.unary))
  return values.of("float", code, LEVELS.unary)
end

--- The integer with code of exactly this C type.
---@param value clua.Value
---@param ctype string
---@return clua.Value
function convert.cast(value, ctype)
  if value.ctype == ctype then
    return value
  end
  local code = ("(%s)%s"):format(ctype, within(value, LEVELS.unary))
  local cast = values.integer(code, LEVELS.unary, ctype, value.low, value.high)
  cast.bound = value.bound
  return cast
end

--- The code of a number of any kind as the struct that tells integers from floats.
---@param scope clua.Scope
---@param value clua.Value
---@return string
function convert.tagged(scope, value)
  if value.kind == "number" then
    return value.tagged()
  end
  return ("%s(%s)"):format(scope:helper("of_" .. value.kind), value.code)
end

--- The code of `value` in the C type of `model`, which is a join of it and others.
---@param scope clua.Scope
---@param value clua.Value
---@param model clua.Value
---@return clua.Value
function convert.like(scope, value, model)
  if model.kind == "number" or model.kind == "float" then
    return convert.to_float(scope, value)
  elseif model.kind == "integer" or model.kind == "boolean" then
    return value
  end
  local ctype = convert.ctype(scope, model)
  local code
  if NUMERIC[value.kind] then
    local lane = model.is_integral and convert.cast(value, "long") or convert.to_float(scope, value)
    code = ("((%s)(%s%s))"):format(ctype, lane.code, model.kind == "complex" and ", 0" or "")
  elseif value.is_integral and not model.is_integral then
    code = ("convert_%s(%s)"):format(ctype, value.code)
  else
    return value
  end
  local converted = convert.named(model, code, ctype)
  converted.is_simple = false
  return converted
end

--- Lua's truth: only false and nil are false.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
function convert.truth(scope, value)
  if value.kind == "boolean" then
    return value
  elseif value.kind == "either" then
    return values.with(value, { kind = "boolean" })
  end
  return convert.literal(scope, value.kind ~= "static" or value.constant ~= nil)
end

--- `test ? a : b`, or an unusable value if the two have no type in common.
---@param scope clua.Scope
---@param test clua.Value
---@param a clua.Value
---@param b clua.Value
---@return clua.Value
function convert.choose(scope, test, a, b)
  local model = values.join(a, b)
  if not (a.code and b.code) or model.kind == "unusable" or model.kind == "array" then
    return values.new { kind = "unusable", reason = model.reason }
  end
  local function choice(yes, no)
    return ("%s ? %s : %s"):format(within(test, LEVELS.any), yes, no)
  end
  local yes, no = convert.like(scope, a, model), convert.like(scope, b, model)
  local ctype = (a.ctype == "long" or b.ctype == "long") and "long" or "int"
  local chosen = convert.named(model, choice(within(yes, LEVELS.any), no.code), ctype)
  chosen.level, chosen.is_simple, chosen.constant = LEVELS.choice, false, nil
  if model.kind == "number" then
    function chosen.tagged()
      return "(" .. choice(convert.tagged(scope, a), convert.tagged(scope, b)) .. ")"
    end
  end
  return chosen
end

return convert
