"""The workloads of bench/suites/libraries.lua. The further arguments are their side and length."""

import sys

from timing import DEVICE_TYPE, report

if DEVICE_TYPE == "gpu":
    import cupy as xp

    finish = xp.cuda.Device().synchronize
else:
    import numpy as xp

    def finish():
        pass


side, length = map(int, sys.argv[2:])
matrix, small = xp.ones((side, side), xp.float32), xp.ones((101, 101), xp.float32)
batch = xp.ones((side // 8, 64, 64), xp.float32)
signal, square = xp.ones(length, xp.complex64), xp.ones((side, side), xp.complex64)
workloads = {
    "matmul": lambda: matrix @ matrix,
    "matmul of 101": lambda: small @ small,
    "matmul of a batch": lambda: batch @ batch,
    "matmul of a vector": lambda: matrix @ matrix[0],
    "fft": lambda: xp.fft.fft(signal),
    "fft of 100003": lambda: xp.fft.fft(signal[:100003]),
    "fft of a square": lambda: xp.fft.fft2(square),
    "rfft of a square": lambda: xp.fft.rfft2(matrix),
}
for name, work in workloads.items():
    report(name, work, finish)
