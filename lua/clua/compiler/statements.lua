--- Compiles blocks and the statements in them.
local arrays = require "clua.compiler.arrays"
local expressions = require "clua.compiler.expressions"
local flow = require "clua.compiler.flow"
local limits = require "clua.compiler.limits"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"
local variables = require "clua.compiler.variables"

local statements = {}

--- By the node's tag.
---@type table<string, fun(scope: clua.Scope, node: clua.Node)>
local compilers = {}

--- Without branches, a function can run in the lanes of a vector.
local STRAIGHT = { ["local"] = true, assignment = true, ["return"] = true }

--- A label is visible throughout its block, and in the blocks inside.
---@param scope clua.Scope
---@param body clua.Node[]
local function declare_labels(scope, body)
  local outer = scope.labels
  for _, node in ipairs(body) do
    if node.tag == "label" then
      scope.labels = scope.labels == outer and setmetatable({}, { __index = outer }) or scope.labels
      scope.labels[node.name] = { node = node, name = scope:name(node.name) }
    end
  end
end

---@param scope clua.Scope
---@param body clua.Node[]
function statements.sequence(scope, body)
  local labels = scope.labels
  declare_labels(scope, body)
  for _, node in ipairs(body) do
    if scope.state or node.tag == "label" then
      scope.line, scope.origins = node.line, {}
      scope.unit.is_scalar = scope.unit.is_scalar or not STRAIGHT[node.tag]
      limits.spend(scope, 0)
      compilers[node.tag](scope, node)
      if scope.before[1] then
        scope:emit ""
      end
    end
  end
  scope.labels = labels
end

--- Compiles what stands between braces, which the caller writes.
---@param scope clua.Scope
---@param compile fun(scope: clua.Scope, ...)
---@param ... any
function statements.indented(scope, compile, ...)
  if scope.depth > limits.BLOCKS then
    scope:refuse("blocks nest more than %d deep", limits.BLOCKS)
  end
  scope.depth = scope.depth + 1
  compile(scope, ...)
  scope.depth = scope.depth - 1
end

---@param scope clua.Scope
---@param body clua.Node[]
local function block(scope, body)
  statements.indented(scope, statements.sequence, body)
end

compilers["do"] = function(scope, node)
  scope:emit "{"
  block(scope, node.body)
  scope:close()
end

compilers["if"] = function(scope, node)
  local exit, opening = nil, "if"
  for _, branch in ipairs(node) do
    local state = scope.state
    if not state then
      break
    end
    local test = scope.after(scope:apart(expressions.condition, scope, branch.condition))
    scope.line, scope.state = branch.line, flow.assuming(state, test, true)
    scope:emit("%s (%s) {", opening, test.code)
    block(scope, branch.body)
    exit, opening = flow.join(exit, scope.state), "} else if"
    scope.state = flow.assuming(state, test, false)
  end
  if node.otherwise and scope.state then
    scope:close " else {"
    block(scope, node.otherwise)
  end
  scope:close()
  scope.state = flow.join(exit, scope.state)
end

compilers["local"] = function(scope, node)
  if node.closes then
    scope:refuse "the device has nothing to <close>"
  end
  scope.naming = node.variables[1].name
  local list = expressions.list(scope, node.values)
  scope.line = node.line
  for index, variable in ipairs(node.variables) do
    variables.declare(scope, variable, list[index] or values.NIL)
  end
end

---@param scope clua.Scope
---@param target clua.Node
---@return clua.Value
local function locate_target(scope, target)
  if target.tag == "Name" then
    return values.NIL
  end
  local place = expressions.one(scope, target, expressions.locate)
  if not place.offset then
    scope:refuse "only locals and the elements of arrays can be assigned on the device"
  end
  return place
end

--- All places and values are computed first; then, as in Lua, the last target is assigned first.
function compilers.assignment(scope, node)
  local list, count = {}, #node.targets
  for _, target in ipairs(node.targets) do
    expressions.append(scope, list, locate_target, target)
  end
  expressions.list(scope, node.values, list)
  scope.line = node.line
  for index = 1, count > 1 and math.min(#list, 2 * count - 1) or 0 do
    list[index] = list[index].is_fixed and list[index] or storage.temporary(scope, list[index])
  end
  for index = count, 1, -1 do
    local variable, value = node.targets[index].variable, list[count + index] or values.NIL
    if variable then
      variables.assign(scope, variable, value)
    else
      arrays.store(scope, list[index], value)
    end
  end
end

function compilers.call(scope, node)
  scope.discarded = node.call
  expressions.one(scope, node.call)
end

compilers["function"] = function(scope)
  scope:refuse "the device has no closures: define this function outside"
end

compilers["return"] = function(scope, node)
  local list = expressions.list(scope, node.values)
  scope.line = node.line
  require("clua.compiler.functions").leave(scope, list)
end

compilers["break"] = function(scope)
  local loop = scope.loop --[[@as table]]
  scope:emit "break;"
  loop.exit, scope.state = flow.join(loop.exit, scope.state), nil
end

compilers["goto"] = function(scope, node)
  local label = scope.labels[node.name]
  if label.is_passed then
    require("clua.compiler.loops").stop_after_fault(scope)
    scope:emit("goto %s;", label.name)
    flow.go_back(scope, label.node, label.assumed)
  else
    scope:emit("goto %s;", label.name)
    label.arriving, scope.state = flow.join(label.arriving, scope.state), nil
  end
end

function compilers.label(scope, node)
  local label = scope.labels[node.name]
  scope.state = flow.join(scope.state, label.arriving)
  label.is_passed, label.assumed = true, flow.enter(scope, node)
  scope:emit("%s:;", label.name)
end

for _, tag in ipairs { "while", "repeat", "for" } do
  compilers[tag] = function(scope, node)
    require("clua.compiler.loops")[tag](scope, node)
  end
end

return statements
