-- Images in assertions, snapshots, cl.agree and cl.for_all.
local cl = require "clua"
local core = require "clua.core"
local refuses = require "spec.support.refuses"
local support = require "spec.support"

local SOURCE = [[
#define AT (int2)(get_global_id(0), get_global_id(1))
#define OUTSIDE (AT.x >= width || AT.y >= h)
kernel void halve(read_only image2d_t in, sampler_t sampler, write_only image2d_t out,
                  int width, int h, int skipped_row) {
    if (OUTSIDE || AT.y == skipped_row) return;
    write_imagef(out, AT, read_imagef(in, sampler, AT) / 2);
}
kernel void flatten(read_only image3d_t in, global uint *out, int w, int height, int depth, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < w && y < height && z < depth)
        out[(z * height + y) * w + x] = read_imageui(in, (int4)(x, y, z, 0)).x + n;
}
]]

local function grey(rows, channel_type)
  return cl.image(rows, { channel_type = channel_type })
end

local function report_of(passed, report)
  assert.is_false(passed)
  return report
end

describe("images in tests", function()
  local program, folder, old_folder

  local function pictures()
    return core.list_directory(folder.path) or {}
  end

  local function picture_in(report)
    return cl.load_png((assert(report:match "drawn in (%S+)", report))):totable()
  end

  setup(function()
    program, old_folder = cl.program(SOURCE), os.getenv "CLUA_DIFFERENCES_DIR"
  end)

  before_each(function()
    folder = support.folder()
    core.set_environment("CLUA_DIFFERENCES_DIR", folder.path)
  end)

  after_each(function()
    core.set_environment("CLUA_DIFFERENCES_DIR", old_folder or "clua-differences")
    folder:close()
  end)

  describe("all_close", function()
    it("takes an image, an array, a table, a pixel or a number, on either side", function()
      local image = cl.image({ width = 2, height = 1 }):fill(0.5)
      local vectors = image:read():view("float4"):reshape { 1, 2 }
      local pixel = { 0.5, 0.5, 0.5, 0.5 }
      for _, same in ipairs { image:copy(), image:read(), vectors, { { pixel, pixel } }, pixel, 0.5 } do
        assert.all_equal(same, image)
        assert.all_close(image, same)
        assert.is_not.all_equal(same, image:copy():fill(1))
      end
      assert.same({}, pictures())
    end)

    it("compares normalised formats in stored steps", function()
      local image = grey({ { 0, 255 } }, "unorm_int8")
      assert.all_equal({ { 0, 255 } }, image)
      assert.is_not.all_close({ { 1, 254 } }, image)
      assert.all_close({ { 1, 254 } }, image, { atol = 1 })
    end)

    it("refuses other formats and sizes, with no picture", function()
      local image = grey { { 0, 1 } }
      assert.all_equal(grey({ { 0, 1 } }, "half_float"), image)
      local other = grey({ { 0, 1 } }, "unorm_int8")
      support.contains(report_of(cl.allclose(other, image)), "formats differ", "r unorm_int8")
      support.contains(report_of(cl.allclose(grey { { 0 }, { 1 } }, image)), "shapes differ")
      assert.same({}, pictures())
    end)

    it("names the pixel and the channel, and draws the difference", function()
      local expected = cl.image({ width = 2, height = 2 }):fill(0)
      local actual = cl.image { width = 2, height = 2 }
      actual:fill(0, { size = { 2, 1 } }):fill({ 0, 4 }, { origin = { 2, 1 }, size = { 1, 1 } })
      actual:fill({ 2 }, { origin = { 1, 2 }, size = { 1, 1 } })
      local report = report_of(cl.allclose(expected, actual))
      support.contains(
        report,
        "(2d, 2 x 2, rgba float)",
        "pixel {2, 1}, channel g: expected 0.0, got 4.0"
      )
      assert.same(
        { { { 0, 0, 0 }, { 255, 254, 0 } }, { { 255, 127, 0 }, { 0, 128, 255 } } },
        picture_in(report)
      )
    end)

    it("draws slices one below the other", function()
      local volume = cl.image({ { { 0, 0 } }, { { 0, 1 } } }, { kind = "3d" })
      local report = report_of(cl.allclose(0, volume))
      support.contains(report, "pixel {2, 1, 2}: expected")
      assert.same({ { 0, 0, 0 }, { 255, 254, 0 } }, picture_in(report)[2])
    end)

    it("keeps the report if the picture cannot be written, or is not wanted", function()
      core.set_environment("CLUA_DIFFERENCES_DIR", folder:write("file", "") .. "/below")
      support.contains(report_of(cl.allclose(0, grey { { 1 } })), "got 1.0", "could not be drawn")
      core.set_environment("CLUA_DIFFERENCES_DIR", "")
      assert.matches("got 1.0$", report_of(cl.allclose(0, grey { { 1 } })))
    end)

    it("tells pixels that were never written, in every format of the device", function()
      local formats = cl.image_formats()
      assert.is_true(#formats > 0)
      for _, format in ipairs(formats) do
        local image = cl.image {
          width = 4,
          height = 1,
          order = format.order,
          channel_type = format.channel_type,
        }
        support.contains(report_of(cl.allclose(image, image)), "were never written")
        image:write(("\0"):rep(#image:bytes()))
        assert.all_equal(0, image)
      end
    end)
  end)

  it("a snapshot holds an image, and has its difference beside it", function()
    local path, image = folder.path .. "/ramp.npy", grey { { 0, 1 } }
    local old = os.getenv "CLUA_UPDATE_SNAPSHOTS"
    finally(function()
      core.set_environment("CLUA_UPDATE_SNAPSHOTS", old or "")
    end)
    core.set_environment("CLUA_UPDATE_SNAPSHOTS", "1")
    assert.matches_snapshot(path, grey { { 5, 5 } })
    assert.matches_snapshot(path, image)
    support.fails(function()
      assert.matches_snapshot(path, cl.image { width = 2, height = 1, order = "r" })
    end, "was not updated", "never written")
    core.set_environment("CLUA_UPDATE_SNAPSHOTS", "")
    assert.matches_snapshot(path, image)
    assert.is_not.matches_snapshot(path, grey { { 0, 2 } })
    assert.same({ "ramp.npy" }, pictures())
    local report = support.fails(function()
      assert.matches_snapshot(path, grey { { 0, 2 } })
    end, "pixel {2, 1}", folder.path .. "/ramp.diff.png")
    assert.same({ { { 0, 0, 0 }, { 255, 254, 0 } } }, picture_in(tostring(report)))
  end)

  local function halve(source, _, out, width, height)
    for y = 1, height do
      for x = 1, width do
        out[y][x] = source[y][x] / 2
      end
    end
  end

  describe("agree", function()
    local function case(skipped_row, channel_type)
      local source = grey({ { 2, 4, 6 }, { 8, 10, 12 } }, channel_type)
      local out = cl.image { width = 3, height = 2, order = "r", channel_type = channel_type }
      local arguments = { source, cl.sampler(), out, 3, 2, skipped_row }
      return { range = { 4, 4, group = { 4, 4 } }, arguments = arguments }
    end

    it("gives a Lua function the pixels, and leaves the images alone", function()
      local whole = case(-1)
      local before = whole.arguments[3]:bytes()
      assert.agree(halve, program.halve, whole)
      assert.equal(before, whole.arguments[3]:bytes())
      assert.is_not.agree(halve, program.halve, case(1))
      assert.same({}, pictures())
      local report = report_of(cl.agree(halve, program.halve, case(1)))
      support.contains(
        report,
        "argument 3 (write_only image2d_t out)",
        "pixel {1, 2}",
        "never written"
      )
      assert.same({ 0, 128, 255 }, picture_in(report)[2][1])
    end)

    it("takes images and samplers to another context", function()
      local context <close> = cl.context { device = program.context.device }
      assert.agree(program.halve, context:program(SOURCE).halve, case(-1))
    end)

    it("finds bytes that neither side writes", function()
      local report = report_of(cl.agree(program.halve, program.halve, case(1, "unorm_int8")))
      support.contains(report, "3 of 6 elements differ", "never written")
    end)

    it("lets the sanitizer see an input that was never written", function()
      local unfilled = case(-1, "unorm_int8")
      unfilled.arguments[1] = unfilled.arguments[3]
      unfilled.arguments[3] = grey({ { 0, 0, 0 }, { 0, 0, 0 } }, "unorm_int8")
      support.fails(function()
        cl.agree(program.halve, program.halve, unfilled)
      end, "read of never-written memory")
    end)
  end)

  describe("for_all", function()
    local function options(inputs, others)
      inputs.skipped_row = inputs.skipped_row or -1
      local all = { inputs = inputs, group = { 4, 4 }, cases = 8, seed = 1 }
      for name, value in pairs(others or {}) do
        all[name] = value
      end
      return all
    end

    it("makes images, a sampler, the sides and the range from the signature", function()
      local shapes = {}
      local function holds(after, before)
        assert.same({ before.h, before.width, 4 }, cl.array(after.out).shape)
        assert.equal("nearest", before.sampler.filter_mode)
        assert.are_not.equal(before.width, before.h)
        shapes[before.width > before.h and "wide" or "tall"] = true
      end
      assert.for_all(program.halve, options({}, { holds = holds }))
      assert.same({ wide = true, tall = true }, shapes)
    end)

    it("follows rules, and agrees with a reference", function()
      local inputs = { ["in"] = { order = "r", min = 1, max = 2 }, out = { order = "r" } }
      assert.for_all(program.halve, options(inputs, { reference = halve }))
    end)

    it("takes its sides from a given image", function()
      local inputs = { ["in"] = grey { { 2, 4, 6 } }, out = { order = "r" } }
      local function holds(after)
        return cl.allclose({ { 1, 2, 3 } }, after.out)
      end
      assert.for_all(program.halve, options(inputs, { holds = holds, cases = 2 }))
    end)

    it("gives a pointer an element for each pixel, in three dimensions", function()
      assert.for_all(program.flatten, {
        inputs = {
          ["in"] = { order = "r", channel_type = "unsigned_int8" },
          out = { output = true },
        },
        group = { 2, 2 },
        cases = 5,
        holds = function(after, before)
          assert.equal(before.w * before.height * before.depth, before.n)
          return after.out[before.n]
            == before["in"][before.depth][before.height][before.w] + before.n
        end,
      })
    end)

    it("shrinks every side and the pixels, and draws only the last case", function()
      local inputs = { ["in"] = { order = "r" }, out = { order = "r" }, skipped_row = 2 }
      assert.is_not.for_all(program.halve, options(inputs))
      assert.same({}, pictures())
      local report = report_of(cl.for_all(program.halve, options(inputs)))
      support.contains(
        report,
        "Shrunk to size 1 x 3",
        "in = image (2d, 1 x 3, r float)\n    {{0.0},",
        "out = image (2d, 1 x 3, r float) (output)",
        "pixel {1, 3}",
        "never written"
      )
      assert.equal(1, #pictures())
    end)

    it("finds one byte that was never written, unless the image is no output", function()
      local out = { order = "r", channel_type = "unorm_int8" }
      local all = options({ out = out, skipped_row = 0 }, { max_size = 1, cases = 1 })
      support.contains(report_of(cl.for_all(program.halve, all)), "never written", "pixel {1, 1}")
      out.output = false
      assert.for_all(program.halve, all)
    end)

    it("refuses bad rules by the parameter's name", function()
      local function refuses_rule(expected, inputs, others)
        refuses(expected, cl.for_all, program.halve, options(inputs, others))
      end
      refuses_rule('image2d_t out): unknown option "length"', { out = { length = 1 } })
      refuses_rule("image2d_t in): a value in inputs must be an image", { ["in"] = { 1 } })
      refuses_rule("image2d_t out): a 2d image has no depth", { out = { depth = 2 } })
      refuses_rule("image2d_t out): option kind must be", { out = { kind = "4d" } })
      refuses_rule("image2d_t out): " .. program.context.device.name, { out = { order = "grb" } })
      refuses_rule("image2d_t in): no float lies", { ["in"] = { min = 2, max = 1 } })
      refuses_rule("sampler_t sampler): ", { sampler = { filter_mode = "cubic" } })
      refuses_rule("option group has 3 axes", {}, { group = { 1, 1, 1 } })
      refuses_rule("option group must be a whole number", {}, { group = { 4, 0 } })
    end)
  end)
end)
