-- Array expressions on floats, beside the fastest peer and the floor.
local expressions = require "bench.expressions"
local harness = require "bench.harness"

local SIDE, PLATE = harness.is_gpu and 1 << 14 or 1 << 12, harness.is_gpu and 2048 or 512

-- The floor that moves each row's bytes, and the share of its speed to reach.
local FLOORS = {
  add = { "2 in, 1 out", 0.9 },
  expr = { "4 in, 1 out", 0.9 },
  math = { "3 in, 1 out" }, -- not bound by memory
  shifted = { "1 in, 1 out", 0.9 },
  broadcast = { "1 in, 1 out", 0.9 },
  transposed = { "2 in, 1 out", 0.6 },
  sum = { "1 in", 0.9 },
  dist2 = { "2 in", 0.9 },
  row_sums = { "1 in", 0.9 },
  column_sums = { "1 in", 0.9 },
}

local large, small, heat = table.unpack(expressions.measure {
  { "float", SIDE, SIDE, expressions.LARGE },
  { "float", 32, 32, { "small" } },
  { "float", PLATE, PLATE, { "heat" } },
})
small, heat = small[1], heat[1]

for _, row in ipairs(large) do
  harness.compare(row.name, row.seconds, row.peer, row.peer_seconds, expressions.ROW_TARGET)
end
harness.compare(
  "small",
  small.seconds,
  small.peer,
  small.peer_seconds,
  harness.is_gpu and 0.95 or nil
)
local counted = { table.unpack(large) }
if harness.is_gpu then
  counted[#counted + 1] = small
end
harness.verdict("geometric mean", "", expressions.geometric_mean(counted), expressions.MEAN_TARGET)
harness.compare(
  ("heat step, %d x %d"):format(PLATE, PLATE),
  heat.seconds,
  heat.peer,
  heat.peer_seconds
)

local floors = harness.baseline("floor", SIDE * SIDE)
for _, row in ipairs(large) do
  local floor, target = table.unpack(FLOORS[row.name])
  harness.compare(row.name, row.seconds, "floor", floors[floor], target)
end
harness.compare("small", small.seconds, "bare launch", harness.baseline("launch").launch, 0.5)
