--- cl.for_all: a kernel on many generated inputs, against a reference or a condition.
local cases = require "clua.testing.cases"
local check = require "clua.check"
local compare = require "clua.testing.compare"
local copies = require "clua.testing.copies"
local core = require "clua.core"
local differential = require "clua.testing.differential"
local format = require "clua.array.format"
local funcs = require "clua.func"
local modes = require "clua.launch.modes"
local pixels = require "clua.testing.pixels"

local property = {}

local DEFAULTS = { inputs = {}, cases = 40, min_size = 1, max_size = 300, seed = 1 }
local LEAST = { cases = 1, group = 1, min_size = 0, max_size = 0, seed = math.mininteger }

---@param name string
---@param value any
---@return integer
local function whole_option(name, value)
  local whole, least = math.type(value) and math.tointeger(value), LEAST[name]
  if not (whole and whole >= least) then
    local bound = least >= 0 and (" from %d up"):format(least) or ""
    check.fail("option %s must be a whole number%s, got %s", name, bound, value)
  end
  return whole --[[@as integer]]
end

---@param given clua.PropertyOptions?
---@return clua.PropertyOptions
local function read_options(given)
  given = given or {}
  local options, chosen_seed = {}, os.getenv "CLUA_SEED"
  for _, source in ipairs { DEFAULTS, given } do
    for name, value in pairs(source) do
      options[name] = value
    end
  end
  if not given.reference and (given.rtol or given.atol or given.ulp) then
    check.fail "a tolerance is for the comparison with a `reference`, and there is none"
  end
  if not given.seed and chosen_seed and chosen_seed ~= "" then
    options.seed = tonumber(chosen_seed) or check.fail("CLUA_SEED is no number: '%s'", chosen_seed)
  end
  options.max_size = given.max_size or math.max(options.max_size, options.min_size)
  for name in pairs(LEAST) do
    local value = options[name]
    if type(value) == "table" then
      options[name] = {}
      for axis = 1, math.max(1, #value) do
        options[name][axis] = whole_option(name, value[axis])
      end
    elseif value then
      options[name] = whole_option(name, value)
    end
  end
  if options.min_size > options.max_size then
    check.fail("min_size %d is above max_size %d", options.min_size, options.max_size)
  end
  return options
end

---@param value any
---@return boolean
local function has_elements(value)
  return core.class_of(value) == "array" or core.class_of(value) == "image"
end

--- The arguments as Lua values, by name.
---@param kernel clua.Kernel
---@param arguments any[]
---@return table<string, any>
local function by_name(kernel, arguments)
  local values = {}
  arguments = differential.for_lua(kernel, arguments)
  for position, parameter in ipairs(kernel.parameters) do
    local argument = arguments[position]
    values[parameter.name] = has_elements(argument) and copies.totable(argument) or argument
  end
  return values
end

--- Runs on copies, so that the sample can still be shown.
---@param kernel clua.Kernel
---@param sample clua.Sample
---@param operands clua.Operand[]
---@param replaced? table<clua.Operand, string>
---@return any[] arguments
local function launch(kernel, sample, operands, replaced)
  local _, stand_ins = copies.make(operands, kernel.context, replaced)
  local arguments = differential.substitute(sample.arguments, operands, stand_ins, kernel.context)
  kernel(sample.range, table.unpack(arguments))
  return arguments
end

--- One pixel of poison in an image of integers may pass for a colour. It shows when a second launch
--- starts from other bytes.
---@param kernel clua.Kernel
---@param sample clua.Sample
---@param operands clua.Operand[]
---@param arguments any[] after the first launch
---@return clua.Difference?
local function find_unwritten_pixels(kernel, sample, operands, arguments)
  local replaced, again = differential.bytes_for_reference(operands), nil
  for _, operand in ipairs(operands) do
    local position = operand.positions[1]
    if operand.image and replaced[operand] and kernel.parameters[position].writes then
      again = again or launch(kernel, sample, operands, replaced)
      local found = compare.difference(again[position], arguments[position])
      if found then
        local text = "%s: pixels were never written, as a launch on other contents shows: %s"
        found.text = text:format(operand.name, found.text)
        return found
      end
    end
  end
end

---@param kernel clua.Kernel
---@param sample clua.Sample
---@param holds? fun(after: table, before: table): boolean?, string?
---@return clua.Difference?
local function run_alone(kernel, sample, holds)
  local operands = differential.operands(kernel, sample.arguments)
  local arguments = launch(kernel, sample, operands)
  for position, parameter in ipairs(kernel.parameters) do
    local result = arguments[position]
    local is_filled = core.class_of(result) == "image" or has_elements(result) and result.size > 0
    local found = parameter.writes and is_filled and compare.difference(result, result)
    if found then
      found.text = ("argument %d (%s): %s"):format(position, parameter.declaration, found.text)
      return found
    end
  end
  local found = find_unwritten_pixels(kernel, sample, operands, arguments)
  if found or not holds then
    return found
  end
  local verdict, reason = holds(by_name(kernel, arguments), by_name(kernel, sample.arguments))
  return verdict == false and { text = tostring(reason or "holds returned false") } or nil
end

---@param kernel clua.Kernel
---@param sample clua.Sample
---@param options clua.PropertyOptions
---@return clua.Difference[]
---@return boolean? wrote
local function test_sample(kernel, sample, options)
  local differences, wrote = {}, true
  if options.reference then
    differences, wrote = differential.compare(options.reference, kernel, {
      range = sample.range,
      arguments = sample.arguments,
      rtol = options.rtol,
      atol = options.atol,
      ulp = options.ulp,
    })
  end
  if not differences[1] and (options.holds or not options.reference) then
    differences[1] = run_alone(kernel, sample, options.holds)
  end
  return differences, wrote
end

---@param value any
---@param parameter clua.Parameter
---@param is_output? boolean
---@return string
local function argument_text(value, parameter, is_output)
  if core.class_of(value) == "image" then
    local contents = is_output and " (output)" or tostring(value:read()):match "%b[](.*)"
    return ("image (%s)%s"):format(pixels.describe(value), (contents:gsub("\n", "\n    ")))
  elseif is_output then
    return "(output)"
  elseif parameter.kind == "value" and type(value) ~= "string" then
    return format.value(value, parameter.type)
  end
  return tostring(value)
end

---@param kernel clua.Kernel
---@param sample clua.Sample
---@return string
local function describe_inputs(kernel, sample)
  local lines, arguments = {}, differential.for_lua(kernel, sample.arguments)
  for position, parameter in ipairs(kernel.parameters) do
    local text = argument_text(arguments[position], parameter, sample.outputs[parameter.name])
    lines[position] = ("  %s = %s"):format(parameter.name, text)
  end
  return table.concat(lines, "\n")
end

---@param sample clua.Sample
---@return string
local function size_text(sample)
  return table.concat(sample.sides or { sample.size }, " x ")
end

---@param kernel clua.Kernel
---@param given? clua.PropertyOptions
---@param is_negated? boolean
---@return boolean
---@return string report
function property.for_all(kernel, given, is_negated)
  local func = funcs.of(kernel)
  if func then
    return require("clua.testing.single_functions").for_all(property.for_all, func, given or {})
  end
  check.value(kernel, "kernel", "what to test")
  local options, names, any_wrote = read_options(given), {}, false
  cases.check_inputs(kernel, options.inputs)
  for position, parameter in ipairs(kernel.parameters) do
    names[position] = parameter.name
  end
  local _ <close> = modes.checked_scope(true)
  local function attempt(case, sample)
    sample = sample or cases.sample(case, kernel, options)
    if not sample then
      return nil
    end
    local ran, result, wrote = pcall(test_sample, kernel, sample, options)
    any_wrote = any_wrote or ran and wrote or false
    local differences = ran and result or { { text = tostring(result) } }
    return differences[1] and { case = case, sample = sample, differences = differences }
  end
  for number = 1, options.cases do
    local first = attempt(cases.fitting(number, kernel, options))
    if first then
      local failure =
        require("clua.testing.shrink").minimise(first, names, options.min_size, attempt)
      return false,
        ("kernel '%s' failed case %d of %d with seed %d, at size %s. Shrunk to size %s:\n%s\n%s"):format(
          kernel.name,
          number,
          options.cases,
          options.seed,
          size_text(first.sample),
          size_text(failure.sample),
          describe_inputs(kernel, failure.sample),
          compare.explain(failure.differences, is_negated)
        )
    end
  end
  if not any_wrote then
    return false,
      ("neither side changed any buffer in %d cases with seed %d"):format(
        options.cases,
        options.seed
      )
  end
  return true, ("all %d cases passed with seed %d"):format(options.cases, options.seed)
end

return property
