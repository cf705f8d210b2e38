--- The kernels' side of deferred faults; src/runtime/faults.h has the host's. A kernel that can fault
--- has a last parameter `faults`, and records there the number of a site and two values.
local numbers = require "clua.numbers"
local types = require "clua.codegen.types"

local info = types.info

local faults = {}

faults.PARAMETER = "global long *faults"

--- Only the first fault is kept. Looking before the swap keeps a million faulty items quick.
faults.RECORD = [[
static inline void clua_record_fault(global long *faults, int site, long value, long length) {
    volatile global int *first = (volatile global int *)faults;
    if (!faults || *first != 0 || atomic_cmpxchg(first, 0, site) != 0) return;
    faults[1] = value, faults[2] = length;
}
]]

--- What a message holds in the place of a recorded value of this type.
---@param type_name string
---@return string
function faults.placeholder(type_name)
  local scalar = info[type_name].scalar
  return info[scalar].kind == "float" and "{" .. types.value(scalar, 1) .. "}"
    or scalar == "ulong" and "{ulong}"
    or "{integer}"
end

--- The code of a scalar as the `long` that is recorded.
---@param code string
---@param type_name string
---@return string
function faults.bits(code, type_name)
  local cast = ({ float = "as_int", double = "as_long" })[types.value(type_name, 1)] or "(long)"
  return ("%s(%s)"):format(cast, code)
end

--- Called from C for the fault that a record holds.
---@param site string its place in Lua, a zero byte, and its message
---@param value integer
---@param length integer
---@return string
function faults.describe(site, value, length)
  local place, message = site:match "^(.-)\0(.*)$"
  local tens = (value >> 1) // 5
  return place
    .. message:gsub("{(%l+)}", {
      integer = ("%d"):format(value),
      ulong = value < 0 and ("%d%d"):format(tens, value - 10 * tens) or ("%d"):format(value),
      float = numbers.format(("f"):unpack(("I4"):pack(value & 0xffffffff)), "float"),
      double = numbers.format((("d"):unpack(("i8"):pack(value)))),
      length = ("%d"):format(length),
    })
end

--- The least magnitude that rounds to infinity.
faults.OVERFLOWS_AT = { half = 65520.0, float = 0x1.ffffffp127 }

--- The largest value of an integer type or of half. That of a ulong has all bits set.
---@param type_name string
---@return integer
local function largest(type_name)
  if type_name == "half" then
    return faults.OVERFLOWS_AT.half // 1 - 1 | 0
  end
  return -1 >> (64 - 8 * info[type_name].size + (info[type_name].kind == "signed" and 1 or 0))
end

--- The integers of type `from` that `to` holds too.
---@param from string
---@param to string
---@return integer low
---@return integer high
local function common_range(from, to)
  local high = math.ult(largest(from), largest(to)) and largest(from) or largest(to)
  if info[from].kind == "unsigned" or info[to].kind == "unsigned" then
    return 0, high
  end
  return to == "half" and math.max(-largest(from) - 1, -largest(to)) or -high - 1, high
end

--- The statement that defines `kept`, the nearest values to `a` that `to` holds, and the condition
--- under which a lane of `a` does not fit.
---@param from string
---@param to string
---@return string
---@return string
local function test_of_fit(from, to)
  if info[from].kind == "float" or info[from].kind == "complex" then
    local limit = faults.OVERFLOWS_AT[info[to].scalar]
    local text = numbers.format(limit) .. (info[from].scalar == "float" and "f" or "")
    return "const $T kept = a;", ("fabs(a) >= ($T)%s && isfinite(a)"):format(text)
  elseif info[to].scalar == "float" then
    local back = ("convert_$T_sat(convert_$F(a)) != a || a == ($T)0x%xUL"):format(largest(from))
    return "const $T kept = a;", back
  end
  local low, high = common_range(from, to)
  return ("const $T kept = clamp(a, ($T)%dL, ($T)0x%xUL);"):format(low, high), "kept != a"
end

--- Statements that fold the lanes of the vector `name` into the scalar `name1`.
---@param name string
---@param scalar string
---@param lanes integer
---@param form string of the fold of two halves
---@return string
local function fold_lanes(name, scalar, lanes, form)
  local lines = {}
  while lanes > 1 do
    local halves = form:gsub("$V", name .. lanes):gsub("$H", types.vector(scalar, lanes // 2))
    lanes = lanes // 2
    local vector = types.vector(scalar, lanes)
    lines[#lines + 1] = ("const %s %s%d = %s;\n"):format(vector, name, lanes, halves)
  end
  return table.concat(lines)
end

--- A value that does not fit is never 0, so the first lane that is not 0 is the one to report.
local FIT = [[
$keep
const $S bad$lanes = $is_bad;
$any_bad
if (bad1) {
const $T found$lanes = bad$lanes ? a : ($T)0;
$first_found
clua_record_fault(faults, site, $bits, 0);
}
return kept;]]

--- The values as `from` still, after a check that they stay the same, but for rounding, as `to`.
--- Integers that go to `float` must stay exactly the same.
---@param writer clua.Writer
---@param value string
---@param from string
---@param to string
---@param site string code of an int
---@return string
function faults.fitted(writer, value, from, to, site)
  local scalar, lanes = info[from].scalar, writer.width * info[from].lanes
  local vector, mask = types.vector(scalar, lanes), types.mask(scalar, 1)
  local keep, is_bad = test_of_fit(from, to)
  local body = FIT:gsub("$(%l[%l_]+)", {
    keep = keep,
    is_bad = is_bad,
    lanes = lanes,
    any_bad = fold_lanes("bad", mask, lanes, "$V.lo | $V.hi"),
    first_found = fold_lanes("found", scalar, lanes, "$V.lo != ($H)0 ? $V.lo : $V.hi"),
    bits = faults.bits("found1", scalar),
  }):gsub("$(%u)", {
    T = vector,
    S = types.vector(mask, lanes),
    F = types.vector("float", lanes),
  })
  writer:require(faults.RECORD)
  local name = writer:helper(
    vector,
    ("clua_fit_%s_%s"):format(types.vector(from, writer.width), to),
    ("%s a, %s, int site"):format(vector, faults.PARAMETER),
    (body:gsub("\n+", "\n"))
  )
  return ("%s(%s, faults, %s)"):format(name, value, site)
end

return faults
