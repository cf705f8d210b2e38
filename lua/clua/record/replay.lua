--- Tries a recorded launch as its spec will run it, to learn what the spec can promise.
local check = require "clua.check"
local compare = require "clua.testing.compare"
local contexts = require "clua.context"
local core = require "clua.core"
local files = require "clua.files"
local jobs = require "clua.record.jobs"
local launch = require "clua.record.launch"
local sanitizer = require "clua.sanitizer"
local stability = require "clua.record.stability"
local text = require "clua.record.text"

local replay = {}

--- What is known of a launch so far.
---@class clua.Draft
---@field script clua.SpecScript nil if the problem came before there was one
---@field checks clua.SpecCheck[]
---@field allow clua.Allowance[] what would accept the sanitizer's findings
---@field findings? string
---@field problem? string why it does not run
---@field is_replayed? boolean
---@field mishap? string from clua.record.jobs

---@class clua.Replay
---@field capture clua.CapturedLaunch
---@field description clua.Phrase[]
---@field folder string
---@field program clua.Program
---@field draft clua.Draft
local Replay = {}
Replay.__index = Replay

--- A race may show in one run of several. The time only ends the replays of a kernel that seems stable.
local FEWEST_RUNS, MOST_RUNS, SECONDS_FOR_RUNS = 2, 10, 1

--- Accepting one finding may bring out another.
local MOST_ROUNDS = 8

--- With these macros, the groups and the items of each swap places, as if they ran backwards.
local BACKWARDS = {
  ["get_global_id(d)"] = "(2 * get_global_offset(d) + get_global_size(d) - 1 - get_global_id(d))",
  ["get_group_id(d)"] = "(get_num_groups(d) - 1 - get_group_id(d))",
  ["get_local_id(d)"] = "(get_local_size(d) - 1 - get_local_id(d))",
}

--- The starts of the words by which an item may learn its true place in spite of those.
local TELLS_PLACE = {
  "get_global_linear_id",
  "get_local_linear_id",
  "get_sub_group",
  "sub_group",
  "intel_sub_group",
  "work_group_broadcast",
  "work_group_scan",
  "asm",
  "__asm",
}

--- The app's own device gives the fairest comparison.
---@param name string
local function choose_device(name)
  for _, device in ipairs(contexts.preferred_device and {} or contexts.devices()) do
    if device.name == name:match "^%s*(.-)%s*$" or device.name == name then
      if core.default_context().device ~= device then
        require("clua").init { device = device }
      end
      return
    end
  end
end

--- The fields of a program's description, with the findings to accept.
---@param description clua.Phrase[]
---@param allow clua.Allowance[]
---@return clua.Phrase
function replay.program(description, allow)
  local fields, entries = table.move(description, 1, #description, 1, {}), {}
  for index, each in ipairs(allow) do
    entries[index] = text.list {
      text.field("kind", text.string(each.kind)),
      text.field("at", text.string(each.at)),
    }
  end
  if entries[1] then
    table.insert(fields, text.field("allow", text.list(entries)))
  end
  return text.around("cl.program ", text.list(fields))
end

---@param description clua.Phrase[]
---@return clua.Program
function Replay:build(description)
  local source = "return " .. text.flat(replay.program(description, self.draft.allow))
  return jobs.evaluate({ source }, self.folder)
end

--- Launches on fresh arguments, and gives the outputs.
---@param is_sanitized boolean
---@param program? clua.Program in place of the spec's
---@return boolean
---@return any outputs or the error
function Replay:run(is_sanitized, program)
  local lines, results = {}, {}
  launch.add(lines, self.draft.script, 0)
  for index, output in ipairs(self.draft.script.outputs) do
    results[index] = output.actual
  end
  lines[#lines + 1] = "return " .. text.flat(text.list(results))
  core.checked(true)
  core.sanitizes(is_sanitized)
  local has_run, outputs = pcall(jobs.evaluate, lines, self.folder, program or self.program)
  core.checked(false)
  return has_run, has_run and outputs or check.reason_of(outputs)
end

--- A place is named by its file alone, which holds in any clone.
---@param report fun(draft: clua.Draft)
function Replay:sanitize(report)
  local draft, known = self.draft, {}
  for _ = 1, MOST_ROUNDS do
    local count = #draft.allow
    function sanitizer.on_faults(faults)
      for _, fault in ipairs(faults) do
        local at = files.name_of(fault.at)
        if not known[fault.kind .. at] then
          known[fault.kind .. at] = true
          table.insert(draft.allow, { kind = fault.kind, at = at })
        end
      end
    end
    local _, said = self:run(true)
    sanitizer.on_faults = nil
    if #draft.allow == count then
      return
    end
    local faults = said:gsub("^[^\n]*\n", "")
    draft.findings = (draft.findings and draft.findings .. "\n" or "")
      .. text.without_folder(faults, self.folder)
    report(draft) -- once a fault is accepted, it may crash the next round
    self.program = self:build(self.description)
  end
end

--- Why an output may differ.
---@return string
function Replay:cause()
  if self.draft.findings then
    return "as the sanitizer's findings would explain"
  elseif launch.mentions(self.program, "atom_", "atomic_") then
    return "probably because atomics have no fixed order"
  end
  return self.program.context.device.name == self.capture.device
      and "though the sanitizer finds no fault"
    or "which was made on another device"
end

---@return clua.Sightings[]?
function Replay:observe()
  local all, start = {}, nil
  for index, output in ipairs(self.draft.script.outputs) do
    local expected = jobs.evaluate({ "return " .. output.expected }, self.folder, self.program)
    all[index] = { output = output, expected = expected, misses = 0 }
  end
  for run = 1, MOST_RUNS do
    local has_run, outputs = self:run(false)
    if not has_run then
      self.draft.problem = outputs
      return nil
    end
    local is_stable = not self.draft.findings
    for index, seen in ipairs(all) do
      stability.note(seen, outputs[index])
      is_stable = is_stable and seen.misses == 0
    end
    start = start or core.clock()
    if is_stable and run >= FEWEST_RUNS and core.clock() > start + SECONDS_FOR_RUNS then
      break
    end
  end
  return all
end

--- Whether the order of the items may matter, and BACKWARDS would change nothing else.
---@return boolean
function Replay:is_worth_reversing()
  local may_matter = launch.mentions(self.program, "atom_", "atomic_")
  for _, each in ipairs(self.draft.allow) do
    may_matter = may_matter or each.kind == "race"
  end
  for axis, side in ipairs(self.capture.group or {}) do
    if side > 0 and self.capture.range[axis] % side ~= 0 then
      return false
    end
  end
  return may_matter and not launch.mentions(self.program, table.unpack(TELLS_PLACE))
end

--- A small launch on a busy CPU runs in the same order every time, which a later run need not keep.
---@param all clua.Sightings[]
function Replay:observe_backwards(all)
  local defines, description = {}, { table.unpack(self.description) }
  for name, value in pairs(BACKWARDS) do
    table.insert(defines, text.field(name, text.string(value)))
  end
  table.insert(description, text.field("defines", text.list(defines)))
  local is_built, program = pcall(self.build, self, description)
  if not is_built then
    return
  end
  local has_run, outputs = self:run(false, program)
  for index, seen in ipairs(has_run and all or {}) do
    stability.note(seen, outputs[index])
  end
end

---@param all clua.Sightings[]
---@return boolean is_stable
function Replay:choose_checks(all)
  local is_stable, cause = not self.draft.findings, self:cause()
  for index, seen in ipairs(all) do
    self.draft.checks[index] = stability.check_for(seen, cause, self.folder)
    is_stable = is_stable and seen.misses == 0
  end
  return is_stable
end

--- An output that starts as poison needs no file, and fails a kernel that stops writing it. Memory
--- that kept its value is most likely an input, unless all did.
---@param all clua.Sightings[]
function Replay:blank_outputs(all)
  local variables, has_any_changed = self.draft.script.variables, false
  for _, variable in ipairs(variables) do
    has_any_changed = has_any_changed or variable.blank ~= nil and variable.has_changed == true
  end
  for _, variable in ipairs(variables) do
    local value = variable.value
    if variable.blank and (variable.has_changed or not has_any_changed) then
      variable.value = variable.blank
      local agrees, outputs = self:run(true)
      for index, seen in ipairs(all) do
        agrees = agrees
          and not compare.difference(seen.expected, outputs[index], seen.output.tolerance)
      end
      variable.value = agrees and variable.blank or value
    end
  end
end

---@param report fun(draft: clua.Draft)
function Replay:try(report)
  local draft = self.draft
  choose_device(self.capture.device)
  self.program = self:build(self.description)
  draft.script = launch.script(self.capture, self.program:kernel(self.capture.name), self.folder)
  for index, output in ipairs(draft.script.outputs) do
    draft.checks[index] = stability.whole(output)
  end
  report(draft)
  self:sanitize(report)
  local all = self:observe()
  local is_stable = all and self:choose_checks(all)
  draft.is_replayed = true
  report(draft)
  if all and all[1] and self:is_worth_reversing() then
    self:observe_backwards(all)
    is_stable = self:choose_checks(all)
    report(draft)
  end
  if all and is_stable and draft.script.has_results then
    self:blank_outputs(all)
    report(draft)
  end
end

--- A job for clua.record.jobs.
---@param capture clua.CapturedLaunch
---@param description clua.Phrase[]
---@param folder string
---@param report fun(draft: clua.Draft)
---@return boolean is_in_doubt
function replay.run(capture, description, folder, report)
  local draft = { checks = {}, allow = {} }
  local self = { capture = capture, description = description, folder = folder, draft = draft }
  local is_done, problem = pcall(Replay.try, setmetatable(self, Replay), report)
  if type(problem) == "table" then
    error(problem.fatal, 0)
  elseif not is_done then
    draft.problem = check.reason_of(problem)
    report(draft)
  end
  collectgarbage()
  return draft.findings ~= nil or draft.problem ~= nil
end

return replay
