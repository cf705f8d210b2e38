--- A captured launch's buffers and images, as the variables of its spec and the results to compare.
local core = require "clua.core"
local data = require "clua.record.data"
local dtypes = require "clua.npy.dtypes"
local text = require "clua.record.text"

local memories = {}

--- A local of a spec.
---@class clua.SpecVariable
---@field name string
---@field value clua.Phrase
---@field blank? clua.Phrase the same memory with nothing written, if the kernel may not need the value
---@field has_changed? boolean in the launch

--- Memory that the kernel can write.
---@class clua.SpecOutput
---@field name string
---@field actual string
---@field expected string
---@field is_image? boolean
---@field is_plain boolean its elements are scalars, which can be picked and sorted
---@field tolerance clua.Tolerance

--- One way in which the parameters see a memory.
---@class clua.MemoryUse
---@field memory clua.CapturedMemory
---@field position integer of the first such parameter
---@field name string
---@field writes boolean

--- What the variables of one launch are made from.
---@class clua.Scene
---@field kernel clua.Kernel
---@field folder string
---@field read fun(position: integer, size: integer): string
---@field has_results boolean
---@field is_approximate boolean its floats are only as exact as halves
---@field name_for fun(wanted: string): string
---@field outputs clua.SpecOutput[]

--- How memory lies in a file. The parameter sees it as `view`, where that is given.
---@class clua.StoredForm
---@field type string|clua.Struct
---@field size integer of one of the parameter's elements
---@field lanes? integer
---@field view? string
---@field is_compared_flat? boolean

local RELATIVE_ERRORS = { half = 2e-3, float = 1e-4, double = 1e-10 }
local MOST_SAMPLES = 999

--- Leaves room for another driver's rounding. Near zero that goes by the median of the distinct sizes,
--- as the largest value may be a sentinel, and most elements may have it.
---@param scene clua.Scene
---@param array clua.Array
---@return clua.Tolerance
local function tolerance_for(scene, array)
  local rtol =
    RELATIVE_ERRORS[scene.is_approximate and array.type == "float" and "half" or array.type]
  local flat, sizes, seen = array:reshape { array.size }, {}, {}
  for index = 1, rtol and #flat or 0, #flat // MOST_SAMPLES | 1 do
    local size = math.abs(flat[index])
    if size > 0 and size < math.huge and not seen[size] then
      sizes[#sizes + 1], seen[size] = size, true
    end
  end
  table.sort(sizes)
  local median = sizes[(#sizes + 1) // 2]
  return { rtol = rtol, atol = median and tonumber(("%.0e"):format(median * rtol)) }
end

--- The one scalar type that fills all the bytes of a type, as in a complex number.
---@param type string|clua.Struct
---@return string?
local function only_scalar_of(type)
  local info = core.type_info(type)
  if info then
    return info.lanes ~= 3 and info.scalar or nil
  end
  local scalar, filled = nil, 0
  for _, field in ipairs(type.fields) do
    local own = only_scalar_of(field.type)
    if not own or own ~= (scalar or own) or field.offset > filled then
      return nil
    end
    scalar, filled =
      own, math.max(filled, field.offset + dtypes.size_of(field.type) * (field.count or 1))
  end
  return filled == type.size and scalar or nil
end

---@param kernel clua.Kernel
---@param position integer
---@return clua.StoredForm
local function storage_for(kernel, position)
  local element = kernel.parameters[position].type or "uchar"
  local info = core.type_info(element)
  if info and info.lanes ~= 3 then
    local scalar = info.lanes == 1 and element or info.scalar
    return { type = scalar, size = info.size, lanes = info.lanes > 1 and info.lanes or nil }
  end
  local is_record = not info and element.fields[1] and pcall(dtypes.describe, element)
  local scalar = only_scalar_of(element)
  return {
    type = scalar or info and info.scalar or is_record and element or "uchar",
    is_compared_flat = scalar ~= nil or not (info or is_record),
    size = dtypes.size_of(element),
    view = text.element_type(kernel, position),
  }
end

---@param type_text string
---@return string
local function view_as(type_text)
  return type_text:find '^"' and ":view " .. type_text or (":view(%s)"):format(type_text)
end

--- A buffer that ends inside an element is filled up with zeros.
---@param scene clua.Scene
---@param bytes string
---@param storage clua.StoredForm
---@return clua.Array
local function array_of(scene, bytes, storage)
  local flat =
    scene.kernel.context:frombytes(bytes .. ("\0"):rep(-#bytes % storage.size), storage.type)
  return storage.lanes and flat:reshape { -1, storage.lanes } or flat
end

---@param scene clua.Scene
---@param use clua.MemoryUse
---@param storage clua.StoredForm
local function add_buffer_output(scene, use, storage)
  if not (use.writes and scene.has_results) then
    return
  end
  local expected = array_of(scene, scene.read(use.memory.after, use.memory.size), storage)
  local seen = storage.view and not storage.is_compared_flat and view_as(storage.view) or ""
  table.insert(scene.outputs, {
    name = use.name,
    actual = use.name .. (storage.is_compared_flat and (':view "%s"'):format(storage.type) or ""),
    expected = data.store(scene.folder, use.name, expected) .. seen,
    is_plain = seen == "",
    tolerance = tolerance_for(scene, expected),
  })
end

---@param scene clua.Scene
---@param name string
---@param bytes string
---@param storage clua.StoredForm
---@return clua.SpecVariable
local function buffer_variable(scene, name, bytes, storage)
  local count = (#bytes + storage.size - 1) // storage.size
  local form = {
    storage.lanes and text.list { tostring(count), tostring(storage.lanes) } or tostring(count),
    storage.view or text.string(storage.type --[[@as string]]),
  }
  local value = text.call("cl.zeros", form)
  if bytes:find "[^\0]" then
    value = data.store(scene.folder, name, array_of(scene, bytes, storage))
      .. (storage.view and view_as(storage.view) or "")
  end
  return { name = name, value = value, blank = text.call("cl.empty", form) }
end

--- Parameters that see overlapping bytes in different ways get views of one array.
---@param scene clua.Scene
---@param uses clua.MemoryUse[] by their offset
---@return clua.SpecVariable[]
local function shared_buffers(scene, uses)
  local start, bytes, storages = uses[1].memory.offset, "", {}
  local scalar = storage_for(scene.kernel, uses[1].position).type
  for index, use in ipairs(uses) do
    local offset, storage = use.memory.offset - start, storage_for(scene.kernel, use.position)
    local own = scene.read(use.memory.before, use.memory.size)
    bytes, storages[index] = bytes .. own:sub(#bytes - offset + 1), storage
    local fits = storage.type == scalar and not storage.view and offset % storage.size == 0
    scalar = fits and scalar or "uchar"
  end
  local unit, name = dtypes.size_of(scalar), scene.name_for "memory"
  local variables = { {} }
  for index, use in ipairs(uses) do
    local storage, offset = storages[index], use.memory.offset - start
    local stop = offset + use.memory.size + -use.memory.size % storage.size
    bytes = bytes .. ("\0"):rep(stop - #bytes)
    local value = ("%s[{ { %d, %d } }]"):format(name, offset // unit + 1, stop // unit)
    if storage.view or storage.type ~= scalar then
      value = value .. view_as(storage.view or text.string(storage.type --[[@as string]]))
    end
    variables[index + 1] = { name = use.name, value = value }
    storage.lanes = nil -- the view is flat
    add_buffer_output(scene, use, storage)
  end
  variables[1] = buffer_variable(scene, name, bytes, { type = scalar, size = unit })
  variables[1].blank = nil
  return variables
end

---@param scene clua.Scene
---@param use clua.MemoryUse
---@return clua.SpecVariable
local function image_variable(scene, use)
  local image, context = assert(use.memory.image), scene.kernel.context
  local format, kind = core.name_image(image.kind, image.order, image.channel_type)
  if not format then
    error(("the image %s has a format that only an extension defines"):format(use.name), 0)
  end
  local sizes, options, shape = {}, {}, { format.channels > 1 and format.channels or nil }
  for axis, side in ipairs(require("clua.image").sizes_of(kind)) do
    sizes[axis] = text.field(side, tostring(image.sides[axis]))
    table.insert(shape, 1, image.sides[axis])
  end
  local settings = {
    { "kind", kind ~= "2d" and kind },
    { "order", format.order },
    { "channel_type", format.channel_type },
    { "access", not use.writes and format.order:find "^s" and "read_only" }, -- as sRGB must be
  }
  for _, setting in ipairs(settings) do
    if setting[2] then
      table.insert(options, text.field(setting[1], text.string(setting[2])))
    end
  end
  local function pixels(position)
    return context:frombytes(scene.read(position, use.memory.size), format.type):reshape(shape)
  end

  local blank =
    text.around("cl.image ", text.list(table.move(options, 1, #options, #sizes + 1, sizes)))
  if use.writes and scene.has_results then
    local expected = pixels(use.memory.after)
    table.insert(scene.outputs, {
      name = use.name,
      actual = use.name,
      expected = data.store(scene.folder, use.name, expected),
      is_image = true,
      is_plain = true,
      tolerance = format.channel_type:find "norm" and { atol = 1 }
        or tolerance_for(scene, expected),
    })
  end
  local stored = data.store(scene.folder, use.name, pixels(use.memory.before))
  return {
    name = use.name,
    value = text.call("cl.image", { stored, text.list(options) }),
    blank = blank,
  }
end

--- The uses of each image, and of each run of bytes that overlap.
---@param uses clua.MemoryUse[]
---@return clua.MemoryUse[][]
local function clusters_of(uses)
  table.sort(uses, function(a, b)
    local first, second = a.memory, b.memory
    if (first.root or 0) ~= (second.root or 0) then
      return (first.root or 0) < (second.root or 0)
    end
    return first.offset == second.offset and a.position < b.position
      or (first.offset or 0) < (second.offset or 0)
  end)
  local clusters, root, stop = {}, nil, 0
  for _, use in ipairs(uses) do
    local memory = use.memory
    if memory.image or memory.root ~= root or memory.offset >= stop then
      clusters[#clusters + 1], root, stop = {}, memory.root, 0
    end
    table.insert(clusters[#clusters], use)
    stop = math.max(stop, (memory.offset or 0) + memory.size)
  end
  return clusters
end

---@param cluster clua.MemoryUse[]
---@return integer
local function first_position(cluster)
  local first = math.maxinteger
  for _, use in ipairs(cluster) do
    first = math.min(first, use.position)
  end
  return first
end

--- The variables that stand before each parameter's position. It adds to the scene's outputs.
---@param scene clua.Scene
---@param uses clua.MemoryUse[]
---@return table<integer, clua.SpecVariable[]>
function memories.declare(scene, uses)
  local declared, clusters = {}, clusters_of(uses)
  table.sort(clusters, function(a, b)
    return first_position(a) < first_position(b)
  end)
  for _, cluster in ipairs(clusters) do
    local use, variable = cluster[1], nil
    local before = scene.read(use.memory.before, use.memory.size)
    if #cluster > 1 then
      declared[first_position(cluster)] = shared_buffers(scene, cluster)
    elseif use.memory.image then
      variable = image_variable(scene, use)
    else
      local storage = storage_for(scene.kernel, use.position)
      variable = buffer_variable(scene, use.name, before, storage)
      add_buffer_output(scene, use, storage)
    end
    if variable then
      variable.blank = use.writes and variable.blank or nil
      variable.has_changed = before ~= scene.read(use.memory.after, use.memory.size)
      declared[first_position(cluster)] = { variable }
    end
  end
  return declared
end

return memories
