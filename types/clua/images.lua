---@meta
--- Images, samplers and PNG files

---@class clua
local cl = {}

--- An image with the pixels of an array, a table or a PNG file, or with any contents.
---@param source clua.Array|any[]|string|clua.ImageSizes
---@param options? clua.ImageOptions
---@return clua.Image
function cl.image(source, options) end

--- The formats that the device has for a kind of image, by default `"2d"`.
---@param options? { kind?: string, access?: string }
---@return clua.ImageFormat[]
function cl.image_formats(options) end

--- The argument for a `sampler_t`.
---@param options? clua.SamplerOptions
---@return clua.Sampler
function cl.sampler(options) end

--- A PNG file as `uchar` or `ushort`, of shape `{height, width}` or `{height, width, channels}`.
---@param path string
---@return clua.Array
function cl.load_png(path) end

---@class clua.ImageOptions
---@field kind? "1d"|"1d_buffer"|"1d_array"|"2d"|"2d_array"|"3d"
---@field order? string A channel order, such as `"r"`, `"rgba"` or `"bgra"`.
---@field channel_type? string Such as `"float"`, `"unorm_int8"` or `"unsigned_int16"`.
---@field access? "read_write"|"read_only"|"write_only" What kernels may do.

---@class clua.ImageSizes: clua.ImageOptions
---@field width integer
---@field height? integer
---@field depth? integer
---@field layers? integer

---@class clua.ImageFormat
---@field order string
---@field channel_type string
---@field type string Of the array that holds such pixels.
---@field channels integer The elements of that array for one pixel.

--- Corners and sizes list x first, and corners count from 1.
---@class clua.ImageRegion
---@field origin? integer|integer[]
---@field size? integer|integer[] By default to the image's end.
---@field queue? clua.Queue
---@field wait? clua.Event|clua.Event[]

---@class clua.ImageReadRegion: clua.ImageRegion
---@field into? clua.Array The array to fill, in place of a new one.

---@class clua.ImageCopyRegion: clua.ImageRegion
---@field to? integer|integer[] The corner in the target.

--- Each `CL_IMAGE_NAME` and `CL_MEM_NAME` query is the field `name`.
---@class clua.Image
---@field kind string
---@field order string
---@field channel_type string
---@field access string
---@field width integer
---@field height integer
---@field depth integer
---@field layers integer
---@field shape integer[] Of the array that holds its pixels.
---@field type string Of that array.
---@field context clua.Context
---@field handle clua.Handle
---@field [string] any
local Image = {}

--- The pixels, as an array.
---@param region? clua.ImageReadRegion
---@return clua.Array
function Image:read(region) end

--- The pixels, as a string.
---@param region? { origin?: integer|integer[], size?: integer|integer[] }
---@return string
function Image:bytes(region) end

--- Replaces pixels.
---@param pixels clua.Array|clua.Buffer|table|string
---@param region? clua.ImageRegion
---@return clua.Image
function Image:write(pixels, region) end

--- Sets pixels to a colour, as a kernel would write it.
---@param colour number|number[] Red, green, blue and alpha.
---@param region? clua.ImageRegion
---@return clua.Image
function Image:fill(colour, region) end

--- Copies pixels to `target`, or to a new image, and returns that.
---@param target? clua.Image
---@param region? clua.ImageCopyRegion
---@return clua.Image
function Image:copy(target, region) end

--- Writes a 2d image as a PNG file.
---@param path string
---@param options? { bits?: 8|16 }
function Image:save_png(path, options) end

---@class clua.SamplerOptions
---@field normalized_coords? boolean
---@field addressing_mode? "clamp_to_edge"|"clamp"|"none"|"repeat"|"mirrored_repeat"
---@field filter_mode? "nearest"|"linear"

--- Each `CL_SAMPLER_NAME` query is the field `name`.
---@class clua.Sampler
---@field context clua.Context
---@field handle clua.Handle
---@field [string] any

---@class clua.Array
local Array = {}

--- Writes a PNG file. Floats run from 0 to 1.
---@param path string
---@param options? { bits?: 8|16 }
function Array:save_png(path, options) end
