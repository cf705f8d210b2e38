--- `clua test --watch`: a round with every spec file, and then one with those that a change concerns.
local changes = require "clua.testing.runner.changes"
local check = require "clua.check"
local core = require "clua.core"
local supervisor = require "clua.testing.runner.supervisor"

local watch = {}

local POLL_SECONDS = 0.02
local SETTLE_SECONDS = 0.01 -- an editor may take several steps to save
local POLLS_PER_SEARCH = 10 -- to look for new spec files takes a walk through their folders

---@class clua.Watch
---@field suite clua.Suite
---@field changes clua.Changes
---@field roots string[] the files and folders on the command line
---@field load fun(self: clua.Watch, roots: string[]) adds their spec files to the suite
---@field find fun(): string[] the names that match under the roots
local Watch = {}
Watch.__index = Watch

---@param options table as busted parsed them
---@return string? conflict an option, and why
function watch.find_conflict(options)
  if options.list then
    return "--list, which runs nothing"
  elseif tonumber(options["repeat"]) > 1 then
    return "--repeat: a round runs each spec once"
  elseif not options["keep-going"] then
    return "--no-keep-going: a file must run for its inputs to be known"
  elseif options.coverage then
    return "--coverage, which would mix the lines of several edits"
  end
end

--- The last three arguments are those that busted would load its files with.
---@param suite clua.Suite
---@param load_files function
---@param find_files function
---@param roots string[]
---@param patterns string[]
---@param options table
---@return clua.Watch
function watch.new(suite, load_files, find_files, roots, patterns, options)
  local self = { suite = suite, changes = changes.new(), roots = roots }
  function self.load(_, names)
    load_files(names, patterns, options)
  end
  function self.find()
    return find_files(roots, patterns, options)
  end
  return setmetatable(self, Watch)
end

--- An editor's backup, such as a_spec.lua~, matches busted's pattern too.
---@return string[]
function Watch:spec_files()
  local names, is_root = {}, {}
  for _, root in ipairs(self.roots) do
    is_root[root] = true
  end
  local is_listed, found = pcall(self.find) -- a folder may go while it is read
  for _, name in ipairs(is_listed and found or check.sorted_keys(self.changes.of_files)) do
    local is_spec = is_root[name] or self.changes.of_files[name] or check.lower(name):find "%.lua$"
    if is_spec and core.stat(name) == "file" then
      names[#names + 1] = name
    end
  end
  return names
end

---@param seconds number
---@return boolean interrupted
local function pause(seconds)
  return (select(2, core.poll({}, seconds)))
end

--- The spec files that are new or concerned. One that is gone is forgotten, and new if it comes back.
---@return string[]
function Watch:take_due_files()
  local _, readers, concerns_workers = self.changes:find()
  local known, due = self.changes.of_files, {}
  if concerns_workers then
    supervisor.dismiss(self.suite)
    self.changes.of_workers = {}
  end
  for _, name in ipairs(self:spec_files()) do
    if concerns_workers or readers[name] or not known[name] then
      due[#due + 1], readers[name] = name, nil
    end
  end
  for name in pairs(readers) do
    known[name] = nil
  end
  return due
end

---@return string[]? names nil after Ctrl-C
function Watch:wait_for_changes()
  local polls, earlier = 0, {}
  while not pause(next(earlier) and SETTLE_SECONDS or POLL_SECONDS) do
    local changed, is_settled = self.changes:find(), true
    for path, stamp in pairs(changed) do
      is_settled = is_settled and earlier[path] == stamp
    end
    polls, earlier = polls + 1, changed
    if is_settled and (next(changed) or polls % POLLS_PER_SEARCH == 0) then
      local due = self:take_due_files()
      if due[1] then
        return due
      end
    end
  end
end

---@param names string[] of the spec files
---@param roots string[] from which to load just those
---@param execute fun()
function Watch:run_round(names, roots, execute)
  local suite = self.suite
  local loaded = suite.busted.context.children(suite.busted.context.get())
  table.move({}, 1, #loaded, 1, loaded)
  self.changes:start_round(names)
  suite.has_started = false
  self:load(roots)
  suite.has_started = true
  execute()
  self.changes:end_round()
  suite.report:summarize(suite)
  io.stdout:flush()
  io.stderr:write "clua: watching for changes; Ctrl-C ends\n"
end

--- Returns after Ctrl-C.
---@param execute fun() runs the files that are loaded, and ends the report
function Watch:run(execute)
  self:run_round(self:spec_files(), self.roots, execute)
  for names in self.wait_for_changes, self do
    local more = #names > 1 and (" and %d more"):format(#names - 1) or ""
    io.stderr:write("\nclua: running ", names[1], more, "\n")
    self.suite.start_report()
    self:run_round(names, names, execute)
  end
end

return watch
