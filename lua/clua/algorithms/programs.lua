--- Builds the programs of kernels/algorithms, once for each context and variant. A file has
--- only kernels that are launched together, since most drivers compile all of a program at once.
local check = require "clua.check"
local core = require "clua.core"
local generated = require "clua.array.generated"
local sources = require "clua.program.sources"
local traits_of = require("clua.traits").of

local programs = {}

--- How to build one variant of a file.
---@class clua.Recipe
---@field defines? table<string, string|number|boolean>
---@field prelude? string

--- Gives nothing if groups of that size would need more local memory than there is.
---@alias clua.Describe fun(traits: clua.Traits, group: integer, ...: any): clua.Recipe?

--- A built variant: its defines, and `run`.
---@class clua.Algorithm
---@field program clua.Program
---@field GROUP integer
---@field [string] any
local Algorithm = {}
Algorithm.__index = Algorithm

--- Launches whole groups, with at least `items` items in all.
---@param name string
---@param items integer
---@param ... any
function Algorithm:run(name, items, ...)
  self.program[name](items + -items % self.GROUP, ...)
end

--- Drivers keep a little of a group's local memory, and pad between its arrays.
local RESERVED_BYTES = 64

--- The bytes of local memory that a kernel's own arrays may take.
---@param traits clua.Traits
---@return integer
function programs.local_room(traits)
  return traits.local_memory_size - RESERVED_BYTES
end

---@type table<clua.Context, table<string, clua.Algorithm|false>>
local built_in = setmetatable({}, { __mode = "k" })

--- A shipped file, under its own name in logs and reports.
---@param file string
---@return string
function programs.text(file)
  local path = "algorithms/" .. file
  return sources.line_directive(path, 1) .. core.shipped_kernel(path)
end

---@param context clua.Context
---@param file string
---@param recipe clua.Recipe
---@param group integer
---@return clua.Algorithm
local function build(context, file, recipe, group)
  local traits, defines = traits_of(context), recipe.defines or {}
  defines.GROUP, defines.ON_CPU = group, traits.likes_long_runs and 1 or 0
  defines.STEERS_CACHE, defines.HAS_WARPS = traits.steers_cache, traits.has_warps and group >= 32
  defines.HAS_DOUBLE = traits.has_double
  defines.GROUPS_ARE_LOOPS = traits.is_cpu and not traits.likes_long_runs
  local source = { programs.text "common.h", recipe.prelude or "", programs.text(file) }
  -- Oclgrind cannot run a function that returns a struct, once that is inlined.
  defines.SIMULATED = traits.is_simulator
  local options = generated.options(context) .. (defines.SIMULATED and " -cl-opt-disable" or "")
  local program = context:program { source = source, defines = defines, options = options }
  require("clua.program").sources_of(program).is_own = true
  defines.program = program --[[@as any]]
  return setmetatable(defines, Algorithm) --[[@as clua.Algorithm]]
end

--- What the driver says of the built kernels.
---@param program clua.Program
---@return number most_items that a group of each can have
---@return integer local_bytes that the largest needs
local function demands_of(program)
  local most_items, local_bytes = math.huge, 0
  for _, name in ipairs(program:kernels()) do
    most_items = math.min(most_items, program[name].work_group_size)
    local_bytes = math.max(local_bytes, program[name].local_mem_size)
  end
  return most_items, local_bytes
end

---@param most_items number
---@return integer items a power of two, or 0
local function group_within(most_items)
  local group = 256
  while group > most_items do
    group = group // 2
  end
  return group
end

--- On a CPU a group is one item, which works through a run of memory.
---@param context clua.Context
---@return integer items a power of two, which no program's groups exceed
function programs.largest_group(context)
  local traits = traits_of(context)
  local most_items = math.min(traits.max_group_size, context.device.max_work_item_sizes[1])
  return traits.likes_long_runs and 1 or group_within(most_items)
end

--- A kernel that needs many registers may not run in groups as large as the device allows, and a
--- driver may add local memory of its own. So the group, or the memory, shrinks until it fits.
---@param context clua.Context
---@param file string
---@param describe clua.Describe
---@param ... any for `describe`
---@return clua.Algorithm|false
local function build_largest(context, file, describe, ...)
  local traits, group = traits_of(context), programs.largest_group(context)
  local target = setmetatable({}, { __index = traits })
  while group >= 1 and target.local_memory_size > 0 do
    local recipe, most_items, local_bytes = describe(target, group, ...), group // 2, 0
    local algorithm = recipe and build(context, file, recipe, group)
    if algorithm then
      most_items, local_bytes = demands_of(algorithm.program)
    end
    if most_items < group then
      group = group_within(most_items)
    elseif local_bytes > traits.local_memory_size then
      target.local_memory_size = target.local_memory_size // 2
    else
      return algorithm --[[@as clua.Algorithm]]
    end
  end
  return false
end

---@param context clua.Context
---@param file string
---@param variant string tells apart the recipes of one file
---@param describe clua.Describe
---@param ... any for `describe`
---@return clua.Algorithm|false algorithm false if the device has no room for it
function programs.find(context, file, variant, describe, ...)
  built_in[context] = built_in[context] or {}
  local built, key = built_in[context], file .. variant
  if built[key] == nil then
    built[key] = build_largest(context, file, describe, ...)
  end
  return built[key]
end

--- The same, for a file that fits the 1 KiB of local memory that every device has.
---@param context clua.Context
---@param file string
---@param ... any
---@return clua.Algorithm
function programs.get(context, file, ...)
  return programs.find(context, file, ...)
    or check.fail("%s has too little local memory for %s", context.device.name, file)
end

---@param count integer
---@param size integer
---@return integer pieces of `size` that cover `count`
function programs.pieces(count, size)
  return (count + size - 1) // size
end

return programs
