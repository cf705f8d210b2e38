-- Launching kernels, and moving and checking data.
local cl = require "clua"
local harness = require "bench.harness"
local compare, time = harness.compare, harness.time

local peer = harness.peer "running"

local saxpy =
  cl.program([[kernel void saxpy(int n, float k, global const float *x, global float *y) {
  int i = get_global_id(0); if (i < n) y[i] += k * x[i]; }]]).saxpy
local x, y = cl.ones(64), cl.zeros(64)
saxpy(64, 64, 2, x, y)
assert(y[64] == 2)
local launch = time(function()
  for i = 1, 20000 do
    saxpy(64, 64, i, x, y)
  end
end) / 20000
compare("launch with 4 arguments", launch, "C", harness.baseline("launch").launch, 1 / 1.15)
compare("launch with 4 arguments", launch, "PyOpenCL, typed", peer.launch)

local function process(format, ...)
  local command = "exec " .. format:format(...) .. " >/dev/null"
  return time(function()
    assert(os.execute(command))
  end)
end
compare(
  "whole process",
  process("'%s/clua' --device %s examples/sum.lua", harness.build, harness.device_type),
  "PyOpenCL",
  process("'%s' bench/peers/whole_process.py %s", harness.python, harness.device_type),
  not harness.is_gpu and 5 or nil
)

local COUNT, numbers = 1000000, {}
for i = 1, COUNT do
  numbers[i] = i * 0.5
end
assert(cl.array(numbers):totable()[COUNT] == COUNT / 2)
-- A kernel that may write makes the host's copy stale, so the data really travels.
local touch = cl.program("kernel void touch(global float *x) {}").touch
compare(
  "table to device and back",
  time(function()
    local array = cl.array(numbers)
    touch(1, array)
    array:totable()
  end),
  "PyOpenCL",
  peer.table,
  2
)

local expected = cl.array(numbers)
local actual = expected * 1.000001
compare(
  "all_close",
  time(function()
    touch(1, actual)
    assert(cl.allclose(expected, actual))
  end),
  "NumPy",
  peer.all_close,
  5
)

compare("a[i], read", time(function()
  touch(1, expected)
  local total = 0
  for i = 1, COUNT do
    total = total + expected[i]
  end
  assert(total == COUNT * (COUNT + 1) / 4)
end) / COUNT, "limit", 100e-9, 1)
compare("a[i], written", time(function()
  for i = 1, COUNT do
    actual[i] = i
  end
  touch(1, actual)
end) / COUNT, "limit", 100e-9, 1)

if harness.is_gpu then
  local bytes = cl.ones(1 << 27):bytes()
  local large = cl.frombytes(bytes, "float")
  assert(large[-1] == 1)
  compare(
    "upload of 512 MiB",
    time(function()
      cl.frombytes(bytes, "float")
    end),
    "PyOpenCL",
    peer.upload,
    2
  )
  compare(
    "download of 512 MiB, bytes()",
    time(function()
      touch(1, large)
      large:bytes()
    end),
    "PyOpenCL",
    peer.download,
    2
  )
  compare(
    "download of 512 MiB, map()",
    time(function()
      touch(1, large)
      large:map({ access = "read_only" }):close()
    end),
    "PyOpenCL",
    peer.download,
    2
  )
end
