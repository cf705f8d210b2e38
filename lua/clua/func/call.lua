--- One call of a single function from Lua: from its arguments to a launch, and from that to results.
local caller = require "clua.func.caller"
local check = require "clua.check"
local core = require "clua.core"
local enums = require "clua.launch.enums"

local call = {}

local MOST_AXES = 16 -- a table may contain itself

---@class clua.Call
---@field func clua.Func
---@field kernel clua.Kernel
---@field range table
---@field arguments any[] for the kernel
---@field passings clua.Passing[]
---@field outputs integer[] the positions of the results among the arguments, the returned value first
---@field shape? integer[] of what it maps over
---@field has_arrays boolean among that, and not only lists

---@param func clua.Func
---@param position integer
---@param format string
---@param ... any
---@return any never
local function refuse(func, position, format, ...)
  local argument = caller.describe_argument(func, position)
  check.fail("function '%s', %s: %s", func.name, argument, format:format(...))
end
call.refuse = refuse

--- Whether the argument for a value holds one for each of many calls.
---@param parameter clua.FunctionParameter
---@param value any
---@return boolean
local function is_many(parameter, value)
  return parameter.kind == "value"
    and (
      core.class_of(value) == "array"
      or type(value) == "table"
        and (parameter.is_scalar and (value[1] ~= nil or not next(value)) or type(value[1]) == "table")
    )
end
call.is_many = is_many

--- Whether the argument for a pointer is the one value that it points to, and no list of them.
---@param parameter clua.FunctionParameter
---@param value any
---@return boolean
local function is_one_value(parameter, value)
  if type(value) ~= "table" then
    return type(value) == "number" or type(value) == "boolean"
  end
  return value[1] == nil and next(value) ~= nil
    or #value == parameter.lanes and type(value[1]) == "number" and not parameter.count
end
call.is_one_value = is_one_value

--- The elements that a private or local copy of the argument needs.
---@param func clua.Func
---@param position integer
---@param value any
---@return integer
local function count_elements(func, position, value)
  local parameter, kind = func.signature.parameters[position], check.kind(value)
  if value == core.null then
    return 0
  elseif kind == "array" then
    return value.size * require("clua.npy.dtypes").size_of(value.type) // parameter.size
  elseif kind == "buffer" then
    return #value // parameter.size
  elseif kind ~= "table" then
    refuse(func, position, "expected an array, a buffer or a table, got %s", core.describe(value))
  end
  local count = #value
  for _ = 1, MOST_AXES do
    if type(value[1]) ~= "table" or value[1][1] == nil then
      break
    end
    value, count = value[1], count * #value[1]
  end
  return count // (parameter.lanes or 1)
end
call.count_elements = count_elements

---@param func clua.Func
---@param given table
---@return clua.Passing[]
---@return boolean is_mapped
local function choose_passings(func, given)
  local passings, is_mapped = {}, false
  for position, parameter in ipairs(func.signature.parameters) do
    is_mapped = is_mapped or is_many(parameter, given[position])
  end
  for position, parameter in ipairs(func.signature.parameters) do
    local value, passing = given[position], { mode = "each", count = 1 }
    if value == nil and (parameter.kind ~= "pointer" or parameter.is_const) then
      refuse(
        func,
        position,
        "it is missing; only a pointer that the function can write through may be left out"
      )
    elseif parameter.kind == "pointer" and value == nil then
      passing.count = parameter.count or 1
    elseif parameter.kind == "pointer" and not is_one_value(parameter, value) then
      local is_direct = caller.is_direct(parameter)
      passing.is_memory = true
      passing.mode = (is_direct or is_mapped) and "all" or "each"
      passing.count = not is_direct and count_elements(func, position, value) or nil
    elseif parameter.kind ~= "pointer" then
      -- A single call shares its kernel with one that maps over every argument.
      local is_uniform = is_mapped and not is_many(parameter, value) and parameter.type ~= "bool"
      passing.mode = (is_uniform or parameter.kind == "opaque") and "value" or "each"
    end
    passings[position] = passing
  end
  return passings, is_mapped
end

--- The argument as an array of the parameter's type. A last axis of scalars may stand for lanes.
---@param self clua.Call
---@param position integer
---@param value any
---@return clua.Array
local function typed_array(self, position, value)
  local context, wanted = self.kernel.context, assert(self.kernel.parameters[position].type)
  if core.class_of(value) ~= "array" then
    local parameter = self.func.signature.parameters[position]
    local is_list = is_many(parameter, value)
    if
      parameter.lanes
      and not is_list
      and not (type(value) == "table" and #value == parameter.lanes)
    then
      local got = type(value) == "table" and "one of " .. #value or core.describe(value)
      error(("expected a list of %d numbers, got %s"):format(parameter.lanes, got), 0)
    end
    value = enums.to_numbers(self.kernel, position, value)
    local array = context:array(is_list and value or { value }, wanted)
    return is_list and array or array:reshape {}
  end
  local info, given, shape = core.type_info(wanted), core.type_info(value.type), value.shape
  if info and given and info.lanes > 1 and given.lanes == 1 and shape[#shape] == info.lanes then
    local padded = { table.unpack(shape) }
    padded[#padded] = info.size // core.type_info(info.scalar).size
    local lanes = context:zeros(padded, info.scalar)
    local index = {}
    for axis = 1, #shape do
      index[axis] = { 1, shape[axis] }
    end
    lanes[index]:assign(value)
    return lanes:view(wanted):reshape(table.move(shape, 1, #shape - 1, 1, {}))
  elseif value.type ~= wanted and info and given and info.lanes == 1 and given.lanes == 1 then
    return context:empty(shape, wanted):assign(value)
  elseif tostring(value.type) ~= tostring(wanted) then
    error(("expected an array of %s, got one of %s"):format(wanted, value.type), 0)
  end
  return value
end

--- The shape that both broadcast to.
---@param a integer[]
---@param b integer[]
---@return integer[]?
local function broadcast(a, b)
  local shape, rank = {}, math.max(#a, #b)
  for axis = 1, rank do
    local of_a, of_b = a[axis - rank + #a] or 1, b[axis - rank + #b] or 1
    if of_a ~= of_b and of_a ~= 1 and of_b ~= 1 then
      return nil
    end
    shape[axis] = of_a == 1 and of_b or of_a
  end
  return shape
end

--- Makes arrays of the values of which each call has its own, and finds their common shape.
---@param self clua.Call
---@param given table
---@return table<integer, clua.Array>
---@return integer[] shape
local function gather_values(self, given)
  local arrays, shape = {}, {}
  for position, parameter in ipairs(self.func.signature.parameters) do
    local value, passing = given[position], self.passings[position]
    if passing.mode == "each" and value ~= nil and not passing.is_memory then
      local is_made, array = pcall(typed_array, self, position, value)
      if not is_made then
        local reason = check.reason_of(array):gsub("^kernel '.-%): ", "")
        reason = is_many(parameter, value) and reason or reason:gsub("^element 1: ", "")
        refuse(self.func, position, "%s", reason)
      end
      self.has_arrays = self.has_arrays or core.class_of(value) == "array"
      arrays[position] = array
      shape = broadcast(shape, array.shape) --[[@as integer[] ]]
        or refuse(
          self.func,
          position,
          "shape {%s} does not broadcast with {%s}",
          table.concat(array.shape, ", "),
          table.concat(shape, ", ")
        )
    end
  end
  return arrays, shape
end

--- Outputs hold poison in checked mode, so that one which is left unwritten shows.
---@param self clua.Call
---@param position integer
---@param shape integer[]
---@param count? integer
---@return clua.Array
local function new_output(self, position, shape, count)
  local context, lengths = self.kernel.context, { table.unpack(shape) }
  lengths[#lengths + 1] = count
  return (core.checked() and context.empty or context.zeros)(
    context,
    lengths,
    self.kernel.parameters[position].type
  )
end

---@param func clua.Func
---@param ... any
---@return clua.Call
function call.prepare(func, ...)
  local given, parameters = table.pack(...), func.signature.parameters
  if given.n > #parameters then
    local names = {}
    for position, parameter in ipairs(parameters) do
      names[position] = parameter.name
    end
    check.refuse_surplus(("function '%s'"):format(func.name), names, given.n)
  end
  local passings, is_mapped = choose_passings(func, given)
  local self = {
    func = func,
    kernel = caller.of(func, passings),
    passings = passings,
    arguments = {},
    outputs = {},
    has_arrays = false,
  }
  local arrays, shape = gather_values(self, given)
  if func.signature.result then
    self.outputs[1], self.arguments[#parameters + 1] =
      #parameters + 1, new_output(self, #parameters + 1, shape)
  end
  for position, parameter in ipairs(parameters) do
    local argument, array = given[position], arrays[position]
    local is_output = parameter.kind == "pointer"
      and not parameter.is_const
      and (argument == nil or array ~= nil)
    if array then
      local fits = not is_output and table.concat(array.shape, " ") == table.concat(shape, " ")
      argument = fits and array or array:broadcast(shape):copy()
    elseif is_output then
      argument = new_output(self, position, shape, parameter.count)
    end
    self.arguments[position] = argument
    self.outputs[#self.outputs + 1] = is_output and position or nil
  end
  self.range, self.shape = { 1 }, is_mapped and shape or nil
  for _, length in ipairs(shape) do
    self.range[1] = self.range[1] * length
  end
  self.range.group = caller.group_of(func, self.range[1])
  return self
end

---@param self clua.Call
---@return any ...
function call.run(self)
  local has_run, problem = pcall(
    self.kernel --[[@as function]],
    self.range,
    table.unpack(self.arguments, 1, #self.kernel.parameters)
  )
  if not has_run then
    error(type(problem) == "string" and caller.reword(self.func, problem) or problem, 0)
  end
  local results = {}
  for index, position in ipairs(self.outputs) do
    local array = self.arguments[position]
    if self.has_arrays then
      results[index] = array
    elseif #array.shape == 0 then
      results[index] = array:item()
    else
      results[index] = array:totable()
    end
  end
  return table.unpack(results, 1, #self.outputs)
end

return call
