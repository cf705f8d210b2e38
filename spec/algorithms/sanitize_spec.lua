-- A short tour of the kernels, which then runs itself on Oclgrind. The rest of this folder takes
-- too long there for every run.
local cl = require "clua"
local model = require "spec.algorithms.model"
local support = require "spec.support"
local traits = require "clua.traits"

model.describe("a tour #tour", function(context)
  traits.override(context, { sorts_in_cache = 64 })
  if model.is_simulated then
    traits.override(context, { max_group_size = math.min(traits.of(context).max_group_size, 64) })
  end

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
end)

describe("the algorithms", function()
  it("have no race and no stray or uninitialised read", function()
    if model.is_simulated or not require("spec.testing.support").has_oclgrind then
      return pending "needs Oclgrind beside another device"
    end
    local result =
      support.clua { "test", "--sanitize", "-t", "tour", "spec/algorithms/sanitize_spec.lua" }
    support.contains(support.succeeds(result), "9 passed")
  end)
end)
