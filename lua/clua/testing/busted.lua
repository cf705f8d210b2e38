--- What `require "clua.busted"` does: it adds assertions to luassert, and turns checked mode on.
local core = require "clua.core"

local busted = {}

--- The function behind each assertion, which returns whether it holds and a report, and the number
--- of its arguments. The last of those is a table of options.
---@type table<string, { module: string, name: string, count: integer }>
local ASSERTIONS = {
  all_close = { module = "compare", name = "allclose", count = 3 },
  all_equal = { module = "compare", name = "all_equal", count = 3 },
  agree = { module = "differential", name = "agree", count = 3 },
  for_all = { module = "property", name = "for_all", count = 2 },
  matches_snapshot = { module = "snapshot", name = "matches", count = 3 },
}

--- A string in place of the options, or after them, is the user's own message, as in luassert.
--- The function also learns whether the assertion is negated.
---@param entry { module: string, name: string, count: integer }
---@return function
local function assertion(entry)
  local count = entry.count
  return function(state, given)
    local arguments, message = table.move(given, 1, count, 1, {}), given[count + 1]
    if type(arguments[count]) == "string" then
      arguments[count], message = nil, arguments[count]
    end
    arguments[count + 1] = not state.mod
    local test = require("clua.testing." .. entry.module)[entry.name]
    local holds, report = test(table.unpack(arguments, 1, count + 1))
    report = holds and "expected a difference, but " .. report or report
    state.failure_message = message and message .. "\n" .. report or report
    return holds
  end
end

--- Lets cl.skip_unless find the running spec.
---@param events table busted's public module
local function follow_specs(events)
  for moment, is_running in pairs { start = true, ["end"] = false } do
    events.subscribe({ "test", moment }, function(element)
      require("clua.testing.features").current_spec = is_running and element or nil
      return nil, true
    end, { priority = 1 })
  end
end

local is_installed = false

--- busted loads a module again for each spec file, which must not undo the user's choice of mode.
function busted.install()
  local luassert = require "luassert"
  for name, entry in pairs(ASSERTIONS) do
    luassert:register("assertion", name, assertion(entry))
  end
  if is_installed then
    return
  end
  is_installed = true
  core.checked(true)
  local events = package.loaded.busted
  if type(events) == "table" and events.subscribe then
    follow_specs(events)
  end
end

return busted
