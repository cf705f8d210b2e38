local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

describe("a device's traits", function()
  it("are overridden for one context", function()
    local context <close> = traits.override(cl.context(), { max_group_size = 2, is_remote = true })
    assert.same({ 2, true }, { traits.of(context).max_group_size, traits.of(context).is_remote })
    assert.equal(context.device.max_work_group_size, traits.of(context.device).max_group_size)
  end)

  it("are overridden for a process, which refuses what it does not know", function()
    local function run(list)
      local code = 'print(cl.supports "double", require("clua.traits").of(cl.context()).cache_size)'
      return support.clua { "-e", code, env = { CLUA_TRAITS = list } }
    end
    assert.equal("false\t7\n", support.succeeds(run "has_double=false,cache_size=7"))
    support.contains(run("has_doubles=false").err, '"has_doubles"', "has_double,")
    support.contains(run("has_double=no").err, "CLUA_TRAITS: has_double must be")
  end)

  it("limit the memory that a constant argument may lie in", function()
    local context <close> = traits.override(cl.context(), { max_constant_size = 1024 })
    local source = "kernel void k(global int *out, constant int *in) { *out = in[1]; }"
    local kernel, large, out = context:program(source).k, context:arange(1, 1000), { 0 }
    kernel(1, out, large[{ { 1, 2 } }])
    assert.equal(2, out[1])
    support.fails(function()
      kernel(1, out, large)
    end, "limit of 1024 for constant memory")
  end)
end)
