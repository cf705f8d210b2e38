local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"

local fails = support.fails

describe("a kernel from Lua", function()
  core.checked(false)
  local scale = cl.kernel(function(out, a, k)
    local i = cl.global_id(1)
    out[i] = a[i] * k
  end)
  local a = cl.array({ 1, 2, 3 }, "float")

  it("scales, and builds once for each set of types", function()
    local out = cl.zeros(3, "float")
    scale(#a, out, a, 2.5)
    assert.same({ 2.5, 5, 7.5 }, out:totable())
    scale(#a, out, a, 2)
    local moved = support.counts(function()
      scale(#a, out, a, 0.5)
      scale:enqueue(#a, out, out, 4):wait()
    end)
    assert.equal(0, moved.builds + moved.cache_hits)
    assert.same({ 2, 4, 6 }, out:totable())
    scale(1, out, a, 1 << 40)
    assert.equal(2.0 ^ 40, out[1])
  end)

  it("takes views, lazy arrays and tables, and leaves earlier expressions as they were", function()
    local matrix = cl.zeros({ 3, 2 }, "float")
    local before = matrix + 1
    scale(3, matrix[{ {}, 2 }], a + 1, 2.0)
    assert.same({ { 0, 4 }, { 0, 6 }, { 0, 8 } }, matrix:totable())
    assert.equal(6, before:sum())
    local list = { 0.1, 0.1, 0.1 }
    scale(2, list, { 1.0, 2.0 }, 2.0)
    assert.same({ 2, 4, 0.1 }, list)
  end)

  it("runs in the context of its arrays", function()
    local context <close> = cl.context {}
    local other = context:array({ 1, 2, 3 }, "float")
    scale(3, other, other, 2.0)
    assert.same({ 2, 4, 6 }, other:totable())
    fails(function()
      scale(3, other, a, 2.0)
    end, "another context")
  end)

  it("refuses arguments that it cannot take", function()
    fails(function()
      scale(3, a, a)
    end, "kernel_spec.lua", "kernel 'scale' takes a range and 3 arguments, got a range and 2")
    fails(function()
      scale(3, a, a, "2")
    end, "argument 3 (k)", '"2"')
    local closed = cl.zeros(3, "float")
    closed:close()
    fails(function()
      scale(3, closed, a, 2.0)
    end, "closed")
    fails(function()
      scale({ 3, group = 2 }, a, a, 2.0)
    end, "not a multiple")
    fails(cl.global_id, "only in a function that is compiled")
  end)

  it("prints as readable OpenCL C that points at the Lua", function()
    local line = debug.getinfo(1, "l").currentline
    local text = cl.kernel(function(out, n)
      out[1] = n + 1
    end, { name = "next" }):source(cl.zeros(1, "int"), 1)
    support.contains(text, ('#line %d "spec/compiler/kernel_spec.lua"'):format(line + 1))
    support.contains(text, "kernel void next_(global int *out_array, int n_value) {\n")
    support.contains(text, "    out_array[0] = n_value + 1;\n")
  end)

  it("has ids, sizes and shapes that count from 1", function()
    local out = cl.zeros({ 2, 4, 10 }, "int")
    cl.kernel(function(grid)
      local cell = grid[{ cl.global_id(2), cl.global_id() }]
      cell[1], cell[2], cell[3] = cl.local_id(1), cl.group_id(1), cl.global_size(1)
      cell[4], cell[5], cell[6] = cl.local_size(1), cl.num_groups(2), cl.global_id(3)
      cell[7], cell[8], cell[9], cell[10] = #grid, grid.shape[2], #grid.shape, grid.size + #cell
    end)({ 4, 2, group = { 2, 1 } }, out)
    assert.same({ 1, 2, 4, 2, 2, 1, 2, 4, 3, 90 }, out[{ 2, 3 }]:totable())
  end)

  it("has ids beyond 32 bits", function()
    local out = cl.zeros(1, "long")
    local note = cl.kernel(function(id)
      id[1] = cl.global_id(1)
    end)
    note(1, out)
    note({ 1, offset = (1 << 31) + 5 }, out)
    assert.equal((1 << 31) + 6, out[1])
  end)

  it("keeps Lua's order where calls change memory", function()
    local function bump(list, by)
      list[1] = list[1] + by
      return list[1], by
    end
    local function work(list, skip)
      list[2] = list[1] * 100 + bump(list, 1) * 10 + list[1]
      list[list[1]], list[4] = bump(list, 1)
      list[5] = skip and bump(list, 50) or list[1]
      while bump(list, 2) < 8 do
        list[6], list[7] = list[7], list[6] + list[1]
      end
      if list[1] > 100 then
        list[8] = -1
      elseif bump(list, 1) and list[1] > 3 then
        list[8] = list[1]
      end
    end
    local expected = { 1, 0, 0, 0, 0, 1, 1, 0 }
    local array = cl.array(expected)
    work(expected, false)
    cl.kernel(work)(1, array, false)
    assert.same(expected, array:totable())
  end)

  it("passes rows and functions to other functions, and writes to upvalues", function()
    local matrix, totals =
      cl.array { { 1 << 30, 1 << 30, 1 << 30 }, { 1, 2, 3 } }, cl.zeros(2, "long")
    local function sum(row, weigh, start)
      local total = start or 0
      for i = 1, #row do
        total = total + weigh(row[i])
      end
      return total
    end
    local function double(x)
      return 2 * x
    end
    cl.kernel(function()
      local i = cl.global_id(1)
      totals[i] = sum(matrix[i], double) + sum(matrix[2], math.abs, 100)
    end)(2)
    assert.same({ (6 << 30) + 106, 118 }, totals:totable())
  end)

  it("reads and writes vectors, halves, booleans and complex numbers", function()
    local ints, halves = cl.array({ { -7, 1 << 30 } }, "int2"), cl.array({ 1.5, 0 }, "half")
    local flags, waves = cl.array({ true, true }, "bool"), cl.array({ { 1, 2 } }, "cfloat")
    local points = cl.array({ { 1, 0, 0 }, { 0, 2, 0 } }, "half3")
    cl.kernel(function(turn)
      ints[1] = ints[1] * 4 // 8 % { 5, 1 << 40 }
      halves[2] = halves[1] * cl.length(points[2]) + #points[1] + cl.distance({ 0, 3 }, { 4, 0 })
      flags[2] = not flags[1]
      waves[1] = waves[1] * turn / 2
      local total = 0
      for i = 1, #points do
        total = total + cl.normalize(points[i])
      end
      points[1] = -cl.cross(points[2], points[1]) + cl.fmax(total, 0.5)
    end)(1, cl.complex(0, 2))
    assert.same({ { 1, 1 << 29 } }, ints:totable())
    assert.same({ 1.5, 11 }, halves:totable())
    assert.same({ true, false }, flags:totable())
    assert.same({ -2, 1 }, { waves[1].re, waves[1].im })
    assert.same({ 1, 1, 2.5 }, points[1])
  end)

  it("sizes local memory by an upvalue, also one that changes", function()
    local size, shift = 4, 0
    local reverse = cl.kernel(function(list)
      local bias, count = 0, size * 1
      local i = cl.local_id(1)
      local shared = cl.local_memory(count, list.type)
      shared[i] = list[cl.global_id(1)] + shift + bias
      cl.barrier()
      list[cl.global_id(1)] = shared[#shared + 1 - i]
    end)
    local list = cl.array { 1, 2, 3, 4 }
    reverse({ 4, group = size }, list)
    size = 2
    reverse({ 4, group = size }, list)
    assert.same({ 3, 4, 1, 2 }, list:totable())
    shift = 10
    local moved = support.counts(function()
      reverse({ 4, group = size }, list)
    end)
    assert.same({ 14, 13, 12, 11 }, list:totable())
    assert.equal(0, moved.builds + moved.cache_hits)
  end)

  it("has atomics, which give the old value", function()
    local ints = cl.array { 0, 0, 99, 0, -1, 0, 0, 0, 0, 0 }
    local floats, order = cl.zeros({ 1, 2 }, "float"), cl.zeros(64, "int")
    cl.kernel(function()
      local i = cl.global_id(1)
      order[cl.atomic_inc(ints, 1) + 1] = i
      cl.atomic_sub(ints, 2, i)
      cl.atomic_min(ints, 3, i)
      cl.atomic_max(ints, 4, i)
      cl.atomic_and(ints, 5, ~i)
      cl.atomic_or(ints, 6, i)
      cl.atomic_xor(ints, 7, i)
      cl.atomic_dec(ints, 8)
      if cl.atomic_cmpxchg(ints, 9, 0, 7) == 0 then
        cl.atomic_xchg(ints, 10, 8)
      end
      cl.atomic_add(floats, { 1, 1 }, 0.5)
      cl.atomic_max(floats[1], 2, i)
    end)(64)
    assert.same({ 64, -2080, 1, 64, -128, 127, 64, -64, 7, 8 }, ints:totable())
    assert.equal(2080, order:sum())
    assert.same({ { 32, 64 } }, floats:totable())
  end)

  it("has atomics of 64 bits", function()
    cl.skip_unless("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics")
    local total = cl.zeros(1, "long")
    cl.kernel(function()
      cl.atomic_add(total, 1, cl.global_id(1) << 32)
    end)(64)
    assert.equal(2080 << 32, total[1])
  end)

  it("computes in the precision that it is given", function()
    cl.skip_unless "double"
    local out = cl.zeros(1, "long")
    cl.kernel(function(result, x)
      result[1] = math.floor(x * 3)
    end, { precision = "double" })(1, out, 2.0 ^ 40 + 1)
    assert.equal((3 << 40) + 3, out[1])
  end)
end)
