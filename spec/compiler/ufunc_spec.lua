local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"

local fails = support.fails
local WIDEST = require("clua.codegen.types").widest_float(cl.default_context())

-- Asserts that the ufunc of `original` gives exactly what it gives itself, for each row of columns.
local function agrees(original, ...)
  local arrays, columns = { ... }, {}
  for index, array in ipairs(arrays) do
    columns[index] = array:totable()
  end
  local result = cl.ufunc(original)(...)
  for row, actual in ipairs(result:totable()) do
    local arguments = {}
    for index, column in ipairs(columns) do
      arguments[index] = column[row]
    end
    local expected = original(table.unpack(arguments))
    assert(
      expected == actual or expected ~= expected and actual ~= actual,
      ("row %d: expected %s, got %s"):format(row, expected, actual)
    )
  end
  return result
end

describe("a ufunc from Lua", function()
  core.checked(false)
  local multiply = cl.ufunc(function(x, y)
    return x * y
  end)
  local floats = cl.array({ 1, 2, 3, 4 }, "float")

  it("multiplies", function()
    assert.same({ 0, 2, 4, 6 }, multiply(cl.arange(4), 2):totable())
    assert.equal("multiply", multiply.name)
  end)

  it("broadcasts, takes tables and out=, and has outer", function()
    local column, out = cl.array({ { 1 }, { 10 } }, "float"), cl.zeros({ 2, 4 }, "float")
    assert.equal(out, multiply(column, floats, { out = out }))
    assert.same({ { 1, 2, 3, 4 }, { 10, 20, 30, 40 } }, out:totable())
    assert.same(out:totable(), multiply:outer(cl.array({ 1, 10 }, "float"), floats):totable())
    assert.same({ 2, 4, 6, 8 }, multiply(floats, { 2, 2, 2, 2 }):totable())
  end)

  it("fuses with the expression around it, and with ufuncs of another precision", function()
    local sign = cl.ufunc(function(x)
      if x > 2 then
        return math.floor(x) % 2
      end
      return -0.5
    end)
    local widest = cl.array({ 1, 2, 3, 4 }, WIDEST)
    local moved = support.counts(function()
      local total = multiply(floats + 1, floats) + sign(floats) + sign(widest)
      assert.same({ 1, 5, 14, 20 }, total:totable())
    end)
    assert.equal(1, moved.launches)
  end)

  it("specialises once for each set of types", function()
    multiply(floats, 1.5):eval()
    local moved = support.counts(function()
      for k = 1, 20 do
        multiply(floats, k + 0.5):eval()
      end
    end)
    assert.equal(0, moved.builds + moved.cache_hits)
  end)

  it("has the type of its arrays, unless an integer result may not fit that", function()
    local function type_of(original, type_name)
      return cl.ufunc(original)(cl.zeros(1, type_name)).type
    end
    local function half(x)
      return x // 2
    end
    local function square(x)
      return x * x
    end
    local function third(x)
      return x / 3
    end
    for _, name in ipairs { "uchar", "short", "uint", "long", "ulong", "half", "float", WIDEST } do
      assert.equal(name, type_of(half, name))
    end
    assert.same({ "int", "long" }, { type_of(square, "uchar"), type_of(square, "int") })
    assert.same({ "float", WIDEST }, { type_of(third, "int"), type_of(third, "long") })
    assert.equal("cfloat", type_of(square, "cfloat"))
  end)

  it("does not wrap sooner than Lua, or lose digits of an integer to a float", function()
    cl.skip_unless "double"
    agrees(function(n)
      local product = 1
      for k = 2, n % 22 do
        product = product * k
      end
      return product + math.floor(n * 0.5) // 1 | 0 + (1 << n) + (n >> math.mininteger + n % 2)
    end, cl.array({ 0, 13, 20, 21, 2147483647, -2147483648 }, "int"))
    agrees(function(n, x)
      return n > x and math.floor(n / 3) or -1
    end, cl.array({ 16777217, 16777216 }, "int"), cl.array({ 16777216, 16777216 }, "float"))
  end)

  it("takes 0 for true", function()
    local result = agrees(function(x)
      if x then
        return not x and 5 or 1
      end
      return 2
    end, cl.array { 0, 1 })
    assert.same({ 1, 1 }, result:totable())
  end)

  it("counts a loop over floats as Lua does", function()
    agrees(function(x)
      local count = 0
      for _ = 0, 1, 0.1 do
        count = count + 1
      end
      for _ = 1, x do
        count = count + 100
      end
      return count
    end, cl.array({ 2.5, 0.5, 0 / 0, -1 / 0 }, "float"))
  end)

  it("may use the names that OpenCL C reserves", function()
    local function kernel(int, M_PI)
      local global, __private, NAN, sin, int_, more, t1 = int, 2, 3, math.abs, 5, 6, 7
      for float4 = 1, more do
        goto default
        ::default::
        global = global + float4
      end
      return global + __private * NAN + sin(M_PI) + int_ + t1
    end
    agrees(kernel, cl.array { 1, 2 }, cl.array { -3, 4 })
  end)

  it("runs straight code in vector lanes", function()
    local function smooth(x, k)
      local x_value = math.max(0, math.min(x, 1))
      return (x > k and x < 8 or not (x < 100 or x < k)) and math.floor(x)
        or -x_value ^ 2 * k + cl.fmax(x, 2)
    end
    local k = WIDEST == "double" and 2 or 2.0 -- a float may not hold an int, which needs scalar code
    local result = cl.ufunc(smooth)(cl.array({ -1, 0.5, 3.5, 9, 200 }, WIDEST), k)
    assert.truthy(result:source():find(WIDEST .. "%d+ x_value_"))
    assert.same({ 2, 1.5, 3, 7, 200 }, result:totable())
  end)

  it("keeps each lane clear of its neighbours, as the operators of arrays do", function()
    local list = { 1e-4, 1 / 0, -355380905.5, 0, 3e11, 0 / 0, 0.02, 7.25 }
    local function check(type_name, original, operator)
      local a, expected = cl.array(list, type_name), {}
      for index, value in ipairs(a:totable()) do
        expected[index] = original(value)
      end
      assert.all_close(expected, cl.ufunc(original)(a))
      assert.all_close(expected, operator(a))
    end
    check("float", function(x)
      return math.sin(x)
    end, cl.sin)
    for _, text in ipairs { "math.fmod(x, 2.5) + math.fmod(2.5, x)", "x % 2.5", "x ^ 2.5" } do
      local operator = load("local math = ... return function(x) return " .. text .. " end")
      check(WIDEST, operator(math), operator(cl))
    end
  end)

  it("has Lua's math library", function()
    local function everything(x)
      local whole, fraction = math.modf(x * 7)
      local angles = math.sin(x) + math.cos(x) + math.tan(x) + math.asin(x) + math.acos(x)
      local logs = math.log(x) + math.log(x, 2) + math.log(x, 10) + math.log(x, 3) + math.exp(x)
      local rest = math.atan(x) + math.atan(x, -2) + math.deg(x) + math.rad(x) + x ^ 0.3 + 2 ^ x
      return angles
        + logs
        + rest
        + whole * fraction
        + math.pi
        + (math.type(x) == "float" and 1 or 0)
    end
    local compiled = cl.ufunc(everything)(cl.array({ 0.25, 0.9 }, WIDEST))
    assert.all_close({ everything(0.25), everything(0.9) }, compiled)
  end)

  it("has OpenCL's built-ins, and calls other ufuncs", function()
    local result = cl.ufunc(function(x, n)
      return multiply(cl.hypot(x, 4), cl.popcount(n))
        + cl.clip(n, 0, 5)
        + cl.clz(n)
        + cl.ldexp(x, 2)
    end)(cl.array({ 3 }, "float"), cl.array { 7 })
    assert.all_close({ 5 * 3 + 5 + 29 + 12 }, result)
  end)

  it("computes with complex numbers", function()
    local shift = cl.complex(0, 1)
    local result = cl.ufunc(function(c)
      local z = 0
      for _ = 1, 2 do
        z = z * z + c
      end
      return cl.conj(z) + shift + cl.complex(c.im, cl.abs(c * 0 + 2))
    end)(cl.array({ { 1, 2 } }, "cfloat"))
    assert.same({ 0, -3 }, { result[1].re, result[1].im })
  end)

  describe("sees the present value of an upvalue that is", function()
    it("a number or a boolean, without building again", function()
      local k, negate = 2.0, false
      local scaled = cl.ufunc(function(x)
        return negate and -x or x * k
      end)
      local before = scaled(floats)
      assert.same({ 2, 4, 6, 8 }, scaled(floats):totable())
      local moved = support.counts(function()
        k = 3.0
        assert.same({ 3, 6, 9, 12 }, scaled(floats):totable())
        negate = true
        assert.same({ -1, -2, -3, -4 }, scaled(floats):totable())
      end)
      assert.equal(0, moved.builds + moved.cache_hits)
      assert.same({ 2, 4, 6, 8 }, before:totable())
    end)

    it("a function, a table's field, a constant or of another type", function()
      local OFFSET <const> = 10 * 10
      local settings, operation = { k = 1 }, math.abs
      local apply = cl.ufunc(function(x)
        return operation(x) // settings.k + OFFSET
      end)
      local x = cl.array { -7 }
      assert.equal(107, apply(x)[1])
      function operation(v)
        return v * 3
      end
      assert.equal(79, apply(x)[1])
      settings = { k = 0.5 }
      assert.equal(58.0, apply(x)[1])
    end)

    it("an array or a view, and never reads outside it", function()
      local lookup = cl.array { { 1, 2 }, { 3, 4 } }
      local pick = cl.ufunc(function(i)
        return lookup[i][#lookup] * 10 + lookup[{ 1, i }]
      end, { unchecked = true })
      local indices = cl.array { 1, 2 }
      local before = pick(indices)
      lookup[{ 1, 1 }] = 9
      assert.same({ 29, 42 }, pick(indices):totable())
      assert.same({ 21, 42 }, before:totable())
      lookup = lookup:transpose()
      assert.same({ 39, 43 }, pick(indices):totable())
      assert.equal(2, #pick(cl.array { 1 << 30, -5 }):totable())
      lookup = cl.zeros({ 0, 0 }, "int")
      assert.equal(2, #pick(indices):totable())
    end)

    it("one of very many", function()
      local v = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13 }
      local sum = cl.ufunc(function(x)
        return x
          + v[1]
          + v[2]
          + v[3]
          + v[4]
          + v[5]
          + v[6]
          + v[7]
          + v[8]
          + v[9]
          + v[10]
          + v[11]
          + v[12]
          + v[13]
      end)
      assert.equal(92, sum(floats)[1])
      v[13] = 0
      assert.equal(79, sum(floats)[1])
    end)
  end)

  describe("folds", function()
    it("in order, with the present upvalues", function()
      local base, digits = 10, cl.array { 0, 5, 6 }
      local shift_in = cl.ufunc(function(total, index)
        return total * base + digits[index]
      end)
      local indices = cl.array { { 1, 2, 3 }, { 4, 3, 1 } }
      assert.same({ 156, 460 }, shift_in:reduce(indices, 2):totable())
      base, digits[1] = 100, 7
      assert.same({ 10506, 40607 }, shift_in:reduce(indices, 2):totable())
      assert.same({ 4, 406, 40607 }, shift_in:accumulate(indices[2]):totable())
      base = 10
      assert.same({ 4, 46, 467 }, shift_in:accumulate(indices[2]):totable())
    end)

    it("in parallel if it is associative", function()
      local add = cl.ufunc(function(x, y)
        return x + y
      end, { associative = true, identity = 0 })
      assert.equal(100000 * 99999 // 2, add:reduce(cl.arange(100000)):item())
      assert.equal(5000, add:reduce(cl.ones(5000, "float")):item())
      assert.equal(0, add:reduce(cl.zeros(0, "float")):item())
    end)

    it("without cutting the elements down to the result's type", function()
      local count = cl.ufunc(function(total, x)
        return x > 0.25 and total < 5 and 1 or 0
      end)
      assert.equal(1, count:reduce(cl.array({ 0.5, 0.5 }, "float")):item())
      fails(function()
        cl.ufunc(function(p, q)
          return p and q and 1 or 0
        end):reduce(cl.array({ true, false }, "bool"))
      end, "to fold bool")
    end)
  end)

  it("works from -e, beside another on its line", function()
    local line = "local f, g = cl.ufunc(function(x) return x + 1 end), "
      .. "cl.ufunc(function(x) return x * 2 end) print(g(f(cl.arange(3))))"
    support.contains(support.succeeds(support.clua { "-e", line }), "{2, 4, 6}")
  end)
end)

describe("a ufunc from OpenCL C", function()
  core.checked(false)

  it("takes x and y, fuses and folds", function()
    local larger = cl.ufunc "x > y ? x : y // the larger, for $T"
    local a = cl.array({ 1, 5, 3 }, "float")
    assert.same({ 3, 6, 4 }, (larger(a, 2) + 1):totable())
    assert.equal(5, larger:reduce(a):item())
  end)

  it("takes names and a type, and can be called from Lua's", function()
    local near = cl.ufunc("fabs(a - b) < 0.5f", { parameters = { "a", "b" }, type = "bool" })
    local both = cl.ufunc(function(x)
      return near(x, 1) and 10 or 20
    end)
    local a = cl.array({ 1.25, 2 }, "float")
    assert.same({ true, false }, near(a, 1):totable())
    assert.same({ 10, 20 }, both(a):totable())
  end)

  it("reports what is wrong with it", function()
    fails(function()
      cl.ufunc "a + b"
    end, "parameters")
    fails(function()
      cl.ufunc("x", { type = "float4" })
    end, "scalar or complex")
    local result = support.clua { "-e", "cl.ufunc('x + missing')(cl.arange(2)):eval()" }
    support.contains(result.err, "missing")
  end)
end)
