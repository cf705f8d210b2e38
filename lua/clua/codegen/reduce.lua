--- The schedules of one stage of a reduction; src/graph/reduce.c divides the work. Each returns how
--- many vectors an item may take.
local expression = require "clua.codegen.expression"
local memory = require "clua.codegen.memory"
local plans = require "clua.codegen.plan"
local types = require "clua.codegen.types"

local reduce = {}

--- How many values go into an inner accumulator before it joins the outer one.
local INNER_RUN = 16

---@param writer clua.Writer
---@param plan clua.Plan
---@param settings string[]
---@return string vector the accumulator's type
local function open_kernel(writer, plan, settings)
  local vector = types.value(plan.output.type, writer.width)
  expression.open_kernel(writer, plan, settings)
  writer:add(
    "const %s identity = %s;",
    vector,
    expression.constant(writer, plan.output.type, plans.IDENTITY_SLOT)
  )
  return vector
end

--- Sets `value`, with the identity in the lanes past `count`.
---@param writer clua.Writer
---@param plan clua.Plan
local function compute_value(writer, plan)
  expression.load(writer, plan)
  writer:add("value = %s;", expression.compute(writer, plan))
  if writer.width > 1 then
    writer:add(
      "if (count < %d) value = bitselect(identity, value, as_%s(convert_%s(lanes < count)));",
      writer.width,
      types.value(plan.output.type, writer.width),
      types.mask(plan.output.type, writer.width)
    )
  end
end

--- Folds the lanes of `total` into `folded`.
---@param writer clua.Writer
---@param plan clua.Plan
local function fold_lanes(writer, plan)
  local type_name, value, width = plan.output.type, "total", writer.width
  while width > 1 do
    width = width // 2
    local halves = writer:call(plan.combine, { value .. ".lo", value .. ".hi" }, width)
    value = "total" .. width
    writer:add("const %s %s = %s;", types.value(type_name, width), value, halves)
  end
  writer:add("%s folded = %s;", types.value(type_name, 1), value)
end

--- `sharers` neighbouring items fold one chunk of one output.
---@param writer clua.Writer
---@param plan clua.Plan
---@param group integer
---@return integer span
function reduce.along(writer, plan, group)
  local width, index, type_name = writer.width, plan.index, plan.output.type
  local vector = open_kernel(writer, plan, { "length", "parts", "chunk", "sharers" })
  local sharers = group == 1 and "1" or "sharers"
  writer:add(
    "const %s item = get_global_id(0), task = item / %s, sharer = item %% %s;",
    index,
    sharers,
    sharers
  )
  writer:add("const %s row = task / parts * length, start = task %% parts * chunk;", index)
  writer:add("const %s stop = row < size ? row + min(length, start + chunk) : 0;", index)
  writer:add("%s total = identity;", vector)
  writer:add("for (%s i = row + start + sharer * %d; i < stop;) {", index, width)
  writer:add("%s inner = identity, value;", vector)
  writer:add(
    "for (int taken = 0; taken < %d && i < stop; taken++, i += %s * %d) {",
    INNER_RUN,
    sharers,
    width
  )
  writer:add("const %s count = min(stop - i, (%s)%d);", index, index, width)
  compute_value(writer, plan)
  writer:add("inner = %s;\n}", writer:call(plan.combine, { "inner", "value" }))
  writer:add("total = %s;\n}", writer:call(plan.combine, { "total", "inner" }))
  fold_lanes(writer, plan)
  if group > 1 then
    writer:add(
      "local %s shared[%d];\nconst int self = get_local_id(0);",
      types.value(type_name, 1),
      group
    )
    writer:add "for (int distance = sharers / 2; distance > 0; distance /= 2) {"
    writer:add "if (sharer >= distance && sharer < 2 * distance) shared[self] = folded;\nbarrier(CLK_LOCAL_MEM_FENCE);"
    writer:add(
      "if (sharer < distance) folded = %s;\n}",
      writer:call(plan.combine, { "folded", "shared[self + distance]" }, 1)
    )
  end
  writer:add(
    "if (sharer == 0 && row < size) out[task] = %s;\n}",
    memory.encode(writer, type_name, "folded", 1)
  )
  return writer.target.likes_long_runs and 1024 or INNER_RUN
end

--- An item folds `run` rows, in order, for its columns. On a CPU those are as many as stay in the
--- first cache, so that it reads long pieces of each row.
---@param writer clua.Writer
---@param plan clua.Plan
---@return integer span
function reduce.across(writer, plan)
  local width, index, type_name = writer.width, plan.index, plan.output.type
  local span = writer.target.likes_long_runs
      and math.min(256, 16384 // (width * types.info[type_name].size))
    or 1
  local vector = open_kernel(writer, plan, { "row_length", "rows", "run", "columns" })
  writer:add(
    "const %s item = get_global_id(0), part = item / columns, left = item %% columns * %d;",
    index,
    span * width
  )
  writer:add("const %s top = part * run, bottom = min(rows, top + run);", index)
  writer:add "if (top >= rows) return;"
  local vectors = span == 1 and "1"
    or ("min((row_length - left + %d) / %d, (%s)%d)"):format(width - 1, width, index, span)
  writer:add("const int vectors = %s;\n%s totals[%d];", vectors, vector, span)
  writer:add("for (%s row = top; row < bottom; row++) {", index)
  writer:add "for (int each = 0; each < vectors; each++) {"
  writer:add("const %s column = left + each * %d, i = row * row_length + column;", index, width)
  writer:add(
    "const %s count = min(min(row_length - column, size - i), (%s)%d);",
    index,
    index,
    width
  )
  writer:add("%s value = identity;\nif (count > 0) {", vector)
  compute_value(writer, plan)
  writer:add(
    "}\nif (row > top) value = %s;",
    writer:call(plan.combine, { "totals[each]", "value" })
  )
  writer:add "totals[each] = value;\n}\n}"
  writer:add "for (int each = 0; each < vectors; each++) {"
  writer:add("const %s column = left + each * %d, i = part * row_length + column;", index, width)
  writer:add("const %s count = min(row_length - column, (%s)%d);", index, index, width)
  writer:add(
    "const %s result = %s;",
    types.stored(type_name, width),
    memory.encode(writer, type_name, "totals[each]", width)
  )
  expression.store(writer, plan, "result")
  writer:add "}\n}"
  return span
end

return reduce
