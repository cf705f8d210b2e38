local cl = require "clua"
local model = require "spec.algorithms.model"

model.describe("select and nonzero", function(context)
  it("keep what a loop would, at any size and density", function()
    for _, size in ipairs(model.sizes { 0, 1, 15, 16, 65, 4096, 4097, 32769, 70001 }) do
      for _, density in ipairs { 0, 0.01, 0.5, 1 } do
        local values, kept, positions = model.integers(size, -999, 999), {}, {}
        local bytes = model.list(size, function(i)
          if math.random() >= density then
            return 0
          end
          kept[#kept + 1], positions[#positions + 1] = values[i], i
          return math.random(255) -- a kernel may store any byte as true
        end)
        local mask = context:array(bytes, "uchar"):view "bool"
        model.same(kept, context:array(values, "int"):select(mask):totable(), "select")
        model.same(positions, mask:nonzero():totable(), "nonzero")
      end
    end
  end)

  it("take views, expressions and an axis", function()
    local matrix = context:array { { 1, 0, 3 }, { 0, 5, 6 } }
    assert.same({ 5, 3, 6 }, matrix:transpose():select(matrix:transpose():gt(1)):totable())
    assert.same({ { 2, 4 }, { 1, 7 } }, (matrix + 1):select({ true, false, true }, 2):totable())
    assert.same({ 0, 3 }, matrix:select({ false, false }, 1).shape)
  end)

  it("give the indices along each axis, and count NaN as not zero", function()
    local rows, columns = cl.nonzero { { 0.5, -0.0, 0 / 0 }, { 0, 5, 0 } }
    assert.same({ { 1, 1, 2 }, { 1, 3, 2 } }, { rows:totable(), columns:totable() })
    assert.equal(3, select("#", context:zeros({ 2, 0, 2 }):nonzero()))
  end)

  it("refuse what is no mask for the array", function()
    local array = context:array { 1, 2, 3 }
    model.refuses(":eq", cl.select, array, array == 0)
    model.refuses("must be a bool array, got int", cl.select, array, array)
    model.refuses("mask of shape {3}, got {2}", cl.select, array, { true, false })
  end)
end)
