--- Counting values by bin.
local check = require "clua.check"
local core = require "clua.core"
local operands = require "clua.algorithms.operands"
local programs = require "clua.algorithms.programs"
local traits_of = require("clua.traits").of
local types = require "clua.codegen.types"

local histogram = {}

local pieces = programs.pieces

local MOST_BINS = 1 << 30

--- One row of 32-bit counts covers at most this many values.
local MOST_PER_ROW = 1 << 31

---@param traits clua.Traits
---@param value_type string
---@param edge_type string
---@return clua.Recipe
local function describe(traits, _, value_type, edge_type)
  local info, defines = types.info[value_type], { VALUE = value_type, EDGE = edge_type }
  if not traits.likes_long_runs then
    defines.LOCAL_BINS = math.max(1, math.min(4096, programs.local_room(traits) // 4))
  end
  if types.is_integer(value_type) and info.size >= types.info[edge_type].size then
    defines.BEYOND_VALUES = ("0x1p%df"):format(8 * info.size - (info.kind == "signed" and 1 or 0))
  end
  return { defines = defines }
end

--- The float type that holds the array's values exactly, or as nearly as the device allows.
---@param array clua.Array
---@param info clua.TypeInfo
---@return string
local function edge_type_of(array, info)
  local fits_float = info.size < 4 or info.name == "float"
  return fits_float and "float" or types.widest_float(array.context)
end

--- The least or the greatest value as an edge. A large integer moves outwards, so that it stays
--- inside when the edge is rounded.
---@param values clua.Array
---@param direction 1|-1
---@param edge_type string
---@return number
local function extreme_of(values, direction, edge_type)
  local extreme = direction == 1 and values:max() or values:min()
  local edge = values.type == "ulong" and extreme < 0 and extreme + 2.0 ^ 64 or extreme + 0.0
  local digits = edge_type == "double" and 53 or 24
  if math.type(extreme) == "integer" and math.abs(edge) >= 2.0 ^ digits then
    return edge + direction * math.abs(edge) * 2.0 ^ (1 - digits)
  end
  return edge
end

---@param values clua.Array
---@param range? number[]
---@param edge_type string
---@return number low
---@return number high
local function limits_of(values, range, edge_type)
  local low, high = 0.0, 1.0
  if range and #range > 2 then
    check.fail("the range of a histogram is two numbers, got %d", #range)
  elseif range then
    low = check.value(range[1], "number", "the start of the range") + 0.0
    high = check.value(range[2], "number", "the end of the range") + 0.0
  elseif values.size > 0 then
    low, high = extreme_of(values, -1, edge_type), extreme_of(values, 1, edge_type)
  end
  if not (low <= high and high - low < math.huge) then
    local hint = range and "" or ": give the option range"
    check.fail(
      "a histogram needs a finite range that does not fall, got %s to %s%s",
      low,
      high,
      hint
    )
  end
  return low - (low == high and 0.5 or 0), high + (low == high and 0.5 or 0)
end

---@param values clua.Array
---@param bins any
---@param range? number[]
---@param type_name string
---@return clua.Array
local function edges_of(values, bins, range, type_name)
  local context = values.context
  if type(check.value(bins, "number|table|array", "the bins")) == "number" then
    bins = operands.integer(bins, "the number of bins")
    if bins < 1 or bins > MOST_BINS then
      check.fail("a histogram has 1 to 2^30 bins, got %d", bins)
    end
    local low, high = limits_of(values, range, type_name)
    return context:linspace(low, high, bins + 1, type_name)
  elseif range then
    check.fail "a histogram takes edges or a range, but not both"
  end
  local edges = context:array(bins, type_name)
  if #edges.shape ~= 1 or #edges < 2 or #edges > MOST_BINS + 1 then
    check.fail(
      "the edges of a histogram must be a list of 2 to 2^30 + 1 numbers, got %s",
      core.describe(bins)
    )
  elseif not edges[{ { 1, -2 } }]:le(edges[{ { 2, -1 } }]):all() then
    check.fail "the edges of a histogram must not fall, or be NaN"
  end
  return edges
end

---@param values clua.Array
---@param edges clua.Array
---@return clua.Array
local function count(values, edges)
  local context, size, bins = values.context, values.size, #edges - 1
  local traits = traits_of(context)
  local algorithm = programs.get(
    context,
    "histogram.cl",
    values.type .. edges.type,
    describe,
    values.type,
    edges.type
  )
  -- A group must count enough values to pay for its own set of bins.
  local least = math.max(traits.likes_long_runs and bins or 0, 16384)
  local most_groups = traits.compute_units * (traits.likes_long_runs and 1 or 16)
  local share = math.min(math.max(pieces(size, most_groups), least), MOST_PER_ROW // 2)
  local groups = pieces(size, share)
  local rows = traits.likes_long_runs and groups or pieces(size, MOST_PER_ROW)
  local counts <close> = context:zeros({ rows, bins }, "uint")
  algorithm:run(
    "histogram",
    groups * algorithm.GROUP,
    counts,
    values,
    edges,
    bins,
    size,
    share,
    rows
  )
  return counts:sum(1):view "long"
end

---@param array clua.Array|table
---@param bins? integer|number[]|clua.Array
---@param options? { range: number[] }
---@return clua.Array counts
---@return clua.Array edges
function histogram.histogram(array, bins, options)
  array = operands.array(array)
  local range = options and options.range
  local info = operands.scalar_info(array, "histogram")
  types.check_device_has(array.context, info.name)
  local values <close> =
    operands.typed(array, ({ bool = "uchar", half = "float" })[info.name] or info.name)
  local edges = edges_of(values, bins == nil and 10 or bins, range, edge_type_of(array, info))
  return array.size == 0 and array.context:zeros(#edges - 1, "long") or count(values, edges), edges
end

return histogram
