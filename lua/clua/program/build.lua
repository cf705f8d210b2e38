--- From gathered sources to an executable, through the cache.
local cache = require "clua.program.cache"
local catalog = require "clua.program.catalog"
local check = require "clua.check"
local core = require "clua.core"
local traits = require "clua.traits"

local build = {}

--- May add to the catalog of what has been built.
---@alias clua.BeforeStoring fun(context: clua.Context, sources: clua.Sources, built: clua.Executable)

local ARGUMENT_INFO = "-cl-kernel-arg-info"

--- How often the program has been built, its log, its catalog and its binary, of which the last two
--- may be empty. This is part of the key, so no other layout is ever read.
local ENTRY = "<I4s4s4s4"

--- Where binaries are slow, asking for one compiles every kernel, and the driver's own cache already
--- spares most of a build. So a program earns its binary by one use for this many kernels.
local KERNELS_PER_USE = 4

--- What a compiler is, and all that it tells a program about the device.
local DEVICE_FIELDS = {
  "name",
  "vendor",
  "version",
  "driver_version",
  "platform",
  "platform_version",
  "profile",
  "opencl_c_version",
  "opencl_c_features",
  "extensions",
  "address_bits",
  "endian_little",
  "image_support",
  "single_fp_config",
  "max_work_group_size",
  "local_mem_size",
}

--- Variables through which drivers take more options.
local DRIVER_SETTINGS = {
  "POCL_EXTRA_BUILD_FLAGS",
  "POCL_WORK_GROUP_METHOD",
  "POCL_KERNELLIB_NAME",
  "POCL_LLVM_CPU_NAME",
  "OCLGRIND_BUILD_OPTIONS",
  "CL_CONFIG_CPU_TARGET_ARCH",
  "CL_CONFIG_CPU_VECTORIZER_MODE",
  "CL_CONFIG_USE_VECTORIZER",
  "CL_CONFIG_USE_FAST_RELAXED_MATH",
  "AMD_OCL_BUILD_OPTIONS",
  "AMD_OCL_BUILD_OPTIONS_APPEND",
  "AMD_OCL_LINK_OPTIONS",
  "AMD_OCL_LINK_OPTIONS_APPEND",
  "CLOVER_EXTRA_BUILD_OPTIONS",
  "RUSTICL_FEATURES",
}

---@param value any the answer to a query
---@return string
local function spell(value)
  if type(value) ~= "table" then
    return tostring(value)
  end
  local parts = {}
  for key, each in pairs(value) do
    parts[#parts + 1] = key .. "=" .. spell(each)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, " ") .. "}"
end

---@type table<clua.Device, string>
local identities = setmetatable({}, { __mode = "k" })

---@param device clua.Device
---@return string
local function identity_of(device)
  if not identities[device] then
    local parts = { core.version, ENTRY }
    for _, name in ipairs(DEVICE_FIELDS) do
      parts[#parts + 1] = spell(device[name])
    end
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

---@param context clua.Context
---@param executable clua.Executable
---@param log string
---@param uses integer before this one
---@return string
local function entry_for(context, executable, log, uses)
  local kernels = #check.sorted_keys(catalog.of(executable).driver_names)
  local is_worth_it = not traits.of(context).binaries_are_slow or kernels <= uses * KERNELS_PER_USE
  return ENTRY:pack(
    uses + 1,
    log,
    catalog.pack(executable),
    is_worth_it and executable:binary() or ""
  )
end

---@param context clua.Context
---@param sources clua.Sources
---@param before_storing? clua.BeforeStoring
---@return clua.Executable|false
---@return string log
---@return string status
local function load_or_build(context, sources, before_storing)
  local key = cache.folder() and build.key(context, sources)
  if not key then
    return build.from_source(context, sources)
  end
  local entry, existed = cache.get(key)
  local uses, old_log, kernels, binary = existed and 1 or 0, "", "", ""
  if entry then
    uses, old_log, kernels, binary = ENTRY:unpack(entry)
  end
  if binary ~= "" then
    local executable, _, status = core.load_binary(context, binary, ARGUMENT_INFO)
    if executable then
      catalog.restore(executable, kernels)
      core.count_cache_hit(context)
      return executable, old_log, status
    end
  end
  local executable, log, status = build.from_source(context, sources)
  if not executable then
    return executable, log, status
  end
  entry = ENTRY:pack(uses + 1, "", "", "")
  if uses > 0 or not traits.of(context).binaries_are_slow then
    if kernels ~= "" then
      catalog.restore(executable, kernels)
    end
    if before_storing then
      before_storing(context, sources, executable)
    end
    local is_whole, whole = pcall(entry_for, context, executable, log, uses)
    entry = is_whole and whole or entry
  end
  cache.put(key, entry)
  return executable, log, status
end

---@param context clua.Context
---@param sources clua.Sources
---@param before_storing? clua.BeforeStoring
---@return clua.Executable|false
---@return string log
---@return string status
function build.cached(context, sources, before_storing)
  local start = core.clock()
  local executable, log, status = load_or_build(context, sources, before_storing)
  core.profile_build(sources.name or "generated", start)
  return executable, log, status
end

return build
