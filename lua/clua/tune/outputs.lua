--- Whether a candidate left the right values in memory.
local check = require "clua.check"
local compare = require "clua.testing.compare"
local core = require "clua.core"
local dtypes = require "clua.npy.dtypes"
local operands = require "clua.tune.operands"
local pixels = require "clua.testing.pixels"

local outputs = {}

--- What a launch left in one operand.
---@class clua.TunedOutput
---@field values clua.Array
---@field changed boolean

--- Stands in for poison that two launches both left. It is finite as a float and as two halves.
local UNTOUCHED = 0x7B5A7B5A

--- Memory or an expected value, in the form in which it is compared with the operand.
---@param value any
---@param operand clua.TunedOperand
---@return any
local function comparable(value, operand)
  local class, working = core.class_of(value), operand.working --[[@as any]]
  if class == "buffer" then
    local element = core.class_of(working) ~= "buffer" and working.type
      or operand.parameter and operand.parameter.type
    value = value:view(element and #value % dtypes.size_of(element) == 0 and element or "uchar")
  elseif class == "image" then
    value = value:read()
  end
  if core.class_of(working) == "image" and pixels.is_packed_or_padded(working) then
    return pixels.channels(working.context:array(value, working.type), working)
  end
  return value
end

---@param operand clua.TunedOperand
---@return boolean
local function has_changed(operand)
  return operand.writes and operand.working:bytes() ~= operand.before:bytes()
end

--- Such an image is sure to be an output, while a pointer that is not const may be an input.
---@param operand clua.TunedOperand
---@return boolean
local function is_only_written(operand)
  local parameter = operand.parameter
  return parameter ~= nil and parameter.kind == "image" and parameter.access == "write_only"
end

--- The option `expected` by operand name, as copies that no candidate can reach.
---@param expected? table
---@return table<string, any>
function outputs.expected(expected)
  local by_name = {}
  local function add(name, value)
    check.value(value, "array|buffer|image|table|number|boolean", "what is expected of " .. name)
    by_name[name] = operands.is_memory(value) and value:copy() or value
  end
  for key, value in pairs(expected or {}) do
    if key == "svm" then
      for position, entry in pairs(check.value(value, "table", "expected.svm")) do
        add(operands.name(position, true), entry)
      end
    else
      add(operands.name(key), value)
    end
  end
  return by_name
end

--- What a launch left, to compare other candidates with.
---@param memory clua.TunedOperands
---@return table<string, clua.TunedOutput> by operand name
function outputs.record(memory)
  local record = {}
  for name, operand in pairs(memory.by_name) do
    record[name] =
      { values = comparable(operand.working, operand):copy(), changed = has_changed(operand) }
  end
  return record
end

--- Raises a fault of the search itself, as opposed to one of a candidate.
---@param format string
---@param ... any
local function give_up(format, ...)
  error { fatal = format:format(...) }
end

--- Poison matches nothing, so pixels that both launches leave alone, such as a border, get a number.
---@param wanted clua.Array
---@param actual clua.Array
---@return clua.Array wanted
---@return clua.Array actual
local function without_shared_poison(wanted, actual)
  local arrays, counts = { wanted, actual }, {}
  for side, array in ipairs(arrays) do
    local bytes = array:bytes()
    local replaced = core.replace_unwritten(bytes, array.type == "float", UNTOUCHED)
    if not replaced then
      return wanted, actual
    end
    arrays[side] = array.context:buffer(replaced):view(array.type):reshape(array.shape)
    counts[side] = select(2, bytes:gsub(core.poison, ""))
  end
  if counts[1] ~= counts[2] then
    return wanted, actual -- so that the report says "never written"
  end
  return arrays[1], arrays[2]
end

---@param a any
---@param b clua.Array
---@return boolean
local function same_bytes(a, b)
  return core.class_of(a) == "array" and a.type == b.type and a:bytes() == b:bytes()
end

--- Compares with what another launch left. Bytes that are equal are right, even if they are poison
--- or a struct whose fields are unknown.
---@param search clua.TuneSearch
---@param operand clua.TunedOperand
---@param wanted clua.Array
---@return string? report nil if they agree
local function difference(search, operand, wanted)
  local actual = comparable(operand.working, operand)
  if same_bytes(wanted, actual) then
    return nil
  elseif core.class_of(operand.working) == "image" then
    wanted, actual = without_shared_poison(wanted, actual)
  end
  local agree, report = compare.allclose(wanted, actual, search.options.tolerance)
  return not agree and report or nil
end

---@param search clua.TuneSearch
---@param operand clua.TunedOperand
---@return boolean
local function is_listed(search, operand)
  for _, name in ipairs(operand.names) do
    if search.expected[name] ~= nil then
      return true
    end
  end
  return false
end

--- Raises unless the outputs are as `expected` says, and the others as the reference left them.
---@param search clua.TuneSearch
---@param memory clua.TunedOperands
function outputs.verify(search, memory)
  local tolerance, is_vacuous = search.options.tolerance, true
  local function note_target(name, operand, wanted)
    if is_vacuous or is_only_written(operand) then
      local before = comparable(operand.before, operand)
      local is_untouched = core.class_of(operand.before) == "image" and same_bytes(wanted, before)
      local is_there = is_untouched or compare.allclose(wanted, before, tolerance)
      if is_there and is_only_written(operand) then
        give_up(
          "%s already holds the expected pixels, so any kernel would pass: fill it with others",
          name
        )
      end
      is_vacuous = is_vacuous and is_there
    end
  end

  for _, name in ipairs(check.sorted_keys(search.expected)) do
    local operand = memory.by_name[name]
    if search.expected[name] ~= false then
      if not operand then
        give_up("`expected` has values for %s, which is no array, buffer, table or image", name)
      end
      local wanted = comparable(search.expected[name], operand)
      note_target(name, operand, wanted)
      local agree, report =
        compare.allclose(wanted, comparable(operand.working, operand), tolerance)
      if not agree then
        error(("%s is wrong: %s"):format(name, report), 0)
      end
    end
  end

  for _, name in ipairs(check.sorted_keys(search.reference or {})) do
    local operand, output = memory.by_name[name], search.reference[name]
    if not operand and output.changed and search.expected[name] == nil then
      error(("%s is wrong: it is no memory, and the reference writes to it"):format(name), 0)
    elseif operand and not is_listed(search, operand) then
      if output.changed or is_only_written(operand) or has_changed(operand) then
        note_target(name, operand, output.values)
        local report = difference(search, operand, output.values)
        if report then
          error(("%s is wrong: %s"):format(name, report), 0)
        end
      end
    end
  end
  if is_vacuous then
    give_up "the arguments already hold the expected values, so any kernel would pass"
  end
end

--- Without a reference nothing says what belongs in an image that `expected` leaves out. If two
--- candidates differ there, one of them may be wrong, and only the user can say which. Other memory
--- that is left out, and an image whose size depends on the parameters, is scratch space.
---@param search clua.TuneSearch
---@param memory clua.TunedOperands
---@param other table<string, clua.TunedOutput>
---@param labels string of both candidates
function outputs.verify_unlisted(search, memory, other, labels)
  for _, operand in ipairs(memory.list) do
    local name = operand.names[1]
    local is_image = core.class_of(operand.working) == "image"
    local output = is_image and not is_listed(search, operand) and other[name]
    local report = output
      and output.values.size == comparable(operand.working, operand).size
      and (output.changed or has_changed(operand))
      and difference(search, operand, output.values)
    if report then
      give_up(
        "%s leave different values in %s: put the right ones in `expected`, or false for any\n%s",
        labels,
        name,
        report
      )
    end
  end
end

return outputs
