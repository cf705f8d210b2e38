local cl = require "clua"
local refuses = require "spec.support.refuses"

local function random_bytes(count)
  local bytes = {}
  for index = 1, count do
    bytes[index] = string.char(math.random(0, 63)) -- no NaN in any float type
  end
  return table.concat(bytes)
end

local SIZES = {
  ["1d"] = { width = 5 },
  ["1d_buffer"] = { width = 5 },
  ["1d_array"] = { width = 5, layers = 3 },
  ["2d"] = { width = 5, height = 3 },
  ["2d_array"] = { width = 5, height = 3, layers = 2 },
  ["3d"] = { width = 5, height = 3, depth = 2 },
}

local function blank(kind, order, channel_type)
  local options = { kind = kind, order = order, channel_type = channel_type }
  for name, size in pairs(SIZES[kind]) do
    options[name] = size
  end
  return cl.image(options)
end

local program = cl.program [[
#define PROBE(kind, at) \
  kernel void probe_##kind(read_only image##kind##_t image, global float4 *out) { *out = read_imagef(image, at); }
PROBE(1d, 3)
PROBE(1d_buffer, 3)
PROBE(1d_array, (int2)(3, 2))
PROBE(2d, (int2)(3, 2))
PROBE(2d_array, (int4)(3, 2, 1, 0))
PROBE(3d, (int4)(3, 2, 1, 0))
kernel void twice(read_only image2d_t in, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, 2 * read_imagef(in, at));
}
kernel void sample(read_only image2d_t image, sampler_t sampler, float2 at, global float *out) {
  *out = read_imagef(image, sampler, at).x;
}
]]

describe("an image", function()
  for kind in pairs(SIZES) do
    it("of kind " .. kind .. " goes to and from arrays in every format of the device", function()
      math.randomseed(#kind)
      local formats = cl.image_formats { kind = kind }
      assert.is_true(#formats >= 11)
      for _, format in ipairs(formats) do
        local image <close> = blank(kind, format.order, format.channel_type)
        local bytes =
          random_bytes(image.width * image.height * image.depth * image.layers * image.element_size)
        local array = cl.frombytes(bytes, format.type):reshape(image.shape)
        local name = tostring(image)
        assert.equal(bytes, image:write(array):bytes(), name)
        local back = image:write(bytes:reverse()):copy():read()
        assert.same(
          { bytes:reverse(), array.shape, array.type },
          { back:bytes(), back.shape, back.type },
          name
        )
      end
    end)

    it("of kind " .. kind .. " takes each command on a region", function()
      local image = blank(kind, "r", "signed_int16"):fill(-1)
      local dimensions = #image.shape
      local function first(list)
        return table.move(list, 1, dimensions, 1, {})
      end
      local function view(x, y, z)
        return table.move({ z, y, x }, 4 - dimensions, 3, 1, {})
      end
      local model = cl.full(image.shape, -1, "short")
      local region = { origin = first { 2, 2, 2 }, size = first { 2, 2, 1 } }
      image:fill(7, region)
      model[view({ 2, 3 }, { 2, 3 }, { 2, 2 })] = 7
      assert.equal(model[view({ 2, 3 }, { 2, 3 }, { 2, 2 })]:bytes(), image:bytes(region))
      image:write(image:read(region) + 1, { origin = first { 4, 1, 1 } })
      model[view({ 4, 5 }, { 1, 2 }, { 1, 1 })] = 8
      image:copy():copy(image, { size = first { 1, 1, 1 }, to = first { 5, 2, 1 } })
      model[view(5, 2, 1)] = -1
      assert.same(model:totable(), image:read():totable())
    end)

    it("of kind " .. kind .. " shows a kernel the pixel that the array has there", function()
      local shape = blank(kind).shape
      local array = cl.tabulate(shape, "float", function(...)
        return tonumber(table.concat { ... })
      end)
      local index, out = table.move({ 2, 3, 4 }, 5 - #shape, 3, 1, {}), { { 0, 0, 0, 0 } }
      program["probe_" .. kind](1, cl.image(array, { kind = kind }), out)
      assert.same(array[index]:totable(), out[1])
    end)
  end

  it("of kind 1d_array keeps each layer", function()
    local layers = { { 1, 2, 3 }, { 4, 5, 6 } }
    local image = cl.image(cl.array(layers, "float"), { kind = "1d_array" })
    assert.same(layers, image:read():totable())
  end)

  it("takes its kind and format from the array", function()
    for expected, array in pairs {
      ["1d, 7, r float"] = cl.zeros(7, "float"),
      ["1d, 7, rgba unorm_int8"] = cl.zeros(7, "uchar4"),
      ["2d, 3 x 2, r signed_int32"] = cl.zeros({ 2, 3 }, "int"),
      ["2d, 3 x 2, rgba float"] = cl.zeros({ 2, 3 }, "float4"),
      ["2d, 3 x 2, rgba half_float"] = cl.zeros({ 2, 3, 4 }, "half"),
      ["2d, 2 x 1, r float"] = { { 1, 2 } },
      ["3d, 5 x 3 x 2, r unorm_int16"] = cl.zeros({ 2, 3, 5 }, "ushort"),
      ["3d, 5 x 3 x 2, rgba float"] = cl.zeros({ 2, 3, 5, 4 }, "float"),
    } do
      assert.equal("clua.image: " .. expected, tostring(cl.image(array)))
    end
  end)

  it("adds an opaque alpha to three channels", function()
    assert.same(
      { { { 1, 2, 3, 255 } } },
      cl.image(cl.array({ { { 1, 2, 3 } } }, "uchar")):read():totable()
    )
    assert.same({ { 1, 2, 3, 1 } }, cl.image(cl.array({ { 1, 2, 3 } }, "float3")):read():totable())
  end)

  it("takes any view or expression, and is a copy of it", function()
    local array = cl.array({ { 1, 2 }, { 3, 4 } }, "float")
    local transposed, row, sum =
      cl.image(array:transpose()), cl.image(array[2]), cl.image(array + 1)
    array:assign(0)
    assert.same({ { 1, 3 }, { 2, 4 } }, transposed:read():totable())
    assert.same(
      { { 3, 4 }, { { 2, 3 }, { 4, 5 } } },
      { row:read():totable(), sum:read():totable() }
    )
  end)

  it("is read into any view of an array", function()
    local image, array = cl.image { { 1, 2 }, { 3, 4 } }, cl.zeros({ 2, 2 }, "float")
    local earlier = array + 1
    assert.is_true(rawequal(array, image:read { into = array }))
    assert.same({ { { 1, 2 }, { 3, 4 } }, 4 }, { array:totable(), earlier:sum() })
    image:read { into = array:transpose() }
    image:read { into = array[{ { 2, 2 }, { 2, 2 } }], origin = { 1, 1 } }
    assert.same({ { 1, 3 }, { 2, 1 } }, array:totable())
    refuses("got shape {4}", image.read, image, { into = array:reshape(4) })
  end)

  it("is read, written, filled and copied in regions, like a table of pixels", function()
    math.randomseed(6)
    local WIDTH, HEIGHT = 7, 5
    local model = cl.zeros({ HEIGHT, WIDTH }, "int"):totable()
    local image, queues =
      cl.image(model, { channel_type = "signed_int32" }), { cl.queue(), cl.queue() }
    for step = 1, 120 do
      local size = { math.random(WIDTH), math.random(HEIGHT) }
      local function corner()
        return { math.random(WIDTH - size[1] + 1), math.random(HEIGHT - size[2] + 1) }
      end
      local from, to, patch, queue = corner(), corner(), {}, queues[math.random(3)]
      for y = 1, size[2] do
        patch[y] = table.move(model[from[2] + y - 1], from[1], from[1] + size[1] - 1, 1, {})
      end
      assert.same(patch, image:read({ origin = from, size = size, queue = queue }):totable())
      local bytes, action = image:bytes { origin = from, size = size }, math.random(4)
      if action == 1 then
        image:fill(step, { origin = to, size = size, queue = queue })
      elseif action == 2 then
        image:write(patch, { origin = to, queue = queue })
      elseif action == 3 then
        image:write(bytes, { origin = to, size = size, queue = queue })
      else
        image:copy(image, { origin = from, size = size, to = to, queue = queue })
      end
      for y = 1, size[2] do
        for x = 1, size[1] do
          model[to[2] + y - 1][to[1] + x - 1] = action == 1 and step or patch[y][x]
        end
      end
    end
    assert.same(model, image:read():totable())
  end)

  it("stays right between kernels on different queues", function()
    local a, b =
      cl.image(cl.ones({ 64, 64 }, "float")), cl.image { width = 64, height = 64, order = "r" }
    local queues = { cl.queue(), cl.queue { out_of_order = true } }
    for step = 1, 10 do
      program.twice({ 64, 64, queue = queues[step % 3] }, a, b)
      a, b = b, a
    end
    assert.equal(1024 * 64 * 64, a:read():sum())
  end)

  it("has its info as fields", function()
    local image = blank("2d_array", "rgba", "half_float")
    assert.same({ 5, 3, 1, 2, 2, 8, "half", "image2d_array", "read_write", true }, {
      image.width,
      image.height,
      image.depth,
      image.layers,
      image.array_size,
      image.element_size,
      image.type,
      image.mem_type,
      image.access,
      image.flags.read_write,
    })
  end)

  it("counts against the memory limit, and is collected", function()
    local context <close> = cl.context { memory_limit = 8 << 20 }
    for _ = 1, 50 do
      context:image { width = 512, height = 256 }
    end
    refuses("out of device memory", context.image, context, { width = 1024, height = 1024 })
    collectgarbage()
    assert.equal(0, context:stats().bytes_in_use)
  end)

  it("is refused with the reason", function()
    refuses("the width of a 2d image must be from 1 to", cl.image, { width = 0, height = 1 })
    refuses("the height of a 2d image must be from 1 to", cl.image, { width = 1, height = 1 << 40 })
    refuses("a 3d image needs a height", cl.image, { width = 1, depth = 1 })
    refuses("a 2d image has no depth", cl.image, { width = 1, height = 1, depth = 1, kind = "2d" })
    refuses("option kind must be one of", cl.image, { width = 1, kind = "4d" })
    refuses("its orders for that channel type are", cl.image, { width = 1, order = "cmyk" })
    refuses("its channel types are", cl.image, { width = 1, channel_type = "double" })
    refuses("no image holds long", cl.image, cl.zeros(2, "long"))
    refuses("got shape {1, 1, 1, 5}", cl.image, cl.zeros({ 1, 1, 1, 5 }, "float"))
    local image = blank("2d", "r", "float")
    refuses("takes an array of float, got int", image.write, image, cl.zeros({ 3, 5 }, "int"))
    refuses("have shape {3, 5}, got shape {5, 3}", image.write, image, cl.zeros({ 5, 3 }, "float"))
    refuses("take 60 bytes, got 3", image.write, image, "abc")
    refuses(
      "pixels 5 to 6 are out of range",
      image.read,
      image,
      { origin = { 5, 1 }, size = { 2, 1 } }
    )
    refuses("pixels 9 to 9 are out of range", image.fill, image, 0, { origin = { 1, 9 } })
    refuses("must list 2 numbers", image.read, image, { origin = { 1 } })
    refuses("cannot copy r float pixels", image.copy, image, blank "2d")
    refuses("another context", image.write, image, cl.context():zeros({ 3, 5 }, "float"))
    image:close()
    refuses("the image is closed", image.read, image)
  end)

  it("is checked against the kernel's parameter", function()
    local image, twice = blank "2d", program.twice
    refuses(
      "argument 1 (read_only image2d_t in): expected an image2d_t, got an image3d_t",
      twice,
      1,
      blank "3d",
      image
    )
    refuses("expected an image, got a clua.array", twice, 1, cl.zeros(1), image)
    refuses(
      "the image is read_only",
      twice,
      1,
      image,
      cl.image { width = 1, height = 1, access = "read_only" }
    )
    refuses(
      "the image is write_only",
      twice,
      1,
      cl.image { width = 1, height = 1, access = "write_only" },
      image
    )
    refuses("another context", twice, 1, cl.context():image { width = 1, height = 1 }, image)
    refuses(
      "expected an array, a buffer or a table, got a clua.image",
      program.probe_2d,
      1,
      image,
      image
    )
    refuses("expected a sampler, got 0", program.sample, 1, image, 0, { 0, 0 }, { 0 })
    refuses("expected an image, got a clua.sampler", twice, 1, cl.sampler(), image)
  end)
end)

describe("a sampler", function()
  local image = cl.image { { 10, 20, 30, 40 } }

  it("filters and addresses as it says", function()
    for _, case in ipairs {
      { 20, 1.9, {} },
      { 40, 9, {} },
      { 0, 9, { addressing_mode = "clamp" } },
      { 25, 2, { filter_mode = "linear" } },
      { 30, 0.6, { normalized_coords = true } },
      { 10, 1.1, { normalized_coords = true, addressing_mode = "repeat" } },
      { 40, 1.1, { normalized_coords = true, addressing_mode = "mirrored_repeat" } },
    } do
      local out, sampler = cl.zeros(1, "float"), cl.sampler(case[3])
      program.sample(1, image, sampler, { case[2], 0.5 }, out)
      sampler:close()
      assert.equal(case[1], out[1])
    end
  end)

  it("has its settings as fields", function()
    local sampler = cl.sampler { filter_mode = "linear" }
    assert.same(
      { "linear", "clamp_to_edge", false },
      { sampler.filter_mode, sampler.addressing_mode, sampler.normalized_coords }
    )
    assert.equal("clua.sampler: linear, clamp_to_edge", tostring(sampler))
    refuses("needs normalized_coords", cl.sampler, { addressing_mode = "repeat" })
    refuses("one of nearest, linear", cl.sampler, { filter_mode = "cubic" })
  end)
end)
