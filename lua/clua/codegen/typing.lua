--- Which types an operator computes in, given the classes of its operands. A class is an array's
--- type, or one of those that src/graph/operands.h lists for Lua's values.
local check = require "clua.check"
local comparison = require "clua.codegen.comparison"
local types = require "clua.codegen.types"

local info = types.info

--- What the context and its device offer.
---@class clua.Floats
---@field real string
---@field widest string

---@class clua.Typed
---@field type string that picks the code
---@field result string
---@field operands? string[] if they are not all of `type`
---@field is_rounded? boolean the code gives a value of `type`, which is then rounded to `result`
---@field is_mixed? boolean a ulong meets a signed integer, and the operator has code for that
---@field exact? table<integer, true> integer operands that must not change when they are cast
---@field opening? string code that comes before the operator's
---@field closing? string
---@field body? string in place of the operator's code

---@alias clua.Typing fun(op: clua.Operator, classes: string[], floats: clua.Floats): clua.Typed

---@type table<string, clua.Typing>
local typing = {}

local KIND_OF_LUA = {
  ["lua integer"] = "integer",
  ["lua wide integer"] = "integer",
  ["lua float"] = "float",
  ["lua wide float"] = "float",
  ["lua float table"] = "table",
  ["lua boolean"] = "boolean",
  ["lua complex"] = "complex",
}

---@param operator clua.Operator
local function refuse_boolean(operator)
  check.fail(
    "%s got a Lua boolean: `a == 0` is plain false in Lua, so compare arrays with :eq",
    operator.name
  )
end

--- Arrays decide the type. A Lua value only moves it to a higher kind.
---@param operator clua.Operator
---@param classes string[]
---@param floats clua.Floats
---@param allows_booleans? boolean
---@return string
local function unite(operator, classes, floats, allows_booleans)
  local united, plain = nil, {}
  for _, class in ipairs(classes) do
    if info[class] then
      united = types.promote(united or class, class)
    else
      plain[KIND_OF_LUA[class]] = true
    end
  end
  united = united == "double" and floats.widest or united or "bool"
  if plain.integer and united == "bool" then
    united = "int"
  end
  if plain.table then
    united = types.promote(united, floats.real)
  end
  if plain.float or plain.complex then
    united = types.inexact(united, floats.real, floats.widest)
  end
  if plain.boolean and not (allows_booleans and united == "bool") then
    refuse_boolean(operator)
  end
  return plain.complex and types.complex_of(united) or united
end

local FLOAT_HOLDING = { "half", "float", [4] = "double", [8] = "double" }

--- The narrowest float type that rounds no integer operand, as far as Lua's own floats do not.
--- Beside integers alone, Lua's floats keep their digits too.
---@param classes string[]
---@return string
local function float_holding(classes)
  local needed, seen = "half", {}
  for _, class in ipairs(classes) do
    if not info[class] then
      seen[KIND_OF_LUA[class]] = true
      needed = class == "lua wide integer" and "double" or needed
    elseif types.is_integer(class) then
      seen.integers, needed = true, types.promote(needed, FLOAT_HOLDING[info[class].size])
    elseif types.is_inexact(class) then
      seen.floats = true
    end
  end
  if seen.integers and not seen.floats and (seen.float or seen.table or seen.complex) then
    return "double"
  end
  return seen.integer and types.promote(needed, "float") or needed
end

--- Without doubles, the operands that a float cannot hold are refused: numbers now, and elements by
--- the kernel.
---@param operator clua.Operator
---@param classes string[]
---@return table<integer, true>?
local function operands_to_verify(operator, classes)
  local exact = {}
  for position, class in ipairs(classes) do
    if class == "lua wide integer" or class == "lua wide float" then
      local form = "operand %d of %s has more digits than a float, and the device has no doubles"
      check.fail(form, position, operator.name)
    elseif info[class] and types.is_integer(class) and info[class].size >= 4 then
      exact[position] = true
    end
  end
  if next(exact) then
    return exact
  end
end

--- Only the result is rounded to its type, so the operator may have to compute in a wider one.
---@param operator clua.Operator
---@param classes string[]
---@param floats clua.Floats
---@param result string
---@return clua.Typed
local function rounding_last(operator, classes, floats, result)
  if operator.selects or not types.is_inexact(result) then
    return { type = result, result = result }
  end
  local needed, exact = float_holding(classes), nil
  if needed == "double" and floats.widest ~= "double" then
    needed = "float"
    if not operator.is_steady then
      exact = operands_to_verify(operator, classes)
    end
  end
  local computed = types.promote(result, needed)
  return { type = computed, result = result, is_rounded = computed ~= result, exact = exact }
end

--- Arithmetic on bools counts them.
function typing.common(operator, classes, floats)
  local united = unite(operator, classes, floats)
  if united == "bool" and not (operator.bool or operator.ordered) then
    united = "int"
  end
  local a, b = classes[1], classes[2]
  local are_integers = info[a] and info[b or a] and types.is_integer(a) and types.is_integer(b or a)
  if operator.mixed and are_integers and types.is_inexact(united) then
    local operands = { a == "ulong" and a or "long", b == "ulong" and b or "long" }
    return { type = united, result = united, operands = operands, is_mixed = true }
  end
  return rounding_last(operator, classes, floats, united)
end

function typing.inexact(operator, classes, floats)
  local united = types.inexact(unite(operator, classes, floats), floats.real, floats.widest)
  return rounding_last(operator, classes, floats, united)
end

--- A Lua number beside an array has become a value of the array's type by now, or the outcome.
function typing.test(operator, classes, floats)
  local exact = {}
  for position, class in ipairs(classes) do
    if class == "lua always" or class == "lua never" then
      local operands = { "bool", "bool" }
      operands[3 - position] = classes[3 - position]
      local body = ("return %s;"):format(position == 1 and "a" or "b")
      return { type = classes[3 - position], result = "bool", operands = operands, body = body }
    end
    exact[position] = ({
      integer = "long",
      float = floats.widest,
      table = floats.widest,
      complex = types.complex_of(floats.widest),
    })[KIND_OF_LUA[class]] or class
  end
  local a, b = exact[1], exact[2]
  local united = unite(operator, exact, floats, operator.takes_booleans)
  return b and info[a] and info[b] and comparison.by_order(a, b)
    or { type = b and united == "half" and "float" or united, result = "bool" }
end

function typing.logical(operator, classes, floats)
  unite(operator, classes, floats)
  return { type = "bool", result = "bool" }
end

function typing.choice(operator, classes, floats)
  if classes[1] == "lua boolean" then
    refuse_boolean(operator)
  elseif classes[1] ~= "bool" then
    check.fail(
      "the mask of where must be a bool array, got %s: compare it, as in mask:ne(0)",
      classes[1]
    )
  end
  local united = unite(operator, { classes[2], classes[3] }, floats, true)
  return { type = united, result = united, operands = { "bool", united, united } }
end

--- A complex number gives a real one.
function typing.part(operator, classes, floats)
  local united = unite(operator, classes, floats)
  united = operator.ordered and united or types.inexact(united, floats.real, floats.widest)
  return { type = united, result = info[united].kind == "complex" and info[united].scalar or united }
end

function typing.pair(operator, classes, floats)
  local part = types.promote(typing.inexact(operator, classes, floats).result, "float")
  return { type = part, result = types.complex_of(part) }
end

function typing.exponent(operator, classes, floats)
  local typed = typing.inexact(operator, classes, floats)
  return { type = typed.type, result = "int", exact = typed.exact }
end

--- An exponent beyond an int acts as the nearest one of the same parity.
local NARROWED_EXPONENT = [[
const int$N exponent = convert_int$N_sat(b) & ~1 | convert_int$N(b) & 1;
{
const int$N b = exponent;
]]

--- A float and a whole number.
function typing.scaled(operator, classes, floats)
  local exponent = classes[2]
  if exponent == "lua float table" or info[exponent] and types.is_inexact(exponent) then
    check.fail("the second operand of %s must hold integers, got %s", operator.name, exponent)
  end
  local typed = typing.inexact(operator, { classes[1] }, floats)
  typed.operands = { typed.type, "int" }
  if info[exponent] and types.promote(exponent, "int") ~= "int" then
    typed.operands[2], typed.opening, typed.closing = exponent, NARROWED_EXPONENT, "\n}"
  end
  return typed
end

return typing
