-- A tour of the algorithms' kernels under the sanitizer, which otherwise leaves them alone.
local busted = require "busted"
local model = require "spec.algorithms.model"
local sanitizer = require "clua.sanitizer"
local tour = require "spec.algorithms.tour"
local traits = require "clua.traits"

model.describe("under the sanitizer, a tour", function(context)
  traits.override(context, { sorts_in_cache = 64 })
  local before
  busted.before_each(function()
    sanitizer.covers_own_kernels, before = true, context:stats().sanitized
  end)
  busted.after_each(function()
    sanitizer.covers_own_kernels = false
    assert.is_true(context:stats().sanitized > before)
  end)
  tour(context)
end)
