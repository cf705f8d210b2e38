local cl = require "clua"
local support = require "spec.support"
local fails = support.fails

-- A type of 8 bytes that the device has.
local WIDE = cl.supports "double" and "double" or "long"

local SOURCE = [[
typedef float single;
typedef const WIDE twice;
typedef global unsigned short *shorts;
typedef enum { OFF, ON } mode;
kernel void scalars(global WIDE *out, float k, int n, uchar c) { out[0] = k; out[1] = n; out[2] = c; }
kernel void typedefs(global single *out, single a, twice b, shorts s, mode m) { out[0] = a; out[1] = b; s[0] = m; }
kernel void vectors(global const float3 *in, global float *out, int4 v) { out[0] = in[1].x + v.w; }
kernel void fours(global int4 *v) { v[get_global_id(0)] = v[get_global_id(0)].wzyx; }
kernel void copy(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0)]; }
kernel void shift(global int *out, global const int *in, int n) { for (int i = 0; i < n; i++) out[i] = in[i]; }
kernel void both(global int *a, global int *b) { a[0] += 1; b[0] *= 10; }
kernel void ids(global int *out) {
    out[0] = get_global_offset(1); out[1] = get_local_size(0); out[2] = get_global_size(1);
}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void reverse(global int *x, local int *shared) {
    shared[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = shared[3 - get_local_id(0)];
}
kernel void nothing() {}]]
local program = cl.program { source = SOURCE, defines = { WIDE = WIDE } }

local function refuses(kernel, arguments, ...)
  fails(function()
    kernel(table.unpack(arguments))
  end, "arguments_spec.lua:", ...)
end

describe("a launch", function()
  local out = cl.zeros(3, WIDE)

  it("converts numbers to the declared types", function()
    assert.equal(0, select("#", program.scalars(1, out, 3, -4.0, 255)))
    assert.same({ 3, -4, 255 }, out:totable())
  end)

  it("refuses a number that does not fit, naming kernel, parameter and range", function()
    refuses(
      program.scalars,
      { 1, out, 0, 2.5, 0 },
      "'scalars'",
      "int n",
      "2.5",
      "-2147483648 to 2147483647"
    )
    refuses(program.scalars, { 1, out, 0, (1 << 32) + 5, 0 }, "int n", "4294967301")
    refuses(program.scalars, { 1, out, 0, 0, 300 }, "uchar c", "0 to 255")
    refuses(program.scalars, { 1, out, 1e39, 0, 0 }, "float k", "does not fit")
    refuses(program.scalars, { 1, out, "3", 0, 0 }, "float k", 'got "3"')
  end)

  it("resolves typedefs", function()
    local singles, shorts, b = { 0, 0 }, { 0 }, WIDE == "double" and 1.5 or 3
    program.typedefs(1, singles, 1.5, b, shorts, 1)
    assert.same({ { 1.5, b }, { 1 } }, { singles, shorts })
    refuses(
      program.typedefs,
      { 1, out, 0, 0, shorts, 0 },
      "expected an array of float, got an array of " .. WIDE
    )
    refuses(program.typedefs, { 1, singles, 0, 0, { -1 }, 0 }, "does not fit ushort")
  end)

  it("counts its arguments every time", function()
    program.scalars(1, out, 1, 1, 1)
    local signature = ("scalars(global %s* out, float k, int n, uchar c)"):format(WIDE)
    refuses(program.scalars, { 1, out, 1, 1 }, "4 arguments, got a range and 3", signature)
    refuses(program.scalars, { 1, out, 1, 1, 1, 1 }, signature)
    refuses(program.nothing, {}, "takes a range")
  end)

  it("takes 0 arguments, and 100", function()
    assert.is_true(program.nothing:enqueue(1).seconds >= 0)
    local names, values, total = {}, {}, { 0 }
    for index = 1, 99 do
      names[index], values[index] = "a" .. index, index
    end
    local source = "kernel void many(global int *out, int %s) { *out = %s; }"
    cl.run(
      source:format(table.concat(names, ", int "), table.concat(names, " + ")),
      1,
      total,
      table.unpack(values)
    )
    assert.same({ 4950 }, total)
  end)

  it("pads 3-vectors, and refuses flat data for them", function()
    local points, result = cl.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "float3"), { 0 }
    assert.equal(32, #points:bytes())
    program.vectors(1, points, result, { 0, 0, 0, 10 })
    assert.same({ 14 }, result)
    refuses(program.vectors, { 1, cl.zeros(12), result, { 0, 0, 0, 0 } }, "padded")
    refuses(program.vectors, { 1, { 1, 2, 3, 4, 5, 6 }, result, { 0, 0, 0, 0 } }, "padded")
    refuses(program.vectors, { 1, points, result, { 0, 0 } }, "list of 4 int")
  end)

  it("takes flat data for other vectors", function()
    local flat, list = cl.arange(8), { 1, 2, 3, 4 }
    program.fours(2, flat)
    program.fours(1, list)
    assert.same({ { 3, 2, 1, 0, 7, 6, 5, 4 }, { 4, 3, 2, 1 } }, { flat:totable(), list })
    refuses(program.fours, { 1, cl.arange(6) }, "no whole count of int4")
  end)

  it("copies back only the elements of a table that changed", function()
    local rows = { { 0.1, 0.2 }, { 0.3, 0.4 } }
    program.copy(3, { 7, 0.2, 8 }, rows)
    assert.same({ { 7, 0.2 }, { 8, 0.4 } }, rows)
    local same = { 1 }
    program.both(1, same, same)
    assert.same({ 20 }, same)
  end)

  it("refuses memory that is closed, foreign or of another type", function()
    local closed, other = cl.buffer(4), cl.context()
    closed:close()
    refuses(program.copy, { 1, closed, cl.zeros(1) }, "argument 1", "the buffer is closed")
    refuses(program.copy, { 1, other:buffer(4), cl.zeros(1) }, "another context")
    refuses(
      program.copy,
      { 1, cl.arange(1), cl.zeros(1) },
      "expected an array of float, got an array of int"
    )
    refuses(program.copy, { 1, 5, cl.zeros(1) }, "expected an array, a buffer or a table, got 5")
    refuses(program.copy, { 1, { 1, "x" }, cl.zeros(1) }, "argument 1", "element 2")
  end)

  it("passes on its range, and checks it", function()
    local ids = { 0, 0, 0 }
    program.ids({ 4, 3, group = { 2, 1 }, offset = { 0, 7 } }, ids)
    assert.same({ 7, 2, 3 }, ids)
    program.ids(0, ids)
    assert.same({ 7, 2, 3 }, ids)
    refuses(program.nothing, { { 100, group = 16 } }, "global size 100", "group size 16")
    refuses(program.nothing, { { 1 << 20, group = 1 << 20 } }, "limit")
    refuses(program.nothing, { { 4, 4, group = { 2 } } }, "2 dimensions")
    refuses(program.nothing, { { 4, groups = 2 } }, 'unknown option "groups"')
    refuses(program.nothing, { -1 }, "whole number")
  end)

  it("takes local memory, and the group that the kernel requires", function()
    local x = cl.arange(8)
    program.reverse(8, x, cl.local_memory(4))
    assert.same({ 3, 2, 1, 0, 7, 6, 5, 4 }, x:totable())
    refuses(
      program.reverse,
      { { 8, group = 8 }, x, cl.local_memory(8) },
      "requires the group {4, 1, 1}"
    )
    refuses(
      program.reverse,
      { 8, x, cl.local_memory(4, "float") },
      "local memory of int, got float"
    )
    refuses(program.reverse, { 8, x, cl.local_memory(1 << 28) }, "local")
    refuses(program.reverse, { 8, x, x }, "expected cl.local_memory")
  end)
end)

describe("a view as an argument", function()
  it("changes only its own elements", function()
    local m = cl.zeros { 3, 3 }
    program.copy(3, cl.arange(1, 4, "float")[{ { -1, 1, -1 } }], m[{ {}, 2 }])
    program.copy(1, { 9 }, m[3])
    assert.same({ { 0, 3, 0 }, { 0, 2, 0 }, { 9, 1, 0 } }, m:totable())
  end)

  it("shares memory with the same view, and with one that overlaps it", function()
    local m = cl.ones({ 2, 2 }, "int")
    program.both(1, m[{ {}, 2 }], m[{ {}, 2 }])
    assert.same({ { 1, 20 }, { 1, 1 } }, m:totable())
    local x = cl.array { 1, 2, 3, 4, 5 }
    program.shift(1, x[{ { 3, 5 } }], x[{ { 2, 4 } }], 3)
    assert.same({ 1, 2, 2, 2, 2 }, x:totable())
  end)

  it("may be a broadcast, as long as the kernel does not write to it", function()
    local sevens, x = cl.array({ 7 }):broadcast(3), cl.zeros(3, "int")
    program.shift(1, x, sevens, 3)
    program.shift(1, sevens, x, 0)
    assert.same({ 7, 7, 7 }, x:totable())
    refuses(program.shift, { 1, sevens, { 1 }, 1 }, "wrote to a broadcast view")
  end)
end)

describe("cl.run", function()
  local TWO = "kernel void a(global int *x) { *x = 1; } kernel void %s(global int *x) { *x = 2; }"

  it("picks the named kernel, the only one, or kernel_main", function()
    local x = { 0 }
    assert.is_number(cl.run(TWO:format "kernel_main", 1, x))
    assert.same({ 2 }, x)
    cl.run({ source = TWO:format "b", kernel = "a" }, 1, x)
    assert.same({ 1 }, x)
    refuses(cl.run, { TWO:format "b", 1, x }, "kernel=", "a, b")
  end)

  it("builds once in a loop, yet sees an edited file", function()
    local folder <close> = support.folder()
    local x, path = { 0 }, folder:write("k.cl", "kernel void k(global int *x) { *x += 1; }")
    cl.run(path, 1, x)
    local moved = support.counts(function()
      cl.run(path, 1, x)
    end)
    assert.equal(0, moved.builds + moved.cache_hits)
    cl.run(folder:write("k.cl", "kernel void k(global int *x) { *x *= 5; }"), 1, x)
    assert.same({ 10 }, x)
  end)
end)
