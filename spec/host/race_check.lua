-- `./dev stress` runs this beside threads_spec.lua, to show that ThreadSanitizer is watching.
local Host = require "spec.host.support"
local support = require "spec.support"

it("ThreadSanitizer reports a race on purpose", function()
  local result = Host.in_process "Host.c.threads(2, 'for _ = 1, 1e6 do race() end')"
  assert.not_equal(0, result.status)
  support.contains(result.err, "data race")
end)
