--- Evaluates the constant expressions of OpenCL C, from tokens whose macros have been expanded.
local tokens = require "clua.program.tokens"

local constants = {}

--- A type, as far as its size and its constants go.
---@class clua.CType
---@field size integer
---@field alignment integer
---@field kind? "signed"|"unsigned"|"float" of a scalar
---@field lanes? integer of a vector
---@field element? clua.CType of an array or a vector, or what a pointer points to
---@field members? table<string, clua.CType>
---@field holds_array? boolean also if it is one
---@field is_shared? boolean it lies in another address space than the private one
---@field is_incomplete? boolean
---@field has_guess? boolean for the length of an array in it

--- The tokens, and what their names mean.
---@class clua.Expressions
---@field list string[]
---@field closers table<integer, integer> the position of the bracket that closes each
---@field int clua.CType of a plain integer, which is wider in `#if`
---@field operand fun(self: any, first: integer, last: integer): number?, clua.CType? a name or call
---@field type_at fun(self: any, position: integer): clua.CType? if a type's name starts there

---@class clua.Cursor
---@field source clua.Expressions
---@field at integer
---@field is_invalid? boolean

---@param size integer
---@param kind "signed"|"unsigned"|"float"
---@return clua.CType
function constants.scalar(size, kind)
  return { size = size, alignment = size, kind = kind }
end

local SIZE_T, LONG = constants.scalar(8, "unsigned"), constants.scalar(8, "signed")
local CHAR = constants.scalar(1, "signed")
local CLOSER = { ["("] = ")", ["["] = "]", ["{"] = "}" }
local IS_CLOSER = { [")"] = true, ["]"] = true, ["}"] = true }

--- A bracket that is never closed ends with the list.
---@param list string[]
---@return table<integer, integer> closers
---@return boolean is_balanced
function constants.match_brackets(list)
  local closers, open, is_balanced = {}, {}, true
  for position, text in ipairs(list) do
    if CLOSER[text] then
      open[#open + 1], closers[position] = position, #list + 1
    elseif IS_CLOSER[text] and CLOSER[list[open[#open]]] == text then
      closers[table.remove(open)] = position
    elseif IS_CLOSER[text] then
      is_balanced = false
    end
  end
  return closers, is_balanced and #open == 0
end

---@param value number?
---@param type clua.CType
---@return number?
---@return clua.CType
local function convert(value, type)
  if not (value and type.kind) then
    return nil, type
  elseif type.kind == "float" then
    return value + 0.0, type
  end
  local whole = math.tointeger(value >= 0 and math.floor(value) or math.ceil(value))
  if whole and type.size < 8 then
    local range = 1 << 8 * type.size
    whole = whole % range
    if type.kind == "signed" and whole >= range // 2 then
      whole = whole - range
    end
  end
  return whole, type
end

---@param a clua.CType
---@param b clua.CType
---@return clua.CType
local function common_type(a, b)
  if a.kind and b.kind and (a.kind == "float") ~= (b.kind == "float") then
    return a.kind == "float" and a or b
  elseif a.size == b.size then
    return b.kind == "unsigned" and b or a
  end
  return a.size > b.size and a or b
end

local PRECEDENCE = {}
for level, operators in ipairs {
  "||",
  "&&",
  "|",
  "^",
  "&",
  "== !=",
  "< > <= >=",
  "<< >>",
  "+ -",
  "* / %",
} do
  for operator in operators:gmatch "%S+" do
    PRECEDENCE[operator] = level
  end
end

--- For each comparison, the orders of its operands that make it true.
local COMPARISONS = {
  ["=="] = { equal = true },
  ["!="] = { less = true, greater = true },
  ["<"] = { less = true },
  [">"] = { greater = true },
  ["<="] = { less = true, equal = true },
  [">="] = { greater = true, equal = true },
}

--- Rounds towards zero. Lua has no unsigned division, so that halves the dividend first.
---@param a integer
---@param b integer
---@param is_unsigned boolean
---@return integer
local function divide(a, b, is_unsigned)
  if not is_unsigned then
    return (a - math.fmod(a, b)) // b
  end
  local quotient = b < 0 and 0 or (a >> 1) // b << 1
  return math.ult(a - quotient * b, b) and quotient or quotient + 1
end

---@param operator string
---@param a number
---@param b number
---@param kind string?
---@return number?
local function calculate(operator, a, b, kind)
  if COMPARISONS[operator] then
    local is_less = kind == "unsigned" and math.ult(a, b) or kind ~= "unsigned" and a < b
    return COMPARISONS[operator][a == b and "equal" or is_less and "less" or "greater"] and 1 or 0
  elseif operator == "+" then
    return a + b
  elseif operator == "-" then
    return a - b
  elseif operator == "*" then
    return a * b
  elseif kind == "float" then
    return operator == "/" and b ~= 0 and a / b or nil
  elseif operator == "/" or operator == "%" then
    local quotient = b ~= 0 and divide(a, b, kind == "unsigned") or nil
    return quotient and (operator == "/" and quotient or a - quotient * b)
  elseif operator == "<<" then
    return a << b
  elseif operator == ">>" then
    return kind == "signed" and a < 0 and ~(~a >> b) or a >> b
  end
  return operator == "&" and a & b or operator == "|" and a | b or a ~ b
end

---@param text string
---@param int clua.CType
---@return number?
---@return clua.CType
local function number_of(text, int)
  local digits, suffix = text:lower():match "^(.-)([ul]*)$"
  local value = digits:find "^0[0-7]+$" and tonumber(digits, 8)
    or digits:find "^0b[01]+$" and tonumber(digits:sub(3), 2)
    or tonumber(digits)
  if math.type(value) ~= "integer" then
    local size = digits:find "f$" and 4 or 8
    return value or tonumber(digits:sub(1, -2)), constants.scalar(size, "float")
  end
  local is_unsigned = suffix:find "u" or int.size == 4 and digits:find "^0" and value >> 31 == 1
  local is_long = suffix:find "l" or value >> (is_unsigned and 32 or 31) ~= 0
  return value, constants.scalar(is_long and 8 or int.size, is_unsigned and "unsigned" or "signed")
end

local conditional, unary

---@param cursor clua.Cursor
---@return number?
---@return clua.CType
local function primary(cursor)
  local source, first = cursor.source, cursor.at
  local text = source.list[first] or ""
  cursor.at = first + 1
  if text == "(" then
    local value, type = conditional(cursor)
    cursor.is_invalid = cursor.is_invalid or cursor.at ~= source.closers[first]
    cursor.at = source.closers[first] + 1
    return value, type
  elseif text:find "^%.?%d" then
    return number_of(text, source.int)
  elseif text:find "^'" then
    return #text == 3 and text:byte(2) or nil, source.int
  elseif text:find '^"' then
    local size = #text - 1
    while (source.list[cursor.at] or ""):find '^"' do
      size, cursor.at = size + #source.list[cursor.at] - 2, cursor.at + 1
    end
    return nil, { size = size, alignment = 1, element = CHAR }
  elseif tokens.is_word(text) then
    if source.list[cursor.at] == "(" then
      cursor.at = source.closers[cursor.at] + 1
    end
    local value, type = source:operand(first, cursor.at - 1)
    return value, type or LONG
  end
  cursor.is_invalid = true
  return nil, LONG
end

--- Elements and members have no value here, but `sizeof` needs their types. A part of a vector
--- counts as all of it.
---@param cursor clua.Cursor
---@return number?
---@return clua.CType
local function postfix(cursor)
  local list, value, type = cursor.source.list, primary(cursor)
  while list[cursor.at] == "[" or list[cursor.at] == "." or list[cursor.at] == "->" do
    if list[cursor.at] ~= "." then
      type = type.element or type
    end
    if list[cursor.at] == "[" then
      value, cursor.at = nil, cursor.source.closers[cursor.at] + 1
    else
      type = type.members and type.members[list[cursor.at + 1]] or type
      value, cursor.at = nil, cursor.at + 2
    end
  end
  return value, type
end

--- Reads a type's name in parentheses, if one comes next.
---@param cursor clua.Cursor
---@return clua.CType?
local function enclosed_type(cursor)
  local source = cursor.source
  local type = source.list[cursor.at] == "(" and source:type_at(cursor.at + 1) or nil
  if type then
    cursor.at = source.closers[cursor.at] + 1
  end
  return type
end

--- The field of a type that each operator gives.
local MEASURES = {
  sizeof = "size",
  vec_step = "lanes",
  _Alignof = "alignment",
  __alignof = "alignment",
  __alignof__ = "alignment",
}

---@param cursor clua.Cursor
---@return number?
---@return clua.CType
function unary(cursor)
  local cast = enclosed_type(cursor)
  if cast then
    return convert(unary(cursor), cast)
  end
  local operator = cursor.source.list[cursor.at] or ""
  if not (MEASURES[operator] or operator:find "^[-+~!*&]$") then
    return postfix(cursor)
  end
  cursor.at = cursor.at + 1
  if MEASURES[operator] then
    local type = enclosed_type(cursor) or select(2, unary(cursor))
    return type[MEASURES[operator]] or 1, SIZE_T
  end
  local value, type = unary(cursor)
  if operator == "*" or operator == "&" then
    return nil, operator == "*" and type.element or SIZE_T
  elseif operator == "!" then
    return value and (value == 0 and 1 or 0), cursor.source.int
  elseif value and operator ~= "+" then
    value = operator == "-" and -value or -value - 1
  end
  return convert(value, common_type(cursor.source.int, type))
end

---@param cursor clua.Cursor
---@param lowest integer the precedence of the weakest operator to read
---@return number?
---@return clua.CType
local function binary(cursor, lowest)
  local list, int = cursor.source.list, cursor.source.int
  local a, type = unary(cursor)
  while (PRECEDENCE[list[cursor.at]] or 0) >= lowest do
    local operator = list[cursor.at]
    cursor.at = cursor.at + 1
    local b, other = binary(cursor, PRECEDENCE[operator] + 1)
    if operator == "&&" or operator == "||" then
      local decisive = operator == "||" -- one operand with this truth settles the result
      if a and (a ~= 0) == decisive or b and (b ~= 0) == decisive then
        a = decisive and 1 or 0
      else
        a = a and b and (decisive and 0 or 1)
      end
      type = int
    else
      local is_shift = operator == "<<" or operator == ">>"
      type = common_type(int, is_shift and type or common_type(type, other))
      a, b = convert(a, type), convert(b, type)
      a, type = convert(
        a and b and calculate(operator, a, b, type.kind),
        COMPARISONS[operator] and int or type
      )
    end
  end
  return a, type
end

---@param cursor clua.Cursor
---@return number?
---@return clua.CType
function conditional(cursor)
  local list, test, type = cursor.source.list, binary(cursor, 1)
  if list[cursor.at] ~= "?" then
    return test, type
  end
  cursor.at = cursor.at + 1
  local a, a_type = conditional(cursor)
  cursor.is_invalid, cursor.at = cursor.is_invalid or list[cursor.at] ~= ":", cursor.at + 1
  local b, b_type = conditional(cursor)
  if test == 0 then
    a = b
  end
  return convert(test and a, common_type(a_type, b_type))
end

---@param source clua.Expressions
---@param first integer
---@param last integer
---@return number? value nil if it is not known
---@return clua.CType? type nil if the tokens are no expression
function constants.evaluate(source, first, last)
  local cursor = { source = source, at = first }
  local value, type = conditional(cursor)
  if cursor.is_invalid or cursor.at ~= last + 1 then
    return nil, nil
  end
  return value, type
end

constants.convert = convert

return constants
