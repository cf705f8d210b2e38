--- Whether two Lua tables that are arguments of one launch hold some of the same elements.
local tables = {}

--- Adds the table, and every table in it, to the set.
---@param value table
---@param set table<table, true>
---@return table<table, true>
local function gather(value, set)
  set[value] = true
  if type(rawget(value, 1)) ~= "number" then
    for _, item in next, value do
      if type(item) == "table" and not set[item] then
        gather(item, set)
      end
    end
  end
  return set
end

---@param a table
---@param b table
---@return boolean
function tables.share_a_row(a, b)
  local in_a = gather(a, {})
  for row in pairs(gather(b, {})) do
    if in_a[row] then
      return true
    end
  end
  return false
end

return tables
