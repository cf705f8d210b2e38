local cl = require "clua"
local support = require "spec.support"

local helper = assert(package.loadlib(support.build .. "/test_values.so", "luaopen_test_values"))()

local program = cl.program [[
#define WRITER(suffix, T) \
  kernel void write_##suffix(write_only image2d_t image, global const T *colours) { \
    int x = get_global_id(0); \
    write_image##suffix(image, (int2)(x, 0), colours[x]); \
  }
WRITER(f, float4)
WRITER(i, int4)
WRITER(ui, uint4)
]]

-- stylua: ignore
local CHANNELS = {
  f = {
    0.25, 0.999, 0.6, 0.003, 0, -0.0, 1, -1, 0.5, -0.5, 1.5 / 255, 2.5 / 255, 0.5 / 127, -2.5 / 127,
    2.5 / 65535, 1.5, -1.003, -2, 1e30, -1e30, math.huge, -math.huge, 0 / 0, 1e-7, 3e-8, 2049, 2051,
    65519, 65520, 1 + 2 ^ -11 + 2 ^ -30, 1 + 3 * 2 ^ -11, 1e-40,
  },
  i = { 0, -1, 127, 128, -128, -129, 32767, 32768, -32768, -32769, 0x7FFFFFFF, -0x80000000 },
  ui = { 0, 1, 255, 256, 65535, 65536, 0x80000000, 0xFFFFFFFF },
}

-- Each value in each channel.
local function colours_for(suffix)
  local values, colours = { table.unpack(CHANNELS[suffix]) }, {}
  for _ = 1, suffix == "f" and 16 or 0 do
    table.insert(values, math.random() * 2 - 1)
  end
  for index = 1, #values do
    colours[index] = {}
    for channel = 1, 4 do
      colours[index][channel] = values[(index + channel) % #values + 1]
    end
  end
  return colours
end

-- OpenCL prefers that a normalised channel stores NaN as 0, as clua does, but leaves kernels free.
local function without_nan(colours)
  local copies = {}
  for index, colour in ipairs(colours) do
    copies[index] = {}
    for channel, value in ipairs(colour) do
      copies[index][channel] = value == value and value or 0
    end
  end
  return copies
end

describe("image:fill", function()
  it("rounds to the nearest step", function()
    local image = cl.image { width = 1, channel_type = "unorm_int8" }
    assert.same({ { 64, 255, 153, 1 } }, image:fill({ 0.25, 0.999, 0.6, 0.003 }):read():totable())
  end)

  it("stores what a kernel stores, in every format of the device", function()
    math.randomseed(1)
    for _, format in ipairs(cl.image_formats { access = "write_only" }) do
      local order, channel_type = format.order, format.channel_type
      local suffix = channel_type:find "^signed" and "i"
        or channel_type:find "^unsigned" and "ui"
        or "f"
      local colours = colours_for(suffix)
      local options = { width = #colours, height = 1, order = order, channel_type = channel_type }
      options.access = "write_only"
      -- Those have a kernel type of their own.
      if order ~= "depth" then
        local filled <close> = cl.image(options)
        -- PoCL 3.1 writes garbage to a lone half, so that channel is taken from four.
        local channel = channel_type == "half_float" and ({ r = 1, a = 4 })[order]
        options.order = channel and "rgba" or order
        local written <close> = cl.image(options)
        local given = channel_type:find "norm" and without_nan(colours) or colours
        program["write_" .. suffix]({ #colours, group = 1 }, written, given)
        for x, colour in ipairs(colours) do
          filled:fill(colour, { origin = { x, 1 }, size = { 1, 1 } })
        end
        local wanted = channel and written:read()[{ {}, {}, channel }] or written:read()
        if channel_type:find "norm" and cl.supports "gpu" then
          -- OpenCL lets hardware be 0.6 of a step off, so near a tie it may take the other step.
          local distance = (wanted:astype "int" - filled:read():astype "int"):abs():max()
          assert.is_true(distance <= 1, tostring(filled))
        else
          assert.all_equal(wanted, filled:read(), tostring(filled))
        end
      end
    end
  end)

  it("follows OpenCL's rules for the formats that few devices have", function()
    local function pixel(order, channel_type, layout, ...)
      local values = { layout:unpack(helper.pixel(order, channel_type, ...)) }
      table.remove(values)
      return values
    end
    local function bytes(order, count)
      return pixel(order, "unorm_int8", ("B"):rep(count), 0.25, 0.5, 0.002, 0.6)
    end
    assert.same({ 8 << 11 | 63 << 5 | 19 }, pixel("rgb", "unorm_short_565", "H", 0.25, 2, 0.6, 1))
    assert.same({ 8 << 10 | 19 }, pixel("rgbx", "unorm_short_555", "H", 0.25, 0 / 0, 0.6, 1))
    assert.same({ 256 << 20 | 614 }, pixel("rgb", "unorm_int_101010", "I4", 0.25, -1, 0.6, 1))
    assert.same(
      { 1023 << 22 | 256 << 12 | 614 << 2 | 2 },
      pixel("rgba", "unorm_int_101010_2", "I4", 1, 0.25, 0.6, 0.6)
    )
    assert.same({ 137, 188, 7, 153 }, bytes("srgba", 4))
    assert.same({ 7, 188, 137, 153 }, bytes("sbgra", 4))
    assert.same({ 137, 188, 7, 0 }, bytes("srgbx", 4))
    assert.same({ 153, 1, 128, 64 }, bytes("abgr", 4))
    assert.same({ { 64, 153 }, { 64, 128 } }, { bytes("ra", 2), bytes("rg", 2) })
    assert.same({ { 64 }, { 64 } }, { bytes("luminance", 1), bytes("intensity", 1) })
  end)

  it("covers a large region, and no more", function()
    for _, sizes in ipairs {
      { width = 700, height = 200 },
      { width = 300, height = 250, depth = 3 },
      { width = 60, height = 50, depth = 30 },
    } do
      local image <close> = cl.image(sizes):fill(1)
      local origin = { 2, 2, sizes.depth and 2 }
      local inside = image:fill(2, { origin = origin }):bytes { origin = origin }
      assert.is_true(inside == ("f"):pack(2):rep(#inside // 4))
      for axis = 1, #origin do
        local size = { sizes.width, sizes.height, sizes.depth }
        size[axis] = 1
        local edge = image:bytes { size = size }
        assert.is_true(edge == ("f"):pack(1):rep(#edge // 4))
      end
    end
  end)

  it("takes little memory beside the image", function()
    local context <close> = cl.context { memory_limit = 18 << 20 }
    local image = context:image({ width = 1024, height = 1024 }):fill(3)
    assert.equal(("f"):pack(3):rep(4), image:bytes { origin = { 1024, 1024 } })
  end)

  it("refuses a colour that a kernel could not hold", function()
    local image = cl.image { width = 1, channel_type = "unsigned_int8" }
    for _, channel in ipairs { -1, 0.5, 1 << 32, 0 / 0 } do
      support.fails(function()
        image:fill { 0, channel }
      end, "channel 2 of the colour", "does not fit uint")
    end
  end)
end)

describe("the other ways into an image", function()
  it("take the stored values, and convert nothing silently", function()
    local options = { channel_type = "unorm_int8" }
    local image = cl.image({ { 0, 255 } }, options)
    assert.same({ { 0, 255 } }, image:read():totable())
    for _, case in ipairs {
      { { { 0.5, 1 } }, "0.5 does not fit uchar" },
      { { { 256, 1 } }, "256 does not fit uchar" },
      { cl.array({ { 0.5, 1 } }, "float"), "takes an array of uchar, got float" },
    } do
      support.fails(function()
        cl.image(case[1], options)
      end, case[2])
      support.fails(function()
        image:write(case[1])
      end, case[2])
    end
    local halves = cl.image({ 2049.00001, 2051 }, { channel_type = "half_float" })
    assert.same({ 2050, 2052 }, halves:read():totable())
  end)
end)
