--- Running folds: `accumulate`, and what is built on it.
local Writer = require "clua.codegen.writer"
local cl = require "clua"
local memory = require "clua.codegen.memory"
local operands = require "clua.algorithms.operands"
local programs = require "clua.algorithms.programs"
local rules = require "clua.codegen.rules"
local traits_of = require("clua.traits").of
local types = require "clua.codegen.types"
local ufuncs = require "clua.array.ufuncs"

local scan = {}

local pieces = programs.pieces

--- Columns that a CPU scans side by side: enough to read memory in long runs.
local STRIP = 1024

--- Lines are cut at these lengths even where one item could take them whole, which bounds how many
--- floats are added one after another.
local LONGEST_CHUNK, LONGEST_VECTOR_CHUNK = 4096, 16384

--- Defines the function `name(data, at)`, which gives `width` accumulators.
---@param writer clua.Writer
---@param name string
---@param from string
---@param to string
---@param width integer
local function write_reader(writer, name, from, to, width)
  local address = ("(global const %s *)data + at"):format(types.stored(from, 1))
  local stored = width == 1 and ("*(%s)"):format(address) or memory.load(writer, from, address)
  writer:add("INLINE %s %s(global const void *data, long at) {", types.value(to, width), name)
  writer:add(
    "const %s value = %s;",
    types.value(from, width),
    memory.decode(writer, from, stored, width)
  )
  writer:add("return %s;\n}", writer:cast("value", from, to, width))
end

--- Defines the function `name(data, at, value)`.
---@param writer clua.Writer
---@param name string
---@param type_name string
local function write_writer(writer, name, type_name)
  writer:add("INLINE void %s(global void *data, long at, Value value) {", name)
  local stored = memory.encode(writer, type_name, "value", 1)
  writer:add("((global %s *)data)[at] = %s;\n}", types.stored(type_name, 1), stored)
end

--- Adding -0.0 leaves every float as it is, which 0.0 does not.
---@param identity number|boolean
---@return string
local function identity_text(identity)
  if type(identity) == "boolean" then
    return identity and "1" or "0"
  elseif math.abs(identity) == math.huge then
    return identity > 0 and "INFINITY" or "-INFINITY"
  end
  return identity == 0 and "-0.0f" or ("0x%xUL"):format(identity)
end

---@param writer clua.Writer
---@param fold clua.Fold
---@param input string
local function write_vector_functions(writer, fold, input)
  local rule = fold.rule
  writer:add("typedef %s Vector;", types.value(rule.result, 16))
  writer:add("#define IDENTITY (Value)(%s)", identity_text(fold.identity))
  writer:add "INLINE Vector combine_vectors(Vector a, Vector b) {"
  writer:add("return %s;\n}", writer:call(rule, { "a", "b" }))
  write_reader(writer, "read_vector", input, rule.result, 16)
  writer:add "INLINE void write_vector(global void *data, long at, Vector value, bool streams) {"
  local address = ("(global %s *)data + at"):format(types.stored(fold.result, 1))
  memory.store(
    writer,
    fold.result,
    address,
    memory.encode(writer, fold.result, "value", 16),
    "streams"
  )
  writer:add "}"
end

--- What the kernels of a scan know of its types and its operation.
---@param traits clua.Traits
---@param fold clua.Fold
---@param input string
---@param has_vectors? boolean
---@return string
local function prelude(traits, fold, input, has_vectors)
  local writer, rule = Writer.new(traits, has_vectors and 16 or 1), fold.rule
  writer:add("typedef %s Value;", types.value(rule.result, 1))
  writer:add(
    "INLINE Value combine(Value a, Value b) {\nreturn %s;\n}",
    writer:call(rule, { "a", "b" }, 1)
  )
  write_reader(writer, "read_input", input, rule.result, 1)
  write_reader(writer, "read_total", rule.result, rule.result, 1)
  write_writer(writer, "write_output", fold.result)
  write_writer(writer, "write_total", rule.result)
  if has_vectors then
    write_vector_functions(writer, fold, input)
  end
  return writer:text()
end

---@param traits clua.Traits
---@param fold clua.Fold
---@param input string
---@param form "vectors"|"strips"|"single"
---@return clua.Recipe
local function describe_lines(traits, _, fold, input, form)
  return {
    prelude = prelude(traits, fold, input, form == "vectors"),
    defines = { STRIP = form == "strips" and STRIP or 1, VECTORS = form == "vectors" },
  }
end

--- An item needs local memory for its run and for one total. The levels of the board only shrink
--- with groups of two or more.
---@param traits clua.Traits
---@param group integer
---@param fold clua.Fold
---@param input string
---@return clua.Recipe?
local function describe_tiles(traits, group, fold, input)
  local size = math.max(4, types.info[fold.rule.result].size)
  local room = math.min(128, programs.local_room(traits) // group - size) // size
  if room < 1 or group == 1 then
    return nil
  end
  return {
    prelude = prelude(traits, fold, input),
    defines = { RUN = room - 1 | 1, ONE_PASS = traits.groups_may_wait and 1 or 0, SLOT = size // 4 },
  }
end

---@param fold clua.Fold
---@param input clua.Array
---@return string
local function variant_of(fold, input)
  return ("%p %s %s %s"):format(fold.rule, fold.freedom, input.type, fold.result)
end

---@param algorithm clua.Algorithm
---@param input clua.Array
---@param board clua.Array
---@param tiles integer
---@param length integer
local function fill_board(algorithm, input, board, tiles, length)
  local group, level, span = algorithm.GROUP, 0, 1
  algorithm:run("post_tiles", (tiles - 1) * group, input, board, length)
  while tiles - 1 >= span * group do
    algorithm:run(
      "post_level",
      (tiles - 1) // span // group * group,
      board,
      level,
      tiles // span,
      span,
      length
    )
    level, span = level + tiles // span, span * group
  end
end

---@param algorithm clua.Algorithm
---@param input clua.Array
---@param output clua.Array
---@param length integer
local function scan_tiles(algorithm, input, output, length)
  local context = input.context
  local tiles = pieces(input.size, algorithm.GROUP * algorithm.RUN)
  local slots = tiles + tiles // (algorithm.GROUP - 1)
  local make = algorithm.ONE_PASS == 1 and tiles > 1 and context.zeros or context.empty
  local board <close> = make(context, 1 + slots * algorithm.SLOT, "ulong")
  if algorithm.ONE_PASS == 0 then
    fill_board(algorithm, input, board, tiles, length)
  end
  algorithm:run("scan_tiles", tiles * algorithm.GROUP, output, input, board, input.size, length)
end

---@param traits clua.Traits
---@param fold clua.Fold
---@param length integer
---@param inner integer
---@return "vectors"|"strips"|"single"
local function form_for(traits, fold, length, inner)
  if not traits.likes_long_runs or inner > 1 then
    return traits.likes_long_runs and "strips" or "single"
  end
  local has_vectors = fold.freedom == "any order" and types.info[fold.rule.result].lanes == 1
  -- Oclgrind takes the lanes of a shuffle for uninitialised, or crashes on them.
  return has_vectors and length >= 16 and not traits.is_simulator and "vectors" or "single"
end

--- A GPU needs many pieces to be busy.
---@param traits clua.Traits
---@param fold clua.Fold
---@param form string
---@param size integer
---@return integer
local function chunk_for(traits, fold, form, size)
  if fold.freedom == "in order" then
    return size
  elseif traits.likes_long_runs then
    return form == "vectors" and LONGEST_VECTOR_CHUNK or LONGEST_CHUNK
  end
  return math.min(LONGEST_CHUNK, math.max(32, size // (1024 * traits.compute_units)))
end

local scan_dense

---@param fold clua.Fold
---@param input clua.Array
---@param output clua.Array
---@param length integer
---@param inner integer
local function scan_lines(fold, input, output, length, inner)
  local context, size = input.context, input.size
  local traits = traits_of(context)
  local form = form_for(traits, fold, length, inner)
  local algorithm = programs.get(
    context,
    "scan_lines.cl",
    variant_of(fold, input) .. form,
    describe_lines,
    fold,
    input.type,
    form
  )
  local chunk = math.min(length, chunk_for(traits, fold, form, size))
  local outer, chunks = size // length // inner, pieces(length, chunk)
  local count = outer * chunks * pieces(inner, algorithm.STRIP)
  local batch = traits.likes_long_runs and pieces(LONGEST_VECTOR_CHUNK, size // count) or 1
  local items = pieces(count, batch)
  if chunks == 1 then
    return algorithm:run(
      "scan_pieces",
      items,
      output,
      input,
      input,
      count,
      batch,
      length,
      inner,
      chunk,
      1
    )
  end
  local totals <close> = context:empty(outer * chunks * inner, fold.rule.result)
  algorithm:run("fold_pieces", items, totals, input, count, batch, length, inner, chunk, chunks)
  local of_totals =
    { rule = fold.rule, freedom = fold.freedom, identity = fold.identity, result = totals.type }
  local carries <close> = scan_dense(of_totals, totals, chunks, inner)
  algorithm:run(
    "scan_pieces",
    items,
    output,
    input,
    carries,
    count,
    batch,
    length,
    inner,
    chunk,
    chunks
  )
end

--- Scans a dense array, seen as of shape (any, length, inner), along its middle axis.
---@param fold clua.Fold
---@param input clua.Array
---@param length integer
---@param inner integer
---@return clua.Array
function scan_dense(fold, input, length, inner)
  local context = input.context
  local output = context:empty(input.shape, fold.result)
  if input.size == 0 then
    return output
  end
  local in_tiles = not traits_of(context).likes_long_runs
    and inner == 1
    and fold.freedom ~= "in order"
    and programs.find(
      context,
      "scan_tiles.cl",
      variant_of(fold, input),
      describe_tiles,
      fold,
      input.type
    )
  if in_tiles then
    scan_tiles(in_tiles, input, output, length)
  else
    scan_lines(fold, input, output, length, inner)
  end
  return output
end

--- The kernels of a scan record no faults, since they also combine padding. So each step of the
--- finished scan is done again, all at once, by an expression that does.
---@param ufunc clua.Ufunc
---@param input clua.Array
---@param output clua.Array
---@param length integer
---@param inner integer
local function check_steps(ufunc, input, output, length, inner)
  local shape = { -1, length, inner }
  local before = output:reshape(shape)[{ {}, { 1, -2 } }]
  local values = input:reshape(shape)[{ {}, { 2, -1 } }]
  ufunc(before, values:astype(output.type)):eval():close()
end

---@param ufunc clua.Ufunc
---@param array clua.Array|table
---@param axis? integer by default, all elements in row-major order
---@return clua.Array
function scan.accumulate(ufunc, array, axis)
  array = operands.array(array)
  local fold, _, length, inner = ufuncs.fold_of(ufunc, array), nil, array.size, 1
  if axis ~= nil then
    _, length, inner = operands.around(array.shape, operands.axis(axis, array.shape))
  end
  local input <close> = operands.dense(array)
  local output <close> = scan_dense(fold, input, length, inner)
  if fold.rule.records and length > 1 and input.size > 0 then
    check_steps(ufunc, input, output, length, inner)
  end
  return output:reshape(axis and array.shape or length)
end

---@param array clua.Array|table
---@param axis? integer
---@return clua.Array
function scan.cumsum(array, axis)
  return scan.accumulate(cl.add, array, axis)
end

---@param array clua.Array|table
---@param axis? integer
---@return clua.Array
function scan.cumprod(array, axis)
  return scan.accumulate(cl.multiply, array, axis)
end

---@type table<string, clua.Fold>
local sums = {}

--- Running sums of a dense array of counts, in their own type.
---@param counts clua.Array
---@param length integer
---@param inner integer
---@return clua.Array
function scan.counts(counts, length, inner)
  local name = counts.type
  if length == 1 then
    return counts:view(name)
  end
  sums[name] = sums[name]
    or {
      rule = rules.specialise(require("clua.codegen.operators").add, { name, name }, "float"),
      freedom = "any order",
      identity = 0,
      result = name,
    }
  return scan_dense(sums[name], counts, length, inner)
end

return scan
