local cl = require "clua"
local support = require "spec.support"

local NAN = 0 / 0

local function differs(expected, actual, options, ...)
  local agree, report = cl.allclose(expected, actual, options)
  assert.is_false(agree)
  support.contains(report, ...)
end

describe("cl.allclose", function()
  it("matches NaN with NaN, and with nothing else at any tolerance", function()
    assert.all_close({ 1, NAN }, cl.array({ 1, NAN }, "float"))
    assert.all_equal({ 1, NAN }, { 1, NAN })
    for _, options in ipairs { {}, { rtol = math.huge }, { atol = math.huge }, { ulp = 2 ^ 62 } } do
      differs({ 1, NAN }, cl.array({ 1, 2 }, "float"), options, "index 2: expected nan, got 2.0")
      differs({ 1, 2 }, cl.array({ 1, NAN }, "float"), options, "index 2: expected 2.0, got nan")
    end
  end)

  it("matches an infinity only with itself", function()
    assert.all_close({ math.huge }, cl.array({ math.huge }, "float"))
    differs({ math.huge }, cl.array({ -math.huge }, "float"), { rtol = 9 }, "index 1")
    differs({ math.huge }, cl.array({ 3e38 }, "float"), { rtol = 9 }, "index 1")
  end)

  it("has a default tolerance for each float type", function()
    for type, rtol in pairs { half = 1e-3, float = 1e-5, double = 1e-12 } do
      assert.all_close({ 1 }, cl.array({ 1 + 0.9 * rtol }, type))
      differs({ 1 }, cl.array({ 1 + 2 * rtol }, type), nil, ("rtol %g"):format(rtol))
    end
    differs({ 0 }, cl.array({ 1e-30 }, "float"), nil, "atol 0")
  end)

  it("is exact for integers, to the last bit", function()
    differs({ math.maxinteger }, cl.array({ math.maxinteger - 1 }, "long"), nil, "index 1")
    differs({ -1 }, cl.array({ -2 }, "ulong"), nil, "18446744073709551615")
    assert.all_close({ 10 }, cl.array { 11 }, { atol = 1 })
  end)

  it("rounds Lua numbers to the array's type first", function()
    assert.all_equal({ 0.1 }, cl.array({ 0.1 }, "float"))
  end)

  it("counts units in the last place", function()
    local off = cl.array({ 1 + 3 * 2 ^ -23 }, "float")
    assert.all_close({ 1 }, off, { ulp = 3 })
    differs({ 1 }, off, { ulp = 2 }, "ulp 2")
  end)

  it("needs the same shape", function()
    differs({ 1, 2 }, cl.array { { 1, 2 } }, nil, "shapes differ: expected {2}, got {1, 2}")
    differs(1, cl.array { 1, 1 }, nil, "shapes differ")
  end)

  it("lists the worst elements of a view, by index", function()
    local actual = cl.zeros({ 40, 30 }, "float")
    for column = 1, 7 do
      actual[{ 33, column }] = column
    end
    differs(
      cl.zeros({ 30, 40 }, "float"),
      actual:transpose(),
      nil,
      "7 of 1200",
      "worst:\n  index {7, 33}"
    )
  end)

  it("finds one wrong element wherever it lies", function()
    for _, type in ipairs { "uchar", "int", "float", "double" } do
      for _, index in ipairs { 1, 511, 512, 513, 1024, 1100 } do
        local actual = cl.ones(1100, type)
        actual[index] = 2
        differs(cl.ones(1100, type), actual, nil, "1 of 1100", ("index %d:"):format(index))
      end
    end
  end)

  it("compares vectors by lane, without their padding", function()
    local vectors = cl.empty(1, "float3")
    vectors:view("float")[{ { 1, 3 } }] = { 1, 2, 3 }
    assert.all_close({ { 1, 2, 3 } }, vectors)
    differs({ { 1, 2, 4 } }, vectors, nil, "index {1, 3}")
  end)

  it("refuses bad options and operands", function()
    for message, arguments in pairs {
      ["unknown option"] = { { 1 }, { 1 }, { tolerance = 1 } },
      ["rtol must be 0 or more"] = { { 1 }, { 1 }, { rtol = -1 } },
      ["the actual value must be"] = { { 1 }, "text" },
    } do
      support.fails(function()
        cl.allclose(table.unpack(arguments))
      end, message)
    end
  end)
end)

describe("the assertions", function()
  it("fail with the report, after the user's own message", function()
    support.fails(function()
      assert.all_close({ 1 }, { 2 }, "my words")
    end, "my words\n1 of 1 elements differ")
    support.fails(function()
      assert.all_equal({ 1 }, cl.array({ 1 + 2 ^ -23 }, "float"))
    end, "rtol 0")
    support.fails(function()
      assert.all_equal({ 1 }, { 1 }, { atol = 1 })
    end, "all_equal takes no options")
  end)

  it("can be negated", function()
    assert.is_not.all_close({ 1 }, { 2 })
    support.fails(function()
      assert.is_not.all_close({ 1 }, { 1 })
    end, "expected a difference")
  end)
end)
