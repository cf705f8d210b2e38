-- Opens a state, computes and closes it, many times. Returns how much the heap and the resident
-- memory grew. Needs a process with no context open.
local Host = require "spec.host.support"
local assert = require "luassert"
local files = require "clua.files"

local SCRIPT = [[
  local program = cl.program "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"
  y = cl.full(1 << 16, ..., "float")
  program.twice(#y, y)
  return (y + 1)[#y]
]]

-- PoCL keeps some metadata of every program that it loads until its last context goes, so there the
-- host's context is new each time too. A GPU's takes too long to open for that.
local lasting <close> = require("clua.context").select().type == "gpu" and Host.new()

local function cycle(number)
  local fresh <close> = not lasting and Host.new()
  local host = lasting or fresh
  host:start { without_queue = fresh and number % 2 == 0 }
  assert(host:run(SCRIPT, number) == 2 * number + 1)
  host:take "y"
  host:stop()
  host:release_buffers()
end

local function memory_after(cycles)
  local held = Host.held()
  for number = 1, cycles do
    cycle(number)
  end
  assert.same(held, Host.held(held))
  collectgarbage()
  return select(4, Host.c.held()), 4096 * files.read("/proc/self/statm"):match "^%d+ (%d+)"
end

local heap, resident = memory_after(100)
local final_heap, final_resident = memory_after(...)
return final_heap - heap, final_resident - resident
