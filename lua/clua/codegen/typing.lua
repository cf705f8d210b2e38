--- Which types an operator computes in, given the classes of its operands. A class is an array's
--- type, or "lua integer", "lua float", "lua boolean" or "lua complex".
local check = require "clua.check"
local types = require "clua.codegen.types"

local info = types.info

--- Each rule returns the type that picks the code, the result's, and the operands' if they differ.
--- It may add code that runs first.
---@alias clua.Typing fun(op: clua.Operator, classes: string[], real: string): string, string, string[]?, string?

---@type table<string, clua.Typing>
local typing = {}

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
---@param real string
---@param allows_booleans? boolean
---@return string
local function unite(operator, classes, real, allows_booleans)
  local united, plain = nil, {}
  for _, class in ipairs(classes) do
    if info[class] then
      united = types.promote(united or class, class)
    else
      plain[class] = true
    end
  end
  united = united or "bool"
  if plain["lua integer"] and united == "bool" then
    united = "int"
  end
  if plain["lua float"] or plain["lua complex"] then
    united = types.inexact(united, real)
  end
  if plain["lua boolean"] and not (allows_booleans and united == "bool") then
    refuse_boolean(operator)
  end
  return plain["lua complex"] and types.complex_of(united) or united
end

--- Arithmetic on bools counts them.
function typing.common(operator, classes, real)
  local united = unite(operator, classes, real)
  if united == "bool" and not (operator.bool or operator.ordered) then
    united = "int"
  end
  return united, united
end

function typing.inexact(operator, classes, real)
  local united = types.inexact(unite(operator, classes, real), real)
  return united, united
end

--- No type holds both a ulong and a signed integer, so their order stands in for them.
local ORDER = [[
a = %s < ($T)0 ? ($T)%d : as_$U(a) < as_$U(b) ? ($T)-1 : a == b ? ($T)0 : ($T)1;
b = ($T)0;
]]

function typing.test(operator, classes, real)
  for side, signed in ipairs {
    classes[2] == "ulong" and classes[1],
    classes[1] == "ulong" and classes[2],
  } do
    if signed and info[signed] and info[signed].kind == "signed" then
      return "long", "bool", nil, ORDER:format(side == 1 and "a" or "b", 2 * side - 3)
    end
  end
  return unite(operator, classes, real, operator.takes_booleans), "bool"
end

function typing.logical(operator, classes, real)
  unite(operator, classes, real)
  return "bool", "bool"
end

function typing.choice(operator, classes, real)
  if classes[1] == "lua boolean" then
    refuse_boolean(operator)
  elseif classes[1] ~= "bool" then
    check.fail(
      "the mask of where must be a bool array, got %s: compare it, as in mask:ne(0)",
      classes[1]
    )
  end
  local united = unite(operator, { classes[2], classes[3] }, real, true)
  return united, united, { "bool", united, united }
end

--- A complex number gives a real one.
function typing.part(operator, classes, real)
  local united = unite(operator, classes, real)
  united = operator.ordered and united or types.inexact(united, real)
  return united, info[united].kind == "complex" and info[united].scalar or united
end

function typing.pair(operator, classes, real)
  local part = typing.inexact(operator, classes, real)
  part = part == "half" and "float" or part
  return part, types.complex_of(part)
end

function typing.exponent(operator, classes, real)
  return typing.inexact(operator, classes, real), "int"
end

--- A float and a whole number.
function typing.scaled(operator, classes, real)
  if info[classes[2]] and types.is_inexact(classes[2]) then
    check.fail("the second operand of %s must hold integers, got %s", operator.name, classes[2])
  end
  local base = typing.inexact(operator, { classes[1] }, real)
  return base, base, { base, "int" }
end

return typing
