local cl = require "clua"
local private = require "clua.program.private"
local sources = require "clua.program.sources"
local support = require "spec.support"
local survey = require "clua.program.survey"

local function estimate(description)
  local gathered = sources.gather(description, "single")
  return private.estimate(cl.default_context(), gathered, { k = true }).k
end

-- Scalars and parameters count too, so an estimate may be a little over.
local function assert_about(bytes, description)
  local estimated = estimate(description)
  local message = ("estimated %d, not %d: %s"):format(estimated, bytes, description.source)
  assert(estimated >= bytes and estimated <= bytes + 200, message)
end

local function kernel(body, before)
  return ("%s\nkernel void k(global int *out) { %s }"):format(before or "", body)
end

describe("the estimate of private memory", function()
  it("counts every kind of declaration, and builds nothing", function()
    local moved = support.counts(function()
      for _, case in ipairs {
        { 4096, "int t[1024];" },
        { 4096, "private int i = 0, t[32][32], *p;" },
        { 4096, "for (;;) { if (*out) { volatile unsigned short int t[0x800]; } }" },
        { 4096, "float3 t[256];" },
        { 4096, "local int *t[512];" },
        { 4096, "int (t)[1024], (*p)[9999];" },
        { 4096, "int t[N * N];", "#define M 16\n#define N (M << 1)" },
        { 4096, "ARRAY(int, 10);", "#define ARRAY(T, n) T t_##n[1 << n]" },
        { 4096, "int t[C];", "enum { A = 1022, B, C };" },
        { 4096, "const int n = 2 * N; int t[n];", "constant int N = 512;" },
        { 4096, "row t[4];", "typedef float real; typedef real row[256];" },
        { 4096, "S s;", "typedef struct S S; struct S { char c; long t[511]; };" },
        { 4096, "union { int a[1024]; char b[4096]; } u;" },
        { 4096, "struct { struct { int a[4]; } in[16]; } s[16];" },
        { 4096, "char t[sizeof(S) * sizeof *out];", "typedef struct { int4 a[64]; } S;" },
        { 4096, "int t[sizeof T / sizeof T[0]];", "constant long T[1024] = { 1 };" },
        { 4096, "char t[sizeof(((S *)0)->a)];", "typedef struct { int a[1024], b[9]; } S;" },
        { 4096, "global float *p = 0; __typeof__(*p + 1) t[1024];" },
        { 4096, "int t[] = { 1, [1022] = 2, 3 };" },
        { 4096, "int *p = (int[1024]){ 0 };" },
        { 4096, "__typeof__(*out + 1) t[(int)(1.5 * 683)];" },
        { 4096, "int t[vec_step(int3) > 3 ? ~0u >> 22 : 1], u;" },
        { 4096, "V t[32];", "typedef struct __attribute__((aligned(128))) { int a; } V;" },
        { 4096, '_Pragma("unroll") for (;;) { here: ; atomic_long t[512]; }' },
        {
          4096,
          "int t[N];",
          "#define N 8\n#if N > 4 && !defined OFF\n#undef N\n#define N 1024\n#endif",
        },
        { 0, "local int t[1024]; constant int c[2000] = { 0 }; L u;", "typedef local int L[999];" },
        { 0, "/* int t[1024]; */ out[1024] = *out * out[4096] + sizeof(int[1024]);" },
        { 0, "\n#if 0\nint t[1024];\n#endif\n" },
        { 0, "", "void unused(void) { int t[1024]; } kernel void other() { unused(); }" },
        { 0, "f(0);", "void f(int t[1024]) {}" },
        {
          4096,
          "int x = 1 + f();",
          "int g(void); int f(void) { return g(); } int g(void) { int t[1024]; }",
        },
        { 8192, "f(); f();", "static inline void f(void) { int t[1024]; }" },
        { 8192, "S s; f(s);", "typedef struct { int t[1024]; } S; void f(S s) {}" },
        {
          64,
          "real t[8];",
          "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif",
        },
        {
          64,
          "REAL t[8];",
          "#ifdef cl_khr_fp64\n#define REAL double\n#else\n#define REAL float\n#endif",
        },
      } do
        assert_about(case[1], { source = kernel(case[2], case[3]) })
      end
    end)
    assert.equal(0, moved.builds)
  end)

  it("follows options, defines, headers, precision and links", function()
    local source = kernel("vfloat t[N];", "#ifndef N\n#define N 1\n#endif")
    assert_about(4096, { source = source, options = "-D N=1024" })
    assert_about(0, { source = source, options = "-DN=1024 -UN" })
    assert_about(8192, { source = source, defines = { N = 1024 }, precision = "double" })
    assert_about(4096, {
      source = "#include NAME\n#include NAME\n" .. source,
      defines = { NAME = '"n.h"' },
      headers = { ["n.h"] = "#pragma once\n#ifdef N\n#undef N\n#else\n#define N 1024\n#endif" },
    })
    assert_about(4096, {
      link = true,
      source = {
        "static void f(void) { int t[9999]; } static void g(void) { int t[9999]; }",
        kernel("f(); g();", "static void f(void) {} void g(void);"),
        "void g(void) { int t[1024]; }",
      },
    })
  end)

  it("asks the compiler about its own macros where that matters", function()
    local choice = [[
      #ifdef __no_such_compiler__
      #define N 1000000
      #elif __OPENCL_VERSION__ >= 100
      #define N (128 * CHAR_BIT)
      #else
      #define N 1
      #endif]]
    assert_about(4096, { source = kernel("int t[N];", choice) })
  end)

  it("ends, whatever is made of a source", function()
    math.randomseed(13)
    local pieces = {}
    for piece in
      ([[
      typedef struct S { int a [ 4 ] , * b ; } T ; enum { A = 1 << 3 , B } ; union const local
      void f ( T t ) { char c [ sizeof ( T ) / A ? 1.5f : - 'a' ] = { [ 1 ... 2 ] = "s" } ; k ( ) ; }
      __attribute__ ( ( aligned ( 0 ) , vector_size ( 8 ) ) ) __typeof__ ( t . a ) -> % ~ M M( @
      `#if `#ifdef__X `#else `#elif `#endif `#define_M `#define_M(x) `#undef_M ` defined
    ]]):gmatch "%S+"
    do
      pieces[#pieces + 1] = piece:find "^`" and piece:gsub("_", " ", 1):gsub("`", "\n") or piece
    end
    for _ = 1, 500 do
      local words, at = {}, 1
      for index = 1, math.random(120) do
        at = math.random(5) == 1 and math.random(#pieces) or at % #pieces + 1
        words[index] = pieces[at]
      end
      local text = table.concat(words, " ")
      local gathered = { units = { text }, headers = {}, header_names = {}, options = "" }
      local has_ended, problem = pcall(survey.read, gathered, {})
      assert(has_ended, ("%s in: %s"):format(problem, text))
    end
  end)

  it("gives the sizes that the compiler gives, for random types and expressions", function()
    math.randomseed(13)
    local function pick(list)
      return list[math.random(#list)]
    end
    local types = { "char", "ushort", "int", "long", "float3", "uchar2", "short8", "global int *" }
    local function expression(depth)
      if depth == 0 then
        return pick { "3", "010", "0x1Fu", "-7", "5L", "'a'", "E", "sizeof(" .. pick(types) .. ")" }
      end
      local form = pick {
        "%s + %s * 3",
        "(%s - %s)",
        "(%s ^ %s) / 3",
        "(%s | %s) %% 7",
        "((%s & 15) << 2 >> 1 == %s)",
        "(%s < %s ? 2 : -9)",
        "((char)~%s && !%s || 0)",
        "(uchar)(%s) - (short)(%s)",
      }
      return form:format(expression(depth - 1), expression(depth - 1))
    end
    local lines, stores = { "enum { D = 4, E };" }, {}
    for index = 1, 100 do
      local form = "typedef %s { %s a; %s b[1 + ((%s) & 3)]; char c[1 + ((%s) & 255)]; } T%d;"
      local keyword = pick { "struct", "struct", "union" }
      lines[index + 1] =
        form:format(keyword, pick(types), pick(types), expression(1), expression(3), index)
      stores[index] = ("out[%d] = sizeof(T%d);"):format(index - 1, index)
      types[8 + math.min(index, 5)] = index <= 5 and "T" .. index or "T5"
    end
    local description =
      { source = kernel(table.concat(stores), table.concat(lines, "\n")), options = "-w" }
    local expected = cl.zeros(100, "int")
    cl.program(description).k(1, expected)
    local scope = survey.of(sources.gather(description, "single")).units[1].scope
    for index = 1, 100 do
      assert.equal(expected[index], scope["T" .. index].type.size, lines[index + 1])
    end
  end)
end)
