-- A step of three launches on the host's buffers, from an embedded script and from C.
local harness = require "bench.harness"

local CASES = {
  { name = "1,000, queued", elements = 1000, steps = 1000, waits = 0 },
  { name = "1,000, awaited", elements = 1000, steps = 300, waits = 1 },
  { name = "100,000, awaited", elements = 100000, steps = 100, waits = 1 },
  { name = "2^24, awaited", elements = 1 << 24, steps = harness.is_gpu and 20 or 2, waits = 1 },
}

for _, case in ipairs(CASES) do
  local times = harness.baseline("embed", case.elements, case.steps, case.waits)
  harness.compare("step of " .. case.name, times.kernels, "C", times.c, 1 / 1.2)
  harness.compare("  as array expressions", times.arrays, "C", times.c)
end
