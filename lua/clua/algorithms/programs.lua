--- Builds the programs of kernels/algorithms, once for each context and variant.
local core = require "clua.core"
local generated = require "clua.array.generated"
local sources = require "clua.program.sources"

local programs = {}

--- What the algorithms need to know of a device.
---@class clua.Traits: clua.Target
---@field units integer
---@field local_bytes integer
---@field bucket_bytes integer what a CPU core sorts within its cache
---@field has_warps boolean each 32 items run together, and kernels may use PTX
---@field groups_may_wait boolean a group that has started keeps running while others wait for it
---@field steers_cache boolean kernels may use Clang's built-ins for the cache
---@field is_simulated boolean
---@field built table<string, clua.Algorithm>

--- How to build one variant of a file.
---@class clua.Recipe
---@field defines? table<string, string|number|boolean>
---@field prelude? string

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

---@type table<clua.Context, clua.Traits>
local known = setmetatable({}, { __mode = "k" })

---@param context clua.Context
---@return clua.Traits
function programs.traits(context)
  if not known[context] then
    local device = context.device
    local traits = generated.target(device) --[[@as clua.Traits]]
    local has_threads = device.platform == "Portable Computing Language" and device.type == "cpu"
    traits.units, traits.local_bytes = device.max_compute_units, device.local_mem_size
    traits.is_simulated = device.platform == "Oclgrind"
    traits.has_warps = device.platform == "NVIDIA CUDA"
    traits.groups_may_wait, traits.steers_cache = traits.has_warps or has_threads, has_threads
    traits.bucket_bytes, traits.built = 1 << 17, {}
    known[context] = traits
  end
  return known[context]
end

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
  local traits, defines = programs.traits(context), recipe.defines or {}
  defines.GROUP, defines.ON_CPU = group, traits.is_cpu and 1 or 0
  defines.STEERS_CACHE, defines.HAS_WARPS = traits.steers_cache, traits.has_warps and group >= 32
  local source = { programs.text "common.h", recipe.prelude or "", programs.text(file) }
  -- Oclgrind cannot run a function that returns a struct, once that is inlined.
  defines.SIMULATED = traits.is_simulated
  local options = generated.options(context.device)
    .. (defines.SIMULATED and " -cl-opt-disable" or "")
  local program = context:program { source = source, defines = defines, options = options }
  defines.program = program --[[@as any]]
  return setmetatable(defines, Algorithm) --[[@as clua.Algorithm]]
end

--- A kernel that needs many registers may not run in groups as large as the device allows.
---@param algorithm clua.Algorithm
---@return boolean
local function fits(algorithm)
  for _, name in ipairs(algorithm.GROUP > 1 and algorithm.program:kernels() or {}) do
    if algorithm.program[name].work_group_size < algorithm.GROUP then
      return false
    end
  end
  return true
end

--- On a CPU a group is one item, which works through a run of memory.
---@param context clua.Context
---@param file string
---@param variant string tells apart the recipes of one file
---@param describe fun(traits: clua.Traits, group: integer, ...: any): clua.Recipe
---@param ... any for `describe`
---@return clua.Algorithm
function programs.get(context, file, variant, describe, ...)
  local traits, key = programs.traits(context), file .. variant
  local group = traits.is_cpu and 1 or 256
  while not traits.built[key] do
    local algorithm = group <= traits.max_group
      and build(context, file, describe(traits, group, ...), group)
    traits.built[key] = algorithm and fits(algorithm) and algorithm or nil
    group = group // 2
  end
  return traits.built[key]
end

---@param count integer
---@param size integer
---@return integer pieces of `size` that cover `count`
function programs.pieces(count, size)
  return (count + size - 1) // size
end

return programs
