--- Which spec files have read something that has changed since.
local core = require "clua.core"

local changes = {}

--- A path that was read, a path that was written, or the news that a file has left state behind.
---@class clua.InputMessage
---@field kind "input"
---@field reader? string a spec file; nil for the helper
---@field path? string
---@field stamp? string
---@field written? string
---@field outlives_file? boolean

---@alias clua.Stamps table<string, string> by path

---@class clua.Changes
---@field of_files table<string, clua.Stamps> by spec file
---@field of_workers clua.Stamps of what stays loaded from one file to the next
---@field written table<string, true> the real paths that this round's specs wrote
---@field existed table<string, true> the paths that were known to be there before this round
local Changes = {}
Changes.__index = Changes

local MISSING = "missing"

--- Text that differs once the path has changed. A folder counts by its kernels, because editors and
--- specs put other files there.
---@param path string
---@return string
function changes.stamp(path)
  local kind, size, time = core.stat(path)
  if kind == "file" then
    return ("%d %a"):format(size, time)
  elseif kind ~= "directory" then
    return kind or MISSING
  end
  local kernels = {}
  for _, name in ipairs(core.list_directory(path) or {}) do
    if name:find "^[^.].*%.[cC][lL]$" then
      kernels[#kernels + 1] = name
    end
  end
  table.sort(kernels)
  return "/" .. table.concat(kernels, "/")
end

---@return clua.Changes
function changes.new()
  return setmetatable({ of_files = {}, of_workers = {}, written = {}, existed = {} }, Changes)
end

--- Every path that is watched, with the stamps that hold it.
---@return fun(): string?, clua.Stamps
function Changes:each()
  return coroutine.wrap(function()
    for path in pairs(self.of_workers) do
      coroutine.yield(path, self.of_workers)
    end
    for _, stamps in pairs(self.of_files) do
      for path in pairs(stamps) do
        coroutine.yield(path, stamps)
      end
    end
  end)
end

--- Forgets what these spec files read the last time.
---@param names string[]
function Changes:start_round(names)
  self.written, self.existed = {}, {}
  for path, stamps in self:each() do
    if stamps[path] ~= MISSING then
      self.existed[path] = true
    end
  end
  for _, name in ipairs(names) do
    self.of_files[name] = { [name] = changes.stamp(name) }
  end
end

--- The first stamp is kept, so that a save between two readings counts.
---@param message clua.InputMessage
function Changes:take(message)
  local stamps = self.of_workers
  if message.reader then
    stamps = self.of_files[message.reader] or {}
    self.of_files[message.reader] = stamps
  end
  if message.written then
    self.written[message.written] = true
  elseif message.outlives_file then
    for path, stamp in pairs(stamps) do
      self.of_workers[path] = self.of_workers[path] or stamp
    end
  else
    stamps[message.path] = stamps[message.path] or message.stamp
  end
end

--- What the specs wrote, and scratch files that came and went, must not start another round.
function Changes:end_round()
  for path, stamps in self:each() do
    local real = core.real_path(path)
    if self.written[real] or not (real or self.existed[path]) then
      stamps[path] = changes.stamp(path)
    end
  end
end

---@return clua.Stamps changed what each path that has changed is like now
---@return table<string, true> readers the spec files that read any of them
---@return boolean concerns_workers
function Changes:find()
  local now, changed, readers = {}, {}, {}
  local function has_changed(stamps)
    local found = false
    for path, stamp in pairs(stamps) do
      now[path] = now[path] or changes.stamp(path)
      if now[path] ~= stamp then
        changed[path], found = now[path], true
      end
    end
    return found
  end
  for name, stamps in pairs(self.of_files) do
    readers[name] = has_changed(stamps) or nil
  end
  return changed, readers, has_changed(self.of_workers)
end

return changes
