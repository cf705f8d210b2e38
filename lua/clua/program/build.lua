--- From gathered sources to an executable, through the cache.
local cache = require "clua.program.cache"
local core = require "clua.core"

local build = {}

local ARGUMENT_INFO = "-cl-kernel-arg-info"

--- Variables through which drivers take more options.
local DRIVER_SETTINGS =
  { "POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "OCLGRIND_BUILD_OPTIONS" }

---@type table<clua.Device, string>
local identities = setmetatable({}, { __mode = "k" })

---@param device clua.Device
---@return string
local function identity_of(device)
  if not identities[device] then
    local parts =
      { core.version, device.name, device.version, device.driver_version, device.platform_version }
    for _, name in ipairs(DRIVER_SETTINGS) do
      parts[#parts + 1] = os.getenv(name) or ""
    end
    identities[device] = table.concat(parts, "\0")
  end
  return identities[device]
end

--- No part holds a zero byte, so different programs give different text.
---@param context clua.Context
---@param sources clua.Sources
---@return string? key nil if the program cannot be cached
function build.key(context, sources)
  local parts = {
    identity_of(context.device),
    sources.options,
    #sources.units,
    table.concat(sources.units, "\0"),
    table.concat(sources.headers, "\0"),
  }
  local forces_header = parts[1]:find "%-include" or parts[1]:find "%-imacros"
  return sources.complete and not forces_header and core.hash(table.concat(parts, "\0")) or nil
end

build.HIDDEN_PARAMETER = "clua_unused"

---@param context clua.Context
---@param sources clua.Sources
---@return clua.Executable|false
---@return string log
---@return string status
function build.from_source(context, sources)
  return require("clua.program.compile").from_source(context, sources, build.HIDDEN_PARAMETER)
end

--- Asking PoCL for a binary costs nearly as much as a build, and the binary only holds the
--- work-group sizes that were launched before. So there, a program's first use leaves an empty
--- entry, and its second the binary.
---@param context clua.Context
---@return boolean
local function stores_at_once(context)
  return context.device.platform ~= "Portable Computing Language"
end

---@param context clua.Context
---@param sources clua.Sources
---@return clua.Executable|false
---@return string log
---@return string status
local function load_or_build(context, sources)
  local key = cache.folder() and build.key(context, sources)
  if not key then
    return build.from_source(context, sources)
  end
  local entry, seen = cache.get(key)
  if entry and entry ~= "" then
    local log, binary = ("s4s4"):unpack(entry)
    local executable, _, status = core.load_binary(context, binary, ARGUMENT_INFO)
    if executable then
      core.count_cache_hit(context)
      return executable, log, status
    end
  end
  local executable, log, status = build.from_source(context, sources)
  if executable and (seen or stores_at_once(context)) then
    local has_binary, binary = pcall(executable.binary, executable)
    cache.put(key, has_binary and ("s4s4"):pack(log, binary) or "")
  elseif executable then
    cache.put(key, "")
  end
  return executable, log, status
end

---@param context clua.Context
---@param sources clua.Sources
---@return clua.Executable|false
---@return string log
---@return string status
function build.cached(context, sources)
  local start = core.clock()
  local executable, log, status = load_or_build(context, sources)
  core.profile_build(sources.name or "generated", start)
  return executable, log, status
end

return build
