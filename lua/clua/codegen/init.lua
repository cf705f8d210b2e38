--- OpenCL C for a plan. Nothing here touches a device.
local Writer = require "clua.codegen.writer"
local plans = require "clua.codegen.plan"
local types = require "clua.codegen.types"

local codegen = {}

local SCHEDULES = {
  map = "clua.codegen.map",
  tiles = "clua.codegen.map",
  along = "clua.codegen.reduce",
  across = "clua.codegen.reduce",
}

--- CPU drivers do not vectorise math calls by themselves, so they get the widest vectors. A GPU is
--- fastest at 16 bytes a load.
---@param plan clua.Plan
---@param target clua.Traits
---@return integer
local function vector_width(plan, target)
  local widest = plan.combine and 1 or types.info[plan.output.type].size
  local scalar_only = plan.combine and plan.combine.scalar_only
  for position = 0, #plan.nodes do
    local node = plan.nodes[position] or plan.output
    scalar_only = scalar_only or types.info[node.type].kind == "complex"
    scalar_only = scalar_only
      or node.rule and (node.rule.scalar_only or next(node.rule.gathers) ~= nil)
    widest = node.access and node ~= plan.output and math.max(widest, types.info[node.type].size)
      or widest
  end
  return scalar_only and 1 or target.likes_long_runs and 16 or 16 // widest
end

---@param key integer[]
---@param target clua.Traits
---@return string source
---@return integer width
---@return integer group
---@return integer span
function codegen.generate(key, target)
  local plan = plans.decode(key)
  local writer = Writer.new(target, vector_width(plan, target))
  -- One size for all launches: PoCL compiles again for each new one.
  local group = target.likes_long_runs and 1 or 256
  local largest = target.max_group_size
  if plan.schedule == "along" then -- each item has an accumulator in local memory
    largest = math.min(largest, target.local_memory_size // types.info[plan.output.type].size)
  end
  while group > math.max(largest, 1) do
    group = group // 2
  end
  local span = require(SCHEDULES[plan.schedule])[plan.schedule](writer, plan, group)
  return writer:text(), writer.width, group, span
end

return codegen
