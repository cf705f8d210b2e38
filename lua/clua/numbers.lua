--- Numbers as text, the same under every locale.
local numbers = {}

local DIGITS = { half = 5, float = 6 }
local PACKING = { float = "f" }

--- The shortest text that reads back as the same value of the type.
---@param value number
---@param type_name? string "half", "float" or, by default, "double"
---@return string
function numbers.format(value, type_name)
  if math.type(value) == "integer" then
    return ("%d"):format(value)
  elseif value ~= value then
    return "nan"
  elseif math.abs(value) == math.huge then
    return value > 0 and "inf" or "-inf"
  end
  local packing, text = PACKING[type_name] or "d", nil
  for digits = DIGITS[type_name] or 15, type_name == "half" and 5 or 17 do
    text = ("%." .. digits .. "g"):format(value)
    if packing:pack(tonumber(text) or 0) == packing:pack(value) then
      break
    end
  end
  text = text:gsub("[^-+%de]+", ".")
  return text:find "[.e]" and text or text .. ".0"
end

---@param list integer[]
---@return string text such as "{2, 3}"
function numbers.list(list)
  return "{" .. table.concat(list, ", ") .. "}"
end

return numbers
