-- `./dev stress` also runs this under ThreadSanitizer. Each spec has a fresh process, so that its
-- threads also meet in the driver's start-up.
local Host = require "spec.host.support"
local support = require "spec.support"

local SCRIPT = [[
  script = "local number = ...; x = require('clua').zeros(4, 'float'); cl = require 'clua'\n"
    .. ("local function work() %s end\n"):format(workload)
    .. "for _ = 1, 4 do work() end\n"
    .. "return work():match '%d+$' .. ' ' .. cl.full(1000, number, 'int'):sum()"
]]
local EXPECTED = "131072 1000\t131072 2000\t131072 3000\t131072 4000\n"

describe("states on several threads", function()
  it("work at once, each with a context of its own", function()
    local result = Host.in_process(SCRIPT .. "print(Host.c.threads(4, script))")
    assert.equal(EXPECTED, support.succeeds(result))
  end)

  it("work at once on one queue of the host", function()
    local code = "local host <close> = Host.new(); print(Host.c.threads(4, script, host.queue))"
    assert.equal(EXPECTED, support.succeeds(Host.in_process(SCRIPT .. code)))
  end)
end)
