--- The C functions that give Lua's meaning to an operation. `$F` is the float type, and `$name`
--- the C name of another helper.
local helpers = {}

local DEFINITIONS = {
  add = "long $add(long a, long b) { return as_long((ulong)a + (ulong)b); }",
  subtract = "long $subtract(long a, long b) { return as_long((ulong)a - (ulong)b); }",
  multiply = "long $multiply(long a, long b) { return as_long((ulong)a * (ulong)b); }",
  abs = "long $abs(long a) { return a < 0 ? $subtract(0, a) : a; }",
  remainder = "long $remainder(long a, long b) { return a % (b == 0 || b == -1 ? 1 : b); }",

  number = "typedef struct { long integer; $F real; bool is_integer; } $number;",
  of_integer = "$number $of_integer(long a) { return ($number){ a, ($F)a, true }; }",
  of_float = "$number $of_float($F a) { return ($number){ convert_long_sat(a), a, false }; }",
  of_whole = [[
$number $of_whole($F a) {
    return ($number){ convert_long_sat(a), a, a >= -0x1p63f && a < 0x1p63f };
}]],
  is_whole = "bool $is_whole($F a) { return a == trunc(a) && a >= -0x1p63f && a < 0x1p63f; }",

  -- Has the sign of a - b, even where `a` has more digits than a float.
  order = [[
$F $order(long a, $F b) {
    if (($F)a != b) return ($F)a - b;
    return b >= 0x1p63f ? -1 : a - (long)b;
}]],

  limit = [[
long $limit($F stop, long step) {
    return stop != stop ? LONG_MIN : convert_long_sat(step > 0 ? floor(stop) : ceil(stop));
}]],
  continues = [[
bool $continues(long at, long stop, long step) {
    if (step > 0) return (ulong)stop - (ulong)at >= (ulong)step;
    return (ulong)at - (ulong)stop >= -(ulong)step;
}]],

  inside = "long $inside(long at, long length) { return at >= 1 && at <= length ? at - 1 : 0; }",

  -- Only the first fault is kept: its site, and two numbers for the message.
  fault = [[
void $fault(long a, long b, volatile global long *faults, int site) {
    if (atomic_cmpxchg((volatile global int *)faults, 0, site) != 0) return;
    faults[1] = site, faults[2] = a, faults[3] = b;
}]],
  check_index = [[
long $check_index(long at, long length, volatile global long *faults, int site) {
    if (at < 1 || at > length) $fault(at, length, faults, site);
    return $inside(at, length);
}]],
  check_that = [[
long $check_that(long a, bool holds, volatile global long *faults, int site) {
    if (!holds) $fault(a, 0, faults, site);
    return a;
}]],

  long_atomics = [[
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable]],
}

---@class clua.Helper
---@field name string
---@field texts string[] its definition, after those that it uses

---@type table<string, table<string, clua.Helper>>
local expanded = { float = {}, double = {} }

---@param name string
---@param real string
---@return clua.Helper
function helpers.get(name, real)
  if expanded[real][name] then
    return expanded[real][name]
  end
  local definition = DEFINITIONS[name]
  -- Functions of both precisions can meet in one fused kernel.
  local helper =
    { name = "lua_" .. name .. (definition:find "$F" and "_" .. real or ""), texts = {} }
  local text = definition:gsub("$F", real):gsub("$([%l_]+)", function(other)
    local used = other == name and { name = helper.name, texts = {} } or helpers.get(other, real)
    table.move(used.texts, 1, #used.texts, #helper.texts + 1, helper.texts)
    return used.name
  end)
  local is_function = not (text:find "^typedef" or text:find "^#")
  table.insert(helper.texts, (is_function and "static inline " or "") .. text .. "\n")
  expanded[real][name] = helper
  return helper
end

return helpers
