--- Reads the key that src/graph/plan_kernel.c writes:
---   schedule, rank, wide, combining rule, output type, output access, then for each node
---   a leaf or an index: kind, type, access    a scalar: kind, type    an operation: kind, rule, operands
--- and numbers the 8-byte slots of the kernel's argument `given`, which that file fills in this order:
---   the count of elements, four settings, the identity (two), for each axis its length, multiplier
---   and shift, then for the output and each node: a scalar's value, or an offset and any strides.
local rules = require "clua.codegen.rules"
local types = require "clua.codegen.types"

local plans = {}

---@class clua.PlanNode
---@field name string its variable
---@field kind "leaf"|"index"|"scalar"|"operation"|"output"
---@field type string
---@field access? "flat"|"unit"|"reverse"|"splat"|"strided"|"transposed"|"gather"
---@field slot? integer
---@field rule? clua.RuleSpec
---@field operands? clua.PlanNode[]

---@class clua.Plan
---@field schedule "map"|"tiles"|"along"|"across"
---@field rank integer
---@field index "int"|"long"
---@field combine? clua.RuleSpec
---@field output clua.PlanNode
---@field nodes clua.PlanNode[] operands first, the root last
---@field slots integer
---@field may_fault? boolean

plans.SIZE_SLOT, plans.SETTINGS_SLOT, plans.IDENTITY_SLOT, plans.AXES_SLOT = 0, 1, 5, 7

local SCHEDULES = { "map", "tiles", "along", "across" }
local KINDS = { "leaf", "index", "scalar", "operation" }
local ACCESSES = { "flat", "unit", "reverse", "splat", "strided", "transposed", "gather" }
local PREFIXES = { leaf = "x", index = "position", scalar = "k", operation = "v" }

---@param key integer[]
---@return clua.Plan
function plans.decode(key)
  local position = 0
  local function take()
    position = position + 1
    return key[position]
  end
  local plan = { nodes = {} }
  plan.schedule = SCHEDULES[take() + 1]
  plan.rank = take()
  plan.index = take() == 1 and "long" or "int"
  plan.combine = rules.by_id[take()]
  plan.may_fault = plan.combine and rules.may_fault(plan.combine)
  plan.slots = plans.AXES_SLOT + 3 * plan.rank

  local function read_input(node)
    node.type, node.slot = types.by_id[take() + 1], plan.slots
    if node.kind == "scalar" then
      plan.slots = plan.slots + (types.info[node.type].size + 7) // 8
    else
      node.access = ACCESSES[take() + 1]
      plan.slots = plan.slots
        + 1
        + ((node.access == "flat" or node.access == "gather") and 0 or plan.rank)
    end
    return node
  end

  plan.output = read_input { name = "out", kind = "output" }
  while position < #key do
    local kind = KINDS[take() + 1]
    local node = { name = PREFIXES[kind] .. #plan.nodes + 1, kind = kind }
    if kind == "operation" then
      node.rule, node.operands = rules.by_id[take()], {}
      node.type, plan.may_fault = node.rule.result, plan.may_fault or rules.may_fault(node.rule)
      for index = 1, #node.rule.operands do
        node.operands[index] = plan.nodes[take() + 1]
      end
    else
      read_input(node)
    end
    plan.nodes[#plan.nodes + 1] = node
  end
  return plan
end

return plans
