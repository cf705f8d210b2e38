local cl = require "clua"
local model = require "spec.algorithms.model"

local function product(a, b)
  return model.list(#a, function(i)
    return model.list(#b[1], function(j)
      local sum = 0
      for k = 1, #b do
        sum = sum + a[i][k] * b[k][j]
      end
      return sum
    end)
  end)
end

local function random(shape, type_name)
  return cl.array(model.integers(shape, -9, 9), type_name or "float"):reshape(shape)
end

local function check(a, b)
  assert.same(product(a:totable(), b:totable()), cl.matmul(a, b):totable())
end

describe("matmul", function()
  before_each(function()
    math.randomseed(1)
  end)

  it("multiplies matrices of any size", function()
    for _ = 1, 12 do
      local m, k, n = math.random(40), math.random(40), math.random(40)
      check(random { m, k }, random { k, n })
    end
    check(random { 5, 1 }, random { 1, 7 })
  end)

  it("takes any view or expression", function()
    local a, b = random { 9, 9 }, random { 9, 9 }
    check(a:transpose(), b)
    check(a[{ { 2, 5 }, { 3, 8 } }], b[{ { 4, 9 }, { 2, 4 } }])
    check(a[{ { -1, 1, -1 } }], b[{ {}, { 1, -1, 2 } }])
    check(a[1]:broadcast { 4, 9 }, b + 1)
  end)

  it("ignores what its memory held before", function()
    cl.full({ 6, 6 }, 0 / 0, "float"):close()
    local ones = cl.ones({ 6, 2 }, "float")
    assert.is_true(cl.matmul(ones, ones:transpose():copy()):eq(2):all())
  end)

  it("multiplies large matrices, which CLBlast pads", function()
    cl.skip_unless "hardware"
    local a, b = random { 1100, 900 }, random { 900, 1000 }
    local result = a:matmul(b)
    assert.same(
      product(a[{ { 1, -1, 1099 } }]:totable(), b:totable()),
      result[{ { 1, -1, 1099 } }]:totable()
    )
    assert.equal(a:sum(1):astype("long"):dot(b:sum(2):astype "long"), result:astype("long"):sum())
  end)

  it("drops the axis of a vector", function()
    local matrix = cl.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "float")
    assert.same({ 14, 32 }, matrix:matmul({ 1, 2, 3 }):totable())
    assert.same({ 9, 12, 15 }, cl.matmul({ 1, 2 }, matrix):totable())
    assert.equal(32, cl.matmul(matrix[1], matrix[2]):item())
    assert.same({}, cl.matmul(matrix[1], matrix[2]).shape)
    assert.same({ 4, 3 }, cl.matmul({ 1, 2 }, matrix:broadcast { 4, 2, 3 }).shape)
  end)

  it("broadcasts batches", function()
    for _, batches in ipairs { { 2, 3, 2, 3 }, { 2, 1, 1, 3 }, { 2, 3, 1, 1 }, { 1, 1, 2, 3 } } do
      local a, b = random { batches[1], batches[2], 4, 5 }, random { batches[3], batches[4], 5, 6 }
      local result = cl.matmul(a, b)
      assert.same({ 2, 3, 4, 6 }, result.shape)
      a, b = a:broadcast { 2, 3, 4, 5 }, b:broadcast { 2, 3, 5, 6 }
      for i = 0, 5 do
        local key = { i // 3 + 1, i % 3 + 1 }
        assert.same(product(a[key]:totable(), b[key]:totable()), result[key]:totable())
      end
    end
  end)

  it("multiplies complex matrices", function()
    local real = model.widest_float
    local re, im, b = random({ 3, 4 }, real), random({ 3, 4 }, real), random { 4, 2 }
    local result = cl.matmul(cl.complex(re, im), b * cl.complex(0, 1))
    assert.equal("c" .. real, result.type)
    assert.same(product((-im):totable(), b:totable()), result:real():totable())
    assert.same(product(re:totable(), b:totable()), result:imag():totable())
  end)

  it("is exact for integers, logical for bools, and keeps half", function()
    check(random({ 3, 4 }, "int") * 200000000, random({ 4, 5 }, "char"))
    local steps = cl.array { { false, true }, { false, false } }
    assert.same({ { true, false }, { false, false } }, steps:matmul(steps:transpose()):totable())
    assert.equal("half", cl.matmul(random({ 2, 2 }, "half"), random({ 2, 2 }, "half")).type)
  end)

  it("gives zeros for an empty sum", function()
    assert.same({ { 0, 0 } }, cl.matmul(cl.zeros { 1, 0 }, cl.zeros { 0, 2 }):totable())
    assert.same({ 0, 2 }, cl.matmul(cl.zeros { 0, 3 }, cl.zeros { 3, 2 }).shape)
  end)

  it("refuses what does not fit", function()
    model.refuses("shapes {2, 3} and {2, 3}", cl.matmul, cl.zeros { 2, 3 }, cl.zeros { 2, 3 })
    model.refuses(
      "shapes {2, 1, 1} and {3, 1, 1}",
      cl.matmul,
      cl.zeros { 2, 1, 1 },
      cl.zeros { 3, 1, 1 }
    )
    model.refuses("fewer than 2^31", cl.matmul, cl.zeros { 1 << 16, 2 }, cl.zeros { 2, 1 << 16 })
  end)

  it("loads CLBlast only when it is needed", function()
    local support = require "spec.support"
    local script = 'require("clua").ones(3):sum() io.write(io.open("/proc/self/maps"):read "a")'
    local mapped = support.succeeds(support.clua { "-e", script })
    assert.is_true(mapped:find "libOpenCL" and not mapped:find "clblast")
  end)
end)
