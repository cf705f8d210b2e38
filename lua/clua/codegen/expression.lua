--- The part of a kernel that every schedule shares: its head, and the code for one vector of the
--- expression. The elements are numbered in the order of iteration, and a vector is `count` of them
--- from number `i`, so it may run over the end of a row. Only its loads and stores care.
local faults = require "clua.codegen.faults"
local memory = require "clua.codegen.memory"
local plans = require "clua.codegen.plan"
local types = require "clua.codegen.types"

local expression = {}

local UNSIGNED = { "uchar", "ushort", [4] = "uint", [8] = "ulong" }

--- The value in a slot, in every lane.
---@param writer clua.Writer
---@param type_name string
---@param slot integer
---@return string
function expression.constant(writer, type_name, slot)
  local size, stored = types.info[type_name].size, types.stored(type_name, 1)
  local bits = size == 16 and ("(ulong2)(given.slot[%d], given.slot[%d])"):format(slot, slot + 1)
    or ("(%s)given.slot[%d]"):format(UNSIGNED[size], slot)
  local value = memory.decode(writer, type_name, ("as_%s(%s)"):format(stored, bits), 1)
  return ("(%s)(%s)"):format(types.value(type_name, writer.width), value)
end

--- Opens the kernel, and names what it is given.
---@param writer clua.Writer
---@param plan clua.Plan
---@param settings string[] the names of the schedule's settings
function expression.open_kernel(writer, plan, settings)
  local index = plan.index
  local parameters = { ("global %s *restrict out"):format(types.stored(plan.output.type, 1)) }
  for _, node in ipairs(plan.nodes) do
    if node.kind == "leaf" then
      parameters[#parameters + 1] = ("global const %s *restrict %s_data"):format(
        types.stored(node.type, 1),
        node.name
      )
    end
  end
  writer:add("typedef struct { long slot[%d]; } Given;", plan.slots)
  table.insert(parameters, "Given given")
  if plan.may_fault then
    table.insert(parameters, faults.PARAMETER)
    writer.faults = "faults"
  end
  writer:add("kernel void fused(%s) {", table.concat(parameters, ", "))
  local function name_slot(name, slot)
    writer:add("const %s %s = given.slot[%d];", index, name, slot)
  end
  name_slot("size", plans.SIZE_SLOT)
  for position, name in ipairs(settings) do
    name_slot(name, plans.SETTINGS_SLOT + position - 1)
  end
  for axis = 0, plan.rank - 1 do
    name_slot("length" .. axis, plans.AXES_SLOT + 3 * axis)
  end
  if writer.width > 1 then
    writer:add(
      "const %s%d lanes = (%s%d)(%s);",
      index,
      writer.width,
      index,
      writer.width,
      memory.each_lane(writer.width, tostring)
    )
  end
  for position = 0, #plan.nodes do
    local node = plan.nodes[position] or plan.output
    if node.kind == "scalar" then
      writer:add(
        "const %s %s = %s;",
        types.value(node.type, writer.width),
        node.name,
        expression.constant(writer, node.type, node.slot)
      )
    elseif node.access then
      name_slot(node.name .. "_start", node.slot)
      for axis = 0, (node.access == "flat" or node.access == "gather") and -1 or plan.rank - 1 do
        name_slot(("%s_step%d"):format(node.name, axis), node.slot + 1 + axis)
      end
    end
  end
end

--- Declares PREFIX0, PREFIX1...: the position of element `number` along each axis from `first` on.
---@param writer clua.Writer
---@param plan clua.Plan
---@param prefix string
---@param number string
---@param width integer
---@param first? integer
function expression.split(writer, plan, prefix, number, width, first)
  local index, long = types.vector(plan.index, width), types.vector("ulong", width)
  for axis = first or 0, plan.rank - 2 do
    local slot = plans.AXES_SLOT + 3 * axis
    local quotient = plan.index == "long" and ("%s / length%d"):format(number, axis)
      or ("convert_%s(convert_%s(as_u%s(%s)) * (ulong)(uint)given.slot[%d] >> (ulong)given.slot[%d])"):format(
        index,
        long,
        index,
        number,
        slot + 1,
        slot + 2
      )
    local rest = ("%s_rest%d"):format(prefix, axis)
    writer:add(
      "const %s %s = %s, %s%d = %s - %s * length%d;",
      index,
      rest,
      quotient,
      prefix,
      axis,
      number,
      rest,
      axis
    )
    number = rest
  end
  writer:add("const %s %s%d = %s;", index, prefix, plan.rank - 1, number)
end

---@param plan clua.Plan
---@param node clua.PlanNode
---@param prefix string of the positions
---@param number string the element's number
---@return string
function expression.offset(plan, node, prefix, number)
  if node.access == "flat" then
    return ("%s_start + %s"):format(node.name, number)
  end
  local terms = { node.name .. "_start" }
  for axis = 0, plan.rank - 1 do
    terms[#terms + 1] = ("%s%d * %s_step%d"):format(prefix, axis, node.name, axis)
  end
  return table.concat(terms, " + ")
end

--- A whole vector that lies within one row, whose first element is at `offset`.
---@param writer clua.Writer
---@param plan clua.Plan
---@param node clua.PlanNode
---@param offset string
---@return string
function expression.load_in_row(writer, plan, node, offset)
  local width, data = writer.width, node.name .. "_data"
  local vector = types.stored(node.type, width)
  local step = node.access == "flat" and "1" or node.name .. "_step0"
  local offsets = width == 1 and offset or ("%s + lanes * %s"):format(offset, step)
  if node.kind == "index" then
    return ("convert_%s(%s)"):format(vector, offsets)
  elseif width == 1 or node.access == "flat" or node.access == "unit" then
    return memory.load(writer, node.type, data .. " + " .. offset)
  elseif node.access == "splat" then
    return ("(%s)(%s[%s])"):format(vector, data, offset)
  elseif node.access == "reverse" then
    local backwards = ("fedcba9876543210"):sub(-width)
    return ("(%s).s%s"):format(
      memory.load(writer, node.type, ("%s + %s - %d"):format(data, offset, width - 1)),
      backwards
    )
  end
  return memory.load_strided(writer, node.type, plan.index, data .. " + " .. offset, step)
end

---@param writer clua.Writer
---@param plan clua.Plan
---@param offset string
---@param value string
---@param streaming? string
function expression.store_in_row(writer, plan, offset, value, streaming)
  local output = plan.output
  if writer.width == 1 or output.access == "flat" or output.access == "unit" then
    memory.store(writer, output.type, "out + " .. offset, value, streaming)
  else
    memory.scatter(
      writer,
      output.type,
      plan.index,
      "out",
      offset .. " + lanes * out_step0",
      value,
      writer.width
    )
  end
end

--- The leaves and indices that move with the iteration.
---@param plan clua.Plan
---@return clua.PlanNode[]
function expression.streams(plan)
  local streams = {}
  for _, node in ipairs(plan.nodes) do
    if node.access and node.access ~= "gather" then
      streams[#streams + 1] = node
    end
  end
  return streams
end

--- Runs `whole` where the vector can move as one, and else `by_lane`, in which `number` and the
--- positions `lane0`... have a lane each. Lanes past `count` repeat the last element.
---@param writer clua.Writer
---@param plan clua.Plan
---@param is_flat boolean
---@param whole fun()
---@param by_lane fun()
local function branch(writer, plan, is_flat, whole, by_lane)
  local width = writer.width
  if width == 1 then
    return whole()
  end
  writer:add(
    "if (count == %d%s) {",
    width,
    is_flat and "" or (" && at0 + %d <= length0"):format(width)
  )
  whole()
  writer:add "} else {"
  writer:add(
    "const %s%d number = i + min(lanes, (%s%d)(count - 1));",
    plan.index,
    width,
    plan.index,
    width
  )
  if not is_flat then
    expression.split(writer, plan, "lane", "number", width)
  end
  by_lane()
  writer:add "}"
end

--- Loads each stream's vector at `i` into NAME_stored.
---@param writer clua.Writer
---@param plan clua.Plan
function expression.load(writer, plan)
  local groups = { [true] = {}, [false] = {} }
  for _, node in ipairs(expression.streams(plan)) do
    table.insert(groups[node.access == "flat"], node)
    writer:add("%s %s_stored;", types.stored(node.type, writer.width), node.name)
  end
  if #groups[false] > 0 or plan.output.access ~= "flat" then
    expression.split(writer, plan, "at", "i", 1)
  end
  for _, is_flat in ipairs { true, false } do
    local function each(load)
      return function()
        for _, node in ipairs(groups[is_flat]) do
          writer:add("%s_stored = %s;", node.name, load(node))
        end
      end
    end
    local whole = each(function(node)
      return expression.load_in_row(writer, plan, node, expression.offset(plan, node, "at", "i"))
    end)
    local by_lane = each(function(node)
      local offsets = expression.offset(plan, node, "lane", "number")
      return node.kind == "index"
          and ("convert_%s(%s)"):format(types.stored(node.type, writer.width), offsets)
        or memory.gather(writer, node.type, plan.index, node.name .. "_data", offsets)
    end)
    if #groups[is_flat] > 0 then
      branch(writer, plan, is_flat, whole, by_lane)
    end
  end
end

--- Stores the vector at `i`.
---@param writer clua.Writer
---@param plan clua.Plan
---@param value string a variable
---@param streaming? string
function expression.store(writer, plan, value, streaming)
  local output = plan.output
  branch(writer, plan, output.access == "flat", function()
    expression.store_in_row(
      writer,
      plan,
      expression.offset(plan, output, "at", "i"),
      value,
      streaming
    )
  end, function()
    memory.scatter(
      writer,
      output.type,
      plan.index,
      "out",
      expression.offset(plan, output, "lane", "number"),
      value,
      "count"
    )
  end)
end

--- An operand as its rule takes it.
---@param writer clua.Writer
---@param node clua.PlanNode
---@param position integer
---@return string
local function operand_code(writer, node, position)
  local rule, operand = node.rule, node.operands[position] ---@cast rule -nil
  local value, wanted = operand.name, rule.operands[position]
  if rule.gathers[position] then
    return ("%s_data + %s_start"):format(value, value)
  elseif rule.fitted and rule.fitted[position] then
    local site = node.operands[#node.operands].name .. (writer.width > 1 and ".s0" or "")
    value = faults.fitted(writer, value, operand.type, wanted, site)
  end
  return writer:cast(value, operand.type, wanted)
end

--- Computes from the loaded vectors, and returns the root's value as the output's type.
---@param writer clua.Writer
---@param plan clua.Plan
---@return string
function expression.compute(writer, plan)
  for _, node in ipairs(plan.nodes) do
    local value
    if node.rule then
      local arguments = {}
      for position in ipairs(node.operands) do
        arguments[position] = operand_code(writer, node, position)
      end
      value = writer:call(node.rule, arguments)
    elseif node.access and node.access ~= "gather" then
      value = memory.decode(writer, node.type, node.name .. "_stored", writer.width)
    end
    if value then
      writer:add("const %s %s = %s;", types.value(node.type, writer.width), node.name, value)
    end
  end
  local root = plan.nodes[#plan.nodes]
  return writer:cast(root.name, root.type, plan.output.type)
end

return expression
