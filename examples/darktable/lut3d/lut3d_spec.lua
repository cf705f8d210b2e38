-- darktable's colour look-up tables: four kernels that take images.
-- Run: DARKTABLE_KERNELS=/usr/share/darktable/kernels clua test --kernel-coverage examples/darktable/lut3d
local cl = require "clua"
require "clua.busted"

local program = cl.program { files = assert(os.getenv "DARKTABLE_KERNELS") .. "/lut3d.cl" }
local LEVEL = 5

-- Every way of interpolating is exact for a map that is linear.
local function tint(r, g, b)
  return 0.5 * r + 0.25 * g, 0.1 + 0.8 * g, 0.3 * r + 0.6 * b
end

local table_of_tints = {}
for index = 0, LEVEL ^ 3 - 1 do
  local r, g, b = index % LEVEL, index // LEVEL % LEVEL, index // LEVEL ^ 2
  local last = LEVEL - 1
  table.move({ tint(r / last, g / last, b / last) }, 1, 3, #table_of_tints + 1, table_of_tints)
end

local function clamp(value)
  return math.min(math.max(value, 0), 1)
end

local function with_each_pixel(convert)
  return function(input, output, width, height)
    for y = 1, height do
      for x = 1, width do
        output[y][x] = convert(table.unpack(input[y][x]))
      end
    end
  end
end

describe("lut3d", function()
  for _, method in ipairs { "tetrahedral", "trilinear", "pyramid" } do
    it(method .. " follows a linear table, and keeps alpha", function()
      assert.for_all(program["lut3d_" .. method], {
        inputs = { ["in"] = { min = -0.5, max = 1.5 }, clut = table_of_tints, level = LEVEL },
        reference = with_each_pixel(function(r, g, b, alpha)
          local red, green, blue = tint(clamp(r), clamp(g), clamp(b))
          return { red, green, blue, clamp(alpha) }
        end),
        group = { 8, 4 },
        cases = 8,
        atol = 1e-6,
      })
    end)
  end

  it("none copies the picture", function()
    assert.for_all(program.lut3d_none, {
      inputs = { ["in"] = { min = -2, max = 2 } },
      reference = with_each_pixel(function(...)
        return { ... }
      end),
      group = { 8, 4 },
      cases = 8,
    })
  end)
end)
