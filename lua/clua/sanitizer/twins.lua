--- A kernel's twin, built: from memory, from the disk cache, or written anew.
local build = require "clua.program.build"
local core = require "clua.core"
local coverage = require "clua.coverage"
local format = require "clua.sanitizer.format"
local programs = require "clua.program"
local stored = require "clua.instrument.stored"
local traits = require "clua.traits"

local twins = {}

---@class clua.Twin: clua.TwinSource
---@field kernel clua.Kernel
---@field counted table<integer, string> those of its points that are in files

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
---@param variant string
---@return clua.TwinSource
local function load_or_write(context, program, request, allowed, variant)
  request.traits, request.counts = traits.of(context), coverage.is_on
  local parts = { "twin", request.name, variant, tostring(request.counts) }
  for _, trait in ipairs {
    "is_cpu",
    "has_warps",
    "has_long_atomics",
    "runs_items_in_turn",
    "vectorizer_crashes",
  } do
    parts[#parts + 1] = tostring(request.traits[trait])
  end
  for _, each in ipairs(allowed) do
    parts[#parts + 1] = each.kind .. " " .. each.at
  end
  return stored.get(context, program, table.concat(parts, "\0"), function(parsed)
    request.allows = require("clua.sanitizer.allow").test_of(allowed)
    return require("clua.instrument.twin").write(parsed, request)
  end)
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
  twin.units, twin.counted = nil, coverage.resolve(source.points)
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
