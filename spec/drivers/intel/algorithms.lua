return {
  {
    reason = "no correctly rounded division",
    specs = {
      "random numbers (CPU kernels) are the same normal floats wherever division is exact",
      "random numbers (GPU kernels) are the same normal floats wherever division is exact",
      "random numbers (portable GPU kernels in small groups) are the same normal floats wherever division is exact",
    },
  },
}
