--- What clua knows about a context's device. src/runtime/traits.h lists and explains the traits.
local core = require "clua.core"

local traits = {}

---@class clua.Traits
---@field compute_units integer
---@field alignment integer
---@field max_group_size integer
---@field memory_size integer
---@field max_allocation integer
---@field local_memory_size integer
---@field sorts_in_cache integer
---@field cache_size integer
---@field max_constant_size integer
---@field is_cpu boolean
---@field is_remote boolean
---@field is_simulator boolean
---@field shares_memory boolean
---@field has_out_of_order boolean
---@field has_double boolean
---@field has_long_atomics boolean
---@field has_subnormals boolean
---@field divides_exactly boolean
---@field likes_long_runs boolean
---@field has_warps boolean
---@field groups_may_wait boolean
---@field runs_items_in_turn boolean
---@field steers_cache boolean
---@field header_is_slow boolean
---@field binaries_are_slow boolean
---@field links_are_slow boolean
---@field link_drops_argument_info boolean
---@field needs_parameters boolean
---@field takes_no_headers boolean
---@field private_memory_on_stack boolean
---@field math_mixes_lanes boolean
---@field vectorizer_crashes boolean
---@field miscompiles_fft boolean

---@type table<clua.Context|clua.Device, clua.Traits>
local known = setmetatable({}, { __mode = "k" })

--- The table is shared, so do not change it. A device's traits lack a context's overrides.
---@param subject clua.Context|clua.Device
---@return clua.Traits
function traits.of(subject)
  known[subject] = known[subject] or core.traits(subject)
  return known[subject]
end

--- Makes a context act like one on another device, which is how one machine tests them all.
---@param context clua.Context whose kernels, if it has built any, stay as they are
---@param changes table<string, boolean|integer>
---@return clua.Context
function traits.override(context, changes)
  core.override_traits(context, changes)
  known[context] = nil
  return context
end

return traits
