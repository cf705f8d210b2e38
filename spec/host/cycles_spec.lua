local Host = require "spec.host.support"
local support = require "spec.support"

local CYCLES = os.getenv "CLUA_STRESS" and 10000 or 200

describe("opening a state, computing and closing it", function()
  it(("%d times leaves host and device memory flat"):format(CYCLES), function()
    local code = ("print(loadfile 'spec/host/cycles.lua'(%d))"):format(CYCLES)
    local heap, resident = support.succeeds(Host.in_process(code)):match "(%S+)\t(%S+)"
    if not support.sanitizer then -- which holds freed memory back, and finds leaks itself
      assert(tonumber(heap) < 256 << 10, heap .. " more bytes of heap")
      assert(tonumber(resident) < 8 << 20, resident .. " more bytes resident")
    end
  end)
end)
