--- The file of winners, and beside it the journal of a search that has not ended.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local json = require "dkjson"
local numbers = require "clua.numbers"

local store = {}

local FORMAT, VERSION = "clua-tuning", 1

--- JSON has one kind of number, and a define's `2.0` is not its `2`: a float is stored as
--- {"$float": "2.0"}.
---@param value any
---@return any
local function with_floats_tagged(value)
  if math.type(value) == "float" then
    return { ["$float"] = numbers.format(value) }
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = with_floats_tagged(item)
  end
  return copy
end

local NOT_FINITE = { inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0 }

---@param value any
---@return any
local function with_floats_restored(value)
  if type(value) ~= "table" then
    return value
  elseif value["$float"] then
    return NOT_FINITE[value["$float"]] or tonumber(value["$float"])
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = with_floats_restored(item)
  end
  return copy
end

--- Keys in order, so that the file changes no more than its contents do.
---@param value any
---@return any
local function in_order(value)
  if type(value) ~= "table" then
    return value
  end
  for _, item in pairs(value) do
    in_order(item)
  end
  return value[1] == nil and setmetatable(value, { __jsonorder = check.sorted_keys(value) })
    or value
end

---@param path string
---@return table
local function read(path)
  if not core.stat(path) then
    return { format = FORMAT, version = VERSION, kernels = {} }
  end
  local text, problem = files.read(path)
  local decoded, contents = pcall(json.decode, text or check.fail("cannot read %s", problem))
  if
    not decoded
    or type(contents) ~= "table"
    or contents.format ~= FORMAT
    or type(contents.kernels) ~= "table"
  then
    return check.fail("%s is damaged, or is no file of tuning results", path)
  elseif contents.version ~= VERSION then
    check.fail(
      "%s has format version %s, and this clua reads version %d",
      path,
      contents.version,
      VERSION
    )
  end
  return contents
end

--- Raises now what would otherwise stop the result from being saved after the search.
---@param path string
function store.prepare(path)
  read(path)
  local made, problem = files.make_folder(files.folder_of(path))
  return made or check.fail("cannot store tuning results: %s", problem)
end

---@class clua.Winner
---@field program clua.ProgramDescription
---@field kernel string
---@field parameters table<string, any>
---@field seconds number

---@param path string
---@param name string
---@param device clua.Device
---@param winner clua.Winner
function store.save(path, name, device, winner)
  local contents = read(path)
  contents.kernels[name] = contents.kernels[name] or {}
  local entry = with_floats_tagged(winner)
  entry.seconds, entry.driver = winner.seconds, device.driver_version
  contents.kernels[name][device.name] = entry
  local written, problem =
    files.replace(path, json.encode(in_order(contents), { indent = true }), "\n")
  return written or check.fail("cannot store tuning results: %s", problem)
end

---@param path string
---@param name string
---@param device clua.Device
---@return clua.Winner
function store.load(path, name, device)
  local by_device = read(path).kernels[name]
  local winner = type(by_device) == "table" and with_floats_restored(by_device[device.name])
  if not winner then
    return check.fail(
      "%s has no result for '%s' on %s: run cl.tune there first",
      path,
      name,
      device.name
    )
  elseif
    type(winner) ~= "table"
    or type(winner.program) ~= "table"
    or type(winner.parameters) ~= "table"
  then
    check.fail("%s is damaged at '%s'", path, name)
  end
  return winner
end

---@class clua.Journal
---@field outcomes table<string, { seconds?: number, problem?: string }> of earlier runs, by label
---@field file file*
---@field path string
local Journal = {}
Journal.__index = Journal

--- A line of JSON for each start and each outcome. One start without an outcome may have been
--- Ctrl-C; two mean that the candidate takes the process down.
---@param path string of the store
---@param job string changes whenever earlier outcomes no longer hold
---@return clua.Journal
function store.journal(path, job)
  local self, starts =
    setmetatable({ outcomes = {}, path = ("%s.%s.journal"):format(path, job:sub(1, 12)) }, Journal),
    {}
  for line in (files.read(self.path) or ""):gmatch "[^\n]+" do
    local entry = json.decode(line)
    if type(entry) == "table" and entry.started then
      starts[entry.started] = (starts[entry.started] or 0) + 1
      self.outcomes[entry.started] = starts[entry.started] > 1
          and { problem = "it crashed or hung twice" }
        or nil
    elseif type(entry) == "table" and entry.label then
      self.outcomes[entry.label] = { seconds = entry.seconds, problem = entry.problem }
    end
  end
  local file, problem = io.open(self.path, "a")
  self.file = file or check.fail("cannot store tuning results: %s", problem)
  return self
end

---@param entry table
function Journal:add(entry)
  self.file:write("\n", json.encode(entry) --[[@as string]]) -- after a line that may be cut short
  self.file:flush()
end

function Journal:remove()
  os.remove(self.path)
end

function Journal:__close()
  self.file:close()
end

return store
