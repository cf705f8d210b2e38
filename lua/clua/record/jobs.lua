--- Runs jobs that launch other people's kernels. They run in a worker, which is replaced when a job
--- crashes it or hangs.
local core = require "clua.core"
local fork = require "clua.testing.runner.fork"

local jobs = {}

local SECONDS_TO_REPORT = 120

--- `report` tells the caller what holds so far, in case nothing more comes. A job returns true if it
--- has left the device in doubt.
---@alias clua.RiskyJob fun(index: integer, report: fun(outcome: table)): boolean?

---@param channel clua.Channel
---@param job clua.RiskyJob
---@param first integer
---@param count integer
local function work(channel, job, first, count)
  core.owns_signals(true)
  local nowhere <close> = assert(io.open("/dev/null", "w"))
  local _ <close> = core.redirect_output(nowhere) -- for the kernels' printf
  for index = first, count do
    local is_in_doubt = job(index, function(outcome)
      channel:send { kind = "outcome", outcome = outcome }
    end)
    channel:send { kind = "done", is_last = is_in_doubt or index == count }
    if is_in_doubt then
      return
    end
  end
end

---@param channel clua.Channel
---@return table message of the kind "silent", "gone" or "interrupted" if the worker sent none
local function next_message(channel)
  local deadline = core.clock() + SECONDS_TO_REPORT
  while not channel.messages[1] do
    local ready, is_interrupted = core.poll({ channel.socket }, 1)
    if is_interrupted then
      return { kind = "interrupted" }
    elseif ready[channel.socket] and not channel:read() then
      return { kind = "gone" }
    elseif core.clock() > deadline then
      return { kind = "silent" }
    end
  end
  return table.remove(channel.messages, 1)
end

local MISHAPS =
  { gone = "crashed", silent = ("did not end within %d seconds"):format(SECONDS_TO_REPORT) }

--- Each job's last outcome. If the job did not return, its `mishap` says what it did.
---@param count integer
---@param job clua.RiskyJob
---@return table[]
function jobs.run(count, job)
  local outcomes, index = {}, 1
  while index <= count do
    local channel, worker = fork(function(own)
      local is_done, problem = pcall(work, own, job, index, count)
      if not is_done then
        own:send { kind = "fatal", problem = tostring(problem) }
      end
      os.exit(is_done) -- closing the state would run the caller's clean-up
    end)
    local message
    repeat
      message = next_message(channel)
      outcomes[index] = message.outcome or outcomes[index] or {}
      outcomes[index].mishap = MISHAPS[message.kind]
      local is_over = message.kind ~= "outcome" and message.kind ~= "last_words"
      index = index + (is_over and 1 or 0)
    until is_over and (message.kind ~= "done" or message.is_last)
    core.stop_worker(worker, true)
    core.wait_for_worker(worker)
    core.hang_up(channel.socket)
    if message.kind == "fatal" or message.kind == "interrupted" then
      error(message.problem or "interrupted", 0)
    end
  end
  return outcomes
end

--- Runs statements of a spec, and returns what they do.
---@param lines string[]
---@param folder string that the spec is in
---@param program? clua.Program
---@return any ...
function jobs.evaluate(lines, folder, program)
  local names = { cl = require "clua", here = folder .. "/", math = math, program = program }
  return assert(load(table.concat(lines, "\n"), "=spec", "t", names))()
end

return jobs
