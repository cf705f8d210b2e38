--- The elements that a mask keeps, and where they are.
local check = require "clua.check"
local numbers = require "clua.numbers"
local operands = require "clua.algorithms.operands"
local programs = require "clua.algorithms.programs"
local scan = require "clua.algorithms.scan"

local selection = {}

--- On a GPU, an item keeps a ushort for each element of its run, and one count, in local memory.
---@param traits clua.Traits
---@param group integer
---@param word string
---@param words integer
---@return clua.Recipe?
local function describe(traits, group, word, words)
  local run = traits.likes_long_runs and 32768 or 16
  if not traits.likes_long_runs and group * (2 * run + 4) > programs.local_room(traits) then
    return nil
  end
  return { defines = { WORD = word, WORDS = words, RUN = run } }
end

--- The kept elements of `values`, or with none, their positions in row-major order.
---@param mask clua.Array of bools
---@param values? clua.Array
---@return clua.Array
local function compact(mask, values)
  local context, size, type_name = mask.context, mask.size, values and values.type or "long"
  if size == 0 then
    return context:empty(0, type_name)
  end
  local bytes, word, words = 4, "uint", 1
  if values then
    bytes, word, words = operands.words(values)
  end
  local algorithm = programs.get(context, "select.cl", tostring(bytes), describe, word, words)
  local items = programs.pieces(size, algorithm.RUN)
  local dense <close> = operands.dense(mask)
  local counts <close> = context:empty(programs.pieces(items, algorithm.GROUP), "long")
  algorithm:run("count_kept", items, counts, dense, size)
  local sums <close> = scan.counts(counts, #counts, 1)
  local result = context:empty(sums[-1], type_name)
  if result.size > 0 and values then
    algorithm:run("copy_kept", items, result, sums, dense, size, values)
  elseif result.size > 0 then
    algorithm:run("list_kept", items, result, sums, dense, size)
  end
  return result
end

---@param array clua.Array
---@param mask any
---@return clua.Array
local function check_mask(array, mask)
  if type(mask) == "boolean" then
    check.fail "select got a Lua boolean: `a == 0` is plain false in Lua, so compare arrays with :eq"
  end
  mask = operands.array(mask, array)
  operands.same_context("select", array, mask)
  if mask.type ~= "bool" and mask.size > 0 then
    check.fail(
      "the mask of select must be a bool array, got %s: compare it, as in mask:ne(0)",
      mask.type
    )
  end
  return mask
end

---@param array clua.Array|table
---@param mask clua.Array|table
---@param axis? integer
---@return clua.Array
function selection.select(array, mask, axis)
  array = operands.array(array, mask --[[@as clua.Array]])
  mask = check_mask(array, mask)
  local shape = array.shape
  local wanted = numbers.list(axis == nil and shape or { shape[operands.axis(axis, shape)] })
  if numbers.list(mask.shape) ~= wanted then
    check.fail("select needs a mask of shape %s, got %s", wanted, numbers.list(mask.shape))
  elseif axis == nil then
    return compact(mask, array)
  end
  local positions <close> = compact(mask)
  return array:take(positions, axis)
end

---@param array clua.Array|table
---@return clua.Array ... for each axis, the indices along it
function selection.nonzero(array)
  array = operands.array(array)
  operands.scalar_info(array, "nonzero", true)
  local mask <close> = operands.typed(array, "bool")
  local positions, shape, indices = compact(mask), array.shape, {}
  if #shape <= 1 then
    return positions
  end
  for axis = 1, #shape do
    local _, length, inner = operands.around(shape, axis)
    indices[axis] = (positions - 1) // inner % length + 1
  end
  return table.unpack(indices)
end

return selection
