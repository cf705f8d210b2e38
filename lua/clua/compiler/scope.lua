--- One pass over one function: the C that it has produced, and what it knows at this point.
local check = require "clua.check"
local helpers = require "clua.compiler.helpers"
local values = require "clua.compiler.values"

--- What one pass leaves for the next.
---@class clua.PassMemory
---@field returning table<clua.Node, clua.State>
---@field storage table<clua.Variable|string, clua.Storage>
---@field has_barrier? boolean

---@class clua.Scope
---@field unit clua.Unit
---@field closure function|false false while an outer `<const>` is evaluated
---@field definition clua.Definition
---@field memory clua.PassMemory
---@field is_entry boolean
---@field is_stale? boolean this pass has learnt something that its earlier text ignores
---@field state clua.State?
---@field bound table<clua.Variable, clua.Storage>
---@field line integer of the Lua that is being compiled
---@field lines { text: string, line: integer?, depth: integer }[]
---@field depth integer of blocks
---@field nesting integer of expressions
---@field size integer the expressions and statements so far
---@field before string[] C expressions that must run before the one being built
---@field temporaries string[] their declarations
---@field writes integer counts the operations that change memory
---@field checks integer counts the checks, and the calls of functions that have some
---@field barriers integer likewise
---@field assumptions table<clua.Bound, true> for which it has left out checks
---@field spans table<string, clua.Span> by the code of an integer
---@field names table<string, true>
---@field needs table definitions that must come before the function, also as keys
---@field uses table<clua.Input, true>
---@field loop? { exit: clua.State? }
---@field origins table[] the captures that this statement has read, and the origins of its locals
---@field labels table<string, table>
---@field results? clua.Storage[]
---@field naming? string the local that is being declared
---@field may_stop? boolean it jumps to its end after a fault
---@field discarded? clua.Node the call whose results nothing takes
local Scope = {}
Scope.__index = Scope

---@param unit clua.Unit
---@param closure function
---@param definition clua.Definition
---@param memory clua.PassMemory
---@return clua.Scope
function Scope.new(unit, closure, definition, memory)
  return setmetatable({
    unit = unit,
    closure = closure,
    definition = definition,
    memory = memory,
    is_entry = #unit.active == 1,
    state = {},
    bound = {},
    line = definition.node.line,
    lines = {},
    depth = 1,
    nesting = 0,
    size = 0,
    before = {},
    temporaries = {},
    writes = 0,
    checks = 0,
    barriers = 0,
    assumptions = {},
    spans = {},
    names = {},
    needs = {},
    uses = {},
    labels = {},
    origins = {},
  }, Scope)
end

---@return string
function Scope:place()
  return ("%s:%d"):format(self.definition.file, self.line)
end

---@param format string
---@param ... any
---@return any never
function Scope:refuse(format, ...)
  return check.fail("cannot compile %s: %s", self:place(), format:format(...))
end

--- A C name that is not in `taken`. Drivers reserve more words than any list holds, but none that
--- has our suffixes and starts with a letter.
---@param taken table<string, true>
---@param name string
---@param suffix string
---@return string
function Scope.unique(taken, name, suffix)
  local stem = name:find "^%a[%w_]*$" and name or "v" .. name:gsub("[^%w_]", "")
  local unique, count = stem .. suffix, 1
  while taken[unique] do
    count = count + 1
    unique = ("%s_%d%s"):format(stem, count, suffix)
  end
  taken[unique] = true
  return unique
end

---@param name string
---@return string
function Scope:name(name)
  return Scope.unique(self.names, name, "_")
end

--- Adds a line, after whatever must run before it.
---@param format string
---@param ... any
function Scope:emit(format, ...)
  local text = format:format(...)
  if self.before[1] then
    text, self.before = table.concat(self.before, "; ") .. (text == "" and ";" or "; ") .. text, {}
  end
  self.lines[#self.lines + 1] = { text = text, line = self.line, depth = self.depth }
end

--- Adds a closing brace, which stands for no line of Lua.
---@param rest? string
function Scope:close(rest)
  self.lines[#self.lines + 1] = { text = "}" .. (rest or ""), depth = self.depth }
end

--- Builds a value whose code may not run, or may run again, so nothing can be moved ahead of it.
---@param build fun(...): clua.Value
---@param ... any
---@return clua.Value
---@return string? steps to run first, as a C expression
function Scope:apart(build, ...)
  local outer = self.before
  self.before = {}
  local value = build(...)
  local steps = self.before[1] and table.concat(self.before, ", ")
  self.before = outer
  return value, steps
end

--- The value with those steps as a part of its code.
---@param value clua.Value
---@param steps string?
---@return clua.Value
function Scope.after(value, steps)
  if not steps or not value.code then
    return value
  end
  local function sequence(code)
    return ("(%s, %s)"):format(steps, code)
  end
  local sequenced = values.with(value, { code = sequence(value.code), level = 0 })
  sequenced.is_simple, sequenced.is_fixed, sequenced.is_literal = false, false, false
  sequenced.constant, sequenced.is_stable, sequenced.as_double = nil, nil, nil
  if value.kind == "number" then
    function sequenced.tagged()
      return sequence(value.tagged())
    end
  end
  return sequenced
end

--- Puts a definition before the function, unless it is there.
---@param text string
function Scope:need(text)
  if not self.needs[text] then
    self.needs[text], self.needs[#self.needs + 1] = true, text
  end
end

--- The C name of one of clua.compiler.helpers.
---@param name string
---@param real? string its float type, by default the function's
---@return string
function Scope:helper(name, real)
  local helper = helpers.get(name, real or self.unit.real)
  for _, text in ipairs(helper.texts) do
    self:need(text)
  end
  return helper.name
end

--- The C name of something that the host passes, and that every caller must hand on.
---@param input clua.Input
---@return string
function Scope:use(input)
  self.uses[input] = true
  return input.name
end

return Scope
