--- Hands spec files to workers, replaces those that die or hang, and publishes their events. Jobs
--- are published in order, so the report does not depend on which worker was faster.
local core = require "clua.core"
local coverage = require "clua.coverage"
local fork = require "clua.testing.runner.fork"
local new_output = require "clua.testing.runner.output"
local tally = require "clua.sanitizer.tally"
local transcript = require "clua.testing.runner.transcript"

local supervisor = {}

local GRACE_SECONDS = 2 -- for a worker that was told to stop to say which kernel it was in
local LONGEST_POLL = 0.25 -- a Ctrl-C just before the call does not wake it

---@class clua.TestTarget
---@field selector? string
---@field label? string

---@class clua.Assignment
---@field job clua.Job
---@field target clua.TestTarget
---@field events clua.BustedEvent[] not published yet
---@field is_over? boolean

---@class clua.Worker
---@field channel clua.Channel
---@field process integer
---@field target clua.TestTarget
---@field transcript clua.Transcript
---@field output? clua.CapturedOutput
---@field assignment clua.Assignment its own empty one once it has no more work
---@field deadline number
---@field stopped_for? "timeout"|"interrupt"|"failure"
---@field last_words? { kernels: string, buffer: string }
---@field fatal? string
---@field retired? boolean
---@field is_idle? boolean

---@class clua.Supervisor
---@field suite clua.Suite
---@field waiting clua.Assignment[]
---@field unpublished clua.Assignment[]
---@field workers clua.Worker[]
local Supervisor = {}
Supervisor.__index = Supervisor

--- A file stays in one piece, in order, unless there are too few files to keep the workers busy.
---@param suite clua.Suite
---@return clua.Assignment[]
local function plan(suite)
  local files, assignments = suite.busted.context.children(suite.busted.context.get()), {}
  local shares = math.max(1, suite.settings.jobs // math.max(1, #files * #suite.targets))
  for _, target in ipairs(suite.targets) do
    for index, file in ipairs(files) do
      suite.coverage[file.name] = nil
      for share = 1, shares do
        local job =
          { file = index, name = file.name, share = share % shares, shares = shares, done = {} }
        assignments[#assignments + 1] = { job = job, target = target, events = {} }
      end
    end
  end
  return assignments
end

---@param worker clua.Worker
function Supervisor:extend_deadline(worker)
  if not worker.stopped_for then
    worker.deadline = core.clock() + self.suite.settings.timeout
  end
end

--- Sends the next job, or else the word to finish. With --watch the worker is kept instead.
---@param worker clua.Worker
function Supervisor:assign(worker)
  if self.waiting[1] and self.waiting[1].target == worker.target then
    worker.assignment = table.remove(self.waiting, 1)
  elseif self.suite.watch and not worker.stopped_for then
    worker.is_idle = true
    return
  else
    worker.assignment = { job = { done = {} }, target = worker.target, events = {} } --[[@as any]]
    table.insert(self.unpublished, worker.assignment)
  end
  worker.channel:send(worker.assignment.job)
  self:extend_deadline(worker)
end

--- Ends an idle worker, which has a moment for the helper's teardown.
---@param worker clua.Worker
local function dismiss(worker)
  local channel, deadline = worker.channel, core.clock() + GRACE_SECONDS
  channel:send { done = {} }
  repeat
    local is_over = core.poll({ channel.socket }, LONGEST_POLL)[channel.socket]
      and not channel:read()
  until is_over or core.clock() > deadline
  core.stop_worker(worker.process, true)
  core.wait_for_worker(worker.process)
  core.hang_up(channel.socket)
  if worker.output then
    worker.output.file:close()
  end
end

--- An idle worker sends nothing, so one whose socket can be read has died.
---@return boolean found
function Supervisor:wake_worker()
  local idle = self.suite.idle_workers
  for index = #idle, 1, -1 do
    local worker, socket = idle[index], idle[index].channel.socket
    if core.poll({ socket }, 0)[socket] then
      dismiss(table.remove(idle, index))
    elseif worker.target == self.waiting[1].target then
      worker.is_idle = false
      table.insert(self.workers, table.remove(idle, index))
      self:assign(worker)
      return true
    end
  end
  return false
end

function Supervisor:start_worker()
  local suite, target = self.suite, self.waiting[1].target
  local output = suite.report.captures and new_output() or nil
  local channel, process = fork(function(channel)
    for _, others in ipairs { self.workers, suite.idle_workers } do
      for _, other in ipairs(others) do
        core.hang_up(other.channel.socket)
      end
    end
    suite.become_worker(target, channel, output)
  end)
  local worker = { channel = channel, process = process, target = target, output = output }
  worker.transcript = transcript.new(suite, target.label)
  table.insert(self.workers, worker)
  self:assign(worker)
end

---@param worker clua.Worker
---@param message table
function Supervisor:take(worker, message)
  local assignment = worker.assignment
  worker.transcript:take(message, assignment.events)
  local name = assignment.job.name or ""
  self.suite.coverage[name] = coverage.merge(self.suite.coverage[name] or {}, message.coverage)
  tally.merge(self.suite.report.unsanitized, message.unsanitized)
  if message.kind == "finished" then
    assignment.is_over = true
    self:assign(worker)
  elseif message.kind == "last_words" then
    worker.last_words = worker.last_words or message
  elseif message.kind == "fatal" then
    worker.fatal = message.problem
  elseif message.kind == "retired" then
    worker.retired = true
  elseif message.kind == "input" then
    self.suite.watch.changes:take(message)
  else
    self:extend_deadline(worker)
  end
end

---@param worker clua.Worker
---@return string
local function kernel_clause(worker)
  local words = worker.last_words or { kernels = "", buffer = "" }
  if words.buffer ~= "" then
    return ": " .. words.buffer .. "the kernel read or wrote far outside the buffer"
  elseif words.kernels:find "," then
    return " with these kernels queued: " .. words.kernels
  end
  return words.kernels ~= "" and (" while running kernel '%s'"):format(words.kernels) or ""
end

---@param worker clua.Worker
---@param status integer?
---@param signal string?
---@return string?
function Supervisor:cause_of_death(worker, status, signal)
  if worker.stopped_for == "timeout" then
    return ("timed out after %g s%s"):format(self.suite.settings.timeout, kernel_clause(worker))
  elseif worker.fatal then
    return worker.fatal
  elseif signal then
    return ("crashed (%s)%s"):format(signal, kernel_clause(worker))
  elseif status ~= 0 or not worker.retired then
    return ("the process exited with status %d%s"):format(status, kernel_clause(worker))
  end
end

---@param worker clua.Worker
function Supervisor:bury(worker)
  core.hang_up(worker.channel.socket)
  local problem = self:cause_of_death(worker, core.wait_for_worker(worker.process))
  local assignment = worker.assignment
  assignment.is_over = true
  if worker.output then
    worker.transcript:add_output(worker.output:take(), assignment.events)
    worker.output.file:close()
  end
  if worker.stopped_for == "interrupt" then
    local place = worker.transcript:whereabouts()
    place = place ~= "" and " in " .. place or ""
    io.stderr:write("\nclua: interrupted", place, kernel_clause(worker), "\n")
  elseif problem and worker.stopped_for ~= "failure" then
    local done = worker.transcript:abort(problem, assignment.events)
    if done and self.suite.report.keeps_going then
      for key in pairs(done) do
        assignment.job.done[key] = true
      end
      assignment.is_over = false
      table.insert(self.waiting, 1, assignment)
    end
  end
end

---@param worker clua.Worker
---@param reason "timeout"|"interrupt"|"failure"
local function stop(worker, reason)
  core.stop_worker(worker.process, worker.stopped_for ~= nil)
  worker.stopped_for, worker.deadline = worker.stopped_for or reason, core.clock() + GRACE_SECONDS
end

---@param reason "interrupt"|"failure"
function Supervisor:stop_all(reason)
  self.waiting, self.unpublished = {}, {}
  for _, worker in ipairs(self.workers) do
    if not worker.stopped_for then
      stop(worker, reason)
    end
    worker.stopped_for = reason
  end
end

--- Waits for news from any worker, and acts on it.
---@return boolean interrupted
function Supervisor:listen()
  local sockets, soonest = {}, core.clock() + LONGEST_POLL
  for index, worker in ipairs(self.workers) do
    sockets[index], soonest = worker.channel.socket, math.min(soonest, worker.deadline)
  end
  local readable, interrupted = core.poll(sockets, math.max(0.001, soonest - core.clock()))
  if interrupted then
    self:stop_all "interrupt"
  end
  for index = #self.workers, 1, -1 do
    local worker = self.workers[index]
    local channel = worker.channel
    local is_alive = not readable[channel.socket] or channel:read()
    for _, message in ipairs(channel.messages) do
      self:take(worker, message)
    end
    channel.messages = {}
    if not is_alive then
      self:bury(table.remove(self.workers, index))
    elseif worker.is_idle then
      table.insert(self.suite.idle_workers, table.remove(self.workers, index))
    elseif core.clock() > worker.deadline then
      stop(worker, "timeout")
    end
  end
  return interrupted
end

function Supervisor:publish()
  local busted = self.suite.busted
  while self.unpublished[1] do
    local assignment = self.unpublished[1]
    self.suite.report:publish_all(assignment.events)
    assignment.events = {}
    if not assignment.is_over then
      return
    end
    table.remove(self.unpublished, 1)
    if busted.skipAll then
      self:stop_all "failure"
    end
  end
end

--- Runs every file of the suite once.
---@param suite clua.Suite
---@return boolean interrupted
function supervisor.run(suite)
  local waiting, interrupted = suite.busted.skipAll and {} or plan(suite), false
  local unpublished = table.move(waiting, 1, #waiting, 1, {})
  local self =
    setmetatable({ suite = suite, waiting = waiting, unpublished = unpublished }, Supervisor)
  self.workers = {}
  while self.waiting[1] or self.workers[1] do
    while self.waiting[1] and #self.workers < suite.settings.jobs do
      if not self:wake_worker() then
        self:start_worker()
      end
    end
    interrupted = self:listen()
    self:publish()
  end
  return interrupted
end

--- Ends the workers that --watch has kept.
---@param suite clua.Suite
function supervisor.dismiss(suite)
  while suite.idle_workers[1] do
    dismiss(table.remove(suite.idle_workers))
  end
end

return supervisor
