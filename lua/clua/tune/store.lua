--- The file of winners.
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
    return assert(NOT_FINITE[value["$float"]] or tonumber(value["$float"]))
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = with_floats_restored(item)
  end
  return copy
end

local EXACT_NUMBER = {
  __tojson = function(number)
    return (numbers.format(number[1]):gsub("inf", "1e999"))
  end,
}

--- A copy that dkjson writes whole, and with its keys in order, so that the file changes no more
--- than its contents do. Left alone it rounds numbers to 14 digits, and takes {n = 2} for a list.
---@param value any
---@return any
local function for_writing(value)
  if type(value) == "number" then
    return setmetatable({ value }, EXACT_NUMBER)
  elseif type(value) ~= "table" or value == json.null then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = for_writing(item)
  end
  local json_type = (getmetatable(value) or {}).__jsontype
  return setmetatable(copy, { __jsontype = json_type, __jsonorder = check.sorted_keys(copy) })
end

---@param value any
---@return boolean
local function is_object(value)
  return type(value) == "table" and value ~= json.null and value[1] == nil
end

--- An empty file is a store without results, which is how taking the lock makes a new one.
---@param path string
---@param text string
---@return table
local function parse(path, text)
  if text == "" then
    return { format = FORMAT, version = VERSION, kernels = {} }
  end
  local decoded, contents, stop, problem = pcall(json.decode, text, 1, json.null)
  if decoded and not problem and text:find("%S", stop) then
    problem = "there is more text after its end"
  end
  if not decoded or problem or not is_object(contents) or contents.format ~= FORMAT then
    local detail = problem and ": " .. problem or ""
    check.fail("%s is damaged, or is no file of tuning results%s", path, detail)
  elseif type(contents.version) ~= "number" then
    local found = contents.version == nil and "none" or json.encode(contents.version)
    check.fail('%s is damaged: "version" must be a number without quotes, got %s', path, found)
  elseif contents.version ~= VERSION then
    check.fail(
      "%s has format version %s, and this clua reads version %d",
      path,
      contents.version,
      VERSION
    )
  elseif not is_object(contents.kernels) then
    check.fail('%s is damaged: "kernels" must be an object', path)
  end
  return contents
end

--- The lock lasts until the file is closed. Readers take one too, because a file that cannot be
--- renamed is overwritten.
---@param path string
---@param mode "read"|"write"
---@return file*
local function lock(path, mode)
  if (core.stat(path) or "file") ~= "file" then
    check.fail("%s is no regular file, so it cannot hold tuning results", path)
  end
  local file, problem = core.lock_file(path, mode)
  return file
    or check.fail("cannot %s tuning results: %s", mode == "read" and mode or "store", problem)
end

---@param path string
---@param file file*
---@param name string
---@return table contents
---@return table by_device the entries of this name, as a part of the contents
local function read(path, file, name)
  local text, problem = file:read "a"
  local contents = parse(path, text or check.fail("cannot read %s: %s", path, problem))
  contents.kernels[name] = contents.kernels[name] or {}
  if not is_object(contents.kernels[name]) then
    check.fail("%s is damaged at '%s'", path, name)
  end
  return contents, contents.kernels[name]
end

--- Raises now what would otherwise stop the result from being saved after the search.
---@param path string
---@param name string
function store.prepare(path, name)
  if core.stat(path) then
    local file <close> = lock(path, "write")
    read(path, file, name)
    return
  end
  local made, problem = files.make_folder(files.folder_of(path))
  if not made then
    check.fail("cannot store tuning results: %s", problem)
  end
end

---@class clua.Winner: clua.Choices
---@field program clua.ProgramDescription
---@field fingerprint? string of the code that was verified; clua 0.1.0 stored none
---@field kernel string
---@field seconds number

--- Changes one entry, and leaves all else as it is, whatever other processes save meanwhile.
---@param path string
---@param name string
---@param device clua.Device
---@param winner clua.Winner
function store.save(path, name, device, winner)
  local entry = with_floats_tagged(winner)
  entry.seconds, entry.driver = winner.seconds, device.driver_version
  local file <close> = lock(path, "write")
  local contents, by_device = read(path, file, name)
  by_device[device.name] = entry
  local text = json.encode(for_writing(contents), { indent = true }) --[[@as string]]
  local written, problem = files.replace(path, text, "\n")
  if not written then
    check.fail("cannot store tuning results: %s", problem)
  end
end

---@param path string
---@param name string
---@param device clua.Device
---@return clua.Winner
function store.load(path, name, device)
  local entry
  if core.stat(path) then
    local file <close> = lock(path, "read")
    entry = select(2, read(path, file, name))[device.name]
  end
  if entry == nil then
    check.fail("%s has no result for '%s' on %s: run cl.tune there first", path, name, device.name)
  end
  local is_valid = is_object(entry)
    and is_object(entry.program)
    and is_object(entry.parameters)
    and (entry.values == nil or is_object(entry.values))
    and (entry.options == nil or type(entry.options) == "string")
    and type(entry.kernel) == "string"
  local is_restored, winner = pcall(with_floats_restored, entry)
  return is_valid and is_restored and winner or check.fail("%s is damaged at '%s'", path, name)
end

return store
