--- cl.run: build, launch in checked mode and wait in one call.
local build = require "clua.program.build"
local check = require "clua.check"
local core = require "clua.core"
local modes = require "clua.launch.modes"
local programs = require "clua.program"
local tokens = require "clua.program.tokens"

local run = {}

--- By context and cache key, so that a loop of calls builds once, yet sees an edited file.
---@type table<clua.Context, { count: integer, [string]: clua.Program }>
local recent = setmetatable({}, { __mode = "k" })
local REMEMBERED = 64

---@param context clua.Context
---@param description string|clua.ProgramDescription
---@return clua.Program
local function program_for(context, description)
  local gathered = programs.gather(context, description)
  local key = not gathered.allow and build.key(context, gathered)
  local known = recent[context] or { count = 0 }
  local program = known[key] or programs.from_sources(context, gathered)
  if known[key] and core.sanitizes() then -- each spec file has a coverage of its own
    require("clua.coverage").add_program(context, gathered)
  elseif key and not known[key] then
    if known.count >= REMEMBERED then
      known = { count = 0 }
    end
    known[key], known.count = program, known.count + 1
    recent[context] = known
  end
  return program
end

---@param program clua.Program
---@param name string?
---@return clua.Kernel
local function pick(program, name)
  local names = program:kernels()
  for _, each in ipairs(names) do
    if not name and (#names == 1 or each == "kernel_main") then
      name = each
    end
  end
  if not name then
    return check.fail(
      "choose a kernel with kernel=; the program has: %s",
      #names > 0 and table.concat(names, ", ") or "none"
    )
  end
  return program:kernel(name)
end

---@param context clua.Context?
---@param what any
---@return clua.Kernel
local function kernel_for(context, what)
  if core.class_of(what) == "kernel" or core.class_of(what) == "lua_kernel" then
    return what
  elseif programs.is_program(what) then
    return pick(what)
  elseif type(check.value(what, "string|table", "what to run")) == "string" then
    local is_path = not tokens.is_code(what) or not what:find "\0" and core.stat(what)
    what = is_path and { files = { what } } or { source = what }
  end
  local description = {}
  for key, value in pairs(what) do
    description[key] = value
  end
  description.kernel = nil
  return pick(program_for(context or core.default_context(), description), what.kernel)
end

---@param context clua.Context?
---@param what string|clua.Program|clua.Kernel|table
---@param ... any the range and the arguments
---@return number seconds
function run.in_context(context, what, ...)
  local kernel = kernel_for(context, what)
  local _ <close> = modes.checked_scope(true)
  local start = core.clock()
  local event <close> = kernel:enqueue(...)
  event:wait()
  local elapsed = core.clock() - start
  core.settle_checks()
  -- A host's queue may keep no times.
  return event.time_end and event.seconds or elapsed
end

--- Builds in the context of the first array among the arguments, else in the default one.
---@param what string|clua.Program|clua.Kernel|table
---@param ... any
---@return number seconds
function run.run(what, ...)
  for index = 1, select("#", ...) do
    local argument = select(index, ...)
    local class, is_open = core.class_of(argument)
    if is_open and (class == "array" or class == "buffer") then
      return run.in_context(argument.context, what, ...)
    end
  end
  return run.in_context(nil, what, ...)
end

return run
