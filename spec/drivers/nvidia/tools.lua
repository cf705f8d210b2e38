local GALLERY = "the gallery of bugs %s reports the faulty twin of %s"

return {
  {
    reason = "only a CPU has guard pages, and can be left in an endless kernel",
    specs = {
      "the clua command exits at once on Ctrl-C, naming the kernel",
      "clua test isolation blames an unchecked kernel on the spec that queued it",
      "checked mode names the buffer of an access far outside it, and carries on",
      "a recorded kernel with a fault has the finding, also if the fault crashes the app",
      GALLERY:format("in checked mode", "count_down"),
      GALLERY:format("with --no-sanitize", "add_bias"),
      GALLERY:format("with --no-sanitize", "count_down"),
      GALLERY:format("with --no-sanitize", "mark_row"),
      GALLERY:format("with --no-sanitize", "previous"),
    },
  },
}
