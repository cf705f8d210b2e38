--- Lays out the work memory of one launch, and writes the plan that tells the twin of it.
local format = require "clua.sanitizer.format"
local traits = require "clua.traits"

local plan = {}

local WORD, MEBIBYTE = 8, 1 << 20

--- One run has at most this much shadow, and at most this many times its arguments' size. The cells
--- that do not fit are left to further runs.
local MOST_SHADOW, SHADOW_PER_BYTE, MOST_RUNS = 1024 * MEBIBYTE, 8, 4

--- Groups wait for a slot, so fewer than can run at once only costs time.
local MOST_SLOT_BYTES = 64 * MEBIBYTE
local GROUPS_PER_GPU_UNIT, ITEMS_PER_GPU_UNIT = 32, 2048
local CACHE_LINE_WORDS = 16

local MOST_RELEASE_BITS, LEAST_EPOCH_BITS = 20, 2

---@class clua.Layout
---@field head table<string, integer>
---@field entries table<integer, table<string, integer>> by region
---@field record_words integer the start of the work memory, which holds the findings
---@field words integer
---@field windows { entry: table<string, integer>, first: integer, cells: integer, stride: integer }[]
---@field window_words integer the shadow of global memory that one run has
---@field runs integer
---@field limit? string why it looks for no races

---@param sizes? integer[]
---@return integer
local function product(sizes)
  return sizes and sizes[1] * (sizes[2] or 1) * (sizes[3] or 1) or 0
end

---@param number integer
---@param unit integer
---@return integer
local function round_up(number, unit)
  return (number + unit - 1) // unit * unit
end

--- An array need not start on a multiple of its unit, and so may touch one more.
---@param region clua.TwinRegion
---@param size integer
---@return integer
local function cells_for(region, size)
  return region.shift and (size >> region.shift) + 1 or 0
end

--- Divides the bits of a stamp between the item and its count of barriers.
---@param layout clua.Layout
---@param twin clua.Twin
---@param range table
---@return integer groups at most
local function lay_out_stamp(layout, twin, range)
  local head, items, group = layout.head, product(range), product(range.group)
  local groups = twin.has_groups and group > 0 and items // group or items
  head.local_bits = twin.has_groups
      and format.bits_of(group > 0 and group or math.min(items, twin.kernel.work_group_size))
    or 0
  local item_bits = head.local_bits + format.bits_of(groups - 1)
  local epoch_shift = twin.item_shift + item_bits + (twin.publishes and format.PHASE_BITS or 0)
  if epoch_shift > 64 - LEAST_EPOCH_BITS then
    layout.limit, epoch_shift = "the launch has too many items", 63
  end
  head.item_mask = (1 << item_bits) - 1 << twin.item_shift
  head.group_mask = head.item_mask & -1 << twin.item_shift + head.local_bits
  head.epoch_step = 1 << epoch_shift
  head.release_mask = twin.publishes and (1 << math.min(item_bits, MOST_RELEASE_BITS)) - 1 or -1
  return groups
end

---@param layout clua.Layout
---@param twin clua.Twin
---@param range table
---@param groups integer
local function lay_out_slots(layout, twin, range, groups)
  local head, known = layout.head, traits.of(twin.kernel.context)
  local words = format.SLOT_WORDS
  for _, region in ipairs(twin.regions) do
    local entry = layout.entries[region.number]
    if region.space == "local" and not layout.limit then
      entry.shadow, entry.cell_count = words, cells_for(region, entry.size)
      words = words + entry.cell_count * (region.stride or 0)
    end
  end
  head.slot_words = round_up(words, CACHE_LINE_WORDS)
  local per_unit = known.is_cpu and 2
    or math.min(GROUPS_PER_GPU_UNIT, 1 + ITEMS_PER_GPU_UNIT // math.max(product(range.group), 1))
  head.slot_count = math.min(
    groups,
    known.compute_units * per_unit,
    1 + MOST_SLOT_BYTES // (WORD * head.slot_words)
  )
  head.slots = round_up(layout.words, CACHE_LINE_WORDS)
  head.slots_of_groups = head.slots + head.slot_count * head.slot_words
  layout.words = head.slots_of_groups + (groups + 1) // 2
end

--- The bytes that the shadow of one run may have.
---@param layout clua.Layout
---@param context clua.Context
---@param wanted integer
---@return integer
local function room_for(layout, context, wanted)
  local function room()
    local free = (context.memory_limit - context:stats().bytes_in_use) // 2
    return math.min(
      MOST_SHADOW,
      math.min(free, traits.of(context).max_allocation // 8 * 7) - WORD * layout.words
    )
  end
  if room() < math.min(wanted, MOST_SHADOW) then
    collectgarbage()
  end
  return math.max(room(), 0)
end

--- Members that overlap have the same cells.
---@param layout clua.Layout
---@param twin clua.Twin
---@param members clua.TrialArgument[]
local function lay_out_shadows(layout, twin, members)
  local words, bytes, firsts = 0, 0, {}
  for _, member in ipairs(members) do
    local memory, region = member.memory, twin.regions[member.position or #twin.regions]
    local cells = cells_for(region, memory.size)
    if not firsts[memory] then
      firsts[memory], words, bytes =
        words, words + cells * (region.stride or 0), bytes + memory.size
    end
    if cells > 0 then
      local entry = layout.entries[member.region]
      table.insert(
        layout.windows,
        { entry = entry, first = firsts[memory], cells = cells, stride = region.stride }
      )
    end
  end
  local room = room_for(layout, twin.kernel.context, WORD * words)
  local most = math.min(room, SHADOW_PER_BYTE * bytes + MEBIBYTE) // WORD
  if words > most * MOST_RUNS then
    layout.limit = layout.limit
      or ("its shadow memory is over the limit of %d MiB"):format(MOST_RUNS * room // MEBIBYTE)
  end
  if layout.limit or words == 0 then
    layout.windows = {}
    return
  end
  layout.runs = (words + most - 1) // most
  layout.window_words = (words + layout.runs - 1) // layout.runs
  layout.head.shadow = round_up(layout.words, CACHE_LINE_WORDS)
  layout.words = layout.head.shadow + layout.window_words + 1
end

--- `entries` has the size of each local region, and each member has the number of its region.
---@param twin clua.Twin
---@param range table
---@param entries table<integer, table<string, integer>>
---@param members clua.TrialArgument[]
---@return clua.Layout
function plan.lay_out(twin, range, entries, members)
  local record_words = format.WORK_WORDS + (#twin.sites + 1) * format.SHELVES * format.RECORD_WORDS
  local layout = {
    head = {},
    entries = entries,
    record_words = record_words,
    words = record_words,
    windows = {},
    runs = 1,
  }
  local head = layout.head
  head.first_shared, head.region_count = twin.regions[#twin.regions].number, #entries + 1
  local groups = lay_out_stamp(layout, twin, range)
  head.points, layout.words = layout.words, layout.words + (#twin.points + 63) // 64
  head.releases, layout.words = layout.words, layout.words + 2 * (head.release_mask + 1)
  if twin.has_slots then
    lay_out_slots(layout, twin, range, groups)
  end
  lay_out_shadows(layout, twin, members)
  layout.words = round_up(layout.words, CACHE_LINE_WORDS)
  return layout
end

--- Each run watches the cells that start in its share of all the shadow's words.
---@param layout clua.Layout
---@param run integer from 0
local function move_windows(layout, run)
  local start = run * layout.window_words
  for _, window in ipairs(layout.windows) do
    local function cells_before(word)
      return math.max(0, math.min(window.cells, -((window.first - word) // window.stride)))
    end
    local entry, first = window.entry, cells_before(start)
    entry.first_cell, entry.cell_count = first, cells_before(start + layout.window_words) - first
    entry.shadow = layout.head.shadow + window.first + first * window.stride - start
  end
end

---@param words integer[]
---@param first integer
---@param positions table<string, integer>
---@param values table<string, integer>
local function put(words, first, positions, values)
  for name, position in pairs(positions) do
    words[first + position + 1] = values[name] or 0
  end
end

---@param layout clua.Layout
---@param run integer from 0
---@param fills table<integer, integer> by region, in the place of poison
---@return string
function plan.write(layout, run, fills)
  if layout.windows[1] then
    move_windows(layout, run)
  end
  local words = {}
  put(words, 0, format.plan, layout.head)
  for number = 0, #layout.entries do
    local entry = layout.entries[number]
    entry.fill = fills[number] or format.POISON
    put(words, format.PLAN_WORDS + number * format.ENTRY_WORDS, format.entry, entry)
  end
  for index, word in ipairs(words) do
    words[index] = ("i8"):pack(word) --[[@as any]]
  end
  return table.concat(words)
end

return plan
