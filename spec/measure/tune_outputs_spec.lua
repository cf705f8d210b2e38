-- Ways in which a wrong candidate might pass for a right one.
local cl = require "clua"
local pixels = require "clua.testing.pixels"
local support = require "spec.support"

-- The group size picks the variant, so that one program serves: 1 is right and 2 is wrong.
local SOURCE = [[
#define WRONG (get_local_size(0) == 2)
#define I ((int)get_global_id(0))
#define PAINT(name, type, at) \
    kernel void name(global int *out, write_only type image) { \
        out[I] = 1; \
        if (!WRONG || I == 0) write_imagef(image, at, (float4)1); \
    }
PAINT(paint_1d, image1d_t, I)
PAINT(paint_1d_buffer, image1d_buffer_t, I)
PAINT(paint_1d_array, image1d_array_t, (int2)(0, I))
PAINT(paint_2d, image2d_t, (int2)(0, I))
PAINT(paint_2d_array, image2d_array_t, (int4)(0, 0, I, 0))
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
PAINT(paint_3d, image3d_t, (int4)(0, 0, I, 0))
kernel void two(global int *a, global int *b) {
    a[I] = 1;
    if (!WRONG) b[I] += 2;
}
kernel void shade(write_only image2d_t image, int rows) {
    if (I < rows) write_imagef(image, (int2)(0, I), (float4)(WRONG ? 1.000001f : 1));
}
kernel void add(global const int *in, global int *out) { out[I] = in[I] + 1; }
kernel void follow(global const ulong *addresses, global int *out) {
    out[I] = 1;
    ((global int *)addresses[0])[I] += WRONG ? 1 : 2;
}
kernel void shift(global int *a, global int *b) {
    if (I > 0) return;
    int early = b[0];
    a[1] += 5;
    b[1] = WRONG ? early : b[0];
}
typedef struct { int id; float mass; } Body;
kernel void weigh(global Body *b) { b[I].mass = WRONG ? 1 : 2; }
]]

local function tune(kernel, arguments, changes)
  local folder <close> = support.folder()
  local options = {
    name = kernel,
    program = SOURCE,
    kernel = kernel,
    parameters = { group = { 1, 2 } },
    range = 2,
    arguments = arguments,
    reference = not (changes and changes.expected) and { group = 1 } or nil,
    store = folder.path .. "/tuning.json",
    progress = false,
  }
  for key, value in pairs(changes or {}) do
    options[key] = value
  end
  local problems = {}
  for _, outcome in ipairs(cl.tune(options).outcomes) do
    problems[outcome.parameters.group] = outcome.problem
  end
  return problems
end

local function refuses(culprit, ...)
  local problems = tune(...)
  assert.is_nil(problems[1])
  support.contains(problems[2] or "it passed", culprit .. " is wrong")
end

local function ints(count)
  return cl.zeros(count or 2, "int")
end

describe("cl.tune compares", function()
  local SIZES = {
    ["1d"] = { width = 2 },
    ["1d_buffer"] = { width = 2, kind = "1d_buffer" },
    ["1d_array"] = { width = 1, layers = 2 },
    ["2d"] = { width = 1, height = 2 },
    ["2d_array"] = { width = 1, height = 1, layers = 2 },
    ["3d"] = { width = 1, height = 1, depth = 2 },
  }
  for _, kind in ipairs(require("clua.check").sorted_keys(SIZES)) do
    it("a " .. kind .. " image, and leaves the user's alone", function()
      local image = cl.image(SIZES[kind]):fill(0)
      refuses("argument 2", "paint_" .. kind, { ints(), image })
      assert.equal(("\0"):rep(32), image:bytes())
    end)
  end

  it("images of several formats with an image, an array or a table", function()
    local channel_types = { "float", "unorm_int8" }
    if pcall(cl.image, { width = 1, height = 2, channel_type = "snorm_int16" }) then -- it is optional
      table.insert(channel_types, "snorm_int16")
    end
    for _, channel_type in ipairs(channel_types) do
      local image = cl.image { width = 1, height = 2, channel_type = channel_type }
      local white = image:fill(0):copy():fill(1)
      for _, wanted in ipairs { white, white:read(), white:read():totable() } do
        refuses("argument 2", "paint_2d", { ints(), image }, { expected = { { 1, 1 }, wanted } })
      end
    end
  end)

  it("packed and padded pixels channel by channel", function()
    local function channels(stored, type, order, channel_type)
      local format = { order = order, channel_type = channel_type }
      return pixels.channels(cl.array(stored, type), format):totable()
    end
    local pixel = 1 << 15 | 3 << 10 | 2 << 5 | 1
    assert.same({ { 3, 2, 1 } }, channels({ pixel }, "ushort", "rgb", "unorm_short_555"))
    assert.same({ { 1, 2, 3 } }, channels({ { 1, 2, 3, 9 } }, "uchar", "srgbx", "unorm_int8"))
  end)

  it("no image that is right before any kernel runs", function()
    support.fails(function()
      tune("paint_2d", { ints(), cl.image(SIZES["2d"]):fill(1) })
    end, "argument 2 already holds the expected pixels")
  end)

  it("an image of poison, which the reference must write, though not all of it", function()
    local image = cl.image { width = 1, height = 3 }
    assert.same({}, tune("shade", { image, 2 }))
    refuses("argument 2", "paint_2d", { ints(), image })
    support.fails(function()
      tune("shade", { image, 0 })
    end, "argument 1 already holds the expected pixels")
  end)

  it("buffers, tables and structs", function()
    local list, buffer = { 0, 0 }, cl.buffer(("\0"):rep(8))
    refuses("argument 2", "two", { ints(), list })
    refuses("argument 2", "two", { ints(), buffer })
    local wanted = cl.buffer(("=i4i4"):pack(2, 2))
    refuses("argument 2", "two", { ints(), buffer }, { expected = { { 1, 1 }, wanted } })
    assert.same({ { 0, 0 }, ("\0"):rep(8) }, { list, buffer:bytes() })
    refuses("argument 1", "weigh", { cl.zeros(2, cl.program(SOURCE):struct "Body") })
  end)

  it("the arrays that `expected` leaves out only with a reference", function()
    local arguments = { ints(), ints() }
    assert.same({}, tune("two", arguments, { expected = { { 1, 1 } } }))
    refuses("argument 2", "two", arguments, { expected = { { 1, 1 } }, reference = { group = 1 } })
  end)

  it("the images that `expected` leaves out with each other", function()
    cl.skip_unless "images"
    local arguments = { ints(), cl.image(SIZES["2d"]) }
    support.fails(function()
      tune("paint_2d", arguments, { expected = { { 1, 1 } } })
    end, "leave different values in argument 2", "group=1", "group=2")
    assert.same({}, tune("paint_2d", arguments, { expected = { { 1, 1 }, false } }))
  end)

  it("what comes of the table that a function makes for each candidate", function()
    local function input(p)
      return { p.group, p.group }
    end
    refuses("argument 2", "add", { input, ints() })
  end)

  it("views that overlap as they do in a launch", function()
    local x = cl.array({ 1, 2, 3 }, "int")
    local views = { x[{ { 1, 2 } }], x[{ { 2, 3 } }] }
    refuses("argument 2", "shift", views)
    refuses("argument 2", "shift", views, { expected = { { 1, 7 }, { 7, 7 } } })
    assert.same({ 1, 2, 3 }, x:totable())
  end)

  it("shared virtual memory that is reached through addresses", function()
    local has_svm, reached = pcall(cl.svm, 2, "int")
    if not has_svm then
      pending "the device has no shared virtual memory"
    end
    local arguments, range = { { reached.svm_address }, ints() }, { 2, svm = { reached } }
    refuses("svm entry 1", "follow", arguments, { range = range })
    local expected = { [2] = { 1, 1 }, svm = { { 2, 2 } } }
    refuses("svm entry 1", "follow", arguments, { range = range, expected = expected })
    assert.same({ 0, 0 }, reached:totable())
  end)
end)
