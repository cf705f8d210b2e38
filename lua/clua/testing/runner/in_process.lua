--- `clua test --in-process`: the same messages and the same transcript as with workers, without the
--- socket between them.
local hooks = require "clua.testing.runner.hooks"
local observer = require "clua.testing.runner.observer"
local transcript = require "clua.testing.runner.transcript"

local in_process = {}

---@param suite clua.Suite
---@param execute fun() runs the suite, as often as was asked
function in_process.run(suite, execute)
  local busted, report = suite.busted, suite.report
  local record = transcript.new(suite)
  local output = report.captures and require "clua.testing.runner.output"() or nil
  local redirection = output and output:redirect()

  --- Undoes, for the length of `action`, whatever leads the report's output astray.
  local function reporting(action, ...)
    local users_output = io.output()
    io.output(io.stdout)
    if redirection then
      redirection:close()
    end
    action(...)
    redirection = output and output:redirect()
    if io.type(users_output) == "file" then
      io.output(users_output)
    end
  end

  local function send(message)
    local events = {}
    message.output = output and output:take()
    record:take(message, events)
    if events[1] then
      reporting(report.publish_all, report, events)
    end
  end

  function suite.relay(...)
    send {}
    reporting(report.relay, report, ...)
  end

  observer.install(busted, send)
  local exit = hooks.refuse_exits()
  local succeeded, problem = pcall(suite.run_preludes)
  if not succeeded then
    reporting(report.fail, report, tostring(problem))
    busted.skipAll = true
  end
  execute()
  rawset(os, "exit", exit)
  suite.redirection = redirection
end

return in_process
