-- Launches of darktable's kernels, as its host code makes them. Each has a `file`, the kernel's
-- `name`, and `arguments(width, height)`, which returns the range and then new, fully written
-- arguments. The picture must be larger than 24 by 24.
local cl = require "clua"
local demosaic = require "spec.sanitizer.darktable_demosaic"
local host = require "spec.sanitizer.darktable_host"
local xtrans = require "spec.sanitizer.darktable_xtrans"

local pixels, tiles, rows, columns = host.pixels, host.tiles, host.rows, host.columns
local blank, colour, grey, noise, zeros = host.blank, host.colour, host.grey, host.noise, host.zeros
local floats, line, tile = host.floats, host.line, host.tile
local LINE, RGGB, SIDE = host.LINE, host.RGGB, host.SIDE

local launches = table.move(demosaic, 1, #demosaic, 1, {})
local from = host.adder(launches)

local basic = from "basic.cl"
-- Adds a kernel that maps one colour image to another, given the arguments after their size.
local function pointwise(name, ...)
  local rest = { ... }
  basic(name, function(w, h)
    return pixels(w, h), colour(w, h), blank(w, h), w, h, table.unpack(rest)
  end)
end
pointwise("exposure", 0.125, 1.5)
pointwise("highlights_4f_clip", 0, 0.75)
pointwise("colorcorrection", 1.25, 0.5, 3, -0.25, 2)
basic("flip", function(w, h)
  return pixels(w, h), colour(w, h), blank(h, w), w, h, 7
end)
basic("invert_1f", function(w, h)
  return pixels(w, h), grey(w, h), blank(w, h, "r"), w, h, floats { 0.9, 0.6, 0.3, 0 }, RGGB, 0, 0
end)
basic("rawprepare_1f", function(w, h)
  local black, span = floats { 510, 512, 514, 516 }, floats { 15000, 15100, 15200, 15300 }
  return pixels(w, h), host.sensor(w + 4, h + 2), blank(w, h, "r"), w, h, 4, 2, black, span, 0, 0
end)
basic("borders_fill", function(w, h)
  return pixels(w, h), blank(w, h), 3, 2, w - 6, h - 4, { 0.1, 0.2, 0.3, 1 }
end)
basic("highlights_1f_lch_xtrans", function(w, h)
  return tiles(w, h), grey(w, h), blank(w, h, "r"), w, h, 0.9, 0, 0, xtrans.pattern(), tile(2)
end)
basic("interpolate_and_mask", function(w, h)
  local clips, balance = floats { 0.9, 0.9, 0.9, 0.9 }, floats { 2, 1, 1.5, 1 }
  local filters = RGGB - (1 << 32) -- this kernel takes the same bits as an int
  return pixels(w, h), grey(w, h), blank(w, h), blank(w, h), clips, balance, filters, w, h
end)
basic("colorin_unbound", function(w, h)
  local r, g, b = host.curve(1), host.curve(1), host.curve(1)
  return pixels(w, h),
    colour(w, h, 1.2),
    blank(w, h),
    w,
    h,
    noise(9),
    noise(9),
    r,
    g,
    b,
    1,
    noise(9)
end)

-- How to halve an axis: where each output's taps start, their count, their inputs and weights.
local TAPS = 4
local function halving(length)
  local starts = cl.tabulate({ length, 3 }, "int", function(i, field)
    return (i - 1) * (field == 1 and 1 or TAPS)
  end)
  local inputs = cl.tabulate({ length, TAPS }, "int", function(i, tap)
    return math.min(math.max(2 * i + tap - 4, 0), 2 * length - 1)
  end)
  return starts, cl.full(length, TAPS, "int"), inputs, noise(length * TAPS)
end
basic("interpolation_resample", function(w, h)
  local input = colour(w, h)
  w, h = w // 2, h // 2
  local x, y, taps = { halving(w) }, { halving(h) }, cl.local_memory(TAPS)
  -- stylua: ignore
  return columns(w, h * TAPS), input, blank(w, h), w, h,
    x[1], y[1], x[2], y[2], x[3], y[3], x[4], y[4], TAPS, TAPS, taps, taps, line(0)
end)

local gaussian = from "gaussian.cl"
for _, lanes in ipairs { 1, 4 } do
  local most, least = 100, -100
  local limits = lanes == 1 and { most, least }
    or { { most, most, most, most }, { least, least, least, least } }
  gaussian(("gaussian_column_%dc"):format(lanes), function(w, h)
    local range, n = host.groups(w, 16) * 16, lanes * w * h
    -- The coefficients are those for a sigma of 3.
    -- stylua: ignore
    return range, noise(n), zeros(n), w, h,
      0.141, -0.035, 0.126, -0.046, -1.137, 0.323, 0.571, 0.429, table.unpack(limits)
  end)
  gaussian(("gaussian_transpose_%dc"):format(lanes), function(w, h)
    local n = lanes * w * h
    return tiles(w, h), noise(n), zeros(n), w, h, SIDE, cl.local_memory(SIDE * (SIDE + 1))
  end)
end
gaussian("lowpass_mix", function(w, h)
  local contrast, light = host.curve(100), host.curve(100)
  return pixels(w, h),
    colour(w, h, 110),
    blank(w, h),
    w,
    h,
    1,
    contrast,
    noise(3),
    light,
    noise(3),
    1
end)

local bilateral = from "bilateral.cl"
local SPACE, LIGHT = 8, 10 -- the size of a cell of the grid, in pixels and in lightness
local function grid(w, h)
  return math.max(w // SPACE, 4) + 1, math.max(h // SPACE, 4) + 1, 100 // LIGHT + 1
end
bilateral("zero", function(w, h)
  local x, y, z = grid(w, h)
  return pixels(x, y * z), noise(x * y * z), x, y * z
end)
bilateral("splat", function(w, h)
  local input, x, y, z = colour(w, h, 100), grid(w, h)
  return tiles(w, h), input, zeros(x * y * z), w, h, x, y, z, SPACE, LIGHT, tile(0), tile(0, 8)
end)
bilateral("blur_line", function(w, h)
  local x, y, z = grid(w, h)
  return pixels(z, y), noise(x * y * z), zeros(x * y * z), x * y, x, 1, z, y, x
end)
bilateral("blur_line_z", function(w, h)
  local x, y, z = grid(w, h)
  return pixels(x, y), noise(x * y * z), zeros(x * y * z), 1, x, x * y, x, y, z
end)
bilateral("slice", function(w, h)
  local input, x, y, z = colour(w, h, 100), grid(w, h)
  return pixels(w, h), input, blank(w, h), noise(x * y * z), w, h, x, y, z, SPACE, LIGHT, -1
end)

local nlmeans = from "nlmeans.cl"
local SHIFT, PATCH = { -3, 2 }, 2
nlmeans("nlmeans_dist", function(w, h)
  return pixels(w, h), colour(w, h), zeros(w * h), w, h, SHIFT, 1, 0.5
end)
nlmeans("nlmeans_horiz", function(w, h)
  return rows(w, h), noise(w * h), zeros(w * h), w, h, SHIFT, PATCH, line(PATCH)
end)
nlmeans("nlmeans_vert", function(w, h)
  return columns(w, h), noise(w * h), zeros(w * h), w, h, SHIFT, PATCH, 0.5, line(PATCH)
end)
nlmeans("nlmeans_accu", function(w, h)
  return pixels(w, h), colour(w, h), noise(4 * w * h), noise(w * h), w, h, SHIFT
end)

local RADIUS = 6
for _, blur in ipairs { { "hblur", rows }, { "vblur", columns } } do
  local direction, range = table.unpack(blur)
  for _, effect in ipairs { "sharpen", "soften", "highpass" } do
    from(effect .. ".cl")(effect .. "_" .. direction, function(w, h)
      local weights = noise(2 * RADIUS + 1)
      return range(w, h), colour(w, h), blank(w, h), weights, RADIUS, w, h, LINE, line(RADIUS)
    end)
  end
  from "bloom.cl"("bloom_" .. direction, function(w, h)
    return range(w, h), grey(w, h), blank(w, h, "r"), RADIUS, w, h, LINE, line(RADIUS)
  end)
end

local denoise = from "denoiseprofile.cl"
local function tile_count(w, h)
  return host.groups(w, SIDE) * host.groups(h, SIDE)
end
denoise("denoiseprofile_reduce_first", function(w, h)
  return tiles(w, h), colour(w, h), w, h, zeros(4 * tile_count(w, h)), tile(0)
end)
denoise("denoiseprofile_reduce_second", function(w, h)
  local count = tile_count(w, h)
  local groups = math.min(host.groups(count, LINE), 64)
  return { groups * LINE, group = LINE }, noise(4 * count), zeros(4 * groups), count, line(0)
end)

from "lut3d.cl"("lut3d_tetrahedral", function(w, h)
  return pixels(w, h), colour(w, h), blank(w, h), w, h, noise(3 * 33 * 33 * 33), 33
end)

from "liquify.cl"("warp_kernel", function(w, h)
  local function region()
    return cl.buffer(string.pack("i4i4i4i4f", 0, 0, w, h, 1))
  end
  local extent, filter =
    cl.buffer(string.pack("i4i4i4i4", 0, 0, w, h)), cl.buffer(string.pack("i4i4", 2, 100))
  -- No shift is a whole number of pixels. For one that is, the kernel reads past its weights.
  local shifts, weights =
    (noise(2 * w * h, 0.5) + 1.25):eval(), cl.linspace(1, 0, 201, "float"):eval()
  return pixels(w, h),
    colour(w, h),
    blank(w, h),
    region(),
    region(),
    shifts,
    extent,
    filter,
    weights
end)

return launches
