--- cl.tune and cl.tuned.
local build = require "clua.program.build"
local check = require "clua.check"
local core = require "clua.core"
local programs = require "clua.program"
local spaces = require "clua.tune.space"
local store = require "clua.tune.store"
local trial = require "clua.tune.trial"
local units = require "clua.measure.units"

local tune = {}

local DEFAULT_STORE = "clua-tuning.json"

local OPTIONS = {
  name = "string",
  program = "string|table",
  kernel = "string",
  parameters = "table",
  where = "function",
  range = "number|table|function",
  arguments = "table",
  expected = "table",
  reference = "table",
  tolerance = "table",
  seconds = "number",
  store = "string",
  progress = "boolean|function",
}

---@param options any
---@return clua.TuneOptions
local function check_options(options)
  options = check.options(options, OPTIONS)
  for _, name in ipairs { "name", "program", "parameters", "range", "arguments" } do
    if options[name] == nil then
      check.fail("cl.tune needs the option %s", name)
    end
  end
  if (options.expected == nil) == (options.reference == nil) then
    check.fail "cl.tune needs either `expected` values or the parameters of a `reference`"
  end
  require("clua.testing.compare").allclose(0, 0, options.tolerance)
  return options
end

---@param arguments any[]
---@return clua.Context
local function context_of(arguments)
  for _, argument in ipairs(arguments) do
    if check.kind(argument) == "array" or check.kind(argument) == "buffer" then
      return argument.context
    end
  end
  return core.default_context()
end

--- Text for a value, that differs whenever the value does.
---@param value any
---@return string
local function fingerprint(value)
  local kind = check.kind(value)
  if kind == "array" or kind == "buffer" then
    return core.hash(value:bytes()) .. fingerprint(value.shape)
  elseif kind == "table" then
    local parts = {}
    for index, key in ipairs(check.sorted_keys(value)) do
      parts[index] = ("%s=%s"):format(key, fingerprint(value[key]))
    end
    return core.hash(table.concat(parts, ","))
  end
  return kind == "function" and core.hash(string.dump(value, true)) or tostring(value)
end

--- Outcomes only carry over to a search of the same code on the same device and data.
---@param space clua.Workspace
---@return string
local function job_of(space)
  local options, context = space.options, space.context
  local code = build.key(context, programs.gather(context, trial.description(options.program, {})))
  return fingerprint {
    code or options.program,
    context.device.name,
    options.name,
    options.kernel or "",
    options.range,
    options.arguments,
    space.expected,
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

---@param space clua.Workspace
---@param journal clua.Journal
---@param parameters table<string, any>
---@param best number
---@return clua.Outcome
local function outcome_of(space, journal, parameters, best)
  local label = spaces.label(parameters)
  local known = journal.outcomes[label]
  if known then
    return {
      parameters = parameters,
      seconds = known.seconds,
      problem = known.problem,
      resumed = true,
    }
  end
  journal:add { started = label }
  local ran, result = pcall(trial.run, space, parameters, best)
  if type(result) == "table" then
    journal:remove()
    check.fail("%s", result.fatal or tostring(result))
  elseif not ran and tostring(result):find "interrupted!$" then
    error(result, 0) -- Ctrl-C under the stock interpreter
  end
  local outcome = {
    parameters = parameters,
    seconds = ran and result or nil,
    problem = not ran and result or nil,
  }
  journal:add { label = label, seconds = outcome.seconds, problem = outcome.problem }
  return outcome
end

---@param options clua.TuneOptions
---@return clua.TuneResult
function tune.tune(options)
  options = check_options(options)
  local path, deadline =
    options.store or DEFAULT_STORE, core.clock() + (options.seconds or math.huge)
  store.prepare(path)
  local candidates = spaces.new(options.parameters, options.where)
  ---@type clua.Workspace
  local space =
    { options = options, context = context_of(options.arguments), originals = {}, copies = {} }
  space.expected = trial.expected(space)
  local journal <close> = store.journal(path, job_of(space))
  local progress = options.progress ~= false
    and (options.progress == true and print_progress or options.progress or print_progress)

  local outcomes, best, best_candidate = {}, nil, nil
  for candidate in
    spaces.walk(candidates, function()
      return best_candidate
    end)
  do
    local outcome = outcome_of(
      space,
      journal,
      spaces.parameters(candidates, candidate),
      best and best.seconds or math.huge
    )
    outcomes[#outcomes + 1] = outcome
    if outcome.seconds and (not best or outcome.seconds < best.seconds) then
      best, best_candidate = outcome, candidate
    end
    if progress then
      progress(outcome, #outcomes, #candidates.candidates, best)
    end
    if not outcome.resumed and core.clock() > deadline then
      break
    end
  end

  local is_complete = #outcomes == #candidates.candidates
  if best then
    local kernel <close> = trial.kernel(space, best.parameters)
    local winner = {
      program = trial.description(options.program, {}),
      kernel = kernel.name,
      parameters = best.parameters,
      seconds = best.seconds,
    }
    store.save(path, options.name, space.context.device, winner)
  end
  if is_complete then
    journal:remove()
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
  options = check.options(options, { store = "string", context = "context" })
  local context = options.context or core.default_context()
  local winner = store.load(
    options.store or DEFAULT_STORE,
    check.value(name, "string", "the name"),
    context.device
  )
  local kernel =
    context:program(trial.description(winner.program, winner.parameters)):kernel(winner.kernel)
  if winner.parameters.group == nil then
    return kernel, winner.parameters
  end
  return function(range, ...)
    kernel(trial.grouped(range, winner.parameters), ...)
  end,
    winner.parameters
end

return tune
