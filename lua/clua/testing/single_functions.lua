--- `agree` and `for_all` for what `program:func` gives. They test the kernel that calls it, and a Lua
--- function beside it sees one call at a time.
local call = require "clua.func.call"
local caller = require "clua.func.caller"
local cases = require "clua.testing.cases"
local check = require "clua.check"
local core = require "clua.core"
local funcs = require "clua.func"

local single = {}

--- The outputs of a function's kernel, and how its arguments reach the calls.
---@class clua.CallForm
---@field func clua.Func
---@field passings clua.Passing[]
---@field outputs integer[] their positions, that of the returned value first
---@field is_given table<integer, boolean> whether a Lua function gets the argument

---@param passing clua.Passing? nil for the result
---@return boolean whether each call has its own part of the argument
local function is_divided(passing)
  return not passing or passing.mode == "each" and not passing.is_memory
end

---@param values any[]
---@param parameter clua.FunctionParameter?
---@param passing clua.Passing?
---@param index integer of the call
---@return any
local function share_of(values, parameter, passing, index)
  local count = passing and passing.count or 1
  if not is_divided(passing) then
    return values
  elseif count == 1 and not (parameter and parameter.count) then
    return values[index]
  end
  return table.move(values, (index - 1) * count + 1, index * count, 1, {})
end

--- How many calls the flat tables of a launch stand for.
---@param form clua.CallForm
---@param tables any[]
---@return integer
local function count_calls(form, tables)
  for position, values in ipairs(tables) do
    local passing = form.passings[position]
    if is_divided(passing) then
      return #values // (passing and passing.count or 1)
    end
  end
  return 1
end

--- The elements that a Lua function gave for one output, whose rows may be lists of their own.
---@param form clua.CallForm
---@param number integer of the output
---@param result any
---@return any[]
local function elements_of(form, number, result)
  local position = form.outputs[number]
  local parameter, passing = form.func.signature.parameters[position], form.passings[position]
  if result == nil then
    check.fail("the Lua function gave no result %d, which '%s' has", number, form.func.name)
  elseif not (parameter and (parameter.count or passing.count ~= 1)) then
    return { result }
  end
  local list = type(result) == "table" and result or {}
  for _ in (parameter.row or ""):gmatch "%[" do
    local rows = #list < passing.count and type(list[1]) == "table" and list
    list = rows and {} or list
    for _, row in ipairs(rows or {}) do
      table.move(row, 1, #row, #list + 1, list)
    end
  end
  if #list ~= passing.count then
    check.fail(
      "result %d of the Lua function must be a list of %d for '%s', got %s",
      number,
      passing.count,
      parameter.name,
      type(result) == "table" and "one of " .. #list or core.describe(result)
    )
  end
  return list
end

--- What stands for a side beside the function's kernel.
---@param side any
---@param form clua.CallForm
---@return clua.Kernel|function
local function as_launch(side, form)
  local func, parameters = funcs.of(side), form.func.signature.parameters
  if func and #func.signature.parameters ~= #parameters then
    check.fail("functions '%s' and '%s' have different parameters", func.name, form.func.name)
  elseif func then
    return caller.of(func, form.passings)
  end
  check.value(side, "function", "the other side of a single function")
  return function(...)
    local tables = { ... }
    for index = 1, count_calls(form, tables) do
      local arguments = {}
      for position, parameter in ipairs(parameters) do
        if form.is_given[position] then
          arguments[position] =
            share_of(tables[position], parameter, form.passings[position], index)
        end
      end
      local results = { side(table.unpack(arguments, 1, #parameters)) }
      for number, position in ipairs(form.outputs) do
        local list = elements_of(form, number, results[number])
        table.move(list, 1, #list, (index - 1) * #list + 1, tables[position])
      end
    end
  end
end

--- Runs a test of the kernel, whose report and errors then speak of the function.
---@param func clua.Func
---@param test fun(...): boolean, string
---@param ... any
---@return boolean
---@return string report
local function reworded(func, test, ...)
  local has_run, verdict, report = pcall(test, ...)
  if not has_run then
    error(type(verdict) == "string" and caller.reword(func, verdict) or verdict, 0)
  end
  return verdict, caller.reword(func, report)
end

---@param agree fun(reference: any, candidate: any, options: table): boolean, string
---@param reference any
---@param candidate any
---@param options clua.AgreeOptions
---@return boolean
---@return string report
function single.agree(agree, reference, candidate, options)
  local func = funcs.of(candidate) or funcs.of(reference) --[[@as clua.Func]]
  if options.range or options.reference_range or not options.arguments then
    check.fail("for function '%s', agree takes the option arguments, and no range", func.name)
  end
  local given, count = options.arguments, #func.signature.parameters
  local _ <close> = require("clua.launch.modes").checked_scope(true)
  local prepared = call.prepare(func, table.unpack(given, 1, math.max(count, #given)))
  local form =
    { func = func, passings = prepared.passings, outputs = prepared.outputs, is_given = {} }
  for position = 1, #prepared.kernel.parameters do
    local argument, passing = prepared.arguments[position], prepared.passings[position]
    if core.class_of(argument) == "array" and is_divided(passing) then
      prepared.arguments[position] = argument:copy():reshape { -1 }
    end
    form.is_given[position] = given[position] ~= nil
  end
  local launch = {
    range = prepared.range,
    arguments = prepared.arguments,
    rtol = options.rtol,
    atol = options.atol,
    ulp = options.ulp,
  }
  return reworded(func, agree, as_launch(reference, form), as_launch(candidate, form), launch)
end

---@param func clua.Func
---@param inputs table<string, any>
local function check_names(func, inputs)
  local names, is_known = {}, {}
  for position, parameter in ipairs(func.signature.parameters) do
    names[position], is_known[parameter.name] = parameter.name, true
  end
  for _, name in ipairs(check.sorted_keys(inputs)) do
    if not is_known[name] then
      check.fail(
        "inputs has %s, which is no parameter of %s(%s)",
        core.describe(name),
        func.name,
        table.concat(names, ", ")
      )
    end
  end
end

--- A rule that gives each call a value.
---@param value any or a function that makes one
---@return function
local function for_every_call(value)
  return function(size, ...)
    local values = {}
    for index = 1, size do
      if type(value) == "function" then
        values[index] = value(size, ...)
      else
        values[index] = value
      end
    end
    return values
  end
end

--- How a parameter's arguments reach the calls of one case, and the rule that makes them.
---@param func clua.Func
---@param position integer
---@param rule any
---@return clua.Passing
---@return any rule
local function pass_generated(func, position, rule)
  local parameter = func.signature.parameters[position]
  local is_rule = cases.is_rule(rule, not (parameter.is_scalar or parameter.lanes))
  local is_direct = caller.is_direct(parameter)
  if parameter.kind == "opaque" then
    return { mode = "value" }, rule
  elseif not is_rule and call.is_many(parameter, rule) then
    call.refuse(func, position, "inputs must give one value, a function or a table of limits")
  elseif not is_rule and (parameter.kind == "value" or call.is_one_value(parameter, rule)) then
    return { mode = "each", count = 1 }, for_every_call(rule)
  elseif not is_rule and is_direct then
    return { mode = "all" }, rule
  elseif type(rule) == "function" then
    local count = parameter.count
      or call.refuse(func, position, "inputs must give a value, a list or a table of limits")
    return { mode = "all", count = count }, rule
  elseif not is_rule then
    return { mode = "all", count = call.count_elements(func, position, rule) }, rule
  end
  local is_own_output = not parameter.is_const and (not rule or rule.output and not rule.length)
  if is_direct and not parameter.count and not is_own_output then
    return { mode = "all" }, rule
  end
  local count = parameter.count or 1
  if rule and rule.length ~= nil then
    count = rule.length
    if not (parameter.kind == "pointer" and math.type(count) == "integer" and count > 0) then
      call.refuse(
        func,
        position,
        "length must be a whole number from 1 up, and is only for pointers"
      )
    end
  end
  local each =
    { output = rule == nil and parameter.kind == "pointer" and not parameter.is_const or nil }
  for name, value in pairs(rule or {}) do
    each[name] = value
  end
  function each.length(size)
    return size * count
  end
  return { mode = "each", count = count }, each
end

--- An integer such as `n` or `width` tells of the memory or the images that are made for all calls.
---@param form clua.CallForm
---@param given table<string, any> the user's inputs
---@param inputs table<string, any> the kernel's
local function pass_sizes(form, given, inputs)
  local parameters, has_memory, has_images = form.func.signature.parameters, false, false
  for position, parameter in ipairs(parameters) do
    local rule = given[parameter.name]
    has_images = has_images or parameter.kind == "opaque" and parameter.type ~= "sampler_t"
    has_memory = has_memory
      or form.passings[position].mode == "all"
        and cases.is_rule(rule)
        and not (rule and rule.length)
  end
  for position, parameter in ipairs((has_memory or has_images) and parameters or {}) do
    local info = parameter.kind == "value"
      and parameter.is_scalar
      and core.type_info(parameter.type)
    local is_integer = info and (info.kind == "signed" or info.kind == "unsigned")
    if
      is_integer
      and given[parameter.name] == nil
      and cases.names_size(parameter.name, has_images)
    then
      form.passings[position], inputs[parameter.name] = { mode = "value" }, nil
    end
  end
end

--- `holds` for a launch, from one for a call.
---@param holds fun(after: table, before: table): boolean?, string?
---@param form clua.CallForm
---@param kernel clua.Kernel
---@return function
local function for_each_call(holds, form, kernel)
  local function of_call(values, index)
    local own = {}
    for position, parameter in ipairs(kernel.parameters) do
      local declared = form.func.signature.parameters[position]
      own[(declared or parameter).name] =
        share_of(values[parameter.name], declared, form.passings[position], index)
    end
    return own
  end
  return function(after, before)
    local tables = {}
    for position, parameter in ipairs(kernel.parameters) do
      tables[position] = after[parameter.name]
    end
    for index = 1, count_calls(form, tables) do
      local verdict, reason = holds(of_call(after, index), of_call(before, index))
      if verdict == false then
        return false, ("call %d: %s"):format(index, reason or "holds returned false")
      end
    end
  end
end

--- A case of size n is n calls.
---@param for_all fun(kernel: clua.Kernel, options: table): boolean, string
---@param func clua.Func
---@param given clua.PropertyOptions
---@return boolean
---@return string report
function single.for_all(for_all, func, given)
  if given.range or given.group then
    check.fail("for function '%s', for_all takes no range or group", func.name)
  end
  local options, parameters =
    { inputs = {}, group = caller.group_of(func, given.max_size or 0) }, func.signature.parameters
  function options.range(size)
    return size
  end
  for name, value in pairs(given) do
    options[name] = options[name] or value
  end
  local inputs = given.inputs or {}
  check_names(func, inputs)
  local form = { func = func, passings = {}, outputs = {}, is_given = {} }
  if func.signature.result then
    form.outputs[1], options.inputs[caller.result_name(func)] = #parameters + 1, { output = true }
  end
  for position, parameter in ipairs(parameters) do
    local passing, rule = pass_generated(func, position, inputs[parameter.name])
    form.passings[position] = passing
    options.inputs[caller.parameter_name(func, parameter.name)] = rule
    form.is_given[position] = not (is_divided(passing) and type(rule) == "table" and rule.output)
    local is_output = passing.mode == "each"
      and parameter.kind == "pointer"
      and not parameter.is_const
    form.outputs[#form.outputs + 1] = is_output and position or nil
  end
  pass_sizes(form, inputs, options.inputs)
  local kernel = caller.of(func, form.passings)
  options.reference = given.reference and as_launch(given.reference, form)
  options.holds = given.holds and for_each_call(given.holds, form, kernel)
  return reworded(func, for_all, kernel, options)
end

return single
