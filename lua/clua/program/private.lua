--- Estimates the private memory of one work item of each kernel, from the source. Some drivers put
--- that of a whole group on one thread's stack and misreport its size, so launches need this.
local check = require "clua.check"
local layouts = require "clua.program.layouts"
local survey = require "clua.program.survey"

local private = {}

--- With so many bytes in arrays, groups of a thousand items still fit the usual stack, so a closer
--- estimate is worth no build.
local SMALL_ARRAYS = 4096

--- Added for a source that could not be read to its end.
local UNREAD = 4096

--- An answer can bring more conditions to light, such as those nested in the first.
local MOST_PROBES = 8

--- The compiler inlines every call, and each place of a call keeps its own copy of the arrays. Other
--- variables live in registers, or share their place with those of the next call.
---@param found clua.Survey
---@return table<string, clua.Frame> the total for each function, with all that it calls
local function totals_of(found)
  local totals = {}
  local function total_of(unit, name)
    local frame = unit.frames[name]
    if not totals[frame] then
      totals[frame] = { array_bytes = 0, other_bytes = 0 } -- an overload may call its own name
      local arrays, deepest, has_guess = frame.array_bytes, 0, frame.has_guess
      for called, places in pairs(frame.calls) do
        if found.homes[called] then
          local callee = total_of(unit.frames[called] and unit or found.homes[called][1], called)
          arrays = math.min(arrays + places * callee.array_bytes, layouts.LARGEST)
          deepest, has_guess = math.max(deepest, callee.other_bytes), has_guess or callee.has_guess
        end
      end
      totals[frame] =
        { array_bytes = arrays, other_bytes = frame.other_bytes + deepest, has_guess = has_guess }
    end
    return totals[frame]
  end

  local by_name = {}
  for name, units in pairs(found.homes) do
    by_name[name] = total_of(units[1], name)
  end
  return by_name
end

---@param found clua.Survey
---@param totals table<string, clua.Frame>
---@param kernels table<string, any>
---@return boolean
local function is_worth_asking(found, totals, kernels)
  for name in pairs(next(found.open) and kernels or {}) do
    local total = totals[name]
    if found.is_unsure or not total or total.has_guess or total.array_bytes > SMALL_ARRAYS then
      return true
    end
  end
  return false
end

--- Builds nothing, unless large arrays depend on the compiler's own macros.
---@param context clua.Context
---@param sources clua.Sources
---@param kernels table<string, any> by name
---@return table<string, integer> bytes
function private.estimate(context, sources, kernels)
  local found, answers = survey.of(sources), {}
  local totals = totals_of(found)
  for _ = 1, MOST_PROBES do
    local questions = is_worth_asking(found, totals, kernels) and check.sorted_keys(found.open)
    local values = questions
      and require("clua.program.probe").ask_compiler(context, sources.options, questions)
    if not (questions and values) then
      break
    end
    for index, question in ipairs(questions) do
      answers[question] = values[index]
    end
    found = survey.read(sources, answers)
    totals = totals_of(found)
  end
  local bytes = {}
  for name in pairs(kernels) do
    local total = totals[name]
    bytes[name] = (total and total.array_bytes + total.other_bytes or 0)
      + ((found.is_unsure or not total) and UNREAD or 0)
  end
  return bytes
end

return private
