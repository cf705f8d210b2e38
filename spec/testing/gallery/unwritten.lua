local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local gives = helpers.gives
local ONE_GROUP = helpers.ONE_GROUP

return {
  {
    name = "square",
    test = gives({ 1, 4, 9, 16 }, "float", ONE_GROUP, { 1, 2, 3, 4 }),
    guards = { "4 actual elements were never written" },
    report = { "4 actual elements were never written" },
  },
  {
    name = "clip_negative",
    test = gives({ 1, 0, 3, 4 }, "int", ONE_GROUP, { 1, -2, 3, 4 }),
    guards = { "index 2: expected 0", "1 actual element was never written" },
    report = { "index 2: expected 0", "1 actual element was never written" },
  },
  {
    name = "row_sums",
    test = gives({ 3, 7 }, "float", 2, 2, { 1, 2, 3, 4 }),
    guards = { "index 1: expected 3.0, got nan" },
    report = { "never-written memory", "'out'", at = "out[row] +=" },
  },
  {
    name = "chunked",
    test = gives({ 0, 1, 2, 3, 4, 5 }, "int", ONE_GROUP, 6),
    guards = { "index 5", "2 actual elements were never written" },
    report = { "index 5", "2 actual elements were never written" },
  },
  {
    name = "dot_product",
    test = gives({ 11 }, "float", 1, 2, { 1, 2 }, { 3, 4 }),
    report = { "never-written memory", "'total'", at = "total +=" },
  },
  {
    name = "count_odd",
    test = gives({ 2 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    report = { "never-written memory", "'count'", at = "atomic_inc" },
  },
  {
    name = "signs",
    test = gives({ 1, 0, -1, 1 }, "int", ONE_GROUP, { 5, 0, -5, 1 }),
    report = { "never-written memory", "'direction'", at = "out[i] = direction" },
  },
  {
    name = "parities",
    test = gives({ 1, 2 }, "int", 1, 3, { 1, 2, 3 }),
    report = { "never-written memory", "'counts'", at = "counts[in[k] & 1]++" },
  },
  {
    name = "group_sum",
    test = gives({ 6 }, "int", ONE_GROUP, 3, cl.local_memory(4), { 1, 2, 3 }),
    report = { "never-written memory", "'slots'", at = "*out = slots[0]" },
  },
  {
    name = "factorial",
    test = function(kernel)
      gives({ 6 }, "int", 1, 3, cl.empty(4, "int"))(kernel)
    end,
    report = { "never-written memory", "'table'", at = "table[k - 1]" },
  },
}
