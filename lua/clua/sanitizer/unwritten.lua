--- Reading memory that was never written, or dividing by zero, is harmless until it changes a result.
--- So where a twin has done that, it runs again with other values there, and the results are compared.
local core = require "clua.core"
local format = require "clua.sanitizer.format"

local unwritten = {}

--- Poison is a NaN and a large integer. These are zero, and far below and above it as either.
local OTHER_WORDS = { 0, 0xFE0A825A, 0x7E5B3C96 }

--- A difference counts only if each kind of run keeps giving its own result. Where the order of the
--- items can matter, chance would have to hold for this many rounds.
local ROUNDS_AGAINST_CHANCE = 12

--- What a run started with and left, in each memory that it can write, and its faults.
---@alias clua.RunOutcome { faults: string, [clua.TrialMemory]: string }

---@class clua.Inquest
---@field trial clua.Trial
---@field first clua.RunOutcome of the run with poison
---@field initial table<clua.TrialMemory, string>
local Inquest = {}
Inquest.__index = Inquest

---@param trial clua.Trial
---@param findings clua.Finding[] of the latest run
---@return clua.RunOutcome
local function outcome_of(trial, findings)
  local outcome, faults = {}, {}
  for _, finding in ipairs(findings) do
    if finding.shelf == format.shelf.access then
      faults[#faults + 1] = finding.site.number
    end
  end
  outcome.faults = table.concat(faults, " ")
  for _, memory in ipairs(faults[1] and {} or trial.memories) do
    outcome[memory] = memory.writes and memory:read(trial.queue) or nil
  end
  return outcome
end

---@param variation clua.Variation
---@return clua.RunOutcome
function Inquest:run(variation)
  self.trial:start(0, variation)
  return outcome_of(self.trial, self.trial:finish())
end

---@param memory clua.TrialMemory
---@return string
function Inquest:initial_contents(memory)
  if not self.initial[memory] then
    memory:reset(self.trial.queue)
    self.initial[memory] = memory:read(self.trial.queue)
  end
  return self.initial[memory]
end

--- The parts of the outcome that are not as in the first run.
---@param other clua.RunOutcome
---@param variation clua.Variation
---@return table<any, true>
function Inquest:differences(other, variation)
  local found = {}
  for part, result in pairs(self.first) do
    local varied = variation.contents and variation.contents[part]
    if other[part] and other[part] ~= result then
      found[part] = not varied
        or core.outcomes_differ(self.initial[part], result, varied, other[part])
        or nil
    end
  end
  return found
end

---@param variation clua.Variation
---@return boolean
function Inquest:matters(variation)
  local other = self:run(variation)
  local parts = self:differences(other, variation)
  for _ = 1, self.trial.twin.is_unordered and ROUNDS_AGAINST_CHANCE or 0 do
    if not next(parts) then
      break
    end
    local first_again, other_again = self:run {}, self:run(variation)
    for part in pairs(parts) do
      parts[part] = first_again[part] == self.first[part] and other_again[part] == other[part]
        or nil
    end
  end
  return next(parts) ~= nil
end

--- Whether other values in these regions, which the twin fills itself, change a result.
---@param regions integer[]
---@return boolean
function Inquest:fills_matter(regions)
  for _, word in ipairs(OTHER_WORDS) do
    local fills = {}
    for _, region in ipairs(regions) do
      fills[region] = word
    end
    if self:matters { fills = fills } then
      return true
    end
  end
  return false
end

---@param region integer
---@param memory clua.TrialMemory
---@return boolean
function Inquest:contents_matter(region, memory)
  local holds_floats = memory.image and memory.image.type == "float"
    or self.trial:region(region).holds_floats
  for _, word in ipairs(OTHER_WORDS) do
    local contents = core.replace_unwritten(self:initial_contents(memory), holds_floats, word)
    if not contents then
      return false
    elseif self:matters { contents = { [memory] = contents } } then
      return true
    end
  end
  return false
end

--- The regions whose unwritten values change a result. The trial's latest run must have had poison.
---@param trial clua.Trial
---@param findings clua.Finding[] of that run
---@return table<integer, boolean>
function unwritten.find_guilty(trial, findings)
  local inquest =
    setmetatable({ trial = trial, first = outcome_of(trial, findings), initial = {} }, Inquest)
  local guilty, filled = {}, {}
  for _, finding in ipairs(findings) do
    local region, memory = finding.region, trial:memory_of(finding.region)
    if finding.shelf == format.shelf.suspect and guilty[region] == nil then
      guilty[region] = memory ~= nil and inquest:contents_matter(region, memory)
      filled[#filled + 1] = not memory and region or nil
    end
  end
  if not (filled[1] and inquest:fills_matter(filled)) then
    return guilty
  end
  local has_culprit = false
  for _, region in ipairs(filled[2] and filled or {}) do
    guilty[region] = inquest:fills_matter { region }
    has_culprit = has_culprit or guilty[region]
  end
  for _, region in ipairs(has_culprit and {} or filled) do
    guilty[region] = true
  end
  return guilty
end

return unwritten
