--- Turns one Lua function into one C function. A pass infers types and writes code together, and is
--- repeated until it has learnt nothing new; only the last one's code is kept.
local Scope = require "clua.compiler.scope"
local bounds = require "clua.compiler.bounds"
local convert = require "clua.compiler.convert"
local core = require "clua.core"
local limits = require "clua.compiler.limits"
local statements = require "clua.compiler.statements"
local storage = require "clua.compiler.storage"
local values = require "clua.compiler.values"
local variables = require "clua.compiler.variables"

local functions = {}

--- The C type that a function returns.
---@param scope clua.Scope
---@return string
function functions.result_type(scope)
  local ctypes, fields = {}, {}
  for index, place in ipairs(scope.results or {}) do
    ctypes[index], fields[index] = place.ctype, ("%s value%d; "):format(place.ctype, index)
  end
  if #ctypes < 2 then
    return ctypes[1] or "void"
  end
  local name = "lua_results_" .. table.concat(ctypes, "_")
  scope:need(("typedef struct { %s} %s;\n"):format(table.concat(fields), name))
  return name
end

--- Compiles a `return`.
---@param scope clua.Scope
---@param list clua.Value[]
function functions.leave(scope, list)
  local wanted = scope.results and #scope.results
  if scope.is_entry and #list ~= (scope.unit.is_kernel and 0 or 1) then
    local rule = scope.unit.is_kernel
        and "a kernel writes its results to arrays, and returns nothing"
      or "a ufunc must return one value on every path"
    scope:refuse("%s; this gives %d", rule, #list)
  elseif wanted and wanted ~= #list then
    scope:refuse("this path returns %d values, but another returns %d", #list, wanted)
  end
  local results, codes = scope.results or {}, {}
  for index, value in ipairs(list) do
    results[index] = results[index] or storage.open(scope, "result" .. index, "")
    results[index].is_tagged = not scope.is_entry
    codes[index] = storage.put(scope, results[index], value, "the result")
    storage.declare(scope, results[index])
  end
  scope.results, scope.state = results, nil
  if #list > 1 then
    scope:emit("return (%s){ %s };", functions.result_type(scope), table.concat(codes, ", "))
  else
    scope:emit(#list == 1 and "return %s;" or "return;", codes[1])
  end
end

---@param scope clua.Scope
---@param arguments clua.Value[]
local function run_pass(scope, arguments)
  local node = scope.definition.node
  if node.is_vararg then
    scope:refuse "the device has no `...`: name each parameter"
  end
  for index, parameter in ipairs(node.parameters) do
    variables.alias(scope, parameter, arguments[index] or values.NIL)
  end
  statements.sequence(scope, node.body)
  scope.line = node.last_line
  if scope.state then
    functions.leave(scope, {})
    table.remove(scope.lines)
  end
  if scope.may_stop then
    local ctype = functions.result_type(scope)
    scope:emit(ctype == "void" and "stopped:;" or "stopped: return (%s){ 0 };", ctype)
    for _, place in ipairs(scope.is_entry and {} or scope.results or {}) do
      local holds = place.holds --[[@as clua.Value]]
      place.holds = holds.kind == "integer" and values.join(holds, convert.literal(scope, 0))
        or holds
    end
  end
  if scope.barriers > 0 and not scope.memory.has_barrier then
    scope.memory.has_barrier, scope.is_stale = true, scope.is_stale or scope.may_stop
  end
end

--- Compiles a function, and returns its last pass.
---@param unit clua.Unit
---@param closure function
---@param definition clua.Definition
---@param arguments_for fun(scope: clua.Scope): clua.Value[]
---@return clua.Scope
function functions.compile(unit, closure, definition, arguments_for)
  unit.definitions[definition] = true
  local memory = { returning = {}, storage = {} }
  local scope
  table.insert(unit.active, closure)
  repeat
    scope = Scope.new(unit, closure, definition, memory)
    run_pass(scope, arguments_for(scope))
  until not scope.is_stale
  table.remove(unit.active)
  return scope
end

--- A directive that names the Lua file, whatever characters that has.
---@param scope clua.Scope
---@param line integer
---@return string
function functions.origin(scope, line)
  return ('#line %d "%s"'):format(line, functions.file_of(scope.definition))
end

--- The name of a function's file, as the generated source gives it.
---@param definition clua.Definition
---@return string
function functions.file_of(definition)
  return (definition.file:gsub("[^ -~]", "_"):gsub('["\\?$]', "_"))
end

--- The body's lines. `#line` keeps them in step with the Lua, so that a driver's messages name that.
---@param scope clua.Scope
---@return string
function functions.body(scope)
  local first = scope.definition.node.line
  local texts, next_line = {}, first + 1
  if scope.temporaries[1] then
    texts[1], next_line = "    " .. table.concat(scope.temporaries, " "), next_line + 1
  end
  local last
  for _, entry in ipairs(scope.lines) do
    if entry.line and entry.line == last then
      texts[#texts] = texts[#texts] .. " " .. entry.text
    else
      if entry.line and entry.line ~= next_line then
        texts[#texts + 1] = "#line " .. entry.line
      end
      texts[#texts + 1] = ("    "):rep(entry.depth) .. entry.text
      last, next_line = entry.line, (entry.line or next_line) + 1
    end
  end
  return table.concat(texts, "\n")
end

---@param ctype string
---@param name string
---@return string
function functions.parameter(ctype, name)
  return ctype .. (ctype:find "%*$" and "" or " ") .. name
end

--- The function's text, with `name` in its head.
---@param scope clua.Scope
---@param head string
---@param parameters string[]
---@return string
function functions.text(scope, head, parameters)
  return ("%s\n%s(%s) {\n%s\n}\n"):format(
    functions.origin(scope, scope.definition.node.line),
    head,
    parameters[1] and table.concat(parameters, ", ") or "void",
    functions.body(scope)
  )
end

--- Adds the function to its own needs, and returns its name. Functions of several ufuncs can meet in
--- one kernel, so the name depends on the text.
---@param scope clua.Scope
---@param parameters string[]
---@return string
function functions.define(scope, parameters)
  local result = functions.result_type(scope)
  local stamp = "_" .. core.hash(functions.text(scope, result, parameters)):sub(1, 8) .. "_"
  local name = Scope.unique({}, scope.definition.node.name or "f", stamp)
  scope:need(functions.text(scope, ("static inline %s %s"):format(result, name), parameters))
  return name
end

--- The ranges that a parameter is rounded out to, so that most calls share one C function.
local LOWS = { 1, 0, -core.narrow_limit, values.INT_MIN, math.mininteger }
local HIGHS = { 65535, core.narrow_limit, values.INT_MAX, (1 << 32) - 1, math.maxinteger }

--- Past so many instances a parameter loses its bound too, or their count could grow exponentially.
local MOST_BOUNDED_INSTANCES = 64

--- What a called function may assume of an argument, and a text that tells that from others.
---@param scope clua.Scope
---@param value clua.Value
---@return clua.Value
---@return string
local function generalise(scope, value)
  if value.kind == "static" then
    local constant = value.constant
    return value, (type(constant) == "string" and "%q" or "%p"):format(constant)
  elseif value.kind == "array" then
    return value, ("%p %d"):format(value.root, value.axis)
  elseif not storage.STORABLE[value.kind] then
    scope:refuse("an argument cannot be %s", values.describe(value))
  end
  local model, low, high = convert.named(value, "", ""), 1, 1
  while value.low and LOWS[low] > value.low do
    low = low + 1
  end
  while value.high and HIGHS[high] < value.high do
    high = high + 1
  end
  model.constant, model.low, model.high = nil, value.low and LOWS[low], value.high and HIGHS[high]
  local unit = scope.unit
  local keeps_bound = value.kind == "integer" and unit.instance_count < MOST_BOUNDED_INSTANCES
  model.bound, model.as_double = keeps_bound and bounds.of(unit.bounds, value) or nil, nil
  local form = "%s %d %d %s %s %s %p"
  return model,
    form:format(value.kind, low, high, value.lanes, value.is_integral, value.is_whole, model.bound)
end

--- The value that a parameter stands for inside the function, and its C declaration.
---@param scope clua.Scope
---@param model clua.Value
---@param label string
---@return clua.Value
---@return string?
local function receive(scope, model, label)
  if model.kind == "static" or model.kind == "array" and not model.offset then
    return model
  end
  local name = scope:name(label)
  if model.kind == "array" then
    local ctype = model.root.ctype
    local offset = values.integer(name, 0, ctype, 0, model.offset.high)
    return values.with(model, { offset = offset }), ctype .. " " .. name
  end
  local place = { name = name, holds = model, is_tagged = true }
  local ctype = storage.declare(scope, place)
  return storage.get(scope, place, model), ctype .. " " .. name
end

--- A function as compiled for one set of arguments.
---@class clua.Instance
---@field name string
---@field scope clua.Scope
---@field inputs clua.Input[] that it takes after its arguments

---@param caller clua.Scope
---@param closure function
---@param definition clua.Definition
---@param models clua.Value[]
---@return clua.Instance
local function instantiate(caller, closure, definition, models)
  local unit, parameters = caller.unit, {}
  for _, active in ipairs(unit.active) do
    if active == closure then
      caller:refuse "the device has no recursion: write a loop"
    end
  end
  if #unit.active > limits.CALLS then
    caller:refuse("calls nest more than %d deep", limits.CALLS)
  end
  local scope = functions.compile(unit, closure, definition, function(pass)
    local arguments = {}
    parameters = {}
    for index, model in ipairs(models) do
      arguments[index], parameters[#parameters + 1] =
        receive(pass, model, definition.node.parameters[index].name)
    end
    return arguments
  end)
  unit.instance_count = unit.instance_count + 1
  local inputs = {}
  for _, input in ipairs(unit.inputs) do
    if scope.uses[input] then
      inputs[#inputs + 1], parameters[#parameters + 1] =
        input, functions.parameter(input.ctype, input.name)
    end
  end
  return { name = functions.define(scope, parameters), scope = scope, inputs = inputs }
end

--- The values that the code of a call gives.
---@param scope clua.Scope
---@param callee clua.Scope
---@param code string
---@param is_discarded boolean
---@return clua.Value ...
local function results_of(scope, callee, code, is_discarded)
  local places, results = callee.results or {}, {}
  if #places == 0 or is_discarded then
    table.insert(scope.before, code)
    return
  end
  local is_held = #places > 1 or callee.writes > 0 or places[1].holds.kind == "number"
  if is_held then
    local name = "t" .. #scope.temporaries + 1
    table.insert(scope.temporaries, ("%s %s;"):format(functions.result_type(callee), name))
    table.insert(scope.before, ("%s = %s"):format(name, code))
    code = name
  end
  for index, place in ipairs(places) do
    local name, holds = #places > 1 and code .. ".value" .. index or code, place.holds
    local held = { name = name, holds = holds, ctype = place.ctype, is_tagged = true }
    results[index] = storage.get(scope, held, holds --[[@as clua.Value]])
    results[index].is_simple = is_held
  end
  return table.unpack(results)
end

--- Compiles a call of a Lua function.
---@param scope clua.Scope
---@param closure function
---@param definition clua.Definition
---@param arguments clua.Value[]
---@param is_discarded boolean
---@return clua.Value ...
function functions.call(scope, closure, definition, arguments, is_discarded)
  local unit, models, keys, codes = scope.unit, {}, { [0] = ("%p"):format(closure) }, {}
  for index = 1, math.min(#arguments, #definition.node.parameters) do
    local value = arguments[index]
    models[index], keys[index] = generalise(scope, value)
    codes[#codes + 1] = value.kind == "number" and value.tagged() or (value.offset or value).code
  end
  local key = table.concat(keys, "\0", 0, #keys)
  unit.instances[key] = unit.instances[key] or instantiate(scope, closure, definition, models)
  local instance = unit.instances[key]
  for _, text in ipairs(instance.scope.needs) do
    scope:need(text)
  end
  for _, input in ipairs(instance.inputs) do
    codes[#codes + 1] = scope:use(input)
  end
  for _, count in ipairs { "writes", "checks", "barriers" } do
    scope[count] = scope[count] + math.min(instance.scope[count], 1)
  end
  for assumption in pairs(instance.scope.assumptions) do
    scope.assumptions[assumption] = true
  end
  local code = ("%s(%s)"):format(instance.name, table.concat(codes, ", "))
  return results_of(scope, instance.scope, code, is_discarded)
end

return functions
