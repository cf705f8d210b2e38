--- What a function gets from the host: its arguments, and what it reaches through its upvalues.
--- Numbers, booleans and arrays are passed at each call. Everything else is built into the code, and
--- each call checks that it is still the same.
local Scope = require "clua.compiler.scope"
local arrays = require "clua.compiler.arrays"
local bounds = require "clua.compiler.bounds"
local check = require "clua.check"
local convert = require "clua.compiler.convert"
local core = require "clua.core"
local library = require "clua.compiler.library"
local types = require "clua.codegen.types"
local values = require "clua.compiler.values"

local inputs = {}

--- One C parameter.
---@class clua.Input
---@field name string
---@field ctype string
---@field type? string as an operand of a ufunc
---@field source? integer which of the arguments and passed captures it comes from
---@field axis? integer it is that array's length along this axis
---@field is_twin? boolean it repeats a float argument as a double
---@field value clua.Value
---@field root? clua.ArrayRoot

--- An upvalue of a function, or a field of a table.
---@class clua.Capture
---@field holder function|table
---@field key any
---@field is_passed boolean
---@field built_in? any the value, if it is not passed
---@field value clua.Value
---@field input? clua.Input of a scalar

--- Stands in a pointer's type until it is known whether the function writes through it.
inputs.CONST = "\1(%d+)\1"

local MOST_CONSTANT_BYTES = 16384

---@param unit clua.Unit
---@param label string
---@param suffix string
---@param input table
---@return clua.Input
function inputs.add(unit, label, suffix, input)
  input.name = Scope.unique(unit.names, label, suffix)
  unit.labels[input.name] = label
  unit.inputs[#unit.inputs + 1] = input
  return input
end

---@param unit clua.Unit
---@param label string
---@param suffix string
---@param model clua.Value
---@param type_name string
---@return clua.Input
local function add_scalar(unit, label, suffix, model, type_name)
  local ctype = types.value(type_name, 1)
  local input = inputs.add(unit, label, suffix, { ctype = ctype, type = type_name })
  input.source, input.value = unit.sources, convert.named(model, input.name, ctype)
  input.value.is_fixed = true
  return input
end

---@param unit clua.Unit
---@param label string
---@param suffix string
---@param is_narrow boolean
---@param current integer its value in this call
---@param axis? integer if it is an array's length
---@return clua.Input
local function add_integer(unit, label, suffix, is_narrow, current, axis)
  local high = is_narrow and core.narrow_limit or axis and 1 << 62 or math.maxinteger
  local low = axis and 0 or is_narrow and -high or math.mininteger
  local model = values.integer("", 0, "", low, high)
  model.bound = bounds.input(unit.bounds, unit.sources, axis, current)
  local input = add_scalar(unit, label, suffix, model, is_narrow and "int" or "long")
  input.axis = axis
  return input
end

--- The twin is only passed if some operation has to be done in doubles.
---@param unit clua.Unit
---@param label string
---@return clua.Input
local function add_float(unit, label)
  local input = add_scalar(unit, label, "_value", values.of("float", ""), unit.real)
  input.value.as_double = add_scalar(unit, label, "_double", values.of("float", ""), "double")
  input.value.as_double.is_twin = true
  return input
end

---@param scope clua.Scope
---@param label string
---@param array clua.Array
---@return clua.ArrayRoot
local function add_root(scope, label, array)
  local unit, type_name = scope.unit, array.type
  if type(type_name) ~= "string" then
    scope:refuse("'%s' holds structs, which only OpenCL C can read", label)
  elseif unit.context and array.context ~= unit.context then
    scope:refuse("'%s' belongs to another context than the other arrays", label)
  end
  local root = { label = label, type = type_name, space = "global", shape = {} }
  root.ctype = core.is_narrow(array) and "int" or "long"
  root.is_hollow = #array.shape > 1 and array.size == 0
  unit.context, unit.roots[#unit.roots + 1] = array.context, root
  root.input = inputs.add(unit, label, "_array", {
    ctype = ("global \1%d\1%s *"):format(#unit.roots, arrays.pointee(type_name)),
    type = type_name,
    source = unit.sources,
    root = root,
    value = arrays.whole(root),
  })
  return root
end

---@param scope clua.Scope
---@param label string
---@param array clua.Array
---@return clua.Input
local function add_array(scope, label, array)
  local root = add_root(scope, label, array)
  for axis, length in ipairs(array.shape) do
    local is_narrow = root.ctype == "int"
    root.shape[axis] = add_integer(scope.unit, label, "_length" .. axis, is_narrow, length, axis)
  end
  return root.input
end

---@param value any
---@return boolean
local function is_complex(value)
  return getmetatable(value) == core.complex_metatable
end

--- One element of an array, as a ufunc gets it.
---@param scope clua.Scope
---@param label string
---@param type_name string
---@return clua.Input
function inputs.element(scope, label, type_name)
  local unit, info = scope.unit, types.info[type_name]
  unit.sources = unit.sources + 1
  table.insert(unit.elements, type_name)
  if info.kind == "complex" then
    return add_scalar(unit, label, "_value", values.of("complex", ""), types.complex_of(unit.real))
  end
  local model = library.value_of(scope, info.kind == "float" and unit.real or type_name, 1, "")
  local operand = model.kind == "integer" and model.ctype or info.kind == "float" and unit.real
  return add_scalar(unit, label, "_value", model, operand or "bool")
end

--- The parameter for a value that is passed at each call, if it is of such a kind.
---@param scope clua.Scope
---@param label string
---@param value any
---@return clua.Input?
function inputs.pass(scope, label, value)
  local unit = scope.unit
  local kind = is_complex(value) and "complex" or math.type(value) or check.kind(value)
  local scalar = ({ boolean = "bool", complex = types.complex_of(unit.real) })[kind]
  if not (scalar or kind == "float" or kind == "integer" or kind == "array") then
    return nil
  end
  unit.sources = unit.sources + 1
  return scalar and add_scalar(unit, label, "_value", values.of(kind, ""), scalar)
    or kind == "float" and add_float(unit, label)
    or kind == "integer" and add_integer(unit, label, "_value", core.is_narrow(value), value)
    or add_array(scope, label, value)
end

--- A fold has no operand to spare, so its arrays become tables in the program's text.
---@param scope clua.Scope
---@param label string
---@param array clua.Array
---@return clua.Value
local function constant_array(scope, label, array)
  local root, items = add_root(scope, label, array), {}
  local bytes, pointee = array:bytes(), arrays.pointee(root.type)
  if #bytes > MOST_CONSTANT_BYTES then
    scope:refuse(
      "a fold can read arrays of up to %d bytes, but '%s' has %d",
      MOST_CONSTANT_BYTES,
      label,
      #bytes
    )
  end
  for at = 1, #bytes + 1, 8 do
    items[#items + 1] = ("0x%xUL"):format(("=i8"):unpack(bytes:sub(at, at + 7) .. ("\0"):rep(8)))
  end
  local name = "lua_table_" .. core.hash(bytes)
  local form = "constant ulong %s[] __attribute__((aligned(128))) = { %s };\n"
  table.insert(scope.unit.tables, form:format(name, table.concat(items, ", ")))
  table.remove(scope.unit.inputs)
  root.space, root.shape = "constant", array.shape
  root.input =
    { name = ("((constant %s *)%s)"):format(pointee, name), ctype = "", value = arrays.whole(root) }
  return root.input.value
end

---@param scope clua.Scope
---@param capture clua.Capture
---@param label string
---@param value any
---@param is_settled boolean whether the source suggests that the value will never change
local function interpret(scope, capture, label, value, is_settled)
  local built_in, class = scope.unit.built_in, core.class_of(value)
  if built_in == "all" and class == "array" then
    capture.value = constant_array(scope, label, value)
    return
  elseif built_in == "all" and is_complex(value) then
    local parts = { inputs.capture(scope, value, 1, label), inputs.capture(scope, value, 2, label) }
    capture.value = values.of("complex", arrays.vector(scope, parts).code)
    return
  end
  local is_built_in = built_in == "all"
    or (is_settled or built_in == "scalars") and type(value) ~= "table" and not class
  local input = not is_built_in and inputs.pass(scope, label, value) or nil
  capture.is_passed, capture.input = input ~= nil, input
  capture.built_in = not input and value
  capture.value = input and input.value or convert.literal(scope, value)
end

--- The value of an upvalue or of a table's field, noted so that each call can look at it again.
---@param scope clua.Scope
---@param holder function|table
---@param key any
---@param label string
---@param is_settled? boolean
---@return clua.Value
function inputs.capture(scope, holder, key, label, is_settled)
  local unit = scope.unit
  unit.captured[holder] = unit.captured[holder] or {}
  local capture = unit.captured[holder][key]
  if not capture then
    capture = { holder = holder, key = key, is_passed = false, value = values.NIL }
    unit.captured[holder][key], unit.captures[#unit.captures + 1] = capture, capture
    local value
    if type(holder) == "function" then
      value = select(2, debug.getupvalue(holder, key))
    else
      value = holder[key]
    end
    local is_pinned = unit.pinned[holder] and unit.pinned[holder][key]
    interpret(scope, capture, label, value, is_settled or is_pinned or holder == math)
  end
  if capture.input and not capture.input.root then
    scope:use(capture.input)
    table.insert(scope.origins, capture)
  end
  return capture.value
end

--- Call before refusing a value that is no constant. The upvalues that this statement has read, also
--- through locals, are then built in, and the function is translated again.
---@param scope clua.Scope
function inputs.want_constants(scope)
  local unit, pending, seen = scope.unit, { scope.origins }, {}
  while pending[1] do
    local origin = table.remove(pending)
    if origin.holder then
      local pinned = unit.pinned[origin.holder] or {}
      unit.has_new_pins = unit.has_new_pins or not pinned[origin.key]
      unit.pinned[origin.holder], pinned[origin.key] = pinned, true
    elseif not seen[origin] then
      seen[origin] = true
      table.move(origin, 1, #origin, #pending + 1, pending)
    end
  end
end

return inputs
