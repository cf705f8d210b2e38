--- How much the compiler takes on. Past a limit it refuses at once, where a driver would take
--- minutes or crash.
local limits = {}

--- Blocks inside blocks.
limits.BLOCKS = 50

--- Operators and calls inside one another; a sum of n terms counts n.
limits.NESTING = 250

--- Lua functions that are calling one another.
limits.CALLS = 32

--- Names, constants and operations in one pass over a function, and in all passes over all of them.
limits.SIZE = 20000
limits.WORK = 500000

--- Accounts for one more expression or statement.
---@param scope clua.Scope
---@param nesting integer
function limits.spend(scope, nesting)
  local unit = scope.unit
  unit.work, scope.size = unit.work + 1, scope.size + 1
  if nesting > limits.NESTING then
    scope:refuse("an expression nests more than %d deep: split it with locals", limits.NESTING)
  elseif scope.size > limits.SIZE then
    scope:refuse("a function has more than %d operations and operands", limits.SIZE)
  elseif unit.work > limits.WORK then
    scope:refuse("inferring the types takes more than %d steps", limits.WORK)
  end
end

return limits
