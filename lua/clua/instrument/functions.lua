--- The program's own functions. Each that the kernel reaches gets hidden parameters: the item's state,
--- the path that led to it, and the bounds or the tag of each parameter that has any.
local points = require "clua.instrument.points"
local syntax = require "clua.instrument.syntax"
local tokens = require "clua.program.tokens"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

---@class clua.Function
---@field unit clua.ParsedUnit
---@field tree clua.Syntax
---@field parameters { node: clua.Syntax, hidden: string?, hidden_type: string?, flow: clua.Flow }[]
---@field flow clua.Flow of its result
---@field addressed table<lightuserdata, true> its variables that can change behind their names
---@field temporaries string[]
---@field barriers { at: integer, site: clua.CheckSite?, callee: clua.Function? }[]
---@field is_entry? boolean
---@field control? clua.Cause clua.instrument.groups sets these four
---@field entry? clua.Cause
---@field exit? clua.Cause
---@field labels? clua.Cause
---@field counting? string the statements that count a call of it
---@field body? string once it has been rewritten
---@field loop? clua.Loop these say what is around the code that is being rewritten
---@field broken? clua.Loop
---@field switch? table
---@field guards? clua.Syntax

---@type table<clua.ParsedUnit, table<lightuserdata, clua.Syntax>>
local indices = setmetatable({}, { __mode = "k" })

--- The declaration at the top of a unit that a name refers to; its definition, if it has one.
---@param node clua.Syntax
---@param unit? clua.ParsedUnit
---@return clua.Syntax?
function Rewriter:declaration_of(node, unit)
  unit = unit or self.unit
  if not indices[unit] then
    local index = {}
    for _, each in ipairs(unit.declarations) do
      if each.declared and (each.body_at or each.has_initializer or not index[each.declared]) then
        index[each.declared] = each
      end
    end
    indices[unit] = index
  end
  return indices[unit][node.declared]
end

--- The function of this name that other units can call.
---@param name string
---@return clua.ParsedUnit?
---@return clua.Syntax?
function Rewriter:find_definition(name)
  for _, unit in ipairs(self.program.units) do
    for _, each in ipairs(unit.declarations) do
      if
        each.name == name
        and each.body_at
        and not tokens.contains(unit.text:sub(each.from, each.name_at), "static")
      then
        return unit, each
      end
    end
  end
end

---@param tree clua.Syntax
---@return table<lightuserdata, true>
local function find_addressed(tree)
  local addressed = {}
  syntax.walk(tree, function(node)
    local takes_address = node.kind == "UnaryOperator" and node.operator == "&"
    for _, operand in ipairs((takes_address or node.kind == "GCCAsmStmt") and node or {}) do
      local variable = (takes_address or operand.kind ~= "Implicit") and syntax.variable_in(operand)
      if variable then
        addressed[variable.declared] = true
      end
    end
    if node.kind == "StmtExpr" and node[1][1] then
      node[1][#node[1]].gives_value = true
    end
  end)
  return addressed
end

--- Reads a definition, and puts it on the list of those to rewrite.
---@param unit clua.ParsedUnit
---@param definition clua.Syntax
---@return clua.Function
function Rewriter:reach(unit, definition)
  if not self.functions[definition] then
    local tree = syntax.prepare(unit.text, unit.parse:tree(definition.cursor))
    local reached =
      { unit = unit, tree = tree, parameters = {}, flow = {}, temporaries = {}, barriers = {} }
    reached.addressed = find_addressed(tree)
    for _, node in ipairs(tree) do
      if node.kind == "ParmDecl" then
        local type = node.type.kind == "pointer" and "clua__bounds"
          or self.has_tag(node.type) and "uint"
        table.insert(reached.parameters, {
          node = node,
          flow = {},
          hidden_type = type or nil,
          hidden = type and self:new_name "h" or nil,
        })
      end
    end
    self.functions[definition] = reached
    table.insert(self.functions, reached)
  end
  return self.functions[definition]
end

---@param declaration clua.Syntax of a function, in the present unit
---@param added string[]
---@return clua.Edit
function Rewriter:add_parameters(declaration, added)
  local text = self.unit.text
  local open = text:find("(", declaration.name_at, true) --[[@as integer]]
  local close = syntax.skip(text, open)
  local given = text:sub(open + 1, close - 1):match "^%s*(.-)%s*$"
  if given == "" or given == "void" then
    return { from = open + 1, to = close - 1, text = table.concat(added, ", ") }
  end
  return { from = close, to = close - 1, text = ", " .. table.concat(added, ", ") }
end

---@param declaration clua.Syntax
---@param reached clua.Function that it declares
---@return clua.Edit
function Rewriter:add_hidden_parameters(declaration, reached)
  local hidden = { "clua__self clua__", "uint clua__path" }
  for _, parameter in ipairs(reached.parameters) do
    if parameter.hidden then
      hidden[#hidden + 1] = parameter.hidden_type .. " " .. parameter.hidden
    end
  end
  return self:add_parameters(declaration, hidden)
end

--- The unit and the definition of a function that a unit declares or calls, if the program has it.
---@param node clua.Syntax
---@param unit clua.ParsedUnit
---@return clua.ParsedUnit?
---@return clua.Syntax?
function Rewriter:definition_of(node, unit)
  local declaration = self:declaration_of(node, unit)
  if declaration and not declaration.body_at and #self.program.units > 1 then
    return self:find_definition(declaration.name)
  elseif declaration and declaration.body_at then
    return unit, declaration
  end
end

---@param call clua.Syntax
---@param unit? clua.ParsedUnit
---@return clua.Function? nil for a built-in function
function Rewriter:callee_of(call, unit)
  local home, definition = self:definition_of(call, unit or self.unit)
  return home and definition and self:reach(home, definition)
end

--- Whether the code can call a built-in function that `test` holds for.
---@param node clua.Syntax
---@param unit clua.ParsedUnit
---@param test fun(name: string): any
---@return boolean
function Rewriter:can_call(node, unit, test)
  if node[test] == nil then
    node[test] = false -- for a function that calls itself
    local callee = node.kind == "CallExpr" and self:callee_of(node, unit)
    local does = callee and self:can_call(callee.tree, callee.unit, test)
      or not callee and node.kind == "CallExpr" and test(node.name or "")
    for _, child in ipairs(node) do
      does = does or self:can_call(child, unit, test)
    end
    node[test] = does and true or false
  end
  return node[test]
end

---@param name string
---@return boolean
local function is_barrier(name)
  local method = Rewriter.method_for(name)
  return method == "barrier" or method == "wait_for_copies"
end

---@param name string
---@return boolean
local function is_collective(name)
  return is_barrier(name) or name:find "work_group_" ~= nil or name:find "sub_group_" ~= nil
end

---@param node clua.Syntax
---@return boolean
function Rewriter:has_barrier(node)
  return self:can_call(node, self.unit, is_barrier)
end

--- Whether other items must take part in the code.
---@param node clua.Syntax
---@return boolean
function Rewriter:waits(node)
  return self:can_call(node, self.unit, is_collective)
end

--- Adds the hidden arguments to the code of a call.
---@param node clua.Syntax
---@param callee clua.Function
---@param code string
---@param hidden table<integer, string> by parameter; those that are left out are for a call that does not run
---@return string
function Rewriter:call_with(node, callee, code, hidden)
  local arguments = { "clua__", ("%s * 31 + %d"):format(self:path(), node.from) }
  for index, parameter in ipairs(callee.parameters) do
    if parameter.hidden then
      arguments[#arguments + 1] = hidden[index]
        or parameter.hidden_type == "uint" and "0"
        or self.UNCHECKED.code
    end
  end
  return ("%s%s%s)"):format(
    code:sub(1, -2),
    #node > 1 and ", " or "",
    table.concat(arguments, ", ")
  )
end

---@param node clua.Syntax
---@return string
---@return clua.Origin?
function Rewriter:call(node)
  local callee, hidden = self:callee_of(node), {}
  if not callee then
    local method = self.method_for(node.name or "")
    if method then
      return self[method](self, node)
    end
    return self:splice(node, self.value)
  elseif self:has_barrier(node) then
    table.insert(self.current.barriers, { at = node.from, callee = callee })
  end
  local code = self:splice(node, function(_, argument, index)
    local parameter = callee.parameters[index - 1]
    if not (parameter and parameter.hidden) then
      return self:value(argument)
    elseif parameter.hidden_type == "uint" then
      hidden[index - 1] = self:tag_of(argument)
      return self:bare(argument)
    end
    local pointer, origin = self:pointer(argument)
    table.insert(parameter.flow, origin.flow)
    hidden[index - 1] = origin.code
    return pointer
  end)
  code = self:call_with(node, callee, code, hidden)
  if node.type.kind ~= "pointer" then
    return code
  end
  local bounds = self:temporary "clua__bounds"
  return self:with_bounds(self:type_of(node), code, bounds, "clua__->result"),
    { code = bounds, flow = callee.flow }
end

--- Sets `body`, which lacks its braces and its temporaries.
---@param reached clua.Function
function Rewriter:rewrite_function(reached)
  self.unit, self.current, self.assigned = reached.unit, reached, {}
  for _, parameter in ipairs(reached.parameters) do
    local variable = self:add_variable(parameter.node)
    variable.tag = parameter.hidden_type == "uint" and parameter.hidden or nil
    self:track(parameter.node, variable, function()
      return parameter.hidden
    end, parameter.flow)
  end
  local tree = reached.tree
  if self.counts then
    points.mark(reached.unit, tree)
    reached.counting = ("%s; %s; "):format(
      self:reach_point(tree.point),
      self:reach_point(tree.ways[1])
    )
  end
  reached.body = self:statement(tree[#tree]):sub(2, -2)
end

return Rewriter
