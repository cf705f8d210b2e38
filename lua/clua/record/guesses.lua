--- Arguments for a kernel of which only the signature is known, as the statements of a spec.
local cases = require "clua.testing.cases"
local check = require "clua.check"
local core = require "clua.core"
local dtypes = require "clua.npy.dtypes"
local image_cases = require "clua.testing.image_cases"
local launch = require "clua.record.launch"
local programs = require "clua.program"
local text = require "clua.record.text"
local tokens = require "clua.program.tokens"

local guesses = {}

--- `side` is that of the range, `room` multiplies the length of each array, `integer` is the value of
--- one whose name says nothing, and `fill` makes the inputs.
---@alias clua.Guess { side: integer, room: integer, integer: integer, fill: string }

--- From the most useful to the most careful.
---@type clua.Guess[]
guesses.ALL = {
  { side = 8, room = 1, integer = 1, fill = "cl.ones" },
  { side = 8, room = 64, integer = 8, fill = "cl.ones" },
  { side = 8, room = 1024, integer = 1, fill = "cl.zeros" },
  { side = 1, room = 65536, integer = 1, fill = "cl.zeros" },
  { side = 1, room = 65536, integer = 0, fill = "cl.zeros" },
}

local ASKS_FOR_AXIS = { get_global_id = true, get_group_id = true, get_local_id = true }

local INTEGER_CHANNELS = { i = "signed_int32", ui = "unsigned_int32" }

--- What the kernel's own body shows.
---@param kernel clua.Kernel
---@return integer axes the highest that it asks for, or else 2 if it takes an image
---@return table<string, string> channel_types of the images that it takes for integers, by name
local function read_body(kernel)
  local list = tokens.list(table.concat(programs.sources_of(kernel.program).units))
  local axes, channel_types, depth, is_inside = 0, {}, 0, false
  for index, token in ipairs(list) do
    local word = token.text
    depth = depth + (word == "{" and 1 or word == "}" and -1 or 0)
    is_inside = depth == 0 and word == kernel.name or is_inside and (depth > 0 or word ~= "}")
    if is_inside and ASKS_FOR_AXIS[word] and list[index + 2] then
      axes = math.max(axes, (tonumber(list[index + 2].text:match "^[012]") or 0) + 1)
    end
    local suffix = word:match "^read_image(u?i)$" or word:match "^write_image(u?i)$"
    if is_inside and suffix and list[index + 2] then
      channel_types[list[index + 2].text] = INTEGER_CHANNELS[suffix]
    end
  end
  return axes > 0 and axes or kernel.signature:find "image" and 2 or 1, channel_types
end

---@param parameter clua.Parameter
---@param guess clua.Guess
---@param range integer[]
---@param count integer
---@return clua.Phrase
local function value_for(parameter, guess, range, count)
  local info = core.type_info(parameter.type)
  if not info then
    local struct = parameter.type --[[@as clua.Struct]]
    return struct.fields[1] and "{ partial = true }" or ('("\\0"):rep(%d)'):format(struct.size)
  end
  local name, lane = check.lower(parameter.name), tostring(guess.integer)
  local side = cases.SIDE_NAMES[name]
  if info.kind == "float" then
    lane = "1.0"
  elseif parameter.is_enum then
    lane = "0"
  elseif side then
    lane = tostring(range[side == "width" and 1 or side == "height" and 2 or 3] or 1)
  elseif cases.SIZE_NAMES[name] and guess.integer > 0 then
    lane = tostring(math.min(#range > 1 and guess.room == 1 and guess.side or count, 127))
  end
  return info.lanes == 1 and lane or ("{ %s }"):format(lane:rep(info.lanes, ", "))
end

---@param parameter clua.Parameter
---@param range integer[]
---@param channel_type? string of integers
---@return clua.Phrase
local function image_for(parameter, range, channel_type)
  local kind = image_cases.kind_of(parameter, nil)
  local fields = { kind ~= "2d" and text.field("kind", text.string(kind)) or nil }
  for axis, side in ipairs(require("clua.image").sizes_of(kind)) do
    table.insert(fields, text.field(side, tostring(math.max(range[axis] or 1, 8))))
  end
  if channel_type then
    table.insert(fields, text.field("channel_type", text.string(channel_type)))
  end
  if parameter.access == "write_only" then
    return text.around("cl.image ", text.list(fields))
  end
  return text.around("cl.image(", text.list(fields), channel_type and "):fill(1)" or "):fill(0.5)")
end

---@param kernel clua.Kernel
---@param guess clua.Guess
---@return { variables: clua.SpecVariable[], call: clua.Phrase, output: string? }
function guesses.script(kernel, guess)
  local required, range, count = kernel.compile_work_group_size, {}, 1
  local has_group, axes, channel_types = required[1] > 0, read_body(kernel)
  for axis = 1, has_group and 3 or axes do
    range[axis] = has_group and required[axis] or guess.side
    count = count * range[axis]
  end
  local name_for, variables, output = text.namer(), {}, nil
  -- Every device has room for 32 items in a group.
  local group = { range[1], range[2] and math.min(range[2], 4), range[3] and 1 }
  local arguments = { launch.range(range, not has_group and group or nil) }
  for position, parameter in ipairs(kernel.parameters) do
    local name, value = name_for(parameter.name), "cl.sampler()" ---@type string, clua.Phrase
    if parameter.kind == "value" then
      value = value_for(parameter, guess, range, count)
    elseif parameter.kind == "image" then
      value = image_for(parameter, range, channel_types[parameter.name])
    elseif parameter.kind == "local" then
      local length = math.min(count * guess.room, 8192 // dtypes.size_of(parameter.type or "uchar"))
      value =
        text.call("cl.local_memory", { tostring(length), not parameter.type and '"uchar"' or nil })
    elseif parameter.kind == "pointer" then
      local info, size =
        core.type_info(parameter.type or "uchar"), dtypes.size_of(parameter.type or "uchar")
      local is_filled = not parameter.writes and info and info.lanes == 1 and info.kind == "float"
      local most = math.max(1, (parameter.space == "constant" and 1 << 14 or 1 << 24) // size)
      value = text.call(
        is_filled and guess.fill or "cl.zeros",
        { tostring(math.min(count * guess.room, most)), text.element_type(kernel, position) }
      )
    end
    variables[position], arguments[position + 1] = { name = name, value = value }, name
    output = parameter.writes and (parameter.name:find "out" and name or output or name) or output
  end
  return {
    variables = variables,
    call = text.call(text.kernel(kernel.name), arguments),
    output = output,
  }
end

return guesses
