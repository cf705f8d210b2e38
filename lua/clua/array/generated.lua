--- Builds the kernel of a plan that the C side has not met in this context.
local build = require "clua.program.build"
local check = require "clua.check"
local codegen = require "clua.codegen"
local core = require "clua.core"

local generated = {}

--- Set to give a device the other kind's kernels, which is how both are tested on one machine.
local STYLE = os.getenv "CLUA_KERNEL_STYLE"

---@param device clua.Device
---@return clua.Target
function generated.target(device)
  return {
    is_cpu = (STYLE or device.type) == "cpu",
    is_simulator = device.platform == "Oclgrind",
    max_group = device.max_work_group_size,
  }
end

---@param context clua.Context
---@param key integer[]
---@return string
function generated.source(context, key)
  return (codegen.generate(key, generated.target(context.device)))
end

--- By default OpenCL lets `6 / 3` be a little under 2, which `//` would turn into 1.
---@param device clua.Device
---@return string
function generated.options(device)
  local exact = device.single_fp_config.correctly_rounded_divide_sqrt
  return exact and "-w -cl-fp32-correctly-rounded-divide-sqrt" or "-w"
end

---@param context clua.Context
---@param key integer[]
---@return clua.Executable
---@return integer width
---@return integer group
---@return integer span
function generated.build(context, key)
  local target = generated.target(context.device)
  while true do
    local source, width, group, span = codegen.generate(key, target)
    local sources = {
      units = { source },
      headers = {},
      header_names = {},
      options = generated.options(context.device),
      complete = true,
    }
    local executable, log, status = build.cached(context, sources)
    if not executable then
      check.fail("cannot build the kernel of an array expression (%s):\n%s", status, log)
    end
    -- A kernel that needs many registers may not run in groups as large as the device allows.
    target.max_group = group == 1 and 1
      or core.kernel(executable, "fused", { name = "", signature = "", parameters = {} }).work_group_size
    if group <= target.max_group then
      ---@cast executable clua.Executable
      return executable, width, group, span
    end
  end
end

return generated
