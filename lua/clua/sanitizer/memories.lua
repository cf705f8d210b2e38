--- The memory that a twin runs on. The user's own is left as it was.
local core = require "clua.core"
local unwritten_images = require "clua.image.unwritten"

local memories = {}

--- A buffer argument, or an array of the option `svm`.
---@class clua.TrialArgument
---@field position? integer
---@field value clua.Array|clua.Buffer
---@field root lightuserdata
---@field first integer in that
---@field size integer
---@field writes boolean the kernel could
---@field is_read_only boolean
---@field memory clua.TrialMemory
---@field skew integer its offset in that
---@field region integer

--- Members that overlap, or an image.
---@class clua.TrialMemory
---@field members clua.TrialArgument[]
---@field image? clua.Image
---@field size integer
---@field writes boolean
---@field is_shared? boolean other memory may hold its address, so the twin runs in it
---@field kept? any a buffer or an image with its contents before the launch, where they do not stay
---@field working? any the same that the twin runs on; nil while the twin can read the user's own
---@field owned any[]
local Memory = {}
Memory.__index = Memory

--- No type needs more alignment, so a copy that keeps offsets modulo this keeps them all.
local ALIGNMENT = 128

---@param buffer clua.Buffer
---@param skip integer
---@param size integer
---@return clua.Buffer
local function part(buffer, skip, size)
  return buffer:sub(skip + 1, skip + size)
end

--- Making an image takes longer than most launches, so an image's copy is kept until the collector runs.
---@type table<clua.Image, clua.Image>
local spare_images = setmetatable({}, { __mode = "kv" })

--- Calls `action` with each member as a buffer, and the part of `whole` that stands for it.
---@param whole clua.Buffer
---@param action fun(own: clua.Buffer, copy: clua.Buffer)
function Memory:each_member(whole, action)
  for _, member in ipairs(self.members) do
    local storage <close> = core.whole_storage(member.value)
    local own <close> = part(storage, core.placement(member.value).first, member.size)
    local copy <close> = part(whole, member.skew, member.size)
    action(own, copy)
  end
end

--- A new copy of the contents that the launch starts with.
---@param queue clua.Queue
---@return clua.Buffer|clua.Image
function Memory:copy(queue)
  local image = self.image
  if image and not spare_images[image] then
    table.insert(self.owned, (self.kept or image):copy(nil, { queue = queue }))
  else
    table.insert(self.owned, image and spare_images[image] or queue.context:buffer(self.size))
    spare_images[image or self] = nil
    self:restore(queue, self.owned[#self.owned])
  end
  return self.owned[#self.owned]
end

---@param queue clua.Queue
---@param target any a buffer or an image
function Memory:restore(queue, target)
  if self.image then
    (self.kept or self.image):copy(target, { queue = queue })
  elseif self.kept then
    queue:copy(self.kept, target):close()
  else
    self:each_member(target, function(own, copy)
      queue:copy(own, copy):close()
    end)
  end
end

--- Copies the contents now, for a twin that runs after the launch.
---@param queue clua.Queue
function Memory:keep(queue)
  self.kept = self:copy(queue)
end

--- Readies the memory for a run.
---@param queue clua.Queue
---@param contents? string in place of those that the launch starts with
function Memory:reset(queue, contents)
  if self.is_shared and not self.working then
    local storage <close> = core.whole_storage(self.members[1].value)
    local start = core.placement(self.members[1].value).first - self.members[1].skew
    self.working = part(storage, start, self.size)
    self.kept = queue.context:buffer(self.size)
    table.move({ self.working, self.kept }, 1, 2, 1, self.owned)
    queue:copy(self.working, self.kept):close()
  elseif not self.working and (self.writes or self.kept or contents) then
    self.working = self:copy(queue)
  elseif self.working then
    self:restore(queue, self.working)
  end
  if contents and self.image then
    self.working:write(contents, { queue = queue })
  elseif contents then
    queue:write(self.working, contents):close()
  end
end

--- What the twin has left, or after `reset` what it will find.
---@param queue clua.Queue
---@return string
function Memory:read(queue)
  self.working = self.working or self:copy(queue)
  local pixels <close> = self.image and self.working:read { queue = queue } or nil
  local event <close> = queue:read(pixels or self.working)
  return event:bytes()
end

--- For an image, after `reset`.
---@param queue clua.Queue
---@return boolean
function Memory:has_poison(queue)
  if unwritten_images[self.image] and not core.replace_unwritten(self:read(queue), false, 0) then
    unwritten_images[self.image] = nil
  end
  return unwritten_images[self.image] or false
end

---@param queue clua.Queue
function Memory:close(queue)
  if self.is_shared and self.kept then
    self:restore(queue, self.working)
  end
  if self.image and self.working then
    spare_images[self.image] = table.remove(self.owned)
  end
  for _, each in ipairs(self.owned) do
    each:close()
  end
end

--- What the twin gets for a member, and the offset that it adds.
---@param member clua.TrialArgument
---@return clua.Array|clua.Buffer
---@return integer
function memories.argument_for(member)
  local memory = member.memory
  if memory.working and not memory.is_shared then
    return memory.working, member.skew
  end
  local offset = core.placement(member.value).first
  if offset == 0 and not member.is_read_only then
    return member.value, 0
  end
  table.insert(memory.owned, core.whole_storage(member.value))
  return memory.owned[#memory.owned], offset
end

---@param value clua.Array|clua.Buffer
---@param position? integer
---@param writes boolean
---@return clua.TrialArgument
local function member_for(value, position, writes)
  local root, first, size, is_read_only = core.extent(value)
  return {
    value = value,
    position = position,
    writes = writes,
    root = root,
    first = first,
    size = size,
    is_read_only = is_read_only,
  }
end

--- Puts members that overlap into one memory.
---@param members clua.TrialArgument[]
---@param list clua.TrialMemory[]
local function join(members, list)
  local sorted, latest = { table.unpack(members) }, {}
  table.sort(sorted, function(a, b)
    return a.first < b.first
  end)
  for _, member in ipairs(sorted) do
    local memory = latest[member.root]
    if not (memory and member.first < memory.start + memory.size) then
      memory =
        { members = {}, owned = {}, start = member.first - member.first % ALIGNMENT, size = 0 }
      latest[member.root], list[#list + 1] = memory, setmetatable(memory, Memory)
    end
    table.insert(memory.members, member)
    member.memory, member.skew = memory, member.first - memory.start
    memory.size = math.max(memory.size, member.skew + member.size)
    memory.writes = memory.writes or member.writes
    memory.is_shared = core.fields.array.svm_address(member.value) ~= nil
  end
end

--- The members, those of the option `svm` last, and the memories. An image's is at its position too.
---@param launch clua.SanitizedLaunch
---@return clua.TrialArgument[] members
---@return clua.TrialMemory[] memories
---@return table<integer, clua.TrialMemory> images
function memories.of(launch)
  local members, list, images = {}, {}, {}
  for position, parameter in ipairs(launch.kernel.parameters) do
    local value = launch.arguments[position]
    if parameter.kind == "image" then
      images[position] =
        setmetatable({ image = value, writes = parameter.writes, owned = {}, size = 0 }, Memory)
      list[#list + 1] = images[position]
    elseif parameter.kind == "pointer" and value ~= core.fault_record and value ~= core.null then
      members[#members + 1] = member_for(value, position, parameter.writes)
      members[#members].is_read_only = members[#members].is_read_only
        or launch.read_only[position] ~= nil
    end
  end
  for _, array in ipairs(launch.range.svm or {}) do
    local storage = core.placement(array).dense and array or core.whole_storage(array)
    members[#members + 1] = member_for(storage, nil, true)
  end
  join(members, list)
  return members, list, images
end

return memories
