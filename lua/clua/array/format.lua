--- Arrays and elements as text.
local core = require "clua.core"
local numbers = require "clua.numbers"

local format = {}

--- A larger array shows only the ends of each axis.
local MOST_SHOWN, ENDS = 200, 3

---@param value any as an array of the type reads
---@param type_name string|clua.Struct
---@return string
function format.value(value, type_name)
  local info = type(type_name) == "string" and core.type_info(type_name) or {}
  if type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "number" then
    return info.scalar == "ulong" and ("%u"):format(value) or numbers.format(value, info.scalar)
  end
  local parts = {}
  for index, item in ipairs(value) do
    parts[index] = format.value(item, info.scalar or type_name)
  end
  if info.kind == "complex" and type(value[1]) == "number" then
    return ("%s%s%si"):format(parts[1], parts[2]:find "^%-" and "" or "+", parts[2])
  end
  for index, field in ipairs(#parts == 0 and type_name.fields or {}) do
    parts[index] = ("%s = %s"):format(field.name, format.value(value[field.name], field.type))
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

---@param array clua.Array
---@param shortened boolean
---@param indent string
---@return string
local function format_axis(array, shortened, indent)
  local parts, length, is_last = {}, #array, #array.shape == 1
  local index = 1
  while index <= length do
    if shortened and index == ENDS + 1 and length > 2 * ENDS then
      parts[#parts + 1], index = "...", length - ENDS + 1
    end
    parts[#parts + 1] = is_last and format.value(array[index], array.type)
      or format_axis(array[index], shortened, indent .. " ")
    index = index + 1
  end
  return "{" .. table.concat(parts, is_last and ", " or ",\n" .. indent) .. "}"
end

---@param array clua.Array
---@return string
function format.array(array)
  local shape = array.shape
  local head = ("%s[%s]"):format(array.type, table.concat(shape, " x "))
  if #shape == 0 then
    return head .. " " .. format.value(array:item(), array.type)
  elseif array.size == 0 then
    return head .. " {}"
  end
  return head .. (#shape > 1 and "\n" or " ") .. format_axis(array, array.size > MOST_SHOWN, " ")
end

return format
