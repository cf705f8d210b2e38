--- What can be told of a kernel's barriers before it runs, which spares most correct kernels many
--- checks. Each answer errs only towards checking.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

--- A value, or a point in the code, with those that it follows from.
---@alias clua.Cause { is_source: boolean?, [integer]: clua.Cause }

--- What a walk over the code knows where it is. The causes say whether all items of a group come here
--- together, and which barrier with a local fence they passed last.
---@class clua.BarrierWalk
---@field rewriter clua.Rewriter
---@field owner clua.Function
---@field variables table<lightuserdata, clua.Cause>
---@field barriers clua.Cause the control of them all
---@field control clua.Cause
---@field returned clua.Cause the control of each `return` so far
---@field epoch clua.Cause
---@field loop? clua.Jumps
---@field broken? clua.Jumps
---@field switch? clua.Cause the epoch at its start
local Walk = {}
Walk.__index = Walk

---@alias clua.Jumps { control: clua.Cause, start: clua.Cause, exit: clua.Cause, outer: clua.Jumps? }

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
  local after = { not node[3] and self.epoch or nil }
  for index = 2, #node do
    value[index], after[#after + 1] = self:branch(value[1], node[index])
  end
  self.epoch = after
  return value
end

---@param node clua.Syntax
function Walk:repeated(node)
  local control, outer, outer_broken = self.control, self.loop, self.broken
  local first = node.condition_at and node[1].to <= node.condition_at and node[1] ~= node.condition
  if first then
    self:visit(node[1])
  end
  local loop = { control = { control }, start = { self.epoch }, outer = outer }
  loop.exit = { loop.start }
  self.control, self.epoch, self.loop, self.broken = loop.control, loop.start, loop, loop
  for index = first and 2 or 1, #node do
    local value = self:visit(node[index])
    if node[index] == node.condition then
      table.insert(loop.control, value)
    end
  end
  table.insert(loop.start, self.epoch)
  self.control, self.epoch, self.loop, self.broken = control, loop.exit, outer, outer_broken
end

---@param node clua.Syntax
function Walk:cases(node)
  local control, outer, outer_broken = self.control, self.switch, self.broken
  local switch = { control = { control, self:visit(node[1]) }, exit = { self.epoch } }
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
    table.insert(kind == "BreakStmt" and target.exit or target.start, self.epoch)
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
    if self.rewriter.fences_of(node, "local") then
      self.epoch = { is_source = true }
    end
  end
  return not callee and SAME_IN_GROUP[node.name] and arguments or VARYING
end

--- The variable that a place is, or is a member or a lane of.
---@param node clua.Syntax
---@return clua.Syntax?
local function variable_in(node)
  node = syntax.inner(node)
  if node.operator == "." then
    return variable_in(node[1])
  end
  return node.kind == "DeclRefExpr" and node or nil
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
    and variable_in(node[1])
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

--- The sources that a cause follows from.
---@param cause clua.Cause
---@return table<clua.Cause, true>
local function sources_of(cause)
  local sources, seen, open = {}, { [cause] = true }, { cause }
  while open[1] do
    local each = table.remove(open)
    sources[each] = each.is_source
    for _, earlier in ipairs(each) do
      open[#open + 1] = not seen[earlier] and earlier or nil
      seen[earlier] = true
    end
  end
  return sources
end

--- Walks the kernel and all that it calls. Sets `facts.may_part` unless all items of a group are sure
--- to reach the same barriers.
function Rewriter:study_barriers()
  local variables, barriers = {}, {}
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
    walk.control, walk.epoch = reached.control, reached.entry
    setmetatable(walk, Walk):visit(reached.tree[#reached.tree])
    table.insert(reached.exit, walk.epoch)
  end
  self.facts.may_part = sources_of(barriers)[VARYING] or false
end

--- The barriers with a local fence of which one comes last before a node. Two accesses to local memory
--- can race only if they have one in common.
---@param node clua.Syntax
---@return table<clua.Cause, true>
function Rewriter.epochs_of(node)
  node.epoch.sources = node.epoch.sources or sources_of(node.epoch)
  return node.epoch.sources
end

return Rewriter
