local cl = require "clua"
local support = require "spec.support"

describe("a Lua value that is stored", function()
  it("is rounded once, also from a wide integer", function()
    -- As a double, this lies exactly between two floats.
    local integer = (1 << 60) + (1 << 36) + 1
    local array = cl.array({ integer, -integer, 0 }, "float")
    array[3] = integer
    assert.same({ 2 ^ 60 + 2 ^ 37, -2 ^ 60 - 2 ^ 37, 2 ^ 60 + 2 ^ 37 }, array:totable())
    assert.equal(2 ^ 60 + 2 ^ 37, cl.full(1, integer, "float")[1])
  end)

  it("has no key that its vector would ignore", function()
    support.fails(function()
      cl.array({ { 1, 2, z = 3 } }, "float2")
    end, 'has the key "z"')
  end)
end)
