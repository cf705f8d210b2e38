--- The journal of an unfinished search, which lies beside the store. It has a line of JSON for each
--- start of a candidate and each result, under a key that covers all that the result depends on.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local json = require "dkjson"

local journals = {}

local LONGEST_STEM = 100 -- leaves room in a file's name

---@alias clua.JournalResult { seconds?: number, kernel?: string, problem?: string }

---@class clua.Journal
---@field results table<string, clua.JournalResult> of earlier runs, by key
---@field file file*|false false while another process has it
---@field path string
---@field is_wanted boolean whether it holds anything to go on from
---@field is_running? boolean whether a candidate has started and not finished
local Journal = {}
Journal.__index = Journal

--- Text that differs whenever the value does. A function counts by what it gives, which is the
--- caller's to add. An image counts by its format and size, because a new one has undefined pixels.
---@param value any
---@return string
function journals.key(value)
  local kind = check.kind(value)
  if kind == "array" or kind == "buffer" then
    local form = kind == "array" and journals.key { value.type, value.shape } or ""
    return form .. core.hash(value:bytes())
  elseif kind == "table" then
    local parts = {}
    for index, key in ipairs(check.sorted_keys(value)) do
      parts[index] = journals.key(key) .. "=" .. journals.key(value[key])
    end
    return core.hash(table.concat(parts, ","))
  elseif kind == "number" or kind == "string" then
    return ("%q"):format(value)
  end
  return kind == "function" and kind or tostring(value)
end

--- One start without a result may have been Ctrl-C; two mean that the candidate takes the process
--- down.
---@param file file*
---@return table<string, clua.JournalResult>
---@return boolean is_wanted
local function read(file)
  local results, starts = {}, {}
  for line in file:lines() do
    local _, entry = pcall(json.decode, line)
    if type(entry) == "table" and entry.started then
      starts[entry.started] = (starts[entry.started] or 0) + 1
      if starts[entry.started] > 1 then
        results[entry.started] = { problem = "it crashed or hung twice" }
      end
    elseif type(entry) == "table" and entry.finished then
      starts[entry.finished] = nil
      if type(entry.problem) == "string" or type(entry.seconds) == "number" and entry.kernel then
        results[entry.finished] = entry
      end
    end
  end
  return results, next(results) ~= nil or next(starts) ~= nil
end

--- Hold the result in a <close> variable. One process has the journal at a time, and another that
--- tunes the same name meanwhile goes without.
---@param store string its path
---@param name string
---@param device clua.Device
---@return clua.Journal
function journals.open(store, name, device)
  local stem = files.name_of(store)
  local suffix = (".%s.journal"):format(journals.key({ stem, name, device.name }):sub(1, 12))
  local path = files.join(files.folder_of(store), stem:sub(1, LONGEST_STEM) .. suffix)
  local file, problem = core.lock_file(path, "try")
  if problem then
    check.fail("cannot store tuning results: %s", problem)
  end
  local self = setmetatable({ results = {}, file = file, path = path }, Journal)
  if file then
    self.results, self.is_wanted = read(file)
  end
  return self
end

---@param entry table
function Journal:add(entry)
  if not self.file then
    return
  end
  -- The line before may have been cut short.
  local _, problem = self.file:write("\n", json.encode(entry) --[[@as string]])
  problem = problem or select(2, self.file:flush())
  if problem then
    check.fail("cannot store tuning results: %s: %s", self.path, problem)
  end
end

---@param key string
function Journal:start(key)
  self:add { started = key }
  self.is_running = true
end

---@param key string
---@param result clua.JournalResult empty if the candidate is to be tried again
function Journal:finish(key, result)
  self:add {
    finished = key,
    seconds = result.seconds,
    kernel = result.kernel,
    problem = result.problem,
  }
  self.is_running = false
  self.is_wanted = self.is_wanted or next(result) ~= nil
end

--- Says that the search is complete.
function Journal:discard()
  self.is_wanted = false
end

function Journal:__close()
  if not self.file then
    return
  end
  if not (self.is_wanted or self.is_running) then
    os.remove(self.path) -- while the lock is held, so that it is no other process's
  end
  self.file:close()
end

return journals
