-- A short tour of the kernels: declares specs that launch each of them in a context.
local assert = require "luassert"
local cl = require "clua"
local it = require("busted").it

return function(context)
  it("scans", function()
    local ones = context:ones(1030, "long")
    assert.equal(1030, ones:cumsum()[-1])
    assert.same({ 515, 515 }, ones:reshape({ 515, 2 }):cumsum(1)[-1]:totable())
  end)

  it("sorts", function()
    for _, size in ipairs { 30, 520 } do
      local falling = context:arange(size, 0, -1, "float")
      assert.same(falling:totable(), falling:argsort():totable())
    end
  end)

  it("picks, places and counts", function()
    local dice = context:random(1):integers(70, 1, 6)
    local sixes = dice:eq(6)
    local places = sixes:nonzero()
    assert.same(dice:select(sixes):totable(), dice:take(places):totable())
    local counts = cl.histogram(dice:scatter(places, 0), { 0, 1, 6, 7 })
    assert.same({ #places, 70 - #places, 0 }, counts:totable())
  end)
end
