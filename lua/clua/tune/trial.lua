--- Verifying and timing one candidate.
local bench = require "clua.measure.bench"
local check = require "clua.check"
local choices = require "clua.tune.choices"
local core = require "clua.core"
local modes = require "clua.launch.modes"
local operands = require "clua.tune.operands"
local outputs = require "clua.tune.outputs"
local ranges = require "clua.launch.ranges"
local spaces = require "clua.tune.space"

local trial = {}

---@class clua.TuneSearch
---@field options clua.TuneOptions
---@field context clua.Context
---@field expected table<string, any> by operand name
---@field reference? table<string, clua.TunedOutput> what the reference left
---@field first_right? table<string, any> the parameters of the first candidate that passed
---@field first_outputs? table<string, clua.TunedOutput> what that one left

--- A candidate, with the range and the arguments that the user's functions give for it.
---@class clua.TunedCase
---@field parameters table<string, any>
---@field description clua.ProgramDescription
---@field range integer|clua.Range
---@field arguments any[]
---@field count integer of the arguments

---@param description string|clua.ProgramDescription
---@param chosen clua.Choices
---@return clua.ProgramDescription
function trial.description(description, chosen)
  local merged, defines = {}, {}
  for key, value in pairs(type(description) == "table" and description or { source = description }) do
    merged[key] = value
  end
  for _, source in ipairs { merged.defines or {}, chosen.parameters } do
    for name, value in pairs(source) do
      defines[name] = value
    end
  end
  defines.group = nil
  merged.defines = defines
  if chosen.options then
    merged.options = merged.options and merged.options .. " " .. chosen.options or chosen.options
  end
  return merged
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

--- In checked mode a new `cl.empty` holds poison. Otherwise it may be the buffer in which an
--- earlier candidate left the right values.
---@param search clua.TuneSearch
---@param parameters table<string, any>
---@return clua.TunedCase
function trial.case(search, parameters)
  local _ <close> = modes.checked_scope(true)
  local options, arguments = search.options, {}
  for position = 1, #options.arguments do
    arguments[position] = for_candidate(options.arguments[position], parameters)
  end
  return {
    parameters = parameters,
    description = trial.description(options.program, choices.split(options, parameters)),
    range = ranges.with_group(for_candidate(options.range, parameters), parameters.group),
    arguments = arguments,
    count = #options.arguments,
  }
end

---@param search clua.TuneSearch
---@param case clua.TunedCase
---@return clua.Kernel
local function kernel_of(search, case)
  local program = search.context:program(case.description)
  local names = program:kernels()
  if not search.options.kernel and #names ~= 1 then
    check.fail("choose a kernel with kernel=; the program has: %s", table.concat(names, ", "))
  end
  return program:kernel(search.options.kernel or names[1])
end

---@param kernel clua.Kernel
---@param case clua.TunedCase
---@param memory clua.TunedOperands
local function launch(kernel, case, memory)
  kernel(case.range, table.unpack(memory.arguments, 1, case.count))
end

--- What a launch with these parameters leaves in memory.
---@param search clua.TuneSearch
---@param parameters table<string, any>
---@return table<string, clua.TunedOutput>
function trial.outputs(search, parameters)
  local case = trial.case(search, parameters)
  local kernel <close> = kernel_of(search, case)
  local memory <close> = operands.new(kernel, case)
  launch(kernel, case, memory)
  return outputs.record(memory)
end

---@param search clua.TuneSearch
---@param case clua.TunedCase
---@param memory clua.TunedOperands
local function verify(search, case, memory)
  outputs.verify(search, memory)
  if search.first_outputs then
    local labels = spaces.label(search.first_right) .. " and " .. spaces.label(case.parameters)
    outputs.verify_unlisted(search, memory, search.first_outputs, labels)
  end
end

local MOST_RUNS, LONGEST_TIMING, HOPELESS = 9, 0.1, 1.5

--- Raises unless the candidate gives the right result, both in checked mode and as it is timed.
--- Memory is restored before every run, and one that is far behind the best is not timed again.
---@param search clua.TuneSearch
---@param case clua.TunedCase
---@param best number seconds
---@return number seconds the median
---@return string kernel its name
function trial.run(search, case, best)
  if search.first_right and not (search.reference or search.first_outputs) then
    search.first_outputs = trial.outputs(search, search.first_right)
  end
  local kernel <close> = kernel_of(search, case)
  local memory <close> = operands.new(kernel, case)
  do
    local _ <close> = modes.checked_scope(true)
    launch(kernel, case, memory)
  end
  verify(search, case, memory)
  local times, deadline = {}, core.clock() + LONGEST_TIMING
  bench.with_timer(function(time)
    repeat
      memory:restore()
      times[#times + 1] = time(function()
        launch(kernel, case, memory)
      end)
      table.sort(times)
    until times[1] > HOPELESS * best
      or #times == MOST_RUNS
      or #times >= 3 and core.clock() > deadline
  end)
  verify(search, case, memory)
  return times[(#times + 1) // 2], kernel.name
end

return trial
