--- Pointers and the places that they reach. Beside each pointer, a twin computes the bounds of the
--- object that it came from, so that an access is checked against that object at any distance.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

--- An object or a part of one, before it is read or written.
---@class clua.Lvalue
---@field node clua.Syntax
---@field code string
---@field bare? string the same without checks, if that is not the node
---@field type clua.SyntaxType
---@field alignment integer
---@field origin? clua.Origin nil if it is sure to be inside private or constant memory
---@field variable? clua.TwinVariable that such a place is part of
---@field whole? clua.Lvalue the vector of which it has some lanes
---@field lanes? integer[]
---@field swizzle? string

---@type clua.Origin
Rewriter.UNCHECKED = { code = "clua__unchecked()", flow = { is_unchecked = true } }
local NULL = { code = "clua__object(0, 0, CLUA__REGION_NULL)", flow = {} }

---@param type clua.SyntaxType
---@return clua.SyntaxType
function Rewriter.innermost(type)
  while type.kind == "array" do
    type = type.element --[[@as clua.SyntaxType]]
  end
  return type
end

---@param variable clua.TwinVariable
---@return clua.TwinRegion
function Rewriter:region_of(variable)
  local type = variable.type
  variable.region = variable.region
    or self:add_region {
      name = variable.name,
      space = type.space or "private",
      size = type.size,
      element_size = self.innermost(type).size,
      is_read_only = type.is_const or type.space == "constant" or nil,
      may_be_unwritten = variable.is_unset,
    }
  return variable.region
end

---@param place clua.Lvalue
---@return clua.Origin
function Rewriter:origin_of(place)
  local variable = place.variable
  if place.origin then
    return place.origin
  elseif not (variable and variable.type.size) then
    self.facts.has_unlisted = self.facts.has_unlisted or place.type.space ~= "constant"
    return self.UNCHECKED
  end
  local region = self:region_of(variable)
  local start = self.address("&" .. variable.code, region.space)
  region.bounds = ("clua__object(%s, %d, %d)"):format(start, region.size, region.number)
  local code = self:later(function()
    local is_listed_here = region.listed_at and region.space ~= "local"
    return is_listed_here and ("(clua__->listed[%d] = %s)"):format(region.listed_at, region.bounds)
      or region.bounds --[[@as string]]
  end)
  return { code = code, flow = { region = region } }
end

--- Evaluates a pointer, and then gives the variable `bounds` a value.
---@param type string
---@param code string
---@param bounds string
---@param value string
---@param name? string by which the value refers to the pointer
---@return string
function Rewriter:with_bounds(type, code, bounds, value, name)
  name = name or self:new_name "p"
  return ("({ %s %s = %s; %s = %s; %s; })"):format(type, name, code, bounds, value, name)
end

--- For a pointer that comes from memory or from an integer. Its object is searched for at each access.
---@param node clua.Syntax
---@param code string
---@return string
---@return clua.Origin
function Rewriter:lost(node, code)
  local bounds, name = self:temporary "clua__bounds", self:new_name "p"
  local value = ("clua__object(%s, 0, CLUA__REGION_LOST)"):format(
    self.address(name, node.type.element.space)
  )
  return self:with_bounds(self:type_of(node), code, bounds, value, name),
    { code = bounds, flow = { is_lost = true } }
end

--- Limits a pointer to the `size` bytes at it.
---@param place clua.Lvalue
---@param type string of the pointer
---@param code string
---@param origin clua.Origin
---@return string
---@return clua.Origin
function Rewriter:narrow(place, type, code, origin)
  local bounds, size, space = self:temporary "clua__bounds", place.type.size, place.type.space
  local name = self:new_name "p"
  local start = self.address(name, space)
  self.facts.narrows = true
  return fill(
    "({ $type $name = $code; $bounds = $outer; $find$bounds = clua__narrow($bounds, $start, $size); $name; })",
    {
      type = type,
      name = name,
      code = code,
      bounds = bounds,
      outer = origin.code,
      find = self:find_object(origin, space, bounds, start, assert(size)),
      start = start,
      size = size,
    }
  ),
    { code = bounds, flow = origin.flow, alignment = place.alignment, member = place.node.name }
end

--- A cast to a pointer to a struct may lead from a member back to what holds it.
---@param origin clua.Origin
---@return clua.Origin
function Rewriter:widen(origin)
  local code = self:later(function()
    return self.facts.narrows and ("clua__widen(clua__, %s)"):format(origin.code) or origin.code
  end)
  return { code = code, flow = origin.flow }
end

--- A last member of one element stands for as many as the memory after it holds.
---@param node clua.Syntax
---@return boolean
local function has_own_bounds(node)
  if node.kind ~= "MemberRefExpr" or not node.type.size then
    return false
  end
  local record = node.operator == "->" and node[1].type.element or node[1].type
  return node.type.count > 1 or not select(2, syntax.find_field(record, node.name))
end

--- The pointer to an array's first element.
---@param node clua.Syntax
---@return string
---@return clua.Origin
function Rewriter:decay(node)
  node.is_addressed = true
  local place = self:place(node)
  local origin = self:origin_of(place)
  if origin ~= self.UNCHECKED and has_own_bounds(node) then
    return self:narrow(place, ("__typeof__(&(%s)[0])"):format(self:bare(node)), place.code, origin)
  end
  return place.code,
    { code = origin.code, flow = origin.flow, alignment = place.alignment, member = origin.member }
end

---@param node clua.Syntax
---@return string
---@return clua.Origin
function Rewriter:choose_pointer(node)
  local bounds, flow = self:temporary "clua__bounds", {}
  local code = self:splice(node, function(_, child, index)
    if index == 1 then
      return self:condition(child)
    end
    local branch, origin = self:maybe(self.pointer, child)
    table.insert(flow, origin.flow)
    if origin.flow.is_unchecked then -- a compound literal would end with the braces
      return ("(%s = %s, %s)"):format(bounds, origin.code, branch)
    end
    return self:with_bounds(self:type_of(node), branch, bounds, origin.code)
  end)
  return code, { code = bounds, flow = flow }
end

--- Rewrites the child at `index` as a pointer, and the rest with `others`.
---@param node clua.Syntax
---@param wanted integer
---@param others fun(self: clua.Rewriter, child: clua.Syntax): string
---@return string
---@return clua.Origin
function Rewriter:pass_on(node, wanted, others)
  local origin
  local code = self:splice(node, function(_, child, index)
    if index ~= wanted then
      return others(self, child)
    end
    local inner
    inner, origin = self:pointer(child)
    return inner
  end)
  return code, origin
end

---@param node clua.Syntax
---@return boolean
local function is_pointer(node)
  return node.type.kind == "pointer" or node.type.kind == "array"
end

--- An expression whose value is a pointer, or an array that becomes one.
---@param node clua.Syntax
---@return string
---@return clua.Origin
function Rewriter:pointer(node)
  local kind, operator, last = node.kind, node.operator, node[#node]
  local variable = kind == "DeclRefExpr" and self.variables[node.declared]
  if not is_pointer(node) then
    return self:value(node), NULL
  elseif variable and variable.origin then
    return variable.code, variable.origin
  elseif kind == "ParenExpr" or kind == "Implicit" or kind == "CStyleCastExpr" then
    if is_pointer(last) then
      local code, origin = self:pass_on(node, #node, self.bare)
      return code,
        kind == "CStyleCastExpr" and node.type.element.fields and self:widen(origin) or origin
    elseif last.value == 0 then
      return self:bare(node), NULL
    end
    return self:lost(node, self:value(node))
  elseif node.type.kind == "array" then
    return self:decay(node)
  elseif operator == "&" and kind == "UnaryOperator" then
    syntax.inner(last).is_addressed = true
    local place = self:place(last)
    return ("&(%s)"):format(place.code), self:origin_of(place)
  elseif kind == "BinaryOperator" and operator ~= "=" then
    return self:pass_on(node, operator ~= "," and is_pointer(node[1]) and 1 or 2, self.value)
  elseif kind == "ConditionalOperator" then
    return self:choose_pointer(node)
  end
  local code, origin = self:value(node)
  if origin then
    return code, origin
  end
  return self:lost(node, code)
end

--- The place that a pointer points to, where `code` dereferences it.
---@param node clua.Syntax
---@param code string
---@param origin clua.Origin
---@param type clua.SyntaxType
---@return clua.Lvalue
local function through(node, code, origin, type)
  local alignment = math.min(type.alignment or 1, origin.alignment or math.maxinteger)
  return { node = node, code = code, type = type, origin = origin, alignment = alignment }
end

--- The place that a pointer points to.
---@param node clua.Syntax
---@return clua.Lvalue
function Rewriter:pointee(node)
  local code, origin = self:pointer(node)
  local place = through(node, ("(*(%s))"):format(code), origin, self.element_of(node))
  place.bare = ("(*(%s))"):format(self:bare(node))
  return place
end

--- What a pointer points to, in the address space that it has before any implicit conversion.
---@param node clua.Syntax
---@return clua.SyntaxType
function Rewriter.element_of(node)
  while node.kind == "Implicit" and node[1].type.kind == "pointer" do
    node = node[1]
  end
  return node.type.element
end

--- What the first child of a member or of a swizzle stands for.
---@param node clua.Syntax
---@return clua.Lvalue
function Rewriter:owner(node)
  return node.operator == "->" and self:pointee(node[1]) or self:place(node[1])
end

---@param owner clua.Lvalue
---@param node clua.Syntax
---@param suffix string
---@param offset integer
---@return clua.Lvalue
local function part_of(owner, node, suffix, offset)
  return {
    node = node,
    code = owner.code .. suffix,
    type = node.type,
    alignment = math.min(owner.alignment, node.type.alignment or 1, syntax.lowest_bit(offset)),
    origin = owner.origin,
    variable = owner.variable,
  }
end

---@param owner clua.Lvalue
---@param node clua.Syntax
---@param suffix string
---@param picked integer[]
---@return clua.Lvalue
local function lanes_of(owner, node, suffix, picked)
  local place = part_of(owner, node, suffix, 0)
  place.whole, place.swizzle, place.lanes =
    owner.whole or owner, (owner.swizzle or "") .. suffix, {}
  for index, lane in ipairs(picked) do
    place.lanes[index] = owner.lanes and (owner.lanes[lane + 1] or 0) or lane
  end
  return place
end

--- `vector[index]`
---@param node clua.Syntax
---@return clua.Lvalue
function Rewriter:lane_at(node)
  local owner, index = self:place(node[1]), node[2].value
  local suffix = ("[%s]"):format(self:value(node[2]))
  if index and index >= 0 and index < owner.type.count then
    return lanes_of(owner, node, suffix, { index })
  elseif owner.whole or not (owner.origin or owner.variable) then
    return { node = node, code = owner.code .. suffix, type = node.type, alignment = 1 }
  end
  local space = owner.type.space or "private"
  local type = ("%s %s *"):format(space == "generic" and "" or space, owner.type.element.name)
  local code, origin =
    self:narrow(owner, type, ("(%s)&(%s)"):format(type, owner.code), self:origin_of(owner))
  local place =
    through(node, code .. suffix, origin, setmetatable({ space = space }, { __index = node.type }))
  place.bare = ("(*(%s)0)"):format(type)
  return place
end

---@param node clua.Syntax
---@return clua.Lvalue
function Rewriter:element(node)
  local base = is_pointer(node[1]) and 1 or 2
  local array, index = syntax.inner(node[base]), node[3 - base].value
  local count = array.type.kind == "array" and array.type.count or 0
  if index and index >= 0 and index < count and not node.is_addressed then
    return part_of(self:place(array), node, ("[%d]"):format(index), index * node.type.size)
  end
  local code, origin = self:pass_on(node, base, self.value)
  if origin.flow.is_unchecked then -- it may have no address
    return { node = node, code = code, type = node.type, alignment = 1 }
  end
  return through(node, code, origin, node.type)
end

--- Rewrites an expression without reading the object that it stands for.
---@param node clua.Syntax
---@return clua.Lvalue
function Rewriter:place(node)
  local kind, type = node.kind, node.type
  local variable = kind == "DeclRefExpr" and self:variable_of(node)
  if kind == "ParenExpr" then
    local place = self:place(node[1])
    place.code = ("(%s)"):format(place.code)
    return place
  elseif variable then
    local place = { node = node, code = variable.code, type = type, variable = variable }
    place.alignment, place.origin =
      type.alignment or 1, type.space == "local" and self:origin_of(place) or nil
    return place
  elseif kind == "MemberRefExpr" then
    local owner = self:owner(node)
    return part_of(owner, node, "." .. node.name, syntax.find_field(owner.type, node.name) or 1)
  elseif kind == "Swizzle" then
    local owner = self:owner(node)
    return lanes_of(owner, node, "." .. node.lanes, syntax.lanes(node.lanes, owner.type.count))
  elseif kind == "ArraySubscriptExpr" then
    return node[1].type.kind == "vector" and self:lane_at(node) or self:element(node)
  elseif kind == "UnaryOperator" and node.operator == "*" then
    local code, origin = self:pointer(node[1])
    return through(node, ("(*%s)"):format(code), origin, type)
  end
  local is_literal = kind == "DeclRefExpr" or type.kind == "array"
  local code = is_literal and self:splice(node, self.value) or self:value(node)
  return { node = node, code = code, type = type, alignment = 1 }
end

return Rewriter
