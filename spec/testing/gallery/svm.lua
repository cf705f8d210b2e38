local assert = require "luassert"
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local gives = helpers.gives
local ONE_GROUP = helpers.ONE_GROUP

local function shared(type, values)
  return cl.svm(#values, type):assign(values)
end

return {
  {
    name = "number",
    needs = "svm",
    test = function(kernel)
      local x = cl.svm(3, "int")
      kernel(ONE_GROUP, 3, x)
      assert.all_equal({ 0, 1, 2 }, x)
    end,
    report = { "out-of-bounds write", "'x'", at = "x[get_global_id(0)]" },
  },
  {
    name = "row_ends",
    needs = "svm",
    test = function(kernel)
      local long, short = shared("int", { 1, 2, 3 }), shared("int", { 4, 5 })
      local rows = shared("ulong", { long.svm_address, short.svm_address })
      gives({ 3, 5 }, "int", { 2, svm = { long, short } }, rows, { 3, 2 })(kernel)
    end,
    report = { "out-of-bounds read", at = "row[lengths" },
  },
  {
    name = "terminate",
    needs = "svm",
    test = function(kernel)
      local data = shared("int", { 1, 2, 3 })
      kernel({ 1, svm = { data } }, shared("ulong", { data.svm_address, 3 }))
      assert.all_equal({ 1, 2, -1 }, data)
    end,
    report = { "out-of-bounds write", at = "span->data[" },
  },
  {
    name = "sum_list",
    needs = "svm",
    test = function(kernel)
      local tail = shared("long", { 0, 20 })
      local head = shared("long", { tail.svm_address, 1 })
      gives({ 21 }, "long", { 1, svm = { tail } }, 3, head)(kernel)
    end,
    report = { "null pointer", at = "node->value" },
  },
  {
    name = "count_children",
    needs = "svm",
    test = function(kernel)
      local counts = shared("int", { 0, 0 })
      local first = counts.svm_address
      kernel({ 3, svm = { counts } }, shared("ulong", { first, first + 4, first }))
      assert.all_equal({ 2, 1 }, counts)
    end,
    report = { "data race in global memory", at = "*children += 1", against = "*children += 1" },
  },
}
