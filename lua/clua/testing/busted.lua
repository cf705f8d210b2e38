--- What `require "clua.busted"` does: it adds assertions to luassert, and turns checked mode on.
local check = require "clua.check"
local core = require "clua.core"

local busted = {}

--- Each returns whether it holds, and a report. The number is that of its arguments, of which the
--- last is a table of options.
---@type table<string, { [1]: integer, [2]: fun(...): boolean, string }>
local ASSERTIONS = {
  all_close = {
    3,
    function(...)
      return require("clua.testing.compare").allclose(...)
    end,
  },
  all_equal = {
    3,
    function(expected, actual, options)
      if options ~= nil then
        check.fail "all_equal takes no options: use all_close for a tolerance"
      end
      return require("clua.testing.compare").allclose(expected, actual, { rtol = 0 })
    end,
  },
  agree = {
    3,
    function(...)
      return require("clua.testing.differential").agree(...)
    end,
  },
  for_all = {
    2,
    function(...)
      return require("clua.testing.property").for_all(...)
    end,
  },
  matches_snapshot = {
    3,
    function(...)
      return require("clua.testing.snapshot").matches(...)
    end,
  },
}

--- A string in place of the options, or after them, is the user's own message, as in luassert.
---@param count integer
---@param test fun(...): boolean, string
---@return function
local function assertion(count, test)
  return function(state, given)
    local arguments, message = table.move(given, 1, count, 1, {}), given[count + 1]
    if type(arguments[count]) == "string" then
      arguments[count], message = nil, arguments[count]
    end
    local holds, report = test(table.unpack(arguments, 1, count))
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
    luassert:register("assertion", name, assertion(entry[1], entry[2]))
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
