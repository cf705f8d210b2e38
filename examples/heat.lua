-- Heat spreading over a plate, written with slices. Each step is one kernel.
local cl = require "clua"

local SIZE, STEPS, RATE = 128, 1000, 0.24
local INNER, BEFORE, AFTER = { 2, -2 }, { 1, -3 }, { 3, -1 }

local plate = cl.zeros { SIZE, SIZE }
plate[1] = 100 -- the top edge stays hot

local function step()
  local centre = plate[{ INNER, INNER }]
  local around = plate[{ BEFORE, INNER }]
    + plate[{ AFTER, INNER }]
    + plate[{ INNER, BEFORE }]
    + plate[{ INNER, AFTER }]
  centre:assign(centre + RATE * (around - 4 * centre))
end

step()
local builds = cl.stats().builds
for _ = 2, STEPS do
  step()
end
print(("%d kernels built after the first step"):format(cl.stats().builds - builds))

for row = 1, SIZE // 2, 8 do
  local heat = plate[{ row, SIZE // 2 }]
  print(("row %2d %6.2f %s"):format(row, heat, ("#"):rep(math.floor(heat / 2))))
end
