--- The runs of a twin that stand in for one launch.
local core = require "clua.core"
local coverage = require "clua.coverage"
local format = require "clua.sanitizer.format"
local memories = require "clua.sanitizer.memories"
local plan = require "clua.sanitizer.plan"

---@class clua.SanitizedLaunch
---@field kernel clua.Kernel
---@field range table
---@field arguments any[]
---@field read_only table<integer, string> by position, the views that must not be written, and what they are

--- One record of the work memory. clua.sanitizer.format has the fields.
---@class clua.Finding
---@field site clua.CheckSite
---@field shelf integer
---@field [string] integer

---@class clua.Trial
---@field launch clua.SanitizedLaunch
---@field queue clua.Queue
---@field members clua.TrialArgument[]
---@field memories clua.TrialMemory[]
---@field images table<integer, clua.TrialMemory>
---@field twin clua.Twin
---@field layout clua.Layout
---@field buffers { plan: clua.Buffer?, work: clua.Buffer?, faults: clua.Buffer? }
---@field group integer[] the size that the latest run's groups had
---@field is_out_of_epochs? boolean
local Trial = {}
Trial.__index = Trial

--- The bytes of the record in which a compiled Lua kernel reports its own faults, rounded up.
local FAULT_RECORD_BYTES = 128

---@param launch clua.SanitizedLaunch
---@return clua.Trial
function Trial.new(launch)
  local self =
    { launch = launch, queue = launch.range.queue or launch.kernel.context.queue, buffers = {} }
  self.members, self.memories, self.images = memories.of(launch)
  return setmetatable(self, Trial)
end

function Trial:close()
  for _, memory in ipairs(self.memories) do
    memory:close(self.queue)
  end
  for _, buffer in pairs(self.buffers) do
    buffer:close()
  end
end
Trial.__close = Trial.close

--- For each parameter, the first that shares written memory with it. The arrays of `svm` count as one.
---@return table<integer|"shared", integer>
function Trial:aliases()
  local aliases, firsts = {}, {}
  for position = 1, #self.launch.kernel.parameters do
    aliases[position] = position
  end
  for _, member in ipairs(self.members) do
    local memory = member.memory
    local key = memory.is_shared and self.launch.range.svm and "shared" or memory
    if member.position and (memory.writes or key == "shared") then
      firsts[key] = firsts[key] or member.position
      aliases[member.position] = firsts[key]
    end
  end
  aliases.shared = firsts.shared
  return aliases
end

---@param flags table<string, any>
---@return integer
local function bits_of(flags)
  local bits = 0
  for name, is_set in pairs(flags) do
    bits = bits | (is_set and 1 << format.flag[name] or 0)
  end
  return bits
end

--- The plan's entries, as far as they are the same for each run.
---@return table<integer, table<string, integer>>
function Trial:describe_regions()
  local kernel, regions, entries = self.launch.kernel, self.twin.regions, {}
  for number = 0, format.FIRST_REGION - 1 do
    entries[number] = {}
  end
  for index = 1, #regions - 1 do
    local region, value = regions[index], self.launch.arguments[index]
    local kind = region.position and kernel.parameters[index].kind
    entries[region.number] = {
      size = kind == "local" and core.local_bytes(kernel, index, value) or region.size,
      flags = bits_of(kind == "sampler" and {
        unclamped = value.addressing_mode == "none",
        normalized = value.normalized_coords,
        linear = value.filter_mode == "linear",
      } or { read_only = region.is_read_only, ["local"] = region.space == "local" }),
    }
    if kind == "pointer" and value == core.fault_record then
      entries[region.number].size = FAULT_RECORD_BYTES
    elseif kind == "pointer" and value == core.null then
      entries[region.number].size = 0
    end
  end
  for position, memory in pairs(self.images) do
    local entry, image = entries[regions[position].number], assert(memory.image)
    local dimensions = tonumber(image.kind:sub(1, 1))
    entry.width, entry.height = image.width, dimensions > 1 and image.height or image.layers
    entry.depth = dimensions > 2 and image.depth or dimensions > 1 and image.layers or 1
    entry.flags = bits_of {
      unwritten = kernel.parameters[position].access ~= "write_only"
        and memory:has_poison(self.queue),
    }
  end
  for _, member in ipairs(self.members) do
    member.region = member.position and regions[member.position].number or #entries + 1
    entries[member.region] = {
      offset = not member.position and core.fields.array.svm_address(member.value) or nil,
      size = member.size,
      skew = member.skew,
      flags = bits_of { read_only = member.is_read_only or not member.memory.writes },
    }
  end
  return entries
end

--- The arguments of the twin, once the memories are ready.
---@return any[]
function Trial:arguments()
  local count = #self.launch.kernel.parameters
  local arguments = table.move(self.launch.arguments, 1, count, 1, {})
  for position, memory in pairs(self.images) do
    arguments[position] = memory.working or memory.image
  end
  for _, member in ipairs(self.members) do
    if member.position then
      arguments[member.position], self.layout.entries[member.region].offset =
        memories.argument_for(member)
    end
  end
  if arguments[count] == core.fault_record then
    self.buffers.faults = self.buffers.faults or self.queue.context:buffer(FAULT_RECORD_BYTES)
    core.clear(self.queue, self.buffers.faults)
    arguments[count] = self.buffers.faults
  end
  return arguments
end

--- What a run has in the place of poison.
---@class clua.Variation
---@field fills? table<integer, integer> by region
---@field contents? table<clua.TrialMemory, string>

--- Queues one run. It raises if the device has no room for that.
---@param run integer from 0
---@param variation clua.Variation
function Trial:start(run, variation)
  local queue, buffers, range = self.queue, self.buffers, self.launch.range
  for _, memory in ipairs(self.memories) do
    memory:reset(queue, variation.contents and variation.contents[memory])
  end
  self.layout = self.layout or plan.lay_out(self.twin, range, self:describe_regions(), self.members)
  local arguments = self:arguments()
  local planned = plan.write(self.layout, run, variation.fills or {})
  buffers.plan = buffers.plan or queue.context:buffer(#planned)
  buffers.work = buffers.work or queue.context:buffer(8 * self.layout.words)
  queue:write(buffers.plan, planned):close()
  core.clear(queue, buffers.work)
  table.move({ buffers.plan, buffers.work }, 1, 2, #arguments + 1, arguments)
  range.queue = queue
  self.twin.kernel(range, table.unpack(arguments))
end

---@param buffer clua.Buffer
---@param words integer
---@return string
function Trial:read(buffer, words)
  local start <close> = buffer:sub(1, 8 * words)
  local event <close> = self.queue:read(start)
  return event:bytes()
end

---@param bytes string
---@param first integer
---@param positions table<string, integer>
---@return table<string, integer>
local function unpack_words(bytes, first, positions)
  local values = {}
  for name, position in pairs(positions) do
    values[name] = ("i8"):unpack(bytes, 8 * (first + position) + 1)
  end
  return values
end

--- Waits for the run, and returns what it recorded.
---@return clua.Finding[]
function Trial:finish()
  local head = unpack_words(self:read(self.buffers.work, format.WORK_WORDS), 0, format.work)
  self.group = { head.group_x, head.group_y, head.group_z }
  self.is_out_of_epochs = self.is_out_of_epochs or head.out_of_epochs ~= 0
  -- A Lua kernel goes on with made-up values after a fault of its own, which the launch will raise.
  if head.found == 0 or self.buffers.faults and self:read(self.buffers.faults, 1):find "[^\0]" then
    return {}
  end
  local findings, bytes = {}, self:read(self.buffers.work, self.layout.record_words)
  for number, site in ipairs(self.twin.sites) do
    for shelf = 0, format.SHELVES - 1 do
      local first = format.WORK_WORDS + (number * format.SHELVES + shelf) * format.RECORD_WORDS
      if ("i8"):unpack(bytes, 8 * (first + format.record.count) + 1) ~= 0 then
        local finding = unpack_words(bytes, first, format.record) --[[@as clua.Finding]]
        finding.site, finding.shelf = site, shelf
        findings[#findings + 1] = finding
      end
    end
  end
  return findings
end

--- Adds the points that the latest run has reached to the coverage.
function Trial:count_points()
  local first = self.layout.head.points
  local bytes = self:read(self.buffers.work, first + (#self.twin.points + 63) // 64)
  for index, key in pairs(self.twin.counted) do
    coverage.count(key, bytes:byte(8 * first + (index + 7) // 8) >> (index - 1) % 8 & 1)
  end
end

--- The memory that a region stands for, if it is an argument's.
---@param region integer
---@return clua.TrialMemory?
function Trial:memory_of(region)
  for _, member in ipairs(self.members) do
    if member.region == region then
      return member.memory
    end
  end
  return self.images[region - format.FIRST_REGION + 1]
end

--- A region of shared virtual memory that no parameter stands for is described by the last.
---@param number integer
---@return clua.TwinRegion?
function Trial:region(number)
  local regions = self.twin.regions
  return regions[math.min(number - format.FIRST_REGION + 1, #regions)]
end

return Trial
