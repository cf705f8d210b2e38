-- matmul and the FFT, beside their libraries called from C, and beside NumPy or CuPy.
local cl = require "clua"
local harness = require "bench.harness"

local side, length = table.unpack(harness.is_gpu and { 4096, 1 << 24 } or { 1024, 1 << 20 })
local from_c = harness.baseline("libraries", side, length)
local peer = harness.peer("libraries", side, length)

local function measure(name, library, work)
  local ours = harness.time(work)
  harness.compare(name, ours, library .. " from C", from_c[name], 1 / 1.05)
  harness.compare(name, ours, harness.is_gpu and "CuPy" or "NumPy", peer[name])
end

local function multiplies(a, b)
  assert(cl.matmul(a, b):eq(a.shape[#a.shape]):all())
  return function()
    cl.matmul(a, b)
  end
end

local function transforms(name, signal)
  assert(math.abs(cl[name](signal):abs():max() / signal.size - 1) < 1e-5)
  return function()
    cl[name](signal)
  end
end

local matrix, small = cl.ones({ side, side }, "float"), cl.ones({ 101, 101 }, "float")
local batch = cl.ones({ side // 8, 64, 64 }, "float")
measure("matmul", "CLBlast", multiplies(matrix, matrix))
measure("matmul of 101", "CLBlast", multiplies(small, small))
measure("matmul of a batch", "CLBlast", multiplies(batch, batch))
measure("matmul of a vector", "CLBlast", multiplies(matrix, matrix[1]))
measure("fft", "VkFFT", transforms("fft", cl.ones(length, "cfloat")))
measure("fft of 100003", "VkFFT", transforms("fft", cl.ones(100003, "cfloat")))
measure("fft of a square", "VkFFT", transforms("fft", cl.ones({ side, side }, "cfloat")))
measure("rfft of a square", "VkFFT", transforms("rfft", matrix))
