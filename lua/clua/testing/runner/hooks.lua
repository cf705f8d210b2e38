--- What every process that runs specs adds to busted: each block ends in the mode that it began in,
--- and no hook or body is over until its kernels are.
local core = require "clua.core"
local modes = require "clua.launch.modes"
local settle = require "clua.testing.settle"

local hooks = {}

local BLOCKS = { file = true, describe = true, it = true, pending = true }

--- The call of os.exit that the running block made. It fails the block even if it was caught.
---@type string?
local attempted_exit

--- For a run without workers, where os.exit would end the run and choose its verdict.
---@return function exit the real one
function hooks.refuse_exits()
  local exit, process = os.exit, core.process_id()
  rawset(os, "exit", function(status, ...)
    if core.process_id() ~= process then
      exit(status, ...)
    end
    status = (status == nil or status == true) and 0 or status or 1
    attempted_exit = ("os.exit was called with status %s"):format(status)
    error(attempted_exit, 2)
  end)
  return exit
end

--- `observer` hears when a file, a `describe` or a spec is entered and left, and when the body of
--- the first two has "declared" its children. Entering and leaving take in a spec's `before_each`
--- and `after_each`, which busted's own events leave out.
---@param busted table busted's core
---@param observer fun(moment: "enter"|"declared"|"leave", element: table)
function hooks.install(busted, observer)
  local safe, entered = busted.safe, {}

  local function run_block(descriptor, run, element)
    local _ <close> = modes.checked_scope()
    entered[element] = true
    observer("enter", element)
    local status = safe(descriptor, run, element)
    entered[element] = nil
    observer("leave", element)
    return status
  end

  local function run_code(descriptor, run, element)
    local status = safe(descriptor, run, element)
    local has_failed = status:failure() or status:error()
    -- A wait outside `safe` would put a line of busted's own before its fault.
    status:update(safe(descriptor, function()
      local problem = settle.faults() or not has_failed and attempted_exit
      attempted_exit = nil
      if problem then
        error(problem, 0)
      end
    end, element))
    return status
  end

  function busted.safe(descriptor, run, element)
    if BLOCKS[element.descriptor] and not entered[element] then
      return run_block(descriptor, run, element)
    elseif run ~= element.run and descriptor ~= "finally" then
      return safe(descriptor, run, element)
    end
    local status = run_code(descriptor, run, element)
    if descriptor == "file" or descriptor == "describe" then
      observer("declared", element)
    end
    return status
  end
end

return hooks
