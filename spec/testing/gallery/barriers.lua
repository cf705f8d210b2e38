local helpers = require "spec.testing.gallery.helpers"

local gives, turns = helpers.gives, helpers.turns
local ONE_GROUP = helpers.ONE_GROUP

return {
  {
    name = "subtract_first",
    test = gives({ 0, 1, 2 }, "int", ONE_GROUP, 3, { 5, 6, 7 }),
    report = { "barrier that only some items reach", at = "barrier(" },
  },
  {
    name = "halving_sum",
    test = turns({ 1, 2, 3, 4 }, { 10, 6, 3, 4 }, "int", ONE_GROUP),
    report = { "barrier that only some items reach", at = "barrier(" },
  },
  -- Either of its barriers may be blamed, so no line is given.
  {
    name = "hand_over",
    test = gives({ 7, 7, 7 }, "int", ONE_GROUP, { 7 }),
    report = { "barrier that only some items reach" },
  },
  {
    name = "strided_copy",
    test = gives({ 1, 2, 3, 4, 5, 6 }, "int", ONE_GROUP, 6, { 1, 2, 3, 4, 5, 6 }),
    report = { "barrier that only some items reach", at = "barrier(" },
  },
  {
    name = "settle",
    test = turns({ 8, 4, 2, 8 }, { 1, 1, 1, 1 }, "int", ONE_GROUP),
    report = { "barrier that only some items reach", at = "barrier(" },
  },
  {
    name = "add_first",
    test = gives({ 10, 11, 12 }, "int", ONE_GROUP, 3, { 5, 6, 7 }),
    report = { "barrier that only some items reach", at = "barrier(" },
  },
}
