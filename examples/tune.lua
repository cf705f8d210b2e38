-- Tunes a tiled matrix product for this device, and shows the gain.
-- Usage: tune.lua [SECONDS [SIDE]]. Run it again to go on with a search that ran out of time.
local cl = require "clua"

local here = arg[0]:match "^(.*)/" or "."
local seconds = tonumber(arg[1]) or 20
local n = tonumber(arg[2]) or cl.default_context().device.type == "gpu" and 2048 or 512

local random = cl.random(1)
local a, b, c = random:uniform { n, n }, random:uniform { n, n }, cl.zeros { n, n }

-- The textbook kernel: one element an item, in tiles of 16 x 16.
local UNTUNED = { ACROSS = 16, DOWN = 16, DEPTH = 16, ROWS = 1, WIDTH = 1 }
local source = { files = { here .. "/kernels/matmul.cl" } }
if cl.program({ files = source.files, defines = UNTUNED }).matmul.work_group_size < 16 * 16 then
  UNTUNED.ACROSS, UNTUNED.DOWN = 4, 4 -- for a device with small groups
end

local function range_for(p)
  return { n // p.WIDTH, n // p.ROWS }
end

cl.tune {
  name = "matmul",
  program = source,
  parameters = {
    ACROSS = { 1, 8, 16, 32 },
    DOWN = { 1, 4, 8, 16 },
    DEPTH = { 0, 16, 32 },
    ROWS = { 2, 4, 8, 16 },
    WIDTH = { 4, 8, 16 },
  },
  where = function(p)
    return p.ACROSS * p.WIDTH <= 128 and p.DOWN * p.ROWS <= 128
  end,
  range = range_for,
  arguments = { n, a, b, c },
  reference = UNTUNED,
  tolerance = { rtol = 1e-4 },
  seconds = seconds,
}

local function time(kernel, parameters)
  return cl.bench(function()
    kernel(range_for(parameters), n, a, b, c)
  end, { flops = 2 * n ^ 3 })
end

local before = time(cl.program({ files = source.files, defines = UNTUNED }).matmul, UNTUNED)
local after = time(cl.tuned "matmul")
print("untuned: " .. tostring(before))
print("tuned:   " .. tostring(after))
print(("gain: %.1f x at %d x %d"):format(before.seconds / after.seconds, n, n))
