--- The sanitizer. Before a checked launch, a twin of the kernel, which has checks written into it, runs
--- on copies of the arguments. src/launch/sanitizer.c calls this, with checked mode off.
local Trial = require "clua.sanitizer.trial"
local check = require "clua.check"
local format = require "clua.sanitizer.format"
local programs = require "clua.program"
local tally = require "clua.sanitizer.tally"
local twins = require "clua.sanitizer.twins"

local sanitizer = {}

--- The kernels of clua's algorithms are sanitized only by its own specs.
sanitizer.covers_own_kernels = false

--- For those specs too: it is called with each trial that has found no fault.
---@type fun(trial: clua.Trial)?
sanitizer.on_clean_trial = nil

--- For `clua record`: it is called with what would accept the faults of a launch.
---@type fun(faults: clua.Allowance[])?
sanitizer.on_faults = nil

--- A launch as the user wrote it, before clua.launch.views replaced its kernel or its arguments.
---@class clua.OriginalLaunch
---@field kernel clua.Kernel
---@field views table<integer, clua.Array> those that the kernel gets with all the memory around them
---@field read_only table<integer, string>

---@type table<clua.Kernel, clua.OriginalLaunch>
local originals = {}

--- Until the result is closed, a launch of `launched` stands for `original`.
---@param launched clua.Kernel
---@param original clua.OriginalLaunch
---@return table
function sanitizer.stand_in(launched, original)
  originals[launched] = original
  return setmetatable({}, {
    __close = function()
      originals[launched] = nil
    end,
  })
end

---@param kernel clua.Kernel
---@param range table
---@param ... any
---@return clua.SanitizedLaunch? nil for one that is not the user's
local function users_launch(kernel, range, ...)
  local launch = { kernel = kernel, range = range, arguments = { ... }, read_only = {} }
  local original = originals[kernel]
  if original then
    launch.kernel, launch.read_only = original.kernel, original.read_only
    for position, view in pairs(original.views) do
      launch.arguments[position] = view
    end
  end
  local program = launch.kernel.program
  if program and (sanitizer.covers_own_kernels or not programs.sources_of(program).is_own) then
    return launch
  end
end

--- The findings that are faults, once the first run has been started.
---@param trial clua.Trial
---@return clua.Finding[]
local function find_faults(trial)
  local findings = trial:finish()
  if next(trial.twin.counted) then
    trial:count_points()
  end
  for _, finding in ipairs(findings) do
    if finding.kind == format.kind.barrier or finding.kind == format.kind.branch then
      return { finding } -- nothing else that the items do then can be trusted
    end
  end
  for run = 1, trial.layout.runs - 1 do
    trial:start(run, {})
    for _, finding in ipairs(trial:finish()) do
      local is_new = finding.shelf == format.shelf.race
        and trial:region(finding.region).space == "global"
      findings[#findings + 1] = is_new and finding or nil
    end
  end
  local shelves, faults = {}, {}
  for _, finding in ipairs(findings) do
    shelves[finding.shelf] = true
  end
  local needs_inquest = shelves[format.shelf.suspect] and not shelves[format.shelf.race]
  local guilty = needs_inquest and require("clua.sanitizer.unwritten").find_guilty(trial, findings)
    or {}
  for _, finding in ipairs(findings) do
    if finding.shelf ~= format.shelf.suspect or guilty[finding.region] then
      faults[#faults + 1] = finding
    end
  end
  return faults
end

---@param trial clua.Trial
---@return string? fault
---@return boolean? is_sanitized
local function judge(trial)
  local kernel = trial.launch.kernel
  local twin = twins.of(kernel, trial:aliases(), trial.launch.range.group)
  if type(twin) == "string" then
    return tally.skip(kernel.name, twin)
  end
  trial.twin = twin
  local has_started, problem = pcall(trial.start, trial, 0, {})
  if not has_started then
    return tally.skip(kernel.name, "with its checks, " .. check.reason_of(problem))
  end
  local faults = find_faults(trial)
  if faults[1] and faults[1].site.is_allowed then
    return tally.skip(kernel.name, "its items part at a barrier, which is allowed")
  elseif faults[1] then
    local text, allowances = require("clua.sanitizer.report").write(trial, faults)
    if sanitizer.on_faults then
      sanitizer.on_faults(allowances)
    end
    return text, true
  elseif trial.layout.limit and twin.lines[1] then
    tally.add(kernel.name, "not checked for races: " .. trial.layout.limit)
  elseif trial.is_out_of_epochs and twin.lines[1] then
    tally.add(kernel.name, "not checked for races to the end: it passed too many barriers")
  end
  if sanitizer.on_clean_trial then
    sanitizer.on_clean_trial(trial)
  end
  return nil, true
end

---@param ... any the kernel, the range and the arguments
---@return string? fault
---@return boolean? is_sanitized
function sanitizer.run(...)
  local launch = users_launch(...)
  if launch then
    local trial <close> = Trial.new(launch)
    return judge(trial)
  end
end

--- For a launch that waits behind a user event. Its twin runs later, on copies that wait with it.
---@param ... any
---@return (fun(): string?, boolean?)?
function sanitizer.postpone(...)
  local launch = users_launch(...)
  if not launch then
    return nil
  end
  local trial, name = Trial.new(launch), launch.kernel.name
  local is_kept, problem = pcall(function()
    for position, value in ipairs(launch.arguments) do -- the script may change a table meanwhile
      local literal = type(value) == "table" and require "clua.literal"
      launch.arguments[position] = literal and literal.read(literal.write(value)) or value
    end
    for _, memory in ipairs(trial.memories) do
      assert(not memory.is_shared, "it has shared virtual memory")
      memory:keep(trial.queue)
    end
  end)
  return function()
    local _ <close> = trial
    local has_queue, queue = pcall(function()
      return launch.kernel.context:queue {}
    end)
    if not (is_kept and has_queue) then
      return tally.skip(
        name,
        "it waited for a user event, and " .. check.reason_of(problem or queue)
      )
    end
    local own_queue <close> = queue
    trial.queue = own_queue
    return judge(trial)
  end
end

return sanitizer
