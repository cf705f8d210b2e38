"""The twins of bench/programs.lua. Arguments after the device: the peer, the count of elements, and
the programs.

Prints "PROGRAM SECONDS" and "PROGRAM/check SUM", the sum of the results' mean sizes. Each program
gives a function of arrays and its inputs, so that the compilers take those for arguments.
"""

import math
import sys

import numpy as np
from timing import DEVICE_TYPE, report

PEER, COUNT, NAMES = sys.argv[2], int(sys.argv[3]), sys.argv[4:]
SIDE = math.isqrt(COUNT)
MATRIX = (COUNT // min(SIDE, 1024), min(SIDE, 1024))


class NumPy:
    """What differs between the libraries."""

    def __init__(self):
        self.xp = np
        self.random = np.random.default_rng(1)

    def upload(self, array):
        return self.xp.asarray(array)

    def download(self, array):
        return np.asarray(array)

    def cast(self, array, name):
        return array.astype(name)

    def uniform(self, seed):
        return self.random.random(COUNT, dtype=np.float32)

    def compile(self, step):
        return step

    def finish(self, results):
        pass


class CuPy(NumPy):
    def __init__(self):
        import cupy

        self.xp = cupy
        self.random = cupy.random.default_rng(1)

    def download(self, array):
        return array.get()

    def finish(self, results):
        self.xp.cuda.Device().synchronize()


class Jax(NumPy):
    def __init__(self):
        import jax

        jax.config.update("jax_default_matmul_precision", "float32")
        jax.config.update("jax_platforms", "cuda" if DEVICE_TYPE == "gpu" else "cpu")
        self.jax, self.xp, self.compile, self.finish = jax, jax.numpy, jax.jit, jax.block_until_ready

    def uniform(self, seed):
        return self.jax.random.uniform(self.jax.random.key(seed), (COUNT,))


class Torch(NumPy):
    def __init__(self):
        import torch

        self.xp, self.compile = torch, torch.compile
        self.device = "cuda" if DEVICE_TYPE == "gpu" else "cpu"

    def upload(self, array):
        return self.xp.as_tensor(array, device=self.device)

    def download(self, array):
        return array.cpu().numpy()

    def cast(self, array, name):
        return array.to(getattr(self.xp, name))

    def uniform(self, seed):
        return self.xp.rand(COUNT, device=self.device)

    def finish(self, results):
        if self.device == "cuda":
            self.xp.cuda.synchronize()


peer = {"NumPy": NumPy, "CuPy": CuPy, "jax.jit": Jax, "torch.compile": Torch}[PEER]()
xp, cast = peer.xp, peer.cast


def noise(shape, seed):
    whole = (np.arange(np.prod(shape), dtype=np.int64) * 7919 + seed * 104729) % 10007
    return (whole.astype(np.float32) / 10007).reshape(shape)


def inner(grid, down, across):
    rows, columns = grid.shape
    return grid[1 + down : rows - 1 + down, 1 + across : columns - 1 + across]


def roll(grid, shift, axis):
    return xp.roll(grid, shift, axis) if shift else grid


def row_softmax(x):
    weights = xp.exp(x - xp.amax(x, 1)[:, None])
    return weights / weights.sum(1)[:, None]


def softmax():
    return lambda x: [row_softmax(x * 8)], noise(MATRIX, 1)


def layer_norm():
    def step(x, gain, bias):
        centred = x - x.mean(1)[:, None]
        variance = (centred * centred).mean(1)[:, None]
        return [centred / xp.sqrt(variance + 1e-5) * gain + bias]

    return step, noise(MATRIX, 1), noise(MATRIX[1], 2), noise(MATRIX[1], 3)


def attention():
    def step(queries, keys, values):
        return [row_softmax(queries @ keys.T * 32**-0.5) @ values]

    return step, *(noise((SIDE, 32), seed) for seed in (1, 2, 3))


def jacobi():
    def step(u):
        for _ in range(4):
            u = (inner(u, -1, 0) + inner(u, 1, 0) + inner(u, 0, -1) + inner(u, 0, 1)) * 0.25
        return [u]

    return step, noise((SIDE, SIDE), 1)


def sobel():
    def step(p):
        s = inner(p, 0, 0) * 0.5 + (inner(p, -1, 0) + inner(p, 1, 0) + inner(p, 0, -1) + inner(p, 0, 1)) * 0.125
        falling, rising = inner(s, 1, 1) - inner(s, -1, -1), inner(s, -1, 1) - inner(s, 1, -1)
        across = falling + rising + 2 * (inner(s, 0, 1) - inner(s, 0, -1))
        down = falling - rising + 2 * (inner(s, 1, 0) - inner(s, -1, 0))
        return [xp.sqrt(across * across + down * down)]

    return step, noise((SIDE, SIDE), 1)


def lattice_boltzmann():
    ways = [(index % 3 - 1, index // 3 - 1) for index in range(9)]
    weights = [4 / 9 / 4 ** (x * x + y * y) for x, y in ways]

    def step(*flows):
        density, u, v, moved = 0, 0, 0, []
        for f, (x, y) in zip(flows, ways):
            density, u, v = density + f, u + f * x, v + f * y
        u, v = u / density, v / density
        still = 1 - 1.5 * (u * u + v * v)
        for f, (x, y), weight in zip(flows, ways, weights):
            along = 3 * (u * x + v * y)
            settled = density * weight * (still + along + 0.5 * along * along)
            moved.append(roll(roll(f + 1.7 * (settled - f), y, 0), x, 1))
        return moved

    return step, *((noise((SIDE // 2, SIDE // 2), index) + 4) * weights[index] for index in range(9))


def normal_cdf(d):
    k = 1 / (1 + 0.2316419 * abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.39894228 * xp.exp(-0.5 * d * d) * series
    return xp.where(d > 0, 1 - tail, tail)


def black_scholes():
    def step(price, strike, years):
        spread = 0.3 * xp.sqrt(years)
        d = (xp.log(price / strike) + 0.065 * years) / spread
        first, second = normal_cdf(d), normal_cdf(d - spread)
        discounted = strike * xp.exp(-0.02 * years)
        return [price * first - discounted * second, discounted * (1 - second) - price * (1 - first)]

    return step, noise(COUNT, 1) * 25 + 5, noise(COUNT, 2) * 30 + 1, noise(COUNT, 3) * 9 + 0.25


def conjugate_gradient():
    def step(b, edge):
        x, r, p, size = 0, b, b, b @ b
        for _ in range(3):
            padded = xp.concatenate([edge, p, edge])
            product = 4 * p - padded[:-2] - padded[2:]
            length, earlier = size / (p @ product), size
            x, r = x + length * p, r - length * product
            size = r @ r
            p = r + size / earlier * p
        return [x, p]

    return step, noise(COUNT, 1), np.zeros(1, np.float32)


def forces():
    def step(x, y, z, mass):
        dx, dy, dz = x - x[:, None], y - y[:, None], z - z[:, None]
        squared = dx * dx + dy * dy + dz * dz + 0.01
        pull = mass / (squared * xp.sqrt(squared))
        return [(dx * pull).sum(1), (dy * pull).sum(1), (dz * pull).sum(1)]

    return step, *(noise(SIDE, seed) for seed in (1, 2, 3, 4))


def nearest_centre():
    def step(points, centres):
        apart = points - centres
        distances = (apart * apart).sum(2)
        return [distances.argmin(1), xp.sqrt(xp.amin(distances, 1))]

    return step, noise((COUNT // 16, 1, 3), 1), noise((16, 3), 2)


def life():
    def step(cells):
        for _ in range(2):
            rows = cells + roll(cells, 1, 0) + roll(cells, -1, 0)
            around = rows + roll(rows, 1, 1) + roll(rows, -1, 1) - cells
            cells = cast((around == 3) | (around == 2) & (cells == 1), "uint8")
        return [cells]

    return step, (noise((SIDE, SIDE), 1) > 0.6).astype(np.uint8)


def look_up():
    def step(x, curve):
        position = x * 256
        index = cast(position, "int32")
        low, high = curve[index], curve[index + 1]
        return [low + (position - cast(index, "float32")) * (high - low)]

    return step, noise(COUNT, 1), noise(257, 2)


def group_by():
    def step(keys, values, groups):
        belongs = cast(keys == groups, "float32")
        sizes = xp.clip(belongs.sum(0), 1, None)
        means = (belongs * values).sum(0) / sizes
        return [means, (belongs * (values - means) * (values - means)).sum(0) / sizes]

    keys = (noise((COUNT // 16, 1), 1) * 16).astype(np.int32)
    return step, keys, noise((COUNT // 16, 1), 2), np.arange(16, dtype=np.int32)


def monte_carlo():
    def step(seeds):
        x, y = peer.uniform(seeds[0]), peer.uniform(seeds[1])
        squared = x * x + y * y
        return [xp.where(squared < 1, xp.sqrt(abs(1 - squared)), 0).mean() * 6]

    return step, np.arange(2, dtype=np.int32)


def lorenz():
    def step(x, y, z):
        for _ in range(10):
            x, y, z = x + 0.1 * (y - x), y + 0.01 * (x * (28 - z) - y), z + 0.01 * (x * y - 2.67 * z)
        return [x, y, z]

    return step, *(noise(COUNT, seed) for seed in (1, 2, 3))


def training():
    batch = COUNT // 64

    def step(inputs, targets, first, second):
        hidden = xp.tanh(inputs @ first)
        miss = (hidden @ second - targets) / batch
        back = (miss @ second.T) * (1 - hidden * hidden)
        return [first - 0.1 * (inputs.T @ back), second - 0.1 * (hidden.T @ miss)]

    return step, noise((batch, 64), 1), noise((batch, 8), 2), noise((64, 64), 3) - 0.5, noise((64, 8), 4) - 0.5


def measure(name):
    step, *inputs = globals()[name]()
    step, inputs = peer.compile(step), [peer.upload(each) for each in inputs]
    sizes = [np.abs(peer.download(each)).mean(dtype=np.float64) for each in step(*inputs)]
    print(name + "/check", sum(sizes))
    report(name, lambda: peer.finish(step(*inputs)))


for name in NAMES:
    measure(name)
