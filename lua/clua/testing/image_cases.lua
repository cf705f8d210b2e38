--- What images add to a case of a property test: its sides, and each image's kind and format.
local check = require "clua.check"
local core = require "clua.core"
local images = require "clua.image"

local image_cases = {}

--- The width of a case's images, and their other sizes as far as they have any. The list holds the
--- default range.
---@class clua.Sides
---@field [integer] integer
---@field width integer
---@field height? integer
---@field depth? integer
---@field layers? integer

image_cases.RULE_OPTIONS = {
  min = "number|function",
  max = "number|function",
  finite = "boolean",
  output = "boolean",
  kind = "string",
  order = "string",
  channel_type = "string",
  width = "number|function",
  height = "number|function",
  depth = "number|function",
  layers = "number|function",
}

--- A typedef hides the kind, and then the rule or the given image must tell.
---@param parameter clua.Parameter
---@param rule any
---@return string
function image_cases.kind_of(parameter, rule)
  local declared = parameter.type_name:match "image(%dd[%l_]*)_t$"
  local is_told = type(rule) == "table" or core.class_of(rule) == "image"
  return is_told and rule.kind or declared and declared:gsub("_depth$", "") or "2d"
end

--- Raises what `action` raises, with the parameter named.
---@param parameter clua.Parameter
---@param action function
---@param ... any
---@return any
function image_cases.for_parameter(parameter, action, ...)
  local succeeded, result = pcall(action, ...)
  if not succeeded then
    check.fail("%s%s", parameter.subject, check.reason_of(result))
  end
  return result
end

--- The names of the sizes of each image parameter, and the one that the default range covers: the
--- first 2d image, or else the first of those with the most axes.
---@param kernel clua.Kernel
---@param inputs table<string, any>
---@return string[][] by image
---@return string[]? leading_names
---@return any leading_rule
local function survey(kernel, inputs)
  local all, best, leading_names, leading_rule = {}, 0, nil, nil
  for _, parameter in ipairs(kernel.parameters) do
    if parameter.kind == "image" then
      local kind = image_cases.kind_of(parameter, inputs[parameter.name])
      local names = image_cases.for_parameter(parameter, images.sizes_of, kind)
      local rank = kind == "2d" and math.huge or #names
      all[#all + 1] = names
      if rank > best then
        best, leading_names, leading_rule = rank, names, inputs[parameter.name]
      end
    end
  end
  return all, leading_names, leading_rule
end

--- The most axes that an image of the kernel has, or 0.
---@param kernel clua.Kernel
---@param inputs table<string, any>
---@return integer
function image_cases.axes(kernel, inputs)
  local most = 0
  for _, names in ipairs((survey(kernel, inputs))) do
    most = math.max(most, #names)
  end
  return most
end

--- If the leading image is given, the others follow it and not the case.
---@param case clua.Case
---@param kernel clua.Kernel
---@param inputs table<string, any>
---@return clua.Sides? nil for a kernel without images
function image_cases.sides(case, kernel, inputs)
  local all, leading_names, leading_rule = survey(kernel, inputs)
  if not leading_names then
    return nil
  end
  local drawn, sides = { math.max(1, case.size), case.height, case.depth }, {}
  for axis, name in ipairs(leading_names) do
    sides[axis] = core.class_of(leading_rule) == "image" and leading_rule[name] or drawn[axis]
    sides[name] = sides[axis]
  end
  for _, names in ipairs(all) do
    for axis, name in ipairs(names) do
      sides[name] = sides[name] or drawn[axis]
    end
  end
  return sides
end

--- An image of the parameter's kind. In checked mode it holds poison.
---@param context clua.Context
---@param parameter clua.Parameter
---@param rule table with numbers in place of its functions
---@param sides clua.Sides
---@return clua.Image
function image_cases.new_image(context, parameter, rule, sides)
  local model = {
    kind = image_cases.kind_of(parameter, rule),
    order = rule.order or parameter.type_name:find "_depth_t$" and "depth" or nil,
    channel_type = rule.channel_type,
    width = rule.width,
    height = rule.height,
    depth = rule.depth,
    layers = rule.layers,
  }
  for _, name in ipairs(images.sizes_of(model.kind)) do
    model[name] = model[name] or sides[name]
  end
  return image_cases.for_parameter(parameter, images.new, context, model)
end

return image_cases
