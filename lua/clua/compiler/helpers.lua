--- The C functions that give Lua's meaning to an operation. `$F` is the float type, and `$name`
--- the C name of another helper.
local faults = require "clua.codegen.faults"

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
  as_double = "double $as_double($number a) { return a.is_integer ? (double)a.integer : a.real; }",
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

  likely = [[
#ifdef __clang__
#define $likely(condition) __builtin_expect(condition, 1)
#else
#define $likely(condition) (condition)
#endif]],
  faults = "typedef struct { global long *record; bool has_failed; } $faults;",
  fail = [[
void $fail(long value, long length, $faults *faults, int site) {
    if (!faults->has_failed) clua_record_fault(faults->record, site, value, length);
    faults->has_failed = true;
}]],
  check = [[
void $check(bool holds, long value, $faults *faults, int site) {
    if (!$likely(holds)) $fail(value, 0, faults, site);
}]],

  long_atomics = [[
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable]],
}

for _, ctype in ipairs { "int", "long" } do
  DEFINITIONS["inside_" .. ctype] = ([[
INDEX $inside_INDEX(INDEX at, INDEX length) { return (uINDEX)at - 1 < (uINDEX)length ? at - 1 : 0; }]]):gsub(
    "INDEX",
    ctype
  )
  DEFINITIONS["check_index_" .. ctype] = ([[
INDEX $check_index_INDEX(INDEX at, INDEX length, $faults *faults, int site) {
    if ($likely((uINDEX)at - 1 < (uINDEX)length)) return at - 1;
    $fail(at, length, faults, site);
    return 0;
}]]):gsub("INDEX", ctype)
end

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
  if name == "fail" then
    table.insert(helper.texts, faults.RECORD)
  end
  local is_function = not (text:find "^typedef" or text:find "^#")
  table.insert(helper.texts, (is_function and "static inline " or "") .. text .. "\n")
  expanded[real][name] = helper
  return helper
end

return helpers
