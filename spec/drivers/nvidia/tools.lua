local FAULTY_TWIN = "the gallery of bugs in checked mode reports the faulty twin of "

return {
  {
    reason = "only a CPU has guard pages, and can be left in an endless kernel",
    specs = {
      "the clua command exits at once on Ctrl-C, naming the kernel",
      "clua test isolation blames an unchecked kernel on the spec that queued it",
      "checked mode names the buffer of an access far outside it, and carries on",
      FAULTY_TWIN .. "add_bias",
      FAULTY_TWIN .. "count_down",
      FAULTY_TWIN .. "mark_row",
      FAULTY_TWIN .. "previous",
    },
  },
}
