-- The launches of darktable's demosaicing kernels. darktable_launches.lua has them with the rest.
local host = require "spec.sanitizer.darktable_host"
local xtrans = require "spec.sanitizer.darktable_xtrans"

local pixels, tiles, tile = host.pixels, host.tiles, host.tile
local blank, colour, grey, noise, zeros = host.blank, host.colour, host.grey, host.noise, host.zeros
local RGGB, SOLITARY, pattern = host.RGGB, xtrans.SOLITARY, xtrans.pattern

local launches = {}
local from = host.adder(launches)

local ppg = from "demosaic_ppg.cl"
ppg("green_equilibration_lavg", function(w, h)
  return tiles(w, h), grey(w, h), blank(w, h, "r"), w, h, RGGB, 0, 0, 0.3, tile(2)
end)
ppg("green_equilibration_favg_reduce_first", function(w, h)
  local groups = host.groups(w, host.SIDE) * host.groups(h, host.SIDE)
  return tiles(w, h), grey(w, h), w, h, zeros(2 * groups), RGGB, 0, 0, tile(0)
end)
ppg("pre_median", function(w, h)
  return tiles(w, h), grey(w, h), blank(w, h, "r"), w, h, RGGB, 0.3, tile(2)
end)
ppg("color_smoothing", function(w, h)
  return tiles(w, h), colour(w, h), blank(w, h), w, h, tile(1)
end)
ppg("ppg_demosaic_green", function(w, h)
  return tiles(w, h), grey(w, h), blank(w, h), w, h, RGGB, tile(3)
end)
ppg("ppg_demosaic_redblue", function(w, h)
  return tiles(w, h), colour(w, h), blank(w, h), w, h, RGGB, tile(1)
end)
ppg("border_interpolate", function(w, h)
  return pixels(w, h), grey(w, h), blank(w, h), w, h, RGGB, 3
end)

local vng = from "demosaic_vng.cl"
vng("vng_border_interpolate", function(w, h)
  return pixels(w, h), grey(w, h), blank(w, h), w, h, 2, 0, 0, xtrans.FILTERS, pattern()
end)
vng("vng_lin_interpolate", function(w, h)
  local recipes = xtrans.linear_recipes()
  return tiles(w, h), grey(w, h), blank(w, h), w, h, xtrans.FILTERS, recipes, tile(1)
end)
vng("vng_interpolate", function(w, h)
  local input, output, white = colour(w, h), blank(w, h), { 1, 1, 1, 1 }
  local filters, code, starts = xtrans.FILTERS, xtrans.gradient_code()
  return tiles(w, h), input, output, w, h, 0, 0, filters, white, pattern(), code, starts, tile(2, 4)
end)

local rcd = from "demosaic_rcd.cl"
rcd("rcd_populate", function(w, h)
  local n = w * h
  return pixels(w, h), grey(w, h), zeros(n), zeros(n), zeros(n), zeros(n), w, h, RGGB, 1
end)
rcd("rcd_step_1_1", function(w, h)
  return pixels(w, h), noise(w * h), zeros(w * h), zeros(w * h), w, h
end)
rcd("rcd_step_2_1", function(w, h)
  return pixels(w // 2, h), zeros(w * h), noise(w * h), w, h, RGGB
end)
-- These steps work in place, on the pixels of one colour.
for _, name in ipairs { "rcd_step_3_1", "rcd_step_5_1", "rcd_step_5_2" } do
  rcd(name, function(w, h)
    return pixels(w // 2, h), noise(w * h), noise(w * h), noise(w * h), noise(w * h), w, h, RGGB
  end)
end
rcd("rcd_border_green", function(w, h)
  return tiles(w, h), grey(w, h), blank(w, h), w, h, RGGB, tile(3), 32
end)
rcd("rcd_border_redblue", function(w, h)
  return tiles(w, h), colour(w, h), blank(w, h), w, h, RGGB, tile(1), 16
end)

-- The borders are those of the method with one pass, where it has the step. Four steps race:
-- interpolate_green, solitary_green, red_and_blue and interpolate_twoxtwo each load a margin of
-- whole pixels, while the groups that own those pixels write to some of their channels.
local markesteijn = from "demosaic_markesteijn.cl"
local function rgb(w, h)
  return noise(4 * w * h)
end
-- The least and the most green for each pixel.
local function limits(w, h)
  return host.floats({ 0.1, 0.9 }):broadcast({ w * h, 2 }):copy()
end
markesteijn("markesteijn_initial_copy", function(w, h)
  return pixels(w, h), grey(w, h), zeros(4 * w * h), w, h, 0, 0, pattern()
end)
markesteijn("markesteijn_green_minmax", function(w, h)
  local output, hexagons = zeros(2 * w * h), xtrans.hexagons()
  return tiles(w, h), rgb(w, h), output, w, h, 3, 0, 0, SOLITARY, pattern(), hexagons, tile(3)
end)
local function four_directions(range, w, h, border, ...)
  local a, b, c, d, hexagons = rgb(w, h), rgb(w, h), rgb(w, h), rgb(w, h), xtrans.hexagons()
  return range, a, b, c, d, limits(w, h), w, h, border, 0, 0, SOLITARY, pattern(), hexagons, ...
end
markesteijn("markesteijn_interpolate_green", function(w, h)
  return four_directions(tiles(w, h), w, h, 3, tile(6, 4))
end)
markesteijn("markesteijn_recalculate_green", function(w, h)
  return four_directions(pixels(w, h), w, h, 6)
end)
markesteijn("markesteijn_solitary_green", function(w, h)
  local image, carried, down = rgb(w, h), rgb(w, h), { 0, 1 }
  return tiles(w, h), image, carried, w, h, 6, 0, 0, 3, down, 2, SOLITARY, pattern(), tile(2, 4)
end)
markesteijn("markesteijn_red_and_blue", function(w, h)
  return tiles(w, h), rgb(w, h), w, h, 6, 0, 0, 0, SOLITARY, pattern(), tile(3, 4)
end)
markesteijn("markesteijn_interpolate_twoxtwo", function(w, h)
  local hexagons = xtrans.hexagons()
  return tiles(w, h), rgb(w, h), w, h, 8, 0, 0, 0, SOLITARY, pattern(), hexagons, tile(2, 4)
end)
markesteijn("markesteijn_differentiate", function(w, h)
  return tiles(w, h), rgb(w, h), zeros(w * h), w, h, 8, 3, tile(1, 4)
end)
markesteijn("markesteijn_homo_set", function(w, h)
  return tiles(w, h), noise(w * h), noise(w * h, 0.1), zeros(w * h, "uchar"), w, h, 10, tile(1)
end)
markesteijn("markesteijn_homo_sum", function(w, h)
  return tiles(w, h), host.counts(w * h, 9), zeros(w * h, "uchar"), w, h, 12, tile(2)
end)

return launches
