-- busted's helper. On a named driver it skips the specs that meet the driver's bugs, and fails a
-- spec that is skipped without being listed, or listed without being skipped.
local busted = require "busted"
local drivers = require "spec.drivers"

if not drivers.current then
  return
end

-- A skip whose reason names one of these is the machine's doing, and only CI must have them all.
local OPTIONAL = {
  "oclgrind",
  "darktable",
  "pocl-remote",
  "clua_pocl_prefix",
  "locales",
  "clang",
  "xmllint",
  "lcov",
  "clblast",
  "only root",
}

local expected = drivers.expected_skips(drivers.current)
local full_name = require "busted.outputHandlers.base"().getFullName
local reasons = {}

local function is_excused(reason)
  for _, name in ipairs(OPTIONAL) do
    if reason:lower():find(name, 1, true) then
      return os.getenv "CI" ~= "true"
    end
  end
  return false
end

local function find_problem(spec, status)
  local entry = expected[full_name(spec)]
  local reason = reasons[spec] or spec.name
  if status == "success" and entry then
    return ("it ran, but %s lists it as skipped"):format(entry.file)
  elseif status == "pending" and not entry and not is_excused(reason) then
    return ("it was skipped (%s), but spec/drivers/%s does not list it"):format(
      reason,
      drivers.current
    )
  end
end

busted.subscribe({ "test", "start" }, function(spec)
  local entry = expected[full_name(spec)]
  if entry and entry.bug then
    function spec.run()
      spec.env.pending(("%s (%s)"):format(entry.reason, drivers.program_of(entry.bug)))
    end
  end
  return nil, true
end)

busted.subscribe({ "pending" }, function(spec, _, reason)
  reasons[spec] = reason and reason:gsub("^.-:%d+: ", "")
  return nil, true
end)

busted.subscribe({ "test", "end" }, function(spec, parent, status)
  local problem = find_problem(spec, status)
  if problem then
    busted.publish({ "failure", "it" }, spec, parent, problem, spec.trace)
  end
  return nil, true
end)
