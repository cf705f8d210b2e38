--- PNG files, to and from arrays of height x width x channels.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"
local files = require "clua.files"
local images = require "clua.image"

local png = {}

local TYPE_OF_BITS = { [8] = "uchar", [16] = "ushort" }
local BITS_OF_TYPE = { uchar = 8, ushort = 16 }

---@param context clua.Context
---@param path string
---@return clua.Array
function png.load(context, path)
  local contents, problem = files.read(check.value(path, "string", "the path"))
  return core.decode_png(context, contents or check.fail("cannot read %s", problem), path)
end

--- From fractions of full brightness, where NaN is black.
---@param array clua.Array
---@param bits integer
---@return clua.Array
local function quantise(array, bits)
  local fraction = cl.fmin(cl.fmax(array:astype "float", 0.0), 1.0)
  return (fraction * ((1 << bits) - 1.0) + 0.5):astype(TYPE_OF_BITS[bits])
end

---@param array clua.Array
---@param bits integer?
---@return clua.Array
local function to_samples(array, bits)
  local own_bits = BITS_OF_TYPE[array.type]
  local info = type(array.type) == "string" and core.type_info(array.type) or {}
  if own_bits and (bits or own_bits) == own_bits then
    return array
  elseif own_bits then
    return quantise(array / ((1 << own_bits) - 1), bits --[[@as integer]])
  elseif info.kind == "float" or info.kind == "bool" then
    return quantise(array, bits or 8)
  end
  return check.fail(
    "a PNG file takes uchar, ushort, bool, or floats from 0 to 1; got %s: convert it with :astype",
    array.type
  )
end

---@param source clua.Array
---@param path string
---@param options? { bits?: integer }
function png.save_array(source, path, options)
  check.value(path, "string", "the path")
  local bits = options and options.bits
  if bits and not TYPE_OF_BITS[bits] then
    check.fail("option bits must be 8 or 16, got %s", bits)
  end
  local array = images.as_scalars(check.value(source, "array", "what is saved"))
  local shape = array.shape
  local channels = shape[3] or 1
  if #shape < 2 or #shape > 3 or channels > 4 or array.size == 0 then
    check.fail(
      "a PNG file takes shape {height, width} or {height, width, 1 to 4}, got {%s}",
      table.concat(shape, ", ")
    )
  end
  local written, problem =
    files.replace(path, core.encode_png(to_samples(array, bits), channels, path))
  if not written then
    check.fail("cannot write %s", problem)
  end
end

--- Where red, green, blue and alpha lie in the orders that have them elsewhere.
local CHANNEL_POSITIONS = {
  bgra = { 3, 2, 1, 4 },
  sbgra = { 3, 2, 1, 4 },
  argb = { 2, 3, 4, 1 },
  abgr = { 4, 3, 2, 1 },
  rg = { 1, 2, false },
  rgx = { 1, 2, false },
  rx = { 1 },
  rgbx = { 1, 2, 3 },
  srgbx = { 1, 2, 3 },
}

---@param pixels clua.Array
---@param positions (integer|false)[]
---@return clua.Array
local function rearranged(pixels, positions)
  local height, width = table.unpack(pixels.shape)
  local ordered = pixels.context:zeros({ height, width, #positions }, pixels.type)
  for channel, position in ipairs(positions) do
    if position then
      ordered[{ {}, {}, channel }] = pixels[{ {}, {}, position }]
    end
  end
  return ordered
end

local SIGNED_FULL = { snorm_int8 = 0x7F, snorm_int16 = 0x7FFF }

---@param image clua.Image
---@param path string
---@param options? { bits?: integer }
function png.save_image(image, path, options)
  local channel_type = check.value(image, "image", "what is saved").channel_type
  if image.kind ~= "2d" or channel_type:find "^unorm_%a+_" then
    check.fail("a PNG file takes a 2d image whose channels are not packed, got %s", image)
  end
  local pixels, positions = image:read(), CHANNEL_POSITIONS[image.order]
  pixels = SIGNED_FULL[channel_type] and pixels / SIGNED_FULL[channel_type] or pixels
  png.save_array(positions and rearranged(pixels, positions) or pixels, path, options)
end

return png
