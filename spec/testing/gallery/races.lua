local assert = require "luassert"
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local gives, ints, turns = helpers.gives, helpers.ints, helpers.turns
local ONE_GROUP, TWO_GROUPS = helpers.ONE_GROUP, helpers.TWO_GROUPS

return {
  {
    name = "total",
    test = function(kernel)
      local sum = ints { 0 }
      kernel(ONE_GROUP, { 1, 2, 3, 4 }, sum)
      assert.all_equal({ 10 }, sum)
    end,
    report = { "data race in global memory", "'sum'", at = "*sum +=", against = "*sum +=" },
  },
  {
    name = "reverse",
    test = function(kernel)
      local x = ints { 1, 2, 3, 4 }
      kernel(ONE_GROUP, x)
      assert.all_equal({ 4, 3, 2, 1 }, x)
    end,
    report = { "data race in local memory", "'tile'", at = "tile[i] =", against = "tile[3 - i]" },
  },
  {
    name = "smooth",
    test = gives({ 1, 3, 5, 3 }, "float", ONE_GROUP, 4, { 0, 2, 4, 6 }),
    report = { "data race in global memory", "'x'", at = "x[i] =", against = "x[i] =" },
  },
  {
    name = "rotate_left",
    test = gives({ 1, 2, 3, 0 }, "int", ONE_GROUP, { 9, 9, 9, 9 }),
    report = {
      "data race in global memory",
      "'scratch'",
      at = "scratch[i] =",
      against = "out[i] =",
    },
  },
  {
    name = "last_match",
    test = turns({ -1 }, { 3 }, "int", ONE_GROUP, 7, { 1, 7, 2, 7 }),
    report = { "data race in global memory", "'found'", at = "*found = i", against = "*found = i" },
  },
  {
    name = "pack_bits",
    test = turns({ 0 }, { 13 }, "uint", ONE_GROUP, { 1, 0, 1, 1 }),
    report = { "data race in global memory", "'words'", at = "|=", against = "|=" },
  },
  {
    name = "label_groups",
    test = gives({ 0, 0, 0, 0, 1, 1, 1, 1 }, "int", TWO_GROUPS),
    report = {
      "data race in global memory",
      "'out'",
      at = "out[get_local_id(0)]",
      against = "out[get_local_id(0)]",
    },
  },
  {
    name = "next_square",
    test = function(kernel)
      gives({ 1, 4, 9, 16, 25, 36, 49, 0 }, "int", TWO_GROUPS, cl.zeros(8, "int"))(kernel)
    end,
    report = {
      "data race in global memory",
      "'squares'",
      at = "squares[i] =",
      against = "squares[next]",
    },
  },
  {
    name = "reverse_into",
    test = function(kernel)
      local x = ints { 1, 2, 3, 4 }
      kernel(ONE_GROUP, 4, x, x)
      assert.all_equal({ 4, 3, 2, 1 }, x)
    end,
    report = { "data race in global memory", at = "to[i] =", against = "from[n - 1 - i]" },
  },
  {
    name = "move_up",
    test = function(kernel)
      local x = ints { 1, 2, 3, 4, 5 }
      kernel(ONE_GROUP, x[{ { 1, 4 } }], x[{ { 2, 5 } }])
      assert.all_equal({ 1, 1, 2, 3, 4 }, x)
    end,
    report = {
      "data race in global memory",
      at = "to[get_local_id(0)]",
      against = "from[get_local_id(0)]",
    },
  },
  {
    name = "count_positive",
    test = turns({ 9 }, { 2 }, "int", ONE_GROUP, { -1, 2, -3, 4 }),
    report = { "data race in global memory", "'count'", at = "*count = 0", against = "atomic_inc" },
  },
  {
    name = "take_tickets",
    test = function(kernel)
      gives({ 0, 1, 2, 3 }, "int", ONE_GROUP, ints { 0 })(kernel)
    end,
    report = { "data race in global memory", "'next'", at = "*next - 1", against = "atomic_inc" },
  },
  {
    name = "sum_parts",
    test = function(kernel)
      gives({ 10 }, "int", { 4, group = 1 }, cl.zeros(4, "int"), ints { 0 })(kernel)
    end,
    report = {
      "data race in global memory",
      "'parts'",
      at = "parts[group] =",
      against = "+= parts[k]",
    },
  },
}
