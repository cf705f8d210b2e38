local cl = require "clua"
local support = require "spec.support"

local function crc(bytes)
  local sum = 0xFFFFFFFF
  for index = 1, #bytes do
    sum = sum ~ bytes:byte(index)
    for _ = 1, 8 do
      sum = sum >> 1 ~ (sum & 1) * 0xEDB88320
    end
  end
  return sum ~ 0xFFFFFFFF
end

local function chunk(name, data)
  return (">I4"):pack(#data) .. name .. data .. (">I4"):pack(crc(name .. data))
end

-- A file of one row, written from the PNG specification and without the library.
local function png_file(width, bits, colour_type, row, chunks, height)
  local data, low, high = "\0" .. row, 1, 0
  for index = 1, #data do
    low = (low + data:byte(index)) % 65521
    high = (high + low) % 65521
  end
  local stored = "\x78\1\1"
    .. ("<I2I2"):pack(#data, #data ~ 0xFFFF)
    .. data
    .. (">I2I2"):pack(high, low)
  return "\x89PNG\r\n\26\n"
    .. chunk("IHDR", (">I4I4BBBBB"):pack(width, height or 1, bits, colour_type, 0, 0, 0))
    .. (chunks or "")
    .. chunk("IDAT", stored)
    .. chunk("IEND", "")
end

describe("a PNG file", function()
  local folder, path
  before_each(function()
    folder = support.folder()
    path = folder.path .. "/a picture.png"
  end)
  after_each(function()
    folder:close()
  end)

  local function load(contents)
    return cl.load_png(folder:write("a picture.png", contents))
  end

  it("of each colour type is read as its pixels", function()
    local palette = chunk("PLTE", "\1\2\3\4\5\6")
    for _, case in ipairs {
      { { 7, 9 }, 2, 8, 0, "\7\9" },
      { { 255, 0, 255 }, 3, 1, 0, "\xA0" },
      { { 258 }, 1, 16, 0, "\1\2" },
      { { { 7, 9 } }, 1, 8, 4, "\7\9" },
      { { { 1, 2, 3 } }, 1, 8, 2, "\1\2\3" },
      {
        { { 1, 2, 3, 0 }, { 4, 5, 6, 255 } },
        2,
        8,
        2,
        "\1\2\3\4\5\6",
        chunk("tRNS", "\0\1\0\2\0\3"),
      },
      { { { 256, 2, 3, 4 } }, 1, 16, 6, "\1\0\0\2\0\3\0\4" },
      { { { 4, 5, 6 }, { 1, 2, 3 } }, 2, 8, 3, "\1\0", palette },
      { { { 4, 5, 6, 255 }, { 1, 2, 3, 9 } }, 2, 8, 3, "\1\0", palette .. chunk("tRNS", "\9") },
    } do
      assert.same({ case[1] }, load(png_file(table.unpack(case, 2))):totable())
    end
  end)

  it("keeps every array of 8 or 16 bits", function()
    math.randomseed(6)
    for type, most in pairs { uchar = 255, ushort = 65535 } do
      for _, shape in ipairs { { 3, 5 }, { 1, 1, 2 }, { 17, 2, 3 }, { 4, 33, 4 } } do
        local array = cl.tabulate(shape, type, function()
          return math.random(0, most)
        end)
        array:save_png(path)
        local back = cl.load_png(path)
        assert.same({ type, array:totable() }, { back.type, back:totable() })
      end
    end
  end)

  it("takes floats from 0 to 1, vectors and views", function()
    local grey = cl.array({ { -1, 0.5 }, { 2, 0 / 0 } }, "float")
    grey:transpose():save_png(path)
    assert.same({ { 0, 255 }, { 128, 0 } }, cl.load_png(path):totable())
    grey:save_png(path, { bits = 16 })
    assert.same({ { 0, 32768 }, { 65535, 0 } }, cl.load_png(path):totable())
    cl.array({ { { 1, 2, 3 } } }, "uchar3"):save_png(path)
    assert.same({ { { 1, 2, 3 } } }, cl.load_png(path):totable())
  end)

  it("goes to and from an image", function()
    cl.image(cl.array({ { { 1, 2, 3, 4 } } }, "uchar"), { order = "bgra" }):save_png(path)
    assert.same({ { { 3, 2, 1, 4 } } }, cl.image(path):read():totable())
    load(png_file(1, 8, 4, "\7\9"))
    assert.same({ { { 7, 7, 7, 9 } } }, cl.image(path):read():totable())
  end)

  it("that is damaged, absent or too large is refused by name", function()
    local whole = png_file(2, 8, 0, "\7\9")
    for _, contents in ipairs { "", "GIF89a", whole:sub(1, 45), (whole:gsub("\7\9", "\7\8")) } do
      support.fails(function()
        load(contents)
      end, "png_spec.lua", "cannot read " .. path .. " as a PNG file")
    end
    support.fails(function()
      load(png_file(1 << 20, 8, 6, "", nil, 1 << 20))
    end, "out of device memory")
    support.fails(function()
      cl.load_png(path .. "x")
    end, "No such file")
  end)

  it("is not written from what it cannot hold", function()
    for expected, value in pairs {
      ["got {4}"] = cl.zeros(4),
      ["got {0, 3}"] = cl.zeros { 0, 3 },
      ["got {1, 1, 5}"] = cl.zeros { 1, 1, 5 },
      ["got int: convert it"] = cl.array { { 1 } },
      ["takes a 2d image"] = cl.image { width = 2 },
    } do
      support.fails(function()
        value:save_png(path)
      end, expected)
    end
    support.fails(function()
      cl.zeros({ 1, 1 }, "uchar"):save_png(path .. "/inside.png")
    end, "cannot write")
    assert.is_nil(folder:read "a picture.png")
  end)
end)
