-- A sanitized launch, with its copies and the kernel's own run, beside a plain one and beside Oclgrind.
local cl = require "clua"
local core = require "clua.core"
local coverage = require "clua.coverage"
local files = require "clua.files"
local harness = require "bench.harness"
local workloads = require "bench.sanitized"

local SIDES = harness.is_gpu and { 512, 1024, 4096 } or { 512, 1024 }
local MOST_SLOWDOWN = harness.is_gpu and 20 or 10
local OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
local CLUA = ("'%s/clua'"):format(harness.build)

local function time_sanitized(launch)
  local before = cl.stats().sanitized
  core.checked(true)
  core.sanitizes(true)
  local owned_signals = core.owns_signals(true)
  local seconds = harness.time(launch)
  core.checked(false)
  core.sanitizes(false)
  core.owns_signals(owned_signals)
  assert(cl.stats().sanitized > before, "the launch was not sanitized")
  return seconds
end

-- A kernel keeps the twin of its first launch. The two take turns, as the difference is small.
local function compare_coverage(name, launch, fresh_launch)
  local with, without = {}, {}
  for round = 1, 5 do
    coverage.is_on = true
    with[round] = time_sanitized(fresh_launch)
    coverage.is_on = false
    without[round] = time_sanitized(launch)
  end
  local label = name .. ", with coverage"
  harness.compare(label, harness.median(with), "without", harness.median(without), 1 / 1.3)
end

local simulated = {}
if core.stat(OCLGRIND) then
  local settings = "OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 OCLGRIND_LOG=/dev/null"
    .. " OCLGRIND_BUILD_OPTIONS='-cl-opt-disable -Dalways_inline='"
  simulated = harness.read_times(
    ("OCL_ICD_VENDORS=%s CLUA_DEVICE=oclgrind %s %s bench/peers/oclgrind.lua %d"):format(
      OCLGRIND,
      settings,
      CLUA,
      SIDES[1]
    )
  )
end

for _, side in ipairs(SIDES) do
  local product = 1
  for _, workload in ipairs(workloads) do
    local launch, name = workload.prepare(side), ("%s, %d^2"):format(workload.name, side)
    local plain, sanitized = harness.time(launch), time_sanitized(launch)
    product = product * harness.compare(name, sanitized, "plain", plain)
    if side == SIDES[1] and simulated[workload.name] then
      harness.compare(name, sanitized, "Oclgrind", simulated[workload.name], 300)
    end
    if side == SIDES[1] then
      compare_coverage(name, launch, workload.prepare(side))
    end
    collectgarbage()
  end
  local mean = product ^ (1 / #workloads)
  harness.verdict(
    ("geometric mean, %d^2"):format(side),
    ("%.1f times a plain launch"):format(1 / mean),
    mean,
    1 / MOST_SLOWDOWN
  )
end

-- The peak of a process's memory over one launch, which on a CPU is also the device's.
local PEAK = [[
local function peak()
  return 1024 * io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)"
end
local step = cl.program("kernel void step(global %s *x) { x[get_global_id(0)] += 1; }"):kernel "step"
step(1 << 16, cl.zeros(1 << 16, "%s"))
local before, x = peak(), cl.zeros(%d, "%s"):eval()
step(#x, x)
print("peak " .. (peak() - before))
]]
local BYTES = 64 << 20
for type, size in pairs(harness.is_gpu and {} or { uchar = 1, float = 4 }) do
  local path = os.tmpname()
  assert(
    files.replace(path, 'cl = require "clua"\n' .. PEAK:format(type, type, BYTES // size, type))
  )
  local times = harness.read_times(("%s --sanitize '%s'"):format(CLUA, path)).peak / BYTES
  os.remove(path)
  harness.verdict(
    "memory, " .. type .. " in place",
    ("%.1f times the argument"):format(times),
    1 / times,
    1 / 12
  )
end
