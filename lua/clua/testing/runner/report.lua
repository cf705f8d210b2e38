--- The output handlers and the verdict. The handlers listen on a bus of their own, which carries only
--- what transcripts and the ledger put there, so nothing that a spec or a helper does can hide a
--- failure from them.
local core = require "clua.core"
local coverage = require "clua.coverage"
local ledger = require "clua.testing.runner.ledger"
local tally = require "clua.sanitizer.tally"
local traces = require "clua.testing.runner.traces"

local report = {}

---@class clua.Report
---@field busted table busted's core
---@field bus table another, of which only the events are used
---@field root table stands for the suite
---@field parents table<table, table>
---@field ledger clua.Ledger
---@field early clua.BustedEvent[]? held back until the run has started
---@field keeps_going boolean
---@field results integer
---@field unsanitized clua.Tally
---@field captures? boolean the format needs what specs write to standard output
---@field has_failed? boolean
local Report = {}
Report.__index = Report

local EVENT_NAMES = { file = "file", describe = "describe", it = "test", pending = "test" }
local FORMATS = { TAP = "tap", junit = "junit", json = "json" }
local NO_SPEC = "no spec was found: the files declare none, or the filters and tags leave none"

---@param busted table
---@param keeps_going boolean
---@return clua.Report
function report.new(busted, keeps_going)
  local self = { busted = busted, bus = require "busted.core"(), keeps_going = keeps_going }
  self.root, self.parents = { descriptor = "suite" }, setmetatable({}, { __mode = "k" })
  self.root.trace = traces.declared(self.root)
  self.early, self.results, self.unsanitized = {}, 0, {}
  return setmetatable(self, Report)
end

--- Calls `load_handler`, with clua's writers in the place of busted's.
---@param load_handler fun()
function Report:load_handlers(load_handler)
  local api = self.busted.api
  for name, module in pairs(FORMATS) do
    package.loaded["busted.outputHandlers." .. name] = nil -- by an earlier round of --watch
    package.preload["busted.outputHandlers." .. name] = function()
      self.captures = true
      return require("clua.testing.reports." .. module)
    end
  end
  function api.parent(element)
    return self.parents[element] or self.busted.context.parent(element)
  end
  api.subscribe = self.bus.subscribe
  load_handler()
  api.subscribe = self.busted.subscribe
end

---@param path string[]
---@param ... any
function Report:publish(path, ...)
  if path[1] == "error" or path[1] == "failure" then
    self.has_failed = true
    self.busted.skipAll = self.busted.skipAll or not self.keeps_going
  elseif path[1] == "test" and path[2] == "end" then
    self.results = self.results + 1
  end
  if self.early then
    table.insert(self.early, { path, ... })
    return
  end
  local published, problem = pcall(self.bus.publish, path, ...)
  if not published then
    self.has_failed = true
    io.stderr:write("clua: cannot write the report: ", tostring(problem), "\n")
  end
end

---@param events clua.BustedEvent[]
function Report:publish_all(events)
  for _, event in ipairs(events) do
    self:publish(table.unpack(event, 1, 5))
  end
end

--- An error that belongs to no block that ran.
---@param descriptor string
---@param name string
---@param problem string
function Report:add_error(descriptor, name, problem)
  local element = { descriptor = descriptor, name = name }
  element.trace = traces.declared(element)
  self:publish({ "error", descriptor }, element, nil, problem, {})
end

--- A fault of the run as a whole. Standard error gets it too, as the report may go to a file.
---@param problem string
function Report:fail(problem)
  io.stderr:write("clua: ", problem, "\n")
  self:add_error("run", "clua test", problem)
end

---@param element table a file, a `describe` or a spec
---@param events clua.BustedEvent[] to add to
function Report:begin(element, events)
  element.starttick, element.starttime = self.busted.monotime(), self.busted.gettime()
  events[#events + 1] =
    { { EVENT_NAMES[element.descriptor], "start" }, element, self.parents[element] }
end

--- The last three arguments are for a spec.
---@param element table
---@param events clua.BustedEvent[] to add to
---@param status string?
---@param message string?
---@param trace table?
function Report:conclude(element, events, status, message, trace)
  local parent = self.parents[element]
  element.endtick, element.endtime = self.busted.monotime(), self.busted.gettime()
  element.duration = element.endtick - element.starttick
  if status == "failure" or status == "error" or message then
    events[#events + 1] = { { status, "it" }, element, parent, message, trace or element.trace }
  end
  events[#events + 1] = { { EVENT_NAMES[element.descriptor], "end" }, element, parent, status }
end

function Report:audit()
  local full_name = require "busted.outputHandlers.base"().getFullName
  self.ledger:audit {
    missing = function(declared, status, message)
      local events = {}
      local element = { descriptor = "it", name = declared.name, trace = declared.trace }
      self.parents[element] = self.parents[declared]
      self:begin(element, events)
      self:conclude(element, events, status, message)
      self:publish_all(events)
    end,
    wrong = function(element, problem)
      local trace = element.trace
      self:fail(
        ("%s:%d: '%s': %s"):format(trace.short_src, trace.currentline, full_name(element), problem)
      )
    end,
  }
  self:require_specs()
end

--- Ends the report with the launches that were not sanitized, and the coverage. A format for programs
--- has no place for them, so there they go to standard error.
---@param suite clua.Suite
function Report:summarize(suite)
  local settings = suite.settings
  local stream = self.captures and io.stderr or io.stdout
  stream:write(tally.summary(tally.merge(self.unsanitized, tally.take())))
  if settings.coverage_file then
    local reached = coverage.take() or {}
    for name, counts in pairs(suite.coverage) do
      if name == "" or core.stat(name) then -- with --watch, a spec file may be gone
        coverage.merge(reached, counts)
      end
    end
    local text, problems = require("clua.coverage.report").conclude(
      reached,
      settings.coverage_file,
      settings.least_coverage
    )
    stream:write("\n", text)
    stream:flush()
    for _, problem in ipairs(problems) do
      io.stderr:write("clua: ", problem, "\n")
      self.has_failed = true
    end
  end
end

function Report:require_specs()
  if self.results == 0 and not self.has_failed then
    self:fail(NO_SPEC)
  end
end

--- Takes an event of this process's busted that concerns a whole run.
---@param path string[]
---@param root table?
---@param ... any
function Report:relay(path, root, ...)
  if path[2] == "end" and not self.busted.skipAll then
    self:audit()
  end
  local early = self.early
  if path[2] == "start" then
    self.ledger, self.results, self.early = ledger.new(), 0, nil
  end
  self:publish(path, root, ...)
  if early and not self.early then
    self:publish_all(early)
  end
end

return report
