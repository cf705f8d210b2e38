--- Completing names at the prompt. It reads variables and fields, and calls nothing that was typed.
local check = require "clua.check"
local core = require "clua.core"

local completion = {}

local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or "
  .. "repeat return then true until while"
local SCREEN_WIDTH = 80

--- The names that can follow `value.` or `value:`.
---@param value any
---@return table<any, any>
local function members(value)
  local names, metatable = {}, debug.getmetatable(value) or {}
  local class = core.class_of(value)
  local sources = { value, metatable.__index, core.methods[class], core.fields[class] }
  for _, source in pairs(sources) do
    for name in pairs(type(source) == "table" and source or {}) do
      names[name] = true
    end
  end
  if metatable.__name == "clua.program" then
    for _, name in ipairs(value:kernels()) do
      names[name] = true
    end
  end
  return names
end

---@param path string such as "a.b:", or empty for the globals
---@param start string
---@return string[] sorted
local function candidates(path, start)
  local value = _G --[[@as any]]
  for name in path:gmatch "[%w_]+" do
    value = value[name]
  end
  local names, found = members(value), {}
  for keyword in (path == "" and KEYWORDS or ""):gmatch "%S+" do
    names[keyword] = true
  end
  for _, name in ipairs(check.sorted_keys(names)) do
    if type(name) == "string" and name:find "^[%a_][%w_]*$" and name:sub(1, #start) == start then
      if start ~= "" or name:sub(1, 1) ~= "_" then
        found[#found + 1] = name
      end
    end
  end
  return found
end

---@param names string[]
---@return string
local function common_start(names)
  local common = names[1]
  for _, name in ipairs(names) do
    while name:sub(1, #common) ~= common do
      common = common:sub(1, -2)
    end
  end
  return common
end

---@param names string[]
---@return string
local function columns(names)
  local width, cells = 0, {}
  for _, name in ipairs(names) do
    width = math.max(width, #name + 2)
  end
  local per_line = math.max(1, SCREEN_WIDTH // width)
  for index, name in ipairs(names) do
    cells[index] = name .. (index % per_line == 0 and "\n" or (" "):rep(width - #name))
  end
  return (table.concat(cells):gsub("%s+$", ""))
end

---@param text string what is before the cursor
---@return string? insertion
---@return string? choices to show
function completion.complete(text)
  if text:find "^%s*$" then
    return "  "
  end
  local path, start = text:match("[%w_.:]*$"):gsub("^.*%.%.", ""):match "^(.-)([%w_]*)$"
  local readable, names = pcall(candidates, path, start)
  if not readable or #names == 0 or path:find "^[.:]" then
    return nil
  end
  local insertion = common_start(names):sub(#start + 1)
  return insertion, insertion == "" and #names > 1 and columns(names) or nil
end

return completion
