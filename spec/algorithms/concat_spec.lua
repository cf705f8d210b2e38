local cl = require "clua"
local model = require "spec.algorithms.model"

describe("concat", function()
  it("puts each part where slicing finds it again", function()
    math.randomseed(1)
    for _ = 1, 20 do
      local shape, axis, start = { 2, math.random(3), 3 }, math.random(3), 1
      local parts = model.list(math.random(4), function()
        shape[axis] = math.random(0, 4)
        return cl.array(model.integers(shape, 0, 99), "int"):reshape(shape)
      end)
      local joined = cl.concat(parts, axis)
      for _, part in ipairs(parts) do
        local key = { {}, {}, {} }
        key[axis], start = { start, start + part.shape[axis] - 1 }, start + part.shape[axis]
        assert.same(part:totable(), joined[key]:totable())
      end
      assert.equal(start - 1, joined.shape[axis])
    end
  end)

  it("promotes types, and takes tables, views and expressions", function()
    local bytes = cl.array({ 1, 2 }, "uchar")
    local joined = cl.concat { bytes[{ { -1, 1, -1 } }], { -3 }, bytes / 2 }
    assert.equal("float", joined.type)
    assert.same({ 2, 1, -3, 0.5, 1 }, joined:totable())
  end)

  it("keeps the digits of a table beside doubles", function()
    cl.skip_unless "double"
    assert.equal(0.1, cl.concat({ { 0.1 }, cl.zeros(1, "double") })[1])
  end)

  it("refuses parts that do not fit together", function()
    model.refuses("at least one array", cl.concat, {})
    model.refuses("must be a table", cl.concat, cl.zeros(2), cl.zeros(2))
    model.refuses("entry 2 of the list", cl.concat, { { 1 }, nil, { 2 } })
    model.refuses("shapes {1, 2} and {1, 1} along axis 1", cl.concat, { { { 1, 2 } }, { { 3 } } })
    model.refuses("shapes {1, 1} and {1} along axis 2", cl.concat, { { { 1 } }, { 3 } }, 2)
    model.refuses("float and float2", cl.concat, { cl.zeros(1), cl.zeros(1, "float2") })
  end)
end)
