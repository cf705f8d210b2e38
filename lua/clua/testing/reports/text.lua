--- Any bytes, as text that a report can hold.
local text = {}

---@param bytes string
---@return string
local function escaped(bytes)
  return (bytes:gsub(".", function(byte)
    return ("\\x%02X"):format(byte:byte())
  end))
end

--- Keeps valid UTF-8, and writes every other byte as in Lua, `\xFF`.
---@param bytes string
---@return string
function text.valid(bytes)
  local pieces, position = {}, 1
  while true do
    local _, invalid = utf8.len(bytes, position)
    if not invalid then
      return table.concat(pieces) .. bytes:sub(position)
    end
    pieces[#pieces + 1] = bytes:sub(position, invalid - 1) .. escaped(bytes:sub(invalid, invalid))
    position = invalid + 1
  end
end

--- The same for the characters that XML forbids, too. Tabs and line breaks stay.
---@param bytes string
---@return string
function text.printable(bytes)
  return (
    text.valid(bytes):gsub("[\0-\8\11\12\14-\31]", escaped):gsub("\xEF\xBF[\xBE\xBF]", escaped)
  )
end

return text
