--- What every process that runs specs adds to busted: each block ends in the mode that it began in,
--- and a spec is not over until its kernels are.
local core = require "clua.core"
local modes = require "clua.launch.modes"

local hooks = {}

local BLOCKS = { file = true, describe = true, it = true, pending = true }

--- Raises what the kernels queued so far did wrong.
local function settle()
  if core.settle_checks() then
    -- Work behind a user event makes this an error, and a later spec may be about to set it.
    pcall(function()
      core.default_context():finish()
    end)
  end
  local faults = core.simulated() and require("clua.testing.oclgrind").new_faults()
  if faults then
    error(faults, 0)
  end
end

--- `observer` hears when a file, a `describe` or a spec is entered and left. That takes in a spec's
--- `before_each` and `after_each`, which busted's own events leave out.
---@param busted table busted's core
---@param observer? fun(moment: "enter"|"leave", element: table)
function hooks.install(busted, observer)
  local safe, entered = busted.safe, {}
  observer = observer or function() end

  local function run_block(descriptor, run, element)
    local _ <close> = modes.checked_scope()
    entered[element] = true
    observer("enter", element)
    local status = safe(descriptor, run, element)
    entered[element] = nil
    observer("leave", element)
    return status
  end

  function busted.safe(descriptor, run, element)
    if BLOCKS[element.descriptor] and not entered[element] then
      return run_block(descriptor, run, element)
    end
    local status = safe(descriptor, run, element)
    if run == element.run then
      status = status:success() and safe(descriptor, settle, element) or status
      repeat -- a block fails once, and leaves no fault to the next
      until status:success() or pcall(settle)
    end
    return status
  end
end

return hooks
