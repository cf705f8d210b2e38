--- Statements. A loop ends once its item has made many faults, and on a CPU each branch that can lead
--- to a barrier or round one checks that the driver let the item go its own way.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

---@class clua.Loop
---@field path string
---@field wish? string the variable that says whether the item wants another round

local LEAVES = { ReturnStmt = true, GotoStmt = true }
local LEAVES_LOOP = { BreakStmt = true, ContinueStmt = true }

--- Whether the way through a statement can decide which barrier comes next.
---@param node clua.Syntax
---@return boolean
function Rewriter:steers(node)
  if not (self.traits.is_cpu and self.facts.may_part and self.facts.before_barriers[node.fork]) then
    return false
  end
  local loop, does = self.current.loop, self:has_barrier(node)
  syntax.walk(node, function(each)
    does = does or LEAVES[each.kind] or LEAVES_LOOP[each.kind] and loop and loop.wish
  end)
  return does and true or false
end

--- The first barrier from a byte on, or else the function's first.
---@param owner clua.Function
---@param from integer
---@return clua.CheckSite?
local function next_barrier(owner, from)
  local found = owner.barriers[1]
  for index = #owner.barriers, 1, -1 do
    found = owner.barriers[index].at >= from and owner.barriers[index] or found
  end
  return found and (found.site or next_barrier(found.callee, 0))
end

--- Gives the statement that checks a condition on the item's wish.
---@param node clua.Syntax
---@return fun(condition: string): string
function Rewriter:way_checker(node)
  local owner, branch = self.current, self:add_site(node)
  return function(condition)
    return self:later(function()
      local barrier = next_barrier(owner, node.from) or branch
      return ("clua__check_way(clua__, %s, %d, %d); "):format(
        condition,
        barrier.number,
        branch.number
      )
    end)
  end
end

---@param node clua.Syntax
---@return string
function Rewriter:if_statement(node)
  self.current.guards = node
  local parts = { condition = self:condition(node[1]), no = "" }
  if node.point then -- braces would nest a long chain of `else if` too deeply
    parts.condition = ("%s, %s"):format(self:reach_point(node.point), parts.condition)
  end
  self.current.guards = nil
  local _, on_yes, on_no
  parts.yes, _, on_yes = self:maybe(self.statement, node[2])
  if node[3] then
    parts.no, _, on_no = self:maybe(self.statement, node[3])
  end
  for variable in pairs(on_no or {}) do
    self.assigned[variable] = on_yes[variable]
  end
  if not self:steers(node) then
    return fill(
      node[3] and "if ($condition) { $yes } else $no" or "if ($condition) { $yes }",
      parts
    )
  end
  local check = self:way_checker(node)
  parts.wish = self:temporary "volatile int"
  parts.check_yes, parts.check_no = check(parts.wish), check("!" .. parts.wish)
  return fill(
    "if (($wish = !!($condition), $wish)) { $check_yes$yes } else { $check_no$no }",
    parts
  )
end

--- The parts of a loop, of which `condition` and `body` get text around them.
---@param node clua.Syntax
---@param loop clua.Loop
---@param start string the first statements of each round
---@return string
function Rewriter:loop_parts(node, loop, start)
  local body, edits, count = node[node.kind == "DoStmt" and 1 or #node], {}, #self.sites
  local condition = { from = node.condition_at, to = (node.condition_at or 0) - 1, text = "1" }
  for _, part in ipairs(node) do
    local edit = { from = part.from, to = part.to }
    if part == node.condition then
      condition, edit.text = edit, self:condition(part)
    elseif part == body then
      edit.text = ("{ %s%s }"):format(start, (self:maybe(self.statement, part)))
    elseif part.to <= node.condition_at then
      edit.text = self:value(part)
    else
      edit.text = self:maybe(self.value, part)
    end
    edits[#edits + 1] = edit
  end
  if not node.condition then
    edits[#edits + 1] = condition
  end
  if #self.sites > count and not self:waits(node) then
    condition.text = ("(%s) && clua__may_go_on(clua__)"):format(condition.text)
  elseif self.facts.may_part and self:has_barrier(node) then
    condition.text = ("(%s) && !clua__has_parted(clua__)"):format(condition.text)
  end
  if loop.wish then
    condition.text = ("(%s = !!(%s), %s)"):format(loop.wish, condition.text, loop.wish)
  end
  return self:edit(node.from, node.to, edits)
end

---@param node clua.Syntax
---@return string
function Rewriter:loop(node)
  local current, loop = self.current, { path = self:path() }
  local outer, outer_break = current.loop, current.broken
  local before, start, after = "", "", ""
  current.loop = nil
  if self:steers(node) then
    local check = self:way_checker(node)
    loop.wish = self:temporary("volatile int", "1")
    before, start, after = loop.wish .. " = 1; ", check(loop.wish), check("!" .. loop.wish)
  end
  if self.facts.may_part and self:has_barrier(node) then
    local round = self:temporary("uint", "0")
    loop.path = ("(%s * 31 + %s)"):format(loop.path, round)
    before, start = ("%s%s = 0; "):format(before, round), ("%s%s++; "):format(start, round)
  end
  current.loop, current.broken = loop, loop
  local code = self:loop_parts(node, loop, start)
  current.loop, current.broken = outer, outer_break
  return ("{ %s%s %s}"):format(before, code, after)
end

---@param node clua.Syntax
---@return string
function Rewriter:switch(node)
  local current, switch = self.current, {}
  local outer, outer_break, condition = current.switch, current.broken, self:value(node[1])
  if self:steers(node) then
    switch.check, switch.wish = self:way_checker(node), self:temporary "volatile long"
    switch.is_new = self:temporary("bool", "false")
    condition = fill(
      "({ __typeof__(+($bare)) $value = ($condition); $wish = $value; $is_new = true; (__typeof__($value))$wish; })",
      {
        bare = self:bare(node[1]),
        value = self:new_name "v",
        condition = condition,
        wish = switch.wish,
        is_new = switch.is_new,
      }
    )
  end
  switch.assigned, switch.values = self.assigned, {}
  current.switch, current.broken = switch, nil
  local body = self:maybe(self.statement, node[2])
  current.switch, current.broken = outer, outer_break
  local code = ("switch (%s) %s"):format(condition, body)
  if not switch.check or switch.has_default then
    return code
  end
  return ("{ %s %s}"):format(code, self:check_case(switch))
end

--- At a case with that value, or else where no case fits.
---@param switch table
---@param value? integer
---@return string
function Rewriter:check_case(switch, value)
  local fits = self:later(function()
    local tests = { "true" }
    for _, each in ipairs(switch.values) do
      tests[#tests + 1] = ("(int)%s != (int)%dL"):format(switch.wish, each)
    end
    return value and ("(int)%s == (int)%dL"):format(switch.wish, value)
      or table.concat(tests, " && ")
  end)
  local condition = self:later(function()
    return switch.has_range and "true" or ("!%s || (%s)"):format(switch.is_new, fits)
  end)
  return ("%s%s = false; "):format(switch.check(condition), switch.is_new)
end

---@param node clua.Syntax
---@return string
function Rewriter:case(node)
  local switch, value = assert(self.current.switch), #node > 1 and node[1].value or nil
  self.assigned = setmetatable({}, { __index = switch.assigned })
  switch.has_default = switch.has_default or #node == 1
  switch.has_range = switch.has_range or #node > 2 or #node == 2 and not value
  switch.values[#switch.values + 1] = value
  return self:splice(node, function(_, child, index)
    if index < #node then
      return self:bare(child)
    end
    local start = (switch.check and self:check_case(switch, value) or "")
      .. (node.ways and self:reach_point(node.ways[1]) .. "; " or "")
    local is_label = child.kind == "CaseStmt" or child.kind == "DefaultStmt"
    return (start ~= "" and not is_label and "{ %s%s }" or "%s%s"):format(
      start,
      self:statement(child)
    )
  end)
end

---@param node clua.Syntax
---@return string
function Rewriter:return_statement(node)
  local current, result = self.current, node[1]
  if current.is_entry then
    return ("{ %s; %sreturn; }"):format(result and self:value(result) or "", self:finish())
  elseif not (result and result.type.kind == "pointer") then
    return self:splice(node, self.value)
  end
  local code, origin = self:pointer(result)
  table.insert(current.flow, origin.flow)
  if syntax.inner(result).value then
    return ("{ clua__->result = %s; return %s; }"):format(origin.code, code)
  end
  return ("return %s;"):format(
    self:with_bounds(self:type_of(result), code, "clua__->result", origin.code)
  )
end

--- The statements at each end of the kernel.
---@return string
function Rewriter:finish()
  return self:later(function()
    return (self.counts and "clua__report_points(clua__); " or "")
      .. (self.facts.has_groups and "clua__end_group(clua__); " or "")
  end)
end

--- Its operands may be places that it writes, so none is read here.
---@param node clua.Syntax
---@return string
function Rewriter:assembly(node)
  self.facts.is_unordered = true
  return self:splice(node, function(_, operand)
    return syntax.is_place(operand) and self:place(operand).code or self:value(operand)
  end)
end

local METHODS = {
  DeclStmt = "declarations",
  IfStmt = "if_statement",
  ForStmt = "loop",
  WhileStmt = "loop",
  DoStmt = "loop",
  SwitchStmt = "switch",
  CaseStmt = "case",
  DefaultStmt = "case",
  ReturnStmt = "return_statement",
  GCCAsmStmt = "assembly",
}

---@param node clua.Syntax
---@return string
function Rewriter:uncounted_statement(node)
  local kind, broken = node.kind, self.current.broken
  if METHODS[kind] then
    return self[METHODS[kind]](self, node)
  elseif kind == "UnexposedStmt" and node[1] then -- a hint to unroll would multiply the checks
    return self:statement(node[#node])
  elseif kind == "BreakStmt" and broken and broken.wish then
    return ("{ %s = 0; break; }"):format(broken.wish)
  elseif kind == "LabelStmt" then
    self.assigned = {}
  elseif kind == "ExprStmt" then
    local inner = syntax.inner(node[1])
    inner = inner.kind == "CStyleCastExpr" and syntax.inner(inner[#inner]) or inner
    inner.is_discarded = not node.gives_value
  end
  return self:splice(node, self.value)
end

---@param node clua.Syntax
---@return string
function Rewriter:statement(node)
  local code = self:uncounted_statement(node)
  if not node.point or node.kind == "IfStmt" then
    return code
  end
  local form = node.kind == "ExprStmt" and "%s, %s"
    or node.kind == "DeclStmt" and "%s; %s"
    or "{ %s; %s }"
  return form:format(self:reach_point(node.point), code)
end

return Rewriter
