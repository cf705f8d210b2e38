local assert = require "luassert"
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local gives, ints = helpers.gives, helpers.ints
local ONE_GROUP, TWO_GROUPS = helpers.ONE_GROUP, helpers.TWO_GROUPS

return {
  {
    name = "polynomial",
    test = gives({ 1, 6, 17, 34 }, "int", ONE_GROUP, 3, { 1, 2, 3 }),
    report = { "out-of-bounds read", "'terms'", at = "terms[k]" },
  },
  {
    name = "month_lengths",
    test = gives({ 31, 28, 30, 31 }, "int", ONE_GROUP, { 1, 2, 11, 12 }),
    report = { "out-of-bounds read", "'days'", at = "days[" },
  },
  {
    name = "pair_sums",
    test = gives({ 3, 5, 7, 9 }, "int", ONE_GROUP, { 1, 2, 3, 4, 5 }),
    report = { "out-of-bounds write", "'tile'", at = "tile[k] =" },
  },
  {
    name = "add_left",
    test = gives({ 1, 3, 5, 7 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    report = { "out-of-bounds read", "'tile'", at = "tile[i - 1]" },
  },
  {
    name = "group_ends",
    test = gives({ 4, 8 }, "int", TWO_GROUPS, cl.local_memory(4), { 1, 2, 3, 4, 5, 6, 7, 8 }),
    report = { "out-of-bounds write", "'scratch'", at = "scratch[get_global_id(0)]" },
  },
  {
    name = "turn_tile",
    test = gives(
      { 1, 3, 5, 7, 2, 4, 6, 8 },
      "int",
      { 2, 4, group = { 2, 4 } },
      { 1, 2, 3, 4, 5, 6, 7, 8 }
    ),
    report = { "out-of-bounds write", "'tile'", at = "tile[y][x]" },
  },
  {
    name = "digit_sum",
    test = gives({ 57 }, "int", 1, 4294967295),
    report = { "out-of-bounds write", "'digits'", at = "digits[count++]" },
  },
  {
    name = "rises",
    test = gives({ 1 }, "int", 1, { 1, 3, 2 }),
    report = { "out-of-bounds read", "'window'", at = "window[k + 1]" },
  },
  {
    name = "clear_row",
    test = function(kernel)
      local matrix = ints { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } }
      kernel(ONE_GROUP, 3, matrix[2])
      assert.all_equal({ { 1, 2, 3 }, { 0, 0, 0 }, { 7, 8, 9 } }, matrix)
    end,
    report = { "out-of-bounds write", "'row'", at = "row[get_global_id(0)]" },
  },
  {
    name = "lagged",
    test = function(kernel)
      local x = ints { 1, 2, 3, 4 }
      gives({ 20 }, "int", 1, 3, x[{ { 1, 3 } }], x[{ { 2, 4 } }])(kernel)
    end,
    report = { "out-of-bounds read", "'early'", at = "early[k]" },
  },
  {
    name = "mark_tail",
    test = function(kernel)
      local x = ints { 1, 2, 3, 4 }
      kernel(1, x, x[{ { 3, 4 } }])
      assert.all_equal({ 1, 2, 1, 1 }, x)
    end,
    report = { "out-of-bounds write", "'tail'", at = "tail[k - 1]" },
  },
}
