-- What the cases of the gallery share.
local assert = require "luassert"
local cl = require "clua"

local helpers = {}

helpers.ONE_GROUP = { 4, group = 4 }
helpers.TWO_GROUPS = { 8, group = 4 }

function helpers.floats(values)
  return cl.array(values, "float")
end

function helpers.ints(values)
  return cl.array(values, "int")
end

-- A test that launches with these arguments and a fresh output, and expects `result` there.
function helpers.gives(result, type, range, ...)
  local arguments = { ... }
  return function(kernel)
    local given = table.move(arguments, 1, #arguments, 1, {})
    given[#given + 1] = cl.empty(#result, type)
    kernel(range, table.unpack(given))
    assert.all_close(result, given[#given])
  end
end

-- The same for a last argument that starts as `before`.
function helpers.turns(before, after, type, range, ...)
  local arguments = { ... }
  return function(kernel)
    local given = table.move(arguments, 1, #arguments, 1, {})
    given[#given + 1] = cl.array(before, type)
    kernel(range, table.unpack(given))
    assert.all_close(after, given[#given])
  end
end

-- Why the device cannot run a case, or nil if it can.
function helpers.reason_to_skip(case)
  if case.needs == "images" and not cl.supports "images" then
    return "the device has no images"
  elseif case.needs == "svm" and not next(cl.default_context().device.svm_capabilities or {}) then
    return "the device has no shared virtual memory"
  end
end

return helpers
