--- while, repeat and the numeric for.
local arithmetic = require "clua.compiler.arithmetic"
local bounds = require "clua.compiler.bounds"
local checks = require "clua.compiler.checks"
local convert = require "clua.compiler.convert"
local expressions = require "clua.compiler.expressions"
local flow = require "clua.compiler.flow"
local integers = require "clua.compiler.integers"
local spans = require "clua.compiler.spans"
local statements = require "clua.compiler.statements"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"
local variables = require "clua.compiler.variables"

local LEVELS, within = values.LEVELS, values.within

local loops = {}

local ZERO_STEP = "'for' step is zero"

--- A loop that runs on after a fault might never end, so the function returns. A function with a
--- barrier cannot, because other items would wait there for this one.
---@param scope clua.Scope
function loops.stop_after_fault(scope)
  local has_failed = checks.has_failed(scope)
  if has_failed and not scope.memory.has_barrier then
    scope:emit("if (%s) goto stopped;", has_failed)
    scope.may_stop = true
  end
end

--- Compiles the inside of a loop whose head has been written. A `for` ends by itself, unless it
--- counts on a failing index to end it.
---@param scope clua.Scope
---@param node clua.Node
---@param assumed clua.State at the head
---@param exit clua.State? when the head ends the loop
---@param inside fun()
local function run(scope, node, assumed, exit, inside)
  local outer, loop = scope.loop, { exit = exit }
  local checks_before, barriers_before, breaks = scope.checks, scope.barriers, false
  scope.loop = loop
  statements.indented(scope, function()
    inside()
    if not scope.state or node.tag == "for" and scope.checks == checks_before then
      return
    end
    loops.stop_after_fault(scope)
    local is_between_barriers = scope.memory.has_barrier and scope.barriers == barriers_before
    if is_between_barriers and loop.exit and scope.unit.faults then
      breaks = true
      scope:emit("if (%s) break;", checks.has_failed(scope))
    end
  end)
  scope:close()
  flow.go_back(scope, node, assumed)
  scope.loop, scope.state = outer, breaks and flow.after_breaking(loop.exit, assumed) or loop.exit
end

loops["while"] = function(scope, node)
  local assumed = flow.enter(scope, node) --[[@as clua.State]]
  local test = scope.after(scope:apart(expressions.condition, scope, node.condition))
  scope.line, scope.state = node.line, flow.assuming(assumed, test, true)
  scope:emit("while (%s) {", test.code)
  run(scope, node, assumed, flow.assuming(assumed, test, false), function()
    statements.sequence(scope, node.body)
  end)
end

--- The condition stands inside the braces, because it sees the body's locals.
loops["repeat"] = function(scope, node)
  local assumed = flow.enter(scope, node) --[[@as clua.State]]
  scope:emit "for (;;) {"
  run(scope, node, assumed, nil, function()
    statements.sequence(scope, node.body)
    local state, loop = scope.state, scope.loop
    if state then
      local test = expressions.condition(scope, node.condition)
      scope:emit("if (%s) break;", test.code)
      loop.exit = flow.join(loop.exit, flow.assuming(state, test, true))
      scope.state = flow.assuming(state, test, false)
    end
  end)
end

--- The last integer that a loop with this limit may reach.
---@param scope clua.Scope
---@param stop clua.Value
---@param step clua.Value
---@return clua.Value
local function integer_limit(scope, stop, step)
  return arithmetic.by_kind(scope, function(_, limit)
    local rounded = limit.kind == "float"
      and step.constant
      and arithmetic.fold(scope, step.constant > 0 and math.floor or math.ceil, { limit })
    if limit.kind == "integer" or rounded and rounded.kind == "integer" then
      return rounded or limit
    end
    local code = ("%s(%s, %s)"):format(scope:helper "limit", limit.code, step.code)
    return values.integer(code, 0, "long")
  end, stop, step)
end

---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
local function fixed(scope, value)
  return value.is_fixed and value or storage.temporary(scope, value)
end

--- Writes the head of a loop over integers, and returns the counter.
---@param scope clua.Scope
---@param name string
---@param start clua.Value
---@param stop clua.Value
---@param step clua.Value
---@param guard string a condition that must also hold
---@return clua.Value
local function count_integers(scope, name, start, stop, step, guard)
  start = fixed(scope, start)
  step = fixed(scope, integers.nonzero(scope, step, ZERO_STEP))
  stop = fixed(scope, integer_limit(scope, stop, step))
  if step.low >= 0 then
    spans.count(scope, name, start, stop)
  elseif step.high <= 0 then
    spans.count(scope, name, stop, start)
  end
  local low = step.low >= 0 and start.low or math.min(stop.low, start.low)
  local high = step.high <= 0 and start.high or math.max(stop.high, start.high)
  local bound = step.low >= 0 and bounds.combine("span", start, stop)
    or step.high <= 0 and bounds.combine("span", stop, start)
    or bounds.combine("either", start, stop)
  local limit, by = within(stop, LEVELS.unary), within(step, LEVELS.unary)
  local test = step.low > 0 and "%s <= $stop"
    or step.high < 0 and "%s >= $stop"
    or "($step > 0 ? %s <= $stop : $step < 0 && %s >= $stop)"
  test = guard .. test:format(name, name):gsub("$(%a+)", { stop = limit, step = by })
  local least, most = low + math.min(step.low, 0.0), high + math.max(step.high, 0.0)
  if least < -2 ^ 62 or most > 2 ^ 62 or step.low < -2 ^ 61 or step.high > 2 ^ 61 then
    local form = "for (long %s = %s, more = %s; more; more = %s(%s, %s, %s), %s = %s(%s, %s)) {"
    local continues, add = scope:helper "continues", scope:helper "add"
    scope:emit(form, name, start.code, test, continues, name, limit, by, name, add, name, by)
    return values.with(values.integer(name, 0, "long", low, high), { bound = bound })
  end
  local ctype = values.ctype_for(least, most)
  local advance = step.constant == 1 and "++" or " += " .. by
  scope:emit("for (%s %s = %s; %s; %s%s) {", ctype, name, start.code, test, name, advance)
  return values.with(values.integer(name, 0, ctype, low, high), { bound = bound })
end

--- The same over floats. Rounding decides how often it runs, so it counts in Lua's own precision.
--- Without doubles it multiplies the step: a float that adds a small one drifts, and then stands still.
---@param scope clua.Scope
---@param name string
---@param limits clua.Value[]
---@return clua.Value
local function count_floats(scope, name, limits)
  local ctype, codes = scope.unit.has_double and "double" or "float", { at = name }
  for index, part in ipairs { "start", "stop", "step" } do
    local bound = fixed(scope, limits[index])
    codes[part] = bound.constant and convert.float_text(bound.constant, ctype)
      or ("(%s)%s"):format(ctype, bound.code)
  end
  local moves = values.integer(("(%s != 0)"):format(codes.step), 0, "int", 0, 1)
  moves = limits[3].is_literal and convert.literal(scope, limits[3].constant == 0 and 0 or 1)
    or moves
  codes.moves, codes.type = integers.nonzero(scope, moves, ZERO_STEP).code, ctype
  codes.advance = ("%s += %s"):format(name, codes.step)
  if not scope.unit.has_double then
    local rounds = storage.temporary(scope, values.integer("0", 0, "long")).code
    codes.advance = ("%s = %s + ++%s * %s"):format(name, codes.start, rounds, codes.step)
  end
  local head = "for ($type $at = $start, more = $moves && !($step > 0 ? $stop < $at : $at < $stop); "
    .. "more != 0; $advance, more = $step > 0 ? $at <= $stop : $at >= $stop) {"
  scope:emit("%s", (head:gsub("$(%a+)", codes)))
  return values.of("float", ("(%s)%s"):format(scope.unit.real, name), LEVELS.unary)
end

--- Writes the head of a numeric for, and returns the counter.
---@param scope clua.Scope
---@param name string
---@param limits clua.Value[]
---@return clua.Value
local function open_for(scope, name, limits)
  if limits[1].kind == "float" or limits[3].kind == "float" then
    return count_floats(scope, name, limits)
  end
  local guard = ""
  for index = 1, 3, 2 do
    if limits[index].kind == "number" and not limits[index].is_whole then
      scope:refuse "this 'for' may count in integers or in floats: add `| 0` or `+ 0.0` to its start and step"
    elseif limits[index].kind == "number" then
      local bound = fixed(scope, limits[index])
      limits[index] = integers.from(scope, bound, "the start or step of a 'for'")
      guard = guard .. bound.tagged() .. ".is_integer && "
    end
  end
  return count_integers(scope, name, limits[1], limits[2], limits[3], guard)
end

loops["for"] = function(scope, node)
  if node.is_generic then
    scope:refuse "the device has no iterators: write `for i = 1, #a do`"
  end
  local limits, variable = {}, node.variable
  for _, bound in ipairs(node.bounds) do
    expressions.append(scope, limits, expressions.one, bound)
    convert.expect_number(scope, limits[#limits], "each bound of a 'for'")
  end
  scope.line, limits[3] = node.line, limits[3] or convert.literal(scope, 1)
  local counter = open_for(scope, scope:name(variable.name), limits)
  local assumed = flow.enter(scope, node) --[[@as clua.State]]
  run(scope, node, assumed, flow.copy(assumed), function()
    local bind = counter.kind == "float" and variables.declare or variables.alias
    bind(scope, variable, counter)
    statements.sequence(scope, node.body)
  end)
end

return loops
