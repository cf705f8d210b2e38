local cl = require "clua"
local support = require "spec.support"

local SOURCE = [=[
#define I get_global_id(0)
typedef struct { int id; float2 at; } Point;
kernel void scale(float k, global const float *in, global float *out) { out[I] = k * in[I] + BIAS; }
kernel void scale4(float k, global const float4 *in, global float4 *out) { out[I] = k * in[I]; }
kernel void clobber(float k, global float *in, global float *out) { out[I] = k * in[I]; in[I] = 0; }
kernel void idle(float k, global const float *in, global float *out) {}
kernel void most_bytes(global uchar *out) { if (I > 0) out[I] = 1; }
kernel void move(global Point *points, float2 by) { points[I].at += by; }
kernel void unguarded(int n, global int *x) { x[I] = n; }
kernel void guarded(int n, global int *x) { if (I < n) x[I] = n; }
kernel void gather(global const int *table, global const uint *index, global int *out) {
    out[I] = table[index[I]];
}
kernel void record(global char *c, global ulong *u, global float *f, local int *scratch) {}
kernel void limit(global int *x) { x[I] = min(x[I], 1000); }
kernel void chain(global int *a, global int *b) { b[0] = 7; a[0] = a[1]; }
kernel void early(global int *a, global int *b) { a[0] = a[1]; b[0] = 7; }
kernel void small(uchar n, global int *x) { if (I < n) x[I] = n; }
kernel void opaque(global void *data) {}
]=]

local program = cl.program { source = SOURCE, defines = { BIAS = 0 } }

local function scale_in_lua(k, input, out)
  for i = 1, #out do
    out[i] = k * input[i]
  end
end

describe("cl.agree", function()
  local function options(out)
    return { range = 4, arguments = { 3, { 1, 2, 3, 0.1 }, out or cl.empty(4, "float") } }
  end

  local function disagree(reference, candidate, given, ...)
    local agree, report = cl.agree(reference, candidate, given)
    assert.is_false(agree)
    support.contains(report, ...)
  end

  it("compares with a Lua reference, and leaves the arguments alone", function()
    local out = cl.zeros(4, "float")
    assert.agree(scale_in_lua, program.scale, options(out))
    assert.all_equal({ 0, 0, 0, 0 }, out)
    disagree(
      function(k, input, result)
        scale_in_lua(k, input, result)
        result[2] = 7
      end,
      program.scale,
      options(),
      "argument 3 (global float* out)",
      "index 2: expected 7.0, got 6.0"
    )
  end)

  it("compares with another kernel, over another range", function()
    local given = options()
    given.reference_range = 1
    assert.agree(program.scale4, program.scale, given)
  end)

  it("compares with another build, within a tolerance", function()
    local biased, given = cl.program { source = SOURCE, defines = { BIAS = "0.01f" } }, options()
    disagree(program.scale, biased.scale, given, "4 of 4 elements differ")
    given.atol = 0.02
    assert.agree(program.scale, biased.scale, given)
  end)

  it("compares with another context, on each device", function()
    for _, device in ipairs(cl.devices()) do
      local context <close> = cl.context { device = device }
      assert.agree(
        context:program({ source = SOURCE, defines = { BIAS = 0 } }).scale,
        program.scale,
        options()
      )
    end
  end)

  it("compares inputs too", function()
    disagree(program.scale, program.clobber, options(), "argument 2 (global float* in)")
  end)

  it("does not let two that write nothing agree", function()
    cl.checked(false)
    for _, out in ipairs { cl.zeros(4, "float"), cl.empty(4, "float"), { 0, 0, 0, 0 } } do
      disagree(program.idle, program.idle, options(out), "neither side changed any buffer")
      disagree(function() end, program.idle, options(out), "neither side changed any buffer")
    end
  end)

  it("does not let two that miss the same byte agree", function()
    local given = { range = 4, arguments = { cl.empty(4, "uchar") } }
    disagree(program.most_bytes, program.most_bytes, given, "index 1", "never written")
  end)

  it("takes one array twice, views, raw buffers and structs", function()
    local x = cl.array({ 1, 2, 3, 4, 5, 6, 7, 8 }, "float")[{ { 1, -1, 2 } }]
    assert.agree(function(k, input, out)
      assert.equal(input, out)
      scale_in_lua(k, input, out)
    end, program.scale, { range = 4, arguments = { 2, x, x } })
    assert.agree(scale_in_lua, program.scale, options(cl.buffer(16)))
    assert.agree(function(points, by)
      points[1].at = { points[1].at[1] + by[1], points[1].at[2] + by[2] }
    end, program.move, { range = 1, arguments = { { { id = 1, at = { 1, 2 } } }, { 10, 20 } } })
  end)

  it("copies views and sub-buffers so that they overlap as they did", function()
    local x, api = cl.array({ 1, 2, 3, 4 }, "int"), cl.api
    local function case(a, b)
      return { range = 1, arguments = { a, b } }
    end
    disagree(
      program.chain,
      program.early,
      case(x[{ { 1, 2 } }], x[{ { 2, 3 } }]),
      "expected 7, got 2"
    )
    assert.agree(program.chain, program.early, case(x[{ { 1, 2 } }], x[{ { 3, 4 } }]))
    assert.agree(function(a, b)
      b[1] = 7
      a[1] = a[2]
    end, program.chain, case(x[{ { 2, 3 } }], x[{ { 3, 4 } }]))
    assert.all_equal({ 1, 2, 3, 4 }, x)

    local whole = cl.zeros(4096, "int")
    local region = { origin = 4096, size = 8 }
    local part =
      cl.wrap((api.clCreateSubBuffer(whole.handle, 0, api.CL_BUFFER_CREATE_TYPE_REGION, region)))
    disagree(
      program.chain,
      program.early,
      case(whole[{ { 1024, 1025 } }], part),
      "expected 7, got 0"
    )
  end)

  it("gives a Lua function tables that overlap as the views do", function()
    local copies, differential = require "clua.testing.copies", require "clua.testing.differential"
    math.randomseed(3)
    for _ = 1, 60 do
      local x, views = cl.arange(12, "int"):reshape { 3, 4 }, {}
      for index = 1, 3 do
        local from, to = math.random(4), math.random(4)
        local view =
          x[{ { math.random(3), 3 }, { from, to, (from <= to and 1 or -1) * math.random(2) } }]
        views[index] = math.random(2) == 1 and view:transpose() or view
      end
      local operands = differential.operands(nil, views)
      local arrays = copies.make(operands, x.context)
      local tables = copies.tables(operands, arrays)
      for index, view in ipairs(views) do
        local row, column = math.random(view.shape[1]), math.random(view.shape[2])
        view[row][column], arrays[index][row][column], tables[index][row][column] =
          -index, -index, -index
      end
      for index, view in ipairs(views) do
        assert.same(view:totable(), arrays[index]:totable())
        assert.same(view:totable(), copies.plain(tables[index], 2))
      end
    end
    local x = cl.zeros(2, "int")
    support.fails(function()
      cl.agree(function() end, program.chain, { range = 1, arguments = { x, x:view "float" } })
    end, "overlaps argument")
  end)

  it("refuses what it cannot run", function()
    support.fails(function()
      cl.agree("scale", program.scale, options())
    end, "the reference must be a kernel or a function")
    support.fails(function()
      cl.agree(program.scale, program.scale, { range = 1 })
    end, "needs the options range and arguments")
  end)
end)

describe("cl.for_all", function()
  local function fails(kernel, options, ...)
    local holds, report = cl.for_all(kernel, options)
    assert.is_false(holds)
    support.contains(report, ...)
    return report
  end

  it("keeps sizes within the type of whatever follows from them", function()
    local function largest_size(kernel, inputs)
      local largest = 0
      local function holds(_, before)
        largest = math.max(largest, #before.x)
      end
      assert.for_all(kernel, { group = 32, inputs = inputs, holds = holds, cases = 20 })
      return largest
    end
    local function twice(size)
      return 2 * size
    end
    assert.equal(255, largest_size(program.small))
    assert.equal(254, largest_size(program.small, { n = twice, x = { length = twice } }))
    support.fails(function()
      cl.for_all(program.small, { min_size = 256 })
    end, "(uchar n): 256 does not fit, at the smallest size")
  end)

  it("keeps given arrays overlapping", function()
    local x = cl.array({ 1, 2, 3 }, "int")
    for _, inputs in ipairs { { a = x[{ { 1, 2 } }], b = x[{ { 2, 3 } }] }, { a = x, b = x } } do
      assert.for_all(program.chain, {
        range = 1,
        cases = 1,
        inputs = inputs,
        holds = function(after)
          return after.a[1] == (inputs.a == x and 2 or 7) and after.b[1] == after.a[1]
        end,
      })
    end
  end)

  -- The inputs of every case. One item runs, so that the driver compiles once.
  local function inputs_of(kernel, options)
    local seen = {}
    options.range, options.holds = 1, function(_, before)
      seen[#seen + 1] = before
    end
    assert.for_all(kernel, options)
    return seen
  end

  it("passes a right kernel against a reference", function()
    assert.for_all(
      program.scale,
      { reference = scale_in_lua, min_size = 4, max_size = 4, atol = 1e-37 }
    )
    assert.for_all(program.guarded, { group = 4, inputs = { x = { output = true } } })
  end)

  it("makes awkward sizes and edge values from the signature", function()
    local sizes, values = {}, { c = {}, u = {}, f = {} }
    for _, case in ipairs(inputs_of(program.record, { seed = 5 })) do
      sizes[#case.c] = true
      for name, set in pairs(values) do
        for _, value in ipairs(case[name]) do
          set[tostring(value):gsub("%-nan", "nan")] = true
        end
      end
    end
    for _, size in ipairs { 1, 2, 3, 31, 33, 255, 257, 300 } do
      assert.is_true(sizes[size], size)
    end
    for name, edges in pairs {
      c = "-128 127 0 -1",
      u = "0 -1 1",
      f = "nan inf -inf -0.0 3.4028234663853e+38",
    } do
      for edge in edges:gmatch "%S+" do
        assert.is_true(values[name][edge], edge)
      end
    end
  end)

  it("repeats for a seed, and differs between seeds", function()
    local function cases(seed)
      return inputs_of(program.guarded, { seed = seed, cases = 20 })
    end
    assert.same(cases(7), cases(7))
    assert.is_not.same(cases(7), cases(8))
  end)

  it("follows the rules for each input", function()
    local rules = {
      table = function(size, random)
        return cl.full(2 * size, random(5, 6), "int")
      end,
      index = {
        min = 0,
        max = function(size)
          return 2 * size - 1
        end,
        length = 3,
      },
      out = { 9 },
    }
    for _, case in ipairs(inputs_of(program.gather, { inputs = rules })) do
      assert.same({ 3, { 9 } }, { #case.index, case.out })
      assert.is_true(math.max(table.unpack(case.index)) < #case.table)
      assert.is_true(case.table[1] == 5 or case.table[1] == 6)
    end
  end)

  it("generates structs and vectors", function()
    local finite = { points = { min = -2, max = 2 }, by = { min = 1, max = 2 } }
    local case = inputs_of(program.move, { cases = 2, inputs = finite })[2]
    assert.same({ 2, 2, 2 }, { #case.points, #case.points[2].at, #case.by })
    assert.equal("integer", math.type(case.points[2].id))
  end)

  it("finds an overrun with no reference at all", function()
    fails(
      program.unguarded,
      { group = 4, seed = 3 },
      "with seed 3",
      "size 1:",
      "wrote past the end"
    )
  end)

  it("finds an output that is not all written", function()
    fails(program.idle, { range = 1, inputs = { out = { output = true } } }, "never written")
  end)

  it("shrinks to the one value that matters", function()
    for seed = 1, 4 do
      fails(program.record, {
        seed = seed,
        min_size = 1,
        range = 1,
        inputs = { c = { min = -100, max = 100 } },
        holds = function(_, before)
          return #before.c < 5 or math.max(table.unpack(before.c)) <= 41, "too large"
        end,
      }, "Shrunk to size 5", "42", "u = ulong[5] {0, 0, 0, 0, 0}", "too large")
    end
    fails(program.limit, { range = 1, reference = function() end }, "x = int[1] {1001}")
  end)

  it("fails if no case changes anything", function()
    fails(program.idle, { range = 1, reference = program.idle, cases = 3 }, "neither side changed")
  end)

  it("takes its seed from clua test --seed", function()
    local folder <close> = support.folder {
      ["spec/a_spec.lua"] = [[it("fails", function()
        local kernel = cl.program "kernel void k(int a) {}".k
        assert.for_all(kernel, { holds = function() return false end })
      end)]],
    }
    support.contains(support.clua({ "test", "--seed=99", cwd = folder.path }).out, "with seed 99")
  end)

  it("refuses rules that cannot be followed", function()
    for message, options in pairs {
      ['"y", which is no parameter of guarded('] = { inputs = { y = 1 } },
      ["unknown option"] = { inputs = { x = { minimum = 1 } } },
      ["no int lies between min and max"] = { inputs = { x = { min = 0.2, max = 0.8 } } },
      ["cases must be a whole number from 1 up"] = { cases = 0 },
    } do
      support.fails(function()
        cl.for_all(program.guarded, options)
      end, message)
    end
    support.fails(function()
      cl.for_all(program.opaque)
    end, "argument 1 (global void* data): no value can be generated")
  end)
end)
