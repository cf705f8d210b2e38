--- The one table of built-in operators.
---
--- An operator has code for each kind of type that it accepts, under `bool`, `signed`, `unsigned`,
--- `integer` (both), `float` and `complex`, or under `ordered` (all but complex). Float and half
--- take `single` first. Code is an expression or a function body over a, b and c that works for
--- scalars and vectors alike:
---   $T the operands' type    $S its mask type    $U its unsigned twin    $B the type of bools
---   $W the type in which it wraps    $BITS its width    $ALL `all` for vectors
---   $N the count of lanes, as the end of a type's name    $R the result's type
---   $C the prefix of the complex functions in kernels/clua/complex.h
--- `typing` names a rule in clua.codegen.typing; the default is "common".

---@class clua.Operator
---@field name string
---@field arity integer
---@field typing? string
---@field metamethod? string
---@field symbol? string
---@field relation? string Lua's symbol of a comparison
---@field selects? boolean its result is made of its operands, so rounding them first is the same
---@field is_steady? boolean an operand that is a little off leaves the result only a little off
---@field mixed? string its code for a ulong and a signed integer, in either order
---@field identity? any what reduces an empty axis; with it, reductions may go in any order
---@field extreme? 1|-1 for operators that keep the largest or the smallest value
---@field widens? boolean whether integers are reduced in 64 bits
---@field associative? boolean
---@field has_upvalues? boolean its rules may change between calls
---@field specialise? fun(classes: string[], floats: clua.Floats): clua.RuleSpec in place of code and typing
---@field [string] any

---@type table<string, clua.Operator>
local operators = {}

---@param name string
---@param arity integer
---@param operator table
local function define(name, arity, operator)
  operator.name, operator.arity = name, arity
  operators[name] = operator
end

--- Signed overflow is undefined in C, so it happens in unsigned numbers.
---@param symbol string
---@return string
local function wrapping(symbol)
  return ("convert_$T(convert_$W(a) %s convert_$W(b))"):format(symbol)
end

--- No integer type holds both a ulong and a signed integer, so these work on signs and magnitudes.
local MAGNITUDES = [[
const ulong x = a < 0 ? -(ulong)a : a, y = b < 0 ? -(ulong)b : b;
const $R sign_of_a = a < 0 ? -1 : 1, sign_of_b = b < 0 ? -1 : 1;
]]

local MIXED_SUM = MAGNITUDES
  .. [[
if (sign_of_a == %ssign_of_b) return sign_of_a * (x + y < x ? 0x1p64f + ($R)(x + y) : ($R)(x + y));
return x == y ? 0 : x > y ? sign_of_a * ($R)(x - y) : -sign_of_a * ($R)(y - x);]]

define("add", 2, {
  metamethod = "__add",
  symbol = "+",
  identity = 0,
  widens = true,
  mixed = MIXED_SUM:format "",
  integer = wrapping "+",
  float = "a + b",
  complex = "a + b",
})
define("subtract", 2, {
  metamethod = "__sub",
  symbol = "-",
  mixed = MIXED_SUM:format "-",
  integer = wrapping "-",
  float = "a - b",
  complex = "a - b",
})
define("multiply", 2, {
  metamethod = "__mul",
  symbol = "*",
  identity = 1,
  widens = true,
  is_steady = true,
  mixed = MAGNITUDES
    .. "return sign_of_a * sign_of_b * (0x1p64f * ($R)mul_hi(x, y) + ($R)(x * y)) + 0;",
  integer = wrapping "*",
  float = "a * b",
  complex = "$C_mul(a, b)",
})
define("divide", 2, {
  metamethod = "__div",
  symbol = "/",
  typing = "inexact",
  is_steady = true,
  float = "a / b",
  complex = "$C_div(a, b)",
})
define("negative", 1, {
  metamethod = "__unm",
  symbol = "-",
  integer = "convert_$T(($W)0 - convert_$W(a))",
  float = "-a",
  complex = "-a",
})

-- Dividing by 0 traps on a CPU, and so does the smallest integer over -1.
local SIGNED_DIVISION = [[
$T by = (b == ($T)0 || b == ($T)-1) ? ($T)1 : b, quotient = a / by, rest = a - quotient * by;
$S rounds_up = rest != ($T)0 && (rest ^ by) < ($T)0;
]]

-- OpenCL lets a quotient of floats be 2.5 ulp off, so `6 / 3` may be under 2. One step from the
-- remainder brings it within an ulp, and then the exact remainders tell which neighbour is nearer.
-- All this is done on mantissas, where nothing can underflow. A tiny quotient still has a sign, by
-- which it goes to 0 or -1.
local SINGLE_FLOOR_DIVISION = [[
const $T quotient = a / b;
#ifdef CLUA_DIVIDES_EXACTLY
const $S is_tiny = quotient == ($T)0 && a != ($T)0 && isfinite(b);
return floor(is_tiny ? sign(a) * sign(b) * 0.5f : quotient);
#else
$S a_exponent, b_exponent;
const $T x = frexp(a, &a_exponent), y = frexp(b, &b_exponent);
const $T rough = x / y, rough_rest = fma(-rough, y, x);
const $T close = rough + rough_rest / y, rest = fma(-close, y, x);
const $T neighbour = as_$T(as_$S(close) + (rest * x > ($T)0 ? ($S)1 : ($S)-1));
const $T nearest = fabs(fma(-neighbour, y, x)) < fabs(rest) ? neighbour : close;
const $S is_ordinary = a != ($T)0 && b != ($T)0 && isfinite(a) && isfinite(b);
return floor(is_ordinary ? ldexp(nearest, max(a_exponent - b_exponent, ($S)-2)) : quotient);
#endif]]

define("floor_divide", 2, {
  metamethod = "__idiv",
  symbol = "//",
  signed = SIGNED_DIVISION .. [[
quotient = b == ($T)-1 ? convert_$T(($W)0 - convert_$W(a)) : quotient;
return b == ($T)0 ? ($T)0 : rounds_up ? convert_$T(convert_$W(quotient) - ($W)1) : quotient;]],
  unsigned = "b == ($T)0 ? ($T)0 : ($T)(a / max(b, ($T)1))",
  mixed = MAGNITUDES .. [[
if (x == 0 || y == 0) return 0;
return sign_of_a == sign_of_b ? ($R)(x / y) : -($R)((x - 1) / y + 1);]],
  single = SINGLE_FLOOR_DIVISION,
  float = "floor(a / b)",
})
define("mod", 2, {
  metamethod = "__mod",
  symbol = "%",
  signed = SIGNED_DIVISION
    .. "return rounds_up ? convert_$T(convert_$W(rest) + convert_$W(by)) : rest;",
  unsigned = "a % max(b, ($T)1)",
  mixed = MAGNITUDES .. [[
if (y == 0 || x % y == 0) return 0;
return sign_of_b * ($R)(sign_of_a == sign_of_b ? x % y : y - x % y);]],
  float = [[
$T rest = fmod(a, b);
return ((rest > ($T)0 && b < ($T)0) || (rest < ($T)0 && b > ($T)0)) ? rest + b : rest;]],
})

-- A driver's pow may be 16 ulp off, so whole powers are multiplied out while that is more exact.
define("pow", 2, {
  metamethod = "__pow",
  symbol = "^",
  typing = "inexact",
  complex = "$C_pow(a, b)",
  float = [[
if ($ALL(b == ($T)2)) return a * a;
if ($ALL(b == ($T)0.5f)) return a == ($T)-INFINITY ? -a : fabs(sqrt(a));
$S whole = b == trunc(b) && b >= ($T)0 && b <= (a == trunc(a) ? ($T)64 : ($T)8);
$S bits = convert_$S(whole ? b : ($T)0);
$T product = ($T)1, square = a;
for (;; square *= square) {
    product = (bits & ($S)1) != ($S)0 ? product * square : product;
    bits >>= 1;
    if ($ALL(bits == ($S)0)) break;
}
if ($ALL(whole)) return product;
return whole ? product : pow(a, b);]],
})

define(
  "bitwise_and",
  2,
  { metamethod = "__band", symbol = "&", identity = -1, bool = "a & b", integer = "a & b" }
)
define(
  "bitwise_or",
  2,
  { metamethod = "__bor", symbol = "|", identity = 0, bool = "a | b", integer = "a | b" }
)
define(
  "bitwise_xor",
  2,
  { metamethod = "__bxor", symbol = "~", identity = 0, bool = "a ^ b", integer = "a ^ b" }
)
define(
  "bitwise_not",
  1,
  { metamethod = "__bnot", symbol = "~", bool = "a ^ ($T)1", integer = "~a" }
)

--- As in Lua: logical, the other way for a negative count, and 0 once every bit has left.
---@param forward string
---@param backward string
---@return string
local function shift(forward, backward)
  return ([[
$U bits = convert_$U(a), count = b < ($T)0 ? convert_$U(($W)0 - convert_$W(b)) : convert_$U(b);
$U shifted = b < ($T)0 ? ($U)(bits %s count) : ($U)(bits %s count);
return count < ($U)$BITS ? convert_$T(shifted) : ($T)0;]]):format(backward, forward)
end

define("left_shift", 2, { metamethod = "__shl", symbol = "<<", integer = shift("<<", ">>") })
define("right_shift", 2, { metamethod = "__shr", symbol = ">>", integer = shift(">>", "<<") })

for name, symbol in pairs { lt = "<", le = "<=", gt = ">", ge = ">=" } do
  define(name, 2, { typing = "test", relation = symbol, ordered = "a " .. symbol .. " b" })
end
define("eq", 2, {
  typing = "test",
  relation = "==",
  takes_booleans = true,
  ordered = "a == b",
  complex = "a.x == b.x && a.y == b.y",
})
define("ne", 2, {
  typing = "test",
  relation = "~=",
  takes_booleans = true,
  ordered = "a != b",
  complex = "a.x != b.x || a.y != b.y",
})

define("logical_and", 2, { typing = "logical", identity = 1, bool = "a & b" })
define("logical_or", 2, { typing = "logical", identity = 0, bool = "a | b" })
define("logical_xor", 2, { typing = "logical", identity = 0, bool = "a ^ b" })
define("logical_not", 1, { typing = "logical", bool = "a ^ ($T)1" })

define(
  "minimum",
  2,
  { extreme = -1, selects = true, ordered = "min(a, b)", float = "(a < b || a != a) ? a : b" }
)
define(
  "maximum",
  2,
  { extreme = 1, selects = true, ordered = "max(a, b)", float = "(a > b || a != a) ? a : b" }
)
define(
  "where",
  3,
  { typing = "choice", ordered = "convert_$S(a) != ($S)0 ? b : c", complex = "a ? b : c" }
)
define("clip", 3, {
  selects = true,
  ordered = "min(max(a, b), c)",
  float = "$T raised = (a > b || a != a) ? a : b;\nreturn (raised < c || raised != raised) ? raised : c;",
})

define("abs", 1, {
  typing = "part",
  ordered = "a",
  -- PoCL's own abs is undefined for the smallest integer.
  signed = "a < ($T)0 ? convert_$T(($W)0 - convert_$W(a)) : a",
  float = "fabs(a)",
  complex = "$C_abs(a)",
})
define(
  "sign",
  1,
  { integer = "a > ($T)0 ? ($T)1 : a < ($T)0 ? ($T)-1 : ($T)0", float = "a != a ? a : sign(a)" }
)
define("real", 1, { typing = "part", ordered = "a", complex = "a.x" })
define("imag", 1, { typing = "part", ordered = "($T)0", complex = "a.y" })
define("arg", 1, { typing = "part", float = "atan2(($T)0, a)", complex = "$C_arg(a)" })
define("conj", 1, { ordered = "a", complex = "$C_conj(a)" })
define("complex", 2, { typing = "pair", selects = true, float = "($R)(a, b)" })

define("isnan", 1, { typing = "test", ordered = "a != a", complex = "isnan(a.x) || isnan(a.y)" })
define(
  "isinf",
  1,
  { typing = "test", ordered = "a != a", float = "isinf(a)", complex = "isinf(a.x) || isinf(a.y)" }
)
define("isfinite", 1, {
  typing = "test",
  ordered = "a == a",
  float = "isfinite(a)",
  complex = "isfinite(a.x) && isfinite(a.y)",
})
define("isnormal", 1, { typing = "test", float = "isnormal(a)" })
define("signbit", 1, { typing = "test", ordered = "a < ($T)0", float = "signbit(a)" })
define("ilogb", 1, { typing = "exponent", float = "ilogb(a)" })

local ARGUMENTS = { "(a)", "(a, b)", "(a, b, c)" }

--- OpenCL's own functions, under their own names.
---@param names string
---@param arity integer
---@param make fun(call: string, name: string): table
local function built_ins(names, arity, make)
  for name in names:gmatch "%S+" do
    define(name, arity, make(name .. ARGUMENTS[arity], name))
  end
end

local function on_floats(call)
  return { typing = "inexact", float = call }
end

local function on_integers(call)
  return { integer = call }
end

built_ins("cos cosh exp log sin sinh sqrt tan tanh", 1, function(call)
  return { typing = "inexact", float = call, complex = "$C_" .. call }
end)
built_ins("ceil floor rint round trunc", 1, function(call)
  return { integer = "a", float = call }
end)
built_ins(
  [[acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cospi degrees erf erfc exp2
    exp10 expm1 fabs lgamma log2 log10 log1p logb radians rsqrt sinpi tanpi tgamma]],
  1,
  on_floats
)
built_ins(
  [[atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter powr remainder
    step]],
  2,
  on_floats
)
built_ins("fma mad mix smoothstep", 3, on_floats)
built_ins("ldexp pown rootn", 2, function(call)
  return { typing = "scaled", float = call }
end)
built_ins("clz popcount", 1, on_integers)
built_ins("add_sat hadd mul_hi rhadd rotate sub_sat", 2, on_integers)
built_ins("mad_hi mad_sat", 3, on_integers)

for name in
  ([[acosh asinh atan atan2 atan2pi atanpi cbrt degrees erf hypot lgamma log log2 log10
  log1p radians rsqrt sqrt tanh]]):gmatch "%S+"
do
  operators[name].is_steady = true
end
for name in ("copysign fabs fmax fmin"):gmatch "%S+" do
  operators[name].selects = true
end

return operators
