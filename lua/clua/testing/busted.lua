--- The assertions that `require "clua.busted"` adds to luassert.
local compare = require "clua.testing.compare"

local busted = {}

--- A string in place of the options, or after them, is the user's own message, as in luassert.
---@param tolerance_of fun(options: any): clua.Tolerance?
---@return function
local function assertion(tolerance_of)
  return function(state, arguments)
    local expected, actual, options, message = table.unpack(arguments, 1, 4)
    if type(options) == "string" then
      options, message = nil, options
    end
    local agree, report = compare.allclose(expected, actual, tolerance_of(options))
    report = agree and "expected a difference, but " .. report or report
    state.failure_message = message and message .. "\n" .. report or report
    return agree
  end
end

function busted.install()
  local luassert = require "luassert"
  luassert:register(
    "assertion",
    "all_close",
    assertion(function(options)
      return options
    end)
  )
  luassert:register(
    "assertion",
    "all_equal",
    assertion(function(options)
      if options ~= nil then
        require("clua.check").fail "all_equal takes no options: use all_close for a tolerance"
      end
      return { rtol = 0 }
    end)
  )
end

return busted
