-- Counts bytes. Each group counts in local memory, where atomics are cheap, and then adds its counts
-- to the total.
local cl = require "clua"

local histogram = cl.kernel(function(counts, bytes)
  local own = cl.local_memory(256, "uint")
  for bin = cl.local_id(1), 256, cl.local_size(1) do
    own[bin] = 0
  end
  cl.barrier "local"
  for i = cl.global_id(1), #bytes, cl.global_size(1) do
    cl.atomic_inc(own, bytes[i] + 1)
  end
  cl.barrier "local"
  for bin = cl.local_id(1), 256, cl.local_size(1) do
    cl.atomic_add(counts, bin, own[bin])
  end
end)

local counts = cl.zeros(256, "uint")
histogram({ 256, group = 64 }, counts, cl.frombytes(("abracadabra"):rep(1000), "uchar"))
for bin, count in ipairs(counts) do
  if count > 0 then
    print(string.char(bin - 1), count)
  end
end

return histogram
