--- The numbers that a twin and its host agree on. Each is a macro `CLUA__NAME` in the twin.
---
--- The host writes the *plan*, and the twin writes the *work* memory, which starts as zeros. Both
--- are lists of 64-bit words.
local core = require "clua.core"

local format = {}

---@type table<string, integer|string>
format.numbers = {}

--- Numbers the names from `first`.
---@param prefix string
---@param first integer
---@param names string[]
---@return table<string, integer>
---@return integer next
local function enumerate(prefix, first, names)
  local numbers = {}
  for index, name in ipairs(names) do
    numbers[name] = first + index - 1
    format.numbers[prefix .. name:upper()] = numbers[name]
  end
  format.numbers[prefix .. "END"] = first + #names
  return numbers, first + #names
end

--- The head of the plan. An entry for each region follows it.
format.plan, format.PLAN_WORDS = enumerate("PLAN_", 0, {
  "local_bits", -- of an item's number, which has that of its group above them
  "group_mask", -- these three are of a stamp
  "item_mask",
  "epoch_step",
  "slots", -- where they start in the work memory
  "slot_count",
  "slot_words",
  "slots_of_groups",
  "points",
  "releases",
  "release_mask",
  "first_shared", -- the regions of shared virtual memory that no parameter stands for
  "region_count",
})

format.entry, format.ENTRY_WORDS = enumerate("ENTRY_", 0, {
  "offset", -- of the argument in the buffer that the twin gets; or its address, in shared memory
  "size",
  "skew", -- the bytes before it of the arguments that it overlaps
  "flags",
  "fill", -- the word that stands for memory that was never written
  "shadow", -- where its cells start in the work memory, or in a slot
  "first_cell", -- the cells that this run watches
  "cell_count",
  "width", -- these three are of an image, whose layers count as its last axis
  "height",
  "depth",
})

--- The head of the work memory. Three records for each site follow it.
format.work, format.WORK_WORDS =
  enumerate("WORK_", 0, { "found", "out_of_epochs", "group_x", "group_y", "group_z", "stop" })

--- A site has one record for each of these.
format.shelf, format.SHELVES = enumerate("SHELF_", 0, { "access", "race", "suspect" })

format.record, format.RECORD_WORDS =
  enumerate("RECORD_", 0, { "count", "kind", "region", "item", "other", "offset", "size" })

--- A group holds a slot while it runs. The cells of its local memory follow these words.
format.slot, format.SLOT_WORDS = enumerate("SLOT_", 0, { "owner", "finished", "meeting" })

--- The regions that every twin has. Those of the parameters follow, in order.
format.region, format.FIRST_REGION =
  enumerate("REGION_", 0, { "unchecked", "lost", "null", "unset" })

format.kind = enumerate("KIND_", 1, {
  "outside",
  "outside_image",
  "misaligned",
  "read_only",
  "write_against_write",
  "write_against_read",
  "write_against_atomic",
  "read_against_write",
  "read_against_atomic",
  "atomic_against_write",
  "atomic_against_read",
  "barrier",
  "branch", -- the driver took an item down another item's path
  "unwritten",
})

--- Bit numbers among a region's flags.
format.flag = enumerate("FLAG_", 0, {
  "read_only",
  "local",
  "unwritten", -- an image has such pixels
  "unclamped", -- these three are of a sampler
  "normalized",
  "linear",
})

--- A stamp says who accessed a cell. From its lowest bit it has flags, the number of a line, either
--- a hash of the value or a second line, the item, its count of fences, and its count of barriers.
format.FLAG_BITS, format.LEAST_HASH_BITS, format.PHASE_BITS = 7, 11, 3
format.numbers.FLAG_BITS = format.FLAG_BITS

--- A site's faults are counted up to here.
format.MOST_COUNTED = 1000000
format.numbers.MOST_COUNTED = format.MOST_COUNTED

format.POISON = ("I4"):unpack(core.poison)
format.numbers.POISON = ("0x%xu"):format(format.POISON)

format.TWIN_NAME = "clua__twin"

--- How many bits it takes to write the number.
---@param number integer
---@return integer
function format.bits_of(number)
  local bits = 0
  while number >> bits ~= 0 do
    bits = bits + 1
  end
  return bits
end

return format
