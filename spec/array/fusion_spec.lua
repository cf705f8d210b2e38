local cl = require "clua"
local helpers = require "spec.array.helpers"
local oclgrind = require "spec.support.oclgrind"
local support = require "spec.support"
local traits = require "clua.traits"

local function compiled(moved)
  return moved.builds + moved.cache_hits
end

local function transposes(ctx, type_names)
  it("transposes large and odd shapes in tiles", function()
    for _, type in ipairs(helpers.usable(type_names)) do
      for _, shape in ipairs { { 512, 512 }, { 17, 131 }, { 3, 150, 19 } } do
        local a = ctx:tabulate(shape, type, function(i, j, k)
          return (i * 7 + j * 3 + (k or 0)) % 100
        end)
        assert.all_equal(a:transpose(), (a:transpose() + 0):eval())
      end
    end
    local m = ctx:arange(512 * 512):reshape { 512, 512 }
    local index = ctx:arange(512)
    assert.all_equal(cl.add:outer(index, index) * 513, m:assign(m + m:transpose()))
  end)

  it("adds a matrix to its transpose", function()
    local m, index = ctx:arange(600 * 600):reshape { 600, 600 }, ctx:arange(600)
    assert.all_equal(cl.add:outer(index, index) * 601, m + m:transpose())
  end)
end

describe("an expression", function()
  local fill =
    cl.program("kernel void fill(global int *x, int k) { x[get_global_id(0)] = k; }").fill

  it("runs as one kernel, and only when it is needed", function()
    local a, b = cl.full(1000, 2), cl.full(1000, 3)
    local result
    assert.equal(
      0,
      support.counts(function()
        result = a * b + b * b - 1
      end).launches
    )
    support.contains(result:source(), "kernel void fused", "clua_multiply_float")
    assert.equal(
      1,
      support.counts(function()
        assert.equal(14, result[1000])
      end).launches
    )
    assert.equal(
      1,
      support.counts(function()
        assert.equal(1000, ((a - b) * (a - b)):sum())
      end).launches
    )
    assert.equal(
      1,
      support.counts(function()
        assert.equal(b, cl.add(a + a, 1, { out = b }))
      end).launches
    )
    assert.equal(5, b[1])
  end)

  it("runs an operation at a time in eager mode", function()
    local a = cl.ones(4)
    local before = cl.eager(true)
    finally(function()
      cl.eager(before)
    end)
    assert.equal(
      2,
      support.counts(function()
        return a * 2 + 1
      end).launches
    )
  end)

  it("compiles nothing for a new size or scalar", function()
    local function run(n)
      assert.equal(n * (n + 1), (cl.ones { n, n + 1 } * n + cl.ones(n + 1))[{ n, n }] * n)
    end
    run(5)
    assert.equal(
      0,
      compiled(support.counts(function()
        run(2)
        run(333)
      end))
    )
  end)

  it("keeps the values that its inputs had", function()
    for _, write in ipairs {
      function(x)
        fill(#x, x, 9)
      end,
      function(x)
        x[2] = 9
      end,
      function(x)
        x:assign(9)
      end,
      function(x)
        x[{ { 1, -1, 2 } }] = x[{ { 2, -1, 2 } }] * 9
      end,
      function(x)
        x:view("uchar"):map():close()
        x:close()
      end,
    } do
      for _, n in ipairs { 4, 3000000 } do
        local x = cl.ones(n, "int")
        local whole, part = x + 1, x[{ { 1, 2 } }] + 1
        write(x)
        assert.same({ 2 * n, 2, 2 }, { whole:eval():sum(), part[1], part[2] })
      end
    end
  end)

  it("may overlap its target", function()
    local x = cl.array { 1, 2, 3, 4 }
    x[{ { 2, 4 } }] = x[{ { 1, 3 } }]
    assert.same({ 1, 1, 2, 3 }, x:totable())
    local m = cl.array { { 1, 2 }, { 3, 4 } }
    assert.same({ { 2, 5 }, { 5, 8 } }, (m + m:transpose()):totable())
    assert.same({ { 2, 5 }, { 5, 8 } }, m:assign(m + m:transpose()):totable())
  end)

  transposes(cl.default_context(), { "float", "uchar", "double" })

  it("adds 1,000 separate arrays with few builds and bounded memory", function()
    local ctx <close> = cl.context { memory_limit = 100 << 20 }
    local total = ctx:zeros(1 << 19, "int")
    for k = 1, 1000 do
      total = total + ctx:full(1 << 19, k, "int")
    end
    assert.equal(500500, total[-1])
    assert.is_true(compiled(ctx:stats()) <= 12)
  end)

  it("does not grow when a loop also reads it", function()
    local x = cl.ones(10, "int")
    local moved = support.counts(function()
      for step = 1, 100 do
        x = x * 1 + 1
        assert.equal(10 * (step + 1), x:sum())
      end
    end)
    assert.is_true(compiled(moved) <= 3)
  end)

  it("needs no more memory than its inputs and output", function()
    local ctx <close> = cl.context { memory_limit = 13 << 20 }
    local a, b = ctx:ones(1 << 20), ctx:ones(1 << 20)
    assert.equal(5, (a * b + (a + b) * (b + a))[1])
  end)

  it("reaches past 2^31 elements", function()
    local n = (1 << 31) + 77
    if traits.of(cl.default_context()).max_allocation < n then
      return pending "needs a buffer of over 2 GiB"
    end
    local a = cl.ones(n, "uchar")
    a[n - 1] = 5
    assert.same({ n + 4, n - 1 }, { a:sum(), a:argmax() })
    assert.same({ 2, 6, 2 }, (a[{ { -3, -1 } }] + 1):totable())
    a:close()
    local rows = cl.array({ 1, 2, 3 }, "uchar"):broadcast { n // 2, 3 }
    assert.same({ n // 2, n // 2 * 2, n // 2 * 3 }, rows:sum(1):totable())
    cl.trim()
  end)
end)

helpers.describe_on("GPU kernels", "an expression", function(ctx)
  transposes(ctx, { "float", "uchar", "double" })
end)

helpers.describe_on("small groups", "an expression", function(ctx)
  transposes(ctx, { "int" })
end)

describe("generated kernels", function()
  it("run clean on Oclgrind", function()
    if not oclgrind.is_installed then
      return pending "needs Oclgrind"
    end
    local result = oclgrind.clua {
      "test",
      "--no-check",
      "--filter=model in random",
      "spec/array/model_spec.lua",
      env = { CLUA_MODEL_PROGRAMS = "3" },
    }
    support.contains(support.succeeds(result), "3 passed")
    assert.equal("", result.log)
  end)
end)
