--- Fourier transforms: their arguments, types and half spectra.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"
local operands = require "clua.algorithms.operands"
local types = require "clua.codegen.types"

local fft = {}

---@param axes any
---@param shape integer[]
---@return integer[]
local function axes_of(axes, shape)
  local given, list, seen = type(axes) == "table" and axes or { axes }, {}, {}
  for number = 1, axes == nil and #shape or #given do
    local axis = axes == nil and number or operands.axis(given[number], shape)
    if seen[axis] then
      check.fail("the transform got axis %d twice", axis)
    end
    list[number], seen[axis] = axis, true
  end
  if #list == 0 then
    check.fail "a transform needs an axis, or a list of them"
  end
  return list
end

---@param array clua.Array
---@param name string
---@param allows_complex boolean
---@return string complex
---@return string real
local function types_for(array, name, allows_complex)
  local real = array.context.precision == "double" and "double" or "float"
  local type_name = operands.scalar_info(array, name, allows_complex).name
  types.check_device_has(array.context, type_name)
  local complex =
    types.complex_of(types.inexact(type_name, real, types.widest_float(array.context)))
  return complex, types.info[complex].scalar
end

--- An input that has to be converted or gathered goes straight into the result.
---@param array clua.Array
---@param type_name string
---@param axes integer[]
---@param is_inverse boolean
---@return clua.Array
local function complex_transform(array, type_name, axes, is_inverse)
  return array.type == type_name and core.fft(array, axes, is_inverse)
    or core.fft(array.context:empty(array.shape, type_name):assign(array), axes, is_inverse, true) --[[@as clua.Array]]
end

---@param name string
---@param is_inverse boolean
---@return fun(array: clua.Array|table, axes?: integer|integer[]): clua.Array
local function transformer(name, is_inverse)
  return function(array, axes)
    operands.check_device_has(array)
    local result = axes == nil and core.fft(array, nil, is_inverse)
    if result then
      return result
    end
    array = operands.array(array)
    return complex_transform(
      array,
      types_for(array, name, true),
      axes_of(axes, array.shape),
      is_inverse
    )
  end
end

fft.fft = transformer("fft", false)
fft.ifft = transformer("ifft", true)

--- VkFFT's real transforms need contiguous lines, and at large sizes an even length.
---@param length integer
---@param inner integer
---@return boolean
local function has_real_plan(length, inner)
  return inner == 1 and length % 2 == 0 and length > 2
end

---@param array clua.Array|table
---@param axes? integer|integer[]
---@return clua.Array
function fft.rfft(array, axes)
  array = operands.array(array)
  local shape, complex, real = array.shape, types_for(array, "rfft", false)
  local others = axes_of(axes, shape)
  local halved = table.remove(others)
  local _, length, inner = operands.around(shape, halved)
  shape[halved] = math.min(length, length // 2 + 1)
  local result = array.context:empty(shape, complex)
  if array.size > 0 and has_real_plan(length, inner) then
    local typed <close> = operands.typed(array, real)
    local reals <close> = operands.dense(typed)
    -- Paired rows share their rounding errors and NaNs, which only a transform of all axes does anyway.
    core.real_fft(result, reals, halved, #others == #shape - 1)
  else
    local whole <close> = complex_transform(array, complex, { halved }, false)
    result:assign(whole[operands.along(halved, { 1, shape[halved] })])
  end
  return core.fft(result, others, false, true) --[[@as clua.Array]]
end

--- The real lines whose spectra start with those of `half`, which it overwrites.
---@param half clua.Array of shape (outer, length // 2 + 1, inner)
---@param length integer
---@return clua.Array
local function from_half_spectra(half, length)
  local outer, count, inner = table.unpack(half.shape)
  if has_real_plan(length, inner) then
    local real = types.info[half.type].scalar
    -- The two ends are their own mirror images, so they are real.
    half:view(real)[{ {}, { 1, count, count - 1 }, 2 }] = 0
    local result = half.context:empty({ outer, length }, real)
    core.real_fft(result, half, 2)
    return result
  end
  local parts = { half }
  if length > count then
    parts[2] = half[{ {}, { length + 1 - count, 2, -1 } }]:conj()
  end
  local whole <close> = cl.concat(parts, 2)
  return core.fft(whole, { 2 }, true, true):real():eval()
end

---@param array clua.Array|table
---@param axes? integer|integer[]|table
---@param options? { length: integer }
---@return clua.Array
function fft.irfft(array, axes, options)
  array = operands.array(array)
  if options == nil and type(axes) == "table" and #axes == 0 then
    axes, options = nil, axes
  end
  local shape, complex, real = array.shape, types_for(array, "irfft", true)
  local others = axes_of(axes, shape)
  local halved = table.remove(others)
  local outer, count, inner = operands.around(shape, halved)
  local length = options and options.length or math.max(0, 2 * count - 2)
  shape[halved] = operands.integer(length, "the length")
  if math.min(length, length // 2 + 1) ~= count then
    check.fail(
      "%d frequencies are no half spectrum of length %d: give the option length",
      count,
      length
    )
  elseif array.size == 0 then
    return array.context:empty(shape, real)
  end
  local half <close> = complex_transform(array, complex, others, true)
  return from_half_spectra(half:reshape { outer, count, inner }, shape[halved]):reshape(shape)
end

return fft
