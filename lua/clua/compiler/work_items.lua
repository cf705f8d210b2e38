--- What only kernels have, by the names in `cl`: ids, local memory, barriers and atomics.
local arrays = require "clua.compiler.arrays"
local bounds = require "clua.compiler.bounds"
local checks = require "clua.compiler.checks"
local convert = require "clua.compiler.convert"
local core = require "clua.core"
local expressions = require "clua.compiler.expressions"
local inputs = require "clua.compiler.inputs"
local integers = require "clua.compiler.integers"
local library = require "clua.compiler.library"
local storage = require "clua.compiler.storage"
local traits = require "clua.traits"
local types = require "clua.codegen.types"
local values = require "clua.compiler.values"

---@type table<string, clua.BuiltIn>
local work_items = {}

---@param name string
---@param compile clua.BuiltIn
local function define(name, compile)
  work_items[name] = function(scope, node)
    if not scope.unit.is_kernel then
      scope:refuse("a ufunc cannot call cl.%s: use cl.kernel", name)
    end
    return compile(scope, node)
  end
end

local LARGEST_GROUP = 65535

--- NVIDIA's get_global_id takes only 32 bits of the offset, so a wide one is added by hand.
local WIDE_ID = "(long)(get_group_id(D) * get_local_size(D) + get_local_id(D)) + 1 + "

for name in ("global_id local_id group_id global_size local_size num_groups"):gmatch "%S+" do
  define(name, function(scope, node)
    local given = expressions.list(scope, node.arguments)[1] or convert.literal(scope, 1)
    local dimension = given.is_literal and given.constant
    if dimension ~= 1 and dimension ~= 2 and dimension ~= 3 then
      inputs.want_constants(scope)
      scope:refuse("the dimension for cl.%s must be the constant 1, 2 or 3", name)
    end
    local high = name:find "^local" and LARGEST_GROUP
      or scope.unit.has_narrow_range and core.narrow_limit
      or 1 << 49
    local ctype, is_id = values.ctype_for(1, high), name:find "_id$"
    local code = ("(%s)get_%s(%d)%s"):format(ctype, name, dimension - 1, is_id and " + 1" or "")
    if name == "global_id" and not scope.unit.has_narrow_range then
      code = WIDE_ID:gsub("D", ("%d"):format(dimension - 1))
        .. scope:use(scope.unit.offsets[dimension])
    end
    local value = values.integer(code, values.LEVELS[is_id and "sum" or "unary"], ctype, 1, high)
    value.bound = bounds.work_item(scope.unit.bounds, name, dimension // 1 | 0)
    return integers.stable(scope, value)
  end)
end

local FENCES = {
  [false] = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
  ["local"] = "CLK_LOCAL_MEM_FENCE",
  global = "CLK_GLOBAL_MEM_FENCE",
}

define("barrier", function(scope, node)
  local given = expressions.list(scope, node.arguments)[1] or values.NIL
  local fence = given.kind == "static" and FENCES[given.constant or false]
    or scope:refuse 'cl.barrier takes "local", "global" or nothing'
  scope.barriers, scope.writes = scope.barriers + 1, scope.writes + 1
  table.insert(scope.before, ("barrier(%s)"):format(fence))
end)

---@param scope clua.Scope
---@param node clua.Node?
---@return integer[] shape
---@return number count
local function constant_shape(scope, node)
  local shape, count = {}, 1.0
  local items = { values.NIL }
  if node then
    items = node.tag == "Table" and expressions.items(scope, node)
      or { expressions.one(scope, node) }
  end
  for axis, item in ipairs(items) do
    shape[axis] = item.is_literal and math.type(item.constant) and math.tointeger(item.constant)
    if not shape[axis] or shape[axis] < 1 then
      inputs.want_constants(scope)
      scope:refuse "the shape of local memory must be made of positive constants and upvalues"
    end
    count = count * shape[axis]
  end
  return shape, count
end

---@param scope clua.Scope
---@param node clua.Node?
---@return string
local function constant_type(scope, node)
  local name = node and expressions.one(scope, node).constant or not node and "real"
  name = ({ real = scope.unit.real, complex = types.complex_of(scope.unit.real) })[name or ""]
    or name
  if type(name) ~= "string" or not types.info[name] or types.info[name].scalar == "half" then
    scope:refuse 'the type of local memory must be a constant such as "float" or "int4", and not half'
  end
  types.check_device_has(scope.unit.context or core.default_context(), name)
  return name
end

--- OpenCL has one block for each declaration, so it must not be reached twice.
define("local_memory", function(scope, node)
  local unit, label = scope.unit, scope.naming or "shared"
  if not scope.is_entry or scope.depth > 1 then
    scope:refuse "cl.local_memory must stand in the kernel itself, outside any loop or branch"
  end
  local shape, count = constant_shape(scope, node.arguments[1])
  local type_name = constant_type(scope, node.arguments[2])
  if not unit.local_arrays[node] then
    unit.local_bytes = unit.local_bytes + count * types.info[type_name].size
    if unit.local_bytes > unit.most_local_bytes then
      local form = "the kernel needs %.0f bytes of local memory, and the device has %d"
      scope:refuse(form, unit.local_bytes, unit.most_local_bytes)
    end
    local root = { label = label, type = type_name, space = "local", shape = shape, ctype = "int" }
    local ctype = ("local %s *"):format(arrays.pointee(type_name))
    root.input = inputs.add(unit, label, "_local", { ctype = ctype })
    unit.local_arrays[node] = arrays.whole(root)
  end
  local array = unit.local_arrays[node]
  scope:emit("local %s %s[%d];", arrays.pointee(type_name), array.root.input.name, count)
  return array
end)

--- What floats do without an instruction of their own: swap in the new bits if the old still stand.
local FLOAT_ATOMIC = [[
static inline $T $name(volatile $space $T *place, $T value) {
    $U seen = as_$U(*place), bits;
    $T old;
    do {
        bits = seen, old = as_$T(bits);
        seen = $swap((volatile $space $U *)place, bits, as_$U($new));
    } while (seen != bits);
    return old;
}
]]
local ON_FLOATS = {
  add = "old + value",
  sub = "old - value",
  min = "value < old ? value : old",
  max = "value > old ? value : old",
  xchg = "value",
}

--- The C function for an atomic operation on the array's elements.
---@param scope clua.Scope
---@param operation string
---@param root clua.ArrayRoot
---@return string
local function atomic_function(scope, operation, root)
  local info = types.info[root.type]
  local is_float = info.kind == "float"
  if info.lanes > 1 or info.size < 4 or is_float and not ON_FLOATS[operation] then
    scope:refuse(
      "cl.atomic_%s does not work on '%s', an array of %s",
      operation,
      root.label,
      root.type
    )
  end
  local context = scope.unit.context or core.default_context()
  if info.size == 8 and not traits.of(context).has_long_atomics then
    local form = "%s has no 64-bit atomics, which cl.atomic_%s needs for '%s', an array of %s"
    scope:refuse(form, context.device.name, operation, root.label, root.type)
  end
  local prefix = info.size == 8 and scope:helper "long_atomics" and "atom_" or "atomic_"
  if not is_float then
    return prefix .. operation
  end
  local name = ("lua_atomic_%s_%s_%s"):format(operation, root.space, root.type)
  scope:need((FLOAT_ATOMIC:gsub("$(%a+)", {
    name = name,
    T = root.type,
    U = info.size == 8 and "ulong" or "uint",
    space = root.space,
    swap = prefix .. "cmpxchg",
    new = ON_FLOATS[operation],
  })))
  return name
end

---@param operation string
---@param count integer of operands after the array and the index
local function atomic(operation, count)
  define("atomic_" .. operation, function(scope, node)
    local nodes = node.arguments
    local array = #nodes == count + 2 and expressions.one(scope, nodes[1]) or values.NIL
    if array.kind ~= "array" then
      local rest = ({ [0] = "", " and a value", ", the expected value and a new one" })[count]
      scope:refuse("cl.atomic_%s takes an array, an index%s", operation, rest)
    end
    local list, root = { expressions.subscript(scope, array, nodes[2]) }, array.root
    for index = 3, #nodes do
      expressions.append(scope, list, expressions.one, nodes[index])
    end
    scope.line, root.is_read = node.line, true
    arrays.touch(scope, root)
    local name, has_failed = atomic_function(scope, operation, root), checks.has_failed(scope)
    local place = has_failed and storage.temporary(scope, list[1]) or list[1]
    local codes = { ("&%s[%s]"):format(arrays.address(scope, place)) }
    for index = 2, #list do
      codes[index] =
        arrays.encode(scope, root, has_failed and storage.simple(scope, list[index]) or list[index])
    end
    local code = ("%s(%s)"):format(name, table.concat(codes, ", "))
    code = has_failed and ("(%s ? 0 : %s)"):format(has_failed, code) or code
    if scope.discarded == node then
      return table.insert(scope.before, code)
    end
    return storage.temporary(scope, library.value_of(scope, root.type, 1, code))
  end)
end

for operation in ("add sub min max and or xor xchg"):gmatch "%S+" do
  atomic(operation, 1)
end
atomic("inc", 0)
atomic("dec", 0)
atomic("cmpxchg", 2)

return work_items
