--- Images in the form in which they are compared: their stored values, one number for each channel.
local core = require "clua.core"
local images = require "clua.image"

local pixels = {}

--- The lowest bit and the width of each channel, in the formats that pack a pixel into one number.
local PACKED = {
  unorm_short_565 = { { 11, 5 }, { 5, 6 }, { 0, 5 } },
  unorm_short_555 = { { 10, 5 }, { 5, 5 }, { 0, 5 } },
  unorm_int_101010 = { { 20, 10 }, { 10, 10 }, { 0, 10 } },
  unorm_int_101010_2 = { { 22, 10 }, { 12, 10 }, { 2, 10 }, { 0, 2 } },
}

--- Whether the stored values are something else than one number for each channel.
---@param format { order: string, channel_type: string }
---@return boolean
function pixels.is_packed_or_padded(format)
  return PACKED[format.channel_type] ~= nil or format.order:find "x$" ~= nil
end

--- Packed or padded pixels with a number for each channel, so that a tolerance applies to each
--- alike. The padding is left out, because a kernel's write leaves it undefined.
---@param stored clua.Array as `image:read` gives them
---@param format { order: string, channel_type: string }
---@return clua.Array
function pixels.channels(stored, format)
  local shape, fields, index = stored.shape, PACKED[format.channel_type], {}
  for axis = 1, #shape do
    index[axis] = {}
  end
  if fields then
    shape[#shape + 1] = #fields
    local channels = stored.context:zeros(shape, stored.type)
    for channel, field in ipairs(fields) do
      index[#shape] = channel
      channels[index] = stored // (1 << field[1]) % (1 << field[2])
    end
    return channels
  end
  index[#shape] = { 1, shape[#shape] - 1 }
  return stored[index]
end

--- Whether the poison of such pixels only shows in the stored values, since it takes 4 bytes to tell.
---@param image clua.Image
---@return boolean
function pixels.channels_hide_poison(image)
  local info = assert(core.type_info(image.type))
  return PACKED[image.channel_type] ~= nil or info.kind ~= "float" and info.size < 4
end

--- Such as "2d, 5 x 3, rgba float".
---@param image clua.Image
---@return string
function pixels.describe(image)
  return (tostring(image):gsub("^clua%.image: ", ""))
end

--- Whether equal stored values mean equal colours in both.
---@param a clua.Image
---@param b clua.Image
---@return boolean
function pixels.are_comparable(a, b)
  local are_floats = a.channel_type:find "float" and b.channel_type:find "float"
  return a.order == b.order and (are_floats ~= nil or a.channel_type == b.channel_type)
end

--- One side of a comparison with `image`, as stored values. A number stands for every channel of
--- every pixel, and a list of channels for every pixel.
---@param value any
---@param image clua.Image
---@return any
function pixels.stored(value, image)
  local class, shape = core.class_of(value), image.shape
  if class then
    return class == "image" and value:read() or (images.as_scalars(value))
  end
  local axes = #images.sizes_of(image.kind)
  local is_pixel = type(value) == "table"
    and type(value[1]) == "number"
    and #value == shape[axes + 1]
  for axis = is_pixel and axes or type(value) == "number" and #shape or 0, 1, -1 do
    local row = {}
    for index = 1, shape[axis] do
      row[index] = value
    end
    value = row
  end
  return value
end

--- Names an element as regions name a pixel: x first, and counted from 1.
---@param index integer[] in the array of the image's pixels or channels
---@param image clua.Image
---@return string
function pixels.place(index, image)
  local axes, corner = #images.sizes_of(image.kind), {}
  for axis = 1, axes do
    corner[axis] = index[axes + 1 - axis]
  end
  local text, channel = ("pixel {%s}"):format(table.concat(corner, ", ")), index[axes + 1]
  if not channel then
    return text
  end
  return ("%s, channel %s"):format(text, image.order:gsub("^s", ""):sub(channel, channel))
end

return pixels
