return {
  {
    reason = "the driver finds room for private memory itself",
    specs = {
      "a kernel with a large private array is refused a group that cannot fit",
    },
  },
  {
    reason = "no native kernels",
    specs = {
      "the raw API kernels run a Lua function as a native kernel",
    },
  },
}
