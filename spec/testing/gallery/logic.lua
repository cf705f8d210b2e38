local assert = require "luassert"
local cl = require "clua"

return {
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
    guards = { "with seed 1", "argument 3 (global int* out): 1 of 4 elements differ" },
    report = { "with seed 1", "argument 3 (global int* out): 1 of 4 elements differ" },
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
    guards = { "Shrunk to size 1", "in = int[1] {-1}", "expected -1, got 0" },
    report = { "Shrunk to size 1", "in = int[1] {-1}", "expected -1, got 0" },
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
    guards = { "Shrunk to size 3", "x = int[3] {0, 0, 1}" },
    report = { "Shrunk to size 3", "x = int[3] {0, 0, 1}" },
  },
  {
    name = "count_down",
    test = function(kernel)
      local left = cl.array({ 5 }, "ulong")
      kernel(1, left)
      assert.all_equal({ 1 }, left)
    end,
    is_endless = true,
    guards = { "timed out after", "while running kernel 'count_down_bug'" },
    report = { "timed out after", "while running kernel 'count_down_bug'" },
  },
}
