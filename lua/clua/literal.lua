--- Strings, numbers, booleans and tables of them, as one line of Lua source.
local literal = {}

---@param value any
---@return string
function literal.write(value)
  if type(value) == "table" then
    local fields = {}
    for key, each in pairs(value) do
      fields[#fields + 1] = "[" .. literal.write(key) .. "]=" .. literal.write(each)
    end
    return "{" .. table.concat(fields, ",") .. "}"
  end
  return (("%q"):format(value):gsub("\n", "n"))
end

---@param text string
---@return any nil if the text is cut short
function literal.read(text)
  local chunk = load("return " .. text, "=literal", "t", {})
  return chunk and chunk()
end

return literal
