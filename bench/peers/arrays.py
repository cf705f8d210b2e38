"""Arguments after the device: cases such as float:4096:4096:add,sum or float:256:256:heat.

Prints "CASE ROW/PEER SECONDS", with CASE counted from 1.
"""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.clmath as clmath
import pyopencl.tools
from timing import DEVICE_TYPE, opencl_queue, report

TYPES = {"float": np.float32, "double": np.float64, "int": np.int32, "uchar": np.uint8}
EXPRESSIONS = {
    "add": "a + b",
    "expr": "a*b + c*d - 1",
    "math": "exp(-a*a)*sin(b) + sqrt(c)",
    "shifted": "after + before",
    "broadcast": "m + row",
    "transposed": "m + turned",
    "sum": "a.sum()",
    "dist2": "((a-b)*(a-b)).sum()",
    "row_sums": "m.sum(axis=1)",
    "column_sums": "m.sum(axis=0)",
    "small": "a*b + a - 1",
}
NUMEXPR = {"sum": "sum(a)", "dist2": "sum((a-b)*(a-b))", "row_sums": "sum(m, axis=1)", "column_sums": "sum(m, axis=0)"}
# PyOpenCL refuses to broadcast, has no sums along an axis, and adds a transpose wrongly.
PYOPENCL = {"sum": "cla.sum(a).get()", "dist2": "cla.sum((a-b)*(a-b)).get()"}
PYOPENCL.update({name: EXPRESSIONS[name] for name in ("add", "expr", "math", "shifted", "small")})
HEAT_STEPS = 1000


def variables(arrays, rows, columns, library):
    a, b, c, d = arrays
    m = a.reshape(rows, columns)
    names = dict(a=a, b=b, c=c, d=d, m=m, after=a[1:], before=a[:-1], row=b[:columns], cla=cla)
    names.update(turned=a.reshape(columns, rows).T, exp=library.exp, sin=library.sin, sqrt=library.sqrt)
    return names


def heat(plate):
    for _ in range(HEAT_STEPS):
        centre = plate[1:-1, 1:-1]
        around = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
        centre[...] = centre + 0.24 * (around - 4 * centre)


def measure(label, source, names, finish, repeats):
    code = compile(f"for _ in range({repeats}): {source}", label, "exec")
    report(label, lambda: exec(code, names), finish, per=repeats)


def run_case(number, type_name, rows, columns, workloads):
    dtype, size = TYPES[type_name], rows * columns
    seed = (np.random.default_rng(1).random(min(size, 1 << 22)) * (1 if type_name in ("float", "double") else 10)).astype(dtype)
    arrays = [xp.resize(xp.asarray(seed), size) for _ in range(4)]
    names = variables(arrays, rows, columns, xp)
    repeats = max(1, min(2000, 2000000 // size))
    for name in workloads:
        label = f"{number} {name}/"
        if name == "heat":
            report(label + XP_NAME, lambda: heat(names["m"]), finish, per=HEAT_STEPS)
            continue
        on_host = ".item()" if name in ("sum", "dist2") else ""
        measure(label + XP_NAME, EXPRESSIONS[name] + on_host, names, finish, repeats)
        if DEVICE_TYPE == "cpu" and type_name != "uchar":
            source = NUMEXPR.get(name, EXPRESSIONS[name])
            measure(label + "numexpr", f"evaluate({source!r})", dict(names, evaluate=numexpr.evaluate), finish, repeats)
    # On a CPU it is far behind the others, so only the first case spends time on it.
    if DEVICE_TYPE == "gpu" or number == 1 or size < 10000:
        arrays = [cla.empty(queue, size, dtype, allocator=pool).fill(1) for _ in range(4)]
        names = variables(arrays, rows, columns, clmath)
        refused = {"expr", "dist2"} if type_name == "uchar" else set()  # it cannot subtract them
        for name in (PYOPENCL.keys() & workloads) - refused:
            measure(f"{number} {name}/PyOpenCL", PYOPENCL[name], names, queue.finish, repeats)


queue = opencl_queue()
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
if DEVICE_TYPE == "gpu":
    import cupy as xp

    XP_NAME, finish = "CuPy", xp.cuda.Device().synchronize
else:
    import numexpr

    xp, XP_NAME, finish = np, "NumPy", lambda: None

for number, case in enumerate(sys.argv[2:], 1):
    type_name, rows, columns, workloads = case.split(":")
    run_case(number, type_name, int(rows), int(columns), workloads.split(","))
    pool.free_held()
