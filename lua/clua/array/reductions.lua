--- a:sum() and its kin: a Lua value for the whole array, or an array for one axis.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"
local numbers = require "clua.numbers"
local rules = require "clua.codegen.rules"
local types = require "clua.codegen.types"
local ufuncs = require "clua.array.ufuncs"

local reductions = {}

---@param result clua.Array
---@return any
local function take_item(result)
  local item = result:item()
  result:close()
  return item
end

---@param ufunc clua.Ufunc
---@return fun(array: clua.Array|table, axis?: integer): any
local function reduction_by(ufunc)
  return function(array, axis)
    if axis ~= nil then
      return ufuncs.reduce(ufunc, array, axis)
    end
    return take_item((ufuncs.fold(ufunc, ufuncs.as_array(array))))
  end
end

reductions.sum = reduction_by(cl.add)
reductions.prod = reduction_by(cl.multiply)
reductions.min = reduction_by(cl.minimum)
reductions.max = reduction_by(cl.maximum)
reductions.any = reduction_by(cl.logical_or)
reductions.all = reduction_by(cl.logical_and)

--- Call after a reduction has checked the axis.
---@param array clua.Array
---@param axis? integer
---@return integer length
---@return integer[] shape that keeps the axis, with length 1
local function measure(array, axis)
  if not axis then
    return array.size, {}
  end
  local shape = array.shape
  axis = axis < 0 and #shape + 1 + axis or axis
  local length = shape[axis]
  shape[axis] = 1
  return length, shape
end

---@param array clua.Array
---@return clua.TypeInfo
local function info_of(array)
  ufuncs.fold_of(cl.add, array) -- refuses vectors and structs
  return types.info[array.type]
end

--- The array in a float type that loses as little as the device allows.
---@param array clua.Array
---@return clua.Array
local function widened(array)
  if types.is_inexact(info_of(array).name) then
    return array.type == "half" and array:astype "float" or array
  end
  return array:astype(types.widest_float(array.context))
end

--- Gives a mean or a variance the type of `array / n`.
---@param result clua.Array
---@param array clua.Array
---@return clua.Array
local function narrowed(result, array)
  local real = array.context.precision == "double" and "double" or "float"
  local wanted = types.inexact(array.type, real, types.widest_float(array.context))
  return (result.type == wanted or types.info[wanted].kind == "complex") and result
    or result:astype(wanted)
end

--- A sum that rounds no integer. Those of 64 bits are added by halves, so that it cannot wrap.
---@param array clua.Array
---@param axis? integer
---@return any
local function exact_sum(array, axis)
  local info = info_of(array)
  if not types.is_integer(info.name) or info.size < 8 then
    return reductions.sum(info.name == "half" and widened(array) or array, axis)
  end
  local low = reductions.sum(array:astype "uint", axis)
  local high = reductions.sum((array >> 32):astype(info.kind == "signed" and "int" or "uint"), axis)
  if not axis then
    return (high + (low >> 32)) * 2.0 ^ 32 + (low & 0xffffffff)
  end
  -- The low half counts as signed, so that a small negative sum is no difference of large floats.
  local carry = ((low + (1 << 31)) >> 32):astype(high.type)
  return widened(high + carry) * 2.0 ^ 32 + widened(low:astype "int")
end

---@param array clua.Array
---@param axis? integer
---@return any
local function average(array, axis)
  local total = exact_sum(array, axis)
  local length = measure(array, axis)
  if type(total) == "table" then
    return cl.complex(total[1] / length, total[2] / length)
  end
  return total / length
end

---@param array clua.Array|table
---@param axis? integer
---@return any
function reductions.mean(array, axis)
  array = ufuncs.as_array(array)
  local mean = average(array, axis)
  return axis and narrowed(mean, array) or mean
end

--- Integers with more digits than the device's floats, as their exact distances from the least.
---@param array clua.Array
---@param axis? integer
---@return clua.Array
local function shifted_to_zero(array, axis)
  local info, float = info_of(array), types.info[types.widest_float(array.context)]
  if not types.is_integer(info.name) or info.size < float.size or array.size == 0 then
    return array
  end
  local least = ufuncs.reduce(cl.minimum, array, axis)
  local distance = array - least:reshape(select(2, measure(array, axis)))
  return distance:astype(info.size == 8 and "ulong" or "uint")
end

--- The population variance, in two passes: one would cancel away the digits that matter.
---@param array clua.Array|table
---@param axis? integer
---@return any
function reductions.var(array, axis)
  array = ufuncs.as_array(array)
  local values = shifted_to_zero(array, axis)
  local mean = average(widened(values), axis)
  local deviation = widened(values)
    - (axis and mean:reshape(select(2, measure(array, axis))) or mean)
  local squares = deviation * deviation:conj()
  local variance = average(squares:real(), axis)
  return axis and narrowed(variance, array) or variance
end

--- Finds the extreme, and then the first place that has it.
---@param ufunc clua.Ufunc
---@return fun(array: clua.Array|table, axis?: integer): any
local function position_by(ufunc)
  return function(array, axis)
    array = ufuncs.as_array(array)
    local extreme = ufuncs.reduce(ufunc, array, axis)
    local length, shape = measure(array, axis)
    local hits = array:eq(extreme:reshape(shape)) | array:isnan()
    local index = length < 1 << 31 and "int" or "long"
    local positions = core.positions(
      array,
      axis,
      rules.resolve(rules.cast_operator(index), { index }, array.context)
    )
    local first = reductions.min(cl.where(hits, positions, length), axis)
    return axis and first:astype "long" or first
  end
end

reductions.argmin = position_by(cl.minimum)
reductions.argmax = position_by(cl.maximum)

--- On a device without doubles, adding refuses an integer that a float would change. Multiplying
--- would round it, and the sum might then cancel all the digits that were kept.
---@param array clua.Array
---@return clua.Array
local function exactly_as_floats(array)
  return types.is_integer(array.type) and array + 0.0 or array
end

--- The sum of products, in the precision of a sum. Nothing is conjugated.
---@param a clua.Array|table
---@param b clua.Array|table
---@param axis? integer
---@return any
function reductions.dot(a, b, axis)
  a = ufuncs.as_array(a, b)
  local beside_floats = type(b) == "table" and types.is_inexact(info_of(a).name)
  local listed = ufuncs.as_array(b, a)
  b = beside_floats and not types.is_integer(listed.type) and a.context:array(b, a.type) or listed
  local shapes = { numbers.list(a.shape), numbers.list(b.shape) }
  if not axis and shapes[1] ~= shapes[2] then
    check.fail("dot needs equal shapes, or an axis; got %s and %s", shapes[1], shapes[2])
  end
  local common = types.promote(info_of(a).name, info_of(b).name)
  if not types.is_inexact(common) then
    local wide = types.info[common].kind == "unsigned" and "ulong" or "long"
    return reductions.sum(a:astype(wide) * b, axis)
  end
  local widest = types.widest_float(a.context)
  local wide = types.for_products(a.type, b.type, widest)
  if widest == "float" and types.is_inexact(a.type) ~= types.is_inexact(b.type) then
    a, b = exactly_as_floats(a), exactly_as_floats(b)
  end
  if wide == common then
    return reductions.sum(a * b, axis)
  end
  local total = reductions.sum(a:astype(wide) * b, axis)
  return axis and total:astype(common) or total
end

return reductions
