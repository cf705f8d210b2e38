--- Which spec is which, in terms that hold in every process that loads its file, and so which ones a
--- job runs. A key joins the name and the declaring line of a block to its parent's key. Blocks with
--- equal keys are twins: their order may differ between processes, so they stay together.
local identity = {}

local BLOCKS = { describe = true, it = true, pending = true }
local ORDERED_KEYS = { string = true, number = true, boolean = true }

--- Sets `clua_key` on a block within a file. The key of a file is empty.
---@param element table
---@param parent table
function identity.assign(element, parent)
  if BLOCKS[element.descriptor] and parent.clua_key then
    local trace, name = element.trace or {}, tostring(element.name):gsub(": 0x%x+", ": 0x")
    element.clua_key = ("%s/%s %q %q %s"):format(
      parent.clua_key,
      element.descriptor,
      name,
      trace.short_src,
      trace.currentline
    )
    element.clua_unordered = parent.clua_unordered
  end
end

--- `pairs` and `next` visit keys that are objects in the order of their addresses. A name made from
--- a counter in such a loop means another spec in each process, so what the block goes on to declare
--- is marked, and not shared out. Call this before loading libraries that keep their own copies of
--- the two functions, as Penlight does.
---@param current_block fun(): table?
function identity.watch_loops(current_block)
  local plain_pairs, plain_next = pairs, next
  local function inspect(map)
    local block = current_block()
    if block and block.clua_declaring and not block.clua_unordered and type(map) == "table" then
      for key in plain_next, map do
        block.clua_unordered = block.clua_unordered or not ORDERED_KEYS[type(key)]
      end
    end
  end
  rawset(_G, "pairs", function(map)
    inspect(map)
    return plain_pairs(map)
  end)
  rawset(_G, "next", function(map, key)
    if key == nil then
      inspect(map)
    end
    return plain_next(map, key)
  end)
end

--- Leaves out the children that are not this job's. Keys are dealt out in their sorted order.
---@param parent table
---@param children table[]
---@param job clua.Job
function identity.select(parent, children, job)
  local keys, ranks = {}, {}
  for _, child in ipairs(children) do
    if child.clua_key and not ranks[child.clua_key] then
      keys[#keys + 1], ranks[child.clua_key] = child.clua_key, true
    end
  end
  table.sort(keys)
  for rank, key in ipairs(keys) do
    ranks[key] = rank + (parent.clua_rank or 0)
  end
  local kept = 0
  for index = 1, #children do
    local child = children[index]
    children[index], child.clua_rank = nil, ranks[child.clua_key]
    local share = child.clua_unordered and 1 or child.clua_rank
    local is_shared_out = share and child.descriptor ~= "describe"
    if not (job.done[child.clua_key] or is_shared_out and share % job.shares ~= job.share) then
      kept = kept + 1
      children[kept] = child
    end
  end
end

return identity
