local cl = require "clua"
local support = require "spec.support"
local fails = support.fails

describe("structs", function()
  local program = cl.program [[
    typedef float scalar;
    typedef struct { int id; float2 position; } Particle;
    struct Body { Particle core; /* int gone; */ scalar mass, weights[2][2]; char tag; };
    typedef struct __attribute__((packed)) { char a; int b; } Packed;
    #define FIELDS short low; short high;
    typedef struct { FIELDS } Hidden;
    kernel void move(global Particle *p, Particle by) { p[get_global_id(0)].position += by.position; }
    kernel void weigh(global struct Body *b) { b->mass = b->weights[1][0] + b->core.id; }
    kernel void unhide(Hidden h, global int *out) { out[0] = h.high; }]]
  local Particle = program:struct("Particle", { "id", "position" })

  it("take their layout from the device", function()
    assert.equal(16, Particle.size)
    assert.same({
      { name = "id", type = "int", offset = 0 },
      { name = "position", type = "float2", offset = 8 },
    }, Particle.fields)
    assert.equal(Particle, program:struct "Particle")
    assert.equal(Particle, program:struct("Particle", { position = "float2", id = "int" }))
    local Packed = program:struct "Packed"
    assert.equal("\1\2\0\0\0", cl.array({ { a = 1, b = 2 } }, Packed):bytes())
    assert.same(
      { { a = 1, b = 2 }, { a = 1, b = 2 } },
      cl.full(2, { a = 1, b = 2 }, Packed):totable()
    )
  end)

  it("go in arrays, views and values", function()
    local particles = cl.tabulate(3, Particle, function(i)
      return { id = i, position = { i, 0 } }
    end)
    program.move(2, particles[{ { 1, 3, 2 } }], { id = 0, position = { 0.5, 1 } })
    assert.same({
      { id = 1, position = { 1.5, 1 } },
      { id = 2, position = { 2, 0 } },
      { id = 3, position = { 3.5, 1 } },
    }, particles:totable())
    support.contains(tostring(particles), "Particle[3] {{id = 1, position = {1.5, 1.0}}")
  end)

  it("nest, and update a table in place", function()
    local body =
      { core = { id = 2, position = { 0.1, 0 } }, mass = 0, weights = { 1, 2, 3, 4 }, tag = 0 }
    program.weigh(1, { body })
    assert.same({ 5, 0.1 }, { body.mass, body.core.position[1] })
  end)

  it("need their fields named only when macros hide them and there is no clang", function()
    local script = [[
      local program = require("clua").program [=[
        #define F int low, high;
        typedef struct { F } H;
        kernel void k(H h, global int *out) { *out = h.high; }]=]
      local out = { 0 }
      print(pcall(program.k, 1, { low = 1, high = 2 }, out))
      print(pcall(program.struct, program, "H"))
      program:struct("H", { "low", "high" })
      program.k(1, { low = 1, high = 2 }, out)
      print("high is " .. out[1])]]
    local env = { CLUA_CLANG = "/no/clang", CLUA_CACHE_DIR = "" }
    local out = support.succeeds(support.clua { "-", input = script, env = env })
    support.contains(out, "fields of H are not known", "apt install clang", "high is 2")
    out = { 0 }
    program.unhide(1, { low = 1, high = 2 }, out)
    assert.same({ 2 }, out)
  end)

  it("are checked at a launch, whatever macros make them", function()
    local decorated = cl.program {
      options = "-DGIVEN=__attribute__((packed))",
      source = [[
        #define PACKED __attribute__((packed))
        #define ALIGNED(n) __attribute__((aligned(n)))
        #define DECLARE(name) struct name { int a, b; }
        #define INDIRECT PACKED
        struct PACKED P { char a; int b; };
        struct ALIGNED(16) GIVEN Q <% char a; int b ALIGNED(2); %>;
        typedef struct INDIRECT R { char a; int b; } PACKED R;
        DECLARE(S);
        #ifdef PACKED
        typedef int T;
        #else
        typedef struct Opaque T;
        #endif
        kernel void k(global struct P *p, global struct Q *q, global R *r, global struct S *s,
                      global T *t, global struct Opaque *opaque) {}]],
    }
    local floats, buffer = cl.zeros(16, "float"), cl.buffer(64)
    for index = 1, 5 do
      local arguments = { buffer, buffer, buffer, buffer, buffer, buffer }
      arguments[index] = floats
      fails(function()
        decorated.k(1, table.unpack(arguments))
      end, "argument " .. index, "got an array of float")
    end
    decorated.k(
      1,
      { { a = 1, b = 2 } },
      { { a = 1, b = 2 } },
      { { a = 1, b = 2 } },
      buffer,
      buffer,
      floats
    )
  end)

  it("refuse wrong fields and other layouts", function()
    for value, cause in pairs {
      [{ id = 1 }] = "field position of Particle is missing",
      [{ id = 1, position = { 0, 0 }, speed = 1 }] = 'Particle has no field "speed"',
      [{ id = 0.5, position = { 0, 0 } }] = "field id: 0.5 does not fit int",
    } do
      fails(function()
        program.move(1, cl.zeros(1, Particle), value)
      end, "argument 2", cause)
    end
    fails(function()
      program:struct("Particle", { id = "float" })
    end, "field id of Particle is int, not float")
    local Other = cl.program("typedef struct { float2 position; int id; } Particle;")
      :struct "Particle"
    fails(function()
      program.move(1, cl.zeros(1, Other), { id = 0, position = { 0, 0 } })
    end, "another layout")
  end)
end)
