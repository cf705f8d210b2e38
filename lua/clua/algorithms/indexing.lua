--- Reading and writing the elements that an array of indices names.
local check = require "clua.check"
local core = require "clua.core"
local operands = require "clua.algorithms.operands"
local programs = require "clua.algorithms.programs"
local traits_of = require("clua.traits").of
local types = require "clua.codegen.types"

local indexing = {}

local INDICES_PER_READ = 1 << 16

--- The indices of one call, and the shapes that they give.
---@class clua.Picks
---@field indices clua.Array dense, of int or long
---@field axis? integer
---@field outer integer
---@field length integer
---@field inner integer
---@field shape integer[] of the picked elements
local Picks = {}
Picks.__index = Picks

function Picks:__close()
  self.indices:close()
end

---@return clua.Array mask
function Picks:out_of_range()
  local indices = self.indices:astype "long"
  return indices:eq(0) | indices:gt(self.length) | indices:lt(-self.length)
end

--- Searches on the host, so that an error builds no program.
---@return integer? place of the first index that is out of range
---@return integer? index
function Picks:find_out_of_range()
  local flat <close> = self.indices:reshape(-1)
  for first = 1, #flat, INDICES_PER_READ do
    local last = math.min(first + INDICES_PER_READ - 1, #flat)
    for offset, index in ipairs(flat[{ { first, last } }]:totable()) do
      if index == 0 or index > self.length or index < -self.length then
        return first + offset - 1, index
      end
    end
  end
end

--- Raises an error about the first index that is out of range.
function Picks:refuse()
  local place, index = self:find_out_of_range()
  check.fail(
    "index %d, number %d of the indices, is out of range for %s%s",
    index,
    place,
    self.axis and ("axis %d, of length %d"):format(self.axis, self.length)
      or ("%d elements"):format(self.length),
    index == 0 and " (indices count from 1)" or ""
  )
end

---@param name string
---@param array clua.Array
---@param indices any
---@return clua.Array
local function index_array(name, array, indices)
  check.value(indices, "array|table|number", "the indices")
  indices = core.class_of(indices) and indices or array.context:array(indices)
  operands.same_context(name, array, indices)
  local info = operands.scalar_info(indices, name)
  if indices.size > 0 and not types.is_integer(info.name) then
    local hint = info.kind == "bool" and "; for a mask, use :select or cl.where" or ""
    check.fail("the indices of %s must be integers, got %s%s", name, info.name, hint)
  end
  local typed <close> =
    operands.typed(indices, (info.size < 4 or info.name == "int") and "int" or "long")
  return (operands.dense(typed))
end

---@param name string
---@param array clua.Array
---@param indices any
---@param axis? integer
---@return clua.Picks
local function picks_of(name, array, indices, axis)
  local shape = axis == nil and { array.size } or array.shape
  local along = axis == nil and 1 or operands.axis(axis, shape)
  local picks =
    setmetatable({ axis = axis and along, indices = index_array(name, array, indices) }, Picks)
  picks.outer, picks.length, picks.inner = operands.around(shape, along)
  local given = picks.indices.shape
  picks.shape = table.move(given, 1, #given, along, { table.unpack(shape, 1, along - 1) })
  table.move(shape, along + 1, #shape, along + #given, picks.shape)
  return picks
end

---@param traits clua.Traits
---@param array clua.Array
---@param index_type string
---@return clua.Recipe
local function describe(traits, _, array, index_type)
  local _, word, words = operands.words(array)
  return {
    prelude = programs.text "indexing.h",
    defines = {
      WORD = word,
      WORDS = words,
      INDEX = index_type,
      RUN = traits.likes_long_runs and 4096 or 1,
    },
  }
end

---@param file string
---@param array clua.Array
---@param picks clua.Picks
---@return clua.Algorithm
local function algorithm_for(file, array, picks)
  local index_type = picks.indices.type
  return programs.get(
    array.context,
    file,
    operands.words(array) .. index_type,
    describe,
    array,
    index_type
  )
end

--- The strides and then the offset of a view, in elements.
---@param view clua.Array
---@return integer[]
local function steps_of(view)
  local place, size = core.placement(view), operands.words(view)
  local steps, offset = {}, place.first
  for axis, length in ipairs(view.shape) do
    steps[axis] = place.strides[axis] // size
    offset = offset - math.min(0, place.strides[axis] * (length - 1))
  end
  steps[#steps + 1] = offset // size
  return steps
end

---@param array clua.Array|table
---@param indices clua.Array|table|integer
---@param axis? integer
---@return clua.Array
function indexing.take(array, indices, axis)
  array = operands.array(array, indices --[[@as clua.Array]])
  local picks <close> = picks_of("take", array, indices, axis)
  local result = array.context:empty(picks.shape, array.type)
  if result.size == 0 or array.size == 0 then
    return picks:out_of_range():any() and picks:refuse() or result
  end
  local source <close> = array:reshape { picks.outer, picks.length, picks.inner }
  local memory <close> = core.whole_storage(source)
  local fault <close> = array.context:zeros(1, "int")
  local algorithm = algorithm_for("take.cl", array, picks)
  algorithm:run(
    "take",
    programs.pieces(result.size, algorithm.RUN),
    result,
    fault,
    memory,
    picks.indices,
    result.size,
    picks.indices.size,
    picks.inner,
    picks.length,
    steps_of(source)
  )
  return fault[1] ~= 0 and picks:refuse() or result
end

--- The values as a dense array of the picked elements' shape and type.
---@param array clua.Array
---@param picks clua.Picks
---@param values any
---@return clua.Array
local function spread(array, picks, values)
  local is_ready = core.class_of(values) == "array"
    and values.context == array.context
    and values.type == array.type
    and table.concat(values.shape, " ") == table.concat(picks.shape, " ")
  if type(values) == "boolean" then
    return array.context:full(picks.shape, values, array.type)
  end
  return is_ready and operands.dense(values)
    or array.context:empty(picks.shape, array.type):assign(values)
end

---@param result clua.Array
---@param picks clua.Picks
---@param values clua.Array
local function write(result, picks, values)
  local algorithm = algorithm_for("scatter.cl", result, picks)
  local context, indices = result.context, picks.indices
  local traits, count = traits_of(context), indices.size
  if traits.likes_long_runs then
    -- Items share out the writes but not the reading of indices, so that only pays for long rows.
    local items = picks.inner >= 16 and traits.compute_units or 1
    return algorithm:run(
      "scatter",
      items,
      result,
      values,
      indices,
      picks.outer,
      count,
      picks.inner,
      picks.length
    )
  elseif count > 1 << 32 then
    check.fail("scatter takes at most 2^32 indices on a GPU, got %d", count)
  end
  local winners <close> = context:zeros(picks.length, "uint")
  algorithm:run("find_winners", count, winners, indices, count, picks.length)
  algorithm:run(
    "scatter",
    values.size,
    result,
    values,
    indices,
    winners,
    values.size,
    count,
    picks.inner,
    picks.length
  )
end

---@param array clua.Array|table
---@param indices clua.Array|table|integer
---@param values any
---@param axis? integer
---@return clua.Array
function indexing.scatter(array, indices, values, axis)
  array = operands.array(array, indices --[[@as clua.Array]])
  local picks <close> = picks_of("scatter", array, indices, axis)
  if picks:out_of_range():any() then
    picks:refuse()
  end
  local dense <close> = spread(array, picks, values)
  local result = array:copy()
  if dense.size > 0 then
    write(result, picks, dense)
  end
  return result
end

return indexing
