--- `clua test`. busted's own runner reads the options, finds the files and writes the report, all
--- in a supervisor that never calls OpenCL. Only the running of the files moves to workers.
local core = require "clua.core"
local coverage = require "clua.coverage"
local fork = require "clua.testing.runner.fork"
local watch = require "clua.testing.runner.watch"

local runner = {}

local ONLY_PRINTED = { TAP = true, json = true }

---@class clua.TestSettings
---@field jobs integer
---@field timeout number
---@field checked boolean
---@field devices? string "all", or selectors between commas
---@field in_process? boolean
---@field coverage_file? string
---@field least_coverage? number a percentage of the lines
---@field watch? boolean

---@class clua.Suite
---@field settings clua.TestSettings
---@field busted table busted's core
---@field options table as busted parsed them
---@field targets clua.TestTarget[]
---@field report clua.Report
---@field coverage table<string, clua.Coverage> of the latest run of each spec file
---@field relay fun(path: string[], ...) passes on an event that concerns a whole run
---@field has_started? boolean
---@field is_worker? boolean
---@field is_shared_out? boolean this worker runs only some of a file's specs
---@field redirection? table of standard output, kept from the collector
---@field watch? clua.Watch
---@field idle_workers clua.Worker[] that --watch keeps for its next round
---@field start_report fun() replaces `report` with an empty one
---@field execute_children fun(element: table)
---@field run_preludes fun()
---@field become_worker fun(target: clua.TestTarget, channel: clua.Channel, output?: clua.CapturedOutput)

--- Puts `replace(original)` in the place of one of busted's modules.
---@param name string
---@param replace fun(original: function): function
local function override(name, replace)
  package.loaded[name] = replace(require(name))
end

--- Asks a child, because this process must not start a driver.
---@param list string
---@return clua.TestTarget[]
local function find_targets(list)
  local channel, process = fork(function(channel)
    local contexts, targets = require "clua.context", {}
    local wanted = {}
    for selector in list:gmatch "[^,]+" do
      wanted[selector == "all" or contexts.select(selector)] = true
    end
    for index, device in ipairs(contexts.devices()) do
      if wanted[true] or wanted[device] then
        targets[#targets + 1] =
          { selector = tostring(index), label = ("%d: %s"):format(index, device.name) }
      end
    end
    channel:send { targets = targets }
  end)
  local answer = channel:receive() or {}
  core.hang_up(channel.socket)
  core.wait_for_worker(process)
  return answer.targets or error(answer.problem or "a driver crashed while listing the devices", 0)
end

--- `-e` and `--helper` may open a context, so they are held back until specs are about to run.
---@param suite clua.Suite
local function hold_back_preludes(suite)
  local statements, helper
  override("busted.modules.cli", function(new_parser)
    return function(...)
      local parser = new_parser(...)
      local parse = parser.parse
      function parser.parse(...)
        local options, problem = parse(...)
        if options and not options.help and (tonumber(options["repeat"]) or 0) < 1 then
          return nil, "clua: --repeat needs a count from 1 up"
        elseif options and ONLY_PRINTED[options.output] and options.Xoutput[1] then
          return nil,
            ("clua: -o %s takes no -Xoutput: redirect standard output"):format(options.output)
        end
        local conflict = options and suite.settings.watch and watch.find_conflict(options)
        if conflict then
          return nil, "clua: --watch cannot go with " .. conflict
        end
        suite.options = options
        if options and not options.list then
          statements, helper, options.e, options.helper = options.e, options.helper, nil, nil
        end
        return options, problem
      end
      return parser
    end
  end)
  function suite.run_preludes()
    for _, statement in ipairs(statements or {}) do
      assert(load(statement))()
    end
    if helper and helper ~= "" then
      local load_helper = require "busted.modules.helper_loader"()
      -- busted 2.0 returns nothing either way, and publishes the error itself.
      local _, problem = load_helper(suite.busted, helper, {
        arguments = suite.options.Xhelper,
        verbose = suite.options.verbose,
        language = suite.options.lang,
      })
      if problem then
        error(("the helper %s failed: %s"):format(helper, problem), 0)
      end
    end
  end
end

--- Gives the report the events of whole runs, and the errors that come before the first.
---@param suite clua.Suite
local function connect_report(suite)
  local busted = suite.busted
  local publish = busted.publish
  function suite.relay(...)
    suite.report:relay(...)
  end
  function busted.publish(path, ...)
    local results = publish(path, ...)
    if suite.is_worker then
      return results
    elseif path[1] == "suite" or path[1] == "exit" then
      suite.relay(path, ...)
    elseif path[1] == "error" and not suite.has_started then
      local element, _, problem = ...
      suite.report:add_error(
        element.descriptor or "run",
        element.name or "clua test",
        tostring(problem)
      )
    end
    return results
  end
end

--- `--list` writes no report, and busted would keep its errors to itself.
---@param suite clua.Suite
local function connect_listing(suite)
  local busted, report = suite.busted, suite.report
  local publish = busted.publish
  require("clua.testing.runner.traces").install(busted)
  function busted.publish(path, ...)
    if path[1] == "error" then
      report:fail(tostring((select(3, ...))))
    elseif path[1] == "test" then
      report:publish(path, ...)
    elseif path[1] == "exit" then
      report:require_specs()
    end
    return publish(path, ...)
  end
end

--- This is the first moment at which busted's core exists, and so the one to load our assertions.
---@param suite clua.Suite
local function take_over_output(suite)
  override("busted.modules.output_handler_loader", function(new_loader)
    return function()
      return function(busted, output, options)
        core.guard_exit(true)
        require("clua.testing.busted").has_own_runner = true
        require "clua.busted"
        core.checked(suite.settings.checked)
        suite.busted = busted
        local new_report = require("clua.testing.runner.report").new
        function suite.start_report()
          suite.report = new_report(busted, suite.options["keep-going"])
          suite.report:load_handlers(function()
            new_loader()(busted, output, options)
          end)
        end
        if suite.options.list then
          suite.report = new_report(busted, suite.options["keep-going"])
          connect_listing(suite)
        else
          connect_report(suite)
          suite.start_report()
        end
      end
    end
  end)
end

---@param suite clua.Suite
local function exit_interrupted(suite)
  require("clua.testing.runner.supervisor").dismiss(suite)
  core.guard_exit(false)
  os.exit(130, true)
end

---@param suite clua.Suite
local function supervise(suite)
  local busted = suite.busted
  suite.execute_children = busted.execute
  function busted.execute(element)
    if suite.is_worker then
      suite.execute_children(element)
    elseif require("clua.testing.runner.supervisor").run(suite) then
      exit_interrupted(suite)
    end
  end
end

---@param target clua.TestTarget
local function prepare_process(target)
  if target.selector then
    require("clua.context").preferred_device = target.selector
  end
  core.owns_signals(true)
end

--- Runs the suite, and ends the process with the verdict. busted's own count of failures would miss
--- those of workers and of the report.
---@param suite clua.Suite
---@param execute fun(runs: integer, options: table)
---@param ... any for `execute`
local function run_and_exit(suite, execute, ...)
  local arguments, exit = table.pack(...), os.exit
  local function execute_all()
    execute(table.unpack(arguments, 1, arguments.n))
    suite.busted.publish { "exit" }
  end
  if tonumber(suite.options.seed) then
    core.set_environment("CLUA_SEED", tostring(suite.options.seed))
  end
  suite.has_started = true
  if suite.options.list then
    execute_all()
  elseif suite.settings.in_process then
    require("clua.testing.runner.in_process").run(suite, execute_all)
  elseif suite.watch then
    supervise(suite)
    suite.watch:run(execute_all)
    exit_interrupted(suite)
  else
    supervise(suite)
    execute_all()
  end
  suite.report:summarize(suite)
  core.guard_exit(false)
  exit(not suite.report.has_failed, true)
end

--- Does not return.
---@param settings clua.TestSettings
---@param arguments string[] for busted
function runner.run(settings, arguments)
  local suite = { settings = settings, coverage = {}, idle_workers = {} } --[[@as any]]
  suite.targets = settings.devices and find_targets(settings.devices) or { {} }
  function suite.become_worker(target, channel, output)
    suite.is_worker = true
    prepare_process(target)
    require("clua.testing.runner.worker").main(suite, channel, output)
  end

  if settings.jobs > 1 then
    require("clua.testing.runner.identity").watch_loops(function()
      return suite.is_shared_out and suite.busted.context.get() or nil
    end)
  end
  coverage.is_on = settings.coverage_file ~= nil
  hold_back_preludes(suite)
  take_over_output(suite)
  override("busted.modules.test_file_loader", function(new_loader)
    return function(busted, ...)
      local load_found, _, find_files = new_loader(busted, ...)
      local load_files = require "clua.testing.runner.discovery"(busted, load_found)
      if not settings.watch then
        return load_files
      end
      return function(...)
        suite.watch = watch.new(suite, load_files, find_files, ...)
        return {} -- each round loads its own
      end
    end
  end)
  override("busted.execute", function(new_executor)
    return function(busted)
      return function(...)
        run_and_exit(suite, new_executor(busted), ...)
      end
    end
  end)
  if settings.in_process then
    prepare_process {}
  end
  _G.arg, _G.cl = arguments, require "clua"
  require "busted.runner" { standalone = false }
end

return runner
