--- Making an image: from its sizes, or from an array, a table or a PNG file.
local check = require "clua.check"
local core = require "clua.core"

local images = {}

local SIZES = { "width", "height", "depth", "layers" }

local SIZES_OF_KIND = {
  ["1d"] = { "width" },
  ["1d_buffer"] = { "width" },
  ["1d_array"] = { "width", "layers" },
  ["2d"] = { "width", "height" },
  ["2d_array"] = { "width", "height", "layers" },
  ["3d"] = { "width", "height", "depth" },
}

local DEFAULT_ORDERS = { "r", "rg", "rgb", "rgba" }

--- For each type of array, its channel type and that type's opaque alpha.
local DEFAULTS = {
  float = { "float", 1 },
  half = { "half_float", 1 },
  uchar = { "unorm_int8", 0xFF },
  ushort = { "unorm_int16", 0xFFFF },
  char = { "snorm_int8", 0x7F },
  short = { "snorm_int16", 0x7FFF },
  uint = { "unsigned_int32", 1 },
  int = { "signed_int32", 1 },
}

---@param kind string
---@return string[]
local function sizes_of(kind)
  local names = table.concat(check.sorted_keys(SIZES_OF_KIND), ", ")
  return SIZES_OF_KIND[kind] or check.fail('option kind must be one of %s, got "%s"', names, kind)
end

images.sizes_of = sizes_of

---@type table<clua.Device, table<string, clua.ImageFormat[]>>
local known_formats = setmetatable({}, { __mode = "k" })

---@param context clua.Context
---@param options? { kind?: string, access?: string }
---@return clua.ImageFormat[]
function images.formats(context, options)
  options = options or {}
  if
    not check.value(context, "context", "the first argument of a context's method").device.image_support
  then
    return {}
  end
  return core.image_formats(context, { kind = options.kind or "2d", access = options.access })
end

---@param context clua.Context
---@param model table as core.image takes it
---@return clua.ImageFormat
local function find_format(context, model)
  local device, key = context.device, ("%s %s"):format(model.kind, model.access)
  known_formats[device] = known_formats[device] or {}
  local formats = known_formats[device][key]
    or images.formats(context, { kind = model.kind, access = model.access })
  known_formats[device][key] = formats
  local orders, types = {}, {}
  for _, format in ipairs(formats) do
    if format.channel_type == model.channel_type and format.order == model.order then
      return format
    end
    if format.channel_type == model.channel_type then
      orders[#orders + 1] = format.order
    end
    types[format.channel_type] = true
  end
  return check.fail(
    "%s has no %s images of %s %s; %s",
    device.name,
    model.kind,
    model.order,
    model.channel_type,
    #orders > 0 and "its orders for that channel type are: " .. table.concat(orders, ", ")
      or #formats > 0 and "its channel types are: " .. table.concat(check.sorted_keys(types), ", ")
      or "it has no images of that kind at all"
  )
end

local PIXELS_AT_ONCE = 1 << 15

--- Writes a few rows at a time, which takes little memory. Four are always whole words.
---@param image clua.Image
---@return clua.Image
local function poisoned(image)
  local shape, sizes = image.shape, sizes_of(image.kind)
  local length, pixels_per_row, origin = shape[1], 1, {}
  for axis, name in ipairs(sizes) do
    origin[axis], pixels_per_row = 1, pixels_per_row * (axis < #sizes and image[name] or 1)
  end
  local step = 4 * (PIXELS_AT_ONCE // (4 * pixels_per_row) + 1)
  for first = 1, length, step do
    origin[#sizes], shape[1] = first, math.min(step, length - first + 1)
    local poison <close> = image.context:empty(shape, image.type)
    image:write(poison, { origin = origin })
  end
  require("clua.image.unwritten")[image] = true
  return image
end

---@param context clua.Context
---@param options table
---@return clua.Image
local function from_sizes(context, options)
  local kind = options.kind
    or options.depth and "3d"
    or (options.height and "2d" or "1d") .. (options.layers and "_array" or "")
  local model = {
    kind = kind,
    order = options.order or "rgba",
    channel_type = options.channel_type or "float",
    access = options.access,
  }
  local wanted = {}
  for axis, name in ipairs(sizes_of(kind)) do
    model[axis], wanted[name] =
      options[name] or check.fail("a %s image needs a %s", kind, name), true
  end
  for _, name in ipairs(SIZES) do
    if options[name] and not wanted[name] then
      check.fail("a %s image has no %s", kind, name)
    end
  end
  find_format(context, model)
  local image = core.image(context, model)
  if not core.checked() then
    return image:fill(0)
  end
  return poisoned(image)
end

--- The same elements with the lanes of a vector as a last axis.
---@param array clua.Array
---@return clua.Array
---@return boolean was_vector
function images.as_scalars(array)
  local info = type(array.type) == "string" and core.type_info(array.type)
  if not info or info.lanes == 1 then
    return array, false
  end
  local shape, lanes = array.shape, {}
  for axis = 1, #shape do
    lanes[axis] = {}
  end
  lanes[#shape + 1], shape[#shape + 1] = { 1, info.lanes }, 1
  return array:reshape(shape):view(info.scalar)[lanes], true
end

--- Few devices have three channels.
---@param array clua.Array
---@return clua.Array
local function with_alpha(array)
  local shape, colours = array.shape, {}
  for axis = 1, #shape - 1 do
    colours[axis] = {}
  end
  colours[#shape], shape[#shape] = { 1, 3 }, 4
  local padded = array.context:full(shape, DEFAULTS[array.type][2], array.type)
  padded[colours] = array
  return padded
end

---@param shape integer[]
---@param options table
---@param was_vector boolean
---@return string
local function kind_for(shape, options, was_vector)
  local has_channels = was_vector or #shape == 4 or #shape == 3 and shape[3] <= 4
  local dimensions = #shape - (has_channels and 1 or 0)
  return options.kind or math.max(1, math.min(dimensions, 3)) .. "d"
end

---@param context clua.Context
---@param source clua.Array
---@param options table
---@return clua.Image
local function from_array(context, source, options)
  local array, was_vector = images.as_scalars(source)
  if not DEFAULTS[array.type] then
    check.fail('no image holds %s: convert the array, as with :astype("float")', array.type)
  end
  local shape = array.shape
  local kind = kind_for(shape, options, was_vector)
  local dimensions = #sizes_of(kind)
  local channels = shape[dimensions + 1] or 1
  if #shape < dimensions or #shape > dimensions + 1 or channels < 1 or channels > 4 then
    check.fail(
      "a %s image takes %d axes and up to 4 channels, got shape {%s}",
      kind,
      dimensions,
      table.concat(shape, ", ")
    )
  elseif channels == 3 and not options.order then
    array, channels = with_alpha(array), 4
  end
  local model = {
    kind = kind,
    order = options.order or DEFAULT_ORDERS[channels],
    channel_type = options.channel_type or DEFAULTS[array.type][1],
    access = options.access,
  }
  for axis = 1, dimensions do
    model[axis] = shape[dimensions + 1 - axis]
  end
  find_format(context, model)
  return core.image(context, model):write(array)
end

--- Grey with alpha means something else than two channels do.
---@param context clua.Context
---@param path string
---@return clua.Array
local function load_picture(context, path)
  local array = require("clua.image.png").load(context, path)
  local height, width, channels = table.unpack(array.shape)
  if channels ~= 2 then
    return array
  end
  local rgba = context:empty({ height, width, 4 }, array.type)
  rgba[{ {}, {}, { 1, 3 } }] = array[{ {}, {}, { 1, 1 } }]
  rgba[{ {}, {}, 4 }] = array[{ {}, {}, 2 }]
  return rgba
end

--- Lua's numbers become what the channel type stores, and by default floats.
---@param context clua.Context
---@param options table
---@return string
local function type_for_table(context, options)
  for _, format in ipairs(options.channel_type and images.formats(context) or {}) do
    if format.channel_type == options.channel_type then
      return format.type
    end
  end
  return "float"
end

---@param context clua.Context
---@param source clua.Array|string|table
---@param options? table
---@return clua.Image
function images.new(context, source, options)
  check.value(context, "context", "the first argument of a context's method")
  check.value(source, "array|table|string", "the source of an image")
  if type(source) == "table" and source[1] == nil then
    if options then
      check.fail "an image made from its sizes takes its options in the same table"
    end
    return from_sizes(context, source)
  end
  options = options or {}
  if type(source) == "string" then
    source = load_picture(context, source)
  elseif type(source) == "table" then
    source = context:array(source, type_for_table(context, options))
  end
  return from_array(context, source --[[@as clua.Array]], options)
end

return images
