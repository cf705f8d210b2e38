--- cl.tune and cl.tuned.
local check = require "clua.check"
local choices = require "clua.tune.choices"
local core = require "clua.core"
local journals = require "clua.tune.journal"
local operands = require "clua.tune.operands"
local outputs = require "clua.tune.outputs"
local programs = require "clua.program"
local ranges = require "clua.launch.ranges"
local sources = require "clua.program.sources"
local spaces = require "clua.tune.space"
local store = require "clua.tune.store"
local trial = require "clua.tune.trial"
local units = require "clua.measure.units"

local tune = {}

local DEFAULT_STORE = "clua-tuning.json"

---@param options any
---@return clua.TuneOptions
local function check_options(options)
  options = options or {}
  for _, name in ipairs { "name", "program", "range", "arguments" } do
    if options[name] == nil then
      check.fail("cl.tune needs the option %s", name)
    end
  end
  if not (options.parameters or options.values or options.options) then
    check.fail "cl.tune needs the option parameters, values or options"
  end
  if not (options.expected or options.reference) then
    check.fail "cl.tune needs `expected` values or the parameters of a `reference`"
  end
  local groups = options.parameters and options.parameters.group
  if type(options.range) == "table" and options.range.group and groups then
    check.fail "the range has a group, so the values of the parameter `group` would not be tried"
  end
  require("clua.testing.compare").allclose(0, 0, options.tolerance)
  return options
end

---@param arguments any[]
---@return clua.Context
local function context_of(arguments)
  for _, argument in ipairs(arguments) do
    if operands.is_memory(argument) then
      return argument.context
    end
  end
  return core.default_context()
end

--- Changes whenever the code does that this description builds in this context.
---@param context clua.Context
---@param description clua.ProgramDescription
---@return string
local function fingerprint(context, description)
  local function text(precision)
    return table.concat(sources.gather(description, precision).units)
  end
  local code = programs.fingerprint(description)
  if context.precision ~= "single" and text(context.precision) ~= text "single" then
    return core.hash(code .. context.precision) -- it takes its `vfloat` from the context
  end
  return code
end

--- An outcome only carries over to a run of the same code on the same device and data. This is the
--- part of that which all candidates share.
---@param search clua.TuneSearch
---@return string
local function job_of(search)
  local options, context = search.options, search.context
  return journals.key {
    core.version,
    context.device.driver_version,
    options.kernel or "",
    options.arguments,
    search.expected,
    search.reference or {},
    options.tolerance or {},
  }
end

---@param outcome clua.Outcome
---@param done integer
---@param total integer
---@param best clua.Outcome?
local function print_progress(outcome, done, total, best)
  local result = outcome.seconds and units.seconds(outcome.seconds)
    or "skipped: " .. outcome.problem:gsub("%s+", " "):sub(1, 160)
  io.stderr:write(
    ("[%d/%d] %s: %s%s\n"):format(
      done,
      total,
      spaces.label(outcome.parameters),
      result,
      outcome == best and " (best)" or ""
    )
  )
end

--- An error as the fault of a candidate. Ctrl-C is none, and ends the search.
---@param problem any
---@return string
local function reason_to_skip(problem)
  if tostring(problem):find "interrupted!?$" then
    error(problem, 0)
  end
  return tostring(problem)
end

--- Tries a candidate, unless the journal knows how that ends.
---@param search clua.TuneSearch
---@param journal clua.Journal
---@param job string
---@param parameters table<string, any>
---@param best number
---@return clua.Outcome
---@return clua.Winner? winner what to store, should this one be the best
local function try(search, journal, job, parameters, best)
  local case, code, key
  local is_ready, problem = pcall(function()
    case = trial.case(search, parameters)
    code = fingerprint(search.context, case.description)
    local made = {}
    for position, argument in pairs(search.options.arguments) do
      if type(argument) == "function" then
        made[position] = case.arguments[position]
      end
    end
    key = journals.key { job, code, parameters, case.range, made }
  end)
  if not is_ready then
    return { parameters = parameters, problem = reason_to_skip(problem) }
  end

  local result, is_resumed = journal.results[key], journal.results[key] ~= nil
  if not result then
    journal:start(key)
    local ran, seconds, kernel = pcall(trial.run, search, case, best)
    if not ran and type(seconds) == "table" and seconds.fatal then
      journal:finish(key, {})
      check.fail("%s", seconds.fatal)
    end
    result = ran and { seconds = seconds, kernel = kernel } or { problem = reason_to_skip(seconds) }
    journal:finish(key, result)
  end
  local outcome = {
    parameters = parameters,
    seconds = result.seconds,
    problem = result.problem,
    resumed = is_resumed or nil,
  }
  local chosen = choices.split(search.options, parameters)
  return outcome,
    {
      program = trial.description(search.options.program, { parameters = {} }),
      fingerprint = code,
      kernel = result.kernel,
      parameters = chosen.parameters,
      values = chosen.values,
      options = chosen.options,
      seconds = result.seconds,
    }
end

---@param options clua.TuneOptions
---@return clua.TuneResult
function tune.tune(options)
  options = check_options(options)
  local path, deadline =
    options.store or DEFAULT_STORE, core.clock() + (options.seconds or math.huge)
  store.prepare(path, options.name)
  local candidates = spaces.new(choices.lists(options), options.where)
  local context = context_of(options.arguments)
  ---@type clua.TuneSearch
  local search =
    { options = options, context = context, expected = outputs.expected(options.expected) }
  search.reference = options.reference and trial.outputs(search, options.reference)
  local job = job_of(search)
  local journal <close> = journals.open(path, options.name, context.device)
  local progress = options.progress ~= false
    and (options.progress == true and print_progress or options.progress or print_progress)

  local outcomes, best, best_candidate, winner = {}, nil, nil, nil
  for candidate in
    spaces.walk(candidates, function()
      return best_candidate
    end)
  do
    local parameters = spaces.parameters(candidates, candidate)
    local outcome, entry = try(search, journal, job, parameters, best and best.seconds or math.huge)
    outcomes[#outcomes + 1] = outcome
    if outcome.seconds and (not best or outcome.seconds < best.seconds) then
      best, best_candidate, winner = outcome, candidate, entry
      search.first_right = search.first_right or parameters
    end
    if progress then
      progress(outcome, #outcomes, #candidates.candidates, best)
    end
    if not outcome.resumed and core.clock() > deadline then
      break
    end
  end

  local is_complete = #outcomes == #candidates.candidates
  if winner then
    store.save(path, options.name, context.device, winner)
  end
  if is_complete then
    journal:discard()
  end
  if not best then
    return check.fail(
      "none of %d candidates works; %s: %s",
      #outcomes,
      spaces.label(outcomes[1].parameters),
      outcomes[1].problem
    )
  end
  return {
    parameters = best.parameters,
    seconds = best.seconds,
    outcomes = outcomes,
    complete = is_complete,
  }
end

---@param name string
---@param options? { store?: string, context?: clua.Context }
---@return clua.Kernel|function launch
---@return table<string, any> parameters
function tune.tuned(name, options)
  options = options or {}
  local context = options.context or core.default_context()
  local path = options.store or DEFAULT_STORE
  local winner = store.load(path, check.value(name, "string", "the name"), context.device)
  local description = trial.description(winner.program, winner)
  if winner.fingerprint and winner.fingerprint ~= fingerprint(context, description) then
    check.fail(
      "the program of '%s' has changed since its result was stored in %s: tune again",
      name,
      path
    )
  end
  local kernel = context:program(description):kernel(winner.kernel)
  if winner.parameters.group == nil then
    return kernel, choices.join(winner)
  end
  return function(range, ...)
    kernel(ranges.with_group(range, winner.parameters.group), ...)
  end,
    choices.join(winner)
end

return tune
