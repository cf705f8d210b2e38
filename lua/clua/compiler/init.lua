--- cl.ufunc, from a Lua function or from an expression in OpenCL C.
local check = require "clua.check"
local core = require "clua.core"
local tokens = require "clua.program.tokens"
local types = require "clua.codegen.types"
local typing = require "clua.codegen.typing"

local compiler = {}

--- The names that an expression uses. A member, such as the `y` of `x.y`, is not one.
---@param text string
---@return table<string, true>
local function names_in(text)
  local names, previous = {}, nil
  for token in tokens.each(tokens.clean(text)) do
    if previous ~= "." and tokens.is_word(token) then
      names[token] = true
    end
    previous = token
  end
  return names
end

---@param text string
---@return boolean
local function uses_complex_header(text)
  for name in pairs(names_in(text)) do
    if name:find "^c[fd]%l+_" then
      return true
    end
  end
  return false
end

---@param text string
---@return boolean
local function uses_double(text)
  for name in pairs(names_in(text)) do
    if name:find "^c?double%d*$" or name:find "^convert_double" or name:find "^as_double" then
      return true
    end
  end
  return false
end

--- By default the parameters are x, y, z and w, up to the last that the text uses.
---@param text string
---@param given? string[]
---@return string[]
local function parameters_of(text, given)
  local names, count = check.strings(given or { "x", "y", "z", "w" }, "parameters"), 0
  local used = names_in(text)
  for index, name in ipairs(names) do
    if not name:find "^[%a_][%w_]*$" then
      check.fail("%s is no name for a parameter", core.describe(name))
    end
    if given or used[name] then
      count = index
    end
  end
  if count == 0 then
    check.fail "the expression uses none of x, y, z and w: name its operands with parameters = { ... }"
  end
  return table.move(names, 1, count, 1, {})
end

--- The operands are promoted to one type, as for `+`.
---@param text string
---@param options table
---@param operator clua.Operator
---@return clua.Operator
local function from_expression(text, options, operator)
  local names, wanted = parameters_of(text, options.parameters), options.type
  local info = types.info[wanted or "int"]
  if wanted ~= "real" and (not info or info.lanes > 1 and info.kind ~= "complex") then
    check.fail(
      "the type of a ufunc must be a scalar or complex type, got %s",
      core.describe(wanted)
    )
  end
  operator.name, operator.arity = operator.name or "ufunc", #names
  function operator.specialise(classes, floats)
    if floats.widest ~= "double" and uses_double(text) then
      check.fail "the device has no double precision, which the expression of this ufunc uses"
    end
    local united = typing.common(operator, classes, floats).result
    local result = wanted == "real" and floats.real or wanted or united
    local operands, parameters, arguments = {}, {}, {}
    for index, name in ipairs(names) do
      operands[index], arguments[index] = united, ("%c"):format(96 + index)
      parameters[index] = types.value(united, 1) .. " " .. name
    end
    local definition = ('(%s) {\n    return %s(\n#line 1 "the expression of a ufunc"\n%s\n    );\n}\n'):format(
      table.concat(parameters, ", "),
      result == "bool" and "!!" or "",
      text
    )
    local name = "expression_" .. core.hash(definition .. result):sub(1, 12)
    local preludes = {}
    if uses_complex_header(text) then
      preludes[1] = core.shipped_kernel "clua/complex.h"
    end
    table.insert(
      preludes,
      ("static inline %s %s%s"):format(types.value(result, 1), name, definition)
    )
    local body = ("return %s(%s);"):format(name, table.concat(arguments, ", "))
    return {
      name = name,
      result = result,
      operands = operands,
      body = body,
      preludes = preludes,
      scalar_only = true,
    }
  end
  return operator
end

---@param what function|string
---@param options? table
---@return clua.Ufunc
function compiler.ufunc(what, options)
  check.value(what, "function|string", "what cl.ufunc compiles")
  options = options or {}
  for _, name in ipairs(type(what) == "string" and { "unchecked" } or { "parameters", "type" }) do
    if options[name] ~= nil then
      check.fail("option %s is not for a ufunc that is made from a %s", name, type(what))
    end
  end
  if options.associative and options.identity == nil then
    check.fail "an associative ufunc needs an identity, as in { associative = true, identity = 0 }"
  end
  local operator = {
    name = options.name,
    associative = options.associative,
    identity = options.identity,
    is_unchecked = options.unchecked,
  }
  operator = type(what) == "string" and from_expression(what, options, operator)
    or require("clua.compiler.ufunc").define(what --[[@as function]], operator)
  return core.ufunc(operator.name, operator.arity, operator, operator.dispatcher)
end

return compiler
