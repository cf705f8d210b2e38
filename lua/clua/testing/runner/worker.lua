--- A worker of `clua test`: it runs the jobs that it is sent, and reports what happens.
local coverage = require "clua.coverage"
local inputs = require "clua.testing.runner.inputs"
local observer = require "clua.testing.runner.observer"
local tally = require "clua.sanitizer.tally"

local worker = {}

--- A file, or a share of its specs, on one device.
---@class clua.Job
---@field file integer an index into the suite's files
---@field name string of that file
---@field share integer from 0
---@field shares integer
---@field done table<string, true> the keys of the blocks that an earlier worker ran, or died in

---@param suite clua.Suite
---@param channel clua.Channel
---@param output? clua.CapturedOutput
function worker.main(suite, channel, output)
  local busted, job = suite.busted, channel:receive()
  local root = busted.context.get()
  local children, block = busted.context.children(root), require "busted.block"(busted)
  local files = table.move(children, 1, #children, 1, {})
  local function forget_files()
    table.move({}, 1, #children, 1, children)
  end
  local function send(message)
    message.output = output and output:take()
    message.unsanitized, message.coverage = tally.take(), coverage.take()
    channel:send(message)
  end

  io.stdout:setvbuf "no" -- so that a crash loses nothing that a spec wrote
  suite.redirection = output and output:redirect()
  forget_files()
  observer.install(busted, send, function()
    return job --[[@as clua.Job]]
  end)
  if suite.watch then
    inputs.observe(function(message)
      channel:send(message)
    end)
  end
  suite.is_shared_out = job and job.shares > 1
  root.clua_declaring = true
  suite.run_preludes()
  root.clua_declaring = false
  busted.safe_publish("suite", { "suite", "start" }, root, 1, 1)
  local is_set_up = block.setup(root)
  while job and job.file do
    suite.is_shared_out = job.shares > 1
    if is_set_up and suite.watch then
      inputs.of_file(job.name, function()
        suite.watch:load { job.name } -- as it is now, and not as it was at the fork
        suite.execute_children(root)
        forget_files()
      end)
    elseif is_set_up then
      busted.executors.file(files[job.file].name, files[job.file].run)
      suite.execute_children(root)
      forget_files()
    end
    send { kind = "finished" }
    job = channel:receive()
  end
  block.lazyTeardown(root)
  block.teardown(root)
  busted.safe_publish("suite", { "suite", "end" }, root, 1, 1)
  busted.publish { "exit" }
  send { kind = "retired" }
end

return worker
