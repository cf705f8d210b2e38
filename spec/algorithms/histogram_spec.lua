local cl = require "clua"
local model = require "spec.algorithms.model"

local function counted(values, edges)
  local counts = model.list(#edges - 1, function()
    return 0
  end)
  table.sort(values)
  local bin = 1
  for _, value in ipairs(values) do
    while bin < #counts and value >= edges[bin + 1] do
      bin = bin + 1
    end
    counts[bin] = counts[bin] + (value >= edges[1] and value <= edges[#edges] and 1 or 0)
  end
  return counts
end

model.describe("a histogram", function(context)
  local function check(array, bins, options)
    local counts, edges = cl.histogram(array, bins, options)
    assert.equal("long", counts.type)
    model.same(counted(model.flat(array), edges:totable()), counts:totable(), array.type)
    return edges
  end

  it("agrees with its edges, also for values that lie on them", function()
    for _, size in ipairs(model.sizes { 0, 1, 1000, 40001 }) do
      local tenths = context:array(
        model.list(size, function()
          return math.random(-40, 80) / 10
        end),
        "float"
      )
      for _, bins in ipairs { 1, 7, 100, 5000 } do
        local edges = check(tenths, bins, { range = { -3, 7 } })
        assert.same({ bins + 1, -3, 7 }, { #edges, edges[1], edges[-1] })
      end
      check(tenths, { -math.huge, -1, 0.1, 0.1, 0.3, 5 })
    end
  end)

  it("spans the values by default, in every kind of type", function()
    for _, type_name in ipairs(model.types "uchar long half double") do
      local array = context:array({ { 3, 200, 17 }, { 17, 90, 4 } }, type_name):transpose()
      local edges = check(array)
      assert.same({ 11, 3, 200 }, { #edges, edges[1], edges[-1] })
    end
    assert.same({ 1, 2 }, context:array({ true, false, true }):histogram(2):totable())
    assert.same({ 4.5, 5.5 }, check(context:full(3, 5, "float"), 1):totable())
    check(context:array({ 1 << 24, (1 << 24) + 1 }, "long"), 2)
    check(context:array({ -3e38, 0, 3e38 }, "float"), 4)
  end)

  it("leaves out NaN, and needs a range then", function()
    local array = context:array({ 1, 0 / 0, 2 }, "float")
    assert.same({ 1, 1 }, array:histogram(2, { range = { 1, 2 } }):totable())
    model.refuses("give the option range", cl.histogram, array)
  end)

  it("refuses bins that make no sense", function()
    model.refuses("1 to 2^30 bins, got 0", cl.histogram, { 1 }, 0)
    model.refuses("must not fall", cl.histogram, { 1 }, { 2, 1 })
    model.refuses("2 to 2^30 + 1 numbers", cl.histogram, { 1 }, { 2 })
    model.refuses("got 2.0 to 1.0", cl.histogram, { 1 }, 3, { range = { 2, 1 } })
    model.refuses("not both", cl.histogram, { 1 }, { 1, 2 }, { range = { 1, 2 } })
  end)
end)
