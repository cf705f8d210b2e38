--- A kernel's twin, built: from memory, from the disk cache, or written anew.
local build = require "clua.program.build"
local cache = require "clua.program.cache"
local core = require "clua.core"
local format = require "clua.sanitizer.format"
local literal = require "clua.literal"
local programs = require "clua.program"
local traits = require "clua.traits"

local twins = {}

---@class clua.Twin: clua.TwinSource
---@field kernel clua.Kernel

local HEADERS = { "state", "bounds", "races", "barriers", "images" }

local writer_hash

--- A stored twin is tied to the code that wrote it.
---@return string
local function hash_of_writer()
  if not writer_hash then
    local texts = {}
    for _, name in ipairs(core.module_names) do
      if name:find "^clua%.instrument" or name:find "^clua%.sanitizer" then
        texts[#texts + 1] = core.module_text(name)
      end
    end
    for _, name in ipairs(HEADERS) do
      texts[#texts + 1] = core.shipped_kernel(("sanitizer/%s.h"):format(name))
    end
    writer_hash = core.hash(table.concat(texts))
  end
  return writer_hash
end

--- What the option allows, and the comments. Raises if one of those is wrong.
---@param program clua.Sources
---@return clua.Allowance[]
local function allowances_of(program)
  local list = { table.unpack(program.allow or {}) }
  for _, texts in ipairs { program.units, program.headers } do
    for _, text in ipairs(texts) do
      if text:find("clua:allow", 1, true) then
        require("clua.sanitizer.allow").add_comments(list, text, function(line)
          return require("clua.program.log").place_of(text, line)
        end)
      end
    end
  end
  return list
end

---@param context clua.Context
---@param program clua.Sources
---@param request table
---@param allowed clua.Allowance[]
---@return clua.TwinSource
local function write(context, program, request, allowed)
  request.traits, request.allows =
    traits.of(context), require("clua.sanitizer.allow").test_of(allowed)
  return require("clua.instrument.twin").write(
    require("clua.instrument.clang").read(context, program),
    request
  )
end

---@param context clua.Context
---@param program clua.Sources
---@param request table
---@param allowed clua.Allowance[]
---@param variant string
---@return clua.TwinSource
local function load_or_write(context, program, request, allowed, variant)
  local known, key = traits.of(context), cache.folder() and build.key(context, program)
  local parts = { key or "", hash_of_writer(), request.name, variant }
  for _, trait in ipairs { "is_cpu", "has_warps", "has_long_atomics", "runs_items_in_turn" } do
    parts[#parts + 1] = tostring(known[trait])
  end
  for _, each in ipairs(allowed) do
    parts[#parts + 1] = each.kind .. " " .. each.at
  end
  key = key and core.hash(table.concat(parts, "\0"))
  local stored = key and cache.get(key)
  local source = stored and literal.read(stored) or write(context, program, request, allowed)
  if key and not stored then
    cache.put(key, literal.write(source))
  end
  return source
end

---@param kernel clua.Kernel
---@param source clua.TwinSource
---@return clua.Twin
local function build_twin(kernel, source)
  local executable, log, status = build.cached(kernel.context, {
    units = source.units,
    headers = {},
    header_names = {},
    options = source.options,
    complete = true,
  })
  if not executable then
    error("the driver does not build it with checks: " .. (log:match "error[^\n]*" or status), 0)
  end
  local parameters = { table.unpack(kernel.parameters) }
  table.insert(parameters, { kind = "pointer", subject = "the sanitizer's plan: " })
  table.insert(parameters, { kind = "pointer", writes = true, subject = "the shadow memory: " })
  local private_bytes = programs.private_bytes(kernel)
  local twin = source --[[@as clua.Twin]]
  twin.kernel = core.kernel(executable, format.TWIN_NAME, {
    name = kernel.name,
    signature = kernel.signature,
    parameters = parameters,
    private_bytes = private_bytes
      and private_bytes + (source.has_groups and source.private_bytes or 0),
  })
  twin.units = nil
  return twin
end

--- A twin, or the reason why there is none, for each way in which a kernel has been launched.
---@type table<clua.Kernel, table<string, clua.Twin|string>>
local known = setmetatable({}, { __mode = "k" })

---@param kernel clua.Kernel
---@param aliases table<integer|"shared", integer>
---@param group? integer[]
---@return clua.Twin|string
local function find(kernel, aliases, group)
  local variant = ("%s %s %s"):format(
    table.concat(aliases, ","),
    aliases.shared,
    table.concat(group or {}, ",")
  )
  known[kernel] = known[kernel] or {}
  if not known[kernel][variant] then
    local program = programs.sources_of(kernel.program)
    local request, allowed =
      { name = kernel.name, aliases = aliases, group = group }, allowances_of(program)
    known[kernel][variant] = select(
      2,
      pcall(function()
        if not program.units[1] then
          error("its program has no source", 0)
        end
        return build_twin(kernel, load_or_write(kernel.context, program, request, allowed, variant))
      end)
    )
  end
  return known[kernel][variant]
end

--- The checks take registers, so a GPU's compiler may have to be told the size of the group.
---@param kernel clua.Kernel
---@param aliases table<integer|"shared", integer>
---@param group? integer[]
---@return clua.Twin|string twin or the reason why there is none
function twins.of(kernel, aliases, group)
  local twin = find(kernel, aliases)
  local items = group and group[1] * (group[2] or 1) * (group[3] or 1) or 1
  if type(twin) == "table" and items > twin.kernel.work_group_size then
    return find(kernel, aliases, group)
  end
  return twin
end

return twins
