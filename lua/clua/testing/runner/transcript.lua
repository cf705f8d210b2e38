--- What one worker has reported, as events for the supervisor's busted. If the worker dies, the
--- transcript supplies the failure and closes whatever was open.
local transcript = {}

---@class clua.Transcript
---@field suite clua.Suite
---@field label? string put before each name, to tell devices apart
---@field elements table<integer, table>
---@field open table[] the blocks that were entered and not left, outermost first
---@field stages table<table, "start"|"end"> the last of these events for each block
local Transcript = {}
Transcript.__index = Transcript

--- The arguments of busted.publish.
---@alias clua.BustedEvent { [1]: string[], [2]: table, [3]: table?, [4]: string?, [5]: table? }

local EVENT_NAMES = { file = "file", describe = "describe", it = "test", pending = "test" }

---@param suite clua.Suite
---@param label string?
---@return clua.Transcript
function transcript.new(suite, label)
  return setmetatable(
    { suite = suite, label = label, elements = {}, open = {}, stages = {} },
    Transcript
  )
end

---@param id integer? nil for the root
---@return table
function Transcript:element(id)
  return self.elements[id] or self.suite.busted.context.get()
end

---@param message table
function Transcript:define(message)
  local parent = self:element(message.parent)
  local element = { descriptor = message.descriptor, name = message.name, trace = message.trace }
  if self.label and parent.descriptor == "file" then
    element.name = ("[%s] %s"):format(self.label, element.name or element.descriptor)
  end
  self.elements[message.id], self.suite.parents[element] = element, parent
  self.suite.keys[element] = message.key
end

---@param message table
---@return clua.BustedEvent
function Transcript:event(message)
  local element = self:element(message.id)
  local parent, moment = self.suite.parents[element], message.path[2]
  for field, value in pairs(parent and message.times or {}) do
    element[field] = value
  end
  if parent then
    parent.randomseed = message.parent_seed
  end
  if moment == "start" or moment == "end" then
    self.stages[element] = moment
  end
  return { message.path, element, parent, message.detail, message.trace }
end

--- Takes in a message from the worker.
---@param message table
---@param done table<string, true> gets the key of each block that is over
---@return clua.BustedEvent?
function Transcript:take(message, done)
  if message.kind == "element" then
    self:define(message)
  elseif message.kind == "enter" then
    table.insert(self.open, self:element(message.id))
  elseif message.kind == "leave" then
    done[self.suite.keys[table.remove(self.open)] or false] = true
  elseif message.kind == "event" then
    return self:event(message)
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

---@param element table
---@param moment "start"|"end"
---@param status string?
---@return clua.BustedEvent
function Transcript:mark(element, moment, status)
  local busted = self.suite.busted
  element[moment .. "tick"], element[moment .. "time"] = busted.monotime(), busted.gettime()
  element.duration = element.endtick and element.endtick - element.starttick
  self.stages[element] = moment
  return {
    { EVENT_NAMES[element.descriptor], moment },
    element,
    self.suite.parents[element],
    status,
  }
end

--- Fails the innermost open block, and ends all of them.
---@param problem string
---@param done table<string, true>
---@param events clua.BustedEvent[] to add to
function Transcript:abort(problem, done, events)
  local parents = self.suite.parents
  local culprit = self.open[#self.open] or { descriptor = "worker", name = "clua test" }
  done[self.suite.keys[culprit] or ""] = true
  if culprit.descriptor == "it" and self.stages[culprit] == "end" then
    local hook = { descriptor = "after_each", name = "after_each", trace = culprit.trace }
    parents[hook], culprit = culprit, hook
  elseif #self.open > 0 and not self.stages[culprit] then
    events[#events + 1] = self:mark(culprit, "start")
  end
  culprit.trace = culprit.trace or { short_src = culprit.name, currentline = 0 }
  events[#events + 1] = { { "error", culprit.descriptor }, culprit, parents[culprit], problem, {} }
  while #self.open > 0 do
    local element = table.remove(self.open)
    if self.stages[element] == "start" then
      events[#events + 1] = self:mark(element, "end", element.descriptor == "it" and "error" or nil)
    end
  end
end

return transcript
