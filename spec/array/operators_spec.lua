local cl = require "clua"
local core = require "clua.core"
local helpers = require "spec.array.helpers"
local support = require "spec.support"
local fails, operator = support.fails, helpers.operator

local NAN = 0 / 0
local WIDEST = cl.supports "double" and "double" or "float"

local function wrap(value, type)
  local info = core.type_info(type)
  local unused = 64 - 8 * info.size
  value = value << unused >> unused
  local negative = info.kind == "signed" and unused > 0 and value >> (63 - unused) == 1
  return negative and value - (1 << (64 - unused)) or value
end

local function map(f, xs, ys)
  local results = {}
  for index, x in ipairs(xs) do
    results[index] = f(x, ys and ys[index])
  end
  return results
end

-- Every pair of the values, as two lists.
local function pairs_of(values)
  local xs, ys = {}, {}
  for _, x in ipairs(values) do
    for _, y in ipairs(values) do
      xs[#xs + 1], ys[#ys + 1] = x, y
    end
  end
  return xs, ys
end

describe("integer operators mean what they do in Lua, in the type's width:", function()
  for _, type in ipairs { "char", "ushort", "int", "long" } do
    it(type, function()
      math.randomseed(5)
      local bits = 8 * core.type_info(type).size
      local values = {
        0,
        1,
        -1,
        2,
        3,
        -7,
        bits - 1,
        bits,
        1 << (bits - 1),
        (1 << (bits - 1)) - 1,
        math.random(0),
      }
      local xs, ys = pairs_of(map(function(value)
        return wrap(value, type)
      end, values))
      local a, b = cl.array(xs, type), cl.array(ys, type)
      for symbol, result in
        pairs(helpers.apply_each({ "+", "*", "//", "%", "~", "<<", ">>" }, a, b))
      do
        local apply = operator(symbol)
        local expected = map(function(x, y)
          if y == 0 and (symbol == "//" or symbol == "%") then
            return 0
          end
          return wrap(apply(symbol:find "[<>]" and x & (-1 >> (64 - bits)) or x, y), type)
        end, xs, ys)
        assert.all_equal(expected, result, symbol)
      end
      assert.all_equal(
        map(function(x)
          return wrap(math.abs(x), type)
        end, xs),
        a:abs()
      )
    end)
  end
end)

describe("float operators", function()
  it("mean what they do in Lua", function()
    local xs, ys =
      pairs_of { 0.0, 1.0, -1.0, 2.0, 3.0, -7.5, 0.25, 11.0, math.huge, -math.huge, NAN }
    local a, b = cl.array(xs, WIDEST), cl.array(ys, WIDEST)
    for symbol, result in pairs(helpers.apply_each({ "-", "/", "//", "%", "^" }, a, b)) do
      assert.all_close(map(operator(symbol), xs, ys), result, symbol)
    end
    assert.all_equal(map(operator "<=", xs, ys), a:le(b))
    assert.all_close(map(load "return (...) ^ 0.5", xs), a ^ 0.5)
  end)

  it("give exact quotients and small powers", function()
    local n = cl.arange(1, 2000)
    assert.all_equal(cl.full(1999, 3), (n * 3.0) // n)
    assert.same({ 2, -4, 3.5, 121 }, {
      (cl.array { -7 } % 3)[1],
      (cl.array { -7 } // 2)[1],
      (cl.array { 7 } / 2)[1],
      (cl.array { 11 } ^ 2)[1],
    })
  end)

  it("give exact powers of 64-bit integers", function()
    cl.skip_unless "double"
    assert.all_equal({ 3 ^ 30, 2 ^ 60, -125 }, cl.array({ 3, 2, -5 }, "long") ^ { 30, 60, 3 })
  end)

  it("include OpenCL's built-ins, each of which builds", function()
    local x = cl.array { 0.5 }
    local sum = { float = x, integer = cl.array { 3 } }
    for _, name in ipairs(require("clua.check").sorted_keys(require "clua.codegen.operators")) do
      local definition = require("clua.codegen.operators")[name]
      local kind = definition.float and "float" or definition.integer and "integer"
      if kind and name ~= "complex" then
        local one = kind == "float" and x or cl.array { 3 }
        local result = cl[name](
          table.unpack(
            { one, definition.typing == "scaled" and 2 or one, one },
            1,
            definition.arity
          )
        )
        sum[kind] = sum[kind] + cl.where(result:isfinite(), result, result:ne(result))
      end
    end
    assert.is_true(sum.float:isfinite():all() and sum.integer:gt(3):all())
    assert.all_close(
      { math.exp(0.5) * math.sin(0.5) + math.atan(0.5, 2) },
      x:exp() * cl.sin(x) + cl.atan2(x, 2)
    )
  end)

  it("let NaN win minimum, maximum and clip", function()
    local x = cl.array { NAN, 1, 5, 9 }
    assert.all_equal({ NAN, 2, 5, 8 }, cl.clip(x, 2, 8))
    assert.all_equal({ NAN, 1, NAN, 9 }, cl.minimum(cl.maximum({ 0, 0, NAN, 0 }, x), 9))
  end)

  it("round half after each operation", function()
    local h = cl.array({ 2048, 1, 60000 }, "half")
    assert.all_equal({ 0, 1, 0 }, (h + 1) - h)
    assert.all_equal({ 4096, 2, math.huge }, h * 2)
  end)

  it("work on complex numbers", function()
    local a, b = cl.array({ { 17, -38 } }, "c" .. WIDEST), cl.complex(-135, 563)
    assert.all_close({ { 19099 - 135, 14701 + 563 } }, a * b + b)
    assert.all_close(a, (a / b * b):log():exp())
    assert.all_close(a, a:sqrt() ^ 2)
    local z = cl.array({ { 0.5, -0.25 } }, "c" .. WIDEST)
    assert.all_close(
      { { math.sin(0.5) * 1.0314130998795732, -math.cos(0.5) * 0.2526123168081683 } },
      z:sin()
    )
    assert.all_close(z:sin(), z:tan() * z:cos())
    assert.all_close({ 5 }, cl.complex(cl.array { 3 }, 4):abs())
  end)
end)

describe("types", function()
  it("promote by the table in the manual", function()
    for sum, expected in pairs {
      ["uchar char"] = "short",
      ["uint int"] = "long",
      ["ulong int"] = WIDEST,
      ["uchar uint"] = "uint",
      ["long half"] = "half",
      ["bool bool"] = "int",
      ["bool uchar"] = "uchar",
      [WIDEST .. " cfloat"] = "c" .. WIDEST,
      ["half float"] = "float",
    } do
      assert.equal(
        expected,
        (cl.zeros(1, sum:match "^%S+") + cl.zeros(1, sum:match "%S+$")).type,
        sum
      )
    end
    local function type_of(type, symbol, number)
      return operator(symbol)(cl.zeros(1, type), number).type
    end
    assert.same({ "uchar", "half", "float", WIDEST, "float", WIDEST }, {
      type_of("uchar", "+", 1),
      type_of("half", "*", 0.5),
      type_of("int", "+", 0.5),
      type_of("long", "+", 0.5),
      type_of("uchar", "/", 300),
      type_of("ulong", "^", 2),
    })
  end)

  it("convert with astype, to the nearest value that fits", function()
    local x = cl.array { -1.9, 2.9, 1e10, 0 }
    assert.same({ -1, 2, 2147483647, 0 }, x:astype("int"):totable())
    assert.same({ true, true, true, false }, x:astype("bool"):totable())
    assert.same({ { 1, 2, 3 } }, cl.array({ { 1.5, 2.5, 3.5 } }, "float3"):astype("int3"):totable())
  end)

  it("convert NaN to 0, and to true", function()
    local x = cl.array { NAN }
    assert.same({ 0, true }, { x:astype("int")[1], x:astype("bool")[1] })
  end)

  it("compare a ulong with a signed integer exactly", function()
    local signed = cl.array({ -1, math.maxinteger, 5, 5 }, "long")
    local unsigned = cl.array({ -1, math.maxinteger - 1, 5, math.mininteger }, "ulong")
    assert.same({ true, false, false, true }, signed:lt(unsigned):totable())
    assert.same({ false, true, true, false }, unsigned:le(signed):totable())
  end)

  it("keep a table's digits beside a double array", function()
    cl.skip_unless "double"
    assert.all_equal({ 0.1 }, cl.zeros(1, "double") + { 0.1 })
  end)

  it("are checked at the line that writes the expression", function()
    local x, bytes = cl.ones(3), cl.ones(3, "uchar")
    for code, cause in pairs {
      ["x + cl.ones(4)"] = "shapes {3} and {4} do not broadcast",
      ["bytes + 300"] = "300 does not fit uchar",
      ["x & 1"] = "`&` is not defined for float",
      ["x < x"] = ":lt",
      ["cl.where(x == 0, 1, 2)"] = ":eq",
      ["x:gt(0) & (x == 0)"] = ":eq",
      ["bytes:assign(x)"] = "astype",
      ["x:assign(cl.ones { 2, 3 })"] = "cannot assign shape {2, 3} to shape {3}",
      ["x + cl.context():ones(3)"] = "different contexts",
      ["cl.ones(3, 'float4') * 2"] = "float4",
      ["x + nil"] = "got nil",
      ["cl.add(x, x, { into = x })"] = "unknown option",
    } do
      fails(function()
        load("local cl, x, bytes = ...\nlocal _ = " .. code, "=chunk")(cl, x, bytes)
      end, "chunk:2:", cause)
    end
  end)
end)

describe("==", function()
  it("compares shapes and all elements", function()
    assert.is_true(cl.array { 1, 2 } == cl.array { 1.0, 2.0 })
    assert.is_false(cl.array { 1, 2 } == cl.array { 1.0, 3.0 })
    assert.is_false(cl.array { 1, 2 } == cl.array { { 1, 2 } })
    assert.is_true(cl.ones(2, "int2") == cl.ones(2, "int2"))
  end)
end)

describe("under a decimal-comma locale", function()
  it("expressions, defines and printing are unchanged", function()
    local folder <close> = support.folder()
    if
      support.execute({ "localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder.path .. "/de_DE" }).status
      ~= 0
    then
      return pending "needs the locales package"
    end
    local code = [[assert(os.setlocale "de_DE") local x = { 0 }
      cl.run({ source = "kernel void k(global float *x) { *x = K; }", defines = { K = 0.5 } }, 1, x)
      print(cl.array { 2 } * 1.5, cl.array(x))]]
    assert.equal(
      "float[1] {3.0}\tfloat[1] {0.5}\n",
      support.succeeds(support.clua { "-e", code, env = { LOCPATH = folder.path } })
    )
  end)
end)
