local cl = require "clua"
local refuses = require "spec.support.refuses"

local program = cl.program [[
kernel void upper(global char *text) { text[get_global_id(0)] -= 32; }
typedef struct Node { ulong next; int value; } Node;
kernel void total(global const Node *node, global int *out) {
  for (*out = 0; node; node = (global const Node *)node->next) *out += node->value;
}
kernel void poke(ulong address, int value) { *(global int *)address = value; }
kernel void locate(global int *x, global ulong *out) { *out = (ulong)x; }
]]

describe("a sub-buffer", function()
  it("shares bytes with its buffer, from any position and at any depth", function()
    local buffer = cl.buffer "abcdefgh"
    local part = buffer:sub(2, -2)
    program.upper(2, part:sub(3, 4))
    part:write "x"
    assert.same(
      { 6, "xcDEfg", "axcDEfgh", "" },
      { #part, part:bytes(), buffer:bytes(), buffer:sub(9):bytes() }
    )
    buffer:close()
    assert.equal("g", part:sub(-1):bytes())
    refuses("cannot take bytes 2 to 7 of a buffer of 6", part.sub, part, 2, 7)
    refuses("cannot take bytes 0 to 6", part.sub, part, 0)
  end)
end)

describe("a rectangular copy", function()
  it("moves what a loop over the bytes would, also within one buffer", function()
    math.randomseed(6)
    local function side(size)
      local corner = { math.random(3), math.random(3), math.random(2) }
      local row = corner[1] + size[1] + math.random(-1, 2)
      return corner, { row, row * (size[2] + math.random(0, 2)) }, math.random(0, 9)
    end
    local function position(corner, pitch, x, y, z)
      return corner[1] + x + (corner[2] - 1 + y) * pitch[1] + (corner[3] - 1 + z) * pitch[2]
    end
    for round = 1, 60 do
      local before = {}
      for index = 1, 400 do
        before[index] = math.random(255)
      end
      local size, after =
        { math.random(4), math.random(4), math.random(3) }, { table.unpack(before) }
      local from, source_pitch, source_skip = side(size)
      local to, target_pitch, target_skip = side(size)
      for index = 0, size[1] * size[2] * size[3] - 1 do
        local x, y, z = index % size[1], index // size[1] % size[2], index // (size[1] * size[2])
        after[target_skip + position(to, target_pitch, x, y, z)] =
          before[source_skip + position(from, source_pitch, x, y, z)]
      end
      local source = cl.buffer(string.char(table.unpack(before)))
      local target = round % 2 == 0 and source or source:copy()
      source:sub(source_skip + 1):copy_rect(target:sub(target_skip + 1), {
        size = size,
        from = from,
        to = to,
        source_pitch = source_pitch,
        target_pitch = target_pitch,
      })
      assert.same(after, { target:bytes():byte(1, -1) })
    end
  end)

  it("is refused where it leaves the memory", function()
    local a, b, queue = cl.buffer(16), cl.buffer(8), cl.default_context().queue
    refuses("reaches byte 16 of a target of 8", a.copy_rect, a, b)
    refuses(
      "reaches byte 18 of a source of 16",
      a.copy_rect,
      a,
      b,
      { size = { 2, 3 }, source_pitch = 8 }
    )
    refuses("reaches byte", a.copy_rect, a, b, { size = { 1 << 48, 1 << 48, 1 << 48 } })
    refuses(
      "target_pitch must be a row that holds",
      a.copy_rect,
      a,
      b,
      { size = { 2, 2 }, target_pitch = 1 }
    )
    refuses("from must be from 1", a.copy_rect, a, b, { size = 1, from = 0 })
    refuses("contiguous", queue.copy, queue, cl.zeros({ 2, 2 }):transpose(), a)
    refuses(
      "bytes of int to an array of float",
      queue.copy,
      queue,
      cl.zeros(1, "int"),
      cl.zeros(1, "float")
    )
  end)
end)

describe("an array in shared virtual memory", function()
  local function it_with_svm(name, body)
    it(name, function()
      if not next(cl.default_context().device.svm_capabilities or {}) then
        pending "the device has no shared virtual memory"
      end
      body()
    end)
  end

  it_with_svm("is an array like any other, whose address stays", function()
    local a = cl.svm({ 2, 2 }, "int")
    local address, earlier, out = a.svm_address, a + 1, { 0 }
    a:assign { { 1, 2 }, { 3, 4 } }
    a:assign(a + a:transpose())
    assert.same({ { { 2, 5 }, { 5, 8 } }, 4 }, { a:totable(), earlier:sum() })
    program.locate(1, a, out)
    assert.same({ address, address, address + 8 }, { out[1], a.svm_address, a[2].svm_address })
    assert.is_nil(cl.zeros(1).svm_address)
  end)

  it_with_svm("holds a list that a kernel follows into other arrays", function()
    local Node = program:struct "Node"
    local head, tail, out = cl.svm(1, Node), cl.svm(2, Node), { 0 }
    head[1] = { next = tail.svm_address + Node.size, value = 1 }
    tail[2] = { next = tail.svm_address, value = 20 }
    tail[1] = { next = 0, value = 300 }
    program.total({ 1, svm = { tail } }, head, out)
    assert.equal(321, out[1])
  end)

  it_with_svm("shows what a kernel wrote through an address, on any queue", function()
    local a = cl.svm(2, "int")
    local earlier = a + 0
    assert.equal(0, a[2])
    program.poke({ 1, svm = { a }, queue = cl.queue() }, a.svm_address + 4, 7)
    assert.same({ 7, 0 }, { a[2], earlier[2] })
    refuses("entry 1 of svm is no array from", program.poke, { 1, svm = { cl.zeros(1) } }, 0, 0)
  end)

  it_with_svm("is fine-grained where the device can", function()
    if cl.default_context().device.svm_capabilities.fine_grain_buffer then
      assert.same({ 0, 0 }, cl.svm(2, "int", { fine = true }):totable())
    else
      refuses("no fine-grained shared memory", cl.svm, 2, "int", { fine = true })
    end
  end)

  it_with_svm("counts against the memory limit, and is collected", function()
    local context <close> = cl.context { memory_limit = 8 << 20 }
    for _ = 1, 50 do
      context:svm(1 << 20, "short")
    end
    refuses("out of device memory", context.svm, context, 1 << 24, "int")
    collectgarbage()
    assert.equal(0, context:stats().bytes_in_use)
  end)
end)
