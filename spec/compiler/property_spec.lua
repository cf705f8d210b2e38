local cl = require "clua"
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

local columns = { {}, {}, {}, {} }
local which, i, j, x = table.unpack(columns)
for row = 0, FUNCTIONS * #WIDE * #NARROW * #FLOATS - 1 do
  which[row + 1] = row // (#WIDE * #NARROW * #FLOATS) + 1
  i[row + 1] = WIDE[row % #WIDE + 1]
  j[row + 1] = NARROW[row // #WIDE % #NARROW + 1]
  x[row + 1] = FLOATS[row // (#WIDE * #NARROW) % #FLOATS + 1]
end

-- Only doubles round as the interpreter does.
local function operands()
  cl.skip_unless "double"
  return cl.array(which, "int"), cl.array(i, "long"), cl.array(j, "int"), cl.array(x, "double")
end

local function expect(expected, actual, row, texts)
  if not same(expected, actual) then
    local form = "for i = %d, j = %d, x = %.17g Lua gives %s and the device %s:\n%s"
    error(form:format(i[row], j[row], x[row], expected, actual, texts[which[row]]))
  end
end

local function as_ufunc(seed, result, options)
  local chunk, texts = generate.branching(seed, FUNCTIONS, result)
  local interpreted = assert(load(chunk))()
  for row, actual in ipairs(cl.ufunc(interpreted, options)(operands()):totable()) do
    local expected = interpreted(which[row], i[row], j[row], x[row])
    expect(result == "number" and expected * 1.0 or expected, actual, row, texts)
  end
end

local function as_kernel(seed, options)
  local chunk, texts = generate.branching(seed, FUNCTIONS, "integer", true)
  local interpreted, cells = assert(load(chunk))(), cl.ones({ #which, 3 }, "long")
  cl.kernel(function(whiches, wides, narrows, floats)
    local row = cl.global_id(1)
    cells[row][3] = interpreted(whiches[row], wides[row], narrows[row], floats[row], cells[row])
  end, options)(#which, operands())
  for row, actual in ipairs(cells:totable()) do
    local cell = { 1, 1 }
    cell[3] = interpreted(which[row], i[row], j[row], x[row], cell)
    expect(table.concat(cell, " "), table.concat(actual, " "), row, texts)
  end
end

local function in_lanes(seed)
  local chunk = generate.straight(seed)
  local interpreted, _, _, narrows, floats = assert(load(chunk))(), operands()
  for row, actual in ipairs(cl.ufunc(interpreted)(narrows, floats):totable()) do
    expect(interpreted(j[row], x[row]), actual, row, { [which[row]] = chunk })
  end
end

describe("a generated function gives what the interpreter gives,", function()
  for seed = FIRST_SEED, FIRST_SEED + SEEDS - 1 do
    describe(("seed %d,"):format(seed), function()
      local options = { unchecked = seed % 2 == 1 }

      it("as a ufunc of integers", function()
        as_ufunc(3 * seed, "integer", options)
      end)

      it("as a ufunc of integers and floats", function()
        as_ufunc(3 * seed + 1, "number", options)
      end)

      it("as a ufunc in vector lanes", function()
        in_lanes(2 * seed)
        in_lanes(2 * seed + 1)
      end)

      it("as a kernel whose calls change memory", function()
        as_kernel(3 * seed + 2, options)
      end)
    end)
  end
end)
