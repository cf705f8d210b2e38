--- cl.agree: two implementations run on copies of the same arguments, and all memory is compared.
local check = require "clua.check"
local compare = require "clua.testing.compare"
local copies = require "clua.testing.copies"
local core = require "clua.core"
local enums = require "clua.launch.enums"
local funcs = require "clua.func"
local modes = require "clua.launch.modes"
local unwritten_images = require "clua.image.unwritten"

local differential = {}

---@param value any
---@param what string
local function check_implementation(value, what)
  local metatable = getmetatable(value)
  if type(value) ~= "function" and not (type(metatable) == "table" and metatable.__call) then
    check.fail("%s must be a kernel or a function, got %s", what, core.describe(value))
  end
end

---@param implementation any
---@return clua.Kernel?
local function as_kernel(implementation)
  return core.class_of(implementation) == "kernel" and implementation or nil
end

---@param value any
---@param parameter clua.Parameter?
---@param context clua.Context
---@return clua.Array? nil if the value is not memory
local function typed_memory(value, parameter, context)
  local kind, type = check.kind(value), parameter and parameter.type
  if kind == "buffer" then
    local fits = type and #value % require("clua.npy.dtypes").size_of(type) == 0
    return value:view(fits and type or "uchar")
  elseif kind == "image" then
    return value:read()
  elseif kind == "table" and (not parameter or parameter.kind == "pointer") then
    return context:array(value, type)
  end
  return kind == "array" and value or nil
end

--- The memory among the arguments, ready to be copied.
---@param kernel clua.Kernel?
---@param arguments table
---@return clua.Operand[]
function differential.operands(kernel, arguments)
  local operands, by_value = {}, {}
  local context = kernel and kernel.context or core.default_context()
  for position, value in ipairs(arguments) do
    local parameter = kernel and kernel.parameters[position]
    local numbers = kernel and enums.to_numbers(kernel, position, value) or value
    local memory = not by_value[value] and typed_memory(numbers, parameter, context)
    if memory then
      by_value[value] = {
        positions = {},
        name = ("argument %d%s"):format(
          position,
          parameter and " (" .. parameter.declaration .. ")" or ""
        ),
        memory = memory,
        raw = core.class_of(value) == "buffer" and value or nil,
        image = core.class_of(value) == "image" and value or nil,
      }
      operands[#operands + 1] = by_value[value]
    end
    table.insert(by_value[value] and by_value[value].positions or {}, position)
  end
  copies.prepare(operands)
  return operands
end

--- Poison is also a value of an integer type, and a few bytes of it cannot be told from data. So
--- the reference gets other bytes, and an element that neither side writes is sure to differ.
---@param operands clua.Operand[]
---@return table<clua.Operand, string>
function differential.bytes_for_reference(operands)
  local replaced = {}
  for _, operand in ipairs(operands) do
    local info, size = core.type_info(operand.memory.type), #operand.bytes
    local is_integer = info and (info.kind == "signed" or info.kind == "unsigned")
    local least = operand.image and (unwritten_images[operand.image] and 1 or 4) or 2
    local is_unwritten = is_integer
      and size >= least -- fewer bytes may look like poison by chance
      and operand.bytes:byte() == core.poison:byte()
      and operand.bytes == core.poison:rep(size // 4 + 1):sub(1, size)
    if is_unwritten then
      replaced[operand] = ("\x5A"):rep(size)
    end
  end
  return replaced
end

--- The arguments, with `stand_ins` in the places of the operands, and the samplers of `context`.
---@param arguments table
---@param operands clua.Operand[]
---@param stand_ins any[]
---@param context clua.Context
---@return any[]
function differential.substitute(arguments, operands, stand_ins, context)
  local given = table.move(arguments, 1, #arguments, 1, {})
  for position, value in ipairs(given) do
    if core.class_of(value) == "sampler" and value.context ~= context then
      given[position] = context:sampler {
        normalized_coords = value.normalized_coords,
        addressing_mode = value.addressing_mode,
        filter_mode = value.filter_mode,
      }
    end
  end
  for index, operand in ipairs(operands) do
    for _, position in ipairs(operand.positions) do
      given[position] = stand_ins[index]
    end
  end
  return given
end

--- The arguments as the kernel sees them: an enumerator by its number, and a struct with all fields.
---@param kernel clua.Kernel?
---@param arguments table
---@return any[]
function differential.for_lua(kernel, arguments)
  local values = table.move(arguments, 1, #arguments, 1, {})
  for position, parameter in ipairs(kernel and kernel.parameters or {}) do
    ---@cast kernel clua.Kernel
    local value = values[position]
    if parameter.kind == "value" and parameter.is_enum then
      values[position] = enums.to_numbers(kernel, position, value)
    elseif parameter.kind == "value" and type(value) == "table" and value[1] == nil then
      -- The launch says better what is wrong with a value.
      local fits, whole = pcall(function()
        return kernel.context:array({ value } --[[@as any]], parameter.type):totable()[1]
      end)
      values[position] = fits and whole or value
    end
  end
  return values
end

---@param a any
---@param b any
---@return boolean
local function same_values(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b or a ~= a and b ~= b
  end
  for key, value in pairs(a) do
    if not same_values(value, b[key]) then
      return false
    end
  end
  return #a == #b
end

--- A Lua function gets tables. Anything else is launched, and gets arrays on its own device.
---@param implementation any
---@param range any
---@param arguments table
---@param operands clua.Operand[]
---@param replaced? table<clua.Operand, string>
---@return (clua.Array|clua.Image|table)[] results by operand
---@return boolean wrote
local function run(implementation, range, arguments, operands, replaced)
  local kernel, wrote = as_kernel(implementation), false
  local context = kernel and kernel.context or core.default_context()
  local arrays, stand_ins = copies.make(operands, context, replaced)
  if type(implementation) == "function" then
    local tables = copies.tables(operands, arrays)
    implementation(table.unpack(differential.substitute(arguments, operands, tables, context)))
    for index, array in ipairs(arrays) do
      if operands[index].region then
        tables[index] = copies.plain(tables[index], #array.shape)
      end
      wrote = wrote or not same_values(copies.totable(array), tables[index])
    end
    return tables, wrote
  end
  local before = {}
  for index, operand in ipairs(operands) do
    before[index] = operand.region and arrays[index]:bytes()
      or replaced and replaced[operand]
      or operand.bytes
  end
  implementation(
    range,
    table.unpack(differential.substitute(arguments, operands, stand_ins, context))
  )
  for index, array in ipairs(arrays) do
    wrote = wrote or array:bytes() ~= before[index]
  end
  return arrays, wrote
end

--- Runs both and compares, with no demand that they do anything.
---@param reference any
---@param candidate any
---@param options clua.AgreeOptions
---@return clua.Difference[]
---@return boolean wrote whether either changed a buffer or an image
function differential.compare(reference, candidate, options)
  local _ <close> = modes.checked_scope(true)
  local arguments, range = options.arguments, options.range
  local kernel = as_kernel(candidate) or as_kernel(reference)
  local operands = differential.operands(kernel, arguments)
  local function arguments_of(side)
    return type(side) == "function" and differential.for_lua(kernel, arguments) or arguments
  end
  local expected, reference_wrote = run(
    reference,
    options.reference_range or range,
    arguments_of(reference),
    operands,
    differential.bytes_for_reference(operands)
  )
  local actual, candidate_wrote = run(candidate, range, arguments_of(candidate), operands)
  local differences = {}
  local tolerance = { rtol = options.rtol, atol = options.atol, ulp = options.ulp }
  for index, operand in ipairs(operands) do
    local found = #operand.bytes > 0
      and compare.difference(expected[index], actual[index], tolerance)
    if found then
      found.text = operand.name .. ": " .. found.text
      differences[#differences + 1] = found
    end
  end
  return differences, reference_wrote or candidate_wrote
end

---@param reference any
---@param candidate any
---@param options clua.AgreeOptions
---@param is_negated? boolean
---@return boolean
---@return string report
function differential.agree(reference, candidate, options, is_negated)
  check_implementation(reference, "the reference")
  check_implementation(candidate, "the candidate")
  options = options or {}
  if funcs.of(reference) or funcs.of(candidate) then
    return require("clua.testing.single_functions").agree(
      differential.agree,
      reference,
      candidate,
      options
    )
  elseif not (options.range and options.arguments) then
    check.fail "agree needs the options range and arguments"
  end
  local differences, wrote = differential.compare(reference, candidate, options)
  local report = differences[1] and compare.explain(differences, is_negated)
  if not wrote then
    local idle = "neither side changed any buffer, so nothing was tested"
    return false,
      report and idle .. "\n" .. report
        or idle .. "; cl.empty makes an output that any write changes"
  end
  return not report, report or "all buffers agree"
end

return differential
