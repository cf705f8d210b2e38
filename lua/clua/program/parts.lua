--- The parts of a program's description, in the order in which they are compiled.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local tokens = require "clua.program.tokens"

local parts = {}

--- Exactly one of the first four is set.
---@class clua.Part
---@field source? string
---@field file? string
---@field dir? string
---@field header? string
---@field is_listed? boolean it is compiled even if the program has that file already

local KEYS = { source = true, file = true, dir = true, header = true }

---@param entry any
---@param position integer
---@return clua.Part
local function listed_part(entry, position)
  local what = ("entry %d of parts"):format(position)
  if type(check.value(entry, "string|table", what)) == "string" then
    if tokens.is_code(entry) and (entry:find "\0" or not core.stat(entry)) then
      check.fail("%s must be a path: write text as { source = ... }", what)
    end
    return { file = entry, is_listed = true }
  end
  local key, value = next(entry)
  if not KEYS[key] or next(entry, key) ~= nil then
    check.fail("%s must have exactly one of the keys dir, file, header and source", what)
  end
  return { [key] = check.value(value, "string", ("%s in %s"):format(key, what)), is_listed = true }
end

--- `source`, `files` and `dirs` follow `parts`.
---@param description clua.ProgramDescription
---@return clua.Part[]
function parts.of(description)
  local list = {}
  for position = 1, #(description.parts or {}) do
    list[position] = listed_part(description.parts[position], position)
  end
  for _, text in ipairs(check.strings(description.source, "source")) do
    list[#list + 1] = { source = text }
  end
  for _, path in ipairs(check.strings(description.files, "files")) do
    list[#list + 1] = { file = path }
  end
  for _, folder in ipairs(check.strings(description.dirs, "dirs")) do
    list[#list + 1] = { dir = folder }
  end
  return list
end

--- The sources directly in a folder, in name order.
---@param folder string
---@return string[]
function parts.paths_in(folder)
  local names, problem = core.list_directory(folder)
  if not names then
    check.fail("cannot list %s", problem)
  end
  ---@cast names string[]
  table.sort(names)
  local paths = {}
  for _, name in ipairs(names) do
    local path = files.join(folder, name)
    if name:find "^[^.].*%.[cC][lL]$" and core.stat(path) ~= "directory" then
      paths[#paths + 1] = path
    end
  end
  return paths
end

return parts
