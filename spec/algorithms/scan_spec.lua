local cl = require "clua"
local model = require "spec.algorithms.model"

local function running(combine)
  return function(line)
    for i = 2, #line do
      line[i] = combine(line[i - 1], line[i])
    end
    return line
  end
end

local sums = running(function(a, b)
  return a + b
end)

model.describe("a scan", function(context)
  local function check(ufunc, transform, type_name, shape, axis, low, high)
    local values = model.integers(shape, low or -9, high or 9)
    local result = ufunc:accumulate(context:array(values, type_name):reshape(shape), axis)
    local about = ("%s of %s, axis %d"):format(ufunc.name, table.concat(shape, " x "), axis)
    assert.same(shape, result.shape)
    model.same(model.along(values, shape, axis, transform), model.flat(result), about)
  end

  it("sums any number of elements", function()
    local sizes = { 0, 1, 2, 15, 16, 17, 60, 61, 240, 241, 961, 3840, 3841, 7937, 16385, 70001 }
    for _, size in ipairs(model.sizes(sizes)) do
      check(cl.add, sums, "long", { size }, 1)
    end
  end)

  it("sums along each axis", function()
    local shapes = { { 0, 3 }, { 700, 1 }, { 1400, 3 }, { 5, 1025 }, { 4097, 2 }, { 3, 17001 } }
    for _ = 1, model.is_simulated and 2 or 30 do
      shapes[#shapes + 1] = { math.random(5), math.random(40), math.random(1 << math.random(8)) }
    end
    for _, shape in ipairs(model.sizes(shapes)) do
      for axis = 1, #shape do
        check(cl.add, sums, "long", shape, axis)
      end
    end
  end)

  it("starts afresh with each row, wherever rows end", function()
    cl.skip_unless "hardware"
    for _, length in ipairs { 59, 60, 120, 240, 250, 960, 1000, 3840, 7680, 9000 } do
      check(cl.add, sums, "long", { 30000 // length, length }, 2)
    end
  end)

  it("folds in order where the ufunc is not associative", function()
    local differences = running(function(a, b)
      return a - b
    end)
    check(cl.subtract, differences, "int", { 5000 }, 1)
    check(cl.subtract, differences, "int", { 70, 3 }, 1)
  end)

  it("keeps the order of an associative ufunc from Lua that does not commute", function()
    -- Each number holds the map x -> ax + b on 16 bits, and this does one map after the other.
    local function compose(first, second)
      local a, b = second >> 16, second & 0xffff
      return ((first >> 16) * a & 0xffff) << 16 | (first & 0xffff) * a + b & 0xffff
    end
    local ufunc = cl.ufunc(compose, { associative = true, identity = 1 << 16 })
    for _, shape in ipairs(model.sizes { { 1, 70001 }, { 7, 700 }, { 4099, 2 } }) do
      local maps = model.list(model.count(shape), function()
        return math.random(0, 0xffffffff) | 1 << 16
      end)
      for axis = 1, 2 do
        local result = ufunc:accumulate(context:array(maps, "long"):reshape(shape), axis)
        model.same(model.along(maps, shape, axis, running(compose)), model.flat(result), "maps")
      end
    end
  end)

  it("keeps NaN once it has met it", function()
    local values = model.list(99, function(i)
      return i == 40 and 0 / 0 or -100.0 + i
    end)
    local expected = model.list(99, function(i)
      return i < 40 and values[i] or 0 / 0
    end)
    model.same(expected, cl.maximum:accumulate(context:array(values, "float")):totable())
  end)

  it("multiplies complex numbers", function()
    local turns = context:full(1001, cl.complex(0, 1), "c" .. model.widest_float):cumprod()
    assert.is_true(cl.complex(0, 1) == turns[1001] and cl.complex(-1, 0) == turns[502])
  end)

  it("gives the types that a sum gives", function()
    local results =
      { bool = "long", char = "long", ushort = "ulong", half = "half", float = "float" }
    for type_name, result in pairs(results) do
      local values = model.integers(3000, 0, 1)
      local array = type_name == "bool" and context:array(values, "uchar"):view "bool"
        or context:array(values, type_name)
      local sum = array:cumsum()
      assert.equal(result, sum.type)
      model.same(sums(values), sum:totable(), type_name)
    end
  end)

  it("starts from the first element, not from a neutral one that shows", function()
    check(cl.minimum, running(math.min), "uchar", { 2, 100 }, 2, 200, 255)
    check(cl.maximum, running(math.max), "short", { 2, 100 }, 2, -900, -200)
    assert.equal(-math.huge, 1 / context:full(40, -0.0, "float"):cumsum()[40])
    assert.equal(("\1"):rep(40), cl.logical_and:accumulate(context:ones(40, "bool")):bytes())
  end)

  it("sees what a Lua ufunc's upvalues hold now", function()
    local decay = 0.5
    local smooth = cl.ufunc(function(level, value)
      return level * decay + value
    end)
    assert.same({ 8, 4, 3 }, smooth:accumulate(context:array { 8.0, 0.0, 1.0 }):totable())
    decay = 0.25
    assert.same({ 8, 2, 1.5 }, smooth:accumulate(context:array { 8.0, 0.0, 1.0 }):totable())
  end)

  it("takes views and expressions, and flattens without an axis", function()
    local matrix = context:array({ { 1, 2, 3 }, { 4, 5, 6 } }, "long")
    assert.same({ 1, 5, 7, 12, 15, 21 }, matrix:transpose():cumsum():totable())
    assert.same({ 6, 11, 15 }, matrix[{ 2, { -1, 1, -1 } }]:cumsum():totable())
    assert.same({ { 2, 6, 12 }, { 8, 18, 30 } }, (matrix * 2):cumsum(-1):totable())
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, matrix:totable())
  end)

  it("counts 20,000,000 float ones", function()
    cl.skip_unless "hardware"
    local ones <close> = context:ones(20000000, "float")
    assert.equal(20000000, ones:cumsum()[-1])
    assert.near(
      20000000,
      ones:reshape({ -1, 1 }):broadcast({ 20000000, 2 }):cumsum(1)[{ -1, 2 }],
      4
    )
  end)

  it("rounds the same way every time", function()
    cl.skip_unless "hardware"
    local values <close> = context:random(1):uniform(model.large(context, 3000000) + 1, "float")
    local first <close> = values:cumsum()
    assert.near(values:sum(), first[-1], 1)
    for _ = 1, 5 do
      assert.is_true(first:bytes() == values:cumsum():bytes())
    end
  end)

  it("refuses what cannot be folded", function()
    model.refuses("axis 2 is out of range for shape {3}", cl.cumsum, { 1, 2, 3 }, 2)
    model.refuses("must be a whole number", cl.cumsum, { 1, 2, 3 }, "1")
    model.refuses("two operands", cl.sin.accumulate, cl.sin, { 1, 2 })
    model.refuses("got an array of int4", cl.cumsum, context:zeros(2, "int4"))
  end)
end)
