--- Expressions. Each operand is evaluated once, and where the program evaluates it.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

local DIVIDES = { ["/"] = "/", ["%"] = "%", ["/="] = "/", ["%="] = "%" }

local DIVIDE_SCALARS = "({ $type $n = ($dividend), $d = ($divisor); "
  .. "CLUA__UNLIKELY(!$d) ? ($suspect, ($type)$word) : $n $operator $d; })"
local DIVIDE_VECTORS = "({ $type $n = ($dividend), $d = ($divisor); if (any($d == ($type)0)) $suspect; "
  .. "select($n $operator select($d, ($type)1, $d == ($type)0), ($type)(($scalar)$word), $d == ($type)0); })"

---@param node clua.Syntax
---@return boolean
local function may_divide_by_zero(node)
  return DIVIDES[node.operator] ~= nil
    and syntax.scalar_of(node[1].type).kind == "integer"
    and syntax.scalar_of(node[2].type).kind == "integer"
    and (syntax.inner(node[2]).value or 0) == 0
end

--- A division by zero has no specified value, so it gives the fill of a region of its own.
---@param node clua.Syntax
---@param dividend string
---@param divisor string
---@return string
function Rewriter:divide(node, dividend, divisor)
  local type = node.type.kind == "vector" and node.type or node[2].type
  local site = self:add_site(node)
  site.place = self:place_of(node[2])
  local region = self:add_region { name = "", is_division = true }
  local suspect = ("clua__suspect(clua__, %d, %d, 0)"):format(site.number, region.number)
  return fill(type.kind == "vector" and DIVIDE_VECTORS or DIVIDE_SCALARS, {
    type = syntax.type_name(type) or "int",
    scalar = syntax.scalar_of(type).name or "int",
    n = self:new_name "n",
    d = self:new_name "d",
    dividend = dividend,
    divisor = divisor,
    operator = DIVIDES[node.operator],
    suspect = self.allows(site.place, "division") and "(void)0" or suspect,
    word = ("clua__fill_word(clua__, %d)"):format(region.number),
  })
end

--- The variable, if the node is one whose bounds are kept beside it.
---@param node clua.Syntax
---@return clua.TwinVariable?
function Rewriter:tracked(node)
  local inner = syntax.inner(node)
  local variable = inner.kind == "DeclRefExpr" and self.variables[inner.declared]
  return variable and variable.origin and variable or nil
end

---@param node clua.Syntax
---@return string
---@return clua.Origin?
function Rewriter:assign(node)
  local variable = self:tracked(node[1])
  if variable then
    local code, origin = self:pointer(node[2])
    table.insert(variable.origin.flow, origin.flow)
    local parts =
      { name = variable.code, code = code, kept = variable.origin.code, bounds = origin.code }
    return fill("($name = $code, $kept = $bounds, $name)", parts), variable.origin
  end
  local code, place = self:value(node[2]), self:place(node[1])
  if place.variable and syntax.inner(node[1]).kind == "DeclRefExpr" then
    self.assigned[place.variable] = true
  end
  return self:store(place, code)
end

---@param node clua.Syntax
---@return boolean
function Rewriter:calls_program(node)
  local does = false
  syntax.walk(node, function(each)
    does = does or each.kind == "CallExpr" and self:callee_of(each) ~= nil
  end)
  return does
end

--- `+=`, `++` and their kin.
---@param node clua.Syntax
---@return string
---@return clua.Origin?
function Rewriter:change(node)
  local variable = self:tracked(node[1])
  if variable then
    return self:splice(node, self.value), variable.origin
  end
  local operand, before = node[2] and self:value(node[2]), nil
  if operand and self:calls_program(node[2]) then -- which may write the place, or hold a barrier
    local name = self:new_name "v"
    operand, before = name, ("%s %s = (%s)"):format(self:type_of(node[2]), name, operand)
  end
  local code = self:update(self:place(node[1]), function(target)
    if not operand then
      return node[1].from == node.from and target .. node.operator or node.operator .. target
    elseif may_divide_by_zero(node) then
      return ("(%s = %s)"):format(target, self:divide(node, target, operand))
    end
    return ("(%s %s (%s))"):format(target, node.operator, operand)
  end)
  return before and ("({ %s; %s; })"):format(before, code) or code
end

--- An operator of which only the first operand is sure to be evaluated.
---@param node clua.Syntax
---@return string
function Rewriter:branch(node)
  return self:splice(node, function(_, child, index)
    return index == 1 and self:condition(child) or self:maybe(self.value, child)
  end)
end

--- An address that goes where its bounds cannot follow. Evaluating them lists its object.
---@param node clua.Syntax
---@return string
function Rewriter:escape(node)
  local code, origin = self:pointer(node)
  local region = origin.flow.region
  return self:later(function()
    return region and region.listed_at and ("((void)%s, %s)"):format(origin.code, code) or code
  end)
end

--- Rewrites an expression for its value. For some pointers it also knows the origin.
---@param node clua.Syntax
---@return string
---@return clua.Origin?
function Rewriter:value(node)
  local kind, operator = node.kind, node.operator
  if node.value or kind == "UnaryExpr" or not node.type or kind:find "Decl$" then
    return node.type and self:bare(node) or self:statement(node)
  elseif syntax.is_place(node) then
    return node.type.kind == "array" and self:escape(node) or self:load(self:place(node))
  elseif kind == "CallExpr" then
    return self:call(node)
  elseif operator == "=" then
    return self:assign(node)
  elseif kind == "CompoundAssignOperator" or operator == "++" or operator == "--" then
    return self:change(node)
  elseif kind == "UnaryOperator" and operator == "&" then
    return self:escape(node)
  elseif kind == "BinaryOperator" and may_divide_by_zero(node) then
    return self:divide(node, self:value(node[1]), (self:value(node[2])))
  elseif operator == "&&" or operator == "||" or kind == "ConditionalOperator" then
    return self:branch(node)
  elseif kind == "BlockExpr" then
    self:refuse(node, "blocks cannot be sanitized")
  elseif kind == "CStyleCastExpr" or kind == "CompoundLiteralExpr" then
    return self:splice(node, function(_, child, index)
      return index == #node and self:value(child) or self:bare(child)
    end)
  end
  return self:splice(node, self.value)
end

return Rewriter
