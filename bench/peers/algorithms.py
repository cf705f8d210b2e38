"""The workloads of bench/suites/algorithms.lua. The second argument is their size."""

import math
import sys

import numpy
from timing import DEVICE_TYPE, opencl_queue, report

SIZE = int(sys.argv[2])


def scattered(array, indices):
    result = array.copy()
    result[indices] = array
    return result


def time_arrays(xp, label, finish):
    random, side, part = xp.random.default_rng(1), math.isqrt(SIZE), SIZE // 4 + 3
    a = random.random(SIZE, dtype=xp.float32)
    square, thin = a.reshape(side, side), a[: SIZE // 12 * 3].reshape(-1, 3)
    floats, indices = a[:part], random.integers(0, part, part, dtype=xp.int32)
    octets, doubles, mask = indices.astype(xp.uint8), random.standard_normal(part), floats < 0.5
    workloads = {
        "cumsum": a.cumsum,
        "uniform": lambda: random.random(SIZE, dtype=xp.float32),
        "sort": lambda: xp.sort(a),
        "cumsum of rows": lambda: square.cumsum(1),
        "cumsum of columns": lambda: square.cumsum(0),
        "cumsum of n x 3 rows": lambda: thin.cumsum(1),
        "cumsum of n x 3 columns": lambda: thin.cumsum(0),
        "cumsum of 1001": a[:1001].cumsum,
        "normal": lambda: random.standard_normal(SIZE, dtype=xp.float32),
        "integers": lambda: random.integers(1, 7, SIZE, dtype=xp.int32),
        "sort of int": lambda: xp.sort(indices),
        "sort of uchar": lambda: xp.sort(octets, kind="stable"),
        "sort of double": lambda: xp.sort(doubles),
        "sort of 1001": lambda: xp.sort(a[:1001]),
        "sort of 100003": lambda: xp.sort(a[:100003]),
        "sort of rows of 100": lambda: xp.sort(a[: part // 100 * 100].reshape(-1, 100)),
        "argsort": lambda: xp.argsort(floats),
        "take": lambda: floats.take(indices),
        "scatter": lambda: scattered(floats, indices),
        "select": lambda: floats[mask],
        "histogram": lambda: xp.histogram(floats, 256, (0, 1)),
    }
    for name, work in workloads.items():
        report(f"{name} {label}", work, finish)


def time_pyopencl():
    from pyopencl import algorithm, array, clrandom, tools

    queue = opencl_queue()
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    generator = clrandom.PhiloxGenerator(queue.context, seed=1)

    def uniform():
        return generator.uniform(queue, SIZE, numpy.float32, allocator=pool)

    a = uniform()
    # Its radix sort takes integer keys. Positive floats are in the order of their bits.
    sorter = algorithm.RadixSort(queue.context, "float *a", "as_uint(a[i])", ["a"])
    report("cumsum PyOpenCL", lambda: array.cumsum(a), queue.finish)
    report("uniform PyOpenCL", uniform, queue.finish)
    report("sort PyOpenCL", lambda: sorter(a, allocator=pool), queue.finish)


if DEVICE_TYPE == "gpu":
    import cupy

    time_arrays(cupy, "CuPy", cupy.cuda.Device().synchronize)
else:
    time_arrays(numpy, "NumPy", lambda: None)
time_pyopencl()
