-- Kernels written in Lua beside the same kernels in OpenCL C, and what calling and translating cost.
local cl = require "clua"
local core = require "clua.core"
local harness = require "bench.harness"

local clock = cl.clock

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

-- `launch` takes a kernel from Lua, and `in_c` runs its twin.
local function compare_both(name, kernel, launch, in_c)
  local unchecked = cl.kernel(core.compiled_definition(kernel).closure, { unchecked = true })
  for _, form in ipairs { { name, kernel, 0.8 }, { name .. ", unchecked", unchecked, 0.91 } } do
    compare(form[1], function()
      launch(form[2])
    end, "OpenCL C", in_c, form[3])
  end
end

-- Each of the two writes to the array that it is given.
local function race(name, kernel, model, in_lua, in_c, tolerance)
  local ours, theirs = cl.zeros_like(model), cl.zeros_like(model)
  in_lua(kernel, ours)
  in_c(theirs)
  assert(cl.allclose(theirs, ours, tolerance))
  compare_both(name, kernel, function(form)
    in_lua(form, ours)
  end, function()
    in_c(ours)
  end)
end

local mandelbrot = example "mandelbrot"
for _, side in ipairs { 256 * scale, 600 * scale } do
  local range, step = { side, side, group = { 8, 8 } }, 2.5 / side
  local ours, theirs = cl.zeros({ side, side }, "int"), cl.zeros({ side, side }, "int")
  local function in_lua(kernel)
    kernel(range, ours, -2.0, -1.25, step, 256)
  end
  local function in_c()
    program.mandelbrot(range, theirs, -2.0, -1.25, step, 256)
  end
  in_lua(mandelbrot)
  in_c()
  assert(ours:ne(theirs):mean() < 0.01) -- rounding moves a few points on the edge
  compare_both(("mandelbrot %d^2"):format(side), mandelbrot, in_lua, in_c)
end

local nbody = example "nbody"
for _, count in ipairs { 1024 * scale, 3008 * scale * (harness.is_gpu and 3 or 1) } do
  local bodies = cl.random(1):uniform({ 4 * count }, "float"):view "float4"
  local velocities = { cl.zeros(count, "float3"), cl.zeros(count, "float3") }
  race(("n-body %d"):format(count), nbody, bodies, function(kernel, moved)
    kernel({ count, group = 64 }, moved, velocities[1], bodies, 1e-3)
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
  race(("tiled product %d^2"):format(side), matmul, a, function(kernel, c)
    kernel(range, c, a, b)
  end, function(c)
    program.matmul(range, c, a, b, side, side, side)
  end)
end

local histogram = example "histogram"
for _, count in ipairs { (1 << 20) * scale ^ 2 // 1 | 0, 5000003 * scale ^ 2 // 1 | 0 } do
  local bytes = cl.random(4):uniform({ count }, "float")
  bytes = (bytes * 256):astype("uchar"):eval()
  local range = harness.is_gpu and { 256 * 1056, group = 256 } or { 64, group = 8 }
  race(("histogram %d"):format(count), histogram, cl.zeros(256, "uint"), function(kernel, counts)
    kernel(range, counts, bytes)
  end, function(counts)
    program.histogram(range, counts, bytes, count)
  end)
end

local stencil = cl.kernel(function(out, m)
  local x, y = cl.global_id(1), cl.global_id(2)
  local left, right = math.max(x - 1, 1), math.min(x + 1, m.shape[2])
  out[y][x] = m[y][left] + m[y][right] + m[math.max(y - 1, 1)][x] + m[math.min(y + 1, #m)][x]
end)

-- The indices of these three, or their sums, come from memory, so their checks stay.
local sparse_product = cl.kernel(function(out, starts, columns, values, x)
  local row, sum = cl.global_id(1), 0.0
  for at = starts[row], starts[row + 1] - 1 do
    sum = sum + values[at] * x[columns[at]]
  end
  out[row] = sum
end)
local gather = cl.kernel(function(out, values, indices)
  local i = cl.global_id(1)
  out[i] = values[indices[i]]
end)
local add_integers = cl.kernel(function(out, a, b)
  local i = cl.global_id(1)
  out[i] = a[i] + b[i]
end)

for _, side in ipairs { 512 * scale, 2000 * (harness.is_gpu and 5 or 1) } do
  local count, random = side * side, cl.random(6)
  local values, indices = random:uniform(count, "float"), random:integers(count, 1, side)
  local grid, rows = values:reshape { side, side }, count // 16
  local starts = cl.arange(1, count + 2, 16)
  race(("stencil %d^2"):format(side), stencil, grid, function(kernel, out)
    kernel({ side, side }, out, grid)
  end, function(out)
    program.stencil({ side, side }, out, grid, side, side)
  end)
  race(("sparse product %d"):format(count), sparse_product, cl.empty(rows), function(kernel, out)
    kernel(rows, out, starts, indices, values, values)
  end, function(out)
    program.sparse_product(rows, out, starts, indices, values, values)
  end)
  race(("gather %d"):format(count), gather, values, function(kernel, out)
    kernel(count, out, values, indices)
  end, function(out)
    program.gather(count, out, values, indices)
  end)
  race(("integer sum %d"):format(count), add_integers, indices, function(kernel, out)
    kernel(count, out, indices, indices)
  end, function(out)
    program.add_integers(count, out, indices, indices)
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
