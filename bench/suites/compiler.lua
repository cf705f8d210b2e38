-- Kernels written in Lua beside the same kernels in OpenCL C, and what calling and translating cost.
local cl = require "clua"
local clock = require("clua.core").clock
local harness = require "bench.harness"

local program = cl.program { files = { "bench/suites/compiler.cl" } }
local scale = harness.is_gpu and 8 or 1

local function example(name)
  local quiet = setmetatable({ print = function() end }, { __index = _G })
  return assert(loadfile(("examples/lua_%s.lua"):format(name), "t", quiet))()
end

-- Taking turns, so that a change in the machine's load meets both.
local function compare(name, ours, other_name, theirs, target, calls)
  local times = { math.huge, math.huge }
  for _ = 1, 3 do
    times = { math.min(times[1], harness.time(ours)), math.min(times[2], harness.time(theirs)) }
  end
  harness.compare(name, times[1] / (calls or 1), other_name, times[2] / (calls or 1), target)
end

-- Each of the two writes to the array that it is given.
local function race(name, model, in_lua, in_c, tolerance)
  local ours, theirs = cl.zeros_like(model), cl.zeros_like(model)
  in_lua(ours)
  in_c(theirs)
  assert(cl.allclose(theirs, ours, tolerance))
  compare(
    name,
    function()
      in_lua(ours)
    end,
    "OpenCL C",
    function()
      in_c(ours)
    end,
    1 / 1.1
  )
end

local mandelbrot = example "mandelbrot"
for _, side in ipairs { 256 * scale, 600 * scale } do
  local range, step = { side, side, group = { 8, 8 } }, 2.5 / side
  local ours, theirs = cl.zeros({ side, side }, "int"), cl.zeros({ side, side }, "int")
  local function in_lua()
    mandelbrot(range, ours, -2.0, -1.25, step, 256)
  end
  local function in_c()
    program.mandelbrot(range, theirs, -2.0, -1.25, step, 256)
  end
  in_lua()
  in_c()
  assert(ours:ne(theirs):mean() < 0.01) -- rounding moves a few points on the edge
  compare(("mandelbrot %d^2"):format(side), in_lua, "OpenCL C", in_c, 1 / 1.1)
end

local nbody = example "nbody"
for _, count in ipairs { 1024 * scale, 3008 * scale * (harness.is_gpu and 3 or 1) } do
  local bodies = cl.random(1):uniform({ 4 * count }, "float"):view "float4"
  local velocities = { cl.zeros(count, "float3"), cl.zeros(count, "float3") }
  race(("n-body %d"):format(count), bodies, function(moved)
    nbody({ count, group = 64 }, moved, velocities[1], bodies, 1e-3)
  end, function(moved)
    program.nbody({ count, group = 64 }, moved, velocities[2], bodies, 1e-3, count)
  end, { atol = 1e-4 })
end

local matmul = example "matmul"
for _, side in ipairs { 256 * scale, 375 * scale } do
  local a, b =
    cl.random(2):uniform({ side, side }, "float"), cl.random(3):uniform({ side, side }, "float")
  local covered = (side + 15) // 16 * 16
  local range = { covered, covered, group = { 16, 16 } }
  race(("tiled product %d^2"):format(side), a, function(c)
    matmul(range, c, a, b)
  end, function(c)
    program.matmul(range, c, a, b, side, side, side)
  end)
end

local histogram = example "histogram"
for _, count in ipairs { (1 << 20) * scale ^ 2 // 1 | 0, 5000003 * scale ^ 2 // 1 | 0 } do
  local bytes = cl.random(4):uniform({ count }, "float")
  bytes = (bytes * 256):astype("uchar"):eval()
  local range = harness.is_gpu and { 256 * 1056, group = 256 } or { 64, group = 8 }
  race(("histogram %d"):format(count), cl.zeros(256, "uint"), function(counts)
    histogram(range, counts, bytes)
  end, function(counts)
    program.histogram(range, counts, bytes, count)
  end)
end

local CALLS = 20000
local function repeated(callable, ...)
  local a, b, c, d = ...
  return select("#", ...) == 4
      and function()
        for _ = 1, CALLS do
          callable(a, b, c, d)
        end
      end
    or function()
      for _ = 1, CALLS do
        callable(a, b):eval()
      end
    end
end

local a, out = cl.ones(64, "float"), cl.zeros(64, "float")
local scaled = cl.kernel(function(result, values, k)
  local i = cl.global_id(1)
  result[i] = values[i] * k
end)
local hand_written = repeated(program.scale, 64, out, a, 2.5)
compare(
  "warm kernel call",
  repeated(scaled, 64, out, a, 2.5),
  "OpenCL C",
  hand_written,
  1 / 1.5,
  CALLS
)
local times = cl.ufunc(function(x, k)
  return x * k
end)
compare("warm ufunc call", repeated(times, a, 2.5), "OpenCL C", hand_written, 1 / 1.5, CALLS)

local large = cl.random(5):uniform({ (1 << 22) * scale ^ 2 // 1 | 0 }, "float"):eval()
local result = cl.zeros_like(large)
local wave = cl.ufunc(function(x)
  return math.exp(-x * x) * math.sin(x) + math.sqrt(x)
end)
assert(cl.allclose(cl.exp(-large * large) * cl.sin(large) + cl.sqrt(large), wave(large)))
compare(
  "ufunc of math calls",
  function()
    result:assign(wave(large))
  end,
  "array operators",
  function()
    result:assign(cl.exp(-large * large) * cl.sin(large) + cl.sqrt(large))
  end
)

-- A constant that no cache has seen makes each build a real one.
local function hundred_lines(constant)
  local lines =
    { "local cl = ...\nreturn function(out, a, n)\nlocal i, s, m = cl.global_id(1), 0, 0" }
  for part = 1, 12 do
    lines[#lines + 1] = ([[
      for j = %d, n do
        local v = a[(i + j) %% #a + 1] * %d.5
        if v > s and j %% 3 ~= 0 then
          s, m = s + math.sqrt(v), m + 1
        else
          s = s - math.min(v, 1.0) / j
        end
      end]]):format(part, part)
  end
  return table.concat(lines, "\n") .. ("\nout[i] = s + m * %.3f\nend"):format(constant)
end

local translating, building = {}, {}
for run = 1, 5 do
  local closure = assert(load(hundred_lines(clock() % 1000)))(cl)
  local start = clock()
  local text = cl.kernel(closure):source(out, a, 10)
  translating[run], start = clock() - start, clock()
  cl.program(text)
  building[run] = clock() - start
end
harness.compare(
  "translating 100 lines",
  harness.median(translating),
  "driver's build",
  harness.median(building),
  10
)
