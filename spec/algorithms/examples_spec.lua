local cl = require "clua"
local support = require "spec.support"

local function run(name)
  cl.skip_unless "hardware"
  return support.succeeds(support.clua { ("examples/%s.lua"):format(name) })
end

describe("the example", function()
  it("low_pass brings a ring out of noise", function()
    local output = run "low_pass"
    assert.near(0.8, tonumber(output:match "noisy: the mean error is (%S+)"), 0.02)
    assert.is_true(tonumber(output:match "filtered: the mean error is (%S+)") < 0.15)
    assert.matches("\n +[^ ]*[#%%@]+[^ ]* +[^ ]*[#%%@]+[^ ]* +\n", (output:gsub("[.:]", " ")))
  end)

  it("k_means finds the sources of its points", function()
    local centres = { "(0.20, 0.30)\nb", "(0.50, 0.70)\nc", "(0.80, 0.35)\n" }
    support.contains(run "k_means", "aaaaaaaa", "bbbbbbbb", "cccccccc", table.unpack(centres))
  end)
end)
