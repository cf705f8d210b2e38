-- darktable's own image kernels, unchanged, against what each is meant to compute.
local cl = require "clua"
local support = require "spec.support"
require "clua.busted"

describe("darktable's image kernel", function()
  if not support.darktable then
    return pending "needs darktable's kernels: set DARKTABLE_KERNELS"
  end
  local WIDTH, HEIGHT, RGGB = 37, 21, 0x94949494
  local RANGE = { 48, 32, group = { 8, 4 } } -- larger than the picture, as in darktable
  local CLOSE = { rtol = 1e-5, atol = 1e-5 }
  local basic

  setup(function()
    basic = cl.program { files = { support.darktable .. "/basic.cl" } }
    math.randomseed(6)
  end)

  local function picture(shape, type, most)
    local array = cl.tabulate(shape, type or "float", function()
      return most and math.random(0, most) or math.random()
    end)
    return cl.image(array, { channel_type = most and "unsigned_int16" }), array:totable()
  end

  -- `reference` gives the value at y, x and the channel, all from 1.
  local function expect(image, reference)
    assert.all_close(cl.tabulate(image.shape, "float", reference), image:read(), CLOSE)
  end

  local function colour_pair()
    local input, pixels = picture { HEIGHT, WIDTH, 4 }
    return input, cl.image { width = WIDTH, height = HEIGHT }, pixels
  end

  it("exposure scales the colours from the black level", function()
    local input, output, pixels = colour_pair()
    basic.exposure(RANGE, input, output, WIDTH, HEIGHT, 0.125, 1.5)
    expect(output, function(y, x, channel)
      local value = pixels[y][x][channel]
      return channel == 4 and value or (value - 0.125) * 1.5
    end)
  end)

  it("flip takes all eight orientations", function()
    local input, pixels = picture { HEIGHT, WIDTH, 4 }
    for orientation = 0, 7 do
      local swaps = orientation & 4 ~= 0
      local output =
        cl.image { width = swaps and HEIGHT or WIDTH, height = swaps and WIDTH or HEIGHT }
      basic.flip(RANGE, input, output, WIDTH, HEIGHT, orientation)
      expect(output, function(y, x, channel)
        if swaps then
          x, y = y, x
        end
        local row = pixels[orientation & 1 ~= 0 and HEIGHT + 1 - y or y]
        return row[orientation & 2 ~= 0 and WIDTH + 1 - x or x][channel]
      end)
    end
  end)

  it("highlights_4f_clip limits the colours", function()
    local input, output, pixels = colour_pair()
    basic.highlights_4f_clip(RANGE, input, output, WIDTH, HEIGHT, 0, 0.75)
    expect(output, function(y, x, channel)
      return math.min(pixels[y][x][channel], channel == 4 and 1 or 0.75)
    end)
  end)

  it("colorcorrection shifts a and b by the lightness", function()
    local input, output, pixels = colour_pair()
    local scale, base = { 0, 0.5, -0.25 }, { 0, 3, 2 }
    basic.colorcorrection(
      RANGE,
      input,
      output,
      WIDTH,
      HEIGHT,
      1.25,
      scale[2],
      base[2],
      scale[3],
      base[3]
    )
    expect(output, function(y, x, channel)
      local pixel = pixels[y][x]
      return (channel == 1 or channel == 4) and pixel[channel]
        or 1.25 * (pixel[channel] + pixel[1] * scale[channel] + base[channel])
    end)
  end)

  it("invert_1f subtracts a mosaic from the film's colour", function()
    local input, pixels = picture { HEIGHT, WIDTH }
    local output, film = cl.image { width = WIDTH, height = HEIGHT, order = "r" }, { 0.9, 0.6, 0.3 }
    basic.invert_1f(RANGE, input, output, WIDTH, HEIGHT, film, RGGB, 0, 0)
    expect(output, function(y, x)
      return math.max(0, film[1 + (y - 1) % 2 + (x - 1) % 2] - pixels[y][x])
    end)
  end)

  it("rawprepare_1f crops 16-bit sensor data and levels it", function()
    local input, pixels = picture({ HEIGHT + 2, WIDTH + 4 }, "ushort", 16383)
    local output = cl.image { width = WIDTH, height = HEIGHT, order = "r" }
    local black, span = { 510, 512, 514, 516 }, { 15000, 15100, 15200, 15300 }
    basic.rawprepare_1f(RANGE, input, output, WIDTH, HEIGHT, 4, 2, black, span, 0, 0)
    expect(output, function(y, x)
      local site = (y - 1) % 2 * 2 + (x - 1) % 2 + 1
      return (pixels[y + 2][x + 4] - black[site]) / span[site]
    end)
  end)

  it("borders_fill paints only its rectangle", function()
    local image, pixels = picture { HEIGHT, WIDTH, 4 }
    local colour = { 0.1, 0.2, 0.3, 1 }
    basic.borders_fill(RANGE, image, 3, 2, 10, 5, colour)
    expect(image, function(y, x, channel)
      return (x > 3 and x <= 13 and y > 2 and y <= 7 and colour or pixels[y][x])[channel]
    end)
  end)
end)
