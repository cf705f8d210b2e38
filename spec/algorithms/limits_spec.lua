-- The least that OpenCL guarantees: groups of one item, 1 KiB of local memory, and no doubles.
local cl = require "clua"
local model = require "spec.algorithms.model"
local programs = require "clua.algorithms.programs"
local tour = require "spec.algorithms.tour"
local traits = require "clua.traits"

local SMALL_DEVICES = {
  {
    name = "GPU kernels in groups of one",
    traits = { likes_long_runs = false, max_group_size = 1, local_memory_size = 1024 },
  },
  {
    name = "GPU kernels with 1 KiB and no doubles",
    traits = { likes_long_runs = false, local_memory_size = 1024, has_double = false },
  },
}

model.describe("a tour", function(context)
  -- The real device has room for more, so a launch alone would not show a kernel that is too large.
  local find = programs.find
  before_each(function()
    function programs.find(...)
      local algorithm, limits = find(...), traits.of(context)
      for _, name in ipairs(algorithm and algorithm.program:kernels() or {}) do
        assert.is_true(algorithm.GROUP <= limits.max_group_size, name)
        assert.is_true(algorithm.program[name].local_mem_size <= limits.local_memory_size, name)
      end
      return algorithm
    end
  end)
  after_each(function()
    programs.find = find
  end)

  tour(context)
end, SMALL_DEVICES)

describe("without doubles, the algorithms", function()
  local context = traits.override(cl.context(), { has_double = false })
  teardown(function()
    context:close()
  end)

  it("give floats where integers would give doubles", function()
    local longs, ulongs = context:array({ 1, 3 }, "long"), context:array({ 2, 4 }, "ulong")
    local spectrum, joined = longs:fft(), cl.concat { longs, ulongs }
    assert.same({ "cfloat", 4, -2 }, { spectrum.type, spectrum[1].re, spectrum[2].re })
    assert.same({ "float", { 1, 3, 2, 4 } }, { joined.type, joined:totable() })
    local product = cl.matmul(longs, ulongs)
    assert.same({ "float", 14 }, { product.type, product:item() })
    assert.equal(2, cl.matmul(longs, context:array({ 0.5, 0.5 }, "float")):item())
    local counts, edges = longs:histogram(2, { range = { 0, 4 } })
    assert.same({ "float", { 1, 1 } }, { edges.type, counts:totable() })
  end)

  it("name the device when they are asked for doubles", function()
    local message = context.device.name .. " has no double precision"
    local matrix, waves = context:empty({ 2, 2 }, "double"), context:empty(4, "cdouble")
    local generator = context:random(1)
    for _, algorithm in ipairs { cl.cumsum, cl.histogram, cl.fft, cl.rfft, cl.irfft } do
      model.refuses(message, algorithm, matrix)
    end
    model.refuses(message, cl.matmul, matrix, matrix)
    model.refuses(message, cl.matmul, { 1, 2 }, matrix)
    model.refuses(message, cl.ifft, waves)
    model.refuses(message, generator.uniform, generator, 2, "double")
    model.refuses(message, generator.normal, generator, 2, "cdouble")
    assert.equal(0, generator.position)
  end)

  it("still sort and move the bits of doubles", function()
    local doubles = context:frombytes(("ddd"):pack(0.3, -0.1, 0.2), "double")
    assert.same({ -0.1, 0.2, 0.3 }, doubles:sort():totable())
    assert.same({ 0.2 }, doubles:take({ 3 }):totable())
  end)
end)
