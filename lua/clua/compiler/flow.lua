--- What is known of the variables at each point of a function. Code that cannot be reached has no
--- state. What flows back to a loop's head or a label is kept for the next pass.
local bounds = require "clua.compiler.bounds"
local values = require "clua.compiler.values"

local flow = {}

--- A string is the code of a stable expression that some condition has tested.
---@alias clua.State table<clua.Variable|string, clua.Value>

--- How an integer that has a `variable` compares with another.
---@class clua.Fact
---@field subject clua.Value
---@field relation "<="|">="|"~="
---@field limit clua.Value

---@param state clua.State
---@return clua.State
function flow.copy(state)
  local copy = {}
  for variable, value in pairs(state) do
    copy[variable] = value
  end
  return copy
end

--- Only variables that both paths have are still in scope.
---@param a clua.State?
---@param b clua.State?
---@return clua.State?
function flow.join(a, b)
  if not (a and b) then
    return a or b
  end
  local joined = {}
  for variable, value in pairs(a) do
    local other = b[variable]
    joined[variable] = other == value and value or other and values.join(value, other)
  end
  return joined
end

local NO_FACTS = {}

---@param known clua.Value
---@param fact clua.Fact
---@return clua.Value
local function narrowed(known, fact)
  local low = fact.relation == ">=" and math.max(known.low, fact.limit.low) or known.low
  local high = fact.relation == "<=" and math.min(known.high, fact.limit.high) or known.high
  if low > high then
    return known
  end
  local value = values.integer("", 0, "long", low, high)
  value.bound = bounds.combine(fact.relation, known, fact.limit) or known.bound
  return value
end

--- A new state for the path on which the boolean has this outcome, or nothing if it never has.
---@param state clua.State
---@param condition clua.Value
---@param outcome boolean
---@return clua.State?
function flow.assuming(state, condition, outcome)
  if condition.constant == not outcome then
    return nil
  end
  state = flow.copy(state)
  for _, fact in ipairs(condition.facts and condition.facts[outcome] or NO_FACTS) do
    local variable = fact.subject.variable --[[@as clua.Variable]]
    state[variable] = narrowed(state[variable] or fact.subject, fact)
  end
  return state
end

--- Arrives at a place that later code may jump back to, and returns what is assumed there.
---@param scope clua.Scope
---@param node clua.Node
---@return clua.State?
function flow.enter(scope, node)
  local returning, state = scope.memory.returning[node], scope.state
  if state and returning then
    for variable, value in pairs(returning) do
      local joined = state[variable] and values.join(state[variable], value)
      -- What a loop changes has no bound that a few passes would find.
      state[variable] = joined and values.with(joined, { bound = false })
    end
  end
  scope.state = state or returning and flow.copy(returning)
  for key in pairs(node.tag == "label" and scope.state or {}) do
    if type(key) == "string" then -- a later jump to here may have skipped that condition
      scope.state[key] = nil
    end
  end
  return scope.state and flow.copy(scope.state)
end

--- Jumps back, and asks for another pass if too little was assumed.
---@param scope clua.Scope
---@param node clua.Node
---@param assumed clua.State?
function flow.go_back(scope, node, assumed)
  local state, returning = scope.state, scope.memory.returning
  if state and not assumed then
    returning[node], scope.is_stale = flow.join(returning[node], state), true
  elseif state and assumed then
    for variable, value in pairs(assumed) do
      local arriving = state[variable]
      -- No condition of a `for` holds a running total back.
      local is_unbounded = node.tag == "for" and variable.accumulates and value.kind == "integer"
      local wider = arriving and arriving ~= value and values.widen(value, arriving, is_unbounded)
      if wider then
        returning[node] = returning[node] or {}
        local earlier = returning[node][variable]
        returning[node][variable] = earlier and values.join(earlier, wider) or wider
        scope.is_stale = true
      end
    end
  end
  scope.state = nil
end

--- The state after a loop that an item may have left early, because it failed a check. What the
--- loop's own conditions say of integers need not hold then.
---@param exit clua.State
---@param head clua.State
---@return clua.State
function flow.after_breaking(exit, head)
  local state = {}
  for variable, value in pairs(exit) do
    if value.low and variable.is_assigned then
      value = values.with(value, { low = math.mininteger, high = math.maxinteger, bound = false })
      value.constant = nil
    elseif value.low then
      value = head[variable]
    end
    state[variable] = value
  end
  return state
end

return flow
