--- One case of a property test: the arguments for a kernel, made from its signature and a seed.
local check = require "clua.check"
local core = require "clua.core"
local enums = require "clua.launch.enums"
local generate = require "clua.testing.generate"
local image_cases = require "clua.testing.image_cases"
local ranges = require "clua.launch.ranges"
local unwritten_images = require "clua.image.unwritten"

local cases = {}

local RULE_OPTIONS = {
  min = "number|function",
  max = "number|function",
  length = "number|function",
  finite = "boolean",
  output = "boolean",
}
local SAMPLER_OPTIONS =
  { normalized_coords = "boolean", addressing_mode = "string", filter_mode = "string" }
cases.SIDE_NAMES = {
  width = "width",
  w = "width",
  height = "height",
  h = "height",
  depth = "depth",
  layers = "layers",
}
cases.SIZE_NAMES = { n = true, count = true, size = true, len = true, length = true }
local EDGE_SHARES = { 1 / 8, 1 / 2, 0 }

---@class clua.Case
---@field seed integer
---@field edge_share number
---@field size integer or the width of its images
---@field height? integer their second size
---@field depth? integer their third
---@field skip integer how many elements shrinking has cut from the front of each array or row
---@field skip_rows integer
---@field skip_slices integer
---@field edits table<string, table<integer, number>> scalars that shrinking replaced, by parameter

--- A generated scalar, for shrinking.
---@alias clua.Leaf { place: integer, value: number, domain: clua.Domain }

--- A case made concrete.
---@class clua.Sample
---@field size integer with images, the pixels that the default range covers
---@field sides? clua.Sides
---@field outputs table<string, true> the parameters that hold poison
---@field range integer|clua.Range
---@field arguments any[]
---@field leaves table<string, clua.Leaf[]>

--- Whether an entry of `inputs` says how to make the argument, and is not the argument itself.
---@param rule any
---@param takes_struct? boolean
---@return boolean
function cases.is_rule(rule, takes_struct)
  if type(rule) ~= "table" or rule[1] ~= nil then
    return rule == nil
  end
  for key in pairs(takes_struct and rule or {}) do
    if not RULE_OPTIONS[key] then
      return false
    end
  end
  return true
end

---@param rule any
---@param parameter clua.Parameter
---@return boolean
local function is_rule(rule, parameter)
  return cases.is_rule(rule, parameter.kind == "value" and not core.type_info(parameter.type))
end

--- Whether an integer of this name is by default the size of a case, or a side of its images.
---@param name string
---@param has_images boolean
---@return boolean
function cases.names_size(name, has_images)
  name = check.lower(name)
  return cases.SIZE_NAMES[name] or has_images and cases.SIDE_NAMES[name] ~= nil
end

--- Refuses inputs that name no parameter, and parameters that nothing can be made for.
---@param kernel clua.Kernel
---@param inputs table<string, any>
function cases.check_inputs(kernel, inputs)
  local known = {}
  for _, parameter in ipairs(kernel.parameters) do
    local rule, type = inputs[parameter.name], parameter.type
    known[parameter.name] = true
    local is_object = parameter.kind == "image" or parameter.kind == "sampler"
    if is_object and is_rule(rule, parameter) then
      local options = parameter.kind == "image" and image_cases.RULE_OPTIONS or SAMPLER_OPTIONS
      image_cases.for_parameter(parameter, check.options, rule, options)
    elseif is_object and check.kind(rule) ~= "function" then
      check.value(rule, parameter.kind, parameter.subject .. "a value in inputs")
    elseif is_rule(rule, parameter) then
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
---@param kernel clua.Kernel
---@param options clua.PropertyOptions
---@return clua.Case
local function new_case(number, kernel, options)
  local bits = generate.mix(options.seed, number)
  local size = generate.size(bits, number, options.min_size, options.max_size)
  local sides, least = { math.max(1, size) }, math.max(1, options.min_size)
  for axis = 2, image_cases.axes(kernel, options.inputs) do
    sides[axis] = generate.side(generate.mix(bits, -axis), sides, least, options.max_size)
  end
  return {
    seed = bits,
    edge_share = EDGE_SHARES[(number - 1) % #EDGE_SHARES + 1],
    size = size,
    height = sides[2],
    depth = sides[3],
    skip = 0,
    skip_rows = 0,
    skip_slices = 0,
    edits = {},
  }
end

---@param setting any
---@param sample clua.Sample
---@return any
local function at_size(setting, sample)
  if type(setting) == "function" then
    return setting(sample.size, sample.sides)
  end
  return setting
end

---@param lengths integer[]
---@return integer
local function product(lengths)
  local result = 1
  for _, length in ipairs(lengths) do
    result = result * length
  end
  return result
end

---@param group integer|integer[]
---@return integer[]
local function as_list(group)
  return type(group) == "table" and group or { group }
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

--- Makes the elements of one parameter. An element depends only on its index.
---@param case clua.Case
---@param parameter clua.Parameter
---@param limits table
---@param seed integer
---@return fun(type: clua.Type, index: integer): any
---@return clua.Leaf[] leaves which grows with each element
local function element_source(case, parameter, limits, seed)
  local leaves, domains, edits, place = {}, {}, case.edits[parameter.name] or {}, 0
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
  return function(type, index)
    place = index << 20
    return generate.value(type, next_scalar)
  end,
    leaves
end

--- The same for an enum. Its leaves are positions among the enumerators, so shrinking keeps to those.
---@param case clua.Case
---@param parameter clua.Parameter
---@param values integer[]
---@param seed integer
---@return fun(type: clua.Type, index: integer): integer
---@return clua.Leaf[] leaves
local function enumerator_source(case, parameter, values, seed)
  local position, leaves = element_source(case, parameter, { min = 1, max = #values }, seed)
  return function(_, index)
    return values[position("int", index)]
  end, leaves
end

--- A channel's index is made of its coordinates, so that a smaller image keeps the pixels that are left.
---@param case clua.Case
---@param image clua.Image
---@param element fun(type: clua.Type, index: integer): any
local function write_pixels(case, image, element)
  local scalar, shape, values = image.type, image.shape, {}
  local width, slices = image.width, image.kind == "1d_array" and 1 or image.depth * image.layers
  local rows = image.kind == "1d_array" and image.layers or image.height
  local channels = product(shape) // (width * rows * slices)
  for z = case.skip_slices, case.skip_slices + slices - 1 do
    for y = case.skip_rows, case.skip_rows + rows - 1 do
      for index = case.skip * channels, (case.skip + width) * channels - 1 do
        values[#values + 1] = element(scalar, (z << 32) + (y << 20) + index)
      end
    end
  end
  image:write(image.context:array(values, scalar):reshape(shape))
  unwritten_images[image] = nil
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

--- The size or the side that an integer's name asks for.
---@param parameter clua.Parameter
---@param sample clua.Sample
---@return integer?
local function named_size(parameter, sample)
  local info, name = core.type_info(parameter.type), check.lower(parameter.name)
  if not (info and info.lanes == 1 and info.kind ~= "float") or parameter.is_enum then
    return nil
  end
  return cases.SIZE_NAMES[name] and sample.size
    or sample.sides and sample.sides[cases.SIDE_NAMES[name]]
end

---@param case clua.Case
---@param sample clua.Sample so far
---@param kernel clua.Kernel
---@param position integer
---@param options clua.PropertyOptions
---@return any argument
---@return clua.Leaf[]?
---@return string? problem if the size is too large for the parameter's type
local function make_argument(case, sample, kernel, position, options)
  local parameter, context = kernel.parameters[position], kernel.context
  local given, seed = options.inputs[parameter.name], generate.mix(case.seed, position)
  if type(given) == "function" then
    local value = given(sample.size, random_source(seed), sample.sides)
    return enums.to_numbers(kernel, position, value), nil, misfit(parameter, value)
  elseif not is_rule(given, parameter) then
    return enums.to_numbers(kernel, position, given)
  elseif parameter.kind == "sampler" then
    return image_cases.for_parameter(parameter, context.sampler, context, given)
  end
  local size = parameter.kind == "value" and not given and named_size(parameter, sample)
  if size then
    return size, nil, misfit(parameter, size)
  end
  local rule = { output = parameter.kind == "image" and parameter.access == "write_only" }
  for name, setting in pairs(given or {}) do
    rule[name] = at_size(setting, sample)
  end
  sample.outputs[parameter.name] = rule.output or nil
  local element, leaves = element_source(case, parameter, rule, seed)
  local values = parameter.is_enum
    and not (rule.min or rule.max)
    and enums.values_of(kernel, parameter)
  if values then
    element, leaves = enumerator_source(case, parameter, values, seed)
  end
  if parameter.kind == "image" then
    local image = image_cases.new_image(context, parameter, rule, assert(sample.sides))
    if not rule.output then
      write_pixels(case, image, element)
    end
    return image, leaves
  end
  local info = core.type_info(parameter.type)
  if info and not generate.domain(info.scalar or info.name, rule) then
    return nil,
      nil,
      ("%sno %s lies between min and max"):format(parameter.subject, info.scalar or info.name)
  end
  if parameter.kind == "local" then
    local items = options.group and product(as_list(options.group))
    return core.local_memory(rule.length or items or math.max(1, sample.size))
  elseif rule.output then
    return context:empty(rule.length or sample.size, parameter.type)
  elseif parameter.kind == "value" then
    return element(parameter.type, 1), leaves
  end
  local elements = {}
  for index = 1, rule.length or sample.size do
    elements[index] = element(parameter.type, case.skip + index)
  end
  return context:array(elements, parameter.type), leaves
end

--- An item for each element or pixel, rounded up to whole groups.
---@param sample clua.Sample
---@param group? integer|integer[] the axes that it leaves out get 1
---@return clua.Range
local function default_range(sample, group)
  local lengths, wanted = sample.sides or { sample.size }, as_list(group or 1)
  if #wanted > #lengths then
    check.fail("option group has %d axes, and the default range only %d", #wanted, #lengths)
  end
  local range, steps = {}, {}
  for axis, length in ipairs(lengths) do
    steps[axis] = wanted[axis] or 1
    range[axis] = (length + steps[axis] - 1) // steps[axis] * steps[axis]
  end
  range.group = group and steps
  return range
end

---@param case clua.Case
---@param kernel clua.Kernel
---@param options clua.PropertyOptions
---@return clua.Sample? sample nil if a value that follows from the size does not fit its type
---@return string? problem
function cases.sample(case, kernel, options)
  local sides = image_cases.sides(case, kernel, options.inputs)
  local size = sides and product(sides) or case.size
  local sample = { size = size, sides = sides, arguments = {}, leaves = {}, outputs = {} }
  local range = at_size(options.range, sample)
  sample.range = range and ranges.with_group(range, options.group)
    or default_range(sample, options.group)
  for position, parameter in ipairs(kernel.parameters) do
    local argument, leaves, problem = make_argument(case, sample, kernel, position, options)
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
  local case = new_case(number, kernel, options)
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
