--- A captured launch as the statements of a spec, with the kernel's own names and types.
local core = require "clua.core"
local dtypes = require "clua.npy.dtypes"
local memories = require "clua.record.memories"
local programs = require "clua.program"
local text = require "clua.record.text"
local tokens = require "clua.program.tokens"

local launch = {}

---@class clua.SpecScript
---@field variables clua.SpecVariable[]
---@field call clua.Phrase
---@field outputs clua.SpecOutput[]
---@field has_results boolean false if the app ended before the launch did

---@param sizes integer[]
---@return clua.Phrase[]
local function written_sizes(sizes)
  local items = {}
  for axis, size in ipairs(sizes) do
    items[axis] = tostring(size)
  end
  return items
end

---@param range integer[]
---@param group? integer[]
---@param offset? integer[]
---@return clua.Phrase
function launch.range(range, group, offset)
  local items = written_sizes(range)
  for _, option in ipairs { { "group", group }, { "offset", offset } } do
    if math.max(0, table.unpack(option[2] or {})) > 0 then
      local sizes = written_sizes(option[2])
      table.insert(items, text.field(option[1], #sizes == 1 and sizes[1] or text.list(sizes)))
    end
  end
  return #items == 1 and items[1] or text.list(items)
end

---@param sampler { normalized: integer, addressing: integer, filter: integer }
---@return clua.Phrase
local function sampler_for(sampler)
  local api, options = require "clua.api", {}
  if sampler.normalized ~= 0 then
    table.insert(options, "normalized_coords = true")
  end
  for _, mode in ipairs { "none", "clamp", "clamp_to_edge", "repeat", "mirrored_repeat" } do
    if api["CL_ADDRESS_" .. mode:upper()] == sampler.addressing then
      table.insert(options, text.field("addressing_mode", text.string(mode)))
    end
  end
  local filter = sampler.filter == api.CL_FILTER_LINEAR and "linear" or "nearest"
  table.insert(options, text.field("filter_mode", text.string(filter)))
  return text.around("cl.sampler ", text.list(options))
end

---@param kernel clua.Kernel
---@param parameter clua.Parameter
---@param bytes string
---@return clua.Phrase
local function value_for(kernel, parameter, bytes)
  local wanted = assert(parameter.type)
  if not core.type_info(wanted) and not wanted.fields[1] then
    return text.string(bytes)
  end
  return text.value(kernel.context:frombytes(bytes, wanted)[1], wanted)
end

--- For an argument that is no buffer or image.
---@param kernel clua.Kernel
---@param parameter clua.Parameter
---@param argument table
---@return clua.Phrase
local function plain_argument(kernel, parameter, argument)
  if parameter.kind == "local" and parameter.type then
    local size = dtypes.size_of(parameter.type)
    return ("cl.local_memory(%d)"):format((argument.size + size - 1) // size)
  elseif parameter.kind == "local" then
    return ('cl.local_memory(%d, "uchar")'):format(argument.size)
  elseif parameter.kind == "value" and argument.bytes then
    return value_for(kernel, parameter, argument.bytes)
  elseif parameter.kind == "sampler" and argument.sampler then
    return sampler_for(argument.sampler)
  elseif parameter.kind == "pointer" and not (argument.bytes or ""):find "[^\0]" then
    return "cl.null"
  end
  error(("its argument %s is an object that clua cannot copy"):format(parameter.name), 0)
end

--- Whether a word of the program starts in one of these ways.
---@param program clua.Program
---@param ... string
---@return boolean
function launch.mentions(program, ...)
  local sources = programs.sources_of(program)
  for spelling in tokens.each(table.concat(sources.units) .. table.concat(sources.headers)) do
    for _, start in ipairs { ... } do
      if spelling:sub(1, #start) == start then
        return true
      end
    end
  end
  return false
end

--- Whether the program lets the driver trade accuracy for speed.
---@param program clua.Program
---@return boolean
local function is_approximate(program)
  local options = programs.sources_of(program).options
  return options:find "%-cl%-fast%-relaxed%-math" ~= nil
    or options:find "%-cl%-unsafe%-math" ~= nil
    or launch.mentions(program, "native_", "half_", "fast_")
end

--- Stores the launch's data in the folder.
---@param capture clua.CapturedLaunch
---@param kernel clua.Kernel
---@param folder string
---@return clua.SpecScript
function launch.script(capture, kernel, folder)
  local file <close> = assert(io.open(capture.path, "rb"))
  local function read(position, size)
    file:seek("set", position)
    return assert(file:read(size))
  end
  local has_arguments, has_results = read(0, 2):byte(1, 2)
  if has_arguments == 0 then
    error("the app ended before the launch began", 0)
  elseif #kernel.parameters ~= #capture.arguments then
    error("it has other parameters when clua builds it", 0)
  end
  ---@type clua.Scene
  local scene = {
    kernel = kernel,
    folder = folder,
    read = read,
    has_results = has_results == 1,
    is_approximate = is_approximate(kernel.program),
    name_for = text.namer(),
    outputs = {},
  }
  local arguments = { launch.range(capture.range, capture.group, capture.offset) }
  local plain, uses, use_of = {}, {}, {}
  for position, parameter in ipairs(kernel.parameters) do
    local argument, name = capture.arguments[position], scene.name_for(parameter.name)
    local is_memory = argument.memory and (parameter.kind == "pointer" or parameter.kind == "image")
    local key = ("%s %s %p"):format(argument.memory, parameter.type, parameter.type)
    arguments[position + 1] = name
    if not is_memory then
      plain[position] = { { name = name, value = plain_argument(kernel, parameter, argument) } }
    elseif use_of[key] then
      plain[position] = { { name = name, value = use_of[key].name } }
      use_of[key].writes = use_of[key].writes or parameter.writes
    else
      local memory = capture.memories[argument.memory]
      use_of[key] = { memory = memory, position = position, name = name, writes = parameter.writes }
      table.insert(uses, use_of[key])
    end
  end
  local declared, variables = memories.declare(scene, uses), {}
  for position in ipairs(kernel.parameters) do
    local own = plain[position] or declared[position] or {}
    table.move(own, 1, #own, #variables + 1, variables)
  end
  return {
    variables = variables,
    call = text.call(text.kernel(kernel.name), arguments),
    outputs = scene.outputs,
    has_results = scene.has_results,
  }
end

--- Appends the statements that make the arguments and launch the kernel.
---@param lines string[]
---@param script { variables: clua.SpecVariable[], call: clua.Phrase }
---@param depth integer
function launch.add(lines, script, depth)
  for _, variable in ipairs(script.variables) do
    text.add(lines, text.around(("local %s = "):format(variable.name), variable.value), depth)
  end
  text.add(lines, script.call, depth)
end

return launch
