--- The memory that one candidate works on, and how it is brought back to its first contents. A
--- candidate gets copies. Memory that only works where it is, because it has an address or overlaps
--- another argument, is lent instead: it is saved first, and put back afterwards.
local check = require "clua.check"
local core = require "clua.core"
local unwritten_images = require "clua.image.unwritten"

local operands = {}

---@alias clua.TunedMemory clua.Array|clua.Buffer|clua.Image

--- One distinct array, buffer, table or image.
---@class clua.TunedOperand
---@field names string[] as `operands.name` gives them, one for each time that it is passed
---@field parameter? clua.Parameter
---@field writes boolean
---@field original clua.TunedMemory the user's, or an array made of the user's table
---@field working clua.TunedMemory what the kernel gets
---@field before clua.TunedMemory the first contents of `working`
---@field saved? clua.Buffer the whole storage of memory that is lent

---@class clua.TunedOperands
---@field list clua.TunedOperand[]
---@field by_name table<string, clua.TunedOperand>
---@field arguments any[] for the launch
local Operands = {}
Operands.__index = Operands

---@param value any
---@return boolean
function operands.is_memory(value)
  local class = core.class_of(value)
  return class == "array" or class == "buffer" or class == "image"
end

---@param position any
---@param is_svm? boolean it counts in the range's `svm`, not in the arguments
---@return string
function operands.name(position, is_svm)
  return (is_svm and "svm entry %s" or "argument %s"):format(position)
end

---@param memory any
---@return clua.TunedMemory
local function copy_of(memory)
  if core.class_of(memory) == "buffer" then
    return memory:copy(memory.context:buffer(#memory, { access = memory.access }))
  end
  local copy = memory:copy()
  unwritten_images[copy] = unwritten_images[memory]
  return copy
end

---@param a clua.TunedOperand
---@param b clua.TunedOperand
---@return boolean
local function overlap(a, b)
  if core.class_of(b.original) == "image" or not (a.writes or b.writes) then
    return false
  end
  local one, other =
    core.placement(a.original --[[@as clua.Array]]), core.placement(b.original --[[@as clua.Array]])
  return one.storage == other.storage and one.first < other.stop and other.first < one.stop
end

---@param operand clua.TunedOperand
---@param all clua.TunedOperand[]
---@return boolean
local function must_be_lent(operand, all)
  local memory = operand.original --[[@as any]]
  if core.class_of(memory) == "image" then
    return false
  end
  for _, other in ipairs(all) do
    if other ~= operand and overlap(operand, other) then
      return true
    end
  end
  return (core.class_of(memory) == "buffer" and memory:view "uchar" or memory).svm_address ~= nil
end

--- Hold the result in a <close> variable. Tables become arrays, so that no upload is timed.
---@param kernel clua.Kernel
---@param case clua.TunedCase
---@return clua.TunedOperands
function operands.new(kernel, case)
  local self = setmetatable({ list = {}, by_name = {}, arguments = {} }, Operands)
  local by_value = {}
  local function add(value, name, parameter)
    if not by_value[value] then
      local original = type(value) == "table" and kernel.context:array(value, parameter.type)
      by_value[value] = { names = {}, parameter = parameter, original = original or value }
      table.insert(self.list, by_value[value])
    end
    local operand = by_value[value]
    operand.writes = operand.writes or not parameter or parameter.writes
    table.insert(operand.names, name)
    self.by_name[name] = operand
  end

  for position = 1, case.count do
    local value, parameter = case.arguments[position], kernel.parameters[position]
    local is_table = check.kind(value) == "table" and parameter and parameter.kind == "pointer"
    if is_table or operands.is_memory(value) then
      add(value, operands.name(position), parameter)
    end
  end
  local reached = type(case.range) == "table" and case.range.svm
  for position, value in ipairs(type(reached) == "table" and reached or {}) do
    add(check.value(value, "array|buffer", "each entry of svm"), operands.name(position, true))
  end

  for _, operand in ipairs(self.list) do
    local original, copy = operand.original, copy_of(operand.original)
    if must_be_lent(operand, self.list) then
      operand.working, operand.before = original, copy
      operand.saved = core.whole_storage(original --[[@as clua.Array]]):copy()
    else
      operand.working, operand.before = copy, original
    end
  end
  for position = 1, case.count do
    local operand = self.by_name[operands.name(position)]
    self.arguments[position] = operand and operand.working or case.arguments[position]
  end
  return self
end

function Operands:restore()
  for _, operand in ipairs(self.list) do
    local working, before = operand.working, operand.before --[[@as any]]
    if operand.saved then
      operand.saved:copy(core.whole_storage(working --[[@as clua.Array]]))
    elseif operand.writes and core.class_of(working) == "array" then
      working:assign(before)
    elseif operand.writes then
      before:copy(working)
    end
  end
end

function Operands:__close()
  for _, operand in ipairs(self.list) do
    if operand.saved then
      operand.saved:copy(core.whole_storage(operand.working --[[@as clua.Array]]))
    end
  end
end

return operands
