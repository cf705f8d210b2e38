--- cl.agree: two implementations run on copies of the same arguments, and every buffer is compared.
local check = require "clua.check"
local compare = require "clua.testing.compare"
local core = require "clua.core"
local modes = require "clua.launch.modes"

local differential = {}

local OPTIONS = {
  range = "number|table",
  reference_range = "number|table",
  arguments = "table",
  rtol = "number",
  atol = "number",
  ulp = "number",
}

--- One distinct array, buffer or table among the arguments, as it was before any run.
---@class clua.Operand
---@field positions integer[]
---@field name string for reports
---@field type string|clua.Struct
---@field shape integer[]
---@field bytes string
---@field is_raw? boolean it must reach a kernel untyped
---@field access? string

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
  if parameter and parameter.kind == "image" and parameter.writes then
    check.fail("%sonly buffers can be compared, and this image is written", parameter.subject)
  elseif kind == "buffer" then
    local fits = type and #value % require("clua.npy.dtypes").size_of(type) == 0
    return value:view(fits and type or "uchar")
  elseif kind == "table" and (not parameter or parameter.kind == "pointer") then
    return context:array(value, type)
  end
  return kind == "array" and value or nil
end

---@param kernel clua.Kernel?
---@param arguments table
---@return clua.Operand[]
local function find_operands(kernel, arguments)
  local operands, by_value = {}, {}
  local context = kernel and kernel.context or core.default_context()
  for position, value in ipairs(arguments) do
    local parameter = kernel and kernel.parameters[position]
    local memory = not by_value[value] and typed_memory(value, parameter, context)
    if memory then
      local is_raw = core.class_of(value) == "buffer"
      by_value[value] = {
        positions = {},
        name = ("argument %d%s"):format(
          position,
          parameter and " (" .. parameter.declaration .. ")" or ""
        ),
        type = memory.type,
        shape = memory.shape,
        bytes = memory:bytes(),
        is_raw = is_raw,
        access = is_raw and value.access or nil,
      }
      operands[#operands + 1] = by_value[value]
    end
    table.insert(by_value[value] and by_value[value].positions or {}, position)
  end
  return operands
end

--- Poison is also a value of an integer type, and a few bytes of it cannot be told from data. So
--- the reference gets other bytes, and an element that neither side writes is sure to differ.
---@param operand clua.Operand
---@return string
local function bytes_for_reference(operand)
  local info, size = core.type_info(operand.type), #operand.bytes
  local is_integer = info and (info.kind == "signed" or info.kind == "unsigned")
  local is_unwritten = is_integer
    and size > 1
    and operand.bytes:sub(1, 2) == core.poison:sub(1, 2)
    and operand.bytes == core.poison:rep(size // 4 + 1):sub(1, size)
  return is_unwritten and ("\x5A"):rep(size) or operand.bytes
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
---@param bytes_of fun(operand: clua.Operand): string
---@return (clua.Array|table)[] results by operand
---@return boolean wrote
local function run(implementation, range, arguments, operands, bytes_of)
  local kernel, is_lua = as_kernel(implementation), type(implementation) == "function"
  local context = kernel and kernel.context or core.default_context()
  local given, arrays, results = table.move(arguments, 1, #arguments, 1, {}), {}, {}
  for index, operand in ipairs(operands) do
    local buffer = context:buffer(bytes_of(operand), { access = operand.access })
    arrays[index] = buffer:view(operand.type):reshape(operand.shape)
    results[index] = is_lua and arrays[index]:totable() or arrays[index]
    for _, position in ipairs(operand.positions) do
      given[position] = operand.is_raw and not is_lua and buffer or results[index]
    end
  end
  if is_lua then
    implementation(table.unpack(given))
  else
    implementation(range, table.unpack(given))
  end
  for index, operand in ipairs(operands) do
    if is_lua and not same_values(arrays[index]:totable(), results[index]) then
      return results, true
    elseif not is_lua and arrays[index]:bytes() ~= bytes_of(operand) then
      return results, true
    end
  end
  return results, false
end

---@param operand clua.Operand
---@return string
local function own_bytes(operand)
  return operand.bytes
end

--- Runs both and compares, with no demand that they do anything.
---@param reference any
---@param candidate any
---@param options clua.AgreeOptions
---@return string? report of what differs
---@return boolean wrote whether either changed a buffer
function differential.compare(reference, candidate, options)
  local _ <close> = modes.checked_scope(true)
  local arguments, range = options.arguments, options.range
  local operands = find_operands(as_kernel(candidate) or as_kernel(reference), arguments)
  local expected, reference_wrote =
    run(reference, options.reference_range or range, arguments, operands, bytes_for_reference)
  local actual, candidate_wrote = run(candidate, range, arguments, operands, own_bytes)
  local reports = {}
  local tolerance = { rtol = options.rtol, atol = options.atol, ulp = options.ulp }
  for index, operand in ipairs(operands) do
    if #operand.bytes > 0 then
      local agree, report = compare.allclose(expected[index], actual[index], tolerance)
      reports[#reports + 1] = not agree and operand.name .. ": " .. report or nil
    end
  end
  return reports[1] and table.concat(reports, "\n"), reference_wrote or candidate_wrote
end

---@param reference any
---@param candidate any
---@param options clua.AgreeOptions
---@return boolean
---@return string report
function differential.agree(reference, candidate, options)
  check_implementation(reference, "the reference")
  check_implementation(candidate, "the candidate")
  options = check.options(options, OPTIONS)
  if not (options.range and options.arguments) then
    check.fail "agree needs the options range and arguments"
  end
  local report, wrote = differential.compare(reference, candidate, options)
  if not wrote then
    local idle = "neither side changed any buffer, so nothing was tested"
    return false,
      report and idle .. "\n" .. report
        or idle .. "; cl.empty makes an output that any write changes"
  end
  return not report, report or "all buffers agree"
end

return differential
