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

-- The key of `a + b` where `b` is transposed.
local function key_of_tiles(type)
  local key = key_of_sum(type)
  key[1], key[2] = 1, 2 -- the schedule and the rank
  key[6], key[9], key[12] = 1, 1, 5 -- the accesses
  return key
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

  it("use Clang's extensions only where the traits allow", function()
    local steering = { likes_long_runs = true, steers_cache = true, max_group_size = 4096 }
    local key = key_of_tiles "float"
    support.contains(
      (codegen.generate(key, steering)),
      "__builtin_prefetch",
      "nontemporal",
      "__attribute__"
    )
    for _, target in ipairs { CPU, GPU } do
      assert.is_nil((codegen.generate(key, target):match "__%w+"))
    end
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
