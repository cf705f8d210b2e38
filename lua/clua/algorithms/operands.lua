--- Checking and arranging the arguments of algorithms.
local check = require "clua.check"
local core = require "clua.core"
local types = require "clua.codegen.types"
local ufuncs = require "clua.array.ufuncs"

local operands = {}

local WORDS = { "uchar", "ushort", [4] = "uint", [8] = "ulong", [16] = "uint4" }

local WIDER = { float = "double", cfloat = "cdouble" }

--- A table's floats keep all their digits beside an array of doubles.
---@param value any
---@param beside? any
---@return clua.Array
function operands.array(value, beside)
  local array = ufuncs.as_array(value, beside)
  local widens = type(value) == "table"
    and core.class_of(beside) == "array"
    and (beside.type == "double" or beside.type == "cdouble")
  return widens and WIDER[array.type] and array.context:array(value, WIDER[array.type]) or array
end

---@param value any
---@param what string
---@return integer
function operands.integer(value, what)
  return type(value) == "number" and math.tointeger(value)
    or check.fail("%s must be a whole number, got %s", what, core.describe(value))
end

---@param axis any counted from 1, or from the end
---@param shape integer[]
---@return integer axis counted from 1
function operands.axis(axis, shape)
  axis = operands.integer(axis, "the axis")
  if axis == 0 or axis > #shape or axis < -#shape then
    check.fail(
      "axis %d is out of range for shape %s%s",
      axis,
      require("clua.numbers").list(shape),
      axis == 0 and " (axes count from 1)" or ""
    )
  end
  return axis < 0 and #shape + 1 + axis or axis
end

---@param shape integer[]
---@param first integer
---@param last integer
---@return integer
function operands.product(shape, first, last)
  local product = 1
  for axis = first, last do
    product = product * shape[axis]
  end
  return product
end

--- Sees a shape as three axes: all before `axis`, that one, and all after it.
---@param shape integer[]
---@param axis integer
---@return integer outer
---@return integer length
---@return integer inner
function operands.around(shape, axis)
  local product = operands.product
  return product(shape, 1, axis - 1), shape[axis], product(shape, axis + 1, #shape)
end

--- The key that selects `part` of one axis, and all of the others.
---@param axis integer
---@param part integer|integer[]
---@return table
function operands.along(axis, part)
  local key = {}
  for before = 1, axis - 1 do
    key[before] = {}
  end
  key[axis] = part
  return key
end

--- Refuses vectors and structs, and complex numbers unless they are allowed.
---@param array clua.Array
---@param name string of the algorithm
---@param allows_complex? boolean
---@return clua.TypeInfo
function operands.scalar_info(array, name, allows_complex)
  local info = type(array.type) == "string" and types.info[array.type]
  if not (info and (info.lanes == 1 or allows_complex and info.kind == "complex")) then
    local accepted = allows_complex and "scalars and complex numbers" or "real scalars"
    check.fail("%s works on %s, got an array of %s", name, accepted, array.type)
  end
  return info --[[@as clua.TypeInfo]]
end

---@param name string of the algorithm
---@param a clua.Array
---@param b clua.Array
function operands.same_context(name, a, b)
  if a.context ~= b.context then
    check.fail("%s got arrays of different contexts", name)
  end
end

--- The type in which two types meet. A ulong and a signed integer meet in the widest float.
---@param context clua.Context
---@param a string
---@param b string
---@return string
function operands.promote(context, a, b)
  local common = types.promote(a, b)
  if types.is_inexact(common) and not types.is_inexact(a) and not types.is_inexact(b) then
    return types.widest_float(context)
  end
  return common
end

--- Refuses an array of doubles on a device without them. Any other value passes.
---@param value any
function operands.check_device_has(value)
  if core.class_of(value) == "array" then
    types.check_device_has(value.context, value.type)
  end
end

--- The array in a type, without a copy if it has that type. Close what this returns, when done.
---@param array clua.Array
---@param type_name string
---@return clua.Array
function operands.typed(array, type_name)
  return array.type == type_name and array:view(type_name) or array:astype(type_name)
end

--- The same elements, in order from the start of a buffer. Close what this returns, when done.
---@param array clua.Array
---@return clua.Array
---@return boolean is_copy
function operands.dense(array)
  local place = core.placement(array)
  if place.dense and place.first == 0 then
    return array:view(array.type), false
  end
  return array:copy(), true
end

--- Kernels that only move elements see them as words, so that all types of one size share a program.
---@param array clua.Array
---@return integer size of an element
---@return string word
---@return integer words in an element
function operands.words(array)
  local type_name = array.type
  local size = type(type_name) == "string" and types.info[type_name].size or type_name.size
  local word = math.min(size & -size, 16)
  return size, WORDS[word], size // word
end

return operands
