--- On PoCL, some math functions of a vector give wrong lanes, or never return, when another lane is
--- huge, zero or not finite. Such vectors go lane by lane under the trait `math_mixes_lanes`.
local lanes = {}

local IS_SMALL, ARE_NORMAL, NEVER =
  "CLUA_ALL(fabs(a) < 39000.0f)", "CLUA_ALL(isnormal(a) & isnormal(b))", "0"

--- By type and function: its arguments, and when the driver's own can take the whole vector.
local GUARDS = {
  float = { sin = { "a", IS_SMALL }, cos = { "a", IS_SMALL }, tan = { "a", IS_SMALL } },
  double = {
    pow = { "a, b", ARE_NORMAL },
    powr = { "a, b", ARE_NORMAL },
    fmod = { "a, b", NEVER },
    remainder = { "a, b", NEVER },
  },
}

local TEMPLATE = [[
#ifdef CLUA_MATH_MIXES_LANES
#ifndef CLUA_ALL
#if __has_builtin(__builtin_reduce_and) /* much faster than PoCL's own all() */
#define CLUA_ALL __builtin_reduce_and
#else
#define CLUA_ALL all
#endif
#endif
#define GUARDED(T, N) \
static T __attribute__((overloadable, noinline, cold)) $guarded_lanes($parameters) { \
    T result; \
    for (int lane = 0; lane < N; lane++) result[lane] = $name($lanes); \
    return result; \
} \
static inline T __attribute__((overloadable)) $guarded($parameters) { \
    return $safe ? $name($arguments) : $guarded_lanes($arguments); \
}
GUARDED($type2, 2) GUARDED($type3, 3) GUARDED($type4, 4) GUARDED($type8, 8) GUARDED($type16, 16)
#undef GUARDED
static inline $type __attribute__((overloadable)) $guarded($scalars) { return $name($arguments); }
#else
#define $guarded $name
#endif
]]

--- Makes a rule that works on vectors call the guarded functions.
---@param spec clua.RuleSpec
function lanes.guard(spec)
  local type_name = spec.type == "half" and "float" or spec.type
  local guards = not spec.scalar_only and GUARDS[type_name] or {}
  spec.body = spec.body:gsub("([%w_]+)%(", function(name)
    if not guards[name] then
      return nil
    end
    local arguments, safe = table.unpack(guards[name])
    local guarded = ("clua_guarded_%s_%s"):format(name, type_name)
    local prelude = TEMPLATE:gsub("$(%a+)", {
      guarded = guarded,
      name = name,
      type = type_name,
      safe = safe,
      arguments = arguments,
      parameters = (arguments:gsub("%a", "T %0")),
      scalars = (arguments:gsub("%a", type_name .. " %0")),
      lanes = (arguments:gsub("%a", "%0[lane]")),
    })
    table.insert(spec.preludes, prelude)
    return guarded .. "("
  end)
end

return lanes
