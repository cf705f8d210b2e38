--- Builds the kernel of a plan that the C side has not met in this context.
local build = require "clua.program.build"
local check = require "clua.check"
local codegen = require "clua.codegen"
local core = require "clua.core"
local plans = require "clua.codegen.plan"
local traits = require "clua.traits"
local types = require "clua.codegen.types"

local generated = {}

---@param context clua.Context
---@param key integer[]
---@return string
function generated.source(context, key)
  return (codegen.generate(key, traits.of(context)))
end

--- The options for any program that holds the code of rules, which tests these macros.
---@param context clua.Context
---@return string
function generated.options(context)
  local target, options = traits.of(context), "-w"
  if target.divides_exactly then
    options = options .. " -cl-fp32-correctly-rounded-divide-sqrt -DCLUA_DIVIDES_EXACTLY"
  end
  if target.math_mixes_lanes then
    options = options .. " -DCLUA_MATH_MIXES_LANES"
  end
  return options
end

--- Rules check their own types, but an assignment or a copy has no rule.
---@param context clua.Context
---@param key integer[]
local function check_types(context, key)
  local plan = plans.decode(key)
  types.check_device_has(context, plan.output.type)
  for _, node in ipairs(plan.nodes) do
    types.check_device_has(context, node.type)
  end
end

---@param context clua.Context
---@param key integer[]
---@return clua.Executable
---@return integer width
---@return integer group
---@return integer span
function generated.build(context, key)
  check_types(context, key)
  local target = setmetatable({}, { __index = traits.of(context) })
  while true do
    local source, width, group, span = codegen.generate(key, target)
    local sources = {
      units = { source },
      headers = {},
      header_names = {},
      options = generated.options(context),
      complete = true,
    }
    local executable, log, status = build.cached(context, sources)
    if not executable then
      check.fail("cannot build the kernel of an array expression (%s):\n%s", status, log)
    end
    ---@cast executable clua.Executable
    -- A kernel that needs many registers may not run in groups as large as the device allows.
    target.max_group_size = group == 1 and 1
      or core.kernel(executable, "fused", { name = "", signature = "", parameters = {} }).work_group_size
    if group <= target.max_group_size then
      ---@cast executable clua.Executable
      return executable, width, group, span
    end
  end
end

return generated
