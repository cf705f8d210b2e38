local assert = require "luassert"
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local gives = helpers.gives
local ONE_GROUP, TWO_GROUPS = helpers.ONE_GROUP, helpers.TWO_GROUPS

return {
  {
    name = "brightness",
    test = gives({ 6, 15 }, "float", 2, { 1, 2, 3, 4, 5, 6 }),
    report = { "out-of-bounds read", "'rgb'", at = "vload4" },
  },
  {
    name = "to_halves",
    test = gives({ 1, 2, 3, 4 }, "half", 2, { 1, 2, 3, 4 }),
    report = { "out-of-bounds write", "'out'", at = "vstore_half2" },
  },
  {
    name = "heights",
    test = gives({ 3, 6 }, "float", 2, { 1, 2, 3, 4, 5, 6 }),
    report = { "out-of-bounds read", "'points'", at = "vloada_half3" },
  },
  {
    name = "residues",
    test = gives({ 1, 2, 0, 1 }, "int", ONE_GROUP, { 0, 1, 5, -1 }),
    report = { "out-of-bounds write", "'bins'", at = "atomic_inc" },
  },
  {
    name = "fetch_tile",
    test = gives(
      { 3, 2, 1, 0 },
      "int",
      ONE_GROUP,
      { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 }
    ),
    report = { "out-of-bounds write", "'tile'", at = "async_work_group_copy" },
  },
  {
    name = "store_tiles",
    test = gives({ 0, 1, 2, 3, 4, 5 }, "int", TWO_GROUPS, 6),
    report = { "out-of-bounds write", "'out'", at = "async_work_group_copy" },
  },
  {
    name = "first_column",
    test = gives({ 1, 3, 5, 7 }, "int", ONE_GROUP, 2, 4, { 1, 2, 3, 4, 5, 6, 7, 8 }),
    report = { "out-of-bounds read", "'in'", at = "async_work_group_strided_copy" },
  },
  {
    name = "phases",
    test = function(kernel)
      local cosines = cl.empty(3, "float")
      gives({ 0, math.sin(0.5), math.sin(1) }, "float", ONE_GROUP, 3, cosines)(kernel)
      assert.all_close({ 1, math.cos(0.5), math.cos(1) }, cosines)
    end,
    report = { "out-of-bounds write", "'cosines'", at = "sincos" },
  },
  {
    name = "top_exponent",
    test = gives({ 4 }, "int", 1, 4, { 1, 8, 2, 1 }),
    report = { "out-of-bounds write", "'exponents'", at = "frexp" },
  },
  {
    name = "sliding_sums",
    test = gives({ 10, 14 }, "float", 2, { 1, 2, 3, 4, 5 }),
    report = { "misaligned", "'in'", at = "float4 window =" },
  },
  {
    name = "write_packet",
    test = gives({ 4, 5, 6, 7, 8 }, "int", 1),
    report = { "misaligned", "'out'", at = "(global int4 *)" },
  },
}
