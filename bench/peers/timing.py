"""What every peer script needs.

Each takes the device's type, "cpu" or "gpu", as its first argument, and prints a line
"NAME SECONDS" for each workload.
"""

import statistics
import sys
import time
import warnings

DEVICE_TYPE = sys.argv[1]
warnings.simplefilter("ignore")  # PyOpenCL warns about every line that a compiler prints


def opencl_queue():
    import pyopencl as cl

    wanted = cl.device_type.CPU if DEVICE_TYPE == "cpu" else cl.device_type.GPU
    devices = [d for p in cl.get_platforms() for d in p.get_devices() if d.type & wanted]
    return cl.CommandQueue(cl.Context(devices[:1]))


def report(name, work, finish=lambda: None, per=1):
    """Prints the median time of `work` and `finish`, by the rules of bench/harness.lua."""
    times, spent = [], 0
    while len(times) < 5 or (len(times) < 103 and spent < 0.25):
        start = time.perf_counter()
        work()
        finish()
        times.append(time.perf_counter() - start)
        spent += times[-1] if len(times) > 2 else 0
    print(name, statistics.median(times[2:]) / per, flush=True)
