-- Code generation needs no device.
local codegen = require "clua.codegen"
local operators = require "clua.codegen.operators"
local rules = require "clua.codegen.rules"
local support = require "spec.support"
local types = require "clua.codegen.types"

local function position_in(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then
      return index
    end
  end
end

-- The key of `a + b` on flat arrays.
local function key_of_sum(type, wide)
  local id = position_in(types.by_id, type) - 1
  local rule = position_in(rules.by_id, rules.specialise(operators.add, { type, type }, "float"))
  return { 0, 1, wide and 1 or 0, 0, id, 0, 0, id, 0, 0, id, 0, 3, rule, 0, 1 }
end

local function division(type, target)
  return { select(2, codegen.generate(key_of_sum(type), target)) }
end

describe("generated kernels", function()
  local CPU, GPU =
    { likes_long_runs = true, max_group_size = 4096 },
    { likes_long_runs = false, max_group_size = 1024 }

  it("take long chunks of wide vectors on a CPU, and 16 bytes an item on a GPU", function()
    assert.same({ 16, 1, 1024 }, division("double", CPU))
    assert.same({ 2, 256, 1 }, division("double", GPU))
    assert.same({ 16, 64, 1 }, division("uchar", { likes_long_runs = false, max_group_size = 100 }))
  end)

  it("count in 64 bits only when they must", function()
    support.contains(codegen.generate(key_of_sum "float", GPU), "for (int i")
    support.contains(codegen.generate(key_of_sum("float", true), GPU), "for (long i")
  end)

  it("promote the same whichever operand comes first", function()
    for _, a in ipairs(types.by_id) do
      for _, b in ipairs(types.by_id) do
        assert.equal(types.promote(a, b), types.promote(b, a))
      end
    end
  end)
end)
