--- `clua test`. busted's own runner reads the options, finds the files and writes the report, all
--- in a supervisor that never calls OpenCL. Only the running of the files moves to workers.
local core = require "clua.core"
local fork = require "clua.testing.runner.fork"

local runner = {}

---@class clua.TestSettings
---@field jobs integer
---@field timeout number
---@field checked boolean
---@field devices? string "all", or selectors between commas
---@field oclgrind? string the path of its driver
---@field in_process? boolean

---@class clua.Suite
---@field settings clua.TestSettings
---@field busted table busted's core
---@field options table as busted parsed them
---@field targets clua.TestTarget[]
---@field keeps_going boolean
---@field parents table<table, table> of the elements that workers reported
---@field keys table<table, string> likewise
---@field is_worker? boolean
---@field execute_children fun(element: table)
---@field run_preludes fun()
---@field become_worker fun(target: clua.TestTarget, channel: clua.Channel)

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
      targets[#targets + 1] = (wanted[true] or wanted[device])
          and { selector = tostring(index), label = ("%d: %s"):format(index, device.name) }
        or nil
    end
    channel:send { targets = targets }
  end)
  local answer = channel:receive() or {}
  core.hang_up(channel.socket)
  core.wait_for_worker(process)
  return answer.targets or error(answer.problem or "a driver crashed while listing the devices", 0)
end

--- `-e` and `--helper` may open a context, so they are held back until a worker runs them.
---@param suite clua.Suite
local function hold_back_preludes(suite)
  local statements, helper
  override("busted.modules.cli", function(new_parser)
    return function(...)
      local parser = new_parser(...)
      local parse = parser.parse
      function parser.parse(...)
        local options, problem = parse(...)
        suite.options = options
        if options and not options.list and not suite.settings.in_process then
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
      local loaded, problem =
        load_helper(suite.busted, helper, { arguments = suite.options.Xhelper })
      assert(loaded, ("the helper %s failed: %s"):format(helper, problem))
    end
  end
end

--- Workers inherit the output handler, and must not write a second report. This is also the first
--- moment at which busted's core exists, and so the one to load our assertions.
---@param suite clua.Suite
local function keep_output_to_supervisor(suite)
  override("busted.modules.output_handler_loader", function(new_loader)
    return function()
      return function(busted, ...)
        require "clua.busted"
        core.checked(suite.settings.checked)
        function busted.api.subscribe(path, callback, options)
          return busted.subscribe(path, function(...)
            if suite.is_worker then
              return nil, true
            end
            return callback(...)
          end, options)
        end
        new_loader()(busted, ...)
        busted.api.subscribe = busted.subscribe
      end
    end
  end)
end

---@param suite clua.Suite
---@param busted table
local function supervise(suite, busted)
  suite.busted, suite.execute_children = busted, busted.execute
  suite.keeps_going = suite.options["keep-going"]
  function busted.api.parent(element)
    return suite.parents[element] or busted.context.parent(element)
  end
  function busted.execute(element)
    if suite.is_worker then
      suite.execute_children(element)
    elseif require("clua.testing.runner.supervisor").run(suite) then
      os.exit(130, true)
    end
  end
end

---@param settings clua.TestSettings
---@param target clua.TestTarget
local function prepare_process(settings, target)
  if settings.oclgrind then
    require("clua.testing.oclgrind").select(settings.oclgrind)
  elseif target.selector then
    require("clua.context").preferred_device = target.selector
  end
  core.owns_signals(true)
end

--- Exits by itself if a spec fails.
---@param settings clua.TestSettings
---@param arguments string[] for busted
function runner.run(settings, arguments)
  local weak = { __mode = "k" }
  local suite = { settings = settings } --[[@as any]]
  suite.parents, suite.keys = setmetatable({}, weak), setmetatable({}, weak)
  suite.targets = settings.devices and find_targets(settings.devices) or { {} }
  function suite.become_worker(target, channel)
    suite.is_worker = true
    prepare_process(settings, target)
    require("clua.testing.runner.worker").main(suite, channel)
  end

  hold_back_preludes(suite)
  keep_output_to_supervisor(suite)
  override("busted.execute", function(new_executor)
    return function(busted)
      if tonumber(suite.options.seed) then
        core.set_environment("CLUA_SEED", tostring(suite.options.seed))
      end
      if settings.in_process then
        require("clua.testing.runner.hooks").install(busted)
      elseif not suite.options.list then
        supervise(suite, busted)
      end
      return new_executor(busted)
    end
  end)
  if settings.in_process then
    prepare_process(settings, {})
  end
  _G.arg, _G.cl = arguments, require "clua"
  require "busted.runner" { standalone = false }
end

return runner
