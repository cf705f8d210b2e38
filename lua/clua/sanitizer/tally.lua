--- Whether launches are sanitized, and for the summary of a run, those that could not be.
local check = require "clua.check"
local core = require "clua.core"

local tally = {}

--- What the command line has asked for. If it is "required", a launch that cannot be sanitized is an
--- error.
---@type "required"|"off"|nil
tally.choice = nil

---@param choice "required"|"off"
---@return string? problem
function tally.choose(choice)
  if tally.choice and tally.choice ~= choice then
    return ("cannot go with %s"):format(choice == "off" and "--sanitize" or "--no-sanitize")
  end
  tally.choice = choice
  core.sanitizes(core.sanitizes() and choice ~= "off")
end

--- Turns checked mode on, and with it the sanitizer.
function tally.start()
  core.checked(true)
  core.sanitizes(tally.choice ~= "off")
end

--- Launches, by what is to be said of them and then by kernel.
---@alias clua.Tally table<string, table<string, integer>>

local MOST_NAMED = 5

---@type clua.Tally?
local open

---@param total clua.Tally
---@param part clua.Tally?
---@return clua.Tally total
function tally.merge(total, part)
  for remark, kernels in pairs(part or {}) do
    total[remark] = total[remark] or {}
    for name, count in pairs(kernels) do
      total[remark][name] = (total[remark][name] or 0) + count
    end
  end
  return total
end

---@param name string of the kernel
---@param remark string what follows "3 launches were"
function tally.add(name, remark)
  open = tally.merge(open or {}, { [remark] = { [name] = 1 } })
end

--- Counts a launch that keeps only its guard zones.
---@param name string
---@param reason string
---@return string? fault if that is one
function tally.skip(name, reason)
  if tally.choice == "required" then
    return ("kernel '%s' cannot be sanitized: %s"):format(name, reason)
  end
  tally.add(name, "not sanitized: " .. reason)
end

--- What has been counted since the last call.
---@return clua.Tally?
function tally.take()
  local taken = open
  open = nil
  return taken
end

---@param counted clua.Tally?
---@return string lines
function tally.summary(counted)
  local lines = {}
  for index, remark in ipairs(check.sorted_keys(counted or {})) do
    local kernels = counted and counted[remark] or {}
    local names, total = check.sorted_keys(kernels), 0
    for _, count in pairs(kernels) do
      total = total + count
    end
    lines[index] = ("clua: %d %s %s (kernel%s %s%s)\n"):format(
      total,
      total == 1 and "launch was" or "launches were",
      remark,
      #names == 1 and "" or "s",
      table.concat(names, ", ", 1, math.min(#names, MOST_NAMED)),
      #names > MOST_NAMED and (" and %d more"):format(#names - MOST_NAMED) or ""
    )
  end
  return table.concat(lines)
end

return tally
