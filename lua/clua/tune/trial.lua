--- Verifying and timing one candidate.
local bench = require "clua.measure.bench"
local check = require "clua.check"
local compare = require "clua.testing.compare"
local core = require "clua.core"

local trial = {}

--- The arguments, with a copy of each array and buffer for the candidates to work on. The user's
--- own are never passed to one. Tables become arrays, so that no upload is timed.
---@class clua.Workspace
---@field options clua.TuneOptions
---@field context clua.Context
---@field originals table<integer, clua.Array>
---@field copies table<integer, clua.Array>
---@field expected? table<integer, any>

---@param description string|clua.ProgramDescription
---@param parameters table<string, any>
---@return clua.ProgramDescription
function trial.description(description, parameters)
  local merged, defines = {}, {}
  for key, value in pairs(type(description) == "table" and description or { source = description }) do
    merged[key] = value
  end
  for _, source in ipairs { merged.defines or {}, parameters } do
    for name, value in pairs(source) do
      defines[name] = value
    end
  end
  defines.group = nil
  merged.defines = defines
  return merged
end

--- The range with the `group` parameter in it, if there is one.
---@param range integer|clua.Range
---@param parameters table<string, any>
---@return integer|clua.Range
function trial.grouped(range, parameters)
  if parameters.group == nil then
    return range
  end
  local grouped = { group = parameters.group }
  for key, value in pairs(type(range) == "table" and range or { range }) do
    grouped[key] = value
  end
  return grouped
end

---@param value any
---@param parameters table<string, any>
---@return any
local function for_candidate(value, parameters)
  if type(value) == "function" then
    return value(parameters)
  end
  return value
end

--- Restores the copies, and returns a function that launches the candidate on them.
---@param space clua.Workspace
---@param kernel clua.Kernel
---@param parameters table<string, any>
---@return function
local function prepare(space, kernel, parameters)
  local given, arguments, copy_of = space.options.arguments, {}, {}
  for position = 1, #given do
    local argument, parameter =
      for_candidate(given[position], parameters), kernel.parameters[position]
    local class = check.kind(argument)
    if
      class == "array"
      or class == "buffer"
      or class == "table" and parameter and parameter.kind == "pointer"
    then
      local original = class == "table"
          and (space.originals[position] or space.context:array(argument, parameter.type))
        or class == "buffer" and argument:view(parameter and parameter.type or "uchar")
        or argument
      copy_of[argument] = copy_of[argument] or original:copy()
      space.originals[position], space.copies[position] = original, copy_of[argument]
      argument = copy_of[argument]
    end
    arguments[position] = argument
  end
  local range = trial.grouped(for_candidate(space.options.range, parameters), parameters)
  return function()
    kernel(range, table.unpack(arguments, 1, #given))
  end
end

---@param space clua.Workspace
---@param parameters table<string, any>
---@return clua.Kernel
function trial.kernel(space, parameters)
  local program = space.context:program(trial.description(space.options.program, parameters))
  local names = program:kernels()
  if not space.options.kernel and #names ~= 1 then
    check.fail("choose a kernel with kernel=; the program has: %s", table.concat(names, ", "))
  end
  return program:kernel(space.options.kernel or names[1])
end

--- What the candidates must leave in memory, by argument position.
---@param space clua.Workspace
---@return table<integer, any>
function trial.expected(space)
  local options = space.options
  if options.expected then
    return options.expected
  end
  local reference = options.reference --[[@as table]]
  local kernel = trial.kernel(space, reference)
  prepare(space, kernel, reference)()
  local expected = {}
  for position, copy in pairs(space.copies) do
    expected[position] = kernel.parameters[position].writes and copy or nil
  end
  return expected
end

--- Raises unless the outputs are right. A fault of the search itself comes back as a table.
---@param space clua.Workspace
local function verify(space)
  local is_vacuous = true
  for position, expected in pairs(space.expected) do
    if not space.copies[position] then
      error { fatal = ("expected[%s] is for no array among the arguments"):format(position) }
    end
    local agree, report =
      compare.allclose(expected, space.copies[position], space.options.tolerance)
    if not agree then
      error(("argument %d is wrong: %s"):format(position, report), 0)
    end
    is_vacuous = is_vacuous
      and compare.allclose(expected, space.originals[position], space.options.tolerance)
  end
  if is_vacuous then
    error { fatal = "the arguments already hold the expected values, so any kernel would pass" }
  end
end

local MOST_RUNS, LONGEST_TIMING, HOPELESS = 9, 0.1, 1.5

--- The median seconds of a candidate that gives the right result; raises for any other. Inputs are
--- restored before every run, and one that is far behind the best is not timed again.
---@param space clua.Workspace
---@param parameters table<string, any>
---@param best number seconds
---@return number
function trial.run(space, parameters, best)
  local kernel <close> = trial.kernel(space, parameters)
  local launch = prepare(space, kernel, parameters)
  local was_checked = core.checked(true)
  local launched, problem = pcall(launch)
  core.checked(was_checked)
  if not launched then
    error(problem, 0)
  end
  verify(space)
  local times, deadline = {}, core.clock() + LONGEST_TIMING
  bench.with_timer(function(time)
    repeat
      for position, copy in pairs(space.copies) do
        if kernel.parameters[position].writes then
          copy:assign(space.originals[position])
        end
      end
      times[#times + 1] = time(launch)
      table.sort(times)
    until times[1] > HOPELESS * best
      or #times == MOST_RUNS
      or #times >= 3 and core.clock() > deadline
  end)
  return times[(#times + 1) // 2]
end

return trial
