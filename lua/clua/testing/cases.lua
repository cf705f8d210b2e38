--- One case of a property test: the arguments for a kernel, made from its signature and a seed.
local check = require "clua.check"
local core = require "clua.core"
local generate = require "clua.testing.generate"
local ranges = require "clua.launch.ranges"

local cases = {}

local RULE_OPTIONS = {
  min = "number|function",
  max = "number|function",
  length = "number|function",
  finite = "boolean",
  output = "boolean",
}
local SIZE_NAMES = { n = true, count = true, size = true, len = true, length = true }
local EDGE_SHARES = { 1 / 8, 1 / 2, 0 }

---@class clua.Case
---@field seed integer
---@field edge_share number
---@field size integer
---@field skip integer how many elements shrinking has cut from the front of each array
---@field edits table<string, table<integer, number>> scalars that shrinking replaced, by parameter

--- A generated scalar, for shrinking.
---@alias clua.Leaf { place: integer, value: number, domain: clua.Domain }

--- A case made concrete.
---@class clua.Sample
---@field size integer
---@field range integer|clua.Range
---@field arguments any[]
---@field leaves table<string, clua.Leaf[]>

---@param rule any
---@return boolean
local function is_rule(rule)
  return rule == nil or type(rule) == "table" and rule[1] == nil
end

--- Refuses inputs that name no parameter, and parameters that nothing can be made for.
---@param kernel clua.Kernel
---@param inputs table<string, any>
function cases.check_inputs(kernel, inputs)
  local known = {}
  for _, parameter in ipairs(kernel.parameters) do
    local rule, type = inputs[parameter.name], parameter.type
    known[parameter.name] = true
    if is_rule(rule) then
      check.options(rule, RULE_OPTIONS)
      local has_values = type and (core.type_info(type) or type.fields[1])
      if not has_values and parameter.kind ~= "local" then
        check.fail("%sno value can be generated: give one in inputs", parameter.subject)
      end
    end
  end
  for _, name in ipairs(check.sorted_keys(inputs)) do
    if not known[name] then
      check.fail(
        "inputs has %s, which is no parameter of %s",
        core.describe(name),
        kernel.signature
      )
    end
  end
end

---@param number integer
---@param options clua.PropertyOptions
---@return clua.Case
local function new_case(number, options)
  local bits = generate.mix(options.seed, number)
  return {
    seed = bits,
    edge_share = EDGE_SHARES[(number - 1) % #EDGE_SHARES + 1],
    size = generate.size(bits, number, options.min_size, options.max_size),
    skip = 0,
    edits = {},
  }
end

---@param setting any
---@param size integer
---@return any
local function at_size(setting, size)
  if type(setting) == "function" then
    return setting(size)
  end
  return setting
end

--- Like math.random, but seeded.
---@param seed integer
---@return fun(low?: integer, high?: integer): number
local function random_source(seed)
  local drawn = 0
  return function(low, high)
    drawn = drawn + 1
    local limits = { min = high and low or low and 1 or 0, max = high or low or 1 - 2 ^ -53 }
    local domain = generate.domain(low and "long" or "double", limits)
      or check.fail "the interval is empty"
    return generate.scalar(domain, generate.mix(seed, drawn), 0)
  end
end

--- The elements of one parameter.
---@param case clua.Case
---@param parameter clua.Parameter
---@param limits table
---@param count integer
---@param seed integer
---@return any[]
---@return clua.Leaf[]
local function generate_elements(case, parameter, limits, count, seed)
  local elements, leaves, domains, edits = {}, {}, {}, case.edits[parameter.name] or {}
  local skip, place = parameter.kind == "pointer" and case.skip or 0, 0
  local function next_scalar(scalar)
    local domain = domains[scalar]
      or generate.domain(scalar, limits)
      or check.fail("%sno %s lies between min and max", parameter.subject, scalar)
    domains[scalar], place = domain, place + 1
    local edit = edits[place]
    local value = edit and math.max(domain.low, math.min(domain.high, edit))
      or generate.scalar(domain, generate.mix(seed, place), case.edge_share)
    leaves[#leaves + 1] = { place = place, value = value, domain = domain }
    return value
  end
  for index = 1, count do
    place = (skip + index) << 20
    elements[index] = generate.value(parameter.type, next_scalar)
  end
  return elements, leaves
end

--- Why a whole number that follows from the size, or one in a list, is outside the parameter's type.
---@param parameter clua.Parameter
---@param value any
---@return string?
local function misfit(parameter, value)
  local info = parameter.type and core.type_info(parameter.type)
  if type(value) == "table" then
    for _, each in ipairs(value) do
      local problem = misfit(parameter, each)
      if problem then
        return problem
      end
    end
  elseif
    info
    and type(value) == "number"
    and (info.kind == "signed" or info.kind == "unsigned")
  then
    local domain = assert(generate.domain(info.scalar or info.name, {}))
    if value < domain.low or value > domain.high then
      return ("%s%s does not fit"):format(parameter.subject, value)
    end
  end
end

---@param case clua.Case
---@param kernel clua.Kernel
---@param position integer
---@param options clua.PropertyOptions
---@return any argument
---@return clua.Leaf[]?
---@return string? problem if the size is too large for the parameter's type
local function make_argument(case, kernel, position, options)
  local parameter, context = kernel.parameters[position], kernel.context
  local rule, seed = options.inputs[parameter.name], generate.mix(case.seed, position)
  if type(rule) == "function" then
    local value = rule(case.size, random_source(seed))
    return value, nil, misfit(parameter, value)
  elseif not is_rule(rule) then
    return rule
  end
  local info = core.type_info(parameter.type)
  local is_whole = info and info.lanes == 1 and info.kind ~= "float"
  if
    parameter.kind == "value"
    and not rule
    and is_whole
    and SIZE_NAMES[check.lower(parameter.name)]
  then
    return case.size, nil, misfit(parameter, case.size)
  end
  rule = rule or {}
  local limits =
    { min = at_size(rule.min, case.size), max = at_size(rule.max, case.size), finite = rule.finite }
  if info and not generate.domain(info.scalar or info.name, limits) then
    return nil,
      nil,
      ("%sno %s lies between min and max"):format(parameter.subject, info.scalar or info.name)
  end
  local length = at_size(rule.length, case.size)
  if parameter.kind == "local" then
    return core.local_memory(length or options.group or math.max(1, case.size))
  elseif rule.output then
    return context:empty(length or case.size, parameter.type)
  end
  local count = parameter.kind == "value" and 1 or length or case.size
  local elements, leaves = generate_elements(case, parameter, limits, count, seed)
  return parameter.kind == "value" and elements[1] or context:array(elements, parameter.type),
    leaves
end

---@param case clua.Case
---@param kernel clua.Kernel
---@param options clua.PropertyOptions
---@return clua.Sample? sample nil if a value that follows from the size does not fit its type
---@return string? problem
function cases.sample(case, kernel, options)
  local size, group = case.size, options.group
  local sample = { size = size, arguments = {}, leaves = {} }
  local range = at_size(options.range, size)
    or group and (size + group - 1) // group * group
    or size
  sample.range = ranges.with_group(range, group)
  for position, parameter in ipairs(kernel.parameters) do
    local argument, leaves, problem = make_argument(case, kernel, position, options)
    if problem then
      return nil, problem
    elseif parameter.kind == "pointer" and type(argument) == "table" then
      argument = kernel.context:array(argument, parameter.type)
    elseif
      parameter.kind == "value"
      and parameter.type == "float"
      and type(argument) == "number"
    then
      argument = ("f"):unpack(("f"):pack(argument)) -- so that Lua sees what the kernel does
    end
    sample.arguments[position], sample.leaves[parameter.name] = argument, leaves
  end
  return sample
end

--- The case with this number. If its size is too large for a parameter's type, as 256 is for
--- `uchar n`, this lowers `options.max_size` to the largest that fits.
---@param number integer
---@param kernel clua.Kernel
---@param options clua.PropertyOptions
---@return clua.Case
---@return clua.Sample
function cases.fitting(number, kernel, options)
  local case = new_case(number, options)
  local sample = cases.sample(case, kernel, options)
  if sample then
    return case, sample
  end
  local fitting, too_large = assert(options.min_size), case.size
  local problem
  case.size = fitting
  sample, problem = cases.sample(case, kernel, options)
  if not sample then
    check.fail("%s, at the smallest size, %d", problem, fitting)
  end
  while too_large - fitting > 1 do
    case.size = (fitting + too_large) // 2
    local trial = cases.sample(case, kernel, options)
    if trial then
      fitting, sample = case.size, trial
    else
      too_large = case.size
    end
  end
  case.size, options.max_size = fitting, fitting
  return case, sample --[[@as clua.Sample]]
end

return cases
