--- From gathered sources to an executable, through the cache.
local cache = require "clua.program.cache"
local core = require "clua.core"
local tokens = require "clua.program.tokens"

local build = {}

---@param log string
---@param unit string
---@param sources clua.Sources
---@return string
local function relocated(log, unit, sources)
  return log:find "%S" and require("clua.program.log").relocate(log, unit, sources) or ""
end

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

---@param context clua.Context
---@param sources clua.Sources
---@param options string
---@return clua.Executable|false
---@return string log
---@return string status
local function compile_and_link(context, sources, options)
  local headers, objects, logs = {}, {}, {}
  for index, text in ipairs(sources.headers) do
    headers[index] = core.header(context, text)
  end
  -- A driver's own cache may look at the main text alone.
  local stamp = ("// %s\n"):format(core.hash(table.concat(sources.headers, "\0")))
  for index, text in ipairs(sources.units) do
    local object, log, status =
      core.compile(context, stamp .. text, options, headers, sources.header_names)
    log = relocated(log, stamp .. text, sources)
    if not object then
      return false, log, status
    end
    objects[index], logs[index] = object, log
  end
  local executable, log, status = core.link(context, objects, build.link_options(context))
  return executable, table.concat(logs) .. relocated(log, "", sources), status
end

--- PoCL drops the argument names at link time unless it is told again.
---@param context clua.Context
---@return string
function build.link_options(context)
  return context.device.platform == "Portable Computing Language" and ARGUMENT_INFO or ""
end

---@param context clua.Context
---@param sources clua.Sources
---@return clua.Executable|false
---@return string log
---@return string status
local function build_as_is(context, sources)
  if #sources.headers > 0 and context.device.version:find "pocl%-remote" then
    sources = require("clua.program.inline").headers(sources)
  end
  local options = ARGUMENT_INFO .. " " .. sources.options
  if #sources.units == 1 and #sources.headers == 0 then
    local executable, log, status = core.build(context, sources.units[1], options)
    return executable, relocated(log, sources.units[1], sources), status
  end
  return compile_and_link(context, sources, options)
end

build.HIDDEN_PARAMETER = "clua_unused"

local ENDS_HEAD = { [";"] = true, ["{"] = true, ["}"] = true, ["#"] = true }

--- Gives the hidden parameter to each kernel that is declared with none.
---@param text string
---@return string
function build.pad_kernels(text)
  local list, edits, in_head = tokens.list(text), {}, false
  for index, token in ipairs(list) do
    if token.text == "kernel" or token.text == "__kernel" or ENDS_HEAD[token.text] then
      in_head = not ENDS_HEAD[token.text]
    elseif in_head and token.text == ")" then
      local open = list[index - 1].text == "void" and index - 2 or index - 1
      if open > 2 and list[open].text == "(" and tokens.is_word(list[open - 1].text) then
        local parameter = ("(int %s)"):format(build.HIDDEN_PARAMETER)
        edits[#edits + 1] = { from = list[open].from, to = token.to, text = parameter }
        in_head = false
      end
    end
  end
  return tokens.edit(text, edits)
end

--- NVIDIA's compiler writes invalid assembly for the argument info of a kernel with no parameters,
--- so each such kernel gets one, which signatures leave out.
---@param context clua.Context
---@param sources clua.Sources
---@return clua.Executable|false
---@return string log
---@return string status
function build.from_source(context, sources)
  local executable, log, status = build_as_is(context, sources)
  if executable or not log:find "Parsing error near '}'" then
    return executable, log, status
  end
  local padded = setmetatable({ units = {}, headers = {} }, { __index = sources })
  for _, part in ipairs { "units", "headers" } do
    for index, text in ipairs(sources[part]) do
      padded[part][index] = build.pad_kernels(text)
    end
  end
  return build_as_is(context, padded)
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
