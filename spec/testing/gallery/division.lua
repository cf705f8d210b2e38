local helpers = require "spec.testing.gallery.helpers"

local gives, turns = helpers.gives, helpers.turns
local ONE_GROUP = helpers.ONE_GROUP

return {
  {
    name = "means",
    test = gives({ 3, 0, 2, 5 }, "int", ONE_GROUP, { 6, 0, 8, 5 }, { 2, 0, 4, 1 }),
    report = { "division by zero", at = "/ counts[i]" },
  },
  {
    name = "wrap",
    test = turns({ 5, 6, 7, 8 }, { 5, 6, 7, 8 }, "uint", ONE_GROUP, 0),
    report = { "division by zero", at = "%= period" },
  },
  {
    name = "to_percent",
    test = gives({ 25, 0 }, "int", 1, { 8, 0 }, { 2, 0 }),
    report = { "division by zero", at = "/ extent" },
  },
}
