-- The functions of clua/complex.h against the C library's, which computes in long double.
local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

local library = assert(package.loadlib(support.build .. "/test_values.so", "luaopen_test_values"))()

local INF, NAN = math.huge, 0 / 0
local RANDOM_CASES = os.getenv "CLUA_STRESS" and 100000 or 600
local UNARY = { "abs", "arg", "exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh" }
local BINARY = { "mul", "div", "pow" }
local NAMES = table.move(BINARY, 1, #BINARY, #UNARY + 1, { table.unpack(UNARY) })

local PRECISIONS = {
  { name = "cfloat", format = "f", digits = 24, top = 128, bottom = -149 },
  { name = "cdouble", format = "d", digits = 53, top = 1024, bottom = -1074 },
}

local function source_for(type_name)
  local lines = {}
  for index, name in ipairs(NAMES) do
    local call = ("T_%s(a[i]%s)"):format(name, index > #UNARY and ", b[i]" or "")
    local is_real = name == "abs" or name == "arg"
    lines[index] = ("case %d: out[i] = %s; break;"):format(
      index,
      is_real and "(T)(" .. call .. ", 0)" or call
    )
  end
  local source = [[
#include "clua/complex.h"
kernel void apply(int which, global const T *a, global const T *b, global T *out) {
  size_t i = get_global_id(0);
  switch (which) { %s }
}]]
  return (source:format(table.concat(lines, "\n")):gsub("T", type_name))
end

local function is_finite(x)
  return math.abs(x) < INF
end

local function is_negative(x)
  return x < 0 or 1 / x < 0
end

local function is_infinity(x, y)
  return math.abs(x) == INF or math.abs(y) == INF
end

-- All that the standard says of arithmetic on infinities and NaNs.
local function class_of(x, y)
  return is_infinity(x, y) and "infinity"
    or (x ~= x or y ~= y) and "NaN"
    or x == 0 and y == 0 and "zero"
    or "finite"
end

for _, precision in ipairs(PRECISIONS) do
  local type_name = precision.name
  local epsilon, least = 2.0 ^ (1 - precision.digits), 2.0 ^ precision.bottom
  local largest = (2 - epsilon) * 2.0 ^ (precision.top - 1)
  local smallest_normal, limit = least / epsilon, math.log(largest)

  local function round(x)
    if math.abs(x) > largest then
      return x * INF
    end
    return (precision.format:unpack(precision.format:pack(x)))
  end

  local function with_signs(sizes)
    local values = { NAN }
    for _, size in ipairs(sizes) do
      table.insert(values, round(size))
      table.insert(values, -round(size))
    end
    return values
  end

  -- stylua: ignore
  local PARTS = with_signs {
    0.0, least, smallest_normal, smallest_normal ^ 0.5, epsilon, 0.6, 0.8, 0.9, 1 - epsilon / 2, 1,
    1 + epsilon, math.pi / 2, 2, 19.9, 21, limit / 2, limit - 0.5, limit + 0.3, limit + 1,
    limit * 1.7, limit * 2.04, limit * 3, largest ^ 0.5, largest * 0.9, largest, INF,
  }
  local FEW_PARTS = with_signs { 0.0, least, 3, largest ^ 0.5 * 1.05, largest, INF }

  local function random_part()
    local lowest, highest = table.unpack(({
      { precision.bottom, precision.top - 1 },
      { precision.top // 2 - 2, precision.top // 2 + 1 },
      { -3, 11 },
      { -2, 2 },
    })[math.random(4)])
    return round((math.random() * 2 - 1) * 2.0 ^ math.random(lowest, highest))
  end

  local function random_case(name)
    local case = { random_part(), random_part(), random_part(), random_part() }
    if name == "log" and math.random(2) == 1 then
      case[1], case[2] = round(math.cos(case[3])), round(math.sin(case[3]))
    elseif name == "pow" then
      local is_whole = math.random(2) == 1
      case[3] = is_whole and math.random(-64, 64) // math.random(20) or round(math.random() * 4 - 2)
      case[4] = is_whole and 0.0 or round(math.random() * 4 - 2)
    end
    return case
  end

  local function cases_for(name)
    local cases = {}
    local is_arithmetic = name == "mul" or name == "div"
    local parts, others = is_arithmetic and FEW_PARTS or PARTS, { { 0.0, 0.0 } }
    if name == "pow" then
      others = { { 0.5, 0.0 }, { -0.25, 1.0 }, { 2.0, 0.0 }, { -1.0, 0.0 }, { -2.0, 0.0 } }
    elseif is_arithmetic then
      for index = 1, #parts * #parts do
        others[index] = { parts[(index - 1) // #parts + 1], parts[index % #parts + 1] }
      end
    end
    for _, x in ipairs(parts) do
      for _, y in ipairs(parts) do
        for _, other in ipairs(others) do
          cases[#cases + 1] = { x, y, other[1], other[2] }
        end
      end
    end
    for _ = 1, RANDOM_CASES do
      cases[#cases + 1] = random_case(name)
    end
    return cases
  end

  -- `slack` is the error allowed besides that of the part's own last digits.
  local function is_near(got, wanted, slack)
    if wanted ~= wanted or got ~= got then
      return wanted ~= wanted and got ~= got
    end
    got = math.max(-largest, math.min(got, largest))
    wanted = math.max(-largest, math.min(wanted, largest))
    return math.abs(got - wanted) <= 16 * epsilon * math.abs(wanted) + 4 * least + slack
  end

  -- The standard leaves some signs open where an angle is infinite or a part is NaN.
  local function has_open_signs(name, case)
    local is_turned = name == "sin" or name == "cos" or name == "tan"
    local size, angle = case[is_turned and 2 or 1], case[is_turned and 1 or 2]
    if name == "log" or name == "arg" or name == "abs" then
      return false
    elseif name == "sqrt" then
      return size == -INF and angle ~= angle
    end
    local is_undefined = angle ~= angle or size ~= size and name:find "cos"
    return is_undefined or not is_finite(angle) and not name:find "tan"
  end

  local function unary_part_agrees(got, wanted, is_open)
    if is_open then
      got, wanted = math.abs(got), math.abs(wanted)
    end
    local is_same_side = wanted ~= wanted or is_negative(got) == is_negative(wanted)
    return is_near(got, wanted, 0) and is_same_side and is_finite(got) == is_finite(round(wanted))
  end

  -- A part of a product or a quotient may cancel, so its error follows the size of its terms.
  local function slacks_of(name, case, x, y)
    local a, b, c, d = table.unpack(case)
    if name == "pow" then
      local log_x, log_y = library.complex("log", a, b)
      local growth = 1 + (math.abs(c) + math.abs(d)) * (1 + math.abs(log_x) + math.abs(log_y))
      local slack = 8 * epsilon * growth * math.max(math.abs(x), math.abs(y))
      return slack, slack
    end
    a, b, c, d = math.abs(a), math.abs(b), math.abs(c), math.abs(d)
    local sign = name == "mul" and -1 or 1
    local of_x = library.complex(name, a, b, c, sign * d)
    local _, of_y = library.complex(name, a, b, c, -sign * d)
    return 4 * epsilon * math.min(of_x, largest * 4), 4 * epsilon * math.min(of_y, largest * 4)
  end

  local function agrees(name, case, x, y)
    local a, b, c, d = table.unpack(case)
    local wanted_x, wanted_y = library.complex(name, a, b, c, d)
    if not (name == "mul" or name == "div" or name == "pow") then
      local is_open = has_open_signs(name, case)
      return unary_part_agrees(x, wanted_x, is_open) and unary_part_agrees(y, wanted_y, is_open)
    elseif name == "pow" and c == 0 and d == 0 then
      return x == 1 and y == 0
    elseif name == "pow" and is_infinity(round(wanted_x), round(wanted_y)) then
      return is_infinity(x, y)
    end
    local has_zero = name == "div" and c == 0 and d == 0 or name == "pow" and a == 0 and b == 0
    if has_zero or not (is_finite(a) and is_finite(b) and is_finite(c) and is_finite(d)) then
      local points_away = x * wanted_x < 0 or y * wanted_y < 0
      return class_of(x, y) == class_of(wanted_x, wanted_y) and (name == "pow" or not points_away)
    end
    local slack_x, slack_y = slacks_of(name, case, wanted_x, wanted_y)
    return is_near(x, wanted_x, slack_x) and is_near(y, wanted_y, slack_y)
  end

  describe(type_name, function()
    local apply

    for which, name in ipairs(NAMES) do
      it(name .. " agrees with the C library on special, extreme and random values", function()
        if type_name == "cdouble" then
          cl.skip_unless "double"
        elseif not traits.of(cl.default_context()).has_subnormals then
          return pending "needs subnormal floats"
        end
        apply = apply or cl.program(source_for(type_name)).apply
        math.randomseed(which)
        local cases, a, b = cases_for(name), {}, {}
        for index, case in ipairs(cases) do
          a[index], b[index] = { case[1], case[2] }, { case[3], case[4] }
        end
        local out, wrong = cl.empty(#cases, type_name), {}
        apply({ #cases, group = 1 }, which, cl.array(a, type_name), cl.array(b, type_name), out)
        for index, got in ipairs(out:totable()) do
          local case = cases[index]
          if not agrees(name, case, got[1], got[2]) then
            local call = ("(%.17g, %.17g), (%.17g, %.17g)"):format(table.unpack(case))
            local wanted = ("(%.17g, %.17g)"):format(library.complex(name, table.unpack(case)))
            wrong[#wrong + 1] = ("%s: (%.17g, %.17g), not %s"):format(call, got[1], got[2], wanted)
          end
        end
        assert.equal(0, #wrong, table.concat(wrong, "\n", 1, math.min(#wrong, 6)))
      end)
    end
  end)
end

describe("complex arrays", function()
  it("keep results that fit, and the zero beside one that does not", function()
    local z = cl.array({ { 0, 150 }, { 3e38, 3e38 }, { 89, 0.9 } }, "cfloat")
    assert.same({ 0, INF }, z:sin()[1])
    assert.near(1.903e19, z:sqrt()[2][1], 1e16)
    assert.near(88.94, z:log()[2][1], 0.01)
    assert.near(2.791e38, z:exp()[3][1], 1e35)
  end)
end)
