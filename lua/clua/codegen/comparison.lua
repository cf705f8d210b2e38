--- Comparisons of two values that no one type holds exactly. Their order stands in for them: the
--- operator's own code then compares that with 0.
local types = require "clua.codegen.types"

local info = types.info

local comparison = {}

local SIGNED_WITH_ULONG = [[
const $T order = $signed < ($T)0 ? ($T)-1
    : as_$U($signed) < $other ? ($T)-1 : as_$U($signed) == $other ? ($T)0 : ($T)1;
]]

--- Rounding keeps the order unless it makes the two equal, and then the float is a whole number.
local INTEGER_WITH_FLOAT = [[
const $F near = convert_$F($signed), real = $other$part;
const $I whole = convert_$I_sat(real);
const $F rest = convert_$F(as_$D(as_u$D($signed) - as_u$D(whole)));
const $F difference = near != real ? near - real : real >= ($F)0x1p$bitsf ? ($F)-1 : rest;
const $T order = $order;
]]

--- Whether each value of the integer type is one of the float type too.
---@param float string
---@param integer string
---@return boolean
local function holds(float, integer)
  return info[integer].size < info[info[float].scalar].size
end

---@param integer string
---@param float string a float or complex type
---@return string
local function order_with_float(integer, float)
  local is_complex, bits = info[float].kind == "complex", 8 * info[integer].size
  return (
    INTEGER_WITH_FLOAT:gsub("$bits", info[integer].kind == "signed" and bits - 1 or bits)
      :gsub("$part", is_complex and ".x" or "")
      :gsub("$order", is_complex and "($T)(difference, $other.y)" or "difference")
      :gsub("$([FID])", {
        F = info[float].scalar .. "$N",
        I = integer .. "$N",
        D = types.mask(integer, 1) .. "$N",
      })
  )
end

--- How to compare arrays of two types, or nothing if their common type does it exactly.
---@param a string
---@param b string
---@return clua.Typed?
function comparison.by_order(a, b)
  for side, pair in ipairs { { a, b }, { b, a } } do
    local integer, other = pair[1], pair[2] == "half" and "float" or pair[2]
    local opening, type_name
    if info[integer].kind == "signed" and other == "ulong" then
      integer, type_name, opening = "long", "long", SIGNED_WITH_ULONG
    elseif types.is_integer(integer) and types.is_inexact(other) and not holds(other, integer) then
      type_name, opening = other, order_with_float(integer, other)
    end
    if opening then
      local mine, theirs = side == 1 and "a" or "b", side == 1 and "b" or "a"
      return {
        type = type_name,
        result = "bool",
        operands = side == 1 and { integer, other } or { other, integer },
        opening = opening:gsub("$signed", mine):gsub("$other", theirs)
          .. ("{\nconst $T %s = order, %s = ($T)0;\n"):format(mine, theirs),
        closing = "\n}",
      }
    end
  end
end

return comparison
