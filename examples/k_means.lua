-- Sorts random points into clusters with Lloyd's algorithm, and draws each cluster as a letter.
local cl = require "clua"

local COUNT, ROWS, COLUMNS = 30000, 20, 72
local SOURCES = cl.array { { 0.2, 0.3 }, { 0.5, 0.7 }, { 0.8, 0.35 } }
local K = #SOURCES

local random = cl.random(1)
local points = SOURCES:take(random:integers(COUNT, 1, K), 1) + 0.06 * random:normal { COUNT, 2 }

local function nearest(centres)
  local offsets = points:reshape { COUNT, 1, 2 } - centres
  return (offsets * offsets):sum(3):argmin(2)
end

-- Start from points that are spread out from left to right.
local from_left = points[{ {}, 1 }]:argsort()
local centres = points:take(from_left[{ { 1, -1, COUNT // K } }], 1)
local labels
repeat
  local before = labels
  labels = nearest(centres)
  local members = cl.arange(1, K + 1):reshape({ K, 1 }):eq(labels) -- a row for each cluster
  centres = cl.matmul(members, points) / members:sum(2):reshape { K, 1 }
until labels == before

local cells = (points * { COLUMNS, ROWS }):astype("int"):clip(0, { COLUMNS - 1, ROWS - 1 })
local letters = (labels + ("a"):byte() - 1):astype "uchar"
local canvas = cl.full({ ROWS, COLUMNS }, (" "):byte(), "uchar")
for _, line in ipairs(canvas:scatter(cells[{ {}, 2 }] * COLUMNS + cells[{ {}, 1 }] + 1, letters)) do
  print(line:bytes())
end

for k, size in ipairs(cl.histogram(labels, K)) do
  print(("%c: %d points around (%.2f, %.2f)"):format(96 + k, size, centres[k][1], centres[k][2]))
end
