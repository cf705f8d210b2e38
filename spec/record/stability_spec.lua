-- What a recorded spec compares of an output that differs between runs.
local cl = require "clua"
local stability = require "clua.record.stability"
local support = require "spec.support"

local function check_for(recorded, replays, tolerance)
  local folder <close> = support.folder()
  local output =
    { name = "out", actual = "out", expected = "old", is_plain = true, tolerance = tolerance or {} }
  local type = tolerance and "float" or "int"
  local seen = { output = output, expected = cl.array(recorded, type), misses = 0 }
  for _, values in ipairs(replays) do
    stability.note(seen, cl.array(values, type))
  end
  local check = stability.check_for(seen, "for a reason", folder.path)
  local mask = check.actual and check.actual:match '"(data/.*)"'
  return check, mask and cl.load(folder.path .. "/" .. mask):totable()
end

describe("a recorded output", function()
  it("is compared whole if each replay is close to it", function()
    local check = check_for({ 1, 0 / 0 }, { { 1.00001, 0 / 0 }, { 1, 0 / 0 } }, { rtol = 1e-4 })
    assert.same({ expected = "old", actual = "out", tolerance = { rtol = 1e-4 } }, check)
  end)

  it("is compared in any order if only that changes", function()
    local check = check_for({ 1, 2, 3 }, { { 1, 2, 3 }, { 3, 1, 2 } })
    assert.equal("out:reshape({ -1 }):sort()", check.actual)
    support.contains(check.remark, "out differs from run to run, for a reason", "in any order")
  end)

  it("is compared in part if the same elements keep differing", function()
    local replays = { { 5, 2.00001, 1 / 0, 0 / 0 }, { 6, 2, 1 / 0, 0 / 0 } }
    local check, mask = check_for({ 1, 2, 1 / 0, 4 }, replays, { rtol = 1e-4 })
    assert.same({ false, true, true, false }, mask)
    support.contains(check.remark, "only 2 of its 4 elements")
  end)

  it("is not compared if the elements that differ are not the same ones", function()
    local check = check_for({ 1, 2, 3 }, { { 7, 2, 3 }, { 1, 8, 3 } })
    assert.is_nil(check.actual)
    support.contains(check.remark, "it is not compared")
  end)
end)
