local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

local ITEMS = 65536

-- Of these, 4,096 do not fit the largest stack that clua asks for. A GPU has room for fewer.
local LARGE = traits.of(cl.default_context()).private_memory_on_stack and 1 << 17 or 1 << 12

-- The indices come from memory, so that no compiler can do without the array. Each item of `out`
-- starts as a small number n, and ends as 2 * n + 1.
local SOURCE = [[
  int pick(int n) {
    volatile int t[N];
    for (int i = 0; i < N; i += N / 16) t[i + n] = 2 * n + 1;
    return t[N / 2 + n];
  }
  kernel void fill(global int *out, global const int *in) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[i] = pick(in[i]);
  }]]

describe("a kernel with a large private array", function()
  local function build(length)
    return cl.program { source = SOURCE, options = "-DN=" .. length }
  end

  local function assert_fills(kernel, range, items)
    local out = cl.frombytes(("\3\0\0\0"):rep(items), "int")
    kernel(range, out, out)
    assert.is_true(out:bytes() == ("\7\0\0\0"):rep(items))
  end

  it("runs in groups that clua chooses", function()
    assert_fills(build(1024).fill, ITEMS, ITEMS)
    assert_fills(build(LARGE).fill, { 64, 64 }, 4096)
  end)

  it("runs from a binary, and on views that overlap", function()
    local program = build(LARGE)
    assert_fills(cl.program({ binary = program:binary() }).fill, { 64, 64 }, 4096)
    local all = cl.frombytes(("\3\0\0\0"):rep(4097), "int")
    program.fill(4095, all[{ { 2, 4097 } }], all[{ { 2, 4096 } }])
    assert.same({ 3, 7, 7, 3 }, { all[1], all[2], all[4096], all[4097] })
  end)

  it("is refused a group that cannot fit", function()
    if not traits.of(cl.default_context()).private_memory_on_stack then
      return pending "the driver finds room for private memory itself"
    end
    local kernel, out = build(1 << 20).fill, cl.zeros(ITEMS, "int")
    support.fails(function()
      kernel({ ITEMS, group = 1024 }, out, out)
    end, "private_memory_spec.lua", "kernel 'fill'", "bytes of private memory", "not 1024")
  end)
end)
