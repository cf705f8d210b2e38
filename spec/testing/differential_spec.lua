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
