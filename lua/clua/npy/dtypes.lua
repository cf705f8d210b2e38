--- NumPy's element types, to and from ours.
local core = require "clua.core"
local header = require "clua.npy.header"

local dtypes = {}

local NATIVE = ("=I2"):pack(1):byte() == 1 and "<" or ">"
local LETTERS = { bool = "b", signed = "i", unsigned = "u", float = "f", complex = "c" }
local LARGEST_RECORD = 1 << 20

---@param info table from core.type_info
---@return string such as "f4"
local function code_of(info)
  local size = info.kind == "complex" and info.size or core.type_info(info.scalar).size
  return LETTERS[info.kind] .. size
end

---@type table<string, table>
local BY_CODE = {}
for _, name in ipairs { "bool", "cfloat", "cdouble", table.unpack(core.scalar_names) } do
  BY_CODE[code_of(assert(core.type_info(name)))] = core.type_info(name)
end

---@param type string|clua.Struct
---@return integer
function dtypes.size_of(type)
  return (core.type_info(type) or type).size
end

--- The struct types of loaded records, one for each description, and the description of each. It
--- has what a struct type does not: the shapes and titles of the fields.
---@type table<string, clua.Struct>, table<clua.Struct, clua.NpyDescr>
local records, descriptions = {}, {}

---@param struct clua.Struct
---@return clua.NpyDescr
local function describe_struct(struct)
  local fields, descr, reached = struct.fields, {}, 0
  table.sort(fields, function(a, b)
    return a.offset < b.offset
  end)
  local function pad_to(offset)
    if offset > reached then
      descr[#descr + 1] = { "", "|V" .. offset - reached }
    end
  end
  for _, field in ipairs(fields) do
    if field.offset < reached then
      error(("the fields of %s overlap, which .npy cannot express"):format(struct.name), 0)
    end
    pad_to(field.offset)
    local element, lanes = dtypes.describe(field.type)
    local shape = { field.count }
    shape[#shape + 1] = lanes == 3 and field.count and 4 or lanes
    descr[#descr + 1] = { field.name, element, shape[1] and shape or nil }
    local size = dtypes.size_of(field.type)
    reached = field.offset
      + (field.count and field.count * size or lanes == 3 and size // 4 * 3 or size)
  end
  pad_to(struct.size)
  return descr
end

---@param type string|clua.Struct
---@return clua.NpyDescr descr of one lane
---@return integer? lanes of a vector
function dtypes.describe(type)
  local info = core.type_info(type)
  if not info then
    return descriptions[type] or describe_struct(type --[[@as clua.Struct]])
  end
  local code = code_of(info)
  return (code:find "^%a1$" and "|" or NATIVE) .. code,
    info.lanes > 1 and info.kind ~= "complex" and info.lanes or nil
end

---@param descr string
---@param offset integer
---@param foreign integer[]
---@return string
local function read_scalar(descr, offset, foreign)
  local order, code = descr:match "^([<>|=]?)(.*)"
  local info = BY_CODE[code]
    or error(("its elements are '%s', which has no OpenCL type"):format(descr), 0)
  local width = info.size // info.lanes
  if width > 1 and order:find "[<>]" and order ~= NATIVE then
    for lane = 0, info.lanes - 1 do
      table.move({ offset + lane * width, width }, 1, 2, #foreign + 1, foreign)
    end
  end
  return info.name
end

--- A field is (name, type) or (name, type, shape). Its name may be (title, name), and its type may
--- be (type, shape) again.
---@param entry any
---@return string name
---@return string? title
---@return any descr of one element
---@return integer[] shape
local function read_field(entry)
  local name, descr, shape = table.unpack(type(entry) == "table" and entry or {}, 1, 3)
  local title
  if type(name) == "table" then
    title, name = name[1], name[2]
  end
  shape = shape or {}
  if type(name) ~= "string" or not header.is_shape(shape) then
    error("its header has a damaged field", 0)
  end
  shape = table.move(shape, 1, #shape, 1, {})
  while type(descr) == "table" and header.is_shape(descr[2]) do
    table.move(descr[2], 1, #descr[2], #shape + 1, shape)
    descr = descr[1]
  end
  return name, type(title) == "string" and title or nil, descr, shape
end

---@param shape integer[]
---@return integer? count nil unless the field is an array
local function count_of(shape)
  local count = shape[1] and 1.0
  for _, length in ipairs(shape) do
    count = math.min(count * length, LARGEST_RECORD + 1.0)
  end
  return count and math.tointeger(count)
end

---@param descr table
---@param start integer
---@param foreign integer[]
---@return clua.Struct
local function read_struct(descr, start, foreign)
  local fields, kept, size = {}, {}, 0
  for index, entry in ipairs(descr) do
    local name, title, element, shape = read_field(entry)
    local padding = name == "" and tostring(element):match "^|?V(%d%d?%d?%d?%d?%d?)$"
    if padding then
      kept[index] = { "", "|V" .. padding }
      size = size + math.tointeger(tonumber(padding))
    else
      local inner, count = {}, count_of(shape)
      local type = dtypes.read(element, 0, inner)
      local step = dtypes.size_of(type)
      kept[index] = { name, (dtypes.describe(type)), count and shape, title = title }
      if count ~= 0 then
        fields[#fields + 1] = { name = name, type = type, offset = size, count = count }
      end
      local stop = size + step * (count or 1)
      for at = size, inner[1] and stop <= LARGEST_RECORD and stop - 1 or -1, step do
        for pair = 1, #inner, 2 do
          table.move({ start + at + inner[pair], inner[pair + 1] }, 1, 2, #foreign + 1, foreign)
        end
      end
      size = stop
    end
    if size > LARGEST_RECORD then
      error(("its records are over the limit of %d bytes"):format(LARGEST_RECORD), 0)
    end
  end
  if size == 0 then
    error("its records are empty", 0)
  end
  local text = header.write(kept, {})
  if not records[text] then
    records[text] = core.struct_type("record", size, fields)
    descriptions[records[text]] = kept
  end
  return records[text]
end

--- Raises the reason, with no position, if there is no such type.
---@param descr any
---@param offset integer of the element in its record
---@param foreign integer[] gets the offset and the width of each number in the other byte order
---@return string|clua.Struct
function dtypes.read(descr, offset, foreign)
  if type(descr) == "table" then
    return read_struct(descr, offset, foreign)
  end
  return read_scalar(tostring(descr), offset, foreign)
end

--- Text that differs unless the same numbers lie in the same places under the same names.
---@param loaded string|clua.Struct
---@return string
local function layout_of(loaded)
  if type(loaded) == "string" then
    return loaded
  end
  local parts = { tostring(loaded.size) }
  for _, field in ipairs(loaded.fields) do
    parts[#parts + 1] = ("%q %d %s (%s)"):format(
      field.name,
      field.offset,
      field.count,
      layout_of(field.type)
    )
  end
  return table.concat(parts, " ")
end

--- Whether a struct that was loaded has the layout that `struct` is saved with.
---@param loaded string|clua.Struct
---@param struct clua.Struct
---@return boolean
function dtypes.same(loaded, struct)
  return layout_of(loaded) == layout_of(dtypes.read((dtypes.describe(struct)), 0, {}))
end

return dtypes
