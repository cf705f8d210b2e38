--- Builds the programs of kernels/algorithms, once for each context and variant.
local core = require "clua.core"
local generated = require "clua.array.generated"
local sources = require "clua.program.sources"
local traits_of = require("clua.traits").of

local programs = {}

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

---@type table<clua.Context, table<string, clua.Algorithm>>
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
  local source = { programs.text "common.h", recipe.prelude or "", programs.text(file) }
  -- Oclgrind cannot run a function that returns a struct, once that is inlined.
  defines.SIMULATED = traits.is_simulator
  local options = generated.options(context) .. (defines.SIMULATED and " -cl-opt-disable" or "")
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
  built_in[context] = built_in[context] or {}
  local traits, built, key = traits_of(context), built_in[context], file .. variant
  local group = traits.likes_long_runs and 1 or 256
  while not built[key] do
    local algorithm = group <= traits.max_group_size
      and build(context, file, describe(traits, group, ...), group)
    built[key] = algorithm and fits(algorithm) and algorithm or nil
    group = group // 2
  end
  return built[key]
end

---@param count integer
---@param size integer
---@return integer pieces of `size` that cover `count`
function programs.pieces(count, size)
  return (count + size - 1) // size
end

return programs
