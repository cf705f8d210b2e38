local cl = require "clua"
local support = require "spec.support"
local fails = support.fails

describe("devices", function()
  local first = cl.devices()[1]

  it("have decoded info fields", function()
    assert.is_true(first.max_compute_units >= 1)
    assert.is_true(first.available)
    assert.is_true(first.single_fp_config.inf_nan)
    assert.equal(3, #first.max_work_item_sizes)
    assert.is_nil(first.no_such_field)
    support.contains(tostring(first), first.name, first.type, first.platform)
  end)

  it("are selected by index, type, part of a name, or themselves", function()
    for _, selector in ipairs { 1, "1", first.type, first.name:sub(2, -2):upper(), first } do
      local ctx <close> = cl.context { device = selector }
      assert.equal(first, ctx.device)
    end
  end)

  it("are listed when a selector matches none", function()
    for _, selector in ipairs { "no such device", "99", 0, "%" } do
      fails(function()
        cl.context { device = selector }
      end, "no device matches", "1: " .. first.name, "context_spec.lua:")
    end
    local result = support.clua { "-e", "cl.zeros(1)", env = { CLUA_DEVICE = "abacus" } }
    support.contains(result.err, "no device matches 'abacus'")
  end)

  it("come from --device before CLUA_DEVICE", function()
    local code = "print(cl.default_context().device)"
    local result = support.clua { "--device", "1", "-e", code, env = { CLUA_DEVICE = "abacus" } }
    assert.equal(tostring(first) .. "\n", support.succeeds(result))
  end)

  it("are not needed to load clua, and their lack names what to install", function()
    local empty <close> = support.folder()
    local result = support.clua {
      "-e",
      "print(#cl.devices()) cl.zeros(1)",
      env = { OCL_ICD_VENDORS = empty.path },
    }
    assert.same({ 1, "0\n" }, { result.status, result.out })
    support.contains(result.err, "pocl-opencl-icd")
  end)
end)

describe("a context", function()
  it("decides what real and complex mean", function()
    cl.skip_unless "double"
    local ctx <close> = cl.context { precision = "double" }
    assert.same(
      { "double", "cdouble", "float" },
      { ctx:zeros(1).type, ctx:zeros(1, "complex").type, cl.zeros(1).type }
    )
    assert.equal(ctx, cl.zeros_like(ctx:ones(2)).context)
  end)

  it("becomes the default through cl.init", function()
    cl.skip_unless "double"
    local code = "cl.init { precision = 'double' } print(cl.array { 0.5 })"
    assert.equal("double[1] {0.5}\n", support.succeeds(support.clua { "-e", code }))
  end)

  it("refuses unknown options and values", function()
    fails(function()
      cl.context { devise = 1 }
    end, 'unknown option "devise"', "device, memory_limit, precision")
    fails(function()
      cl.context { precision = "quad" }
    end, "quad")
  end)

  it("outlives its Lua object while arrays use it", function()
    local array = cl.context():array { 1, 2 }
    collectgarbage()
    collectgarbage()
    assert.same({ 1, 2 }, array.context:array(array):totable())
  end)

  it("ends the use of its objects when it is closed", function()
    local ctx = cl.context()
    local array, kernel = ctx:ones(4), ctx:program("kernel void nothing() {}").nothing
    ctx:close()
    ctx:close()
    fails(function()
      return array[1]
    end, "context is closed")
    fails(function()
      kernel(1)
    end, "context is closed")
    support.contains(tostring(array) .. tostring(ctx), "its context is closed", "(closed)")
  end)

  it("keeps an array in order across queues", function()
    local step = cl.program([[kernel void advance(global uint *x, uint k) {
      for (int i = 0; i < 2000; i++) x[get_global_id(0)] = x[get_global_id(0)] * 3 + k; }]]).advance
    local queues, x, expected =
      { cl.queue(), cl.queue { out_of_order = true }, cl.default_context().queue },
      cl.zeros(64, "uint"),
      0
    for k = 1, 30 do
      step({ 64, queue = queues[k // 2 % 3 + 1] }, x, k)
      for _ = 1, 2000 do
        expected = (expected * 3 + k) & 0xffffffff
      end
    end
    assert.equal(queues[1], x.queue)
    assert.all_equal(cl.full(64, expected, "uint"), x)
  end)
end)
