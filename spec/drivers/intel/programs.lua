return {
  {
    reason = "the driver finds room for private memory itself",
    specs = {
      "a kernel with a large private array is refused a group that cannot fit",
    },
  },
  {
    reason = "a sub-buffer of shared virtual memory has the wrong parent",
    bug = "parent_of_sub_buffer",
    specs = {
      "in a launch that is checked shared virtual memory cannot overlap a sub-buffer of it",
      "in a launch that is unchecked shared virtual memory cannot overlap a sub-buffer of it",
    },
  },
  {
    reason = "a failed program cannot be built again",
    bug = "build_after_failure",
    specs = {
      "a callback of a build runs again when a failed program is built again",
    },
  },
  {
    reason = "an unknown built-in kernel ends the process",
    bug = "unknown_built_in_kernel",
    specs = {
      "the raw API calls that platforms lack include making a program of an unknown built-in kernel",
    },
  },
}
