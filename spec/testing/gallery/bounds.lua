local assert = require "luassert"
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local floats, gives = helpers.floats, helpers.gives
local ONE_GROUP = helpers.ONE_GROUP

return {
  {
    name = "saxpy",
    test = function(kernel)
      local y = floats { 10, 20, 30 }
      kernel(ONE_GROUP, 3, 2, { 1, 2, 3 }, y)
      assert.all_close({ 12, 24, 36 }, y)
    end,
    guards = { "argument 4 (global float* y)", "wrote past the end, at offset 3 of 3 elements" },
    report = { "out-of-bounds write", "'y'", at = "y[i] = a" },
  },
  {
    name = "copy_bytes",
    test = gives({ 1, 2, 3 }, "uchar", ONE_GROUP, 3, { 1, 2, 3 }),
    guards = { "(global uchar* out)", "wrote past the end, at offset 3" },
    report = { "out-of-bounds write", "'out'", at = "if (i <= n)" },
  },
  {
    name = "shift_left",
    test = gives({ 2, 3, 4 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    guards = { "(global int* out)", "wrote before the start, at offset -1" },
    report = { "out-of-bounds write", "'out'", at = "out[i - 1]" },
  },
  {
    name = "difference",
    test = gives({ 1, 2, 4, 0 }, "float", ONE_GROUP, 4, { 1, 2, 4, 8 }),
    guards = { "index 4: expected 0.0, got nan" },
    report = { "out-of-bounds read", "'in'", at = "in[i + 1]" },
  },
  {
    name = "halve",
    test = function(kernel)
      local x = floats { 2, 4, 6, 8, 10 }
      kernel(2, 5, x)
      assert.all_close({ 1, 2, 3, 4, 5 }, x)
    end,
    guards = { "wrote past the end, at offsets 5 to 7 of 5 elements" },
    report = { "out-of-bounds write", "'x'", at = "vstore4" },
  },
  {
    name = "transpose",
    test = gives({ 1, 4, 2, 5, 3, 6 }, "int", { 2, 3 }, 2, 3, { 1, 2, 3, 4, 5, 6 }),
    guards = { "(global int* out)", "wrote past the end, at offsets 6 to 7" },
    report = { "out-of-bounds write", "'out'", at = "out[column" },
  },
  {
    name = "histogram",
    test = function(kernel)
      local counts = cl.zeros(2, "int")
      kernel(ONE_GROUP, 2, { 0, 0.25, 0.5, 1 }, counts)
      assert.all_equal({ 2, 2 }, counts)
    end,
    guards = { "(global int* counts)", "wrote past the end, at offset 2" },
    report = { "out-of-bounds write", "'counts'", at = "atomic_inc" },
  },
  {
    name = "mark_row",
    test = function(kernel)
      local image = cl.zeros({ 64, 64 }, "float")
      kernel(1, 256, 63, image)
      assert.equal(1, image[{ 64, 1 }])
    end,
    guards = { "(global float* image)", "far past the end, at offset 16128", cpu_only = true },
    report = { "out-of-bounds write", "'image'", at = "image[row" },
  },
  {
    name = "previous",
    test = gives({ 5, 5, 6, 7 }, "int", ONE_GROUP, { 5, 6, 7, 8 }),
    guards = {
      "(global const int* in)",
      "far past the end, at offset 4294967295",
      cpu_only = true,
    },
    report = { "out-of-bounds read", "'in'", at = "max(i - 1, 0u)" },
  },
  {
    name = "normalise",
    test = function(kernel)
      local weights = cl.buffer(("ffff"):pack(4, 8, 12, 16), { access = "read_only" })
      gives({ 1, 2, 3, 4 }, "float", ONE_GROUP, weights)(kernel)
    end,
    guards = { "(global float* weights)", "wrote to read-only memory, at offsets 0 to 3" },
    report = { "read-only memory", "'weights'", at = "weights[i] /= 4" },
  },
  {
    name = "rectify",
    test = gives({ 1, 0, 3, 4 }, "float", ONE_GROUP, { 1, -2, 3, 4 }),
    guards = { "(global const float* in)", "wrote to read-only memory, at offset 1" },
    report = { "read-only memory", "'in'", at = "*value = fmax" },
  },
  {
    name = "masked_sum",
    test = gives({ 6 }, "int", 1, 3, { 1, 2, 3 }),
    report = { "out-of-bounds read", "'in'", at = "in[i] * (i < n)" },
  },
}
