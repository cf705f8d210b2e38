--- The ranges of launches, as Lua values.
local ranges = {}

--- The range with this group size, unless it has one of its own.
---@param range integer|clua.Range
---@param group? integer|integer[]
---@return integer|clua.Range
function ranges.with_group(range, group)
  if group == nil then
    return range
  end
  local grouped = { group = group }
  for key, value in pairs(type(range) == "table" and range or { range }) do
    grouped[key] = value
  end
  return grouped
end

return ranges
