local SHARED = "an array in shared virtual memory "

return {
  {
    reason = "no doubles",
    specs = {
      "a context decides what real and complex mean",
      "a context becomes the default through cl.init",
    },
  },
  {
    reason = "no shared virtual memory",
    specs = {
      SHARED .. "is an array like any other, whose address stays",
      SHARED .. "holds a list that a kernel follows into other arrays",
      SHARED .. "shows what a kernel wrote through an address, on any queue",
      SHARED .. "is fine-grained where the device can",
      SHARED .. "counts against the memory limit, and is collected",
    },
  },
  {
    reason = "commands have no real times",
    bug = "constant_times",
    specs = { "queues and events: each object has its info as fields" },
  },
  {
    reason = "a queue that was flushed is not waited for",
    bug = "finish_after_flush",
    specs = {
      "queues and events: arrays stay right under any mix of queues, expressions and transfers",
    },
  },
  {
    reason = "no out-of-order queues",
    specs = {
      "queues and events: tells which commands of an out-of-order queue a user event blocks",
    },
  },
}
