-- program:func: single functions, called from Lua.
local cl = require "clua"
local support = require "spec.support"

local SOURCE = [[
#line 1 "maths.cl"
typedef struct { float low, high; } Span;
static inline float lerp(float a, float b, float t) { return a + t * (b - a); }
inline float mixed(float a, float b, float t) { return a * (1 - t) + b * t; }
int divide(int a, int b, int *rest) { *rest = a - a / b * b; return a / b; }
bool within(Span span, float x, bool is_open) { return x > span.low && (is_open ? x < span.high : x <= span.high); }
Span around(float x) { Span span = { x - 1, x + 1 }; return span; }
float3 turned(const float3 v) { return v.yzx; }
float look_up(global const float *table, int i) { return table[i]; }
float trace(const float m[2][2]) { return m[0][0] + m[1][1]; }
void powers(float x, float out[3]) { for (int i = 0; i < 3; i++) out[i] = i ? x * out[i - 1] : 1; }
void bump(int *count, int by) { *count += by; }
void swap_ends(int *list, int n) { int first = list[0]; list[0] = list[n - 1]; list[n - 1] = first; }
int second(local const int *tile) { return tile[1]; }
int middle(int a, int b) { return (a + b) / 2; }
global int *next(global int *p) { return p + 1; }
typedef enum { OFF, SLOW = 5, FAST } Speed;
int code(Speed speed) { return speed; }
void scale(float4 *v, float by) { *v *= by; }
float last(const float2 *list, int n) { return list ? list[n - 1].y : -1; }
float widths(const Span spans[2][2]) { return spans[1][1].high - spans[0][0].low; }
int minus(int result, int return_value, int minus) { return result - return_value - minus; }
int early(int width) { return width; }
int total(global const int *list, int n) { int sum = 0; while (n--) sum += list[n]; return sum; }
void put(global int *to, int at, int value) { to[at] = value; }
void corners(float x, float m[2][2]) { m[0][0] = m[1][1] = x; m[0][1] = m[1][0] = 0; }
typedef struct { int step; } Walk;
int ahead(Walk walk, int step) { return walk.step * step; }
#define early(x) 99
#define width 10
]]

describe("a single function", function()
  local program = cl.program(SOURCE)

  it("gives Lua values for Lua values, also if it is static or inline", function()
    assert.equal("function", type(program:func "lerp"))
    assert.equal(2.5, program:func "lerp"(2, 4, 0.25))
    assert.equal(2.5, program:func "mixed"(2, 4, 0.25))
    assert.same({ 2, 3, 1 }, program:func "turned" { 1, 2, 3 })
    assert.same({ low = 1, high = 3 }, program:func "around"(2))
    local within = program:func "within"
    assert.same(
      { true, false },
      { within({ low = 1, high = 2 }, 2, false), (within({ low = 1, high = 2 }, 2, true)) }
    )
  end)

  it("returns each pointer that is left out, or given as a number", function()
    assert.same({ 3, 2 }, { program:func "divide"(17, 5) })
    assert.same({ 1, 3, 9 }, program:func "powers"(3))
    assert.equal(7, program:func "bump"(3, 4))
  end)

  it("takes memory for a pointer in any address space", function()
    assert.equal(30, program:func "look_up"({ 10, 20, 30 }, 2))
    assert.equal(5, program:func "trace" { { 1, 2 }, { 3, 4 } })
    assert.equal(8, program:func "second" { 7, 8 })
    local list = { 1, 2, 3 }
    program:func "swap_ends"(list, 3)
    assert.same({ 3, 2, 1 }, list)
  end)

  it("takes a vector as the one value that a pointer points to", function()
    assert.same({ 2, 4, 6, 8 }, program:func "scale"({ 1, 2, 3, 4 }, 2))
    assert.same({ { 2, 4, 6, 8 }, { 0, 0, 0, 0 } }, program:func "scale"({ 1, 2, 3, 4 }, { 2, 0 }))
  end)

  it("gives a private pointer all that a global one takes", function()
    local last = program:func "last"
    assert.equal(4, last({ 1, 2, 3, 4 }, 2))
    assert.equal(4, last({ { 1, 2 }, { 3, 4 } }, 2))
    assert.equal(4, last(cl.buffer(("ffff"):pack(1, 2, 3, 4)), 2))
    assert.equal(-1, last(cl.null, 0))
    local span = { low = 1, high = 4 }
    assert.equal(3, program:func "widths" { { span, span }, { span, span } })
  end)

  it("takes the names of enumerators", function()
    assert.equal(5, program:func "code" "SLOW")
    assert.same({ 6, 0, 5 }, program:func "code" { "FAST", "OFF", 5 })
  end)

  it("takes pointers to atomics", function()
    local take = cl.program({
      source = [[uint take(global atomic_uint *next) {
        return atomic_fetch_add_explicit(next, 1, memory_order_relaxed, memory_scope_work_group);
      }]],
      options = "-cl-std=CL3.0",
    }):func "take"
    assert.same({ 3, 4 }, { take(3) })
  end)

  it("is not misled by names that mean something else at the end of the program", function()
    assert.equal(3, program:func "early"(3))
    assert.equal(6, program:func "ahead"({ step = 2 }, 3))
    assert.equal(6, program:func "minus"(9, 2, 1))
  end)

  it("maps over arrays and lists, with broadcasting", function()
    local lerp = program:func "lerp"
    local grid = lerp(cl.array { { 0 }, { 10 } }, 20, cl.array({ 0, 0.5, 1 }, "float"))
    assert.same({ { 0, 10, 20 }, { 10, 15, 20 } }, grid:totable())
    assert.same({ 1, 2 }, lerp({ 0, 2 }, 2, 0.5))
    local quotients, rests = program:func "divide"(cl.array { 7, 8, 9 }, 3)
    assert.same({ { 2, 2, 3 }, { 1, 2, 0 } }, { quotients:totable(), rests:totable() })
    assert.same({ 30, 10 }, program:func "look_up"({ 10, 20, 30 }, cl.array { 2, 0 }):totable())
    assert.same(
      { { 2, 3, 1 }, { 5, 6, 4 } },
      program:func "turned"(cl.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "float")):totable()
    )
    assert.same({ 0 }, lerp(cl.zeros(0), 1, 1).shape)
    assert.same({}, lerp({}, 1, 1))
  end)

  it("reads images", function()
    cl.skip_unless "images"
    local red = cl.program(
      "float red(read_only image2d_t in, int x) { return read_imagef(in, (int2)(x, 0)).x; }"
    )
      :func "red"
    assert.same({ 6, 5 }, red(cl.image(cl.array({ { 5, 6 } }, "float")), { 1, 0 }))
  end)

  it("is checked like a launch", function()
    support.fails(
      function()
        program:func "look_up"({ 10, 20, 30 }, 3)
      end,
      "func_spec.lua",
      "function 'look_up' has 1 fault",
      "maths.cl:8: out-of-bounds read at index 3 of 'table'"
    )
    support.fails(function()
      program:func "swap_ends"({ 1, 2, 3 }, 4)
    end, "maths.cl:12: out-of-bounds read at index 3 of 'list'")
  end)

  it("names what is wrong with a call", function()
    local lerp = program:func "lerp"
    for message, action in pairs {
      ["function 'lerp', argument 3 (float t): it is missing"] = { lerp, 1, 2 },
      ["function 'lerp' takes at most 3 arguments (a, b, t), got 4"] = { lerp, 1, 2, 3, 4 },
      ["function 'lerp', argument 2 (float b): expected a number"] = { lerp, 1, "x", 3 },
      ["argument 1 (float3 v): expected a list of 3 numbers, got one of 2"] = {
        program:func "turned",
        { 1, 2 },
      },
      ['argument 1 (Speed speed): there is no enumerator "UP"'] = { program:func "code", "UP" },
      ["argument 1 (int* list): expected an array of int"] = {
        program:func "swap_ends",
        cl.zeros(2),
        2,
      },
      ["argument 2 (float b): shape {3} does not broadcast with {2}"] = {
        lerp,
        cl.zeros(2),
        cl.zeros(3),
        cl.zeros(1),
      },
      ["no function 'lrep'; it has: ahead, around, bump"] = { program.func, program, "lrep" },
      ["cannot call function 'next': it returns a pointer"] = { program.func, program, "next" },
    } do
      support.fails(function()
        action[1](table.unpack(action, 2))
      end, message)
    end
  end)

  it("agrees with a Lua function, or with another of its kind", function()
    local arguments = { cl.array({ 1, 2, 3 }, "float"), 8, 0.5 }
    assert.agree(program:func "mixed", program:func "lerp", { arguments = arguments })
    assert.agree(function(a, b)
      return a // b, a % b
    end, program:func "divide", { arguments = { cl.array { 7, 8, 9 }, 3 } })
    local agree, report = cl.agree(math.max, program:func "lerp", { arguments = arguments })
    assert.is_false(agree)
    support.contains(report, "result", "expected 8.0, got 4.5")
  end)

  it("agrees with a Lua function that changes a list in place", function()
    assert.agree(function(list, n)
      list[1], list[n] = list[n], list[1]
    end, program:func "swap_ends", { arguments = { { 1, 2, 3 }, 3 } })
    assert.agree(function(to, at, value)
      to[at + 1] = value
    end, program:func "put", { arguments = { { 0, 0, 0 }, { 0, 2 }, { 7, 8 } } })
  end)

  it("takes each kind of input in for_all", function()
    local small = { min = 0, max = 9 }
    local function for_all(name, inputs, reference)
      assert.for_all(program:func(name), { cases = 3, inputs = inputs, reference = reference })
    end
    for_all("bump", { count = 4, by = small }, function(_, by)
      return 4 + by
    end)
    for_all("within", { span = { low = 1, high = 5 }, x = small, is_open = false }, function(_, x)
      return x > 1 and x <= 5
    end)
    for_all("total", { list = { min = 1, max = 1 } }, function(list)
      return #list
    end)
    for_all("put", { to = { output = true }, at = 0 }, function(_, _, value)
      return value
    end)
    for_all("minus", { result = 9, return_value = 2, minus = small }, function(_, _, minus)
      return 7 - minus
    end)
    for_all("corners", {}, function(x)
      return { { x, 0 }, { 0, x } }
    end)
  end)

  it("names what is wrong with a test", function()
    for message, inputs in pairs {
      ['inputs has "m", which is no parameter of swap_ends(list, n)'] = { m = 1 },
      ["argument 2 (int n): inputs must give one value"] = { n = { 1, 2 } },
      ["argument 1 (int* list): length must be a whole number"] = { list = { length = math.abs } },
    } do
      support.fails(function()
        cl.for_all(program:func "swap_ends", { inputs = inputs })
      end, message)
    end
    local _, report = cl.for_all(program:func "powers", { reference = math.abs })
    support.contains(report, "result 1 of the Lua function must be a list of 3 for 'out', got 0.0")
  end)

  it("has properties, and a counterexample of one call", function()
    local small = { min = 1, max = 1000 }
    assert.for_all(program:func "divide", {
      inputs = { a = small, b = small },
      cases = 6,
      reference = function(a, b)
        return a // b, a % b
      end,
      holds = function(after, before)
        return after.result * before.b + after.rest == before.a
      end,
    })
    local holds, report = cl.for_all(program:func "middle", {
      inputs = { a = { min = 0 }, b = { min = 0 } },
      holds = function(after)
        return after.result >= 0
      end,
    })
    assert.is_false(holds)
    support.contains(report, "function 'middle' failed", "Shrunk to size 1")
  end)
end)

describe("a static function of several linked sources", function()
  local function linked(first, second)
    local form = "static int own(void) { return %d; } int %s(void) { return own(); }"
    local source = { form:format(first, "a"), form:format(second, "b") .. " kernel void k() {}" }
    return cl.program { link = true, source = source }
  end

  it("is called if they all have the same, and else refused", function()
    assert.equal(1, linked(1, 1):func "own"())
    support.fails(function()
      linked(1, 2):func "own"
    end, "the program has 2 of that name")
  end)
end)
