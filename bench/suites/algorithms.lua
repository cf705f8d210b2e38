-- Scans, random numbers, sorting and indexing, beside NumPy or CuPy, and PyOpenCL.
local cl = require "clua"
local harness = require "bench.harness"

local size = harness.is_gpu and 1 << 28 or 1 << 24
local side = math.tointeger(math.sqrt(size))
local peers = harness.peer("algorithms", size)
local library = harness.is_gpu and "CuPy" or "NumPy"

-- Compares with each peer that has the workload. The target is for `against`, or else the fastest.
local function measure(name, work, target, against)
  local ours = harness.time(work)
  local array_time, opencl_time = peers[name .. " " .. library], peers[name .. " PyOpenCL"]
  against = against or opencl_time and opencl_time < array_time and "PyOpenCL" or library
  for _, peer in ipairs { library, opencl_time and "PyOpenCL" } do
    harness.compare(name, ours, peer, peers[name .. " " .. peer], peer == against and target or nil)
  end
end

local function sorts(array)
  local sorted <close> = array:sort()
  assert(sorted[{ { 1, -2 } }]:le(sorted[{ { 2, -1 } }]):all() and sorted[-1] == array:max())
  return function()
    array:sort()
  end
end

local function sums(array, axis)
  local total, last = array:sum(axis), { {}, {} }
  last[axis or 1] = -1
  assert(
    axis and cl.allclose(total, array:cumsum(axis)[last], { rtol = 1e-4 })
      or not axis and math.abs(array:cumsum()[-1] / total - 1) < 1e-5
  )
  return function()
    array:cumsum(axis)
  end
end

local random = cl.random(1)
local a = random:uniform(size, "float")
assert(math.abs(a:mean() - 0.5) < 1e-3)

measure("cumsum", sums(a), harness.is_gpu and 1.6 or 5)
measure("uniform", function()
  random:uniform(size, "float")
end, 3)
measure("sort", sorts(a), harness.is_gpu and 8 or 10, "PyOpenCL")

measure("cumsum of rows", sums(a:reshape { side, side }, 2))
measure("cumsum of columns", sums(a:reshape { side, side }, 1))
local thin = a[{ { 1, size // 12 * 3 } }]
measure("cumsum of n x 3 rows", sums(thin:reshape { -1, 3 }, 2))
measure("cumsum of n x 3 columns", sums(thin:reshape { -1, 3 }, 1))
measure("cumsum of 1001", sums(random:uniform(1001, "float")))
measure("normal", function()
  random:normal(size, "float")
end)
measure("integers", function()
  random:integers(size, 1, 6)
end)

local part = size // 4 + 3
local floats, indices = a[{ { 1, part } }], random:integers(part, 1, part)
local mask = floats:lt(0.5):eval()
measure("sort of int", sorts(indices))
measure("sort of uchar", sorts(random:integers(part, 0, 255, "uchar"):eval()))
measure("sort of double", sorts(random:normal(part, "double")))
measure("sort of 1001", sorts(random:uniform(1001, "float")))
measure("sort of 100003", sorts(random:uniform(100003, "float")))
measure("sort of rows of 100", function()
  a[{ { 1, part // 100 * 100 } }]:reshape({ -1, 100 }):sort()
end)
measure("argsort", function()
  floats:argsort():eval()
end)
measure("take", function()
  floats:take(indices)
end)
measure("scatter", function()
  floats:scatter(indices, floats)
end)
measure("select", function()
  floats:select(mask)
end)
measure("histogram", function()
  floats:histogram(256, { range = { 0, 1 } })
end)
