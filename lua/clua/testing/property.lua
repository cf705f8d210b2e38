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

local property = {}

local DEFAULTS = { inputs = {}, cases = 40, min_size = 1, max_size = 300, seed = 1 }
local LEAST = { cases = 1, group = 1, min_size = 0, max_size = 0, seed = math.mininteger }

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
  for name, least in pairs(LEAST) do
    local whole = options[name] and math.tointeger(options[name])
    if options[name] and not (whole and whole >= least) then
      local bound = least >= 0 and (" from %d up"):format(least) or ""
      check.fail("option %s must be a whole number%s, got %s", name, bound, options[name])
    end
    options[name] = whole
  end
  if options.min_size > options.max_size then
    check.fail("min_size %d is above max_size %d", options.min_size, options.max_size)
  end
  return options
end

--- The arguments as Lua values, by name.
---@param kernel clua.Kernel
---@param arguments any[]
---@return table<string, any>
local function by_name(kernel, arguments)
  local values = {}
  for position, parameter in ipairs(kernel.parameters) do
    local argument = arguments[position]
    values[parameter.name] = core.class_of(argument) == "array" and argument:totable() or argument
  end
  return values
end

--- Runs on copies, so that the sample can still be shown.
---@param kernel clua.Kernel
---@param sample clua.Sample
---@param holds? fun(after: table, before: table): boolean?, string?
---@return string? report
local function run_alone(kernel, sample, holds)
  local operands = differential.operands(kernel, sample.arguments)
  local _, stand_ins = copies.make(operands, kernel.context)
  local arguments = differential.substitute(sample.arguments, operands, stand_ins)
  kernel(sample.range, table.unpack(arguments))
  for position, parameter in ipairs(kernel.parameters) do
    local result = arguments[position]
    if parameter.writes and core.class_of(result) == "array" and result.size > 0 then
      local is_written, report = compare.allclose(result, result)
      if not is_written then
        return ("argument %d (%s): %s"):format(position, parameter.declaration, report)
      end
    end
  end
  if not holds then
    return nil
  end
  local verdict, reason = holds(by_name(kernel, arguments), by_name(kernel, sample.arguments))
  return verdict == false and tostring(reason or "holds returned false") or nil
end

---@param kernel clua.Kernel
---@param sample clua.Sample
---@param options clua.PropertyOptions
---@return string? report
---@return boolean? wrote
local function test_sample(kernel, sample, options)
  local report, wrote = nil, true
  if options.reference then
    report, wrote = differential.compare(options.reference, kernel, {
      range = sample.range,
      arguments = sample.arguments,
      rtol = options.rtol,
      atol = options.atol,
      ulp = options.ulp,
    })
  end
  if not report and (options.holds or not options.reference) then
    report = run_alone(kernel, sample, options.holds)
  end
  return report, wrote
end

---@param kernel clua.Kernel
---@param failure clua.Failure
---@param options clua.PropertyOptions
---@return string
local function describe_inputs(kernel, failure, options)
  local lines = {}
  for position, parameter in ipairs(kernel.parameters) do
    local value, rule = failure.sample.arguments[position], options.inputs[parameter.name]
    local text = parameter.kind == "value"
        and type(value) ~= "string"
        and format.value(value, parameter.type)
      or tostring(value)
    local is_output = type(rule) == "table" and rule.output
    lines[position] = ("  %s = %s"):format(parameter.name, is_output and "(output)" or text)
  end
  return table.concat(lines, "\n")
end

---@param kernel clua.Kernel
---@param given? clua.PropertyOptions
---@return boolean
---@return string report
function property.for_all(kernel, given)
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
    local ran, report, wrote = pcall(test_sample, kernel, sample, options)
    any_wrote = any_wrote or ran and wrote or false
    return (report or not ran) and { case = case, sample = sample, report = tostring(report) }
      or nil
  end
  for number = 1, options.cases do
    local first = attempt(cases.fitting(number, kernel, options))
    if first then
      local failure =
        require("clua.testing.shrink").minimise(first, names, options.min_size, attempt)
      return false,
        ("kernel '%s' failed case %d of %d with seed %d, at size %d. Shrunk to size %d:\n%s\n%s"):format(
          kernel.name,
          number,
          options.cases,
          options.seed,
          first.case.size,
          failure.case.size,
          describe_inputs(kernel, failure, options),
          failure.report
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
