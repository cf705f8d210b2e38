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

--- Sets `point` on each statement and on the function, and `ways` on each condition and case.
---@param unit clua.ParsedUnit
---@param tree clua.Syntax a prepared definition
---@return string[] keys
function points.mark(unit, tree)
  local keys, branches = {}, {}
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
  local function visit(node, parent, switch)
    if node.kind == "UnaryExpr" or node.value then
      return
    elseif runs_code(node) and not (parent.condition_at and node.to <= parent.condition_at) then
      node.point = add("L", node.from)
    end
    local is_choice = node.kind == "IfStmt" or node.kind == "ConditionalOperator"
    local condition = is_choice and node[1] or node.condition
    if node.kind == "SwitchStmt" then
      switch = new_branch(node.from)
    elseif node.kind == "CaseStmt" or node.kind == "DefaultStmt" then
      node.ways = { add_way(switch) }
    elseif condition and not condition.value and condition.type.kind ~= "vector" then
      local branch = new_branch(condition.from)
      condition.ways = { add_way(branch), add_way(branch) }
      condition.point = node.kind == "DoStmt" and add("L", condition.from) or nil
    end
    local dead = is_choice and condition.value and (condition.value == 0 and 2 or 3)
    for index, child in ipairs(node) do
      if index ~= dead then
        visit(child, node, switch)
      end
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
