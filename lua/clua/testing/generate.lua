--- Seeded values for the parameters of a kernel. Each scalar is a function of the seed and of its
--- place, so a case that is cut shorter keeps the values that are left.
local core = require "clua.core"

local generate = {}

--- Around the sizes of vectors, warps and groups.
local AWKWARD_SIZES =
  { 1, 2, 3, 7, 16, 17, 31, 33, 64, 65, 127, 129, 255, 256, 257, 1000, 1025, 4097 }

--- The largest value, the smallest normal one and the gap above 1. Devices may flush subnormals.
local FLOAT_LIMITS = {
  half = { 65504, 2 ^ -14, 2 ^ -10 },
  float = { (2 - 2 ^ -23) * 2 ^ 127, 2 ^ -126, 2 ^ -23 },
  double = { (2 - 2 ^ -52) * 2 ^ 1023, 2 ^ -1022, 2 ^ -52 },
}
--- An image's height and depth stay small, since Lua makes each channel of each pixel.
local AWKWARD_SIDES, MOST_PIXELS = { 1, 2, 3, 5, 7, 9, 16, 17, 31, 33, 65 }, 2048
local ORDINARY = 100 -- the magnitude of a value that is no edge

--- SplitMix64's finaliser, over the sum of a seed and a spread-out number.
---@param seed integer
---@param number integer
---@return integer
function generate.mix(seed, number)
  local bits = seed + (number + 1) * 0x9E3779B97F4A7C15
  bits = (bits ~ bits >> 30) * 0xBF58476D1CE4E5B9
  bits = (bits ~ bits >> 27) * 0x94D049BB133111EB
  return bits ~ bits >> 31
end

---@param bits integer
---@param low integer
---@param high integer
---@return integer
local function between(bits, low, high)
  local span = high - low + 1
  if span > 0 then
    return low + (bits >> 1) % span
  end
  return low <= bits and bits <= high and bits or low + (bits >> 1) -- over 2^63 values
end

--- The awkward sizes come first, smallest first, and then random ones of every magnitude.
---@param bits integer
---@param number integer of the case
---@param least integer
---@param most integer
---@return integer
function generate.size(bits, number, least, most)
  local sizes = { least }
  for _, size in ipairs(AWKWARD_SIZES) do
    if size > least and size < most then
      sizes[#sizes + 1] = size
    end
  end
  sizes[#sizes + 1] = most
  return sizes[number] or between(bits, least, least + ((most - least) >> bits % 6))
end

--- A further side of an image. It differs from the others if it can, so that swapped axes show.
---@param bits integer
---@param others integer[]
---@param least integer
---@param most integer
---@return integer
function generate.side(bits, others, least, most)
  local room, is_taken, sides = MOST_PIXELS, {}, {}
  for _, side in ipairs(others) do
    room, is_taken[side] = room // side, true
  end
  for _, awkward in ipairs(AWKWARD_SIDES) do
    local side = awkward <= 3 and least + awkward - 1 or awkward
    local fits = side >= least and side <= most and (awkward <= 3 or side <= room)
    if fits and not is_taken[side] then
      sides[#sides + 1] = side
    end
  end
  return sides[1] and sides[between(bits, 1, #sides)] or least
end

--- The values that one scalar may take.
---@class clua.Domain
---@field is_float boolean
---@field low number
---@field high number
---@field edges number[]
---@field simplest number[] what shrinking aims for
---@field is_bounded boolean

---@param info table from core.type_info
---@return number low
---@return number high
---@return number[] edges
local function natural_range(info)
  if info.kind == "float" then
    local largest, smallest, gap = table.unpack(FLOAT_LIMITS[info.name])
    return -largest, largest, { 0.0, -0.0, 1.0, -1.0, 0.5, 1 + gap, smallest, -smallest }
  end
  local bits = info.kind == "bool" and 1 or 8 * info.size
  local low = (info.kind == "signed" or bits == 64) and -1 << bits - 1 or 0
  local high = low + ((1 << bits) - 1)
  return low, high, { 0, 1, -1, 2, low + 1, high - 1, high // 2 + 1 }
end

---@param scalar string
---@param limits { min?: number, max?: number, finite?: boolean }
---@return clua.Domain? nil if no value fits
function generate.domain(scalar, limits)
  local info = assert(core.type_info(scalar))
  local low, high, candidates = natural_range(info)
  local is_float, is_bounded = info.kind == "float", (limits.min or limits.max) ~= nil
  -- A ulong above 2^63 is a negative Lua integer, so limits mean the lower half.
  low = math.max(scalar == "ulong" and is_bounded and 0 or low, limits.min or low)
  high = math.min(high, limits.max or high)
  if not is_float then
    low, high = math.ceil(low), math.floor(high)
  end
  local edges = { low, high }
  for _, value in ipairs(candidates) do
    if value >= low and value <= high then
      edges[#edges + 1] = value
    end
  end
  if is_float and not (is_bounded or limits.finite) then
    table.move({ math.huge, -math.huge, 0 / 0 }, 1, 3, #edges + 1, edges)
  end
  local simplest = {}
  for index, value in ipairs(is_float and { 0.0, 1.0 } or { 0, 1 }) do
    simplest[index] = math.max(low, math.min(high, value))
  end
  local domain = { is_float = is_float, low = low, high = high, edges = edges }
  domain.simplest, domain.is_bounded = simplest, (limits.min and limits.max) ~= nil
  return low <= high and domain or nil
end

---@param domain clua.Domain
---@param bits integer
---@param edge_share number how many values of this case are edges
---@return number
function generate.scalar(domain, bits, edge_share)
  local choice = generate.mix(bits, 0)
  if (choice & 0xffff) < edge_share * 0x10000 then
    return domain.edges[between(bits, 1, #domain.edges)]
  end
  local low, high = domain.low, domain.high
  if not domain.is_bounded and (domain.is_float or choice < 0) then
    local centre = domain.simplest[1]
    low, high = math.max(low, centre - ORDINARY), math.min(high, centre + ORDINARY)
  end
  if not domain.is_float then
    return between(bits, low --[[@as integer]], high --[[@as integer]])
  end
  local share = (bits >> 11) * 2 ^ -53
  return math.max(low, math.min(high, low * (1 - share) + high * share))
end

--- Builds one value of any type from scalars.
---@param type string|clua.Struct
---@param next_scalar fun(scalar: string): number
---@return any
function generate.value(type, next_scalar)
  local info, value = core.type_info(type), {}
  if info and info.lanes == 1 then
    return next_scalar(info.name)
  end
  for lane = 1, info and info.lanes or 0 do
    ---@cast info clua.TypeInfo
    value[lane] = next_scalar(info.scalar)
  end
  local filled = {} -- a union gets only its first member
  for _, field in ipairs(info and {} or type.fields) do
    if not filled[field.union] then
      local items = {}
      for index = 1, field.count or 1 do
        items[index] = generate.value(field.type, next_scalar)
      end
      value[field.name], filled[field.union or field] = field.count and items or items[1], true
    end
  end
  return value
end

return generate
