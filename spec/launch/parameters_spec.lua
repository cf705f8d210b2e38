local cl = require "clua"
local support = require "spec.support"
local fails = support.fails

describe("cl.null", function()
  local SOURCE = [[
    kernel void add(global int *out, global const int *extra, int is_forced) {
      int i = get_global_id(0);
      out[i] = 1 + (extra || is_forced ? extra[i] : 0);
    }]]
  local add = cl.program(SOURCE).add

  it("is a null pointer, also between other arguments and beside a view", function()
    local out = cl.zeros(4, "int")
    do
      local _ <close> = require("clua.launch.modes").checked_scope(false)
      add(1, out, cl.null, 0)
      assert.equal(1, out[1])
    end
    for _, extra in ipairs { cl.null, cl.full(2, 5, "int"), cl.null } do
      add(2, out[{ { 1, 3, 2 } }], extra, 0)
      assert.equal(extra == cl.null and 1 or 6, out[3])
    end
    cl.null:close()
    cl.run(add, 4, out, cl.null, 0)
    assert.same({ 1, 1, 1, 1 }, out:totable())
    fails(function()
      add(1, out, out, cl.null)
    end, "argument 3 (int is_forced)", "got a clua.null")
  end)

  it("is named by the sanitizer", function()
    fails(function()
      add(1, { 0 }, cl.null, 1)
    end, "source:3: read through the null pointer 'extra'")
    fails(function()
      add(1, cl.null, cl.null, 0)
    end, "source:3: write through the null pointer 'out'")
  end)

  it("is a plain value to the test tools and the tuner", function()
    local function reference(out, extra)
      for index = 1, #out do
        out[index] = extra == cl.null and 1 or 0
      end
    end
    assert(cl.agree(reference, add, { range = 2, arguments = { { 0, 0 }, cl.null, 0 } }))
    local inputs = { extra = cl.null, is_forced = 0 }
    assert(cl.for_all(add, { reference = reference, inputs = inputs, cases = 2 }))
    local folder <close> = support.folder()
    local store, out = folder.path .. "/tuned.json", { 0, 0 }
    cl.tune {
      name = "add",
      program = { parts = { { source = SOURCE } } },
      parameters = { group = { 1 } },
      range = 2,
      arguments = { out, cl.null, 0 },
      expected = { { 1, 1 } },
      store = store,
      seconds = 0.001,
      progress = false,
    }
    cl.tuned("add", { store = store })(2, out, cl.null, 0)
    assert.same({ 1, 1 }, out)
  end)
end)

describe("a parameter with the name of a built-in function", function()
  it("keeps that name", function()
    local k =
      cl.program("kernel void k(global int *x, int length, int step) { x[length - 1] = step; }").k
    assert.equal("k(global int* x, int length, int step)", k.signature)
    assert.for_all(k, {
      range = 1,
      cases = 3,
      inputs = { step = 4 },
      holds = function(after)
        return after.x[#after.x] == 4
      end,
    })
  end)
end)

describe("a pointer to 3-vectors", function()
  local program = cl.program [[
    kernel void sum(global const float3 *v, global float *out) {
      float3 first = v[0], second;
      if (first.x > 0) second = first;
      float3 both = first + second;
      *out = both.x + both.y + both.z;
    }]]

  it("is read in checked mode, which sees what was never written", function()
    local out = { 0 }
    program.sum(1, { { 1, 2, 3 } }, out)
    assert.same({ 12 }, out)
    fails(function()
      program.sum(1, { { -1, 2, 3 } }, out)
    end, "never-written", "'second'")
  end)
end)

describe("atomic parameters", function()
  it("take the type that they hold", function()
    local program = cl.program {
      options = "-cl-std=CL3.0",
      source = [[
        typedef atomic_uint counter;
        typedef struct { atomic_int hits; } Tally;
        kernel void count(global atomic_int *a, volatile global counter *b, global atomic_float *c,
                          global atomic_flag *d, global Tally *t, local atomic_int *scratch) {
          atomic_fetch_add_explicit(a, 1, memory_order_relaxed, memory_scope_work_group);
          atomic_fetch_add_explicit(&t->hits, 2, memory_order_relaxed, memory_scope_work_group);
        }
        #if defined cl_khr_int64_base_atomics && defined cl_khr_int64_extended_atomics
        kernel void wide(global atomic_long *a, global atomic_ulong *b) {}
        #endif]],
    }
    local total, tallies, scratch = cl.zeros(1, "int"), { { hits = 1 } }, cl.local_memory(1)
    program.count({ 4, group = 4 }, total, cl.zeros(1, "uint"), { 0.5 }, { 0 }, tallies, scratch)
    assert.same({ 4, 9 }, { total[1], tallies[1].hits })
    fails(function()
      program.count(1, cl.zeros(1, "float"), { 0 }, { 0 }, { 0 }, tallies, scratch)
    end, "argument 1", "expected an array of int, got an array of float")
    if program:kernels()[2] then
      local parameters = program.wide.parameters
      assert.same({ "long", "ulong" }, { parameters[1].type, parameters[2].type })
    end
  end)
end)

describe("bools and enums", function()
  local program = cl.program [[
    #define MODES COPY, DOUBLE = 5, NEXT
    typedef enum { MODES } Mode;
    enum Sign { MINUS = -1, PLUS = 1 };
    enum Bits { TOP = 0x80000000 };
    kernel void pick(Mode mode, enum Sign sign, global Mode *modes, global bool *flags) {
      int i = get_global_id(0);
      flags[i] = modes[i] == mode && sign == MINUS;
      if (flags[i]) modes[i] = NEXT;
    }]]

  it("take names, numbers and arrays", function()
    local modes, flags = { "COPY", "DOUBLE", 5 }, { true, false, false }
    program.pick(3, "DOUBLE", "MINUS", modes, flags)
    assert.same({ { "COPY", 6, 6 }, { false, true, true } }, { modes, flags })
    for _, type in ipairs { "int", "uint" } do
      local found = cl.zeros(2, "bool")
      program.pick(2, 5, -1, cl.array({ 5, 0 }, type), found)
      assert.same({ true, false }, found:totable())
    end
    assert.same({ COPY = 0, DOUBLE = 5, NEXT = 6 }, program:enum "Mode")
    assert.same({ TOP = 0x80000000 }, program:enum "Bits")
  end)

  it("keep to their enumerators in for_all, and reach Lua as numbers", function()
    local function reference(mode, sign, modes, flags)
      for index = 1, #flags do
        flags[index] = modes[index] == mode and sign == -1
        modes[index] = flags[index] and 6 or modes[index]
      end
    end
    local seen = {}
    assert.for_all(program.pick, {
      cases = 6,
      inputs = { mode = "DOUBLE" },
      reference = reference,
      holds = function(_, before)
        for _, mode in ipairs(before.modes) do
          seen[mode] = true
        end
        return before.mode == 5 and math.abs(before.sign) == 1
      end,
    })
    assert.same({ [0] = true, [5] = true, [6] = true }, seen)
    local arguments = { "DOUBLE", "MINUS", { "DOUBLE" }, { false } }
    assert.agree(reference, program.pick, { range = 1, arguments = arguments })
    local _, report = cl.for_all(program.pick, {
      holds = function(_, before)
        return before.mode == 0
      end,
    })
    support.contains(report, "mode = 5\n")
  end)

  it("refuse other names", function()
    fails(function()
      program.pick(1, "PLUS", 1, { 0 }, { true })
    end, "argument 1 (Mode mode)", 'no enumerator "PLUS"; there are: COPY, DOUBLE, NEXT')
    fails(function()
      program:enum "Colour"
    end, "enumerators of Colour: the program has no such enum")
  end)
end)

describe("the test tools", function()
  local program = cl.program [[
    typedef union { float f; uint bits; } Word;
    typedef struct { int low, high; } Span;
    kernel void width(Span span, global Word *out) { out[get_global_id(0)].f = span.high - span.low; }]]
  local function width(span, out)
    for index = 1, #out do
      out[index] = { f = span.high - span.low }
    end
  end

  it("take a struct as an input, and give Lua its missing fields", function()
    local span = { high = 3, partial = true }
    assert.for_all(program.width, { cases = 2, inputs = { span = span }, reference = width })
    assert.agree(width, program.width, { range = 1, arguments = { span, { { f = 0 } } } })
  end)

  it("compare a union by the member that a table gives", function()
    local words = cl.array({ { f = 1 } }, program:struct "Word")
    assert.all_close({ { f = 1.000001 } }, words)
    assert.all_equal(words, { { bits = 0x3F800000 } })
    support.contains(
      select(2, cl.allclose({ { f = 2 } }, words)),
      "field f",
      "expected 2.0, got 1.0"
    )
    support.contains(select(2, cl.allclose({ { g = 1 } }, words)), "fields differ")
  end)
end)

describe("unions and partial structs", function()
  local DESCRIPTION = {
    headers = { ["fields.h"] = "int id;\n#if 1\nfloat weights[2];\n#else\nchar gone;\n#endif" },
    source = [[
      typedef union { float f; int i; uchar bytes[4]; } Word;
      typedef struct { int low, high; } Span;
      typedef struct Item {
        #include "fields.h"
        Span span;
        union { int whole; float real; };
      } Item;
      kernel void bits(Word word, global Word *out) { out[get_global_id(0)].i = word.i; }
      kernel void sum(Item item, global Item *out) {
        out->weights[1] = item.id + item.span.low + item.span.high + item.real;
      }]],
  }
  local program = cl.program(DESCRIPTION)

  it("write a union by one member, and read all", function()
    local out = { { i = 0 } }
    program.bits(1, { f = 1 }, out)
    assert.same({ { f = 1, i = 0x3f800000, bytes = { 0, 0, 0x80, 0x3f } } }, out)
    local words = cl.array({ { i = 0x7f800001 }, { i = 0 } }, program:struct "Word")
    words[2] = words[1] -- as a float it is a signalling NaN, which Lua cannot hold
    assert.equal(0x7f800001, words[2].i)
    assert(cl.for_all(program.bits, { cases = 2 }))
  end)

  it("refuse a union with no member, or members that disagree", function()
    for value, cause in pairs {
      [{}] = "give it or another member of its union",
      [{ f = 1, i = 1 }] = "disagrees with another member of its union",
    } do
      fails(function()
        program.bits(1, value, { { i = 0 } })
      end, "argument 1 (Word word)", cause)
    end
  end)

  it("find hidden and anonymous fields", function()
    local item = { id = 1, weights = { 0, 0 }, span = { low = 2, high = 3 }, real = 0.5 }
    program.sum(1, item, { item })
    assert.same({ 0, 6.5 }, item.weights)
    assert.same(program:struct("Item").fields, program:struct("struct Item").fields)
    fails(function()
      program:struct "Nothing"
    end, "fields of Nothing", "no such struct or union")
  end)

  it("fill with zeros only when asked", function()
    local out = { { partial = true } }
    program.sum(1, { id = 1, span = { high = 3 }, partial = true }, out)
    assert.same({ 0, 4 }, out[1].weights)
    fails(function()
      program.sum(1, { id = 1 }, out)
    end, "field weights of Item is missing", "partial = true")

    local lenient = cl.program(DESCRIPTION)
    local items = cl.array({ {}, { id = 2 } }, lenient:struct("Item", { partial = true }))
    lenient.sum(1, { real = 2 }, items)
    assert.same({ 2, 2, 0 }, { items[1].weights[2], items[2].id, items[2].span.low })
    local Span = lenient:struct("Span", { "low", "high" }, { partial = true })
    assert.same({ low = 0, high = 1 }, cl.array({ { high = 1 } }, Span)[1])
    fails(function()
      lenient.sum(1, { reel = 2 }, items)
    end, 'Item has no field "reel"')
    fails(function()
      lenient:struct("Item", { partiel = true })
    end, 'unknown option "partiel"')
  end)
end)
