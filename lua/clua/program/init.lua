--- The program object.
local build = require "clua.program.build"
local catalog = require "clua.program.catalog"
local check = require "clua.check"
local contexts = require "clua.context"
local core = require "clua.core"
local signature = require "clua.program.signature"
local sources = require "clua.program.sources"
local tokens = require "clua.program.tokens"
local traits = require "clua.traits"

local programs = {}

--- The options of a program that is built from source.
local SOURCE_OPTIONS = {
  parts = "table",
  source = "string|table",
  files = "string|table",
  dirs = "string|table",
  headers = "table",
  include = "string|table",
  defines = "table",
  options = "string",
  precision = "string",
  link = "boolean",
  allow = "table",
}

--- Kept apart from the object, whose own keys are its kernels.
---@class clua.ProgramState
---@field context clua.Context
---@field executable clua.Executable
---@field sources clua.Sources
---@field log string
---@field kernels table<string, clua.Kernel>
---@field funcs table<string, function>
---@field types table<string, string|clua.Struct> what its type names turned out to be
---@field partial table<any, true> the structs whose fields may be left out, by their identity
---@field closed? boolean

---@type table<clua.Program, clua.ProgramState>
local states = setmetatable({}, { __mode = "k" })

---@param value any
---@return boolean
function programs.is_program(value)
  return states[value] ~= nil
end

---@param program clua.Program
---@return clua.ProgramState
function programs.state_of(program)
  local state = states[program]
  if not state then
    check.fail(
      "expected a clua.program, got %s; call its methods with a colon",
      core.describe(program)
    )
  elseif state.closed then
    check.fail "the program is closed"
  end
  return state
end

--- Also of a closed program.
---@param program clua.Program
---@return clua.ProgramState
function programs.any_state_of(program)
  return states[program]
end

--- Also of a closed program, whose kernels still work.
---@param program clua.Program
---@return clua.Sources
function programs.sources_of(program)
  return states[program].sources
end

---@param program clua.Program
---@return table<string, string> the driver's name of each kernel
function programs.driver_names(program)
  return catalog.of(programs.state_of(program).executable).driver_names
end

--- Keyed by the executable, which a raw handle can keep alive after its program is gone.
---@type table<clua.Executable, clua.Sources>
local origins = setmetatable({}, { __mode = "k" })

--- Finds an open executable that clua has around the same program of the driver's.
---@param executable clua.Executable
---@return clua.Executable?
---@return clua.Sources?
function programs.find_original(executable)
  for original, gathered in pairs(origins) do
    if select(2, core.class_of(original)) and original:is_same_as(executable) then
      return original, gathered
    end
  end
  return nil
end

--- Notes in the executable's catalog how much private memory each kernel needs, where launches must
--- know that.
---@param context clua.Context
---@param gathered clua.Sources
---@param executable clua.Executable
local function estimate_private_memory(context, gathered, executable)
  local known = catalog.of(executable)
  if
    traits.of(context).private_memory_on_stack
    and not known.private_bytes
    and gathered.units[1]
  then
    known.private_bytes =
      require("clua.program.private").estimate(context, gathered, known.driver_names)
  end
end

--- Also of a closed program.
---@param kernel clua.Kernel
---@return integer?
function programs.private_bytes(kernel)
  return (catalog.of(states[kernel.program].executable).private_bytes or {})[kernel.name]
end

local methods = {}
local FIELDS = { context = true, log = true }

--- Whether `program[name]` is something else than a kernel.
---@param name string
---@return boolean
function programs.is_member(name)
  return methods[name] ~= nil or FIELDS[name] ~= nil
end

---@return string[] names in alphabetical order
function methods:kernels()
  return check.sorted_keys(programs.driver_names(self))
end

---@param name string
---@return clua.Kernel
function methods:kernel(name)
  local state = programs.state_of(self)
  local kernel = state.kernels[check.value(name, "string", "a kernel's name")]
  if not select(2, core.class_of(kernel)) then
    local driver_name = programs.driver_names(self)[name]
    if not driver_name then
      local names = table.concat(self:kernels(), ", ")
      check.fail(
        "the program has no kernel '%s'; it has: %s",
        name,
        names ~= "" and names or "none"
      )
    end
    estimate_private_memory(state.context, state.sources, state.executable)
    local description = signature.describe(state.executable, name, function(type_name)
      return require("clua.program.typedefs").resolve(state, name, type_name)
    end)
    kernel = core.kernel(state.executable, driver_name, description, self)
    state.kernels[name] = kernel
  end
  return kernel
end

---@param name string
---@return function
function methods:func(name)
  local state = programs.state_of(self)
  state.funcs[name] = state.funcs[check.value(name, "string", "a function's name")]
    or require("clua.func").new(state, name)
  return state.funcs[name]
end

---@param program clua.Program
local function forget_kernels(program)
  states[program].kernels = {}
  for name in pairs(program) do
    program[name] = nil
  end
end

--- The options may stand in the place of the fields, or among them: no field's type is a boolean.
---@param fields? table
---@return table? fields
---@return boolean? is_partial
local function take_partial(fields)
  if fields == nil or type(check.value(fields, "table", "the fields").partial) ~= "boolean" then
    return fields
  end
  local others = {}
  for key, value in pairs(fields) do
    others[key] = value
  end
  others.partial = nil
  return next(others) and others, fields.partial
end

---@param name string as the source spells it
---@param fields? table
---@param options? { partial: boolean? }
---@return clua.Struct
function methods:struct(name, fields, options)
  local listed, is_partial = take_partial(fields)
  is_partial = is_partial or options and options.partial
  local struct =
    require("clua.program.typedefs").struct(programs.state_of(self), name, listed, is_partial)
  if listed or is_partial then
    forget_kernels(self) -- they may have been described with another type
  end
  return struct
end

---@param name string as the source spells it
---@return table<string, integer>
function methods:enum(name)
  check.value(name, "string", "an enum's name")
  local values, problem =
    require("clua.program.typedefs").enumerators(programs.state_of(self), name)
  return values or check.fail("%s", problem)
end

---@return string
function methods:binary()
  local state = programs.state_of(self)
  estimate_private_memory(state.context, state.sources, state.executable)
  return require("clua.program.envelope").write(state)
end

--- Kernels that were taken from it keep working.
function methods:close()
  local state = states[self] or programs.state_of(self)
  state.closed = true
  state.executable:close()
  forget_kernels(self)
end

core.guard_all(methods, "program", 1)

local metatable = { __name = "clua.program", __close = methods.close }

function metatable:__index(name)
  if methods[name] or type(name) ~= "string" then
    return methods[name]
  elseif FIELDS[name] then
    return programs.state_of(self)[name]
  end
  if not programs.driver_names(self)[name] then
    local info = programs.state_of(self).executable[name]
    if info ~= nil and type(info) ~= "function" then
      return info
    end
  end
  local kernel = self:kernel(name)
  rawset(self, name, kernel)
  return kernel
end

function metatable:__tostring()
  return states[self].closed and "clua.program (closed)"
    or "clua.program: " .. table.concat(self:kernels(), ", ")
end

---@param context clua.Context
---@param gathered clua.Sources
---@param executable clua.Executable
---@param log string
---@return clua.Program
function programs.wrap(context, gathered, executable, log)
  local program = setmetatable({}, metatable)
  origins[executable] = gathered
  states[program] = {
    context = context,
    executable = executable,
    sources = gathered,
    log = log,
    kernels = {},
    funcs = {},
    types = {},
    partial = {},
  }
  return program
end

---@param log string
---@return string
local function tidy(log)
  return log:match "^%s*(.*%S)" or ""
end

---@param context clua.Context
---@param gathered clua.Sources
---@return clua.Program
function programs.from_sources(context, gathered)
  local executable, log, status = build.cached(context, gathered, estimate_private_memory)
  if not executable then
    local may_be_options = status:find "OPTIONS"
      or not require("clua.program.flags").read(gathered.options).are_known
    local options = may_be_options and (" with the options '%s'"):format(gathered.options:sub(2))
      or ""
    check.fail("cannot build the program%s (%s):\n%s", options, status, tidy(log))
  end
  if core.sanitizes() then
    require("clua.coverage").add_program(context, gathered)
  end
  return programs.wrap(context, gathered, executable --[[@as clua.Executable]], tidy(log))
end

---@param description string|clua.ProgramDescription
---@return clua.ProgramDescription
local function checked(description)
  check.value(description, "string|table", "a program")
  if type(description) == "string" then
    if description:sub(-3):lower() == ".cl" and not tokens.is_code(description) then
      check.fail('"%s" looks like a file name: use cl.program { files = { ... } }', description)
    end
    description = { source = description }
  end
  check.options(description, SOURCE_OPTIONS)
  contexts.check_precision(description.precision)
  return description --[[@as clua.ProgramDescription]]
end

---@param context clua.Context
---@param description string|clua.ProgramDescription
---@return clua.Sources
function programs.gather(context, description)
  check.value(context, "context", "the first argument of a context's method")
  description = checked(description)
  if description.precision == "double" and not traits.of(context).has_double then
    check.fail('precision = "double" needs doubles, which %s lacks', context.device.name)
  end
  local gathered = sources.gather(description, context.precision)
  gathered.allow = description.allow
    and require("clua.sanitizer.allow").from_option(description.allow)
  return gathered
end

--- Hexadecimal digits that change with what the program means, and not with its comments, layout or
--- place on disk. They are the same in every release. This makes no OpenCL call.
---@param description string|clua.ProgramDescription
---@return string
function programs.fingerprint(description)
  if type(description) == "table" and (description.binary or description.il) then
    local bytes = check.value(description.binary or description.il, "string", "a program's bytes")
    return core.hash(("%s\0%s"):format(description.options or "", bytes))
  end
  return require("clua.program.fingerprint").of(checked(description))
end

---@param context clua.Context
---@param description string|clua.ProgramDescription
---@return clua.Program
function programs.new(context, description)
  if type(description) == "table" and (description.binary or description.il) then
    return require("clua.program.binary").load(context, description)
  end
  return programs.from_sources(context, programs.gather(context, description))
end

return programs
