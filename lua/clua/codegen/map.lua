--- The element-wise schedules. Each returns how much an item takes at a time.
local expression = require "clua.codegen.expression"
local memory = require "clua.codegen.memory"
local types = require "clua.codegen.types"

local map = {}

---@param writer clua.Writer
---@param plan clua.Plan
local function compute_result(writer, plan)
  local type_name = plan.output.type
  local value = memory.encode(writer, type_name, expression.compute(writer, plan), writer.width)
  writer:add("const %s result = %s;", types.stored(type_name, writer.width), value)
end

--- On a CPU an item walks a long chunk. On a GPU neighbouring items take neighbouring vectors.
---@param writer clua.Writer
---@param plan clua.Plan
---@param group integer
---@return integer span
function map.map(writer, plan, group)
  local width, index = writer.width, plan.index
  local span = writer.target.likes_long_runs and 16384 // width or width == 1 and 4 or 1
  local stride = group * width
  expression.open_kernel(writer, plan, { "streaming" })
  writer:add(
    "const %s first = (%s)get_group_id(0) * %d + (%s)get_local_id(0) * %d;",
    index,
    index,
    span * stride,
    index,
    width
  )
  writer:add("const %s stop = min(size, first + %d);", index, span * stride)
  writer:add("for (%s i = first; i < stop; i += %d) {", index, stride)
  writer:add("const %s count = min(size - i, (%s)%d);", index, index, width)
  expression.load(writer, plan)
  compute_result(writer, plan)
  expression.store(writer, plan, "result", "streaming")
  writer:add(span == 1 and "break;\n}\n}" or "}\n}")
  return span
end

--- The columns of a square, after log2(width) rounds of shuffles.
---@param writer clua.Writer
---@param name string
---@param vector string
---@param lines string[]
---@return string[]
local function turn_by_shuffles(writer, name, vector, lines)
  local width = #lines
  for round = 1, math.floor(math.log(width, 2) + 0.5) do
    local turned = {}
    for line = 1, width do
      local pair, half = (line - 1) % (width // 2), line <= width // 2 and "even" or "odd"
      turned[line] = ("%s_%d_%d"):format(name, round, line)
      writer:add(
        "const %s %s = (%s)(%s.%s, %s.%s);",
        vector,
        turned[line],
        vector,
        lines[2 * pair + 1],
        half,
        lines[2 * pair + 2],
        half
      )
    end
    lines = turned
  end
  return lines
end

--- The same for Oclgrind, which the shuffles crash.
---@param vector string
---@param lines string[]
---@return string[]
local function turn_by_lanes(vector, lines)
  local turned = {}
  for line = 1, #lines do
    local lanes = memory.each_lane(#lines, function(lane)
      return ("%s.s%x"):format(lines[lane + 1], line - 1)
    end)
    turned[line] = ("(%s)(%s)"):format(vector, lanes)
  end
  return turned
end

--- Loads a square by its contiguous lines, and turns it.
---@param writer clua.Writer
---@param plan clua.Plan
---@param node clua.PlanNode
local function load_turned(writer, plan, node)
  local width, name = writer.width, node.name
  local vector = types.stored(node.type, width)
  local lines = {}
  writer:add(
    "const %s %s_corner = %s;",
    plan.index,
    name,
    (expression.offset(plan, node, "at", ""):gsub("at1", "top"))
  )
  for line = 1, width do
    lines[line] = ("%s_0_%d"):format(name, line)
    local address = ("%s_data + %s_corner + %d * %s_step0"):format(name, name, line - 1, name)
    writer:add("const %s %s = %s;", vector, lines[line], memory.load(writer, node.type, address))
    memory.prefetch(writer, ("%s + %d"):format(address, 64 // types.info[node.type].size))
  end
  lines = writer.target.is_simulator and turn_by_lanes(vector, lines)
    or turn_by_shuffles(writer, name, vector, lines)
  writer:add("const %s %s_rows[] = { %s };", vector, name, table.concat(lines, ", "))
end

--- For leaves that are contiguous across the output's rows. An item takes squares of width x width,
--- so both sides move as whole vectors. Squares at the edges are shifted to fit, and overlap.
---@param writer clua.Writer
---@param plan clua.Plan
---@param group integer
---@return integer span
function map.tiles(writer, plan, group)
  local width, index, likes_long_runs = writer.width, plan.index, writer.target.likes_long_runs
  local span = likes_long_runs and 256 // width or 16
  expression.open_kernel(writer, plan, { "streaming", "tiles_across", "tiles_down" })
  writer:add("const %s tile = get_group_id(0), tile_row = tile / tiles_across;", index)
  if plan.rank > 2 then
    writer:add("const %s batch = tile_row / tiles_down;", index)
    expression.split(writer, plan, "at", "batch", 1, 2)
  end
  writer:add("for (int square = get_local_id(0); square < %d; square += %d) {", span * span, group)
  -- On a GPU, 32 neighbouring items cover 8 x 4 squares, which coalesces in both directions.
  local across = likes_long_runs and ("square %% %d"):format(span)
    or "(square & 7 | square >> 4 & 8)"
  local down = likes_long_runs and ("square / %d"):format(span) or "(square >> 3 & 15)"
  writer:add("const %s x = (tile %% tiles_across * %d + %s) * %d;", index, span, across, width)
  writer:add("const %s y = (tile_row %% tiles_down * %d + %s) * %d;", index, span, down, width)
  writer:add "if (x >= length0 || y >= length1) continue;"
  writer:add(
    "const %s at0 = min(x, length0 - %d), top = min(y, length1 - %d);",
    index,
    width,
    width
  )
  local streams = expression.streams(plan)
  for _, node in ipairs(streams) do
    if node.access == "transposed" and node.kind == "leaf" then
      load_turned(writer, plan, node)
    end
  end
  writer:add(
    "%sfor (int row = 0; row < %d; row++) {",
    likes_long_runs and "" or "#pragma unroll\n",
    width
  )
  writer:add("const %s at1 = top + row;", index)
  for _, node in ipairs(streams) do
    local value = node.access == "transposed" and node.kind == "leaf" and node.name .. "_rows[row]"
      or expression.load_in_row(writer, plan, node, expression.offset(plan, node, "at", ""))
    writer:add("const %s %s_stored = %s;", types.stored(node.type, width), node.name, value)
  end
  for position = 0, #streams do
    local node = streams[position] or plan.output
    if node.access == "unit" and node.kind ~= "index" then
      local data, below =
        node.kind == "leaf" and node.name .. "_data" or "out",
        ("%d * %s_step1"):format(width, node.name)
      local unless
      if node == plan.output then
        unless = ("streaming && (out_start | out_step1) %% %d == 0"):format(width)
      end
      memory.prefetch(
        writer,
        ("%s + %s + %s"):format(data, expression.offset(plan, node, "at", ""), below),
        unless
      )
    end
  end
  compute_result(writer, plan)
  expression.store_in_row(
    writer,
    plan,
    expression.offset(plan, plan.output, "at", ""),
    "result",
    "streaming"
  )
  writer:add "}\n}\n}"
  return span
end

return map
