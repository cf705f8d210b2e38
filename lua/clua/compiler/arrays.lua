--- Indexing arrays and vectors. Indexing one axis gives the rest of the array, so `m[i][j]` and
--- `m[{ i, j }]` are the same steps; an array with no axis left is the place of one element.
local bounds = require "clua.compiler.bounds"
local checks = require "clua.compiler.checks"
local convert = require "clua.compiler.convert"
local faults = require "clua.codegen.faults"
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
---@field is_hollow? boolean it has several axes and no elements, so no row has a place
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

--- The position from 0.
---@param scope clua.Scope
---@param array clua.Value
---@param index clua.Value
---@return clua.Value
local function position(scope, array, index)
  local root, checked = array.root, checks.position(scope, array, index)
  if checked then
    return checked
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
  local offset = place.offset and place.offset.code or "0"
  return cast .. scope:use(place.root.input),
    place.root.is_hollow and "(" .. offset .. ") * 0" or offset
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

---@param scope clua.Scope
---@param value clua.Value
---@param type_name string
---@return string
local function narrowed(scope, value, type_name)
  local low, high = library.range_of(type_name)
  value = integers.from(scope, value, "the value")
  if value.is_literal and (value.constant < low or value.constant > high) then
    scope:refuse("%d does not fit %s", value.constant, type_name)
  end
  -- `a[i] + k` fits only while k is 0. Assuming that would build the kernel again for the next k.
  local assumed_high = value.high > high and high - 1 or high
  if not scope.unit.is_unchecked and not bounds.prove(scope, value, low, assumed_high) then
    value = checks.integer(scope, value, function(code)
      return ("%s == (%s)%s"):format(code, type_name, code)
    end, "{integer} does not fit " .. type_name)
  end
  return convert.cast(value, type_name).code
end

--- The float, complex number or vector, after a check that each part fits the array's type.
---@param scope clua.Scope
---@param value clua.Value
---@param type_name string
---@return clua.Value
local function fitted(scope, value, type_name)
  local from, to = value.is_integral and "long" or scope.unit.real, types.info[type_name].scalar
  local may_overflow = types.info[to].size < types.info[from].size
    and (types.is_integer(to) or to == "half" or from == "double")
  if scope.unit.is_unchecked or not may_overflow then
    return value
  end
  value = storage.simple(scope, value)
  local lanes = value.lanes or value.kind == "complex" and 2
  for lane = 1, lanes or 1 do
    local part = values.within(value, LEVELS.atom) .. (lanes and (".s%x"):format(lane - 1) or "")
    local holds = types.is_integer(to) and ("%s == (%s)%s"):format(part, to, part)
      or ("!(fabs((%s)%s) >= %s) || isinf((%s)%s)"):format(
        scope.unit.real,
        part,
        convert.float_text(faults.OVERFLOWS_AT[to], scope.unit.real),
        scope.unit.real,
        part
      )
    local message = ("%s does not fit %s"):format(faults.placeholder(from), to)
    checks.require(scope, holds, faults.bits(part, from), message)
  end
  return value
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
      or fitted(scope, convert.to_float(scope, value), root.type).code
  elseif info.kind == "complex" and (is_number or value.kind == "complex") then
    value = convert.like(scope, value, values.of("complex", ""))
  elseif value.lanes ~= info.lanes then
    return refuse ""
  end
  value = fitted(scope, value, root.type)
  local ctype = types.value(info.scalar, info.lanes)
  -- Half is stored from either float type, with one rounding.
  local is_same = ctype == convert.ctype(scope, value)
    or info.scalar == "half" and not value.is_integral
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

--- After a fault an item stores nothing more, so a bad index damages no other element.
---@param scope clua.Scope
---@param place clua.Value
---@param value clua.Value
function arrays.store(scope, place, value)
  local root, guard, has_failed = place.root, "", checks.has_failed(scope)
  arrays.touch(scope, root)
  if has_failed then
    place, value = storage.temporary(scope, place), storage.simple(scope, value)
    guard = ("if (!%s) "):format(has_failed)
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
