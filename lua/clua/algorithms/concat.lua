--- Joining arrays along an axis.
local check = require "clua.check"
local core = require "clua.core"
local numbers = require "clua.numbers"
local operands = require "clua.algorithms.operands"
local types = require "clua.codegen.types"

local concat = {}

---@param type_name any
---@return boolean
local function promotes(type_name)
  local info = type(type_name) == "string" and types.info[type_name]
  return info and (info.lanes == 1 or info.kind == "complex") or false
end

---@param list any
---@return clua.Array[]
local function arrays_of(list)
  local count, beside = 0, nil
  for _, part in pairs(check.value(list, "table", "the list of arrays")) do
    count = count + 1
    if not beside and core.class_of(part) == "array" then
      beside = part
    end
  end
  if count == 0 then
    check.fail "concat needs at least one array"
  end
  local arrays = {}
  for number = 1, count do
    check.value(list[number], "array|table", ("entry %d of the list"):format(number))
    arrays[number] = operands.array(list[number], beside)
    operands.same_context("concat", arrays[1], arrays[number])
  end
  return arrays
end

---@param arrays clua.Array[]
---@return any
local function common_type(arrays)
  local common = arrays[1].type
  for _, array in ipairs(arrays) do
    if promotes(common) and promotes(array.type) then
      common = operands.promote(array.context, common, array.type)
    elseif array.type ~= common then
      check.fail("cannot join arrays of %s and %s", common, array.type)
    end
  end
  return common
end

---@param arrays clua.Array[]
---@param axis integer
---@return integer[]
local function joined_shape(arrays, axis)
  local shape, total = arrays[1].shape, 0
  for _, array in ipairs(arrays) do
    local own = array.shape
    shape[axis] = own[axis] or 0
    if numbers.list(own) ~= numbers.list(shape) then
      local first = numbers.list(arrays[1].shape)
      check.fail("cannot join shapes %s and %s along axis %d", first, numbers.list(own), axis)
    end
    total = total + own[axis]
  end
  shape[axis] = total
  return shape
end

---@param list (clua.Array|table)[]
---@param axis? integer
---@return clua.Array
function concat.concat(list, axis)
  local arrays = arrays_of(list)
  axis = operands.axis(axis == nil and 1 or axis, arrays[1].shape)
  local result, filled = arrays[1].context:empty(joined_shape(arrays, axis), common_type(arrays)), 0
  for _, array in ipairs(arrays) do
    local length = array.shape[axis]
    result[operands.along(axis, { filled + 1, filled + length })] = array
    filled = filled + length
  end
  return result
end

return concat
