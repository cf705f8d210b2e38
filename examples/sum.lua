-- Adds up 50,000 floats through raw buffers: one that the kernel may only read, and one that it may
-- only write.
local cl = require "clua"

local COUNT, GROUP, GROUPS = 50000, 32, 32

local program = cl.program [[
kernel void sum(global const float *values, int count, global float *sums, local float *shared) {
    int self = get_local_id(0);
    float total = 0;
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) total += values[i];
    shared[self] = total;
    for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (self < distance) shared[self] += shared[self + distance];
    }
    if (self == 0) sums[get_group_id(0)] = shared[0];
}]]

local values = cl.buffer(cl.arange(1, COUNT + 1, "float"):bytes(), { access = "read_only" })
local sums = cl.buffer(4 * GROUPS, { access = "write_only" })
program.sum({ GROUP * GROUPS, group = GROUP }, values, COUNT, sums, cl.local_memory(GROUP))

local total = 0
for _, sum in ipairs(sums:view "float") do
  total = total + sum
end
assert(cl.allclose(COUNT * (COUNT + 1) / 2, total, { rtol = 1e-6 }))
print(("1 + 2 + ... + %d = %.0f"):format(COUNT, total))
