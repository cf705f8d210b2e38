"""The job of examples/sum.lua. It is timed from outside."""

import numpy as np
import pyopencl as cl
from timing import opencl_queue

queue = opencl_queue()
context = queue.context
program = cl.Program(
    context,
    """kernel void sum(global const float *values, int count, global float *sums, local float *shared) {
         int self = get_local_id(0);
         float total = 0;
         for (int i = get_global_id(0); i < count; i += get_global_size(0)) total += values[i];
         shared[self] = total;
         for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
           barrier(CLK_LOCAL_MEM_FENCE);
           if (self < distance) shared[self] += shared[self + distance];
         }
         if (self == 0) sums[get_group_id(0)] = shared[0];
       }""",
).build()
flags = cl.mem_flags
values = cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=np.arange(1, 50001, dtype=np.float32))
sums, result = cl.Buffer(context, flags.WRITE_ONLY, 64), np.empty(16, np.float32)
program.sum(queue, (1024,), (64,), values, np.int32(50000), sums, cl.LocalMemory(256))
cl.enqueue_copy(queue, result, sums)
assert abs(result.sum(dtype=np.float64) / 1250025000 - 1) < 1e-6
