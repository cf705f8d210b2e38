--- The kernel through which a single function is called, once in each item. It has a parameter for
--- each of the function's, in order, and then one for its result.
local check = require "clua.check"
local programs = require "clua.program"
local sources = require "clua.program.sources"

local caller = {}

--- How an argument gets to the calls. With "each", every call has `count` elements of its own. With
--- "all", they share the memory, of which a private or local pointer gets a copy of `count` elements,
--- or null for none. `is_memory` says that the user gave a list of elements, and not a value.
---@alias clua.Passing { mode: "value"|"each"|"all", count: integer?, is_memory: boolean? }

---@class clua.Func
---@field name string
---@field program clua.ProgramState
---@field signature clua.FunctionSignature
---@field callers table<string, clua.Kernel> by their text

local COPY = "for (int clua_k = 0; clua_k < %d; clua_k++) %s[clua_k] = %s[clua_k];\n"

---@param func clua.Func
---@return string
function caller.name_of(func)
  return "clua_call_" .. func.name
end

---@param func clua.Func
---@param name string
---@return boolean
local function has_parameter(func, name)
  for _, parameter in ipairs(func.signature.parameters) do
    if parameter.name == name then
      return true
    end
  end
  return false
end

--- The name, or one like it that hides neither the function nor a parameter.
---@param func clua.Func
---@param name string
---@return string
local function unused_name(func, name)
  while name == func.name or has_parameter(func, name) do
    name = name .. "_"
  end
  return name
end

--- The name of the result among the parameters.
---@param func clua.Func
---@return string
function caller.result_name(func)
  return unused_name(func, has_parameter(func, "result") and "return_value" or "result")
end

--- The kernel's name for one of the function's parameters.
---@param func clua.Func
---@param name string
---@return string
function caller.parameter_name(func, name)
  return name == func.name and unused_name(func, name) or name
end

--- An argument, as messages name it.
---@param func clua.Func
---@param position integer
---@return string
function caller.describe_argument(func, position)
  local parameter = func.signature.parameters[position]
  if not parameter then
    return "the result"
  end
  return ("argument %d (%s%s %s)"):format(
    position,
    parameter.atomic or parameter.type,
    parameter.kind == "pointer" and "*" or "",
    parameter.name
  )
end

---@param parameter clua.FunctionParameter
---@return boolean whether a kernel can get its memory directly
function caller.is_direct(parameter)
  return parameter.space == "global"
    or parameter.space == "constant"
    or parameter.space == "generic"
end

--- The code for one parameter. `locals` must be in the kernel's outermost block.
---@alias clua.Passage { declaration: string, argument: string, locals: string?, before: string?, after: string? }

--- For a private or local pointer. A private copy takes the parameter's name in an inner block, so
--- that a report names it.
---@param parameter clua.FunctionParameter
---@param count integer
---@param passage clua.Passage as it would be for a global pointer
---@param name string
---@param is_written boolean
local function pass_copy(parameter, count, passage, name, is_written)
  local is_local = parameter.space == "local"
  local given, copy = "clua_given_" .. name, is_local and "clua_local_" .. name or name
  local declaration = ("%s %s %s[%d];\n"):format(parameter.space, parameter.type, copy, count)
  passage.locals = is_local and declaration or nil
  passage.before = ("__typeof__(%s) %s = %s;\n{\n"):format(name, given, passage.argument)
    .. (is_local and "" or declaration)
    .. COPY:format(count, copy, given)
  passage.argument, passage.after =
    copy, (is_written and COPY:format(count, given, copy) or "") .. "}\n"
end

---@param parameter clua.FunctionParameter
---@param passing clua.Passing
---@param name string
---@return clua.Passage
local function pass(parameter, passing, name)
  local type, is_direct = parameter.type, caller.is_direct(parameter)
  if passing.mode == "value" then
    return { declaration = ("%s %s"):format(type, name), argument = name }
  elseif parameter.kind == "value" then
    return {
      declaration = ("global const %s *%s"):format(type, name),
      argument = name .. "[clua_i]",
    }
  end
  local space = parameter.space == "constant" and "constant" or "global"
  local is_written = not parameter.is_const and (passing.mode == "each" or is_direct)
  local passage = {
    declaration = ("%s %s%s *%s"):format(space, is_written and "" or "const ", type, name),
    argument = passing.mode == "each" and ("(%s + clua_i * %d)"):format(name, passing.count)
      or name,
  }
  if passing.count == 0 then
    passage.argument = "0"
    return passage
  elseif not is_direct then
    pass_copy(parameter, assert(passing.count), passage, name, is_written)
  end
  if parameter.row or parameter.atomic then
    passage.argument = ("(%s %s (*)%s)%s"):format(
      is_direct and space or parameter.space,
      parameter.atomic or type,
      parameter.row or "",
      passage.argument
    )
  end
  return passage
end

---@param func clua.Func
---@param passings clua.Passing[]
---@return string
local function write(func, passings)
  local declarations, arguments, locals, befores, afters = {}, {}, {}, {}, {}
  local names = { caller.result_name(func) }
  for index, parameter in ipairs(func.signature.parameters) do
    names[index + 1] = caller.parameter_name(func, parameter.name)
    local passage = pass(parameter, passings[index], names[index + 1])
    declarations[index], arguments[index] = passage.declaration, passage.argument
    locals[index], befores[index] = passage.locals or "", passage.before or ""
    table.insert(afters, 1, passage.after or "")
  end
  local result, store = func.signature.result, ""
  if result then
    declarations[#declarations + 1] = ("global %s *%s"):format(
      result.type,
      caller.result_name(func)
    )
    store = caller.result_name(func) .. "[clua_i] = "
  end
  -- Macros that follow the function may have its name, or that of a parameter. The text that probes
  -- the program's structs comes after this, and needs them back.
  local listed = table.concat(names, " ")
  return listed:gsub("(%S+) ?", '#pragma push_macro("%1")\n#undef %1\n')
    .. "#define CLUA_NO_MACRO\n"
    .. sources.line_directive("the call of " .. func.name, 1)
    .. ("kernel void %s(%s) {\n"):format(caller.name_of(func), table.concat(declarations, ", "))
    .. "size_t clua_i = get_global_id(0);\n"
    .. table.concat(locals)
    .. table.concat(befores)
    .. ("%s%s CLUA_NO_MACRO(%s);\n"):format(store, func.name, table.concat(arguments, ", "))
    .. table.concat(afters)
    .. "}\n"
    .. listed:gsub("(%S+) ?", '#pragma pop_macro("%1")\n')
end

---@param func clua.Func
---@param passings clua.Passing[]
---@return clua.Kernel
function caller.of(func, passings)
  local text, original = write(func, passings), func.program.sources
  if not func.callers[text] then
    local units = { table.unpack(original.units) }
    units[func.signature.unit] = units[func.signature.unit] .. text
    local extended = setmetatable({ units = units }, { __index = original })
    local is_built, program = pcall(programs.from_sources, func.program.context, extended)
    if not is_built then
      check.fail("function '%s' cannot be called from a kernel: %s", func.name, program)
    end
    func.callers[text] = program:kernel(caller.name_of(func))
  end
  return func.callers[text]
end

local MOST_CALLS_ALONE = 4096

--- Each call has local memory to itself.
--- A few calls also go one to a group, since PoCL compiles again for each size that it chooses.
---@param func clua.Func
---@param calls integer
---@return integer?
function caller.group_of(func, calls)
  if calls <= MOST_CALLS_ALONE then
    return 1
  end
  for _, parameter in ipairs(func.signature.parameters) do
    if parameter.space == "local" then
      return 1
    end
  end
end

--- A message about the kernel, as one about the function.
---@param func clua.Func
---@param text string
---@return string
function caller.reword(func, text)
  text = text:gsub("kernel 'clua_call_([^']*)'", "function '%1'")
  return (
    text:gsub("()argument (%d+) %b()", function(at, position)
      local owner = text:sub(1, at - 1):match " '([%w_]+)', $" or func.name
      return owner == func.name
        and caller.describe_argument(func, math.tointeger(position) --[[@as integer]])
    end)
  )
end

return caller
