--- cl.allclose, and the report of what differs.
local check = require "clua.check"
local core = require "clua.core"
local pixels = require "clua.testing.pixels"

local compare = {}

---@class clua.Tolerance
---@field rtol? number
---@field atol? number
---@field ulp? number

--- `unwritten` and `stray` count the elements that hold each kind of poison.
---@alias clua.MismatchSide { shape: integer[], type: string, unwritten: integer, stray: integer }

---@alias clua.MismatchElement { value: any, poison?: "unwritten"|"stray", is_certain: boolean }

---@class clua.Mismatch
---@field expected clua.MismatchSide
---@field actual clua.MismatchSide
---@field count integer 0 if the shapes differ
---@field rtol number
---@field worst { position: integer, expected: clua.MismatchElement, actual: clua.MismatchElement }[]

---@class clua.Difference
---@field text string
---@field picture? clua.Picture if images differ

local POISONS = {
  unwritten = {
    short = "never written",
    long = "never written, or made from memory that never was",
  },
  stray = { short = "read from outside a buffer", long = "made from a read outside a buffer" },
}

---@param element clua.MismatchElement
---@param type_name string
---@return string
local function element_text(element, type_name)
  local text = require("clua.array.format").value(element.value, type_name)
  if not element.poison then
    return text
  end
  return ("%s (%s%s)"):format(
    text,
    element.is_certain and "" or "perhaps ",
    POISONS[element.poison].short
  )
end

---@param mismatch clua.Mismatch
---@param lines string[]
local function add_poison_counts(mismatch, lines)
  for _, side in ipairs { "actual", "expected" } do
    for _, poison in ipairs { "unwritten", "stray" } do
      local count = mismatch[side][poison]
      if count > 0 then
        local noun = count == 1 and "element was" or "elements were"
        lines[#lines + 1] = ("%d %s %s %s"):format(count, side, noun, POISONS[poison].long)
      end
    end
  end
end

---@param position integer counted from 0 in row-major order
---@param shape integer[]
---@param image? clua.Image
---@return string
local function index_text(position, shape, image)
  local index = {}
  for axis = #shape, 1, -1 do
    index[axis], position = position % shape[axis] + 1, position // shape[axis]
  end
  if image then
    return pixels.place(index, image)
  end
  return "index " .. (#shape == 1 and index[1] or require("clua.numbers").list(index))
end

---@param mismatch clua.Mismatch
---@param tolerance clua.Tolerance
---@param image? clua.Image whose pixels were compared
---@return string
local function report(mismatch, tolerance, image)
  local numbers = require "clua.numbers"
  local shape = mismatch.expected.shape
  if mismatch.count == 0 then
    return ("shapes differ: expected %s, got %s"):format(
      numbers.list(shape),
      numbers.list(mismatch.actual.shape)
    )
  end
  local size = 1
  for _, length in ipairs(shape) do
    size = size * length
  end
  local limits = ("rtol %g, atol %g%s"):format(
    mismatch.rtol,
    tolerance.atol or 0,
    tolerance.ulp and (", ulp %g"):format(tolerance.ulp) or ""
  )
  local lines = {
    ("%d of %d elements differ (%s)%s"):format(
      mismatch.count,
      size,
      limits,
      mismatch.count > #mismatch.worst and "; the worst:" or ":"
    ),
  }
  for _, entry in ipairs(mismatch.worst) do
    lines[#lines + 1] = ("  %sexpected %s, got %s"):format(
      #shape > 0 and index_text(entry.position, shape, image) .. ": " or "",
      element_text(entry.expected, mismatch.expected.type),
      element_text(entry.actual, mismatch.actual.type)
    )
  end
  add_poison_counts(mismatch, lines)
  return table.concat(lines, "\n")
end

--- The first element that has named fields, if the value holds structs.
---@param value any
---@return table?
local function first_struct(value)
  if core.class_of(value) == "array" then
    local fields = {}
    for _, field in ipairs(value.type.fields or {}) do
      fields[field.name] = true
    end
    return type(value.type) ~= "string" and fields or nil
  end
  for _ = 1, 16 do -- a table may contain itself
    if type(value) ~= "table" or rawget(value, 1) == nil then
      break
    end
    value = value[1]
  end
  return type(value) == "table" and type(next(value)) == "string" and not value.re and value or nil
end

--- One field of every struct: an array where the source was one, so that it keeps its precision.
---@param value any
---@param name string
---@return any
local function field_of(value, name)
  local function pick(each)
    if type(each) ~= "table" or type(next(each)) == "string" then
      return (type(each) == "table" and each or {})[name]
    end
    local picked = {}
    for index, item in ipairs(each) do
      picked[index] = pick(item)
      if picked[index] == nil then
        check.fail("element %d has no field %s", index, name)
      end
    end
    return picked
  end
  if core.class_of(value) ~= "array" then
    return pick(value)
  end
  for _, field in ipairs(value.type.fields) do
    if field.name == name then
      return value.context:array(pick(value:totable()), field.type)
    end
  end
end

--- A table may stand for a union by one member, and then the other members are not compared.
---@param value any
---@param names table<string, any> of its fields
---@param others table<string, any> of the other operand's
local function drop_other_members(value, names, others)
  local fields, is_given = core.class_of(value) == "array" and value.type.fields or {}, {}
  for _, field in ipairs(fields) do
    if field.union and others[field.name] ~= nil then
      is_given[field.union] = true
    end
  end
  for _, field in ipairs(fields) do
    if is_given[field.union] and others[field.name] == nil then
      names[field.name] = nil
    end
  end
end

---@param expected any
---@param actual any
---@param tolerance clua.Tolerance
---@return string? report nil if they agree
local function difference(expected, actual, tolerance)
  local wanted, given = first_struct(expected), first_struct(actual)
  if not (wanted and given) then
    local mismatch = core.compare(expected, actual, tolerance.rtol, tolerance.atol, tolerance.ulp)
    return mismatch and report(mismatch, tolerance)
  end
  drop_other_members(expected, wanted, given)
  drop_other_members(actual, given, wanted)
  local names = check.sorted_keys(wanted)
  local lists = { table.concat(names, ", "), table.concat(check.sorted_keys(given), ", ") }
  if lists[1] ~= lists[2] or #names == 0 then
    return ("fields differ or are unknown: expected {%s}, got {%s}"):format(lists[1], lists[2])
  end
  for _, name in ipairs(names) do
    local text = difference(field_of(expected, name), field_of(actual, name), tolerance)
    if text then
      return ("field %s: %s"):format(name, text)
    end
  end
end

---@param expected any
---@param actual any
---@param tolerance clua.Tolerance
---@param image clua.Image
---@return clua.Difference?
local function stored_difference(expected, actual, tolerance, image)
  local mismatch = core.compare(expected, actual, tolerance.rtol, tolerance.atol, tolerance.ulp)
  if not mismatch then
    return nil
  end
  local text = ("image (%s): %s"):format(pixels.describe(image), report(mismatch, tolerance, image))
  local picture = { image = image, expected = expected, actual = actual, tolerance = tolerance }
  return { text = text, picture = mismatch.count > 0 and picture or nil }
end

---@param expected any
---@param actual any
---@param tolerance clua.Tolerance
---@param image clua.Image one of the two
---@return clua.Difference?
local function image_difference(expected, actual, tolerance, image)
  if core.class_of(expected) == "image" and not pixels.are_comparable(expected, image) then
    local formats = "formats differ: expected (%s), got (%s)"
    return { text = formats:format(pixels.describe(expected), pixels.describe(image)) }
  end
  expected, actual = pixels.stored(expected, image), pixels.stored(actual, image)
  if pixels.is_packed_or_padded(image) then
    -- With no limit on the distance, only the shapes and poison can differ.
    local mismatch = core.compare(expected, actual, 0, math.huge)
    if mismatch and (mismatch.count == 0 or pixels.channels_hide_poison(image)) then
      return stored_difference(expected, actual, tolerance, image)
    end
    expected = pixels.channels(image.context:array(expected, image.type), image)
    actual = pixels.channels(image.context:array(actual, image.type), image)
  end
  return stored_difference(expected, actual, tolerance, image)
end

--- Compares, and writes no file.
---@param expected any an array, an image, a table or a number
---@param actual any
---@param tolerance? clua.Tolerance
---@return clua.Difference? nil if they agree
function compare.difference(expected, actual, tolerance)
  tolerance = tolerance or {}
  for name, limit in pairs(tolerance) do
    if limit < 0 or limit ~= limit then
      check.fail("%s must be 0 or more, got %s", name, limit)
    end
  end
  check.value(expected, "array|image|table|number|boolean", "the expected value")
  check.value(actual, "array|image|table|number|boolean", "the actual value")
  if core.class_of(actual) == "image" then
    return image_difference(expected, actual, tolerance, actual)
  elseif core.class_of(expected) == "image" then
    return image_difference(expected, actual, tolerance, expected)
  end
  local text = difference(expected, actual, tolerance)
  return text and { text = text }
end

--- The report of a comparison. This writes the pictures, unless a difference was what the user wanted.
---@param differences clua.Difference[]
---@param is_negated? boolean
---@param path? string for the picture, in place of the usual one
---@return string
function compare.explain(differences, is_negated, path)
  local lines = {}
  for _, each in ipairs(differences) do
    lines[#lines + 1] = each.text
    if each.picture and not is_negated then
      lines[#lines + 1] = require("clua.testing.pictures").write(each.picture, path)
    end
  end
  return table.concat(lines, "\n")
end

---@param expected any an array, an image, a table or a number
---@param actual any
---@param options? clua.Tolerance
---@param is_negated? boolean
---@return boolean
---@return string report
function compare.allclose(expected, actual, options, is_negated)
  local found = compare.difference(expected, actual, options)
  return not found, found and compare.explain({ found }, is_negated) or "all elements agree"
end

---@param expected any
---@param actual any
---@param options nil
---@param is_negated? boolean
---@return boolean
---@return string report
function compare.all_equal(expected, actual, options, is_negated)
  if options ~= nil then
    check.fail "all_equal takes no options: use all_close for a tolerance"
  end
  return compare.allclose(expected, actual, { rtol = 0 }, is_negated)
end

return compare
