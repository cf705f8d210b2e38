--- Evaluates expressions to values. A value's code changes nothing: whatever does is put in the
--- scope's `before`, in Lua's order, because C leaves the order of operands open.
local arithmetic = require "clua.compiler.arithmetic"
local arrays = require "clua.compiler.arrays"
local convert = require "clua.compiler.convert"
local flow = require "clua.compiler.flow"
local inputs = require "clua.compiler.inputs"
local limits = require "clua.compiler.limits"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"
local variables = require "clua.compiler.variables"

local LEVELS, within = values.LEVELS, values.within

local expressions = {}

--- By the node's tag. A call may give any number of values.
---@type table<string, fun(scope: clua.Scope, node: clua.Node): ...>
local evaluators = {}

--- Drivers refuse deep parentheses, so long expressions are cut at this interval.
local CUT_EVERY = 24

--- Integers that are computed, and all that is not a plain number, cannot be run in vector lanes.
local LANE_WISE = { float = true, number = true, boolean = true, either = true, static = true }

---@param scope clua.Scope
---@param value clua.Value
local function note_lanes(scope, value)
  if not (LANE_WISE[value.kind] or value.is_fixed and value.kind == "integer") then
    scope.unit.is_scalar = true
  end
end

---@param scope clua.Scope
---@param node clua.Node
---@param evaluator? fun(scope: clua.Scope, node: clua.Node): ...
---@return clua.Value
function expressions.one(scope, node, evaluator)
  local nesting = scope.nesting + 1
  scope.nesting, scope.line = nesting, node.line
  limits.spend(scope, nesting)
  local value = (evaluator or evaluators[node.tag])(scope, node) or values.NIL
  scope.nesting = nesting - 1
  note_lanes(scope, value)
  return nesting % CUT_EVERY == 0 and storage.simple(scope, value) or value
end
local one = expressions.one

--- Adds the values that `build` gives. If it changes memory, the earlier ones are computed first.
---@param scope clua.Scope
---@param list clua.Value[]
---@param build fun(scope: clua.Scope, node: clua.Node): ...
---@param node clua.Node
function expressions.append(scope, list, build, node)
  local count, writes, mark = #list, scope.writes, #scope.before
  local added = { build(scope, node) }
  if scope.writes ~= writes and count > 0 then
    local all = scope.before
    scope.before = table.move(all, 1, mark, 1, {})
    for index = 1, count do
      list[index] = storage.simple(scope, list[index])
    end
    table.move(all, mark + 1, #all, #scope.before + 1, scope.before)
  end
  table.move(added, 1, #added, count + 1, list)
end
local append = expressions.append

---@param scope clua.Scope
---@param node clua.Node
---@return clua.Value ...
local function all_results(scope, node)
  local results
  one(scope, node, function()
    results = { evaluators.Call(scope, node) }
  end)
  note_lanes(scope, results[1] or values.NIL)
  return table.unpack(results)
end

--- As in Lua, a call at the end of a list gives all of its results.
---@param scope clua.Scope
---@param nodes clua.Node[]
---@param list? clua.Value[] to add to
---@return clua.Value[]
function expressions.list(scope, nodes, list)
  list = list or {}
  for index, node in ipairs(nodes) do
    append(scope, list, index == #nodes and node.tag == "Call" and all_results or one, node)
  end
  return list
end

function evaluators.Literal(scope, node)
  local literals = scope.unit.literals
  literals[node] = literals[node] or convert.literal(scope, node.value)
  return literals[node]
end

function evaluators.Parentheses(scope, node)
  return one(scope, node.inner)
end

function evaluators.Vararg(scope)
  return scope:refuse "the device has no `...`: name each parameter"
end

function evaluators.Function(scope)
  return scope:refuse "the device has no closures: define this function outside"
end

---@param scope clua.Scope
---@param node clua.Node a table constructor
---@param list? clua.Value[]
---@return clua.Value[]
function expressions.items(scope, node, list)
  if node.has_keys then
    scope:refuse "on the device a table is a list of numbers, and has no keys"
  end
  return expressions.list(scope, node, list)
end

function evaluators.Table(scope, node)
  return arrays.vector(scope, expressions.items(scope, node))
end

--- Whether the source gives the variable one value that is spelled out, as in `local N = 16`.
---@param node clua.Node?
---@return boolean
local function is_spelled_out(node)
  node = node and (node.inner or node.operand) or node
  return node ~= nil and node.tag == "Literal"
end

--- Lua folds an outer `<const>` into the code, so that it is no upvalue.
---@param scope clua.Scope
---@param variable clua.Variable
---@return clua.Value
local function outer_value(scope, variable)
  local closure = scope.closure
  for index = 1, closure and debug.getinfo(closure, "u").nups or 0 do
    if closure and debug.getupvalue(closure, index) == variable.name then
      local is_settled = not variable.is_assigned and is_spelled_out(variable.initial)
      return inputs.capture(scope, closure, index, variable.name, is_settled)
    end
  end
  local line = scope.line
  scope.closure = false
  local value = one(scope, variable.initial --[[@as clua.Node]])
  scope.closure, scope.line = closure, line
  return value
end

function evaluators.Name(scope, node)
  if node.variable.owner == scope.definition.node then
    return variables.read(scope, node.variable)
  end
  return outer_value(scope, node.variable)
end

--- An array with the indices that `node` gives: one, or a list in braces.
---@param scope clua.Scope
---@param array clua.Value
---@param node clua.Node
---@return clua.Value
function expressions.subscript(scope, array, node)
  local list, line = { array }, scope.line
  if node.tag == "Table" then
    expressions.items(scope, node, list)
  else
    append(scope, list, one, node)
  end
  scope.line, array = line, list[1]
  for index = 2, #list do
    array = arrays.step(scope, array, list[index])
  end
  return array
end

--- `a.shape` is a table that exists only while compiling, and has an array's lengths for its items.
---@type table<table, clua.Value>
local shapes = setmetatable({}, { __mode = "k" })

---@param scope clua.Scope
---@param array clua.Value
---@param name string
---@return clua.Value
local function array_field(scope, array, name)
  if name == "shape" then
    local known = array.root.shape_tables
    known[array.axis] = known[array.axis] or {}
    shapes[known[array.axis]] = array
    return values.static(known[array.axis])
  elseif name == "type" then
    return values.static(array.root.type)
  elseif name ~= "size" then
    scope:refuse("on the device an array has shape, size and type, but no '%s'", name)
  end
  local size = convert.literal(scope, 1)
  for axis = 1, arrays.rank(array) do
    local length = arrays.length(scope, array, axis)
    size = axis == 1 and length or arithmetic.binary(scope, "*", size, length)
  end
  return size
end

---@param scope clua.Scope
---@param holder table
---@param key clua.Value
---@return clua.Value
local function table_field(scope, holder, key)
  if not key.is_literal or key.constant == nil or key.constant ~= key.constant then
    inputs.want_constants(scope)
    scope:refuse "a Lua table can only be indexed by a constant: make it a cl.array"
  elseif shapes[holder] then
    local axis = math.type(key.constant) == "integer" and key.constant or 0
    return arrays.length(scope, shapes[holder], axis)
  end
  return inputs.capture(scope, holder, key.constant, tostring(key.constant))
end

---@param node clua.Node
---@return string
local function name_of(node)
  local name = node.variable and node.variable.name or node.key and node.key.value
  return type(name) == "string" and " ('" .. name .. "')" or ""
end

--- Indexes without reading, so that an array may be left at the place of one element.
---@param scope clua.Scope
---@param node clua.Node
---@return clua.Value
function expressions.locate(scope, node)
  local object = one(scope, node.object)
  scope.line = node.line
  if object.kind == "array" then
    return type(node.key.value) == "string" and array_field(scope, object, node.key.value)
      or expressions.subscript(scope, object, node.key)
  elseif object.kind == "vector" or object.kind == "complex" then
    return arrays.lane(scope, object, one(scope, node.key))
  elseif type(object.constant) ~= "table" then
    scope:refuse("cannot index %s%s", values.describe(object), name_of(node.object))
  end
  return table_field(scope, object.constant, one(scope, node.key))
end

function evaluators.Index(scope, node)
  local value = expressions.locate(scope, node)
  local is_element = value.offset and arrays.rank(value) == 0
  return is_element and arrays.load(scope, value) or value
end

---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
local function length_of(scope, value)
  if value.kind == "array" then
    return arrays.length(scope, value, 1)
  end
  local count = value.lanes
    or shapes[value.constant or false] and arrays.rank(shapes[value.constant])
  return count and convert.literal(scope, count)
    or scope:refuse("the device cannot take the length of %s", values.describe(value))
end

---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
function expressions.negation(scope, value)
  local truth = convert.truth(scope, value)
  if truth.constant ~= nil then
    return convert.literal(scope, not truth.constant)
  end
  local negation = values.of("boolean", "!" .. within(truth, LEVELS.atom), LEVELS.unary)
  negation.facts = truth.facts and { [true] = truth.facts[false], [false] = truth.facts[true] }
  return negation
end

function evaluators.Unary(scope, node)
  local operand = one(scope, node.operand)
  scope.line = node.line
  return node.symbol == "not" and expressions.negation(scope, operand)
    or node.symbol == "#" and length_of(scope, operand)
    or arithmetic.unary(scope, node.symbol, operand)
end

---@param scope clua.Scope
---@param node clua.Node
---@return clua.Value left
---@return clua.Value right
function expressions.operands(scope, node)
  local list = { one(scope, node.left) }
  append(scope, list, one, node.right)
  scope.line = node.line
  return list[1], list[2]
end

--- Whether Lua's compiler folds the expression to a constant.
---@param node clua.Node
---@return boolean
local function is_compiled_in(node)
  local inner = node.inner
    or node.operand
    or node.variable and node.variable.is_const and node.variable.initial
  if node.tag == "Binary" then
    return is_compiled_in(node.left) and is_compiled_in(node.right)
  end
  return node.tag == "Literal" or inner and is_compiled_in(inner) or false
end

function evaluators.Binary(scope, node)
  local left, right = expressions.operands(scope, node)
  local is_zero = math.type(right.constant) == "integer" and right.constant == 0
  -- The interpreter subtracts a constant integer by adding its negative, so `-0.0 - 0` is 0.0.
  if node.symbol == "-" and is_zero and is_compiled_in(node.right) then
    return arithmetic.binary(scope, "+", left, right)
  end
  return arithmetic.binary(scope, node.symbol, left, right)
end

--- The truth of `left and right` (for `outcome` true) or of `left or right` (for false).
---@param left clua.Value
---@param right clua.Value
---@param outcome boolean
---@return clua.Value
local function connect(left, right, outcome)
  if right.constant == outcome then
    return values.with(left, { is_simple = false })
  end
  local level, facts = outcome and LEVELS.all or LEVELS.any, {}
  local symbol = outcome and " && " or " || "
  local both = values.of("boolean", within(left, level) .. symbol .. within(right, level), level)
  for _, side in ipairs { left, right } do
    local known = side.facts and side.facts[outcome] or {}
    table.move(known, 1, #known, #facts + 1, facts)
  end
  both.facts = { [outcome] = facts }
  return both
end

--- The value that it has if it is neither false nor nil.
---@param value clua.Value
---@return clua.Value?
local function when_true(value)
  return value.kind == "either" and value.truthy or storage.STORABLE[value.kind] and value or nil
end

--- `left or right`, where `left` is no boolean and may be false.
---@param scope clua.Scope
---@param left clua.Value
---@param right clua.Value
---@param steps string?
---@return clua.Value
local function alternative(scope, left, right, steps)
  local test, truth = convert.truth(scope, left), convert.truth(scope, right)
  local first, second = left.truthy, when_true(right)
  if truth.constant == false and not steps then
    return values.with(left, { kind = "either" })
  elseif first and second and truth.constant == true then
    local chosen = convert.choose(scope, test, first, scope.after(second, steps))
    if chosen.kind ~= "unusable" then
      return chosen
    end
  end
  test = storage.simple(scope, test)
  local either = values.with(connect(test, scope.after(truth, steps), false), { kind = "either" })
  local chosen = first and second and convert.choose(scope, test, first, second)
  either.truthy = chosen and chosen.kind ~= "unusable" and chosen or nil
  return either
end

---@param scope clua.Scope
---@param node clua.Node
---@return clua.Value
local function logical(scope, node)
  local left, outcome = one(scope, node.left), node.symbol == "and"
  local test = convert.truth(scope, left)
  if test.constant ~= nil then
    return test.constant == outcome and one(scope, node.right) or left
  end
  local state = scope.state --[[@as clua.State]]
  scope.state = test.facts and flow.assuming(state, test, outcome) or state
  local right, steps = scope:apart(one, scope, node.right)
  scope.state, scope.line = state, node.line
  local are_booleans = left.kind == "boolean" and right.kind == "boolean"
  if not outcome and not are_booleans then
    return alternative(scope, left, right, steps)
  end
  local result = connect(test, scope.after(convert.truth(scope, right), steps), outcome)
  if not are_booleans then
    result.kind, result.truthy = "either", when_true(right)
  end
  return result
end

--- A right side that changes memory is a part of the result's code, so that has to run now.
function evaluators.Logical(scope, node)
  local writes = scope.writes
  local result = logical(scope, node)
  if scope.writes == writes then
    return result
  elseif result.kind ~= "either" then
    return storage.simple(scope, result)
  end
  local test = storage.simple(scope, convert.truth(scope, result))
  return values.with(test, { kind = "either", truthy = result.truthy })
end

--- The truth of an expression.
---@param scope clua.Scope
---@param node clua.Node
---@return clua.Value
function expressions.condition(scope, node)
  return convert.truth(scope, one(scope, node))
end

function evaluators.Call(scope, node)
  local callee = not node.method and one(scope, node.callee)
    or scope:refuse("the device has no methods: call '%s' as a function", node.method)
  scope.line = node.line
  return require("clua.compiler.calls").call(scope, node, callee, name_of(node.callee))
end

return expressions
