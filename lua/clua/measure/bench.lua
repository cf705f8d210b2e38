--- cl.bench: how long a function keeps the device busy.
local check = require "clua.check"
local core = require "clua.core"
local units = require "clua.measure.units"

local bench = {}

--- A kernel, a transfer or a build, with its times in seconds on the host's clock.
---@class clua.Command
---@field kind "kernel"|"transfer"|"build"
---@field name string
---@field location string
---@field bytes integer
---@field queue integer
---@field start number
---@field seconds number

local FEWEST_RUNS, MOST_RUNS = 5, 1000

--- Commands on different queues may overlap, and that time counts once.
---@param commands clua.Command[]
---@return number? seconds nil if the device did nothing
local function busy_time(commands)
  table.sort(commands, function(a, b)
    return a.start < b.start
  end)
  local total, reached = nil, {}
  for _, command in ipairs(commands) do
    if command.kind ~= "build" then
      local start, stop = command.start, command.start + command.seconds
      for queue, other in pairs(reached) do
        start = queue ~= command.queue and math.max(start, other) or start
      end
      total = (total or 0) + math.max(0, stop - start)
      reached[command.queue] = math.max(stop, reached[command.queue] or stop)
    end
  end
  return total
end

--- Runs `work` with the launch checks off, and gives it a function that times one call.
---@param work fun(time: function)
function bench.with_timer(work)
  local was_checked, outer_list = core.checked(false), core.watch_unread(nil)
  local _ <close> = setmetatable({}, {
    __close = function()
      core.checked(was_checked)
      core.watch_unread(outer_list)
    end,
  })
  local profile <close> = core.profile()
  work(function(action)
    profile:take() -- what came before is no part of this call
    core.watch_unread {}
    local start = core.clock()
    local returned = table.pack(action())
    for _, array in
      ipairs(core.watch_unread(nil) --[=[@as clua.Array[]]=])
    do
      array:eval()
    end
    for index = 1, returned.n do
      if core.class_of(returned[index]) == "array" then
        returned[index]:eval()
      end
    end
    local commands = profile:take()
    local wall = core.clock() - start
    return busy_time(commands) or check.fail "the function gave the device nothing to do", wall
  end)
end

---@param sorted number[]
---@param fraction number
---@return number
local function quantile(sorted, fraction)
  local place = 1 + (#sorted - 1) * fraction
  local below = math.floor(place)
  return sorted[below] + (place - below) * (sorted[math.ceil(place)] - sorted[below])
end

local Timing = {}

---@param timing clua.Timing
---@return string
function Timing.__tostring(timing)
  local parts = {
    ("%s +- %s on the device"):format(units.seconds(timing.seconds), units.seconds(timing.spread)),
    units.seconds(timing.wall) .. " in all",
  }
  parts[#parts + 1] = timing.gbps and units.bytes(timing.gbps * 1e9) .. "/s"
  parts[#parts + 1] = timing.gflops and units.flops(timing.gflops * 1e9)
  return ("%s (%d runs)"):format(table.concat(parts, ", "), timing.runs)
end

---@param action function
---@param options? clua.BenchOptions
---@return clua.Timing
function bench.bench(action, options)
  check.value(action, "function", "what to time")
  options = options or {}
  if options.runs and options.seconds then
    check.fail "cl.bench takes `runs` or `seconds`, but not both"
  end
  for name, value in pairs(options) do
    if value ~= value or value < (name == "runs" and 1 or 0) or value == math.huge then
      check.fail("option %s is out of range: %s", name, value)
    end
  end
  local device, walls = {}, {}
  bench.with_timer(function(time)
    for _ = 1, options.warmup or 2 do
      time(action)
    end
    local deadline = core.clock() + (options.seconds or 0.2)
    repeat
      device[#device + 1], walls[#walls + 1] = time(action)
      local is_enough = #device >= FEWEST_RUNS and core.clock() > deadline or #device >= MOST_RUNS
    until options.runs and #device >= options.runs or not options.runs and is_enough
  end)
  table.sort(device)
  table.sort(walls)
  local median = quantile(device, 0.5)
  return setmetatable({
    seconds = median,
    spread = (quantile(device, 0.75) - quantile(device, 0.25)) / 2,
    min = device[1],
    max = device[#device],
    wall = quantile(walls, 0.5),
    runs = #device,
    gbps = options.bytes and options.bytes / median / 1e9,
    gflops = options.flops and options.flops / median / 1e9,
  }, Timing)
end

return bench
