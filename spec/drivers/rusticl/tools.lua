return {
  {
    reason = "no doubles",
    specs = {
      "clua_open sets the precision",
      "clua_open sets the precision, without a queue",
      "the examples in docs/arrays.md",
      "the examples in docs/devices.md",
      "a search and its winner hold for another precision only if the code does not take it from the context",
    },
  },
  {
    reason = "no shared virtual memory",
    specs = {
      "clua_to_mem copies shared virtual memory, which ends with its array",
      "the examples in docs/memory.md",
      "cl.tune compares shared virtual memory that is reached through addresses",
    },
  },
  { reason = "no out-of-order queues", specs = { "clua_pcall orders an out-of-order queue" } },
  {
    reason = "an endless loop ends",
    bug = "long_loop",
    specs = {
      "the clua command exits at once on Ctrl-C, naming the kernel",
      "the gallery of bugs in checked mode reports the faulty twin of count_down",
      "the gallery of bugs with --no-sanitize reports the faulty twin of count_down",
      "the prompt leaves an endless kernel at the second Ctrl-C",
    },
  },
  {
    reason = "every command takes 1 ns",
    bug = "constant_times",
    specs = {
      "the example mandelbrot gives its time",
      "cl.tune picks the fastest right candidate, and records why others were skipped",
    },
  },
}
