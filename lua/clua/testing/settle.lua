--- The end of a spec or a script: nothing is over until its kernels are, in every context.
local core = require "clua.core"

local settle = {}

local MOST_SHOWN = 10

--- Calls `step` until it passes, since each call raises one fault.
---@param faults string[]
---@param step fun(): any
---@return any result
local function drain(faults, step)
  while true do
    local passed, result = pcall(step)
    if passed then
      return result
    end
    faults[#faults + 1] = tostring(result)
  end
end

--- Waits for all work that can end, and takes what it did wrong.
---@param is_final? boolean no user event can be set after this, so the work behind them runs now
---@return string? faults
function settle.faults(is_final)
  local faults = {}
  if is_final then
    core.set_user_events(true)
  end
  if drain(faults, core.settle_checks) then
    collectgarbage() -- a user event that was dropped unset must not hold its launch for ever
    core.set_user_events(false)
    drain(faults, core.settle_checks)
  end
  for _, context in ipairs(core.finishable_contexts()) do
    local finished, problem = pcall(core.methods.context.finish, context)
    if not finished then
      faults[#faults + 1] = tostring(problem)
    end
  end
  if #faults > MOST_SHOWN + 1 then
    faults[MOST_SHOWN + 1] = ("and %d more"):format(#faults - MOST_SHOWN)
  end
  return faults[1] and table.concat(faults, "\n", 1, math.min(#faults, MOST_SHOWN + 1))
end

return settle
