--- Variables. A pointer gets a second one for its bounds, one without a value gets poison, and one in
--- local memory becomes a pointer to memory that the twin has filled at its start.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local ENDS_DECLARATOR = { [","] = true, [";"] = true }
local UNSET = "clua__object(0, 0, CLUA__REGION_UNSET)"

--- The variable that a name stands for, which may be at program scope.
---@param node clua.Syntax
---@return clua.TwinVariable?
function Rewriter:variable_of(node)
  local declaration = not self.variables[node.declared] and self:declaration_of(node)
  if declaration and declaration.kind == "VarDecl" then
    local variable = self:add_variable(node)
    if self.has_tag(node.type) then
      local tree = syntax.prepare(self.unit.text, self.unit.parse:tree(declaration.cursor))
      variable.tag = tree.has_initializer and self:tag_of(tree[#tree]) or nil
    end
  end
  return self.variables[node.declared]
end

---@param node clua.Syntax
---@return clua.TwinVariable
function Rewriter:add_variable(node)
  local type = node.type
  if type.space == "global" and not type.is_const and not self.has_tag(type) then
    self:refuse(
      node,
      ("'%s' keeps its value between launches, which a twin cannot follow"):format(node.name)
    )
  end
  self.facts.has_unlisted = self.facts.has_unlisted
    or type.space == "global" and not self.has_tag(type)
  self.variables[node.declared] = { name = node.name, code = node.name, type = type }
  return self.variables[node.declared]
end

--- Keeps the bounds of a pointer in the variable `bounds`, unless it can change behind its name.
---@param node clua.Syntax
---@param variable clua.TwinVariable
---@param bounds fun(): string
---@param flow clua.Flow
function Rewriter:track(node, variable, bounds, flow)
  local type = node.type
  if
    type.kind == "pointer"
    and (type.space or "private") == "private"
    and not self.current.addressed[node.declared]
  then
    variable.origin = { code = bounds(), flow = flow }
  end
end

--- Evaluates an expression between two declarators, as a declarator of its own.
---@param expression string
---@return string
function Rewriter:declarator_for(expression)
  local name = self:new_name "d"
  return (", *%s = (%s, (__typeof__(%s))0)"):format(name, expression, name)
end

---@param node clua.Syntax
---@param variable clua.TwinVariable
---@return string what follows its declarator
function Rewriter:declare_local(node, variable)
  variable.code, variable.is_unset = ("(*%s)"):format(node.name), true
  local size = node.type.size --[[@as integer]]
  -- The program may have asked for more alignment than its type has.
  local alignment = math.max(16, node.type.alignment, math.min(syntax.lowest_bit(size), 128))
  table.insert(
    self.arrays,
    { size = size, alignment = alignment, region = self:region_of(variable) }
  )
  self.facts.has_groups = true
  return (" = clua__->arrays[%d]"):format(#self.arrays - 1)
end

---@param variable clua.TwinVariable
---@return string what follows its declarator
function Rewriter:declare_unset(variable)
  local type = variable.type
  variable.is_unset = true
  return self:later(function()
    local region = variable.region
    if not (region and region.is_suspected) then
      return ""
    end
    local word = ("clua__fill_word(clua__, %d)"):format(region.number)
    if type.kind == "bool" then
      return (" = %s & 1"):format(word)
    end
    -- A union is mostly wider than the member that is written, and the rest is no result.
    local zeros = self:zero_padding(variable.name, type, "0", true)
    return self:declarator_for(
      ("({ clua__fill((private uchar *)&%s, %d, %s); %s})"):format(
        variable.name,
        type.size,
        word,
        zeros
      )
    )
  end)
end

---@param node clua.Syntax
---@param edits clua.Edit[]
function Rewriter:declare(node, edits)
  local variable, type = self:add_variable(node), node.type
  local initial, after = node.has_initializer and node[#node], ""
  self:track(node, variable, function()
    return self:temporary("clua__bounds", UNSET)
  end, {})
  if initial then
    local code, origin
    if variable.origin and initial.kind ~= "InitListExpr" then
      code, origin = self:pointer(initial)
      table.insert(variable.origin.flow, origin.flow)
      after = self:declarator_for(("%s = %s"):format(variable.origin.code, origin.code))
    elseif type.space == "constant" or type.space == "global" or self.has_tag(type) then
      code, variable.tag = self:bare(initial), self.has_tag(type) and self:tag_of(initial) or nil
    else
      code, variable.origin = self:value(initial), nil
    end
    edits[#edits + 1] = { from = initial.from, to = initial.to, text = code }
  elseif type.space == "local" then
    after = self:declare_local(node, variable)
    edits[#edits + 1] =
      { from = node.name_at, to = node.name_at + #node.name - 1, text = variable.code }
  elseif not variable.origin and type.space == "private" and self.innermost(type).size then
    after = self:declare_unset(variable)
  end
  if after ~= "" then
    local stop = syntax.skip(self.unit.text, node.to + 1, ENDS_DECLARATOR)
    edits[#edits + 1] = { from = stop, to = stop - 1, text = after }
  end
end

---@param statement clua.Syntax
---@return string
function Rewriter:declarations(statement)
  local edits = {}
  for _, node in ipairs(statement) do
    for index = 1, #node - (node.has_initializer and 1 or 0) do
      edits[#edits + 1] =
        { from = node[index].from, to = node[index].to, text = self:bare(node[index]) }
    end
    local callee = node.kind == "FunctionDecl" and self:callee_of(node)
    if node.kind == "VarDecl" then
      self:declare(node, edits)
    elseif callee then
      edits[#edits + 1] = self:add_hidden_parameters(node, callee)
    end
  end
  return self:edit(statement.from, statement.to, edits)
end

return Rewriter
