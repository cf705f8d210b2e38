local cl = require "clua"
local core = require "clua.core"
local model = require "spec.algorithms.model"
local support = require "spec.support"
local traits = require "clua.traits"

-- Philox4x32-10, from the paper that defines it (Salmon and others, SC11).
local function philox(seed, position, stream)
  local LOW = 0xffffffff
  local a, b, c, d = position & LOW, position >> 32, stream & LOW, stream >> 32
  for round = 0, 9 do
    local first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
    a = second >> 32 ~ b ~ (seed + round * 0x9E3779B9) & LOW
    c = first >> 32 ~ d ~ ((seed >> 32) + round * 0xBB67AE85) & LOW
    b, d = second & LOW, first & LOW
  end
  return { a, b, c, d }
end

local function words(seed, position, count)
  local list = {}
  for block = 0, count // 4 do
    table.move(philox(seed, position + block, 0), 1, 4, 4 * block + 1, list)
  end
  return table.move(list, 1, count, 1, {})
end

model.describe("random numbers", function(context)
  it("match Random123's known answers", function()
    local function block(seed, position, stream)
      return context:random(seed, { position = position, stream = stream }):bits(4):totable()
    end
    assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, block(0, 0, 0))
    assert.same({ 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd }, block(-1, -1, -1))
    assert.same(
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
      block(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e)
    )
  end)

  it("follow one sequence, whatever the sizes", function()
    local generator = context:random(42, { position = (1 << 32) - 70 })
    for _, count in ipairs(model.sizes { 0, 1, 3, 4, 255, 257, 1025, 16387 }) do
      local position = generator.position
      model.same(words(42, position, count), generator:bits(count):totable())
      assert.equal(position + (count + 3) // 4, generator.position)
    end
  end)

  it("are uniform floats made of the highest bits", function()
    local source = words(7, 0, 202)
    for _, type_name in ipairs(model.types "half float double") do
      local bits = ({ half = 11, float = 24, double = 53 })[type_name]
      local values = context:random(7):uniform(101, type_name)
      assert.equal(type_name, values.type)
      for i, value in ipairs(values) do
        local word = bits > 32 and source[2 * i] << 32 | source[2 * i - 1] or source[i] << 32
        assert.equal((word >> 64 - bits) / 2 ^ bits, value)
      end
    end
    assert.same({ 2, 3 }, context:random():uniform({ 2, 3 }, "complex").shape)
  end)

  it("are normal by Box and Muller's transform", function()
    local source = words(9, 0, 800)
    for _, type_name in ipairs(model.types "float double") do
      local bits = type_name == "double" and 64 or 32
      local function word(i)
        return bits == 64 and source[2 * i] << 32 | source[2 * i - 1] or source[i] << 32
      end
      local values = context:random(9):normal(400, type_name):totable()
      for i = 1, #values, 2 do
        local radius = math.sqrt(-2 * math.log((word(i) >> 1 | 1 << 64 - bits) / 2 ^ 63))
        local angle = ((word(i + 1) >> 62) + (word(i + 1) << 2) / 2 ^ 64) * math.pi / 2
        assert.near(radius * math.cos(angle), values[i], bits == 64 and 1e-14 or 2e-6)
        assert.near(radius * math.sin(angle), values[i + 1], bits == 64 and 1e-14 or 2e-6)
      end
    end
  end)

  it("are the same normal floats wherever division is exact", function()
    if not traits.of(context).divides_exactly then
      return pending "needs correctly rounded division"
    end
    local bytes = context:random(1):normal(1000, "float"):bytes()
    assert.equal("4e6a50c11a2967c2cd11c1b662467d8e", core.hash(bytes))
  end)

  it("are normal doubles with the same bits on every device", function()
    cl.skip_unless "double"
    local bytes = context:random(1):normal(1000, "double"):bytes()
    assert.equal("debca4d7e0117d8cfc27463ec00dcbc6", core.hash(bytes))
  end)

  it("are integers that reach both ends, and nothing else", function()
    local cases = {
      { -128, -126, "char" },
      { 253, 255, "uchar" },
      { (1 << 32) - 3, (1 << 32) - 1, "uint" },
      { math.mininteger, math.mininteger + 2, "long" },
      { -3, -1, "ulong" },
    }
    for _, case in ipairs(cases) do
      local values, seen = context:random(3):integers(99, table.unpack(case)), {}
      for _, value in ipairs(values) do
        seen[value - case[1]] = true
      end
      assert.same({ [0] = true, true, true }, seen)
      assert.equal(case[3], values.type)
    end
    model.same(words(3, 0, 9), context:random(3):integers(9, 0, (1 << 32) - 1, "uint"):totable())
    assert.same({ 5, 5 }, context:random():integers(2, 5, 5):totable())
    assert.equal("int", context:random():integers(1, -1 << 31, (1 << 31) - 1).type)
    assert.equal("long", context:random():integers(1, 0, 1 << 31).type)
  end)

  it("are integers without bias", function()
    -- Scaling a word to this range, with no rejection, gives multiples of 3 half of the time.
    for type_name, high in pairs { uint = (3 << 30) - 1, ulong = (3 << 62) - 1 } do
      local multiples = 0
      for _, value in ipairs(context:random(5):integers(1500, 0, high, type_name)) do
        multiples = multiples + (((value >> 32) + (value & 0xffffffff)) % 3 == 0 and 1 or 0)
      end
      assert.near(500, multiples, 70)
    end
  end)
end)

describe("a generator", function()
  it("fills a large array as it does small ones", function()
    cl.skip_unless "hardware"
    local count = (1 << 21) + 5
    local values = cl.random(8):bits(count)
    model.same(words(8, (count - 1029) // 4, 1029), values[{ { -1029, -1 } }]:totable())
  end)

  it("follows the context's precision", function()
    cl.skip_unless "double"
    local context <close> = cl.context { precision = "double" }
    assert.equal("double", context:random(1):uniform(1).type)
  end)

  it("refuses what it cannot draw, and then has not moved", function()
    local generator = cl.random(1)
    model.refuses("the seed must be a whole number", cl.random, 1.5)
    model.refuses("unknown option", cl.random, 1, { steam = 1 })
    model.refuses("uniform draws floats", generator.uniform, generator, 3, "int")
    model.refuses("no integers from 2 to 1", generator.integers, generator, 3, 2, 1)
    model.refuses("do not fit uchar", generator.integers, generator, 3, 0, 256, "uchar")
    model.refuses("needs an integer type", generator.integers, generator, 3, 0, 1, "float")
    model.refuses("with a colon", generator.normal, 3)
    support.contains(tostring(generator), "seed 1", "position 0")
    generator:close()
    model.refuses("closed", generator.bits, generator, 3)
  end)
end)
