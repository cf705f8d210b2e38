local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"
local fails = support.fails

describe("making arrays", function()
  it("infers the type of a table", function()
    for values, type in pairs {
      [{ 1, 2 }] = "int",
      [{ 1, 1 << 31 }] = "long",
      [{ { 1 }, { 2.5 } }] = "float",
      [{}] = "float",
      [{ true, false }] = "bool",
      [{ 1, cl.complex(0, 1) }] = "cfloat",
    } do
      assert.equal(type, cl.array(values).type)
    end
  end)

  it("keeps random values of every type through tables and bytes", function()
    math.randomseed(3)
    for _, scalar in ipairs(core.scalar_names) do
      for _, lanes in ipairs { 1, 2, 3, 4, 8, 16 } do
        local type, values = scalar .. (lanes > 1 and lanes or ""), {}
        for index = 1, 5 do
          local element = {}
          for lane = 1, lanes do
            element[lane] = math.random(scalar:find "^u" and 0 or -128, 127)
          end
          values[index] = lanes > 1 and element or element[1]
        end
        assert.same(values, cl.frombytes(cl.array(values, type):bytes(), type):totable())
      end
    end
  end)

  it("keeps the extremes of each kind", function()
    assert.same({ -1, math.mininteger }, cl.array({ -1, 2.0 ^ 63 }, "ulong"):totable())
    assert.equal("ulong[1] {18446744073709551615}", tostring(cl.array({ -1 }, "ulong")))
    assert.same(
      { -65504, 2 ^ -24, math.huge },
      cl.array({ -65504, 2 ^ -24, math.huge }, "half"):totable()
    )
    assert.same(
      { { 1, 2 }, { 3, 0 }, { 4, 5 } },
      cl.array({ cl.complex(1, 2), 3, { re = 4, im = 5 } }, "cdouble"):totable()
    )
  end)

  it("compiles nothing", function()
    local moved = support.counts(function()
      assert.same({ { 0, 0 } }, cl.zeros({ 1, 2 }):totable())
      assert.same({ { 1, 1, 1 } }, cl.ones(1, "char3"):totable())
      assert.same({ { 1, 0 } }, cl.ones(1, "cfloat"):totable())
      assert.equal(2.5, cl.full(100003, 2.5, "double")[-1])
      assert.same({ 0, 0 }, cl.zeros_like(cl.array { 1, 2 }):totable())
      assert.same({ 0, 1, 2 }, cl.arange(3):totable())
      assert.same({ 5, 3 }, cl.arange(5, 1, -2, "uchar"):totable())
      assert.same({ 0, 0.25, 0.5 }, cl.arange(0, 0.6, 0.25):totable())
      assert.same({}, cl.arange(-3):totable())
      assert.equal("long", cl.arange(1 << 40, (1 << 40) + 1).type)
      assert.same({ 0, 0.1 }, cl.linspace(0, 0.1, 2, "double"):totable())
      local grid = cl.tabulate({ 2, 2 }, "int", function(i, j)
        return 10 * i + j
      end)
      assert.same({ { 11, 12 }, { 21, 22 } }, grid:totable())
    end)
    assert.equal(0, moved.builds + moved.cache_hits + moved.launches)
  end)

  it("names what is wrong with its input", function()
    local endless = {}
    endless[1] = endless
    for call, cause in pairs {
      [{ cl.zeros, { -2, -2 } }] = "negative length",
      [{ cl.zeros, { 1 << 40, 1 << 40 } }] = "too large",
      [{ cl.zeros, 1.5 }] = "must be an integer",
      [{ cl.zeros, 1, "flaot" }] = 'got "flaot"',
      [{ cl.array, { { 1, 2 }, { 3 } } }] = "element 2: rows differ in length",
      [{ cl.array, { { 1, 300 } }, "uchar" }] = "element {1, 2}: 300 does not fit uchar",
      [{ cl.array, { 1, "2" } }] = "element 2",
      [{ cl.array, endless }] = "at most 8 dimensions",
      [{ cl.array, { 1e5 }, "half" }] = "does not fit half",
      [{ cl.arange, 0, 5, 0 }] = "step",
      [{ cl.arange, 300, "uchar" }] = "does not fit uchar",
      [{ cl.frombytes, "abc", "short" }] = "3 bytes",
    } do
      fails(function()
        call[1](table.unpack(call, 2))
      end, cause, "construct_spec.lua:")
    end
  end)
end)

describe("reading and writing elements", function()
  it("counts from 1, or from the end", function()
    local m = cl.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same(
      { 2, 6, { 2, 3 }, 6, 4, 3 },
      { #m, m.size, m.shape, m[{ 2, 3 }], m[2][1], m[{ -2, -1 }] }
    )
    m[1][2], m[{ -1, 1 }] = 20, 40
    m[{ {}, 3 }] = { 30, 60 }
    assert.same({ { 1, 20, 30 }, { 40, 5, 60 } }, m:totable())
  end)

  it("gives nil just past the end, and an error anywhere else", function()
    local a, seen = cl.array { 5, 6, 7 }, {}
    for index, value in ipairs(a) do
      seen[index] = value
    end
    assert.same({ 5, 6, 7 }, seen)
    for _, index in ipairs { 0, 5, -4, { 4 }, { { 1, 4 } }, math.mininteger } do
      fails(function()
        return a[index]
      end, "out of range")
    end
    fails(function()
      a[4] = 1
    end, "index 4 is out of range")
    fails(function()
      a[1] = 0.5
    end, "does not fit int")
    assert.equal(5, a[1])
  end)

  it("prints the ends of a large array", function()
    assert.equal("int[1000] {0, 1, 2, ..., 997, 998, 999}", tostring(cl.arange(1000)))
    assert.equal("float[2 x 1]\n{{0.1},\n {nan}}", tostring(cl.array { { 0.1 }, { 0 / 0 } }))
  end)

  it("maps a view for a scope", function()
    local a = cl.array { 1, 2, 3 }
    local before = a + 0
    do
      local view <close> = a[{ { 2, 3 } }]:map()
      view[1] = view[2] * 10
      fails(function()
        return a + 1
      end, "mapped")
    end
    assert.same({ { 2, 31, 4 }, { 1, 2, 3 } }, { (a + 1):totable(), before:totable() })
  end)

  it("leaves other views alone when one is closed", function()
    local a = cl.array { 1, 2 }
    local tail, sum = a[{ { 2, 2 } }], a + a
    a:close()
    fails(function()
      return a[1]
    end, "the array is closed")
    assert.same({ 2, { 2, 4 } }, { tail:item(), sum:totable() })
  end)
end)

describe("views", function()
  it("slice with steps, and may be empty", function()
    local a = cl.arange(1, 7)
    for slice, expected in pairs {
      [{ 2 }] = { 2, 3, 4, 5, 6 },
      [{ 1, -1, 4 }] = { 1, 5 },
      [{ -2, 1, -2 }] = { 5, 3, 1 },
      [{ nil, nil, -5 }] = { 6, 1 },
      [{ 7, 6 }] = {},
      [{ 1, 0 }] = {},
    } do
      assert.same(expected, a[{ slice }]:totable())
    end
  end)

  it("share memory through reshape, transpose and view", function()
    local a = cl.zeros(12, "int")
    a:reshape({ 2, -1, 2 }):transpose({ 3, 1, 2 })[{ 2, 1, 3 }] = 7
    a[{ { 1, -1, 2 } }]:reshape({ 3, 2 })[{ 3, 1 }] = 8
    a:view("uchar")[2] = 1
    assert.same({ 256, 0, 0, 0, 0, 7, 0, 0, 8, 0, 0, 0 }, a:totable())
  end)

  it("refuse writes that would be lost", function()
    local flat = cl.arange(4):reshape({ 2, 2 }):transpose():reshape(4)
    assert.same({ 0, 2, 1, 3 }, flat:totable())
    fails(function()
      flat[1] = 1
    end, "it is a copy")
    fails(function()
      cl.ones(1):broadcast(3):assign(2)
    end, "broadcast")
    fails(function()
      cl.ones(3):view "double"
    end, "multiples of 8 bytes")
  end)
end)
