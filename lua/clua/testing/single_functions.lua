--- `agree` and `for_all` for what `program:func` gives. They test the kernel that calls it, and a Lua
--- function beside it sees one call at a time.
local call = require "clua.func.call"
local caller = require "clua.func.caller"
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

---@param values any[]
---@param parameter clua.FunctionParameter?
---@param passing clua.Passing?
---@param index integer of the call
---@return any
local function share_of(values, parameter, passing, index)
  local count = passing and passing.count or 1
  if passing and passing.mode ~= "each" then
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
  local position = form.outputs[1]
  local passing = form.passings[position]
  return position and #tables[position] // (passing and passing.count or 1) or 1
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
        local parameter, result = parameters[position], results[number]
        if result == nil then
          check.fail("the Lua function gave no result %d, which '%s' has", number, form.func.name)
        end
        local list = parameter and parameter.count and result or { result }
        table.move(list, 1, #list, (index - 1) * #list + 1, tables[position])
      end
    end
  end
end

---@param func clua.Func
---@param holds boolean
---@param report string
---@return boolean
---@return string
local function reworded(func, holds, report)
  return holds, caller.reword(func, report)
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
    if core.class_of(argument) == "array" and not (passing and passing.mode == "all") then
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
  return reworded(func, agree(as_launch(reference, form), as_launch(candidate, form), launch))
end

--- How a parameter's arguments reach the calls of one case, and the rule that makes them.
---@param parameter clua.FunctionParameter
---@param rule any
---@return clua.Passing
---@return any rule
local function pass_generated(parameter, rule)
  local is_rule = rule == nil or type(rule) == "table" and rule[1] == nil
  if parameter.kind == "opaque" then
    return { mode = "value" }, rule
  elseif parameter.kind == "value" and type(rule) == "function" then
    return { mode = "each", count = 1 }, function(size, random)
      local values = {}
      for index = 1, size do
        values[index] = rule(size, random)
      end
      return values
    end
  elseif parameter.kind == "value" and not is_rule then
    return pass_generated(parameter, function()
      return rule
    end)
  elseif caller.is_direct(parameter) and not parameter.count and (parameter.is_const or rule) then
    return { mode = "all" }, rule
  elseif not is_rule then
    local count = type(rule) ~= "function" and #rule or parameter.count
    return {
      mode = "all",
      count = count
        or check.fail("inputs.%s must be a list, an array or a table of limits", parameter.name),
    },
      rule
  end
  local count = rule and math.type(rule.length) == "integer" and rule.length or parameter.count or 1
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

--- `holds` for a launch, from one for a call.
---@param holds fun(after: table, before: table): boolean?, string?
---@param form clua.CallForm
---@param kernel clua.Kernel
---@return function
local function for_each_call(holds, form, kernel)
  local function of_call(values, index)
    local own = {}
    for position, parameter in ipairs(kernel.parameters) do
      own[parameter.name] = share_of(
        values[parameter.name],
        form.func.signature.parameters[position],
        form.passings[position],
        index
      )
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
    { inputs = {}, group = caller.group_of(func) }, func.signature.parameters
  function options.range(size)
    return size
  end
  for name, value in pairs(given) do
    options[name] = options[name] or value
  end
  for name, rule in pairs(given.inputs or {}) do
    options.inputs[name] = rule
  end
  local form = { func = func, passings = {}, outputs = {}, is_given = {} }
  if func.signature.result then
    form.outputs[1], options.inputs[caller.result_name(func)] = #parameters + 1, { output = true }
  end
  for position, parameter in ipairs(parameters) do
    local passing, rule = pass_generated(parameter, options.inputs[parameter.name])
    form.passings[position], options.inputs[parameter.name] = passing, rule
    form.is_given[position] = not (type(rule) == "table" and rule.output)
    local is_output = passing.mode == "each"
      and parameter.kind == "pointer"
      and not parameter.is_const
    form.outputs[#form.outputs + 1] = is_output and position or nil
  end
  local kernel = caller.of(func, form.passings)
  options.reference = given.reference and as_launch(given.reference, form)
  options.holds = given.holds and for_each_call(given.holds, form, kernel)
  return reworded(func, for_all(kernel, options))
end

return single
