import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
from timing import DEVICE_TYPE, opencl_queue, report

queue = opencl_queue()
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
saxpy = cl.Program(
    queue.context,
    """kernel void saxpy(int n, float k, global const float *x, global float *y) {
         int i = get_global_id(0); if (i < n) y[i] += k * x[i]; }""",
).build().saxpy
saxpy.set_scalar_arg_dtypes([np.int32, np.float32, None, None])
x, y = (cla.zeros(queue, 64, np.float32).data for _ in range(2))


def launches():
    for i in range(20000):
        saxpy(queue, (64,), None, 64, i, x, y)


report("launch", launches, queue.finish, per=20000)

numbers = [i * 0.5 for i in range(1000000)]
report("table", lambda: cla.to_device(queue, np.array(numbers, np.float32), allocator=pool).get().tolist())

expected = np.array(numbers, np.float32)
actual = expected * np.float32(1.000001)
report("all_close", lambda: np.testing.assert_allclose(actual, expected, rtol=1e-5))

if DEVICE_TYPE == "gpu":
    host = np.ones(1 << 27, np.float32)
    report("upload", lambda: cla.to_device(queue, host, allocator=pool), queue.finish)
    report("download", cla.to_device(queue, host, allocator=pool).get)
