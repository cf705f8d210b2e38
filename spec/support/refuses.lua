local support = require "spec.support"

-- Asserts that `action(...)` raises an error that contains `expected`, and names a line of Lua.
return function(expected, action, ...)
  local arguments = table.pack(...)
  local message = support.fails(function()
    action(table.unpack(arguments, 1, arguments.n))
  end, expected)
  assert(message:find "^[%w_./]*spec/[%w_/]+%.lua:%d+: ", message)
end
