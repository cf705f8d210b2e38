--- Once all code has been seen: which regions each access can reach, and so which of them need a
--- shadow, how fine it must be, and which reads can meet poison.
local format = require "clua.sanitizer.format"
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

---@class clua.MemoryUse
---@field accesses clua.Access[]
---@field racing? clua.Access[]
---@field shadow? { unit: integer, stride: integer, shift: integer? }

--- In the list of objects, a generic pointer can reach the first three.
local SPACES = { "global", "local", "private", "constant" }

---@param flow clua.Flow
---@param seen table<clua.Flow, true>
---@param found { is_lost: boolean?, [integer]: clua.TwinRegion }
local function follow(flow, seen, found)
  if seen[flow] then
    return
  end
  seen[flow], found.is_lost = true, found.is_lost or flow.is_lost
  found[#found + 1] = flow.region
  for _, source in ipairs(flow) do
    follow(source, seen, found)
  end
end

---@param flow clua.Flow
---@return { is_lost: boolean?, [integer]: clua.TwinRegion }
local function sources_of(flow)
  if not flow.sources then
    flow.sources = {}
    follow(flow, {}, flow.sources)
  end
  return flow.sources
end

---@param pointer string? the address space of one
---@param object string?
---@return boolean
local function can_reach(pointer, object)
  return (pointer or "private") == object
    or pointer == "generic" and object ~= nil and object ~= "constant"
end

--- The statement that looks for the object of a pointer, if that may have been lost.
---@param origin clua.Origin
---@param space string?
---@param bounds string a variable
---@param address string
---@param size integer
---@return string
function Rewriter:find_object(origin, space, bounds, address, size)
  space = space or "private"
  table.insert(self.searches, { flow = origin.flow, space = space })
  return self:later(function()
    if not sources_of(origin.flow).is_lost then
      return ""
    end
    local first = self.listed[space == "generic" and "global" or space].first
    local stop = self.listed[space == "generic" and "private" or space].stop
    local is_partial = space == "constant" or space ~= "local" and self.facts.has_unlisted == true
    local form = "%s = clua__find(clua__, %s, %s, %d, %d, %d, %s, %s); "
    return form:format(
      bounds,
      bounds,
      address,
      size,
      first,
      stop,
      can_reach(space, "global"),
      is_partial
    )
  end)
end

--- Lists the objects of each memory in which a pointer is lost.
function Rewriter:list_objects()
  local count = 0
  self.listed = {}
  for _, space in ipairs(SPACES) do
    local is_searched
    for _, search in ipairs(self.searches) do
      is_searched = is_searched
        or can_reach(search.space, space) and sources_of(search.flow).is_lost
    end
    self.listed[space] = { first = count }
    for _, region in ipairs(is_searched and self.regions or {}) do
      if region.space == space and region.bounds then
        region.listed_at, count = count, count + 1
      end
    end
    self.listed[space].stop = count
    self.facts.searches = self.facts.searches or is_searched
  end
  self.facts.listed = self.facts.searches and math.max(count, 1) or 0
end

---@param access clua.Access
---@return clua.TwinRegion[]
function Rewriter:regions_of(access)
  local sources, regions = sources_of(access.flow), {}
  for _, region in ipairs(sources.is_lost and self.regions or sources) do
    if can_reach(access.space, region.space) and (region.bounds or region.is_shared) then
      regions[#regions + 1] = region
    end
  end
  return regions
end

--- Whether a plain read is one of the ways in which programs watch a variable that atomics change:
--- to find whether an atomic is needed, to give `atomic_cmpxchg` its guess, or to wait.
---@param read clua.Access
---@param atomic clua.Access
---@return boolean
local function polls(read, atomic)
  if read.is_volatile and (read.loop or not read["function"].is_entry) then
    return true
  elseif read["function"] ~= atomic["function"] then
    return false
  end
  local is_guarded = read.guards
    and read.guards.from <= atomic.node.from
    and atomic.node.to <= read.guards.to
  local compares = atomic.atomic:find "cmpxchg"
    or atomic.atomic:find "compare"
    or atomic.atomic:find "_m[ia][nx]"
  local comes_first = read.node.from <= atomic.node.to
    or read.loop ~= nil and read.loop == atomic.loop
  return is_guarded or compares ~= nil and comes_first
end

--- Memory that arguments share has the accesses of them all.
---@param aliases table<integer|"shared", integer> the first position that each overlaps
---@return table<clua.TwinRegion, clua.MemoryUse>
function Rewriter:gather_uses(aliases)
  local uses = {}
  for index, region in ipairs(self.regions) do
    local first = region.is_shared and aliases.shared
      or region.position and aliases[region.position]
    uses[region] = uses[self.regions[first or index]] or { accesses = {} }
  end
  for _, access in ipairs(self.accesses) do
    access.regions = self:regions_of(access)
    for _, region in ipairs(access.regions) do
      table.insert(uses[region].accesses, access)
      if access.reads and region.may_be_unwritten then
        access.may_meet_poison, region.is_suspected = true, true
      end
    end
  end
  return uses
end

---@param accesses clua.Access[] to one memory
local function find_polls(accesses)
  for _, atomic in ipairs(accesses) do
    for _, read in ipairs(atomic.atomic and accesses or {}) do
      if read.reads and not (read.writes or read.atomic) and polls(read, atomic) then
        read.is_poll, read.acquires = true, true
      end
    end
  end
end

--- For each kind of access, those that it can race with.
local RIVALS = {
  write = { "write", "atomic", "read", "poll" },
  atomic = { "write", "read" },
  read = { "write", "atomic" },
  poll = { "write" },
}

--- Items of different groups can meet in global memory at any time.
local ANY_TIME = { [true] = true }

--- Marks those of the accesses to one memory that can race.
---@param accesses clua.Access[]
---@param is_local boolean
---@return clua.Access[] racing
local function find_racing(accesses, is_local)
  local function classify(access)
    local kind = access.writes and "write"
      or access.atomic and "atomic"
      or access.is_poll and "poll"
      or "read"
    return kind, is_local and Rewriter.epochs_of(access.node) or ANY_TIME
  end
  local epochs, racing = { write = {}, atomic = {}, read = {}, poll = {} }, {}
  for _, access in ipairs(accesses) do
    local kind, own = classify(access)
    for epoch in pairs(own) do
      epochs[kind][epoch] = true
    end
  end
  for _, access in ipairs(accesses) do
    local kind, own = classify(access)
    local can_race = false
    for epoch in pairs(own) do
      for _, rival in ipairs(RIVALS[kind]) do
        can_race = can_race or epochs[rival][epoch]
      end
    end
    if can_race then
      racing[#racing + 1], access.can_race = access, true
    end
  end
  return racing
end

---@param access clua.Access
---@return integer the largest unit that it is made of
local function unit_of(access)
  local unit = access.alignment
  for _, run in ipairs(access.runs) do
    unit = math.min(unit, syntax.lowest_bit(run.skip), syntax.lowest_bit(run.size))
  end
  return unit
end

--- An access has one size of unit in its code, so all the memory that it can reach must share that.
---@param shadow { unit: integer, stride: integer, shift: integer? }
---@param use clua.MemoryUse
---@param uses table<clua.TwinRegion, clua.MemoryUse>
local function spread(shadow, use, uses)
  if use.shadow or not use.racing[1] then
    return
  end
  use.shadow = shadow
  for _, access in ipairs(use.accesses) do
    if access.can_race then
      shadow.unit = math.min(shadow.unit, unit_of(access))
      shadow.stride = access.reads and 2 or shadow.stride
      for _, region in ipairs(access.regions) do
        spread(shadow, uses[region], uses)
      end
    end
  end
end

--- Gives each access that can race the number of its line, which is what a stamp has room for.
---@param uses table<clua.TwinRegion, clua.MemoryUse>
---@return string[] lines
function Rewriter:number_lines(uses)
  local lines, numbers = {}, {}
  for _, access in ipairs(self.accesses) do
    local place, shadow = access.site.place, nil
    for _, region in ipairs(access.can_race and access.regions or {}) do
      shadow = shadow or uses[region].shadow
    end
    if shadow and self.allows(place, "race") then
      self.facts.is_unordered = true
    elseif shadow then
      lines[#lines + 1] = not numbers[place] and place or nil
      numbers[place] = numbers[place] or #lines
      access.shadow, access.line = shadow, numbers[place]
    end
  end
  return lines
end

---@param aliases table<integer|"shared", integer>
---@return string[] lines
function Rewriter:plan_shadows(aliases)
  local facts, uses = self.facts, self:gather_uses(aliases)
  for _, region in ipairs(self.regions) do
    find_polls(uses[region].accesses)
  end
  for _, region in ipairs(self.regions) do
    local is_shared = region.space == "global" or region.space == "local"
    uses[region].racing =
      find_racing(is_shared and uses[region].accesses or {}, region.space == "local")
  end
  for _, region in ipairs(self.regions) do
    spread({ unit = 128, stride = 1 }, uses[region], uses)
    local shadow = uses[region].shadow
    if shadow then
      shadow.shift = format.bits_of(shadow.unit) - 1
      region.shift, region.stride = shadow.shift, shadow.stride
      facts.has_local_cells = facts.has_local_cells or region.space == "local"
    end
  end
  for _, access in ipairs(self.accesses) do
    if access.acquires then
      facts.publishes = facts.publishes
        or facts.has_fence
        or facts.has_global_barrier and access.space ~= "local"
    end
    facts.is_unordered = facts.is_unordered or access.atomic ~= nil
  end
  return self:number_lines(uses)
end

return Rewriter
