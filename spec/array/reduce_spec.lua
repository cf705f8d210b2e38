local cl = require "clua"
local helpers = require "spec.array.helpers"
local support = require "spec.support"

local NAN = 0 / 0

local function of_many_lengths(ctx)
  it("sums 1..n for awkward n", function()
    for _, n in ipairs { 1, 33, 250, 251, 252, 253, 254, 255, 256, 257, 258, 1027, 65537, 3000001 } do
      assert.equal(n * (n + 1) // 2, ctx:arange(1, n + 1):sum())
    end
    assert.equal(526851, cl.add:reduce(ctx:arange(1027)):item())
  end)
end

local function of_many_shapes(ctx)
  it("agrees with a model along every axis of many shapes", function()
    math.randomseed(8)
    local LENGTHS = { 1, 2, 3, 17, 33, 70, 300, 1100, 9001 }
    for _ = 1, 40 do
      local shape
      repeat
        shape = { LENGTHS[math.random(9)], LENGTHS[math.random(9)], LENGTHS[math.random(9)] }
      until shape[1] * shape[2] * shape[3] < 60000
      local axis = math.random(3)
      local sums, kept = {}, { table.unpack(shape) }
      table.remove(kept, axis)
      local a = ctx:tabulate(shape, "int", function(...)
        local index, value = { ... }, math.random(-1000, 1000)
        table.remove(index, axis)
        local place = (index[1] - 1) * kept[2] + index[2]
        sums[place] = (sums[place] or 0) + value
        return value
      end)
      local expected = ctx:array(sums):reshape(kept)
      assert.all_equal(expected, a:sum(axis))
      assert.all_equal(expected:transpose(), a:transpose():sum(-axis))
    end
  end)
end

local function of_extremes(ctx)
  it("lets NaN win, and gives ties to the first index", function()
    assert.all_equal(NAN, ctx:array({ 1, NAN, 3 }):max())
    assert.same(
      { 1, 2 },
      { ctx:array({ 2, 5, 2 }):argmin(), ctx:array({ 1, NAN, 3, NAN }):argmax() }
    )
    assert.same({ 2, 1 }, ctx:array({ { 1, 7, 7 }, { 9, 2, 9 } }):argmax(2):totable())
    assert.same(
      { -5, 255 },
      { ctx:array({ -9, -5 }, "char"):max(), ctx:array({ 255 }, "uchar"):min() }
    )
  end)
end

describe("a reduction", function()
  of_many_lengths(cl.default_context())
  of_many_shapes(cl.default_context())
  of_extremes(cl.default_context())

  it("keeps float sums accurate, also along an axis", function()
    local N = 20000000
    assert.equal(N, cl.ones(N):sum())
    assert.all_equal({ N, N }, cl.ones({ N, 2 }):sum(1))
    assert.all_equal({ N, N }, cl.ones({ 2, N }):sum(2))
    assert.all_close(N * cl.array({ 0.1 })[1], cl.full(N, 0.1):sum(), { rtol = 1e-6 })
    assert.equal(70000, cl.ones(70000, "half"):sum())
  end)

  it("of nothing gives the identity, or an error", function()
    assert.same(
      { 0, 1, false, true },
      { cl.array({}):sum(), cl.array({}):prod(), cl.array({}):any(), cl.array({}):all() }
    )
    assert.same({ 0, 0, 0 }, cl.zeros({ 0, 3 }):sum(1):totable())
    assert.same({ 0 }, cl.zeros({ 0, 3 }):max(2).shape)
    support.fails(function()
      cl.array({}):min()
    end, "minimum of no elements", "reduce_spec.lua:")
    support.fails(function()
      cl.ones(2):sum(2)
    end, "axis 2 is out of range")
  end)

  it("gives means, variances and dot products without overflow or cancellation", function()
    assert.equal(2 ^ 31 - 1.5, cl.array({ 0x7fffffff, 0x7ffffffe }):mean())
    assert.all_close(2 / 3, cl.array({ 1e6 + 1, 1e6 + 2, 1e6 + 3 }):var(), { rtol = 1e-6 })
    assert.all_close({ 0.25, 4 }, cl.array({ { 1, 2 }, { 3, 7 } }):var(2))
    assert.equal(2 * 200 * 200, cl.full(2, 200, "uchar"):dot(cl.full(2, 200, "uchar")))
    assert.same({ 4, 6 }, cl.array({ { 1, 2 }, { 3, 4 } }, "cfloat"):sum())
    assert.same(
      { 2, true, false },
      { cl.arange(5):gt(2):sum(), cl.arange(5):any(), cl.arange(5):all() }
    )
  end)

  it("folds in order where the operator needs it", function()
    assert.equal(100 - 999, cl.subtract:reduce(cl.arange(1000):eq(0) * 99 + 1):item())
    assert.same({ { 3, 4 }, { 6, 8 } }, cl.multiply:outer({ 1, 2 }, { 3, 4 }):totable())
  end)
end)

helpers.describe_on("GPU kernels", "a reduction", function(ctx)
  of_many_lengths(ctx)
  of_many_shapes(ctx)
  of_extremes(ctx)
end)

helpers.describe_on("small groups", "a reduction", function(ctx)
  of_many_lengths(ctx)
  of_many_shapes(ctx)
end)

helpers.describe_on("little local memory", "a reduction", of_many_lengths)

describe("a reduction's groups", function()
  for name, wanted in pairs { ["small groups"] = 4, ["little local memory"] = 32 } do
    it("shrink for " .. name, function()
      local ctx <close>, groups = helpers.stand_in(name), {}
      local _ <close> = helpers.intercept_sources(function(source, group)
        groups[#groups + 1] = group
        return source
      end)
      assert.equal(4950, ctx:arange(100):sum())
      assert.same({ wanted }, groups)
    end)
  end
end)
