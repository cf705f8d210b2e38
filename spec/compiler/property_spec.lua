local cl = require "clua"
local core = require "clua.core"
local generate = require "spec.compiler.generator"

local WIDE = { 0, 1, -1, 7, -100, 1 << 31, (1 << 53) + 1, math.maxinteger, math.mininteger }
local NARROW = { 0, 1, 2, 3, -1, -9, 46341, (1 << 31) - 1, -(1 << 31) }
local FLOATS = { 0.0, -0.0, 1.0, 2.5, -3.75, 0.3, 2.0 ^ 53, -1e300, 1 / 0, 0 / 0 }
local FUNCTIONS = 12

-- CLUA_SEEDS=100 tries more of them.
local SEEDS = tonumber(os.getenv "CLUA_SEEDS" or 2)
local FIRST_SEED = tonumber(os.getenv "CLUA_FIRST_SEED" or 1)

local function same(a, b)
  return a == b and (a ~= 0 or 1 / a == 1 / b) or a ~= a and b ~= b
end

local function compare(seed, result)
  local chunk, texts = generate(seed, FUNCTIONS, result)
  local interpreted, columns = assert(load(chunk))(), { {}, {}, {}, {} }
  for row = 0, FUNCTIONS * #WIDE * #NARROW * #FLOATS - 1 do
    columns[1][row + 1] = row // (#WIDE * #NARROW * #FLOATS) + 1
    columns[2][row + 1] = WIDE[row % #WIDE + 1]
    columns[3][row + 1] = NARROW[row // #WIDE % #NARROW + 1]
    columns[4][row + 1] = FLOATS[row // (#WIDE * #NARROW) % #FLOATS + 1]
  end
  local which, i, j, x = table.unpack(columns)
  local compiled = cl.ufunc(interpreted)(
    cl.array(which, "int"),
    cl.array(i, "long"),
    cl.array(j, "int"),
    cl.array(x, "double")
  )
  for row, actual in ipairs(compiled:totable()) do
    local expected = interpreted(which[row], i[row], j[row], x[row])
    if not same(result == "number" and expected * 1.0 or expected, actual) then
      local form = "for i = %d, j = %d, x = %.17g Lua gives %s and the device %s:\n%s"
      error(form:format(i[row], j[row], x[row], expected, actual, texts[which[row]]))
    end
  end
end

describe("a generated function gives what the interpreter gives,", function()
  for seed = FIRST_SEED, FIRST_SEED + SEEDS - 1 do
    for offset, result in ipairs { "integer", "number" } do
      it(("seed %d, returning %ss"):format(seed, result), function()
        local was_checked = core.checked(seed % 2 == 0 and offset == 1)
        finally(function()
          core.checked(was_checked)
        end)
        compare(2 * seed + offset, result)
      end)
    end
  end
end)
