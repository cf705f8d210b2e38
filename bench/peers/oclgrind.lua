-- The seconds that each launch of bench/sanitized.lua takes on the default device, which is Oclgrind.
-- That would be many minutes, so a small square is timed, and its time scaled by the work.
package.path = "./?.lua;" .. package.path
local cl = require "clua"

local SIDE = 64

for _, workload in ipairs(require "bench.sanitized") do
  local launch = workload.prepare(SIDE)
  cl.finish()
  local start = cl.clock()
  launch()
  cl.finish()
  local scale = (tonumber(arg[1]) / SIDE) ^ (workload.name == "product" and 3 or 2)
  print(("%s %g"):format(workload.name, (cl.clock() - start) * scale))
end
