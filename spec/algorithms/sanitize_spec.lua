-- The tour of the kernels, which then runs itself on Oclgrind. The rest of this folder takes
-- too long there for every run.
local model = require "spec.algorithms.model"
local support = require "spec.support"
local tour = require "spec.algorithms.tour"
local traits = require "clua.traits"

model.describe("a tour #tour", function(context)
  traits.override(context, { sorts_in_cache = 64 })
  if model.is_simulated then
    traits.override(context, { max_group_size = math.min(traits.of(context).max_group_size, 64) })
  end
  tour(context)
end)

describe("the algorithms", function()
  it("have no race and no stray or uninitialised read", function()
    if model.is_simulated or not require("spec.testing.support").has_oclgrind then
      return pending "needs Oclgrind beside another device"
    end
    local result = support.clua {
      "test",
      "--sanitize",
      "-t",
      "tour",
      "spec/algorithms/sanitize_spec.lua",
      env = { CLUA_SPEC_DRIVER = "" },
    }
    support.contains(support.succeeds(result), "9 passed")
  end)
end)
