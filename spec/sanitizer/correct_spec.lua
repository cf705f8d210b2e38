-- Correct kernels that a sanitizer could wrongly fail, or fail to build.
local cl = require "clua"

local ONE_GROUP, TWO_GROUPS = { 4, group = 4 }, { 8, group = 4 }

local programs = {}

-- Gives the kernels of a file by name. It builds on first use, so a skipped spec builds nothing.
local function kernels_of(file)
  return setmetatable({}, {
    __index = function(_, name)
      programs[file] = programs[file]
        or cl.program { files = { "spec/sanitizer/correct/" .. file } }
      return programs[file]:kernel(name)
    end,
  })
end

local function ints(values)
  return cl.array(values, "int")
end

-- Launches with these arguments and then `out`, and expects `result` there.
local function leaves(result, out, kernel, range, ...)
  local arguments = { ... }
  arguments[#arguments + 1] = out
  kernel(range, table.unpack(arguments))
  assert.all_close(result, out)
end

-- The same for a fresh output of integers.
local function gives(result, ...)
  leaves(result, cl.empty(#result, "int"), ...)
end

describe("the sanitizer passes a kernel whose pointers", function()
  local kernels = kernels_of "pointers.cl"

  it("point one past the end", function()
    gives({ 3306 }, kernels.past_the_end, 1, 3, { 1, 2, 3 })
  end)

  it("point before the start", function()
    gives({ 4, 3, 2 }, kernels.before_the_start, 1, 3, { 1, 2, 3 })
  end)

  it("are only measured", function()
    gives({ 24, 4, 5, 7 }, kernels.only_measured, 1, ints { 7, 8, 9, 10 })
  end)

  it("have side effects in their operands", function()
    leaves({ 11, 4, 3, 3, 2, 4, 2 }, cl.zeros(7, "int"), kernels.side_effects, 1, { 1, 2, 3, 4 })
  end)

  it("are guarded by short circuits", function()
    gives({ 100, 101, 111, 110 }, kernels.short_circuits, 4, 3, { 1, 2, 3 })
  end)

  it("are chosen by a condition", function()
    gives({ 41, 4, 32, 42 }, kernels.chosen_pointer, 4, { 1, 2 }, { 10, 20, 30, 40 })
  end)

  it("are swapped", function()
    gives({ 1, 3, 6, 10 }, kernels.ping_pong, ONE_GROUP, cl.local_memory(4), { 1, 2, 3, 4 })
  end)

  it("are kept in structs and arrays", function()
    gives({ 40, 2 }, kernels.stored_pointers, 1, { 1, 2 }, { 10, 20, 30, 40 })
  end)

  it("are changed through other pointers", function()
    gives({ 1, 2, 40 }, kernels.pointer_to_pointer, 1, { 1, 2 }, { 10, 20, 30, 40 })
  end)

  it("pass through integers", function()
    gives({ 5, 3 }, kernels.through_integers, 1, { 1, 2, 3, 4, 5 })
  end)

  it("walk all the rows of an array", function()
    gives({ 43, 44, 45, 46 }, kernels.flattened, ONE_GROUP)
  end)

  it("stand inside the brackets", function()
    gives({ 4, 5 }, kernels.index_first, 2, { 1, 2 })
  end)

  it("run on from a trailing array of one element", function()
    gives({ 7, 8, 9 }, kernels.trailing_array, 1, { 3, 7, 8, 9 })
  end)

  it("go from a member back to its struct", function()
    gives({ 7 }, kernels.enclosing_struct, 1, { 1, 2, 3, 4, 5, 6 })
  end)

  it("cut local memory into several arrays", function()
    gives({ 133, 22, 111, 0 }, kernels.carved_scratch, ONE_GROUP, cl.local_memory(9))
  end)

  it("load and store vectors at any element", function()
    gives({ 0, 9, 11, 13 }, kernels.unaligned_vectors, 1, { 1, 2, 3, 4, 5, 6, 7 })
  end)

  it("lose their const, and prefetch too much", function()
    gives({ 2 }, kernels.cast_away_const, 1, { 1, 2 })
  end)
end)

describe("the sanitizer passes a kernel with", function()
  local kernels = kernels_of "types.cl"

  it("a packed struct", function()
    gives({ 11, 22 }, kernels.packed_struct, 2, cl.buffer(("=Bi4Bi4"):pack(1, 10, 2, 20)))
  end)

  it("unions", function()
    gives({ 127, 0x01010101 }, kernels.unions, 1)
  end)

  it("padding in a struct", function()
    gives({ 33, 22, 11, 0 }, kernels.struct_padding, ONE_GROUP, cl.empty(8, "int"))
  end)

  it("the unused lane of a float3", function()
    gives({ 28 }, kernels.unused_lane, 1, cl.empty(8, "float"))
  end)

  it("stores to swizzles", function()
    gives({ 4, 3, 1, 2, 10, 2, 30, 5 }, kernels.swizzle_stores, 1)
  end)

  it("vector literals of vectors", function()
    gives({ 4, 5, 2, 3, 2, 5, 4, 3 }, kernels.vector_literals, 1, { 1, 2, 3, 4 })
  end)

  it("compound literals", function()
    gives({ 311, 522 }, kernels.compound_literals, 2, { 1, 2 })
  end)

  it("designated initialisers", function()
    gives({ 0, 3, 0, 6 }, kernels.designated, 1, { 2, 3 })
  end)

  it("structs as values", function()
    gives({ 13, 27 }, kernels.struct_values, 2)
  end)

  it("a struct argument", function()
    gives({ 10, 20 }, kernels.struct_argument, 1, { scale = 10, offsets = { 1, 2 } })
  end)

  it("string literals", function()
    gives({ 8097, 5098 }, kernels.string_literals, 2)
  end)

  it("a constant array of its own", function()
    gives({ 10, 20, 100 }, kernels.constant_in_kernel, 3)
  end)

  it("typedefs of pointers, arrays and address spaces", function()
    gives({ 2, 1 }, kernels.typedefs, 1, { 1, 2 })
  end)

  it("enums and an array of bool", function()
    gives({ 3, 0, 0, 3 }, kernels.enums_and_bools, 1, { 3, 0, 3 })
  end)

  it("halves", function()
    leaves({ 3, 1, 2 }, cl.empty(3, "half"), kernels.halves, 1, { 1, 2, 3 })
  end)

  it("built-in functions that store through a pointer", function()
    local result = { 1, 1, 0.5, 2, 0.5, 2, 0.5, -1, 34 }
    leaves(result, cl.empty(9, "float"), kernels.output_pointers, 1, { 0, 2.5, 8 })
  end)
end)

describe("the sanitizer passes a kernel that", function()
  local kernels = kernels_of "syntax.cl"

  it("calls another kernel", function()
    gives({ 7, 7, 8, 8 }, kernels.calls_kernel, 2)
  end)

  it("calls overloaded functions", function()
    gives({ 321 }, kernels.overloads, 1, { 1, 2 })
  end)

  it("has prototypes", function()
    gives({ 2, 1 }, kernels.prototypes, 2, { 1, 2 })
  end)

  it("has inline functions, qualifiers and attributes", function()
    gives({ 13, 16 }, kernels.qualifiers, 2, { 1, 2, 10 })
  end)

  it("uses goto", function()
    gives({ 30 }, kernels.jumps, 1, { 1, 2, -1 })
  end)

  it("falls through a switch", function()
    gives({ -1, 1, 11, 111 }, kernels.fall_through, 4, { 0, 1, 2, 3 })
  end)

  it("has do-while and bodies without braces", function()
    gives({ 0, 1, 12, 5 }, kernels.bare_statements, 1)
  end)

  it("shadows names", function()
    gives({ 1, 2, 9 }, kernels.shadowed_names, 1, { 1, 2 })
  end)

  it("pastes tokens", function()
    gives({ 9, 24 }, kernels.pasted_tokens, 1, { 2, 3, 4 })
  end)

  it("tests the compiler's macros", function()
    gives({ 1, 2, 3 }, kernels.compiler_macros, 1)
  end)

  it("declares as in C89", function()
    gives({ 7, 3 }, kernels.old_declarations, 1, { 2, 5 })
  end)

  it("has a statement expression", function()
    gives({ 3 }, kernels.statement_expression, 1, { 1, 2 })
  end)

  it("has no arguments", function()
    assert.has_no.errors(function()
      kernels.no_arguments(1)
    end)
  end)

  it("prints, and prints once", function()
    local prints = kernels.prints
    local text = cl.capture_printf(function()
      prints(1, { 5, 6 })
    end)
    assert.equal("in[1] = 6\n", text)
  end)

  it("runs over a range with an offset", function()
    leaves({ 0, 0, 22, 23 }, cl.zeros(4, "int"), kernels.with_offset, { 2, offset = 2 })
  end)

  it("runs over three dimensions", function()
    gives({ 5, 4, 7, 6, 1, 0, 3, 2 }, kernels.three_dimensions, { 2, 2, 2, group = { 2, 1, 2 } })
  end)
end)

describe("the sanitizer passes a kernel whose items", function()
  local kernels = kernels_of "sharing.cl"

  it("return early as a whole group", function()
    gives({ 1, 0, 3, 2 }, kernels.group_returns, { 6, group = 2 }, 2)
  end)

  it("return after the last barrier", function()
    gives({ 2, 3 }, kernels.returns_after_barriers, ONE_GROUP)
  end)

  it("all skip a barrier", function()
    gives({ 1, 2, 3, 4 }, kernels.barrier_never_reached, ONE_GROUP, { 1, 2, 3, 4 })
  end)

  it("all take the branch to a barrier", function()
    gives({ 4, 3, 2, 1 }, kernels.barrier_always_reached, ONE_GROUP, { 1, 2, 3, 4 })
  end)

  it("loop unevenly between barriers", function()
    gives({ 2, 1, 4, 2 }, kernels.uneven_loops, { 4, group = 2 })
  end)

  it("reach a barrier with both fences in a function", function()
    gives({ 33, 22, 11, 0 }, kernels.both_fences, ONE_GROUP, cl.empty(4, "int"))
  end)

  it("store the same value", function()
    leaves({ 1 }, ints { 0 }, kernels.same_value, TWO_GROUPS, { 1, 2, 3, 4, 5, 6, 7, 8 })
  end)

  it("store the same value and read it back", function()
    gives({ 30, 31, 32, 33 }, kernels.same_value_read_back, { 4, group = 2 }, 3, ints { 0 })
  end)

  it("write neighbouring bytes", function()
    gives({ 0x01010101, 0x01010101 }, kernels.neighbouring_bytes, ONE_GROUP)
  end)

  it("write neighbouring members", function()
    gives({ 1, 2, 1, 2 }, kernels.neighbouring_members, ONE_GROUP)
  end)

  it("add floats by compare and exchange", function()
    leaves(
      { 36 },
      cl.zeros(1, "float"),
      kernels.float_atomic_add,
      TWO_GROUPS,
      { 1, 2, 3, 4, 5, 6, 7, 8 }
    )
  end)

  it("test before an atomic maximum", function()
    leaves({ 9 }, ints { 0 }, kernels.test_then_max, TWO_GROUPS, { 3, 1, 4, 1, 5, 9, 2, 6 })
  end)

  it("compact a stream", function()
    local count, out = ints { 0 }, cl.empty(8, "int")
    kernels.compact(TWO_GROUPS, { 3, 0, 4, 0, 0, 9, 2, 6 }, count, out)
    assert.all_equal({ 5 }, count)
    local kept = out[{ { 1, 5 } }]:totable()
    table.sort(kept)
    assert.same({ 2, 3, 4, 6, 9 }, kept)
  end)

  it("claim a slot before they write to it", function()
    leaves({ 6, 7 }, ints { 1, 2 }, kernels.claim_slots, TWO_GROUPS, ints { 0, 0 })
  end)

  it("leave the total to the last group", function()
    local parts, done = cl.empty(2, "int"), ints { 0 }
    leaves(
      { 10 },
      ints { 0 },
      kernels.last_group_done,
      { 4, group = 2 },
      { 1, 2, 3, 4 },
      parts,
      done
    )
    leaves(
      { 26 },
      ints { 0 },
      kernels.last_group_done,
      { 4, group = 2 },
      { 5, 6, 7, 8 },
      parts,
      done
    )
  end)

  it("read one tile while the next is copied", function()
    gives(
      { 24, 21, 18, 15 },
      kernels.double_buffered,
      ONE_GROUP,
      3,
      { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 }
    )
  end)

  it("copy up to the very end", function()
    gives({ 2, 4, 6 }, kernels.copies_at_the_edge, ONE_GROUP, { 1, 2, 3, 4, 5, 6 })
  end)

  it("get the same buffer for each argument", function()
    local x = ints { 1, 2, 3, 4 }
    leaves({ 2, 4, 6, 8 }, x, kernels.add, ONE_GROUP, x, x)
  end)

  it("get views that overlap or interleave", function()
    local x = ints { 1, 2, 3, 4, 5 }
    gives({ 3, 5, 7, 9 }, kernels.add, ONE_GROUP, x[{ { 1, 4 } }], x[{ { 2, 5 } }])
    local odd, even = x[{ { 1, 3, 2 } }], x[{ { 2, 4, 2 } }]
    leaves({ 2, 6 }, even, kernels.add, 2, odd, odd)
  end)
end)

describe("the sanitizer passes a kernel that", function()
  local kernels = kernels_of "discarded.cl"

  it("discards a halo that was never written", function()
    gives({ 2, 4, 6, 3 }, kernels.unwritten_halo, ONE_GROUP, { 1, 2, 3, 4 })
  end)

  it("copies an array that is partly filled", function()
    gives({ 2, 1 }, kernels.partly_filled, 1, 2, { 1, 2 })
  end)

  it("masks off the bits that were never written", function()
    gives({ 1, 2 }, kernels.masked_bits, 2)
  end)

  it("discards its output's old value", function()
    leaves({ 1, 1 }, cl.empty(2, "float"), kernels.unused_old_value, 2, 0)
  end)

  it("has a function write its variables", function()
    gives({ 2, 4 }, kernels.written_by_function, 1, { 42 })
  end)

  it("discards a division by zero", function()
    gives(
      { 3, -1, 2, -1 },
      kernels.discarded_quotient,
      4,
      { 6, 7, 8, 9 },
      { 2, 0, 4, 0 },
      { 1, 0, 1, 0 }
    )
  end)

  it("divides a float by zero", function()
    gives({ 1 }, kernels.float_division, 1, { 1, 0 })
  end)
end)

describe("the sanitizer passes a kernel that", function()
  local kernels = kernels_of "images.cl"

  local function picture()
    return cl.image(cl.array({ { 1, 2, 3, 4 } }, "float"))
  end

  it("sets one lane for an image of one channel", function()
    cl.skip_unless "images"
    local canvas = cl.image { width = 3, height = 1, order = "r" }
    kernels.one_channel(3, canvas)
    assert.all_equal({ { 0, 1, 2 } }, canvas:read())
  end)

  it("reads an image's border", function()
    cl.skip_unless "images"
    leaves({ 0, 4, 0 }, cl.empty(3, "float"), kernels.border_reads, 3, picture())
  end)

  it("reads outside an image through a sampler argument that clamps", function()
    cl.skip_unless "images"
    local clamped_reads = kernels_of("samplers.cl").clamped_reads
    leaves({ 1, 4 }, cl.empty(2, "float"), clamped_reads, 1, picture(), cl.sampler {})
  end)

  it("reads an image's last pixels without clamping", function()
    cl.skip_unless "images"
    leaves({ 4, 3, 4 }, cl.empty(3, "float"), kernels.reads_at_the_edge, 1, picture())
  end)
end)
