-- Values near each type's limits, against plain Lua. CLUA_ALL_TYPES=1 tries every pair of types.
local cl = require "clua"
local core = require "clua.core"
local helpers = require "spec.array.helpers"
local support = require "spec.support"

local TYPES = {}
for name in ("bool char uchar short ushort int uint long ulong half float double"):gmatch "%S+" do
  TYPES[#TYPES + 1] = name
end

local NUMBERS = { 0, 1, -1, 3, -7, 0.1, -2.5, 1e3, 1e9, 999999999, 1e300, 1 / 0, -1 / 0, 0 / 0 }
for _, power in ipairs { 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64 } do
  for _, sign in ipairs { 1, -1 } do
    table.insert(NUMBERS, sign * 2.0 ^ power)
    table.insert(NUMBERS, sign * 2.0 ^ power - 0.5)
    for step = -1, power < 64 and 1 or -2 do
      table.insert(NUMBERS, sign * (1 << power) + step)
    end
  end
end

local function is_integer(type)
  local kind = core.type_info(type).kind
  return kind == "signed" or kind == "unsigned"
end

-- The numbers that the type takes, as it holds them. A ulong stays below 2^63, where Lua agrees.
local function values_of(type)
  if type == "bool" then
    return { 0, 1 }
  end
  local held, cell = {}, cl.empty(1, type)
  for _, number in ipairs(NUMBERS) do
    if
      pcall(getmetatable(cell).__newindex, cell, 1, number) and (type ~= "ulong" or cell[1] >= 0)
    then
      held[#held + 1] = cell[1]
    end
  end
  return held
end

local function array_of(values, type)
  return type == "bool" and cl.array(values):astype(type) or cl.array(values, type)
end

local function type_pairs(chosen)
  local pairs = {}
  for _, a in ipairs(TYPES) do
    for _, b in ipairs(TYPES) do
      if
        os.getenv "CLUA_ALL_TYPES" or (" " .. chosen .. " "):find(("%%s%s,%s%%s"):format(a, b))
      then
        pairs[#pairs + 1] = { a, b }
      end
    end
  end
  return pairs
end

-- Every pair of values, as two lists.
local function crossed(xs, ys)
  local lefts, rights = {}, {}
  for _, x in ipairs(xs) do
    for _, y in ipairs(ys) do
      lefts[#lefts + 1], rights[#rights + 1] = x, y
    end
  end
  return lefts, rights
end

local function expect(expected, actual, x, y, what)
  if expected ~= actual and (expected == expected or actual == actual) then
    error(("%s of %s and %s is %s in Lua, got %s"):format(what, x, y, expected, actual))
  end
end

-- All six comparisons as the bits of one number, so that they take one kernel.
local function compared(a, b)
  local bits = 0
  for _, name in ipairs { "lt", "le", "gt", "ge", "eq", "ne" } do
    bits = bits * 2 + cl[name](a, b)
  end
  return bits:totable()
end

local function compared_in_lua(x, y)
  local bits = 0
  for _, holds in ipairs { x < y, x <= y, x > y, x >= y, x == y, x ~= y } do
    bits = bits * 2 + (holds and 1 or 0)
  end
  return bits
end

describe("comparisons are exact", function()
  it("for the values that once went wrong", function()
    assert.is_false(cl.array({ 999999999 }):ge(1e9)[1])
    assert.is_true(cl.array({ 16777217 }):gt(cl.array({ 16777216 }, "float"))[1])
    assert.is_true(cl.array({ (1 << 53) + 1 }):gt(2.0 ^ 53)[1])
    assert.is_false(cl.array { 16777217 } == cl.array { 16777216.0 })
  end)

  for _, pair in ipairs(type_pairs "half,short int,float double,ulong long,half uint,char") do
    it(("between arrays of %s and %s"):format(table.unpack(pair)), function()
      helpers.need_types(table.unpack(pair))
      local xs, ys = crossed(values_of(pair[1]), values_of(pair[2]))
      for index, bits in ipairs(compared(array_of(xs, pair[1]), array_of(ys, pair[2]))) do
        expect(compared_in_lua(xs[index], ys[index]), bits, xs[index], ys[index], "the order")
      end
    end)
  end

  for _, pair in ipairs(type_pairs "uchar,uchar long,long half,half double,double") do
    local type = pair[1]
    if type == pair[2] then
      it(("between an array of %s and a Lua number, on either side"):format(type), function()
        helpers.need_types(type)
        local xs = values_of(type)
        local array = array_of(xs, type):eval()
        for _, y in ipairs(NUMBERS) do
          if type ~= "ulong" or math.type(y) == "float" or y >= 0 then
            local on_left = y == 0.1 or y == (1 << 53) + 1
            for index, bits in ipairs(on_left and compared(y, array) or compared(array, y)) do
              local x = xs[index]
              expect(
                on_left and compared_in_lua(y, x) or compared_in_lua(x, y),
                bits,
                x,
                y,
                "order"
              )
            end
          end
        end
      end)
    end
  end

  it("above 2^63, where a Lua integer stands for a ulong bit for bit", function()
    local large = cl.array({ -1, math.mininteger + 1 }, "ulong")
    assert.same({ true, false }, large:eq(large[1]):totable())
    assert.same({ true, true }, (large:lt(2.0 ^ 64) & large:gt(2.0 ^ 63)):totable())
    assert.same({ true, true }, large:ne(cl.array { 2.0 ^ 64, 2.0 ^ 63 }):totable())
  end)

  it("for tables and complex numbers", function()
    assert.same({ false, true }, cl.array({ 999999999, 5 }):ge({ 1e9, 4.5 }):totable())
    assert.same({ true }, cl.array({ 16777216.0 }):lt({ 16777217 }):totable())
    local z = cl.array({ { 16777216, 0 }, { 3, 0 }, { 3, 1 } }, "cfloat")
    assert.same({ false, true, false }, z:eq(cl.array { 16777217, 3, 3 }):totable())
    assert.same({ false, false, false }, z:eq(16777217):totable())
    assert.is_true(cl.lt(1 << 53, (1 << 53) + 1):item() and cl.gt((1 << 53) + 1, 2.0 ^ 53):item())
  end)

  it("build nothing for another float", function()
    local x = cl.array { 0.1, 0.7 }
    x:gt(0.5):eval()
    local counts = support.counts(function()
      assert.same({ true, true }, x:gt(0.1):totable())
      assert.same({ false, false }, x:gt(1e300):totable())
    end)
    assert.equal(0, counts.builds + counts.cache_hits)
  end)
end)

-- As a result of that type is rounded.
local function rounded(number, type)
  local cell = cl.empty(1, type)
  local fits = pcall(getmetatable(cell).__newindex, cell, 1, number)
  return fits and cell[1] or number * math.huge
end

-- A quotient that is computed in float and then rounded to half may be a step off.
local function expect_results(symbol, result, xs, ys)
  local apply, type = helpers.operator(symbol), result.type
  for index, actual in ipairs(result:totable()) do
    local x, y = xs[index], ys[index] or ys[1]
    local expected = rounded(apply(x + 0.0, y + 0.0), type)
    if not (type == "half" and math.abs(actual - expected) <= math.abs(expected) / 1024) then
      expect(expected, actual, x, y, "`" .. symbol .. "`")
    end
  end
end

describe("an integer operand is not rounded", function()
  it("in the results that once went wrong", function()
    cl.skip_unless "double"
    local u = cl.array { 1700000000, 1700000002 }
    assert.equal("float[1] {999.0}", tostring(cl.array { 1600000999 } % 1e3))
    assert.equal("float[2] {-1.0, 1.0}", tostring(u - u:mean()))
    assert.equal("float[2] {-1.0, 1.0}", tostring(u - { 1700000001.0 }))
    assert.equal("float[1] {-1.0}", tostring(cl.array { 16777216.0 } - 16777217))
    assert.equal("float[1] {-1.0}", tostring(cl.array { 16777216.0 } - { 16777217 }))
    assert.equal("half[1] {-1.0}", tostring(cl.array({ 2048 }, "half") - 2049))
  end)

  for _, pair in ipairs(type_pairs "int,float half,ushort") do
    if is_integer(pair[1]) ~= is_integer(pair[2]) and pair[1] ~= "bool" and pair[2] ~= "bool" then
      it(("between arrays of %s and %s"):format(table.unpack(pair)), function()
        local integer = is_integer(pair[1]) and pair[1] or pair[2]
        helpers.need_types(
          pair[1],
          pair[2],
          core.type_info(integer).size < 4 and "float" or "double"
        )
        local xs, ys = crossed(values_of(pair[1]), values_of(pair[2]))
        local a, b = cl.array(xs, pair[1]), cl.array(ys, pair[2])
        for symbol, result in pairs(helpers.apply_each({ "-", "/", "%" }, a, b)) do
          assert.equal(is_integer(pair[1]) and pair[2] or pair[1], result.type)
          expect_results(symbol, result, xs, ys)
        end
      end)
    end
  end

  it("beside a Lua float, which keeps its digits too", function()
    cl.skip_unless "double"
    local xs = values_of "uint"
    local array = cl.array(xs, "uint")
    for _, y in ipairs { 0.1, -4294967294.5, 1e3 } do
      for symbol, result in pairs(helpers.apply_each({ "+", "*", "//" }, array, y)) do
        expect_results(symbol, result, xs, { y })
      end
    end
  end)

  it("for a math function, or beside a complex number", function()
    cl.skip_unless "double"
    local n = cl.array { 1700000001 }
    assert.all_close({ math.sin(1700000001) }, n:sin())
    assert.same({ 24 }, cl.array({ (1 << 25) - 1 }):ilogb():totable())
    assert.all_equal({ { 1, 2 } }, n - cl.array({ { 1700000000, -2 } }, "cfloat"))
    assert.all_equal({ math.huge, 0 }, cl.ldexp(cl.ones(2), cl.array { 1 << 32, -(1 << 32) }))
  end)

  it("between a ulong and a signed integer", function()
    local xs, ys = crossed(values_of "ulong", { 0, 1, -1, 7, -7, (1 << 53) + 1, -(1 << 53) })
    local a, b = cl.array(xs, "ulong"), cl.array(ys, "long")
    for symbol, result in pairs(helpers.apply_each({ "+", "-", "//", "%" }, a, b)) do
      local apply = helpers.operator(symbol)
      for index, actual in ipairs(result:totable()) do
        local x, y = xs[index], ys[index]
        local is_zero = y == 0 and symbol:find "[/%%]"
        if x < 1 << 62 then
          expect(is_zero and 0 or rounded(apply(x, y) + 0.0, result.type), actual, x, y, symbol)
        end
      end
    end
    local largest = cl.array({ -1 }, "ulong")
    assert.same({ 2.0 ^ 64 + 2.0 ^ 62 }, (largest - cl.array { -(1 << 62) - 1 }):totable())
    assert.same({ -2.0 ^ 66 }, (largest * cl.array({ -4 }, "long")):totable())
  end)

  it("in a mean, a variance, a product or a histogram", function()
    cl.skip_unless "double"
    local times = cl.array { { (1 << 60) + 1, (1 << 60) + 3 }, { (1 << 62) + 1, -(1 << 62) } }
    assert.same({ 1, 0.5 }, { times[1]:var(), times[2]:mean() })
    assert.same({ 1, 0.5 }, { times:var(2)[1], times:mean(2)[2] })
    local wide, signs = cl.array { { 16777217, 16777216 } }, cl.array { { 1.0, 1 }, { -1, -1 } }
    assert.equal("float[2] {1.0, 1.0}", tostring(cl.matmul(wide, signs)[1]))
    local near = cl.array { (1 << 54) - 1, 1 << 54, (1 << 55) + 1 }
    assert.same({ 1, 1 }, cl.histogram(near, { 0, 2 ^ 54, 2 ^ 55 }):totable())
    assert.equal(3, cl.histogram(near, 2):sum())
  end)

  it("in a dot product", function()
    cl.skip_unless "double"
    local times, signs = cl.array { 1700000000, 1700000002 }, cl.array { 1.0, -1.0 }
    assert.equal(-2, times:dot(signs))
    assert.equal("float[1] {-2.0}", tostring(signs:dot(times:reshape { 1, 2 }, 2)))
  end)

  it("in a compiled function, beside a Lua float or where it might have been a float", function()
    cl.skip_unless "double"
    local function compute(results, times, floats, limit)
      for i = 1, #times do
        local time, float, row = times[i], floats[i], results[i]
        local either = float > 0 and time or 0.5
        row[1], row[2] = time == 1700000001.0 and 1 or 0, 1700000001.5 > time and 1 or 0
        row[3], row[4] = time <= 1700000000.5 and 1 or 0, time ~= 1700000001.5 and 1 or 0
        row[5], row[6] = time >= limit and 1 or 0, limit == time and 1 or 0
        row[7], row[8] = either > float and 1 or 0, math.max(time, float) == float and 1 or 0
        row[9], row[10] = either - float, math.sin(either)
      end
    end
    local times, floats = { 1700000000, 1700000001, 1700000002, 7 }, { 1.7e9, 1.7e9, 1.7e9, -1.0 }
    local out, expected = cl.zeros({ 4, 10 }, "float"), { {}, {}, {}, {} }
    cl.kernel(compute)(1, out, times, floats, 1700000001.0)
    compute(expected, times, floats, 1700000001.0)
    assert.all_close(expected, out)
  end)

  it("in a compiled function, whose floats are short", function()
    cl.skip_unless "double"
    local out, u = cl.zeros({ 2, 3 }, "float"), cl.array { 1700000000, 1700000999 }
    cl.kernel(function(results, times, mean)
      local i = cl.global_id(1)
      results[i][1], results[i][2] = times[i] - mean, times[i] % 1e3
      results[i][3] = math.sin(times[i])
    end)(2, out, u, 1700000001.0)
    assert.all_close({ { -1, 0, math.sin(u[1]) }, { 998, 999, math.sin(u[2]) } }, out)
  end)
end)

describe("a double becomes a half in one rounding", function()
  local doubles = { 2049.00001, 65519.999, 2049, 2051, -2049.00001, 2 ^ -25 * (1 + 2 ^ -40) }
  local halves = { 2050, 65504, 2048, 2052, -2050, 2 ^ -24 }

  it("by astype, assign and a Lua kernel", function()
    cl.skip_unless "double"
    local array = cl.array(doubles, "double")
    assert.same(halves, array:astype("half"):totable())
    assert.same(halves, cl.empty(6, "half"):assign(array):totable())
    local singles, vectors = cl.empty(6, "half"), cl.empty(6, "half2")
    cl.kernel(function(values)
      local i = cl.global_id(1)
      singles[i], vectors[i] = values[i], { values[i], 0 }
    end)(6, array)
    assert.same(halves, singles:totable())
    assert.same(halves, vectors:view("half")[{ { 1, -1, 2 } }]:totable())
  end)

  it("as the host rounds it, just beside every kind of tie", function()
    cl.skip_unless "double"
    math.randomseed(12)
    local ties = {}
    for index = 1, 300 do
      local tie = (2 * math.random(1024, 2046) + 1) * 2.0 ^ math.random(-25, 4)
      ties[index] = tie * (1 + math.random(-1, 1) * 2 ^ -40)
    end
    assert.all_equal(cl.array(ties, "half"), cl.array(ties, "double"):astype "half")
  end)
end)
