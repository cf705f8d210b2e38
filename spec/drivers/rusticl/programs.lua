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
  {
    reason = "no doubles",
    specs = {
      "a program holds its own vfloat to its precision",
    },
  },
  {
    reason = "no shared virtual memory",
    specs = {
      "in a launch that is checked shared virtual memory is the same through an argument and an address",
      "in a launch that is unchecked shared virtual memory is the same through an argument and an address",
      "in a launch that is checked shared virtual memory cannot overlap a sub-buffer of it",
      "in a launch that is unchecked shared virtual memory cannot overlap a sub-buffer of it",
      "the raw API shared virtual memory is filled, launched on, mapped and freed",
      "the raw API shared virtual memory is freed by a command, or by that command's callback",
    },
  },
  {
    reason = "bytes that are no binary end the process",
    bug = "invalid_binary",
    specs = {
      "a program from bytes that are no binary is refused",
    },
  },
  {
    reason = "objects with and without signed arithmetic do not link",
    bug = "link_versions",
    specs = {
      "a program keeps linked sources apart",
    },
  },
  {
    reason = "an image on a buffer loses what is written to it",
    bug = "image_on_buffer",
    specs = {
      "an image of kind 1d_buffer goes to and from arrays in every format of the device",
      "an image of kind 1d_buffer takes each command on a region",
      "an image of kind 1d_buffer shows a kernel the pixel that the array has there",
    },
  },
}
