--- What a twin has found, in words. Faults of one kind at one place are merged.
local core = require "clua.core"
local format = require "clua.sanitizer.format"
local programs = require "clua.program"

local report = {}

local kind = format.kind
local MOST_SHOWN = 10

--- One fault. Those with the same key are merged.
---@alias clua.Description { place: string, text: string, key: string?, items: string?, hint: string?, count: integer? }

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

--- The global id of an item, as the kernel sees it.
---@param trial clua.Trial
---@param number integer
---@return string
local function item_id(trial, number)
  local range, bits, ids = trial.launch.range, trial.layout.head.local_bits, {}
  local group, inside = number >> bits, number & (1 << bits) - 1
  for axis, size in ipairs(range) do
    local width = trial.twin.has_groups and math.max(trial.group[axis], 1) or 1
    local groups = math.max(size // width, 1)
    ids[axis] = (range.offset and range.offset[axis] or 0) + group % groups * width + inside % width
    group, inside = group // groups, inside // width
  end
  return ("(%s)"):format(table.concat(ids, ", "))
end

---@param trial clua.Trial
---@param name string
---@return string
local function users_name(trial, name)
  return (programs.sources_of(trial.launch.kernel.program).labels or {})[name] or name
end

---@param trial clua.Trial
---@param number integer
---@return string
local function name_of(trial, number)
  local region = trial:region(number)
  return region and region.is_shared and ("entry %d of svm"):format(number - region.number + 1)
    or ("'%s'"):format(users_name(trial, region and region.name or ""))
end

--- "index 3", "indices 4 to 7", or bytes if the elements have no size.
---@param offset integer
---@param size integer
---@param unit integer?
---@return string
local function positions(offset, size, unit)
  local first, last = offset // (unit or 1), (offset + math.max(size, 1) - 1) // (unit or 1)
  if first == last then
    return ("%s %d"):format(unit and "index" or "byte", first)
  end
  return ("%s %d to %d"):format(unit and "indices" or "bytes", first, last)
end

local LOST_POINTERS = {
  [format.region.null] = "%s through a null pointer",
  [format.region.unset] = "%s through a pointer in never-written memory",
  [format.region.lost] = "out-of-bounds %s through a pointer into no argument or array",
}

---@param trial clua.Trial
---@param finding clua.Finding
---@return string text
---@return string key
local function describe_access(trial, finding)
  local deed, region = finding.site.deed, trial:region(finding.region)
  if not region then
    local text = (LOST_POINTERS[finding.region] or "misaligned %s"):format(deed)
    return text, text
  end
  local name, unit, limit = name_of(trial, finding.region), region.element_size, finding.other
  local key = ("%d %s %s"):format(finding.kind, deed, name)
  if trial.launch.arguments[region.position] == core.null then
    return ("%s through the null pointer %s"):format(deed, name), key
  elseif limit ~= trial.layout.entries[finding.region].size then
    local member = finding.site.member
    name = (member and "the member '" .. member .. "' of " or "a part of ") .. name
    unit = limit % finding.size == 0 and finding.size or nil
  end
  local where = positions(finding.offset, finding.size, unit)
  if finding.kind == kind.misaligned then
    return ("misaligned %s of %d bytes, at byte %d of %s"):format(
      deed,
      finding.size,
      finding.offset,
      name
    ),
      key
  elseif finding.kind == kind.read_only then
    return ("write to read-only memory, at %s of %s"):format(where, name), key
  end
  local length = counted(limit // (unit or 1), unit and "element" or "byte")
  return ("out-of-bounds %s at %s of %s, which has %s in %s memory"):format(
    deed,
    where,
    name,
    length,
    region.space
  ),
    key
end

--- What the kernel did to an argument, in the words that guard zones have for it.
---@param trial clua.Trial
---@param finding clua.Finding
---@return string?
local function blame_argument(trial, finding)
  local launch, region = trial.launch, trial:region(finding.region)
  local position = region and region.position
  local is_whole = finding.other == trial.layout.entries[finding.region].size
  if
    not position
    or finding.kind == kind.misaligned
    or not is_whole
    or programs.sources_of(launch.kernel.program).labels
  then
    return nil
  end
  local where = finding.kind == kind.read_only
      and "to " .. (launch.read_only[position] or "read-only memory")
    or finding.offset < 0 and "before the start"
    or "past the end"
  return ("argument %d (%s): the kernel %s %s"):format(
    position,
    launch.kernel.parameters[position].declaration,
    finding.site.deed == "write" and "wrote" or "read",
    where
  )
end

---@param trial clua.Trial
---@param finding clua.Finding
---@return string text
---@return string key
local function describe_pixel(trial, finding)
  local entry, memory = trial.layout.entries[finding.region], trial:memory_of(finding.region)
  local form, name = memory and memory.image.kind or "3d", name_of(trial, finding.region)
  local count = tonumber(form:sub(1, 1)) + (form:find "array" and 1 or 0)
  return ("out-of-bounds %s at (%s) of the image %s, which is %s"):format(
    finding.site.deed,
    table.concat({ finding.other, finding.offset, finding.size }, ", ", 1, count),
    name,
    table.concat({ entry.width, entry.height, entry.depth }, " x ", 1, count)
  ),
    finding.site.deed .. name
end

--- What the finding's own item did, and the other.
local RACES = {}
for name, number in pairs(kind) do
  RACES[number] = name:find "_against_" and { name:match "(%l+)_against_(%l+)" }
end

---@param trial clua.Trial
---@param space string
---@return string?
local function fence_hint(trial, space)
  for _, site in ipairs(trial.twin.sites) do
    if site["lacks_" .. space .. "_fence"] then
      return ("the barrier at %s has no CLK_%s_MEM_FENCE"):format(
        site.place,
        space == "local" and "LOCAL" or "GLOBAL"
      )
    end
  end
end

---@param trial clua.Trial
---@param finding clua.Finding
---@return clua.Description
local function describe_race(trial, finding)
  local twin, head, region = trial.twin, trial.layout.head, trial:region(finding.region) --[[@as clua.TwinRegion]]
  local function side(stamp, deed, shift)
    local line = stamp >> format.FLAG_BITS + shift & (1 << twin.line_bits) - 1
    local number = (stamp & head.item_mask) >> twin.item_shift
    local is_copy = twin.has_groups
      and number & (1 << head.local_bits) - 1 >= trial.group[1] * trial.group[2] * trial.group[3]
    return {
      deed = deed,
      place = twin.lines[line],
      item = is_copy and "an asynchronous copy" or "item " .. item_id(trial, number),
    }
  end
  local deeds = RACES[finding.kind]
  local own, other = side(finding.item, deeds[1], 0), side(finding.other, deeds[2], 0)
  local second = other.deed ~= "write" and side(finding.other, other.deed, twin.line_bits).place
  local is_mislaid = (other.deed == "atomic") ~= (twin.atomic_lines[other.place] or false)
  if second and (is_mislaid or other.item == own.item) then
    other.place = second
  end
  if other.item == own.item then -- the stamp names only the first of several
    other.item = "another"
  end
  local items = own.item .. " and " .. other.item
  if
    own.deed == other.deed and other.place < own.place
    or own.deed ~= other.deed and (own.deed == "read" or other.deed == "write")
  then
    own, other = other, own
    items = own.item ~= "another" and own.item .. " and " .. other.item or items
  end
  local name = name_of(trial, finding.region)
  local is_in_group = (finding.item ~ finding.other) & head.group_mask == 0
  return {
    place = own.place,
    text = ("data race in %s memory: %s at %s of %s, against %s %s at %s"):format(
      region.space,
      own.deed,
      positions(
        finding.offset - (trial.layout.entries[finding.region].skew or 0),
        1,
        region.element_size
      ),
      name,
      other.deed == "atomic" and "an" or "a",
      other.deed,
      other.place
    ),
    key = ("race %s %s"):format(other.place, region.space),
    items = items,
    hint = is_in_group and fence_hint(trial, region.space --[[@as string]]) or nil,
  }
end

---@param trial clua.Trial
---@param finding clua.Finding
---@return string
local function describe_barrier(trial, finding)
  local text, other = "barrier that only some items reach", trial.twin.sites[finding.other]
  if finding.kind == kind.branch then
    return ("%s: they part at %s"):format(text, other.place)
  elseif other == finding.site then
    return text .. ": others come to it in another round or call"
  end
  return ("%s: others %s"):format(text, other and "wait at " .. other.place or "leave the kernel")
end

---@param trial clua.Trial
---@param finding clua.Finding
---@return string
local function describe_unwritten(trial, finding)
  local region = trial:region(finding.region) --[[@as clua.TwinRegion]]
  if region.is_division then
    return "integer division by zero, which changes a result"
  end
  local offset = finding.offset - (trial.layout.entries[finding.region].skew or 0)
  local has_index = finding.offset >= 0 and (region.position or region.size ~= region.element_size)
  return ("read of never-written memory, which changes a result: %s%s"):format(
    has_index and positions(offset, 1, region.element_size) .. " of " or "",
    name_of(trial, finding.region)
  )
end

---@param trial clua.Trial
---@param finding clua.Finding
---@return clua.Description
local function describe(trial, finding)
  if RACES[finding.kind] then
    return describe_race(trial, finding)
  end
  local description =
    { place = finding.site.place, items = "item " .. item_id(trial, finding.item) }
  if finding.kind == kind.unwritten then
    description.text, description.key =
      describe_unwritten(trial, finding), "unwritten " .. finding.region
  elseif finding.kind == kind.barrier or finding.kind == kind.branch then
    description.text = describe_barrier(trial, finding)
  elseif finding.kind == kind.outside_image then
    description.text, description.key = describe_pixel(trial, finding)
  else
    description.text, description.key = describe_access(trial, finding)
    description.hint = blame_argument(trial, finding)
  end
  return description
end

---@param trial clua.Trial
---@param finding clua.Finding
---@return string kind as `allow` names it
local function kind_to_allow(trial, finding)
  if finding.kind == kind.unwritten then
    return trial:region(finding.region).is_division and "division" or "unwritten"
  end
  local others = {
    [kind.barrier] = "barrier",
    [kind.branch] = "barrier",
    [kind.misaligned] = "alignment",
    [kind.read_only] = "read_only",
  }
  return RACES[finding.kind] and "race" or others[finding.kind] or "bounds"
end

---@param trial clua.Trial
---@param findings clua.Finding[]
---@return string
---@return clua.Allowance[] that would accept them
function report.write(trial, findings)
  local faults, by_key, allowances = {}, {}, {}
  for _, finding in ipairs(findings) do
    local fault = describe(trial, finding)
    local key = fault.place .. "\0" .. (fault.key or fault.text)
    if not by_key[key] then
      faults[#faults + 1], by_key[key], fault.count = fault, fault, 0
      allowances[#faults] = { kind = kind_to_allow(trial, finding), at = fault.place }
    end
    by_key[key].count = by_key[key].count
      + (finding.shelf == format.shelf.suspect and 0 or finding.count)
  end
  local lines = {
    ("kernel '%s' has %s:"):format(
      users_name(trial, trial.launch.kernel.name),
      counted(#faults, "fault")
    ),
  }
  for index = 1, math.min(#faults, MOST_SHOWN) do
    local fault = faults[index]
    local details = { fault.items }
    if fault.count > 1 then
      local is_cut = fault.count >= format.MOST_COUNTED
      details[#details + 1] = ("%s%d more like it"):format(
        is_cut and "over " or "",
        is_cut and format.MOST_COUNTED - 1 or fault.count - 1
      )
    end
    details[#details + 1] = fault.hint
    lines[#lines + 1] = ("  %s: %s\n    %s"):format(
      fault.place,
      fault.text,
      table.concat(details, "; ")
    )
  end
  if #faults > MOST_SHOWN then
    lines[#lines + 1] = ("  and %d more"):format(#faults - MOST_SHOWN)
  end
  return table.concat(lines, "\n"), allowances
end

return report
