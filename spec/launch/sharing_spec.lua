-- Arguments that share memory still do during a launch, or else the launch is refused.
local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"

local api, fails = cl.api, support.fails

local program = cl.program [[
kernel void both(global int *a, global int *b) { a[0] += 1; b[0] += 10; }
kernel void add(global int *out, global const int *in) { out[0] += in[0]; }
kernel void fours(global int4 *a, global int *b) { a[0] += 1; b[0] += 10; }
kernel void bytes(global void *a, int a_size, global void *b, int b_size) {
  global uchar *first = a, *second = b;
  for (int i = 0; i < a_size; i++) first[i] += 1;
  for (int i = 0; i < b_size; i++) second[i] *= 3;
}
kernel void by_address(global int *a, ulong b) { a[0] += 1; *(global int *)b += 10; }
kernel void paint(write_only image1d_buffer_t image, global int *b) {
  write_imagei(image, 0, (int4)7);
  b[0] += 10;
}]]

local function refuses(kernel, ...)
  local arguments = { ... }
  local first, second = kernel.parameters[1].declaration, kernel.parameters[2].declaration
  return fails(function()
    kernel(1, table.unpack(arguments))
  end, "sharing_spec.lua:", "overlaps", "argument 1 (" .. first, "argument 2 (" .. second)
end

local function sub_buffer(array, origin, size)
  local region = { origin = origin, size = size }
  return cl.wrap((api.clCreateSubBuffer(array.handle, 0, api.CL_BUFFER_CREATE_TYPE_REGION, region)))
end

-- A view made by random steps.
local function random_view(array)
  for _ = 1, math.random(0, 4) do
    local shape, step = array.shape, math.random(6)
    if step == 1 then
      array = array:transpose()
    elseif step == 2 and #shape < 3 then
      local divisor = math.random(4)
      local reshaped = array.size % divisor == 0 and array:reshape { divisor, -1 }
      array = reshaped and not core.placement(reshaped).read_only and reshaped or array
    elseif step == 3 then
      local fits, view = pcall(array.view, array, ({ "uchar", "ushort", "uint" })[math.random(3)])
      array = fits and view or array
    else
      local slices = {}
      for axis, length in ipairs(shape) do
        local from, to = math.random(length), math.random(length)
        slices[axis] = math.random(3) == 1 and {}
          or { from, to, math.random(3) * (from > to and -1 or 1) }
      end
      array = array[slices]
    end
  end
  return array
end

-- The positions of the view's bytes in its memory, in the order in which a kernel gets them.
local function positions_of(view)
  local strides, positions = core.placement(view).strides, { core.placement(view).first + 1 }
  local lengths = view.shape
  table.insert(lengths, core.type_info(view.type).size)
  table.insert(strides, 1)
  for axis, length in ipairs(lengths) do
    local longer, back = {}, math.min(0, (length - 1) * strides[axis])
    for _, position in ipairs(positions) do
      for index = 0, length - 1 do
        longer[#longer + 1] = position - back + index * strides[axis]
      end
    end
    positions = longer
  end
  return positions
end

local function model_sharing(a, b)
  if table.concat(a, " ") == table.concat(b, " ") then
    return "all"
  end
  local in_a = {}
  for _, position in ipairs(a) do
    in_a[position] = true
  end
  for _, position in ipairs(b) do
    if in_a[position] then
      return "some"
    end
  end
  return nil
end

describe("the test for overlap", function()
  it("agrees with comparing every byte", function()
    math.randomseed(1)
    local memory, seen = cl.empty({ 6, 4, 10 }, "uint"), {}
    for _ = 1, 1500 do
      local a, b = random_view(memory), random_view(memory)
      a = math.random(8) == 1 and a:broadcast { 2, table.unpack(a.shape) } or a
      local expected = model_sharing(positions_of(a), positions_of(b))
      assert.equal(expected, (core.sharing(a, b)))
      seen[tostring(expected)] = true
    end
    assert.same({ all = true, some = true, ["nil"] = true }, seen)
  end)

  it("does not visit the elements of large views", function()
    local x = cl.empty(1, "int"):broadcast(1 << 40) + 1 -- never computed
    local m = x:reshape { 1 << 20, 1 << 20 }
    assert.is_nil((core.sharing(x[{ { 1, -1, 4 } }], x[{ { 2, -1, 6 } }])))
    assert.equal("some", core.sharing(x[{ { 1, -1, 1000003 } }], x[{ { -1, 1, -999983 } }]))
    assert.is_nil((core.sharing(m[{ {}, { 1, 500 } }], m:transpose()[{ { 501, -1, 3 } }])))
  end)
end)

for _, mode in ipairs { "checked", "unchecked" } do
  describe("in a launch that is " .. mode, function()
    local was_checked
    before_each(function()
      was_checked = core.checked()
      cl.checked(mode == "checked")
    end)
    after_each(function()
      cl.checked(was_checked)
    end)

    it("random views get every write, unless they overlap and one has gaps", function()
      math.randomseed(#mode)
      local memory, outcomes = cl.zeros(12, "uint"), {}
      for _ = 1, 40 do
        local a, b = random_view(memory), random_view(memory)
        local in_a, in_b = positions_of(a), positions_of(b)
        local model = { memory:bytes():byte(1, -1) }
        local are_dense = core.placement(a).dense and core.placement(b).dense
        local is_refused = model_sharing(in_a, in_b) == "some" and not are_dense
        if is_refused then
          fails(function()
            program.bytes(1, a, #in_a, b, #in_b)
          end, "argument 1 (global void* a)", "argument 3 (global void* b)")
        else
          program.bytes(1, a, #in_a, b, #in_b)
          for _, position in ipairs(in_a) do
            model[position] = (model[position] + 1) % 256
          end
          for _, position in ipairs(in_b) do
            model[position] = model[position] * 3 % 256
          end
        end
        assert.same(model, { memory:bytes():byte(1, -1) })
        outcomes[is_refused] = true
      end
      assert.same({ [true] = true, [false] = true }, outcomes)
    end)

    it("a strided view cannot overlap another argument, if either can be written", function()
      local x = cl.array { 1, 2, 3, 4 }
      support.contains(refuses(program.both, x[{ { 1, -1, 2 } }], x), "not contiguous", ":copy()")
      refuses(program.add, x, x[{ { -1, 1, -1 } }])
      refuses(program.add, x, x[{ { 2, 2 } }]:broadcast(3))
      assert.same({ 1, 2, 3, 4 }, x:totable())
    end)

    it("views may interleave, or name the same elements in two ways", function()
      local x = cl.arange(8)
      local odd = x[{ { 1, -1, 2 } }]
      program.both(1, odd, x[{ { 2, -1, 2 } }])
      program.both(1, odd, odd:reshape { 2, 2 })
      program.both(1, odd, x[{ { 4, 4 } }])
      assert.same({ 13, 11, 2, 13, 4, 5, 6, 7 }, x:totable())
    end)

    it("parts of a buffer are the same memory as arrays on it", function()
      local buffer = cl.buffer(("\0"):rep(32))
      local x = buffer:view "int"
      program.both(1, buffer:sub(5, 12), x[{ { 2, 3 } }])
      program.both(1, buffer:sub(5, 8), x[{ { 2, 8 } }])
      assert.equal(22, x[2])
      refuses(program.both, buffer:sub(9, 12), x[{ { 1, -1, 2 } }])
      support.contains(refuses(program.fours, buffer:sub(5, 20), x), "multiple of 16 bytes")
    end)

    it("a view that cannot be written loses no write, nor makes another lose one", function()
      local x, y = cl.array { 1, 2 }, cl.zeros(3, "int")
      local row = x:broadcast({ 2, 2 })[1]
      program.add(1, x, row)
      assert.same({ 2, 2 }, x:totable())
      refuses(program.both, row, x)
      local copied = cl.zeros({ 2, 2 }, "int"):transpose():reshape(4)
      fails(function()
        program.both(1, copied, y[{ { 2, 3 } }])
      end, "argument 1", "the kernel wrote to this reshaped array")
      -- The sanitizer stops the launch before it has written anything.
      assert.same({ 0, cl.checked() and 0 or 10, 0 }, y:totable())
    end)

    it("OpenCL's own sub-buffers overlap as their bytes do", function()
      local whole = cl.zeros(2048, "int")
      local part = sub_buffer(whole, 4096, 64):view "int"
      program.both(1, part[{ { 2, 3 } }], whole[{ { 1026, 1030 } }])
      program.both(1, part[{ { 1, -1, 2 } }], whole[{ { 1026, -1, 2 } }])
      assert.same({ 1, 21 }, whole[{ { 1025, 1026 } }]:totable())
      refuses(program.both, part[{ { 1, -1, 2 } }], whole)
    end)

    it("an image cannot overlap the buffer that it is made on", function()
      local image =
        cl.image { width = 4, kind = "1d_buffer", order = "r", channel_type = "signed_int32" }
      local _, handle = api.clGetImageInfo(image.handle, api.CL_IMAGE_BUFFER)
      local under = cl.wrap(handle):view "int"
      refuses(program.paint, image, under)
      refuses(program.paint, image, under[{ { 2, 4, 2 } }])
      local other = cl.zeros(1, "int")
      program.paint(1, image, other)
      assert.same({ 7, 10 }, { under[1], other[1] })
    end)

    it("shared virtual memory is the same through an argument and an address", function()
      if not cl.default_context().device.svm_capabilities.coarse_grain_buffer then
        return pending "the device has no shared virtual memory"
      end
      local x = cl.svm(4, "int")
      local rest = x[{ { 2, 4 } }]
      program.by_address({ 1, svm = { x } }, rest, rest.svm_address)
      assert.same({ 0, 11, 0, 0 }, x:totable())
      fails(function()
        program.by_address({ 1, svm = { x } }, x[{ { 1, 4, 2 } }], x.svm_address)
      end, "argument 1", "option svm")
    end)

    it("shared virtual memory cannot overlap a sub-buffer of it", function()
      if not cl.default_context().device.svm_capabilities.coarse_grain_buffer then
        return pending "the device has no shared virtual memory"
      end
      local x = cl.svm(4, "int")
      refuses(program.both, x, sub_buffer(x, 0, 8))
    end)

    it("a table is the same memory as itself, and cannot have a row of another", function()
      local rows = { { 1, 2 }, { 3, 4 } }
      program.both(1, rows, rows)
      assert.same({ { 12, 2 }, { 3, 4 } }, rows)
      refuses(program.both, rows, rows[1])
      refuses(program.add, { rows[2] }, rows)
    end)
  end)
end

it("views overlap in a kernel that has a parameter of its own name", function()
  local x = cl.array { 1, 2, 3 }
  local source = "kernel void sum(global int *sum, global int *x) { sum[1] += 1; x[0] += 10; }"
  cl.program(source).sum(1, x, x[{ { 2, 3 } }])
  assert.same({ 1, 13, 3 }, x:totable())
end)

describe("a table that holds one row twice", function()
  local in_c = cl.program "kernel void second(global int *x) { x[2] += x[0]; }"
  local in_lua = cl.kernel(function(rows)
    rows[2][1] = rows[2][1] + rows[1][1]
  end)

  it("is an error if the kernel leaves different values in the two places", function()
    for _, kernel in ipairs { in_c.second, in_lua } do
      local unchanged, changed = { 0, 5 }, { 1, 5 }
      kernel(1, { unchanged, unchanged })
      assert.same({ 0, 5 }, unchanged)
      support.fails(function()
        kernel(1, { changed, changed })
      end, "the same row twice")
    end
  end)

  it("is an error for a Lua kernel that writes to a row of two arguments", function()
    local rows = { { 1 } }
    support.fails(function()
      cl.kernel(function(all, first)
        all[1][1], first[1] = 2, 3
      end)(1, rows, rows[1])
    end, "a row in common")
    assert.same({ { 1 } }, rows)
  end)
end)
