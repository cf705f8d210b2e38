--- The points of a function that coverage counts. Each has a key that is the same in every build:
--- "L", "F" or "B", for a line, a function or one way of a branch; its "file:line"; and for the last
--- two, a name. A zero byte stands between those.
local clang = require "clua.instrument.clang"
local syntax = require "clua.instrument.syntax"

local points = {}

local RUNS_NO_CODE = {
  CompoundStmt = true,
  NullStmt = true,
  LabelStmt = true,
  CaseStmt = true,
  DefaultStmt = true,
  UnexposedStmt = true,
  DoStmt = true,
}

---@param node clua.Syntax
---@return boolean
local function runs_code(node)
  if node.kind ~= "DeclStmt" then
    return not node.type and not RUNS_NO_CODE[node.kind]
  end
  for _, declaration in ipairs(node) do
    if declaration.has_initializer and declaration.type.space ~= "constant" then
      return true
    end
  end
  return false
end

local JUMPS = { ReturnStmt = true, BreakStmt = true, ContinueStmt = true, GotoStmt = true }
local LOOPS = { ForStmt = true, WhileStmt = true, DoStmt = true }

---@param node clua.Syntax
---@param labels clua.Syntax[] gets those that belong to the switch around the node
---@return clua.Syntax[] labels
local function find_labels(node, labels)
  if node.kind == "CaseStmt" or node.kind == "DefaultStmt" then
    labels[#labels + 1] = node
  end
  for _, child in ipairs(node.kind ~= "SwitchStmt" and node or {}) do
    find_labels(child, labels)
  end
  return labels
end

--- Notes the labels that a switch can jump to.
---@param switch clua.Syntax
---@param live table<clua.Syntax, boolean>
---@return boolean may_skip whether it can jump to none
local function enter_switch(switch, live)
  local value, default, is_matched = switch.condition.value, nil, false
  for _, label in ipairs(find_labels(switch[2], {})) do
    local low, high = label[1].value, (label[#label - 1] or label).value
    if label.kind == "DefaultStmt" then
      default = label
    elseif not (value and low and high) then
      live[label] = true
    elseif low <= value and value <= high then
      live[label], is_matched = true, true
    end
  end
  if default then
    live[default] = not is_matched
  end
  return not (default or is_matched)
end

--- Finds the code that can run. The rest follows a jump, or is behind a constant condition.
---@param node clua.Syntax
---@param is_live boolean whether what comes before can lead to it
---@param live table<clua.Syntax, boolean>
---@param broken { is_left: boolean? } what a `break` leaves
---@return boolean whether it can lead to what follows
local function follow(node, is_live, live, broken)
  local kind = node.kind
  is_live = is_live or kind == "LabelStmt" or live[node] or false
  live[node] = is_live
  if kind == "IfStmt" or kind == "ConditionalOperator" then
    local value = node[1].value
    follow(node[1], is_live, live, broken)
    local yes = follow(node[2], is_live and value ~= 0, live, broken)
    local no = is_live and (value or 0) == 0
    if node[3] then
      no = follow(node[3], no, live, broken)
    end
    return yes or no
  elseif kind == "SwitchStmt" then
    local own = { is_left = is_live and enter_switch(node, live) }
    follow(node[1], is_live, live, broken)
    return follow(node[2], false, live, own) or own.is_left
  elseif LOOPS[kind] then
    local own, body = {}, node[kind == "DoStmt" and 1 or #node]
    local value = not node.condition and 1 or node.condition.value
    for _, part in ipairs(node) do
      local is_skipped = part == body and value == 0 and kind ~= "DoStmt"
      is_live = follow(part, is_live and not is_skipped, live, own) or is_live
    end
    return own.is_left or is_live and (value or 0) == 0
  end
  broken.is_left = broken.is_left or is_live and kind == "BreakStmt"
  for _, child in ipairs(node) do
    local goes_on = follow(child, is_live, live, broken)
    is_live = goes_on or is_live and child.type ~= nil
  end
  return is_live and not JUMPS[kind]
end

--- Sets `point` on each statement and on the function, and `ways` on each condition and case.
---@param unit clua.ParsedUnit
---@param tree clua.Syntax a prepared definition
---@return string[] keys
function points.mark(unit, tree)
  local keys, branches, live = {}, {}, {}
  follow(tree[#tree], true, live, {})
  local function add(kind, position, name)
    keys[#keys + 1] = table.concat({ kind, clang.place_of(unit, position), name }, "\0")
    return keys[#keys]
  end
  local function new_branch(position)
    local place = clang.place_of(unit, position)
    branches[place] = (branches[place] or -1) + 1
    return { at = position, number = branches[place], ways = 0 }
  end
  local function add_way(branch)
    branch.ways = branch.ways + 1
    return add("B", branch.at, ("%d,%d"):format(branch.number, branch.ways - 1))
  end
  local function mark_node(node, parent, switch)
    if runs_code(node) and not (parent.condition_at and node.to <= parent.condition_at) then
      node.point = add("L", node.from)
    end
    local is_choice = node.kind == "IfStmt" or node.kind == "ConditionalOperator"
    local condition = is_choice and node[1] or node.condition
    if node.kind == "CaseStmt" or node.kind == "DefaultStmt" then
      node.ways = switch and { add_way(switch) }
    elseif
      node.kind ~= "SwitchStmt"
      and condition
      and not condition.value
      and condition.type.kind ~= "vector"
    then
      local branch = new_branch(condition.from)
      condition.ways = { add_way(branch), add_way(branch) }
      condition.point = node.kind == "DoStmt" and add("L", condition.from) or nil
    end
  end
  local function visit(node, parent, switch)
    if node.kind == "UnaryExpr" or node.value then
      return
    elseif live[node] then
      mark_node(node, parent, switch)
    end
    if node.kind == "SwitchStmt" then
      switch = live[node] and not node.condition.value and new_branch(node.from) or nil
    end
    for _, child in ipairs(node) do
      visit(child, node, switch)
    end
  end
  tree.ways, tree.point = { add("F", tree.name_at, tree.name) }, add("L", tree.name_at)
  visit(tree[#tree], tree)
  return keys
end

--- The keys of every function, whether a kernel reaches it or not.
---@param program clua.ParsedProgram
---@return string[]
function points.of_program(program)
  local all = {}
  for _, unit in ipairs(program.units) do
    for _, declaration in ipairs(unit.declarations) do
      if declaration.body_at then
        local keys =
          points.mark(unit, syntax.prepare(unit.text, unit.parse:tree(declaration.cursor)))
        table.move(keys, 1, #keys, #all + 1, all)
      end
    end
  end
  return all
end

return points
