-- The seconds that each launch of bench/sanitized.lua takes on the default device, which is Oclgrind.
-- That would be many minutes, so one row of groups is timed, and its time multiplied.
package.path = "./?.lua;" .. package.path
local cl = require "clua"

local side = math.tointeger(tonumber(arg[1]))
for _, workload in ipairs(require "bench.sanitized") do
  local kernel = cl.program({ files = workload.path }):kernel(workload.name)
  local arguments = { workload.arguments(side, side) }
  local range = type(arguments[1]) == "table" and arguments[1] or { arguments[1] }
  local whole, group =
    range[#range], type(range.group) == "table" and range.group[#range] or range.group
  local function time(items)
    range[#range] = items
    cl.finish()
    local start = cl.clock()
    kernel(range, table.unpack(arguments, 2))
    cl.finish()
    return cl.clock() - start
  end
  -- The difference leaves out what a launch costs whatever its size.
  local part = math.max(group or 1, whole // 64)
  print(("%s %g"):format(workload.name, (time(2 * part) - time(part)) * whole / part))
end
