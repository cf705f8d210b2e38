local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"

local SOURCE = [[
kernel void poke(global int *out, int at) { out[at] = 7; }
kernel void peek(global const float *in, int at, global float *out) { *out = in[at]; }
kernel void poke_byte(global uchar *out, int at) { out[at] = 7; }
kernel void poke_untyped(global void *out, int at) { ((global uchar *)out)[at] = 7; }
kernel void twice(global float *x, int at) { x[at] *= 2; }
kernel void rectify(global int *x, int at) { x[at] = max(x[at], 0); }
kernel void copy_one(global const int *in, global int *out, int at) { out[at] = in[at]; }
kernel void through(global int *a, global const int *b, global int *seen) { *a = 7; *seen = *b; }
kernel void from_constant(constant int *in, global int *out) { *out = in[1]; }
kernel void address(global uchar *data, global ulong *out) { *out = (ulong)data; }
kernel void speak(int n) { for (int i = 1; i <= n; i++) printf("%d;", i); }
]]

describe("checked mode", function()
  local program = cl.program(SOURCE)

  -- These specs are of the guard zones, which the sanitizer would come before.
  local sanitizes
  before_each(function()
    sanitizes = core.sanitizes(false)
  end)
  after_each(function()
    core.sanitizes(sanitizes)
  end)

  it("is on under clua test, and a spec may turn it off", function()
    assert.is_true(cl.checked(false))
    assert.is_false(cl.checked())
  end)

  it("is back on in the next spec", function()
    assert.is_true(cl.checked())
  end)

  it("names the line, kernel, parameter and offset of an overrun", function()
    local problem = support.fails(
      function()
        program.poke(1, cl.zeros(5, "int"), 6)
      end,
      "kernel 'poke', argument 1 (global int* out): the kernel wrote past the end, at offset 6 of 5"
    )
    assert.matches("checked_spec.lua:%d+: kernel", problem)
  end)

  it("guards the very next byte, and no byte inside, at any size", function()
    for _, size in ipairs { 0, 1, 2, 3, 127, 128, 129, 4095, 4096, 4097, 300001 } do
      local bytes = cl.zeros(size, "uchar")
      for _, at in ipairs { -4096, -1, size, size + 1, size + 4095 } do
        support.fails(function()
          program.poke_byte(1, bytes, at)
        end, ("at offset %d of %d element"):format(at, size))
      end
      if size > 0 then
        program.poke_byte(1, bytes, size - 1)
        assert.equal(7, bytes[size])
      end
    end
  end)

  it("counts bytes where the parameter has no type", function()
    support.fails(function()
      program.poke_untyped(1, cl.buffer(6), 6)
    end, "at offset 6 of 6 bytes")
  end)

  it("guards a view, and spares the rest of its array", function()
    for _, slice in ipairs { { 1, 2 }, { 2, 3 }, { 1, 3, 2 } } do
      local whole = cl.zeros(6, "int")
      support.fails(function()
        program.poke(1, whole[{ slice }], 2)
      end, "at offset 2 of 2 elements")
      assert.all_equal({ 0, 0, 0, 0, 0, 0 }, whole)
    end
  end)

  it("sees a stray write whose value came from a guard zone", function()
    support.fails(function()
      program.copy_one(1, { 1 }, { 1 }, 1)
    end, "argument 2", "past the end")
    support.fails(function()
      program.twice(1, { 1 }, 1)
    end, "past the end")
    support.fails(function()
      program.rectify(1, { 1 }, 1)
    end, "past the end")
  end)

  it("keeps arguments that share memory shared", function()
    local x, seen = cl.zeros(3, "int"), { 0 }
    program.through(1, x, x, seen)
    assert.same({ 7 }, seen)
    x, seen = cl.zeros(3, "int"), { 0 }
    program.through(1, x[{ { 1, 1 } }], x, seen)
    assert.same({ { 7 }, { 7, 0, 0 } }, { seen, x:totable() })
  end)

  it("keeps sub-buffers that overlap shared", function()
    local api, whole = cl.api, cl.zeros(2048, "int")
    local part = cl.wrap(
      (
        api.clCreateSubBuffer(
          whole.handle,
          0,
          api.CL_BUFFER_CREATE_TYPE_REGION,
          { origin = 0, size = 8 }
        )
      )
    )
    local seen = { 0 }
    program.through(1, part, whole, seen)
    assert.same({ 7, 7 }, { seen[1], whole[1] })
  end)

  it("returns from a launch on a queue that the raw API holds up", function()
    local api, context, x = cl.api, cl.default_context(), cl.zeros(1, "int")
    local gate = api.clCreateUserEvent(context.handle)
    api.check(api.clEnqueueMarkerWithWaitList(context.queue.handle, 1, gate))
    local returned = pcall(program.poke, 1, x, 1)
    program.poke(1, x, 0)
    api.check(api.clSetUserEventStatus(gate, api.CL_COMPLETE))
    assert.is_true(returned)
    support.fails(core.settle_checks, "past the end")
    assert.all_equal({ 7 }, x)
  end)

  it("passes constant memory, up to the device's limit", function()
    local count = math.min(cl.default_context().device.max_constant_buffer_size // 4, 1 << 20)
    for _, size in ipairs { 2, count } do
      local out = { 0 }
      program.from_constant(1, cl.arange(size), out)
      assert.same({ 1 }, out)
    end
  end)

  it("keeps the alignment that the device promises", function()
    local alignment = cl.default_context().device.mem_base_addr_align // 8
    for _, size in ipairs { 1, 3, 130, 5000 } do
      local out = { 1 }
      program.address(1, cl.zeros(size, "uchar"), out)
      assert.equal(0, out[1] % alignment)
    end
  end)

  it("refuses a write to a read-only buffer, which stays as it was", function()
    local buffer = cl.buffer(("\0"):rep(12), { access = "read_only" })
    support.fails(function()
      program.poke(1, buffer, 2)
    end, "wrote to read-only memory, at offset 2 of 3")
    assert.equal(("\0"):rep(12), buffer:bytes())
  end)

  it("gives poison for a read past either end", function()
    for _, at in ipairs { -1, 2 } do
      local out = cl.zeros(1, "float")
      program.peek(1, { 1, 2 }, at, out)
      local agree, report = cl.allclose({ 0 / 0 }, out)
      assert.is_false(agree)
      support.contains(report, "got nan (read from outside a buffer)")
    end
  end)

  it("names the buffer of an access far outside it, and carries on", function()
    cl.skip_unless "cpu"
    local out = { 0 }
    for _, at in ipairs { 1 << 20, -(1 << 20), 0x7fffffff, -0x80000000 } do
      support.fails(
        function()
          program.peek(1, { 1, 2 }, at, out)
        end,
        "argument 1 (global const float* in)",
        "read or wrote far",
        ("offset %d of 2"):format(at)
      )
    end
    program.peek(1, { 1, 2 }, 1, out)
    assert.same({ 2 }, out)
  end)

  it("works on other queues, and returns the kernel's event", function()
    local modes = cl.default_context().device.queue_properties
    for _, out_of_order in ipairs { false, modes.out_of_order or nil } do
      local queue <close>, x = cl.queue { out_of_order = out_of_order }, cl.zeros(2, "int")
      local first = program.poke:enqueue(1, x, 0)
      local second = program.poke:enqueue({ 1, queue = queue, wait = first }, x, 1)
      assert.is_true(second.seconds >= 0)
      assert.all_equal({ 7, 7 }, x)
      support.fails(function()
        program.poke({ 1, queue = queue }, x, 2)
      end, "past the end")
    end
  end)

  it("does not wait behind a user event, and reports the fault once that is set", function()
    local gate, x, y = cl.user_event(), cl.zeros(2, "int"), cl.zeros(2, "int")
    program.poke({ 1, wait = gate }, x, 0)
    program.copy_one(1, x, y, 0)
    local line = debug.getinfo(1, "l").currentline
    program.poke(1, x, 2)
    gate:complete()
    support.fails(function()
      program.poke(1, y, 1)
    end, ("checked_spec.lua:%d: kernel 'poke'"):format(line + 1), "at offset 2 of 2")
    assert.all_equal({ 7, 7 }, y)
  end)

  it("lets thousands of launches wait behind a user event", function()
    local gate, x = cl.user_event(), cl.ones(1, "float")
    program.twice({ 1, wait = gate }, x, 0)
    for _ = 1, 3000 do
      program.peek(1, x, 0, x)
    end
    gate:complete()
    assert.all_equal({ 2 }, x)
  end)

  it("checks a launch at once while only another queue is held up", function()
    local gate, x, y = cl.user_event(), cl.zeros(1, "int"), cl.zeros(1, "int")
    local queue <close> = cl.queue {}
    program.poke({ 1, queue = queue, wait = gate }, x, 0)
    support.fails(function()
      program.poke(1, y, 1)
    end, "past the end")
    gate:complete()
    assert.all_equal({ 7 }, x)
  end)

  it("lets a launch overtake a held one on an out-of-order queue", function()
    local gate, held, free = cl.user_event(), cl.zeros(1, "int"), cl.zeros(1, "int")
    local queue <close> = cl.queue { out_of_order = true }
    cl.finish()
    program.poke({ 1, queue = queue, wait = gate }, held, 0)
    local overtaking = program.poke:enqueue({ 1, queue = queue }, free, 0)
    if cl.default_context().device.platform == "Portable Computing Language" then
      overtaking:wait() -- a driver need not reorder, and only PoCL is known to
    end
    gate:complete()
    assert.same({ 7, 7 }, { held[1], free[1] })
  end)

  it("gives its memory back, after a fault too", function()
    local x = cl.zeros(100000, "int")
    cl.trim()
    local moved = support.counts(function()
      program.poke(1, x, 0)
      assert.is_false(pcall(program.poke, 1, x, 100000))
    end)
    assert.same({ 0, 2 }, { moved.bytes_in_use, moved.launches })
  end)

  it("says so when the guarded copy does not fit", function()
    local context <close> = cl.context { memory_limit = 1 << 20 }
    support.fails(function()
      context:program(SOURCE).poke(1, context:zeros(200000, "int"), 0)
    end, "out of device memory", "cl.checked(false)")
  end)

  it("is on inside cl.run, and only there", function()
    cl.checked(false)
    support.fails(function()
      cl.run(program.poke, 1, { 1, 2 }, 2)
    end, "past the end")
    assert.is_false(cl.checked())
  end)

  it("covers a kernel written in Lua", function()
    local fill = cl.kernel(function(out)
      out[cl.global_id(1)] = 7
    end)
    local out = cl.empty(2, "int")
    cl.run(fill, 2, out)
    assert.all_equal({ 7, 7 }, out)
    assert.agree(function(expected)
      expected[1], expected[2] = 7, 7
    end, fill, { range = 2, arguments = { cl.empty(2, "int") } })
  end)

  it("is on for a script with --check", function()
    local folder <close> = support.folder { ["k.cl"] = SOURCE }
    local code = 'cl.program { files = "k.cl" }.poke(1, { 1, 2 }, 2)'
    local result = support.clua { "--check", "-e", code, cwd = folder.path }
    assert.equal(1, result.status)
    support.contains(result.err, "past the end")
    assert.equal("false\n", support.succeeds(support.clua { "-e", "print(cl.checked())" }))
  end)

  it("is turned on by clua.busted", function()
    local code = 'require "clua.busted" print(cl.checked())'
    assert.equal("true\n", support.succeeds(support.clua { "-e", code }))
  end)

  describe("poisons", function()
    it("an empty array of any type, though its memory just held the answer", function()
      for _, type in ipairs(core.scalar_names) do
        cl.ones(9, type):close()
        local empty = cl.empty(9, type)
        local agree, report = cl.allclose(cl.ones(9, type), empty)
        assert.is_false(agree)
        support.contains(report, "9 actual elements were never written")
        assert.is_false((cl.allclose(empty, cl.empty_like(empty))))
      end
    end)

    it("a raw buffer, to its last byte", function()
      assert.equal(core.poison:rep(2):sub(1, 7), cl.buffer(7):bytes())
    end)

    it("so that not even NaN matches", function()
      support.contains(select(2, cl.allclose({ 0 / 0 }, cl.empty(1))), "never written")
    end)

    it("one element among many", function()
      for _, type in ipairs { "float", "int", "long" } do
        local x = cl.ones(2000, type)
        x[{ { 700, 700 } }] = cl.empty(1, type)
        support.contains(select(2, cl.allclose(x, x)), "index 700", "1 actual element was never")
      end
    end)

    it("without taking ordinary data for poison", function()
      local bytes = cl.arange(256, "uchar")
      assert.all_equal(bytes:totable(), bytes)
      assert.all_equal({ core.poison:byte() }, cl.array({ core.poison:byte() }, "uchar"))
      local many = cl.zeros(1 << 17, "uint")
      many[9] = ("I4"):unpack(core.poison)
      assert.all_equal(many, many)
    end)
  end)

  describe("cl.capture_printf", function()
    it("returns what kernels print, checked or not", function()
      for _, checked in ipairs { true, false } do
        cl.checked(checked)
        assert.equal(
          "1;2;3;1;",
          cl.capture_printf(function()
            program.speak(1, 3)
            program.speak(1, 1)
          end)
        )
      end
    end)

    it("takes more than a pipe holds", function()
      local text = cl.capture_printf(function()
        program.speak(1, 15000)
      end)
      assert.equal(15000, select(2, text:gsub(";", "")))
    end)

    it("gives the output back after an error, and nests", function()
      local outer = cl.capture_printf(function()
        support.fails(function()
          cl.capture_printf(function()
            program.speak(1, 2)
            error "stop"
          end)
        end, "stop")
        program.speak(1, 1)
      end)
      assert.equal("1;", outer)
    end)
  end)
end)
