--- Builds the kernel of a plan that the C side has not met in this context.
local build = require "clua.program.build"
local check = require "clua.check"
local codegen = require "clua.codegen"
local core = require "clua.core"
local traits = require "clua.traits"

local generated = {}

---@param context clua.Context
---@param key integer[]
---@return string
function generated.source(context, key)
  return (codegen.generate(key, traits.of(context)))
end

--- By default OpenCL lets `6 / 3` be a little under 2, which `//` would turn into 1.
---@param context clua.Context
---@return string
function generated.options(context)
  return traits.of(context).divides_exactly and "-w -cl-fp32-correctly-rounded-divide-sqrt" or "-w"
end

---@param context clua.Context
---@param key integer[]
---@return clua.Executable
---@return integer width
---@return integer group
---@return integer span
function generated.build(context, key)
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
