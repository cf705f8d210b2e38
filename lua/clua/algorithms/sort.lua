--- Stable sorting. Each method sorts the rows of a dense array, with one spare copy of it.
local operands = require "clua.algorithms.operands"
local programs = require "clua.algorithms.programs"
local traits_of = require("clua.traits").of
local types = require "clua.codegen.types"

local sort = {}

local pieces = programs.pieces

local INFINITE_BITS = { half = 0x7c00, float = 0x7f800000, double = 0x7ff0000000000000 }

local BINS, BUCKETS = 1 << 14, 1 << 11

--- The elements that one item of a GPU holds at most, in a short row and in a tile of a long one.
local SHORT_ITEMS, RADIX_ITEMS = 8, 16

--- One sort, and the arrays that it has taken so far.
---@class clua.SortJob
---@field context clua.Context
---@field input clua.Array
---@field owns_input boolean it is a copy, which may be overwritten
---@field length integer
---@field with_order boolean
---@field key string
---@field count string the type of positions
---@field flip integer the bits that key_of inverts
---@field [integer] clua.Array
local Job = {}
Job.__index = Job

---@param size clua.Shape
---@param type_name string
---@return clua.Array
function Job:take(size, type_name)
  self[#self + 1] = self.context:empty(size, type_name)
  return self[#self]
end

--- Room for the elements and their positions. Kernels ignore the second unless they need it.
---@param may_be_input? boolean
---@return clua.Array elements
---@return clua.Array order
function Job:take_items(may_be_input)
  local shape = self.input.shape
  local elements = may_be_input and self.owns_input and self.input
    or self:take(shape, self.input.type)
  return elements, self.with_order and self:take(shape, self.count) or elements
end

---@param file string
---@param describe clua.Describe
---@return clua.Algorithm
function Job:algorithm(file, describe)
  local sorted_as = types.is_integer(self.input.type) and self.key or self.input.type
  local variant = ("%s %s %s"):format(sorted_as, self.count, self.with_order)
  return programs.get(self.context, file, variant, describe, self)
end

function Job:__close()
  self.input:close()
  for _, array in ipairs(self) do
    array:close()
  end
end

--- What sort_keys.h needs, added to the defines of the file that it comes before.
---@param job clua.SortJob
---@param defines table<string, string|number|boolean>
---@return clua.Recipe
local function with_keys(job, defines)
  defines.KEY, defines.COUNT, defines.WITH_ORDER = job.key, job.count, job.with_order
  defines.INFINITE_BITS, defines.IS_BOOL = INFINITE_BITS[job.input.type], job.input.type == "bool"
  return { prelude = programs.text "sort_keys.h", defines = defines }
end

---@param job clua.SortJob
---@return clua.Recipe
local function describe_for_cpu(_, _, job)
  local recipe = with_keys(job, { BINS = BINS, BUCKETS = BUCKETS })
  recipe.prelude = recipe.prelude .. programs.text "sort_range.h"
  return recipe
end

---@param traits clua.Traits
---@param group integer
---@param job clua.SortJob
---@return clua.Recipe?
local function describe_short(traits, group, job)
  local items = programs.local_room(traits) // (group * types.info[job.key].size)
  if items < 1 then
    return nil
  end
  return with_keys(job, { ITEMS = math.min(SHORT_ITEMS, items) })
end

--- Each tile has a count for each digit, so small groups take short digits. That also leaves room
--- for a tile in 1 KiB of local memory. The sizes are those of the struct Shared.
---@param traits clua.Traits
---@param group integer
---@param job clua.SortJob
---@return clua.Recipe?
local function describe_radix(traits, group, job)
  local digit_bits = group <= 16 and 4 or group == 32 and 5 or 8
  local key_size, count_size = types.info[job.key].size, types.info[job.count].size
  local counters, moves = pieces(group, 32) * 4 << digit_bits, count_size << digit_bits
  local stage = programs.local_room(traits) - counters - moves
  local staged_size = math.max(4, key_size, job.with_order and count_size or 0)
  local items = math.min(RADIX_ITEMS, stage // (group * staged_size))
  if stage < counters or items < 4 then
    return nil
  end
  return with_keys(job, { DIGIT_BITS = digit_bits, ITEMS = items })
end

--- Sorts rows that are too long for the cache, one after another.
---@param job clua.SortJob
---@param out clua.Array
---@param order clua.Array
local function sort_by_buckets(job, out, order)
  local algorithm = job:algorithm("sort_buckets.cl", describe_for_cpu)
  local input, length, flip = job.input, job.length, job.flip
  local spare, spare_order = job:take_items(true)
  local traits = traits_of(job.context)
  local chunks = math.min(traits.compute_units, pieces(length, traits.sorts_in_cache))
  local size =
    math.max(traits.sorts_in_cache // types.info[job.key].size, pieces(length, BUCKETS // 2 - 1))
  local bounds, counts = job:take(2 * chunks, job.key), job:take(chunks * BINS, job.count)
  local bucket_of, edges = job:take(BINS, "ushort"), job:take(BUCKETS + 1, job.count)
  for start = 0, input.size - 1, length do
    algorithm:run("find_bounds", chunks, bounds, input, start, length, flip)
    algorithm:run("count_bins", chunks, counts, bounds, input, start, length, flip)
    algorithm:run("join_bins", 1, bucket_of, edges, counts, chunks, size)
    algorithm:run(
      "fill_buckets",
      chunks,
      out,
      order,
      bucket_of,
      edges,
      counts,
      bounds,
      input,
      start,
      length,
      flip
    )
    algorithm:run(
      "sort_buckets",
      2 * pieces(length, size),
      out,
      order,
      spare,
      spare_order,
      edges,
      start,
      flip
    )
  end
end

---@param job clua.SortJob
---@return clua.Array
local function sort_on_cpu(job)
  local out, order = job:take_items()
  if job.length * types.info[job.key].size > 4 * traits_of(job.context).sorts_in_cache then
    sort_by_buckets(job, out, order)
    return order
  end
  local spare, spare_order = job:take_items(true)
  local rows, batch = job.input.size // job.length, pieces(4096, job.length)
  job:algorithm("sort_rows.cl", describe_for_cpu):run(
    "sort_rows",
    pieces(rows, batch),
    out,
    order,
    spare,
    spare_order,
    job.input,
    rows,
    batch,
    job.length,
    job.flip
  )
  return order
end

---@param job clua.SortJob
---@return clua.Array
local function sort_by_radix(job)
  local algorithm = job:algorithm("sort_radix.cl", describe_radix)
  local length, group = job.length, algorithm.GROUP
  local tiles = pieces(length, group * algorithm.ITEMS)
  local groups = job.input.size // length * tiles
  local digit_bits = algorithm.DIGIT_BITS
  local counts, sides = job:take(groups << digit_bits, job.count), {}
  local from, from_order = job.input, job.input
  for pass = 0, pieces(8 * types.info[job.key].size, digit_bits) - 1 do
    local shift = pass * digit_bits
    sides[pass % 2] = sides[pass % 2] or { job:take_items(pass == 1) }
    local to, to_order = table.unpack(sides[pass % 2])
    algorithm:run("count_digits", groups * group, counts, from, length, tiles, shift, job.flip)
    local sums <close> = require("clua.algorithms.scan").counts(counts, tiles, 1 << digit_bits)
    algorithm:run(
      "move_digits",
      groups * group,
      to,
      to_order,
      from,
      from_order,
      sums,
      length,
      tiles,
      shift,
      job.flip
    )
    from, from_order = to, to_order
  end
  return from_order
end

---@param job clua.SortJob
---@return clua.Array
local function sort_on_gpu(job)
  if job.length > programs.largest_group(job.context) * SHORT_ITEMS then
    return sort_by_radix(job)
  end
  local algorithm = job:algorithm("sort_short.cl", describe_short)
  local input, rows_per_group = job.input, algorithm.GROUP * algorithm.ITEMS // job.length
  if rows_per_group == 0 then
    return sort_by_radix(job)
  end
  local out = job:take(input.shape, job.with_order and job.count or input.type)
  local groups = pieces(input.size // job.length, rows_per_group)
  algorithm:run(
    "sort_short",
    groups * algorithm.GROUP,
    out,
    input,
    input.size,
    job.length,
    job.flip
  )
  return out
end

--- A signed integer orders as an unsigned one once its sign is inverted, so both share a program.
---@param info clua.TypeInfo
---@param is_descending boolean
---@return integer
local function bits_to_flip(info, is_descending)
  local all, sign = -1 >> 64 - 8 * info.size, 1 << 8 * info.size - 1
  return (is_descending and all or 0) ~ (info.kind == "signed" and sign or 0)
end

---@param array clua.Array with elements
---@param with_order boolean
---@param is_descending boolean
---@return clua.Array sorted the elements, or else their order
local function sort_rows(array, with_order, is_descending)
  local length, _, key = array.shape[#array.shape], operands.words(array)
  local input, is_copy = operands.dense(array)
  local job <close> = setmetatable({
    context = array.context,
    input = input,
    owns_input = is_copy,
    length = length,
    with_order = with_order,
    key = key,
    count = length < 1 << 31 and "uint" or "ulong",
    flip = bits_to_flip(types.info[array.type], is_descending),
  }, Job)
  local result = (traits_of(job.context).likes_long_runs and sort_on_cpu or sort_on_gpu)(job)
  return with_order and result:astype "long" or result:view(result.type)
end

---@param name string
---@param with_order boolean
---@return fun(array: clua.Array|table, axis?: integer|table, options?: table): clua.Array
local function sorter(name, with_order)
  return function(array, axis, options)
    array = operands.array(array)
    if type(axis) == "table" and options == nil then
      axis, options = nil, axis
    end
    local is_descending = options ~= nil and options.descending
    operands.scalar_info(array, name)
    local shape = array.shape
    axis = operands.axis(axis == nil and -1 or axis, shape)
    if array.size == 0 then
      return array.context:empty(shape, with_order and "long" or array.type)
    elseif axis == #shape then
      return sort_rows(array, with_order, is_descending)
    end
    local swap = {}
    for each = 1, #shape do
      swap[each] = each == axis and #shape or each == #shape and axis or each
    end
    local sorted <close> = sort_rows(array:transpose(swap), with_order, is_descending)
    local swapped <close> = sorted:transpose(swap)
    return swapped:copy()
  end
end

sort.sort = sorter("sort", false)
sort.argsort = sorter("argsort", true)

return sort
