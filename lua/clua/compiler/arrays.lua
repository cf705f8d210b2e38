--- Indexing arrays and vectors. Indexing one axis gives the rest of the array, so `m[i][j]` and
--- `m[{ i, j }]` are the same steps; an array with no axis left is the place of one element.
local convert = require "clua.compiler.convert"
local integers = require "clua.compiler.integers"
local library = require "clua.compiler.library"
local storage = require "clua.compiler.storage"
local types = require "clua.codegen.types"
local values = require "clua.compiler.values"

local LEVELS = values.LEVELS

local arrays = {}

--- Dense memory that the function can reach.
---@class clua.ArrayRoot
---@field label string its Lua name
---@field type string
---@field space "global"|"local"|"constant"
---@field input clua.Input its pointer
---@field shape (integer|clua.Input)[]
---@field ctype "int"|"long" that holds any offset into it
---@field shape_tables table[] what stands for `.shape` from each axis on
---@field is_read? boolean
---@field is_written? boolean

---@param root clua.ArrayRoot
---@return clua.Value
function arrays.whole(root)
  root.shape_tables = {}
  return values.new { kind = "array", root = root, axis = 1, is_simple = true }
end

---@param array clua.Value
---@return integer
function arrays.rank(array)
  return #array.root.shape - array.axis + 1
end

--- The C type that a pointer to such elements points at. Vectors of half need an extension, and a
--- launch takes padded ones for no other type.
---@param type_name string
---@return string
function arrays.pointee(type_name)
  return type_name == "half3" and "void"
    or types.info[type_name].scalar == "half" and "half"
    or types.value(type_name, 1)
end

---@param scope clua.Scope
---@param array clua.Value
---@param axis integer
---@return clua.Value
function arrays.length(scope, array, axis)
  if axis < 1 or axis > arrays.rank(array) then
    scope:refuse("'%s' has no axis %d here", array.root.label, axis)
  end
  local length = array.root.shape[array.axis + axis - 1]
  if type(length) == "number" then
    return convert.literal(scope, length)
  end
  scope:use(length --[[@as clua.Input]])
  return length.value
end

--- The position from 0. A ufunc is as safe as any array operation, so it never leaves the array.
---@param scope clua.Scope
---@param array clua.Value
---@param index clua.Value
---@return clua.Value
local function position(scope, array, index)
  local root = array.root
  local site = scope.unit.faults
    and scope:fault_site(
      ("index %%d is out of range for axis %d of '%s', of length %%d"):format(
        array.axis,
        root.label:gsub("%%", "%%%%")
      )
    )
  if site or not scope.unit.is_kernel then
    local length = arrays.length(scope, array, 1).code
    local code = site
        and ("%s(%s, %s, %s)"):format(scope:helper "check_index", index.code, length, site)
      or ("%s(%s, %s)"):format(scope:helper "inside", index.code, length)
    return values.integer(code, 0, "long")
  elseif index.is_literal then
    return convert.literal(scope, index.constant - 1)
  end
  local is_narrow = root.ctype == "int" and #root.shape > 1
  index = is_narrow and convert.cast(index, "int") or index
  return integers.infix(index, "-", convert.literal(scope, 1), LEVELS.sum, 0, values.INT_MAX)
end

--- The part at one index of the first axis. An offset that is valid cannot overflow.
---@param scope clua.Scope
---@param array clua.Value
---@param index clua.Value
---@return clua.Value
function arrays.step(scope, array, index)
  local label = array.root.label
  if arrays.rank(array) == 0 then
    scope:refuse("too many indices for '%s', which has %d axes", label, #array.root.shape)
  end
  index = integers.from(scope, index, "an index")
  if index.is_literal and index.constant < 1 then
    scope:refuse("index %d of '%s': on the device, indices count from 1", index.constant, label)
  end
  local offset = position(scope, array, index)
  if array.offset then
    local length = arrays.length(scope, array, 1)
    local start = integers.infix(array.offset, "*", length, LEVELS.product, 0, values.INT_MAX)
    offset = integers.infix(start, "+", offset, LEVELS.sum, 0, values.INT_MAX)
  end
  offset = values.integer(offset.code, offset.level, offset.ctype, 0, values.INT_MAX)
  offset.high = array.root.ctype == "int" and offset.high or math.maxinteger
  return values.new { kind = "array", root = array.root, axis = array.axis + 1, offset = offset }
end

---@param scope clua.Scope
---@param place clua.Value
---@return string pointer
---@return string offset
function arrays.address(scope, place)
  if arrays.rank(place) > 0 then
    local form = "'%s' has %d axes, so an element needs that many indices"
    scope:refuse(form, place.root.label, #place.root.shape)
  end
  local cast = place.root.type == "half3" and "(global half *)" or ""
  return cast .. scope:use(place.root.input), place.offset and place.offset.code or "0"
end

--- Three halves take the room of four, which the aligned forms know.
---@param verb string
---@param lanes integer
---@return string
local function half_access(verb, lanes)
  return lanes == 1 and verb .. "_half" or ("%sa_half%d"):format(verb, lanes)
end

---@param scope clua.Scope
---@param place clua.Value
---@return clua.Value
function arrays.load(scope, place)
  local info, pointer, offset = types.info[place.root.type], arrays.address(scope, place)
  local code = info.scalar == "half"
      and ("%s(%s, %s)"):format(half_access("vload", info.lanes), offset, pointer)
    or ("%s[%s]"):format(pointer, offset)
  place.root.is_read = true
  if info.kind == "complex" or info.lanes == 1 then
    return library.value_of(scope, info.name, 1, code)
  end
  return library.value_of(scope, info.scalar, info.lanes, code)
end

--- Integers that do not fit lose their upper bits, which checked mode reports as Lua would.
---@param scope clua.Scope
---@param value clua.Value
---@param type_name string
---@return string
local function narrowed(scope, value, type_name)
  local low, high = library.range_of(type_name)
  value = integers.from(scope, value, "the value")
  if value.low < low or value.high > high then
    if value.is_literal then
      scope:refuse("%d does not fit %s", value.constant, type_name)
    end
    value = integers.checked(scope, value, function(code)
      return ("%s == (%s)%s"):format(code, type_name, code)
    end, "%d does not fit " .. type_name)
  end
  return convert.cast(value, type_name).code
end

--- The value as an element of the array, or for half as the floats to round.
---@param scope clua.Scope
---@param root clua.ArrayRoot
---@param value clua.Value
---@return string
function arrays.encode(scope, root, value)
  local info, is_number = types.info[root.type], values.NUMERIC[value.kind]
  local holds_integers = types.is_integer(root.type)
  local function refuse(advice)
    local noun = values.describe(value)
    return scope:refuse(
      "cannot store %s in '%s', an array of %s%s",
      noun,
      root.label,
      root.type,
      advice
    )
  end
  if
    holds_integers and (value.kind == "float" or value.kind == "vector" and not value.is_integral)
  then
    return refuse ": round it with math.floor, or make the array hold floats"
  elseif info.kind == "bool" then
    return value.kind == "boolean" and value.code or refuse ""
  elseif info.lanes == 1 and is_number then
    return holds_integers and narrowed(scope, value, root.type)
      or convert.to_float(scope, value).code
  elseif info.kind == "complex" and (is_number or value.kind == "complex") then
    value = convert.like(scope, value, values.of("complex", ""))
  elseif value.lanes ~= info.lanes then
    return refuse ""
  end
  local ctype = types.value(info.scalar, info.lanes)
  local is_same = ctype == convert.ctype(scope, value)
  return is_same and value.code or ("convert_%s(%s)"):format(ctype, value.code)
end

--- Notes that the function changes the array.
---@param scope clua.Scope
---@param root clua.ArrayRoot
function arrays.touch(scope, root)
  if not scope.unit.is_kernel then
    scope:refuse("a ufunc cannot write to '%s': use cl.kernel", root.label)
  end
  root.is_written, scope.writes = true, scope.writes + 1
end

--- After a fault nothing more is stored, so a bad index damages no other element.
---@param scope clua.Scope
---@param place clua.Value
---@param value clua.Value
function arrays.store(scope, place, value)
  local root, guard = place.root, ""
  arrays.touch(scope, root)
  if scope.unit.faults then
    place, value = storage.temporary(scope, place), storage.simple(scope, value)
    guard = ("if (!*%s) "):format(scope:use(scope.unit.faults))
  end
  local info, pointer, offset = types.info[root.type], arrays.address(scope, place)
  local code = arrays.encode(scope, root, value)
  if info.scalar == "half" then
    scope:emit("%s%s(%s, %s, %s);", guard, half_access("vstore", info.lanes), code, offset, pointer)
  else
    scope:emit("%s%s[%s] = %s;", guard, pointer, offset, code)
  end
end

local LANES = { vector = { x = 1, y = 2, z = 3, w = 4 }, complex = { re = 1, im = 2 } }

--- A lane of a vector, or a part of a complex number.
---@param scope clua.Scope
---@param value clua.Value
---@param key clua.Value
---@return clua.Value
function arrays.lane(scope, value, key)
  local lane = key.is_literal and (LANES[value.kind][key.constant] or key.constant)
  if math.type(lane) ~= "integer" or lane < 1 or lane > (value.lanes or 2) then
    local wanted = value.lanes and "x, y, z, w or a constant in its range" or "re or im"
    scope:refuse("%s is indexed by %s", values.describe(value), wanted)
  end
  local code = ("%s.s%x"):format(values.within(value, LEVELS.atom), lane - 1)
  local part = value.is_integral and values.integer(code, 0, "long") or values.of("float", code)
  part.is_simple = value.is_simple
  return part
end

local VECTOR_SIZES = { [2] = true, [3] = true, [4] = true, [8] = true, [16] = true }

---@param scope clua.Scope
---@param items clua.Value[]
---@return clua.Value
function arrays.vector(scope, items)
  if not VECTOR_SIZES[#items] then
    scope:refuse("on the device a table is a vector, of 2, 3, 4, 8 or 16 numbers; got %d", #items)
  end
  local vector, codes = values.of("vector", ""), {}
  vector.lanes, vector.is_integral = #items, true
  for _, item in ipairs(items) do
    convert.expect_number(scope, item, "each lane of a vector")
    vector.is_integral = vector.is_integral and item.kind == "integer"
  end
  for index, item in ipairs(items) do
    codes[index] = (vector.is_integral and item or convert.to_float(scope, item)).code
  end
  vector.code = ("((%s)(%s))"):format(convert.ctype(scope, vector), table.concat(codes, ", "))
  return vector
end

return arrays
