-- What the specs of the algorithms share: a context for each kind of kernel, and seeded data.
local assert = require "luassert"
local busted = require "busted"
local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

local model = {}

local device = cl.default_context().device
model.is_simulated = traits.of(device).is_simulator

-- The last has so few items in a group that small arrays reach every level of a scan.
local STYLES = {
  { name = "CPU kernels", traits = { likes_long_runs = true } },
  { name = "GPU kernels", traits = { likes_long_runs = false } },
  {
    name = "portable GPU kernels in small groups",
    traits = {
      likes_long_runs = false,
      max_group_size = 4,
      has_warps = false,
      groups_may_wait = false,
    },
  },
}

-- Describes the same specs for each style. `define` gets a context, and whether the style is the
-- device's own, where specs that need many programs run.
function model.describe(subject, define)
  for position, style in ipairs(STYLES) do
    local is_native = position == (device.type == "cpu" and 1 or 2)
    if is_native or position > 1 or model.is_simulated then
      busted.describe(("%s (%s)"):format(subject, style.name), function()
        local context = traits.override(cl.context(), style.traits)
        busted.before_each(function()
          math.randomseed(position)
        end)
        busted.teardown(function()
          context:close()
        end)
        define(context, is_native)
      end)
    end
  end
end

-- Leaves out the sizes, or shapes, that a simulator would take too long over.
function model.sizes(sizes)
  local kept = {}
  for _, size in ipairs(sizes) do
    kept[#kept + 1] = (not model.is_simulated or model.count(size) < 5000) and size or nil
  end
  return kept
end

function model.count(shape)
  local count = 1
  for _, length in ipairs(type(shape) == "table" and shape or { shape }) do
    count = count * length
  end
  return count
end

-- The list of make(1), make(2)...
function model.list(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

function model.integers(shape, low, high)
  return model.list(model.count(shape), function()
    return math.random(low, high)
  end)
end

function model.flat(array)
  return array:reshape(array.size):totable()
end

-- Replaces each line of a flat list along an axis by transform(line), which has the same length.
function model.along(list, shape, axis, transform)
  local length, inner = shape[axis], model.count { table.unpack(shape, axis + 1) }
  local result = {}
  for number = 0, length > 0 and #list // length - 1 or -1 do
    local start = number // inner * length * inner + number % inner + 1 - inner
    local line = model.list(length, function(i)
      return list[start + i * inner]
    end)
    for i, value in ipairs(transform(line)) do
      result[start + i * inner] = value
    end
  end
  return result
end

-- Compares flat lists, quickly. NaN matches NaN, and the sign of a zero counts.
function model.same(expected, actual, about)
  assert.equal(#expected, #actual, about)
  for i, wanted in ipairs(expected) do
    local got = actual[i]
    if got ~= wanted and (got == got or wanted == wanted) or got == 0 and 1 / got ~= 1 / wanted then
      error(("%s: expected %s at %d of %d, got %s"):format(about, wanted, i, #actual, got), 2)
    end
  end
end

function model.refuses(message, action, ...)
  local arguments = table.pack(...)
  support.fails(function()
    action(table.unpack(arguments, 1, arguments.n))
  end, message)
end

return model
