--- program:func: any function of a program, as a Lua function.
local call = require "clua.func.call"
local check = require "clua.check"
local core = require "clua.core"
local stored = require "clua.instrument.stored"

local funcs = {}

local MOST_NAMED = 30

---@type table<function, clua.Func>
local known = setmetatable({}, { __mode = "k" })

--- What a value stands for, if `program:func` gave it.
---@param value any
---@return clua.Func?
function funcs.of(value)
  return known[value]
end

---@param program clua.ProgramState
---@param name string
---@return clua.FunctionSignature
local function find_signature(program, name)
  local is_read, found = pcall(
    stored.get,
    program.context,
    program.sources,
    "signature " .. name,
    function(parsed)
      return require("clua.instrument.signatures").find(parsed, name)
    end
  )
  if not is_read then
    check.fail("cannot call function '%s': %s", name, found)
  elseif not found[1] then
    table.sort(found.names)
    local names = table.concat(found.names, ", ", 1, math.min(#found.names, MOST_NAMED))
    check.fail(
      "the program has no function '%s'; it has: %s%s",
      name,
      names ~= "" and names or "none",
      #found.names > MOST_NAMED and " and more" or ""
    )
  elseif found[2] then
    check.fail(
      "cannot call function '%s': the program has %d of that name, so call yours from another function",
      name,
      #found
    )
  elseif found[1].problem then
    check.fail("cannot call function '%s': %s", name, found[1].problem)
  end
  return found[1]
end

---@param program clua.ProgramState
---@param name string
---@return function
function funcs.new(program, name)
  local func =
    { name = name, program = program, signature = find_signature(program, name), callers = {} }
  -- An error after a tail call would otherwise miss the caller's line.
  local callable = core.trampoline(function(...)
    return call.run(call.prepare(func, ...))
  end)
  known[callable] = func
  return callable
end

return funcs
