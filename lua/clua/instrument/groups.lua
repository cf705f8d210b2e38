--- What can be told of a kernel's barriers before it runs, which spares most correct kernels many
--- checks. Each answer errs only towards checking.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

--- A value, or a point in the code, with those that it follows from.
---@class clua.Cause
---@field is_source? boolean
---@field fork? clua.Cause it counts only if a barrier can follow this point
---@field [integer] clua.Cause

--- What a walk over the code knows where it is. The causes say whether all items of a group come here
--- together, and which barrier with a local fence they passed last.
---@class clua.BarrierWalk
---@field rewriter clua.Rewriter
---@field owner clua.Function
---@field variables table<lightuserdata, clua.Cause>
---@field barriers clua.Cause the control of them all
---@field waits clua.Cause the points before them
---@field control clua.Cause
---@field returned clua.Cause the control of each `return` so far
---@field epoch clua.Cause
---@field loop? clua.Jumps
---@field broken? clua.Jumps
---@field switch? clua.Cause the epoch at its start
local Walk = {}
Walk.__index = Walk

---@alias clua.Jumps { control: clua.Cause, next: clua.Cause, exit: clua.Cause, outer: clua.Jumps? }

---@type clua.Cause
local VARYING = { is_source = true }

--- The built-in functions that give all items of a group the same result for the same arguments.
local SAME_IN_GROUP = {}
for name in
  ([[get_group_id get_local_size get_num_groups get_global_size get_global_offset get_work_dim
  get_image_width get_image_height min max clamp abs mul24 mad24 clz popcount]]):gmatch "%S+"
do
  SAME_IN_GROUP[name] = true
end

--- Its causes are those of its value.
---@param node clua.Syntax
---@return clua.Cause
function Walk:variable(node)
  self.variables[node.declared] = self.variables[node.declared]
    or { self.owner.addressed[node.declared] and VARYING or nil }
  return self.variables[node.declared]
end

--- Marks the present point as one where the ways part, and returns the condition as a cause of control.
---@param node clua.Syntax
---@param condition clua.Cause
---@return clua.Cause
function Walk:fork(node, condition)
  node.fork = { self.epoch }
  self.epoch = node.fork
  return { condition, fork = node.fork }
end

--- Walks code that runs only if `condition` has some value.
---@param condition clua.Cause
---@param node clua.Syntax
---@return clua.Cause value
---@return clua.Cause epoch after it
function Walk:branch(condition, node)
  local control, epoch = self.control, self.epoch
  self.control = { control, condition }
  local value, after = self:visit(node), self.epoch
  self.control, self.epoch = control, epoch
  return value, after
end

---@param node clua.Syntax an `if`, or an operator like one
---@return clua.Cause
function Walk:choice(node)
  local value = { self:visit(node[1]) }
  local condition = self:fork(node, value[1])
  local after = { not node[3] and self.epoch or nil }
  for index = 2, #node do
    value[index], after[#after + 1] = self:branch(condition, node[index])
  end
  self.epoch = after
  return value
end

---@param node clua.Syntax
function Walk:repeated(node)
  local control, outer, outer_broken = self.control, self.loop, self.broken
  local body, step = node[node.kind == "DoStmt" and 1 or #node], nil
  for _, part in ipairs(node.condition_at and node or {}) do
    if part.to <= node.condition_at and part ~= node.condition then
      self:visit(part)
    elseif part ~= body and part ~= node.condition then
      step = part
    end
  end
  local start, loop = { self.epoch }, { control = { control }, next = {}, exit = {}, outer = outer }
  self.control, self.epoch, self.loop, self.broken = loop.control, start, loop, loop
  local function test()
    table.insert(loop.control, self:fork(node, node.condition and self:visit(node.condition) or {}))
    table.insert(loop.exit, self.epoch)
  end
  if node.kind ~= "DoStmt" then
    test()
  end
  self:visit(body)
  self.epoch = { self.epoch, loop.next }
  if node.kind == "DoStmt" then
    test()
  elseif step then
    self:visit(step)
  end
  table.insert(start, self.epoch)
  self.control, self.epoch, self.loop, self.broken = control, loop.exit, outer, outer_broken
end

---@param node clua.Syntax
function Walk:cases(node)
  local control, outer, outer_broken = self.control, self.switch, self.broken
  local condition = self:fork(node, self:visit(node[1]))
  local switch = { control = { control, condition }, exit = { self.epoch } }
  self.control, self.switch, self.broken = switch.control, self.epoch, switch
  self:visit(node[2])
  table.insert(switch.exit, self.epoch)
  self.control, self.epoch, self.switch, self.broken = control, switch.exit, outer, outer_broken
end

---@param node clua.Syntax
function Walk:jump(node)
  local owner, kind = self.owner, node.kind
  if kind == "BreakStmt" or kind == "ContinueStmt" then
    local target = kind == "BreakStmt" and self.broken or self.loop --[[@as clua.Jumps]]
    table.insert(target.control, self.control)
    table.insert(kind == "BreakStmt" and target.exit or target.next, self.epoch)
  elseif kind == "GotoStmt" then
    table.insert(owner.control, VARYING)
    table.insert(owner.labels, self.epoch)
  else
    table.insert(owner.exit, self.epoch)
    self.returned = { self.returned, self.control }
    local loop = self.loop
    while loop do
      table.insert(loop.control, self.control)
      loop = loop.outer
    end
  end
  self.epoch = {}
end

---@param reached clua.Function
local function add_causes(reached)
  reached.control = reached.control or {}
  reached.entry = reached.entry or { is_source = reached.is_entry }
  reached.exit, reached.labels = reached.exit or {}, reached.labels or {}
end

---@param node clua.Syntax
---@param arguments clua.Cause[] from the second
---@return clua.Cause
function Walk:call(node, arguments)
  local callee = self.rewriter:callee_of(node, self.owner.unit)
  if callee then
    add_causes(callee)
    table.insert(callee.control, { self.control, self.returned })
    table.insert(callee.entry, self.epoch)
    for index, parameter in ipairs(callee.parameters) do
      self.variables[parameter.node.declared] = self.variables[parameter.node.declared]
        or { callee.addressed[parameter.node.declared] and VARYING or nil }
      table.insert(self.variables[parameter.node.declared], arguments[index + 1])
    end
    self.epoch = self.rewriter:has_barrier(node) and callee.exit or self.epoch
  elseif self.rewriter:has_barrier(node) then
    table.insert(self.barriers, { self.control, self.returned })
    table.insert(self.waits, self.epoch)
    if self.rewriter.fences_of(node, "local") then
      self.epoch = { is_source = true }
    end
  end
  return not callee and SAME_IN_GROUP[node.name] and arguments or VARYING
end

local METHODS = {
  IfStmt = Walk.choice,
  ConditionalOperator = Walk.choice,
  ["&&"] = Walk.choice,
  ["||"] = Walk.choice,
  ForStmt = Walk.repeated,
  WhileStmt = Walk.repeated,
  DoStmt = Walk.repeated,
  SwitchStmt = Walk.cases,
}
local JUMPS = { BreakStmt = true, ContinueStmt = true, GotoStmt = true, ReturnStmt = true }
local CHANGES = { ["="] = true, ["++"] = true, ["--"] = true }

--- Notes the epochs of the node, and returns the causes of its value.
---@param node clua.Syntax
---@return clua.Cause
function Walk:visit(node)
  local kind, method = node.kind, METHODS[node.operator] or METHODS[node.kind]
  if method then
    return method(self, node) or {}
  elseif kind == "LabelStmt" or kind == "CaseStmt" or kind == "DefaultStmt" then
    self.epoch = { self.epoch, kind == "LabelStmt" and self.owner.labels or self.switch }
  end
  local value, before = {}, self.epoch
  for index, child in ipairs(node) do
    value[index] = self:visit(child)
  end
  node.epoch = self.epoch == before and before or { before, self.epoch }
  if self.epoch ~= before and node.type then -- the operands of one operator come in any order
    syntax.walk(node, function(inner)
      inner.epoch = inner.epoch and { inner.epoch, node.epoch }
    end)
  end
  local target = (CHANGES[node.operator] or kind == "CompoundAssignOperator")
    and syntax.variable_in(node[1])
  if target or kind == "VarDecl" then
    table.insert(self:variable(target or node), { value, self.control })
  elseif JUMPS[kind] then
    self:jump(node)
  elseif kind == "CallExpr" then
    return self:call(node, value)
  elseif kind == "DeclRefExpr" then
    return node.type.space == "local" and VARYING or self:variable(node)
  elseif kind == "StmtExpr" or syntax.is_place(node) and node.operator ~= "." then
    return VARYING
  end
  return value
end

--- All that a cause follows from, itself included.
---@param cause clua.Cause
---@param forks? table<clua.Cause, true> those that count
---@return table<clua.Cause, true>
local function ancestors_of(cause, forks)
  local seen, open = { [cause] = true }, { cause }
  while open[1] do
    for _, earlier in ipairs(table.remove(open)) do
      if not seen[earlier] and not (earlier.fork and forks and not forks[earlier.fork]) then
        open[#open + 1], seen[earlier] = earlier, true
      end
    end
  end
  return seen
end

--- Walks the kernel and all that it calls. Sets `facts.may_part` unless all items of a group are sure
--- to reach the same barriers.
function Rewriter:study_barriers()
  local variables, barriers, waits = {}, {}, {}
  for _, reached in ipairs(self.functions) do -- the list grows on the way
    add_causes(reached)
    self.unit = reached.unit
    local walk = {
      rewriter = self,
      owner = reached,
      variables = variables,
      barriers = barriers,
      returned = {},
    }
    walk.control, walk.epoch, walk.waits = reached.control, reached.entry, waits
    setmetatable(walk, Walk):visit(reached.tree[#reached.tree])
    table.insert(reached.exit, walk.epoch)
  end
  self.facts.before_barriers = ancestors_of(waits)
  self.facts.may_part = ancestors_of(barriers, self.facts.before_barriers)[VARYING] or false
end

--- The barriers with a local fence of which one comes last before a node. Two accesses to local memory
--- can race only if they have one in common.
---@param node clua.Syntax
---@return table<clua.Cause, true>
function Rewriter.epochs_of(node)
  local epoch = assert(node.epoch)
  if not epoch.sources then
    epoch.sources = {}
    for each in pairs(ancestors_of(epoch)) do
      epoch.sources[each] = each.is_source or nil
    end
  end
  return epoch.sources
end

return Rewriter
