local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local gives = helpers.gives
local ONE_GROUP, TWO_GROUPS = helpers.ONE_GROUP, helpers.TWO_GROUPS

return {
  {
    name = "elect",
    test = gives({ 0, 0, 0, 0, 4, 4, 4, 4 }, "int", TWO_GROUPS),
    report = { "data race in local memory", "'leader'", at = "leader =", against = "leader =" },
  },
  {
    name = "tile_sums",
    test = gives({ 12, 10, 8, 6 }, "int", ONE_GROUP, 2, { 1, 2, 3, 4, 5, 6, 7, 8 }),
    report = { "data race in local memory", "'tile'", at = "tile[i] =", against = "tile[3 - i]" },
  },
  {
    name = "rotate_right",
    test = gives({ 4, 1, 2, 3 }, "int", ONE_GROUP, cl.local_memory(4), { 1, 2, 3, 4 }),
    report = { "data race in local memory", "'ring'", at = "ring[i] =", against = "out[i] =" },
  },
  {
    name = "broadcast",
    test = gives({ 4, 6, 8, 10 }, "int", ONE_GROUP, { 2, 3, 4, 5 }),
    report = { "data race in local memory", "'scale'", at = "scale = in[0]", against = "= scale *" },
  },
  {
    name = "prefix_sums",
    test = gives({ 1, 3, 6, 10 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    report = {
      "data race in local memory",
      "'sums'",
      at = "sums[i] += left",
      against = "sums[i - gap]",
    },
  },
  {
    name = "warp_sum",
    test = gives({ 10 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    report = {
      "data race in local memory",
      "'sums'",
      at = "sums[i + gap]",
      against = "sums[i + gap]",
    },
  },
  {
    name = "tally",
    test = gives({ 1, 0, 1, 2 }, "int", ONE_GROUP, { 3, 0, 3, 2 }),
    report = {
      "data race in local memory",
      "'bins'",
      at = "out[i] = bins[i]",
      against = "atomic_inc",
    },
  },
  {
    name = "copy_reversed",
    test = gives({ 4, 3, 2, 1 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    report = {
      "data race in local memory",
      "'tile'",
      at = "= tile[3 -",
      against = "async_work_group_copy",
    },
  },
}
