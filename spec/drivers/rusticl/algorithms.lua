return {
  {
    reason = "no doubles",
    specs = {
      "a generated function gives what the interpreter gives, seed 1, as a ufunc of integers",
      "a generated function gives what the interpreter gives, seed 1, as a ufunc of integers and floats",
      "a generated function gives what the interpreter gives, seed 1, as a ufunc in vector lanes",
      "a generated function gives what the interpreter gives, seed 1, as a kernel whose calls change memory",
      "a generated function gives what the interpreter gives, seed 2, as a ufunc of integers",
      "a generated function gives what the interpreter gives, seed 2, as a ufunc of integers and floats",
      "a generated function gives what the interpreter gives, seed 2, as a ufunc in vector lanes",
      "a generated function gives what the interpreter gives, seed 2, as a kernel whose calls change memory",
      "a kernel from Lua computes in the precision that it is given",
      "a ufunc from Lua does not wrap sooner than Lua, or lose digits of an integer to a float",
      "a generator follows the context's precision",
      "concat keeps the digits of a table beside doubles",
      "random numbers (CPU kernels) are normal doubles with the same bits on every device",
      "random numbers (GPU kernels) are normal doubles with the same bits on every device",
      "random numbers (portable GPU kernels in small groups) are normal doubles with the same bits on every device",
    },
  },
  {
    reason = "no correctly rounded division",
    specs = {
      "random numbers (CPU kernels) are the same normal floats wherever division is exact",
      "random numbers (GPU kernels) are the same normal floats wherever division is exact",
      "random numbers (portable GPU kernels in small groups) are the same normal floats wherever division is exact",
    },
  },
  {
    reason = "no 64-bit atomics",
    specs = {
      "a kernel from Lua has atomics of 64 bits",
    },
  },
  {
    reason = "a kernel's groups have at most 32 items",
    specs = {
      "the example in Lua of a tiled product handles shapes that are no whole tiles",
      "the example in Lua of a histogram counts letters",
    },
  },
  {
    reason = "a kernel's loops stop after 65,535 rounds in all",
    bug = "long_loop",
    specs = {
      "a histogram (CPU kernels) agrees with its edges, also for values that lie on them",
      "a sort (CPU kernels) is stable, with equal zeros and NaN last, at any length",
      "a sort (CPU kernels) sorts along each axis",
      "a sort (CPU kernels) sorts keys that differ in few bits, or in far apart ones",
      "a sort (CPU kernels) splits long rows into buckets",
      "a sort (CPU kernels) orders millions of elements, evenly spread or not",
      "a sort (CPU kernels) needs one spare copy, also for a view",
    },
  },
  {
    reason = "the idle lanes of a small group never leave the loop that rejects random words",
    bug = "idle_lanes",
    specs = {
      "random numbers (CPU kernels) are integers that reach both ends, and nothing else",
      "random numbers (CPU kernels) are integers without bias",
      "random numbers (portable GPU kernels in small groups) are integers that reach both ends, and nothing else",
      "random numbers (portable GPU kernels in small groups) are integers without bias",
      "a tour (GPU kernels in groups of one) picks, places and counts",
      "the example k_means finds the sources of its points",
      "the examples in docs/algorithms.md",
    },
  },
  {
    reason = "a private struct of two bytes loses a member",
    bug = "two_byte_struct",
    specs = {
      "a scan (GPU kernels) starts from the first element, not from a neutral one that shows",
      "a scan (portable GPU kernels in small groups) starts from the first element, not from a neutral one that shows",
    },
  },
}
