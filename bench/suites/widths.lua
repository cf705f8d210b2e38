-- The array workloads at odd sizes, in other types and in thin shapes. Each line is the geometric
-- mean against the fastest peer, with the worst row. CLUA_BENCH_CASES=1,4 picks cases, and shows rows.
local expressions = require "bench.expressions"
local harness = require "bench.harness"

local WHOLE =
  { "add", "expr", "shifted", "broadcast", "transposed", "sum", "dist2", "row_sums", "column_sums" }
local THIN = { "broadcast", "transposed", "row_sums", "column_sums" }
local SIDE = harness.is_gpu and 10007 or 4001

local all = {
  { "float", 31, 33, expressions.LARGE },
  { "float", 317, 315, expressions.LARGE },
  { "float", 1001, 999, expressions.LARGE },
  { "float", 3163, 3161, expressions.LARGE },
  { "float", 10007, 9973, expressions.LARGE },
  { "uchar", SIDE, SIDE + 2, WHOLE },
  { "int", SIDE, SIDE + 2, WHOLE },
  { "double", SIDE, SIDE + 2, expressions.LARGE },
  { "float", 3, SIDE * SIDE // 3, THIN },
  { "float", SIDE * SIDE // 3, 3, THIN },
}
local chosen, cases = os.getenv "CLUA_BENCH_CASES", {}
for number in (chosen or ""):gmatch "%d+" do
  cases[#cases + 1] = all[tonumber(number)]
end
cases = chosen and cases or all

for number, rows in ipairs(expressions.measure(cases)) do
  local worst, worst_ratio = nil, math.huge
  for _, row in ipairs(rows) do
    local ratio = row.peer_seconds / row.seconds
    if ratio < worst_ratio then
      worst, worst_ratio = row.name, ratio
    end
    if chosen then
      harness.compare("  " .. row.name, row.seconds, row.peer, row.peer_seconds)
    end
  end
  local name = ("%s, %d x %d"):format(table.unpack(cases[number]))
  local details = ("worst: %s, %.2f x"):format(worst, worst_ratio)
  harness.verdict(name, details, expressions.geometric_mean(rows), expressions.MEAN_TARGET)
end
