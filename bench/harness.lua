-- Timing, peers and tables for the suites.
local cl = require "clua"

local clock = cl.clock

local harness = {}

harness.device_type = cl.default_context().device.type
harness.is_gpu = harness.device_type == "gpu"
harness.build = os.getenv "CLUA_BUILD" or "build"
harness.python = os.getenv "CLUA_PYTHON" or "python3"
harness.missed = 0

function harness.median(times)
  table.sort(times)
  return times[(#times + 1) // 2]
end

-- The median seconds of `work` and cl.finish(). Two runs warm up, and at least three count.
function harness.time(work)
  local times, spent = {}, 0
  for run = 1, 103 do
    local start = clock()
    work()
    cl.finish()
    if run > 2 then
      times[#times + 1] = clock() - start
    end
    spent = spent + (times[#times] or 0)
    if #times >= 3 and spent > 0.25 then
      break
    end
  end
  return harness.median(times)
end

-- Runs a command that prints "NAME SECONDS" lines, and returns them as a table.
function harness.read_times(command)
  local pipe, times = assert(io.popen(command)), {}
  for line in pipe:lines() do
    local name, seconds = line:match "^(.-) (%S+)$"
    times[name or line] = tonumber(seconds)
  end
  assert(pipe:close(), "failed: " .. command)
  return times
end

-- The times of bench/peers/NAME.py.
function harness.peer(name, ...)
  local arguments = table.concat({ harness.device_type, ... }, " ")
  return harness.read_times(
    ("'%s' -B bench/peers/%s.py %s"):format(harness.python, name, arguments)
  )
end

-- The times of bench/c/NAME.c.
function harness.baseline(name, ...)
  local arguments = table.concat({ harness.device_type, ... }, " ")
  return harness.read_times(("'%s/bench/%s' %s"):format(harness.build, name, arguments))
end

function harness.duration(seconds)
  for _, unit in ipairs { { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 } } do
    if seconds < 999.5 * unit[2] then
      return ("%.3g %s"):format(seconds / unit[2], unit[1])
    end
  end
  return ("%.3g s"):format(seconds)
end

-- One line of results. `speedup` is the other's time over ours, and should reach `target`.
function harness.verdict(name, details, speedup, target)
  local met = not target or speedup >= target
  harness.missed = harness.missed + (met and 0 or 1)
  local goal = target and (" (target %.2f%s)"):format(target, met and "" or ", MISSED") or ""
  print(("%-34s %-40s %6.2f x%s"):format(name, details, speedup, goal))
  io.stdout:flush()
  return speedup
end

function harness.compare(name, ours, other_name, theirs, target)
  local details = ("%9s  %-15s %9s"):format(
    harness.duration(ours),
    other_name,
    harness.duration(theirs)
  )
  return harness.verdict(name, details, theirs / ours, target)
end

return harness
