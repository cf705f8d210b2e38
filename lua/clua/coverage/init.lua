--- Which lines, branches and functions of kernel files this process's launches have reached.
local core = require "clua.core"

local coverage = {}

--- Whether twins count.
coverage.is_on = false

--- How many launches reached each point, by the key that clua.instrument.points gives it.
---@alias clua.Coverage table<string, integer>

---@type clua.Coverage?
local open

---@param total clua.Coverage
---@param part clua.Coverage?
---@return clua.Coverage total
function coverage.merge(total, part)
  for key, count in pairs(part or {}) do
    total[key] = (total[key] or 0) + count
  end
  return total
end

---@param name string
---@return string? real path, unless it names no file, or one of Lua
local function kernel_file(name)
  return core.stat(name) == "file" and not name:find "%.lua$" and core.real_path(name) or nil
end

--- Names each file by its real path. Source that is in no file, or in a Lua file, gets no key.
---@param keys string[]
---@return table<integer, string>
function coverage.resolve(keys)
  local paths, resolved = {}, {}
  for index, key in ipairs(keys) do
    local kind, name, rest = key:match "^(.)\0([^\0]*)(:%d+\0?.*)$"
    if paths[name] == nil then
      paths[name] = kernel_file(name) or false
    end
    resolved[index] = paths[name] and kind .. "\0" .. paths[name] .. rest or nil
  end
  return resolved
end

---@param key string
---@param launches integer
function coverage.count(key, launches)
  open = open or {}
  open[key] = (open[key] or 0) + launches
end

---@param program clua.Sources
---@return boolean
local function has_kernel_file(program)
  for _, texts in ipairs { program.units, program.headers } do
    for name in table.concat(texts):gmatch '#line 1 "([^\n]*)"\n' do
      if kernel_file(require("clua.instrument.clang").unquote(name)) then
        return true
      end
    end
  end
  return false
end

--- Adds all points of a program, so that those which no launch reaches are known.
---@param context clua.Context
---@param program clua.Sources
function coverage.add_program(context, program)
  if not (coverage.is_on and has_kernel_file(program)) then
    return
  end
  local is_read, keys = pcall(
    require("clua.instrument.stored").get,
    context,
    program,
    "points",
    function(parsed)
      return require("clua.instrument.points").of_program(parsed)
    end
  )
  if not is_read then
    coverage.count(("!\0%s: %s"):format(program.name, keys), 1)
    return
  end
  for _, key in pairs(coverage.resolve(keys)) do
    coverage.count(key, 0)
  end
end

--- What has been counted since the last call. A key that starts with "!" says what could not be.
---@return clua.Coverage?
function coverage.take()
  local taken = open
  open = nil
  return taken
end

return coverage
