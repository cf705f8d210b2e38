--- What one worker has reported, as events for the report. A spec gets one result, which takes in its
--- hooks and its output. If the worker dies, the transcript supplies the failure and closes whatever
--- was open.
local ledger = require "clua.testing.runner.ledger"
local traces = require "clua.testing.runner.traces"

local transcript = {}

---@class clua.Transcript
---@field suite clua.Suite
---@field label? string put before each name, to tell devices apart
---@field elements table<integer, table>
---@field open table[] the blocks that were entered and not left, outermost first
---@field spec? clua.RunningSpec
---@field load? clua.Load of the open file
local Transcript = {}
Transcript.__index = Transcript

---@class clua.RunningSpec
---@field element table
---@field stage "before_each"|"body"|"after_each"
---@field status? string
---@field messages string[]
---@field trace? table
---@field output string[]

--- The arguments of busted.publish.
---@alias clua.BustedEvent { [1]: string[], [2]: any, [3]: table?, [4]: string?, [5]: table? }

local SPECS = { it = true, pending = true }
local SPEC_HOOKS = { before_each = true, after_each = true }
local FAILED = { failure = true, error = true }

---@param suite clua.Suite
---@param label string?
---@return clua.Transcript
function transcript.new(suite, label)
  return setmetatable({ suite = suite, label = label, elements = {}, open = {} }, Transcript)
end

---@param id integer? nil for the root
---@return table
function Transcript:element(id)
  return self.elements[id] or self.suite.report.root
end

---@param message table
function Transcript:define(message)
  local parent, report = self:element(message.parent), self.suite.report
  local element = { descriptor = message.descriptor, name = message.name, trace = message.trace }
  element.trace = element.trace or traces.declared(element)
  if self.label and parent.descriptor == "file" then
    element.name = ("[%s] %s"):format(self.label, element.name or element.descriptor)
  end
  self.elements[message.id], report.parents[element] = element, parent
  if message.key and message.key ~= "" then
    self.load:declare(element, message.key, parent)
  end
end

--- The first failure gives a spec its status, and every one is shown.
---@param spec clua.RunningSpec
---@param status string
---@param message string?
---@param trace table?
local function add_outcome(spec, status, message, trace)
  if not FAILED[spec.status] then
    spec.status, spec.messages, spec.trace = status, {}, trace
  end
  table.insert(spec.messages, message or "an error that cannot be shown")
end

---@param message table
---@param events clua.BustedEvent[]
function Transcript:event(message, events)
  local element, spec = self:element(message.id), self.spec
  local parent = self.suite.report.parents[element]
  local kind, moment = message.path[1], message.path[2]
  if parent then
    parent.randomseed = message.parent_seed
  end
  if spec and kind == "test" then
    spec.stage = moment == "start" and "body" or "after_each"
    spec.status = spec.status or message.detail
  elseif spec and element == spec.element and kind == "pending" then
    if not FAILED[spec.status] then
      spec.status, spec.messages, spec.trace = kind, { message.detail }, message.trace
    end
  elseif spec and element == spec.element then
    add_outcome(spec, kind, message.detail, message.trace)
  elseif spec and SPEC_HOOKS[element.descriptor] then
    local detail = ("%s (in %s)"):format(message.detail, element.descriptor)
    add_outcome(spec, "error", detail, message.trace)
  elseif kind ~= "test" then
    self:fail_block(element, message.detail, message.trace, events)
  end
end

---@param element table a file, a `describe`, the root, or a hook of one
---@param problem string?
---@param trace table?
---@param events clua.BustedEvent[]
function Transcript:fail_block(element, problem, trace, events)
  local parent = self.suite.report.parents[element]
  if self.load then
    self.load:fail(element, parent)
  end
  events[#events + 1] = { { "error", element.descriptor }, element, parent, problem, trace or {} }
end

---@param element table
---@param events clua.BustedEvent[]
function Transcript:enter(element, events)
  local report = self.suite.report
  table.insert(self.open, element)
  if element.descriptor == "file" then
    self.load = report.ledger:load(element, self.label)
  elseif SPECS[element.descriptor] then
    self.spec = { element = element, stage = "before_each", messages = {}, output = {} }
  end
  report:begin(element, events)
end

---@param events clua.BustedEvent[]
function Transcript:leave(events)
  local element, spec, report = table.remove(self.open), self.spec, self.suite.report
  if spec then
    local status, message = spec.status, table.concat(spec.messages, "\n")
    if not status then
      status, message = ledger.excuse(self.load, element)
    end
    element.output = spec.output[1] and table.concat(spec.output)
    report:conclude(element, events, status, message ~= "" and message or nil, spec.trace)
  else
    report:conclude(element, events)
  end
  if self.load then
    self.load:leave(element)
  end
  self.spec = nil
  if element.descriptor == "file" then
    self.load = nil
  end
end

---@param text string?
---@param events clua.BustedEvent[]
function Transcript:add_output(text, events)
  if text and self.spec then
    table.insert(self.spec.output, text)
  elseif text then
    events[#events + 1] = { { "output" }, text }
  end
end

--- Takes in a message from the worker.
---@param message table
---@param events clua.BustedEvent[] to add to
function Transcript:take(message, events)
  self:add_output(message.output, events)
  if message.kind == "element" then
    self:define(message)
  elseif message.kind == "enter" then
    self:enter(self:element(message.id), events)
  elseif message.kind == "declared" and self.load then
    self.load:expand(self:element(message.id))
  elseif message.kind == "leave" then
    self:leave(events)
  elseif message.kind == "event" then
    self:event(message, events)
  end
end

---@return string
function Transcript:whereabouts()
  local names = {}
  for _, element in ipairs(self.open) do
    names[#names + 1] = element.name
  end
  return table.concat(names, " ")
end

--- Fails the innermost open block, and ends all of them.
---@param problem string
---@param events clua.BustedEvent[] to add to
---@return table<string, true>? done the keys not to run again; nil if the file cannot go on
function Transcript:abort(problem, events)
  local culprit, spec, load = self.open[#self.open], self.spec, self.load
  if spec then
    add_outcome(
      spec,
      "error",
      spec.stage == "body" and problem or ("%s (in %s)"):format(problem, spec.stage)
    )
  else
    local element = culprit or { descriptor = "worker", name = "clua test" }
    element.trace = element.trace or traces.declared(element)
    self:fail_block(element, problem, nil, events)
  end
  local done = load
      and load.entry_of[culprit]
      and culprit.descriptor ~= "file"
      and load:abandon(culprit)
    or nil
  while self.open[1] do
    self:leave(events)
  end
  return done
end

return transcript
