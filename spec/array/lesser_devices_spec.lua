-- Arrays on devices that have no more than OpenCL requires.
local cl = require "clua"
local core = require "clua.core"
local helpers = require "spec.array.helpers"
local support = require "spec.support"
local fails = support.fails

local function as_float(number)
  return (("f"):unpack(("f"):pack(number)))
end

helpers.describe_on("no doubles", "arrays", function(ctx)
  local interception

  -- The device under a stand-in would build a kernel with doubles all the same.
  setup(function()
    local header = core.shipped_kernel "clua/complex.h"
    interception = helpers.intercept_sources(function(source)
      assert(source:find(header, 1, true) or not source:find "double", source)
      return source
    end)
  end)

  teardown(function()
    local _ <close> = interception
  end)

  it("give floats in place of doubles", function()
    assert.equal("float[5] {0.0, 0.5, 1.0, 1.5, 2.0}", tostring(ctx:arange(5, "long") / 2))
    assert.equal("float[2] {2.0, 3.0}", tostring(ctx:array({ { 1, 2 }, { 3, 4 } }):sum(1) * 0.5))
    assert.equal("float[1] {-1.0}", tostring(ctx:ones(1, "ulong") + ctx:array({ -2 }, "long")))
    local longs = ctx:ones(1, "long")
    assert.same(
      { "float", "float", "cfloat" },
      { longs:sqrt().type, (longs * { 0.5 }).type, (longs * cl.complex(0, 1)).type }
    )
  end)

  it("round no integer in a mean or a variance", function()
    local times = ctx:array { 1700000000, 1700000002 }
    assert.same({ 1700000001, 1 }, { times:mean(), times:var() })
    local longs = ctx:array { { -3, 2 }, { (1 << 62) + 1, -(1 << 62) }, { -(1 << 40), 0 } }
    assert.all_equal({ -0.5, 0.5, -2 ^ 39 }, longs:mean(2))
  end)

  it("refuse an integer that a float would change", function()
    assert.all_equal({ 216 }, ctx:array { 1 << 24 } % 1e3)
    fails(function()
      return (ctx:array { 1600000999 } % 1e3)[1]
    end, "1600000999 has more digits than a float")
    assert.equal(-2, ctx:array({ 5, 7 }):dot { 1.0, -1.0 })
    fails(function()
      return ctx:array({ 1700000000, 1700000002 }):dot { 1.0, -1.0 }
    end, "1700000002 has more digits than a float")
    fails(function()
      return ctx:ones(1) - 16777217
    end, "operand 2 of subtract has more digits than a float")
  end)

  it("hold and copy doubles", function()
    for _, type in ipairs { "double", "cdouble" } do
      local held = ctx:array({ { 0.1, 2 }, { 3, 4 } }, type)
      assert.same(
        { { 0.1, 2 }, { 3, 4 } },
        ctx:frombytes(held:copy():bytes(), type):reshape(held.shape):totable()
      )
    end
  end)

  it("name the device for any computation with doubles", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/doubles.npy"
    ctx:ones(4, "double"):save(path)
    for _, statement in ipairs {
      "ctx:zeros(4, 'double') + 1",
      "ctx:arange(4, 'double'):gt(1)",
      "ctx:ones(4, 'cdouble'):abs()",
      "ctx:load(path) * floats",
      "floats:view('double'):sqrt()",
      "floats:astype 'double'",
      "floats:astype 'cdouble'",
      "floats:view('float2'):astype 'double2'",
      "ctx:array(floats, 'double')",
      "doubles:astype 'float'",
      "doubles:assign(floats)",
      "floats:assign(doubles)",
      "floats:add(1, { out = doubles })",
      "doubles[{ { 1, 4, 2 } }]:copy()",
      "doubles:sum()",
      "doubles:max(1)",
      "doubles:mean()",
      "doubles:var()",
      "doubles:argmin()",
      "doubles:any()",
      "doubles:cumsum()",
      "floats:dot(doubles)",
      "cl.where(floats:gt(0), doubles, 0)",
      "cl.ufunc('x + 1', { type = 'double' })(floats)",
    } do
      local code = "local cl, ctx, path, floats, doubles = ...\nlocal _ = " .. statement
      fails(function()
        assert(load(code, "=script"))(cl, ctx, path, ctx:ones(4), ctx:ones(4, "double"))
      end, "script:2: " .. ctx.device.name .. " has no double precision")
    end
  end)
end)

describe("without subnormal floats", function()
  it("a number just beside 0 is still not 0", function()
    local ctx <close> = helpers.stand_in "no subnormals"
    -- Such a device may take a subnormal threshold for 0, as this kernel is made to.
    local _ <close> = helpers.intercept_sources(function(source)
      local flushing, count =
        source:gsub("as_float%(%(uint%)given.slot%[%d+%]%)", "(fabs(%0) < FLT_MIN ? 0 : %0)")
      assert(count > 0)
      return flushing
    end)
    local values = { -1, 0, 2 ^ -126 }
    local x = ctx:array(values)
    for _, tiny in ipairs { 1e-50, -1e-50, 2 ^ -140, -2 ^ -140 } do
      local bits = x:lt(tiny) * 4 + x:le(tiny) * 2 + x:eq(tiny)
      assert.all_equal({ 6, tiny > 0 and 6 or 0, 0 }, bits)
    end
  end)
end)

describe("float // and %", function()
  -- Moves a quotient by up to 2 floats, which is within OpenCL's 2.5 ulp. Bits of the dividend say
  -- how far.
  local SLOPPY_DIVISION = [[
static floatN sloppy(floatN dividend, floatN divisor) {
    floatN quotient = dividend / divisor;
    intN steps = (as_intN(dividend) >> 9 & 0xffff) % 5 - 2;
    return isnormal(quotient) && fabs(quotient) < 1e38f ? as_floatN(as_intN(quotient) + steps) : quotient;
}
]]

  local function with_sloppy_division(source)
    local helpers_text, kernel = source:match "^(.*)(typedef struct { long slot.*)$"
    local changed, count = helpers_text:gsub("([%w_]+) / ([%w_]+)", "sloppy(%1, %2)")
    assert(count > 0)
    return SLOPPY_DIVISION:gsub("N", source:match "floor_divide_float(%d*)") .. changed .. kernel
  end

  -- Whole quotients and those just beside them, at every scale, and then the special values.
  local function operands(seed)
    math.randomseed(seed)
    local xs, ys = {}, {}
    for index = 1, 500 do
      local whole = math.random(-1 << math.random(26), 1 << math.random(26))
      local scale = 2.0 ^ math.random(-120, 70)
      ys[index] = (math.random(2) * 2 - 3) * math.random(1 << math.random(24)) * scale
      xs[index] = as_float(whole * ys[index] * (1 + math.random(-2, 2) * 2 ^ -24))
    end
    local special = { 0.0, 6.0, -3.0, 2 ^ -100, -2 ^ 100, math.huge, -math.huge, 0 / 0 }
    for _, x in ipairs(special) do
      for _, y in ipairs(special) do
        xs[#xs + 1], ys[#ys + 1] = x, y
      end
    end
    return xs, ys
  end

  -- The quotient is rounded to a float first, unless it would underflow.
  local function floor_quotient(x, y)
    local quotient = x / y
    if math.abs(quotient) >= 2 ^ 128 then
      return quotient * math.huge
    end
    return (math.abs(quotient) < 0.5 and quotient or as_float(quotient)) // 1
  end

  -- Returns how often the floor of the device's own division would have been wrong.
  local function check(ctx)
    local misled = 0
    for seed = 1, 8 do
      local xs, ys = operands(seed)
      local results = helpers.apply_each({ "//", "%", "/" }, ctx:array(xs), ctx:array(ys))
      local quotients, rests = {}, {}
      for index, divided in ipairs(results["/"]:totable()) do
        local x, y = xs[index], ys[index]
        quotients[index], rests[index] = floor_quotient(x, y), as_float(x % y)
        if math.abs(divided // 1 - quotients[index]) >= 1 then
          misled = misled + 1
        end
      end
      assert.all_equal(quotients, results["//"])
      assert.all_equal(rests, results["%"])
    end
    return misled
  end

  it("are right on this device", function()
    check(cl.default_context())
  end)

  it("are right where division is 2.5 ulp off", function()
    local ctx <close> = helpers.stand_in "inexact division"
    local _ <close> = helpers.intercept_sources(with_sloppy_division)
    assert.is_true(check(ctx) > 400, "the floor of the division should often be wrong")
  end)
end)
