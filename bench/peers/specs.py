"""The 40 specs of bench/suites/specs.lua for pytest, which runs them in that suite's folder."""

import os
import pathlib

import numpy as np
import pyopencl as cl
import pytest

SIZE = 1024


@pytest.fixture(scope="session")
def queue():
    wanted = cl.device_type.CPU if os.environ["DEVICE_TYPE"] == "cpu" else cl.device_type.GPU
    devices = [d for p in cl.get_platforms() for d in p.get_devices() if d.type & wanted]
    return cl.CommandQueue(cl.Context(devices[:1]))


@pytest.mark.parametrize("number", range(1, 41))
def test_kernel(queue, number):
    source = pathlib.Path(f"kernels/k{number}.cl").read_text()
    program = cl.Program(queue.context, source).build()
    x = np.arange(SIZE, dtype=np.float32)
    y = np.empty_like(x)
    x_buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    y_buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, y.nbytes)
    program.affine(queue, (SIZE,), None, np.float32(2), x_buffer, y_buffer)
    cl.enqueue_copy(queue, y, y_buffer)
    np.testing.assert_allclose(y, 2 * x + number, rtol=1e-5)
