-- darktable's warp tool: helper functions, pointers to structs, and images.
-- Run: DARKTABLE_KERNELS=/usr/share/darktable/kernels clua test --kernel-coverage examples/darktable/liquify
local cl = require "clua"
require "clua.busted"

local program = cl.program { files = assert(os.getenv "DARKTABLE_KERNELS") .. "/liquify.cl" }

-- The weights of bilinear interpolation. A warp by whole pixels reads one past the last that counts.
local BILINEAR, WEIGHTS = { { size = 1, resolution = 2 } }, { 1, 0.5, 0, 0 }

describe("the helper", function()
  it("kmix reads a table of weights between its entries", function()
    local weights = program:func "kmix"(WEIGHTS, BILINEAR, { -0.75, 0, 0.125, 1 })
    assert.all_close({ 0.25, 1, 0.875, 0 }, weights)
  end)

  it("FC gives the colours of a Bayer sensor", function()
    local rows, columns, RGGB =
      cl.array({ { 0 }, { 1 } }, "int"), cl.arange(0, 4, "int"), 0x94949494
    assert.all_equal({ { 0, 1, 0, 1 }, { 1, 2, 1, 2 } }, program:func "FC"(rows, columns, RGGB))
  end)

  it("FCxtrans repeats its pattern every six pixels", function()
    assert.equal(6 * 1 + 2, program:func "FCxtrans"(7, 14, cl.arange(0, 36, "uchar")))
  end)

  it("dt_fast_hypot is close to the length", function()
    assert.for_all(program:func "dt_fast_hypot", {
      inputs = { x = { min = 1, max = 100 }, y = { min = -100, max = 100 } },
      reference = function(x, y)
        return math.sqrt(x * x + y * y)
      end,
      rtol = 1e-3,
    })
  end)
end)

describe("warp_kernel", function()
  local SIDE = 4

  local function area(width)
    return { { width = width or SIDE, height = SIDE, partial = true } }
  end

  -- Warps a picture whose grey is x / 4 by one vector, and gives the greys of its first row.
  local function first_row(warp, width)
    local ramp = cl.zeros({ SIDE, SIDE, 4 }, "float")
      + cl.arange(0, SIDE, "float"):reshape { SIDE, 1 } / 4
    local output = cl.image({ width = SIDE, height = SIDE }):fill { 1, 1, 1, 1 }
    local map = cl.full({ SIDE, SIDE }, warp, "float2")
    local input, warp_kernel = cl.image(ramp), program.warp_kernel
    warp_kernel({ 8, 8 }, input, output, area(), area(width), map, area(), BILINEAR, WEIGHTS)
    return output:read()[{ 1, {}, 1 }]
  end

  it("interpolates between pixels, and repeats the edge", function()
    assert.all_close({ 0.125, 0.375, 0.625, 0.75 }, first_row { 0.5, 0 })
  end)

  it("moves by whole pixels", function()
    assert.all_close({ 0, 0, 0.25, 0.5 }, first_row { -1, 0 })
  end)

  it("leaves a pixel that does not move", function()
    assert.all_equal({ 1, 1, 1, 1 }, first_row { 0, 0 })
  end)

  it("leaves what lies outside the region", function()
    assert.all_close({ 0.125, 0.375, 1, 1 }, first_row({ 0.5, 0 }, 2))
  end)
end)
