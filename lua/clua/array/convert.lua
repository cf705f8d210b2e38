--- Arrays in another type or context, and `==`.
local check = require "clua.check"
local core = require "clua.core"
local rules = require "clua.codegen.rules"
local types = require "clua.codegen.types"

local convert = {}

local BY_PRECISION = {
  real = { single = "float", double = "double" },
  complex = { single = "cfloat", double = "cdouble" },
}

---@param type_name any
---@return boolean
local function is_basic(type_name)
  local info = type(type_name) == "string" and types.info[type_name]
  return info and (info.lanes == 1 or info.kind == "complex") or false
end

---@type table<string, function>
local casts = {}

--- Always a new array, so writing to it leaves `array` alone.
---@param array clua.Array
---@param type_name string
---@return clua.Array
function convert.astype(array, type_name)
  check.value(array, "array", "what astype converts")
  type_name = BY_PRECISION[type_name] and BY_PRECISION[type_name][array.context.precision]
    or type_name
  if not is_basic(type_name) then
    if type_name == array.type then
      return array:copy()
    end
    local from, to =
      types.info[tostring(array.type)], type(type_name) == "string" and types.info[type_name]
    if not (from and to and from.lanes == to.lanes and not is_basic(from.name)) then
      return check.fail("cannot convert an array of %s to %s", array.type, core.describe(type_name))
    end
    return array:copy():view(from.scalar):astype(to.scalar):view(type_name):reshape(array.shape)
  end
  casts[type_name] = casts[type_name] or core.ufunc("astype", 1, rules.cast_operator(type_name))
  return casts[type_name](array)
end

---@type table<string, function>
local fitting_casts = {}

--- Called from C to assign an array to one of a narrower type.
---@param array clua.Array
---@param type_name string
---@return clua.Array
function convert.fitted(array, type_name)
  fitting_casts[type_name] = fitting_casts[type_name]
    or core.ufunc("assign", 1, rules.fitting_operator(type_name))
  return fitting_casts[type_name](array)
end

--- ctx:array(a [, type])
---@param context clua.Context
---@param array clua.Array
---@param type_name? string
---@return clua.Array
function convert.to_context(context, array, type_name)
  if array.context ~= context then
    array = context:frombytes(array:bytes(), array.type):reshape(array.shape)
  elseif not type_name then
    return array:copy()
  end
  return type_name and convert.astype(array, type_name) or array
end

---@param a any
---@param b any
---@return boolean
local function same_values(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not same_values(value, b[key]) then
      return false
    end
  end
  return #a == #b
end

---@param a any
---@param b any
---@return boolean
function convert.equal(a, b)
  for _, value in ipairs { a, b } do
    local class, is_open = core.class_of(value)
    if class ~= "array" or not is_open then
      return false
    end
  end
  if not same_values(a.shape, b.shape) then
    return false
  elseif a.context == b.context and is_basic(a.type) and is_basic(b.type) then
    return a:eq(b):all()
  end
  return same_values(a:totable(), b:totable())
end

return convert
