--- Copies of a launch's memory arguments, which overlap each other exactly as the originals do.
local check = require "clua.check"
local core = require "clua.core"
local images = require "clua.image"
local unwritten_images = require "clua.image.unwritten"

local copies = {}

--- One distinct array, buffer, table or image among the arguments, as it was before any run.
---@class clua.Operand
---@field memory clua.Array
---@field name string for reports
---@field raw? clua.Buffer what was given, if it must reach a kernel untyped
---@field image? clua.Image what was given, if `memory` holds its pixels
---@field positions integer[]
---@field bytes string its elements, or with `region` every byte from its first to its last
---@field region? clua.Region if it shares bytes with another
---@field start integer of its lowest byte, in the allocation and later in the region
---@field stop integer

--- A stretch of memory that several operands lie in.
---@class clua.Region
---@field members clua.Operand[]
---@field size integer

local LONGEST_PADDING = 1 << 16

---@param operand clua.Operand
---@return integer
local function element_size(operand)
  return require("clua.npy.dtypes").size_of(operand.memory.type)
end

--- A view must start on a multiple of its element's size, in the copy too.
---@param members clua.Operand[] the lowest first
---@return integer origin the place in the allocation that is byte 0 of the copy
local function aligned_origin(members)
  for origin = members[1].start, members[1].start - LONGEST_PADDING, -1 do
    local is_aligned = true
    for _, member in ipairs(members) do
      is_aligned = is_aligned and (member.start - origin) % element_size(member) == 0
    end
    if is_aligned then
      return origin
    end
  end
  return check.fail("%s overlaps another at an offset that no copy can have", members[1].name)
end

---@param members clua.Operand[] the lowest first
local function join(members)
  local origin, region = aligned_origin(members), { members = members, size = 0 }
  for _, member in ipairs(members) do
    local place = core.placement(member.memory)
    local storage <close> = core.whole_storage(member.memory)
    member.bytes, member.region = storage:bytes(place.first + 1, place.stop), region
    member.start, member.stop = member.start - origin, member.stop - origin
    region.size = math.max(region.size, member.stop)
  end
end

--- Reads the operands' bytes, and finds those that overlap.
---@param operands clua.Operand[]
function copies.prepare(operands)
  local by_allocation = {}
  for _, operand in ipairs(operands) do
    operand.bytes = operand.memory:bytes()
    if #operand.bytes > 0 then
      local place, allocation, origin =
        core.placement(operand.memory), core.allocation(operand.memory)
      operand.start, operand.stop = origin + place.first, origin + place.stop
      by_allocation[allocation] = by_allocation[allocation] or {}
      table.insert(by_allocation[allocation], operand)
    end
  end
  for _, sharers in pairs(by_allocation) do
    table.sort(sharers, function(a, b)
      return a.start < b.start
    end)
    local first, stop = 1, 0
    for last, operand in ipairs(sharers) do
      stop = math.max(stop, operand.stop)
      if last == #sharers or sharers[last + 1].start >= stop then
        if last > first then
          join(table.move(sharers, first, last, 1, {}))
        end
        first = last + 1
      end
    end
  end
end

---@param region clua.Region
---@param context clua.Context
---@param replaced table<clua.Operand, string>
---@return clua.Buffer
local function copy_region(region, context, replaced)
  local access = region.members[1].raw and region.members[1].raw.access
  for _, member in ipairs(region.members) do
    if not (member.raw and member.raw.access == access) then
      access = nil
    end
  end
  local buffer = context:buffer(("\0"):rep(region.size), { access = access })
  for _, member in ipairs(region.members) do
    buffer:write(member.bytes, member.start + 1)
  end
  for _, member in ipairs(region.members) do
    if replaced[member] then
      buffer:write(replaced[member], member.start + 1)
    end
  end
  return buffer
end

--- The context may be another than the image's, which `image:copy` cannot reach.
---@param image clua.Image
---@param context clua.Context
---@param bytes string
---@return clua.Image
local function copy_image(image, context, bytes)
  local model = {
    kind = image.kind,
    order = image.order,
    channel_type = image.channel_type,
    access = image.access,
  }
  for _, name in ipairs(images.sizes_of(image.kind)) do
    model[name] = image[name]
  end
  local copy = context:image(model):write(bytes)
  unwritten_images[copy] = unwritten_images[image]
  return copy
end

---@param operands clua.Operand[] prepared
---@param context clua.Context
---@param replaced? table<clua.Operand, string> other bytes for some of them
---@return (clua.Array|clua.Image)[] arrays by operand
---@return (clua.Array|clua.Buffer|clua.Image)[] arguments the same memory, as a kernel must get it
function copies.make(operands, context, replaced)
  local arrays, arguments, buffers = {}, {}, {}
  replaced = replaced or {}
  for index, operand in ipairs(operands) do
    local region, memory, raw = operand.region, operand.memory, operand.raw
    if operand.image then
      arrays[index] = copy_image(operand.image, context, replaced[operand] or operand.bytes)
      arguments[index] = arrays[index]
    elseif region then
      buffers[region] = buffers[region] or copy_region(region, context, replaced)
      arrays[index] = core.overlay(buffers[region], memory, operand.start)
      arguments[index] = raw and core.overlay(buffers[region], raw, operand.start) or arrays[index]
    else
      local buffer =
        context:buffer(replaced[operand] or operand.bytes, { access = raw and raw.access })
      arrays[index] = buffer:view(memory.type):reshape(memory.shape)
      arguments[index] = raw and buffer or arrays[index]
    end
  end
  return arrays, arguments
end

--- The elements from `axis` on, as a table whose entries lie in `cells`, by their byte offset.
---@param values any the contents
---@param strides integer[]
---@param axis integer
---@param offset integer
---@param cells table<integer, any>
---@return table
local function shared_table(values, strides, axis, offset, cells)
  local count, stride = #values, strides[axis]
  if axis < #strides then
    for index = 1, count do
      values[index] =
        shared_table(values[index], strides, axis + 1, offset + (index - 1) * stride, cells)
    end
    return values
  end
  local places = {}
  for index = 1, count do
    places[index] = offset + (index - 1) * stride
    cells[places[index]] = values[index]
  end
  return setmetatable({}, {
    __index = function(_, index)
      return cells[places[index]]
    end,
    __newindex = function(_, index, value)
      cells[places[index] or check.fail("index %s is outside 1 to %d", core.describe(index), count)] =
        value
    end,
    __len = function()
      return count
    end,
    __pairs = ipairs,
  })
end

--- An array's elements or an image's pixels, as nested tables.
---@param memory clua.Array|clua.Image
---@return any
function copies.totable(memory)
  return (core.class_of(memory) == "image" and memory:read() or memory):totable()
end

--- The copies as tables for a Lua function. A write to one shows in those that overlap it.
---@param operands clua.Operand[]
---@param arrays any[] from copies.make
---@return any[]
function copies.tables(operands, arrays)
  local tables, cells = {}, {}
  for index, operand in ipairs(operands) do
    local array, region = arrays[index], operand.region
    tables[index] = copies.totable(array)
    if region then
      local other = region.members[1]
      if array.type ~= other.memory.type or #array.shape == 0 then
        check.fail(
          "%s overlaps %s, and tables can only overlap if they are lists of one type: use a kernel",
          operand.name,
          (other == operand and region.members[2] or other).name
        )
      end
      local strides, offset = core.placement(array).strides, operand.start
      for axis, stride in ipairs(strides) do
        offset = offset - math.min(stride, 0) * (array.shape[axis] - 1)
      end
      cells[region] = cells[region] or {}
      tables[index] = shared_table(tables[index], strides, 1, offset, cells[region])
    end
  end
  return tables
end

--- One of those tables, as plain tables.
---@param values any
---@param rank integer
---@return any
function copies.plain(values, rank)
  if rank == 0 or type(values) ~= "table" then
    return values
  end
  local plain = {}
  for index = 1, #values do
    plain[index] = copies.plain(values[index], rank - 1)
  end
  return plain
end

return copies
