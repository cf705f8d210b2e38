-- The gallery. Each `test` is an ordinary spec that gets either twin. `checked` and `sanitize` list
-- what the report on the faulty twin must say in that mode, and `at` is text on the line to blame.
-- `cpu_only` marks faults that other devices report in their own words.
local assert = require "luassert"
local cl = require "clua"

local function floats(values)
  return cl.array(values, "float")
end

local function ints(values)
  return cl.array(values, "int")
end

-- A test that launches with these arguments and a fresh output, and expects `result` there.
local function gives(result, type, range, ...)
  local arguments = { ... }
  return function(kernel)
    local given = table.move(arguments, 1, #arguments, 1, {})
    given[#given + 1] = cl.empty(#result, type)
    kernel(range, table.unpack(given))
    assert.all_close(result, given[#given])
  end
end

local ONE_GROUP = { 4, group = 4 }

return {
  {
    name = "saxpy",
    test = function(kernel)
      local y = floats { 10, 20, 30 }
      kernel(ONE_GROUP, 3, 2, { 1, 2, 3 }, y)
      assert.all_close({ 12, 24, 36 }, y)
    end,
    checked = { "argument 4 (global float* y)", "wrote past the end, at offset 3 of 3 elements" },
    sanitize = { "invalid write of size 4 in global memory", at = "    y[i] = a * x[i] + y[i];" },
  },
  {
    name = "copy_bytes",
    test = gives({ 1, 2, 3 }, "uchar", ONE_GROUP, 3, { 1, 2, 3 }),
    checked = { "(global uchar* out)", "wrote past the end, at offset 3" },
    sanitize = { "invalid write of size 1", at = "if (i <= n)" },
  },
  {
    name = "shift_left",
    test = gives({ 2, 3, 4 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    checked = { "(global int* out)", "wrote before the start, at offset -1" },
    sanitize = { "invalid write", "byte offset -4", at = "    out[i - 1] = in[i];" },
  },
  {
    name = "difference",
    test = gives({ 1, 2, 4, 0 }, "float", ONE_GROUP, 4, { 1, 2, 4, 8 }),
    checked = { "index 4: expected 0.0, got nan" },
    sanitize = { "invalid read of size 4", at = "in[i + 1] - in[i]" },
  },
  {
    name = "halve",
    test = function(kernel)
      local x = floats { 2, 4, 6, 8, 10 }
      kernel(2, 5, x)
      assert.all_close({ 1, 2, 3, 4, 5 }, x)
    end,
    checked = { "wrote past the end, at offsets 5 to 7 of 5 elements" },
    sanitize = { "invalid write of size 16", at = "vstore4" },
  },
  {
    name = "transpose",
    test = gives({ 1, 4, 2, 5, 3, 6 }, "int", { 2, 3 }, 2, 3, { 1, 2, 3, 4, 5, 6 }),
    checked = { "(global int* out)", "wrote past the end, at offsets 6 to 7" },
    sanitize = { "invalid write", at = "out[column * columns + row]" },
  },
  {
    name = "histogram",
    test = function(kernel)
      local counts = cl.zeros(2, "int")
      kernel(ONE_GROUP, 2, { 0, 0.25, 0.5, 1 }, counts)
      assert.all_equal({ 2, 2 }, counts)
    end,
    checked = { "(global int* counts)", "wrote past the end, at offset 2" },
    sanitize = { "invalid write", at = "counts[(int)" },
  },
  {
    name = "mark_row",
    test = function(kernel)
      local image = cl.zeros({ 64, 64 }, "float")
      kernel(1, 256, 63, image)
      assert.equal(1, image[{ 64, 1 }])
    end,
    checked = { "(global float* image)", "far past the end, at offset 16128", cpu_only = true },
    sanitize = { "invalid write", at = "image[row * pitch_bytes] = 1" },
  },
  {
    name = "previous",
    test = gives({ 5, 5, 6, 7 }, "int", ONE_GROUP, { 5, 6, 7, 8 }),
    checked = {
      "(global const int* in)",
      "far past the end, at offset 4294967295",
      cpu_only = true,
    },
    sanitize = { "invalid read", at = "max(i - 1, 0u)" },
  },
  {
    name = "normalise",
    test = function(kernel)
      local weights = cl.buffer(("ffff"):pack(4, 8, 12, 16), { access = "read_only" })
      gives({ 1, 2, 3, 4 }, "float", ONE_GROUP, weights)(kernel)
    end,
    checked = { "(global float* weights)", "wrote to read-only memory, at offsets 0 to 3" },
    sanitize = { "invalid write to read-only buffer", at = "weights[i] /= 4" },
  },
  {
    name = "rectify",
    test = gives({ 1, 0, 3, 4 }, "float", ONE_GROUP, { 1, -2, 3, 4 }),
    checked = { "(global const float* in)", "wrote to read-only memory, at offset 1" },
    sanitize = { "(global const float* in)", "wrote to read-only memory, at offset 1" },
  },
  {
    name = "masked_sum",
    test = gives({ 6 }, "int", 1, 3, { 1, 2, 3 }),
    sanitize = { "invalid read", "4 more like it", at = "in[i] * (i < n)" },
  },
  {
    name = "square",
    test = gives({ 1, 4, 9, 16 }, "float", ONE_GROUP, { 1, 2, 3, 4 }),
    checked = { "4 actual elements were never written" },
    sanitize = { "4 actual elements were never written" },
  },
  {
    name = "clip_negative",
    test = gives({ 1, 0, 3, 4 }, "int", ONE_GROUP, { 1, -2, 3, 4 }),
    checked = { "index 2: expected 0", "1 actual element was never written" },
    sanitize = { "index 2: expected 0", "1 actual element was never written" },
  },
  {
    name = "row_sums",
    test = gives({ 3, 7 }, "float", 2, 2, { 1, 2, 3, 4 }),
    checked = { "index 1: expected 3.0, got nan" },
    sanitize = { "uninitialized value written to global memory", at = "out[row] +=" },
  },
  {
    name = "chunked",
    test = gives({ 0, 1, 2, 3, 4, 5 }, "int", ONE_GROUP, 6),
    checked = { "index 5", "2 actual elements were never written" },
    sanitize = { "index 5", "2 actual elements were never written" },
  },
  {
    name = "dot_product",
    test = gives({ 11 }, "float", 1, 2, { 1, 2 }, { 3, 4 }),
    sanitize = { "uninitialized value written to global memory", at = "*out = total" },
  },
  {
    name = "count_odd",
    test = gives({ 2 }, "int", ONE_GROUP, { 1, 2, 3, 4 }),
    sanitize = { "uninitialized value written to global memory", at = "*out = count" },
  },
  {
    name = "total",
    test = function(kernel)
      local sum = ints { 0 }
      kernel(ONE_GROUP, { 1, 2, 3, 4 }, sum)
      assert.all_equal({ 10 }, sum)
    end,
    sanitize = { "data race in global memory", at = "*sum +=" },
  },
  {
    name = "reverse",
    test = function(kernel)
      local x = ints { 1, 2, 3, 4 }
      kernel(ONE_GROUP, x)
      assert.all_equal({ 4, 3, 2, 1 }, x)
    end,
    sanitize = { "read-write data race in local memory", at = "tile[i] = x[i]" },
  },
  {
    name = "smooth",
    test = gives({ 1, 3, 5, 3 }, "float", ONE_GROUP, 4, { 0, 2, 4, 6 }),
    sanitize = { "read-write data race in global memory", at = "out[i] = x[i] =" },
  },
  {
    name = "subtract_first",
    test = gives({ 0, 1, 2 }, "int", ONE_GROUP, 3, { 5, 6, 7 }),
    sanitize = { "divergence detected (barrier)", "Only 3 out of 4", at = "barrier(" },
  },
  {
    name = "rotate_left",
    test = gives({ 1, 2, 3, 0 }, "int", ONE_GROUP, { 9, 9, 9, 9 }),
    sanitize = { "read-write data race in global memory", at = "scratch[i] = i" },
  },
  {
    name = "pair_sums",
    test = gives({ 3, 5, 7, 9 }, "int", ONE_GROUP, { 1, 2, 3, 4, 5 }),
    sanitize = { "invalid write of size 4 in local memory", at = "tile[k] = in[k]" },
  },
  {
    name = "midpoint",
    test = function(kernel)
      assert.for_all(kernel, {
        min_size = 4,
        max_size = 4,
        reference = function(a, b, out)
          for i = 1, #out do
            out[i] = (a[i] + b[i]) // 2
          end
        end,
      })
    end,
    checked = { "with seed 1", "argument 3 (global int* out): 1 of 4 elements differ" },
  },
  {
    name = "largest",
    test = function(kernel)
      assert.for_all(kernel, {
        range = 1,
        inputs = { out = { output = true, length = 1 } },
        reference = function(_, input, out)
          out[1] = math.max(table.unpack(input))
        end,
      })
    end,
    checked = { "Shrunk to size 1", "in = int[1] {-1}", "expected -1, got 0" },
  },
  {
    name = "tree_sum",
    test = function(kernel)
      assert.for_all(kernel, {
        range = 1,
        inputs = { x = { min = -99, max = 99 } },
        holds = function(after, before)
          local sum = 0
          for _, value in ipairs(before.x) do
            sum = sum + value
          end
          assert.equal(sum, after.x[1])
        end,
      })
    end,
    checked = { "Shrunk to size 3", "x = int[3] {0, 0, 1}" },
  },
  {
    name = "count_down",
    test = function(kernel)
      local left = cl.array({ 5 }, "ulong")
      kernel(1, left)
      assert.all_equal({ 1 }, left)
    end,
    checked = { "timed out after", "while running kernel 'count_down_bug'", is_endless = true },
  },
  {
    name = "add_bias",
    test = function(kernel)
      local x = floats { 1 }
      kernel(1, 0, { 5 }, x)
      assert.all_close({ 1 }, x)
    end,
    checked = {
      "while running kernel 'add_bias_bug'",
      cpu_only = true,
    },
    sanitize = { "invalid read", at = "return value + *bias; }" },
  },
}
