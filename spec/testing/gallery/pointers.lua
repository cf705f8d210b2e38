local assert = require "luassert"
local helpers = require "spec.testing.gallery.helpers"

local floats, gives, turns = helpers.floats, helpers.gives, helpers.turns
local ONE_GROUP = helpers.ONE_GROUP

return {
  {
    name = "window_sums",
    test = gives({ 6, 9, 7, 4 }, "int", ONE_GROUP, 4, { 1, 2, 3, 4 }),
    report = { "out-of-bounds read", "'in'", at = "sum += in[k]" },
  },
  {
    name = "flip_rows",
    test = gives({ 3, 4, 1, 2 }, "int", { 2, 2 }, { 1, 2, 3, 4 }),
    report = { "out-of-bounds write", "'out'", at = "row_of(" },
  },
  {
    name = "gradient",
    test = gives({ 0, 0, 3, 6 }, "int", { 2, 2 }, 2, { 1, 2, 4, 8 }),
    report = { "out-of-bounds read", "'in'", at = "PIXEL(x, y - 1)" },
  },
  {
    name = "swap_pairs",
    test = turns({ 1, 2, 3 }, { 2, 1, 3 }, "int", 2, 3),
    report = { "out-of-bounds write", "'x'", at = "SWAP(" },
  },
  {
    name = "count_leading",
    test = gives({ 3 }, "int", 1, 3, { 1, 2, 3 }),
    report = { "out-of-bounds read", "'in'", at = "while (*p > 0" },
  },
  {
    name = "pair_products",
    test = gives({ 2, 12 }, "int", 2, { 1, 2, 3, 4 }),
    report = { "out-of-bounds read", "'in'", at = "int2 pair =" },
  },
  {
    name = "expand_runs",
    test = gives({ 0, 0, 1, 1 }, "int", 1, 4, { 2, 3 }),
    report = { "out-of-bounds write", "'out'", at = "writer->out[" },
  },
  {
    name = "fill_cell",
    test = gives({ 10, 11, 12, 3 }, "int", 1, 4),
    report = { "out-of-bounds write", at = "cell->members[k]" },
  },
  {
    name = "last_member",
    test = gives({ 9 }, "int", 1, { 7, 8, 9, 3 }),
    report = { "out-of-bounds read", at = "cell.members[" },
  },
  {
    name = "look_up",
    test = gives({ 1, 1, 3, 3 }, "int", ONE_GROUP, 0, { 1, 2, 3, 4 }, { 1, 3 }),
    report = { "out-of-bounds read", "'coarse'", at = "table[i]" },
  },
  {
    name = "add_bias",
    test = function(kernel)
      local x = floats { 1 }
      kernel(1, 0, { 5 }, x)
      assert.all_close({ 1 }, x)
    end,
    guards = {
      "while running kernel 'add_bias_bug'",
      cpu_only = true,
    },
    report = { "null pointer", at = "return value + *bias; }" },
  },
  {
    name = "set_value",
    test = turns({ 7, 0, 8, 0 }, { 7, 0, 8, 1 }, "int", 2, 2, { 8, 9 }),
    report = { "null pointer", at = "*value = 1" },
  },
  {
    name = "first_full",
    test = gives({ -1 }, "int", 1, 2, { 1, 0, 0, 1, 2, 3, 0, 2 }),
    report = { "null pointer", at = "found->members" },
  },
}
