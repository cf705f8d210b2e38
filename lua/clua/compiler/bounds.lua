--- What an integer's range is in terms of the call: its integer arguments, the lengths of its arrays
--- and the range of the launch. `a[i]` needs no check if the launch has no more items than `a` has
--- elements. A translation assumes such an order if it holds for the call at hand, and each later
--- call tests it again, in src/compiler/bounds.c.
local core = require "clua.core"

local bounds = {}

--- Past this many steps a bound is dropped, so that testing it stays cheap.
local MOST_STEPS = 200

--- An interval that follows from the call. Equal ones are one table.
---@class clua.Bound
---@field pool clua.BoundPool
---@field id integer
---@field operation string as src/compiler/bounds.c names it
---@field a integer|clua.Bound
---@field b integer|clua.Bound
---@field steps integer
---@field depth integer how many conditions narrow it
---@field current? integer of an input: its value in the call at hand
---@field holds? boolean of an assumption: whether it does for that call

--- The bounds of one translation.
---@class clua.BoundPool
---@field range any of the launch
---@field count integer
---@field [string] any

local CONDITIONS = { ["<="] = true, [">="] = true, ["~="] = true }

---@param range any
---@return clua.BoundPool
function bounds.new_pool(range)
  return { range = range, count = 0 }
end

---@param pool clua.BoundPool
---@param operation string
---@param a integer|clua.Bound
---@param b integer|clua.Bound
---@return clua.Bound
local function intern(pool, operation, a, b)
  local is_leaf = type(a) == "number"
  local key = ("%s %d %d"):format(operation, is_leaf and a or a.id, is_leaf and b or b.id)
  if not pool[key] then
    pool.count = pool.count + 1
    pool[key] = {
      pool = pool,
      id = pool.count,
      operation = operation,
      a = a,
      b = b,
      steps = is_leaf and 1 or a.steps + b.steps + 1,
      depth = CONDITIONS[operation] and a.depth + 1 or 0,
    }
  end
  return pool[key]
end

--- An integer that is passed, or with an axis the length of an array that is.
---@param pool clua.BoundPool
---@param source integer
---@param axis integer?
---@param current integer
---@return clua.Bound
function bounds.input(pool, source, axis, current)
  local input = intern(pool, "input", source, axis or 0)
  input.current = current
  return input
end

--- What one of the functions that describe a work-item can give.
---@param pool clua.BoundPool
---@param name string such as "global_id"
---@param dimension integer
---@return clua.Bound
function bounds.work_item(pool, name, dimension)
  local size, group = intern(pool, "size", dimension, 0), intern(pool, "group", dimension, 0)
  local count = name:find "^global" and size
    or name:find "^local" and group
    or intern(pool, "//", size, group)
  if not name:find "_id$" then
    return count
  end
  local id = intern(pool, "span", intern(pool, "constant", 1, 1), count)
  return name == "global_id" and intern(pool, "+", id, intern(pool, "offset", dimension, 0)) or id
end

---@param pool clua.BoundPool
---@param value clua.Value
---@return clua.Bound
function bounds.of(pool, value)
  return value.bound or intern(pool, "constant", value.low, value.high)
end

--- The bound of an operation on two integers, if the call says anything about either.
---@param operation string
---@param a clua.Value
---@param b clua.Value
---@return clua.Bound?
function bounds.combine(operation, a, b)
  local pool = (a.bound or b.bound or {}).pool
  local bound = pool and intern(pool, operation, bounds.of(pool, a), bounds.of(pool, b))
  return bound and bound.steps <= MOST_STEPS and bound or nil
end

--- The bound of a value that may be either. Where both narrow one bound, they meet again in it.
---@param a clua.Value
---@param b clua.Value
---@return clua.Bound?
function bounds.join(a, b)
  local x, y = a.bound, b.bound
  while x and y and x ~= y and x.depth + y.depth > 0 do
    if x.depth > y.depth then
      x = x.a --[[@as clua.Bound]]
    else
      y = y.a --[[@as clua.Bound]]
    end
  end
  return x and x == y and x or bounds.combine("either", a, b)
end

--- The steps for the C side, each after those that it uses.
---@param assumptions table<clua.Bound, true>
---@param for_this_call? boolean with the inputs as constants
---@return (string|integer)[] operation and two operands for each step
function bounds.steps(assumptions, for_this_call)
  local steps, positions = {}, {}
  local function position_of(bound)
    if not positions[bound] then
      local operation, a, b = bound.operation, bound.a, bound.b
      if bound.current and for_this_call then
        operation, a, b = "constant", bound.current, bound.current
      elseif type(a) ~= "number" then
        a, b = position_of(a), position_of(b)
      end
      table.move({ operation, a, b }, 1, 3, #steps + 1, steps)
      positions[bound] = #steps // 3
    end
    return positions[bound]
  end
  for assumption in pairs(assumptions) do
    position_of(assumption)
  end
  return steps
end

--- Whether `a <= b` is certain. If it takes an assumption, that is added to the set.
---@param a clua.Value
---@param b clua.Value
---@param assumptions table<clua.Bound, true>
---@return boolean
local function is_ordered(a, b, assumptions)
  if a.high <= b.low then
    return true
  end
  local assumption = bounds.combine("assume order", a, b)
  if not assumption then
    return false
  elseif assumption.holds == nil then
    local steps = bounds.steps({ [assumption] = true }, true)
    assumption.holds = core.bounds_hold(steps, assumption.pool.range)
  end
  assumptions[assumption] = true
  return assumption.holds
end

--- Whether the integer lies from `low` to `high`, always or by what the scope assumes from now on.
---@param scope clua.Scope
---@param value clua.Value
---@param low integer
---@param high integer|clua.Value
---@return boolean
function bounds.prove(scope, value, low, high)
  local least, assumptions = { low = low, high = low }, {}
  local most = type(high) == "number" and { low = high, high = high } or high
  ---@cast least clua.Value
  ---@cast most clua.Value
  if not (is_ordered(least, value, assumptions) and is_ordered(value, most, assumptions)) then
    return false
  end
  for assumption in pairs(assumptions) do
    scope.assumptions[assumption] = true
  end
  return true
end

return bounds
