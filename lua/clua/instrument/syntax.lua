--- The syntax trees of OpenCL C, and its types. libclang leaves some things to be read from the text,
--- which `prepare` adds.
local tokens = require "clua.program.tokens"

local syntax = {}

---@class clua.SyntaxType
---@field kind string "bool", "integer", "float", "vector", "pointer", "array", "record", "atomic", or libclang's word
---@field name? string of a built-in scalar
---@field spelling string with its qualifiers
---@field space? string
---@field is_const? boolean
---@field is_volatile? boolean
---@field size? integer
---@field alignment? integer
---@field count? integer of elements or lanes
---@field element? clua.SyntaxType also what a pointer points to
---@field result? clua.SyntaxType
---@field fields? { name: string, offset: integer, type: clua.SyntaxType }[]
---@field is_union? boolean
---@field enumerators? table<string, integer> of an enum

---@class clua.Syntax
---@field kind string libclang's word, or "Implicit" or "Swizzle"
---@field from integer its first byte
---@field to integer its last; that of a statement is its semicolon
---@field type clua.SyntaxType not of a statement
---@field declared? lightuserdata the same for a declaration and all that names it
---@field name? string
---@field name_at? integer
---@field has_initializer? boolean which is its last child
---@field value? integer of a constant
---@field operator? string also "." or "->" before a member or lanes
---@field lanes? string what follows that in a swizzle
---@field condition? clua.Syntax of an `if`, a `switch` or a loop
---@field condition_at? integer where a `for` would have one
---@field is_discarded? boolean its value is not used
---@field gives_value? boolean it ends a statement expression
---@field is_addressed? boolean a pointer is made from it
---@field epoch? table clua.instrument.groups sets these two
---@field fork? table
---@field point? string clua.instrument.points sets these two
---@field ways? string[]
---@field cursor? userdata these two are of a declaration without its children
---@field body_at? integer
---@field [integer] clua.Syntax

local ENDS_WITH_CHILD = {
  IfStmt = true,
  ForStmt = true,
  WhileStmt = true,
  SwitchStmt = true,
  LabelStmt = true,
  CaseStmt = true,
  DefaultStmt = true,
  UnexposedStmt = true, -- one with an attribute
}
local ENDS_BY_ITSELF = { CompoundStmt = true, DeclStmt = true, NullStmt = true }
local IS_WRAPPER = { Implicit = true, ParenExpr = true }

--- What is left without parentheses and implicit conversions.
---@param node clua.Syntax
---@return clua.Syntax
function syntax.inner(node)
  while IS_WRAPPER[node.kind] do
    node = node[1]
  end
  return node
end

--- Whether it stands for an object in memory, or a part of a value.
---@param node clua.Syntax
---@return boolean
function syntax.is_place(node)
  local kind = node.kind
  return kind == "MemberRefExpr"
    or kind == "ArraySubscriptExpr"
    or kind == "Swizzle"
    or kind == "UnaryOperator" and node.operator == "*"
    or kind == "DeclRefExpr"
end

--- The variable that a place is, or is a member or a lane of.
---@param node clua.Syntax
---@return clua.Syntax?
function syntax.variable_in(node)
  node = syntax.inner(node)
  if
    node.operator == "." or node.kind == "ArraySubscriptExpr" and node[1].type.kind == "vector"
  then
    return syntax.variable_in(node[1])
  end
  return node.kind == "DeclRefExpr" and node or nil
end

--- Calls `visit` with the node and all that is in it.
---@param node clua.Syntax
---@param visit fun(node: clua.Syntax)
function syntax.walk(node, visit)
  visit(node)
  for _, child in ipairs(node) do
    syntax.walk(child, visit)
  end
end

--- The bytes of the brackets' end, for a text that has an opening one at `from` or after it; or with
--- `stops`, of the first of those outside any bracket.
---@param text string
---@param from integer
---@param stops? table<string, true>
---@return integer
function syntax.skip(text, from, stops)
  local length = 256
  while true do
    local depth = 0
    for token, _, at in tokens.each(text:sub(from, from + length)) do
      depth = depth + (token:find "^[%[({]$" and 1 or token:find "^[])}]$" and -1 or 0)
      if depth == 0 and (stops and stops[token] or not stops and token:find "^[])}]$") then
        return from + at - 1
      end
    end
    assert(from + length < #text, "a bracket is not closed")
    length = length * 8
  end
end

---@param text string
---@param node clua.Syntax
local function read_operator(text, node)
  local kind, first = node.kind, node[1]
  local function after_first(stop)
    return text:sub(first.to + 1, stop):match "^%s*(.-)%s*$"
  end
  if kind == "UnexposedExpr" and #node == 1 and first.from == node.from then
    node.operator, node.lanes = after_first(node.to):match "^([.>-]+)%s*(%w+)$"
    node.kind = node.lanes and "Swizzle" or first.to == node.to and "Implicit" or kind
  elseif kind == "MemberRefExpr" then
    node.operator = after_first(node.to):match "^[.>-]+"
  elseif kind == "BinaryOperator" or kind == "CompoundAssignOperator" then
    node.operator = after_first(node[2].from - 1)
  elseif kind == "UnaryOperator" then
    node.operator = first.from == node.from and after_first(node.to)
      or text:sub(node.from, first.from - 1):match "%S+"
  end
end

--- libclang gives a parameter that is declared as an array that type, and so too what is computed
--- from it.
---@param node clua.Syntax
---@param parameters table<lightuserdata, true>
local function mend_array_type(node, parameters)
  local inner, type = node.kind == "ParenExpr" and node[1] or node, node.type
  local is_object = inner.kind:find "Literal"
    or inner.kind == "InitListExpr"
    or syntax.is_place(inner)
  if inner ~= node then
    node.type = inner.type
  elseif
    node.kind == "ParmDecl"
    or parameters[node.declared]
    or node.kind:find "Decl$" == nil and not is_object
  then
    local element = setmetatable({ space = type.space }, { __index = type.element })
    node.type = {
      kind = "pointer",
      element = element,
      space = "private",
      size = 8,
      alignment = 8,
      spelling = "",
    }
  end
end

--- libclang ends `(float4)(x)` before its last parenthesis, and so too all that ends with it.
---@param text string
---@param node clua.Syntax
local function mend_end(text, node)
  local last = node[#node]
  node.to = math.max(node.to, last and last.to or 0)
  if node.kind == "CStyleCastExpr" and node.type.kind == "vector" then
    local between = text:sub(syntax.skip(text, node.from) + 1, last.from - 1)
    node.to = between:find "%(" and text:find(")", last.to + 1, true) or node.to
  end
end

---@param text string
---@param loop clua.Syntax
local function find_parts_of_for(text, loop)
  local position = text:find("(", loop.from, true) + 1
  local first_end = syntax.skip(text, position, { [";"] = true })
  loop.condition_at = syntax.skip(text, first_end + 1, { [";"] = true })
  for _, part in ipairs(loop) do
    if part.from > first_end and part.to < loop.condition_at then
      loop.condition = part
    end
  end
end

---@param text string
---@param statement clua.Syntax
local function include_semicolon(text, statement)
  if ENDS_WITH_CHILD[statement.kind] then
    statement.to = statement[#statement].to
  elseif not ENDS_BY_ITSELF[statement.kind] then
    statement.to = text:find(";", statement.to + 1, true) --[[@as integer]]
  end
end

--- An expression that is a statement gets a node of its own, which has the semicolon.
---@param text string
---@param parent clua.Syntax
---@param index integer
local function finish_statement(text, parent, index)
  local child = parent[index]
  if child.type then
    child = { child, kind = "ExprStmt", from = child.from, to = child.to } --[[@as any]]
    parent[index] = child
  end
  include_semicolon(text, child)
end

---@param text string
---@param node clua.Syntax
---@param parameters? table<lightuserdata, true>
---@return clua.Syntax node
function syntax.prepare(text, node, parameters)
  parameters = parameters or {}
  if node.kind == "ParmDecl" then
    parameters[node.declared] = true
  end
  for _, child in ipairs(node) do
    syntax.prepare(text, child, parameters)
  end
  while
    node.kind == "MemberRefExpr"
    and node[1].kind == "MemberRefExpr"
    and not tokens.is_word(node[1].name)
  do
    node[1] = node[1][1] -- a struct or union with no name is not in the text
  end
  mend_end(text, node)
  read_operator(text, node)
  local kind = node.kind
  if node.type and node.type.kind == "array" then
    mend_array_type(node, parameters)
  elseif kind == "CompoundStmt" or kind == "IfStmt" then
    for index = kind == "IfStmt" and 2 or 1, #node do
      finish_statement(text, node, index)
    end
  elseif ENDS_WITH_CHILD[kind] or kind == "DoStmt" then
    finish_statement(text, node, kind == "DoStmt" and 1 or #node)
  end
  if kind == "ForStmt" then
    find_parts_of_for(text, node)
  elseif kind == "IfStmt" or kind == "WhileStmt" or kind == "SwitchStmt" or kind == "DoStmt" then
    node.condition = node[kind == "DoStmt" and 2 or 1]
  end
  return node
end

--- As OpenCL C spells it, if it is built in.
---@param type clua.SyntaxType
---@return string?
function syntax.type_name(type)
  return type.kind == "vector" and type.element.name .. type.count or type.name
end

--- The scalar of a vector, or the type itself.
---@param type clua.SyntaxType
---@return clua.SyntaxType
function syntax.scalar_of(type)
  return type.kind == "vector" and type.element or type --[[@as clua.SyntaxType]]
end

---@param record clua.SyntaxType
---@param name string
---@return integer? offset
---@return boolean? is_last
function syntax.find_field(record, name)
  for index, field in ipairs(record.fields or {}) do
    if field.name == name then
      return field.offset, record.is_union or index == #record.fields
    end
    local inside, is_last = syntax.find_field(field.name:find "^[%a_]" and {} or field.type, name)
    if inside then
      return field.offset + inside, is_last
    end
  end
end

local LANE_NUMBERS = { x = 0, y = 1, z = 2, w = 3, r = 0, g = 1, b = 2, a = 3 }

--- The positions, from 0, that a swizzle picks from a vector of `count`.
---@param spelling string
---@param count integer
---@return integer[]
function syntax.lanes(spelling, count)
  local half, lanes = (count + 1) // 2, {}
  local run = ({ lo = { 0, 1 }, hi = { half, 1 }, even = { 0, 2 }, odd = { 1, 2 } })[spelling]
  for index = 1, run and half or 0 do
    lanes[index] = run[1] + (index - 1) * run[2]
  end
  local digits = spelling:match "^[sS](%x+)$"
  for letter in (run and "" or digits or spelling):gmatch "." do
    lanes[#lanes + 1] = digits and tonumber(letter, 16) or LANE_NUMBERS[letter]
  end
  return lanes
end

--- The largest power of two that divides the number; any divides 0.
---@param number integer
---@return integer
function syntax.lowest_bit(number)
  return number == 0 and math.maxinteger or number & -number
end

return syntax
