--- Translates a function, and all that it calls, for one set of argument types.
local bounds = require "clua.compiler.bounds"
local check = require "clua.check"
local core = require "clua.core"
local functions = require "clua.compiler.functions"
local inputs = require "clua.compiler.inputs"
local traits = require "clua.traits"
local types = require "clua.codegen.types"

local units = {}

--- The float type, the need for checks and each statement that needs constants can cost one.
local MOST_ATTEMPTS = 64

--- What a translation is asked for, and what earlier attempts have found out.
---@class clua.Request
---@field closure function
---@field definition clua.Definition
---@field receive fun(scope: clua.Scope, index: integer, label: string): clua.Input
---@field is_kernel? boolean
---@field is_unchecked? boolean
---@field range? any of the launch
---@field has_narrow_range? boolean
---@field in_lanes? boolean floats are `$T`, which may be a vector
---@field context? clua.Context that of the arguments, if any is an array
---@field default_real? string in place of the context's
---@field precision? string chosen by the user
---@field real string the one float type
---@field built_in? "scalars"|"all" which upvalues become constants
---@field pinned? table<any, table<any, true>> and by holder and key, those that must
---@field expects_checks? boolean
---@field lacks_double? boolean of a fold's device

---@class clua.Unit: clua.Request
---@field entry clua.Scope
---@field arguments clua.Input[]
---@field inputs clua.Input[]
---@field sources integer how many arguments and captures are passed
---@field elements string[] the types of a ufunc's array operands
---@field roots clua.ArrayRoot[]
---@field captures clua.Capture[]
---@field captured table<any, table<any, clua.Capture>>
---@field names table<string, true>
---@field tables string[] definitions of constant arrays
---@field literals table<clua.Node, clua.Value>
---@field active function[] the functions being compiled, outermost first
---@field definitions table<clua.Definition, true> of all that have been compiled
---@field labels table<string, string> what Lua calls the names in C
---@field instances table<string, clua.Instance>
---@field instance_count integer
---@field bounds clua.BoundPool
---@field faults? clua.Input the item's state, if some check is left
---@field local_arrays table<clua.Node, clua.Value>
---@field local_bytes number
---@field most_local_bytes integer
---@field work integer
---@field has_double boolean
---@field divides_exactly boolean floats, on a device that is known
---@field has_checks? boolean
---@field has_new_pins? boolean it may compile if it is translated again
---@field offsets clua.Input[] of a range that is not narrow
---@field is_scalar? boolean it cannot run in the lanes of a vector

---@param request clua.Request
---@return clua.Unit
local function start(request)
  local context = request.context or request.default_real == nil and core.default_context()
  local target = context and traits.of(context)
  local unit = {
    inputs = {},
    sources = 0,
    elements = {},
    roots = {},
    captures = {},
    captured = {},
    names = {},
    tables = {},
    literals = {},
    active = {},
    definitions = {},
    labels = {},
    instances = {},
    instance_count = 0,
    bounds = bounds.new_pool(request.range),
    offsets = {},
    local_arrays = {},
    local_bytes = 0,
    most_local_bytes = target and target.local_memory_size or 0,
    work = 0,
    divides_exactly = target and target.divides_exactly or false,
    has_double = not request.lacks_double and (not target or target.has_double),
  }
  for key, value in pairs(request) do
    unit[key] = value
  end
  for dimension = 1, request.is_kernel and not request.has_narrow_range and 3 or 0 do
    unit.offsets[dimension] = inputs.add(unit, "lua", "_offset" .. dimension, { ctype = "long" })
  end
  if request.expects_checks then
    unit.faults = inputs.add(unit, "item", "_faults", { ctype = "lua_faults *" })
  end
  return unit
end

---@param unit clua.Unit
local function compile(unit)
  unit.entry = functions.compile(unit, unit.closure, unit.definition, function(scope)
    local arguments = {}
    unit.arguments = unit.arguments or {}
    for index, parameter in ipairs(unit.definition.node.parameters) do
      unit.arguments[index] = unit.arguments[index] or unit.receive(scope, index, parameter.name)
      arguments[index] = unit.arguments[index].value
    end
    return arguments
  end)
end

--- The context's own float type.
---@param unit clua.Unit
---@return string
function units.default_real(unit)
  return unit.default_real
    or (unit.context or core.default_context()).precision == "double" and "double"
    or "float"
end

--- The widest float among the arrays. Integers that are read need a float that holds them.
---@param unit clua.Unit
---@return string
local function real_for(unit)
  local widest, reads_wide_integers = nil, false
  local function note(type_name, is_read)
    local scalar = types.info[types.info[type_name].scalar]
    if scalar.kind == "float" then
      widest = scalar.size == 8 and "double" or widest or "float"
    end
    reads_wide_integers = reads_wide_integers or is_read and scalar.size >= 4
  end
  for _, type_name in ipairs(unit.elements) do
    note(type_name, true)
  end
  for _, root in ipairs(unit.roots) do
    note(root.type, root.is_read)
  end
  return unit.precision and (unit.precision == "double" and "double" or "float")
    or widest
    or reads_wide_integers and unit.has_double and "double"
    or units.default_real(unit)
end

--- A fold has no context, and its caller has checked its types.
---@param unit clua.Unit
local function check_types(unit)
  if unit.has_double or unit.default_real then
    return
  end
  local context = unit.context or core.default_context()
  for _, root in ipairs(unit.roots) do
    types.check_device_has(context, root.type)
  end
  types.check_device_has(context, unit.real)
end

--- Some settings depend on what the function turns out to use, so it may be translated again.
---@param request clua.Request
---@return clua.Unit
function units.translate(request)
  request.pinned = request.pinned or {}
  for _ = 1, MOST_ATTEMPTS do
    local unit = start(request)
    local succeeded, problem = pcall(compile, unit)
    if not (succeeded or unit.has_new_pins) then
      error(problem, 0)
    elseif
      succeeded
      and real_for(unit) == unit.real
      and unit.context == request.context
      and (unit.expects_checks or not unit.has_checks)
    then
      check_types(unit)
      return unit
    elseif succeeded then
      request.real, request.context = real_for(unit), unit.context
      request.expects_checks = unit.expects_checks or unit.has_checks
    end
  end
  return check.fail(
    "cannot compile %s: its types and constants do not settle",
    request.definition.file
  )
end

--- A guess at the float type, which spares most functions a second translation.
---@param type_names string[] of the arrays among the arguments
---@return string
function units.likely_real(type_names)
  local names = table.concat(type_names, " ")
  return names:find "double" and "double" or "float"
end

--- The text with `const` on each pointer that is not written through.
---@param unit clua.Unit
---@param text string
---@return string
function units.qualify(unit, text)
  return (
    text:gsub(inputs.CONST, function(index)
      return unit.roots[tonumber(index)].is_written and "" or "const "
    end)
  )
end

--- What the host passes: every argument, then what the code uses of the rest.
---@param unit clua.Unit
---@return clua.Input[]
function units.parameters(unit)
  local list = table.move(unit.arguments, 1, #unit.arguments, 1, {})
  for _, input in ipairs(unit.inputs) do
    local is_extra = input.source
      and (input.axis or input.is_twin or input.source > #unit.arguments)
    if is_extra and unit.entry.uses[input] then
      list[#list + 1] = input
    end
  end
  return list
end

--- The C declarations of those.
---@param unit clua.Unit
---@return string[]
function units.declarations(unit)
  local list = {}
  for index, input in ipairs(units.parameters(unit)) do
    list[index] = functions.parameter(input.ctype, input.name)
  end
  return list
end

--- The statement that gives an item its state, where `faults` is the context's record.
---@param unit clua.Unit
---@return string
function units.start_item(unit)
  local form = "%s item_state = { faults, false }, *%s = &item_state;"
  return form:format(unit.entry:helper "faults", unit.faults.name)
end

--- What the C side needs to tell whether a later call can use the target, and to call it.
---@param unit clua.Unit
---@param target any
---@return table
function units.variant(unit, target)
  return {
    target = target,
    context = unit.context or core.default_context(),
    captures = unit.captures,
    parameters = units.parameters(unit),
    assumptions = bounds.steps(unit.entry.assumptions),
    fault_record = unit.is_kernel and unit.faults and core.fault_record or nil,
  }
end

return units
