-- What the specs of the algorithms share: a context for each kind of kernel, and seeded data.
local assert = require "luassert"
local busted = require "busted"
local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

local model = {}

local own_traits = traits.of(cl.default_context())
model.is_simulated = own_traits.is_simulator
model.widest_float = own_traits.has_double and "double" or "float"

-- The last has so few items in a group that small arrays reach every level of a scan.
local STYLES = {
  { name = "CPU kernels", traits = { likes_long_runs = true } },
  { name = "GPU kernels", traits = { likes_long_runs = false } },
  {
    name = "portable GPU kernels in small groups",
    traits = {
      likes_long_runs = false,
      max_group_size = 4,
      local_memory_size = 1024,
      has_warps = false,
      groups_may_wait = false,
    },
  },
}

-- Describes the same specs for each style. `define` gets a context, and the traits that it overrides.
function model.describe(subject, define, styles)
  for position, style in ipairs(styles or STYLES) do
    busted.describe(("%s (%s)"):format(subject, style.name), function()
      local context = traits.override(cl.context(), style.traits)
      busted.before_each(function()
        math.randomseed(position)
      end)
      busted.teardown(function()
        context:close()
      end)
      define(context, style.traits)
    end)
  end
end

-- The count for a large array. Kernels that are shaped for another device are slow, and get fewer.
function model.large(context, count)
  local shape = traits.of(context)
  local suits_device = shape.likes_long_runs == own_traits.likes_long_runs
    and shape.max_group_size == own_traits.max_group_size
  return suits_device and count or count // 16
end

-- The types in a text, less those that the device lacks.
function model.types(names)
  local list = {}
  for name in names:gmatch "%S+" do
    if own_traits.has_double or not name:find "double" then
      list[#list + 1] = name
    end
  end
  return list
end

-- Leaves out the sizes, or shapes, that a simulator would take too long over.
function model.sizes(sizes)
  local kept = {}
  for _, size in ipairs(sizes) do
    if not model.is_simulated or model.count(size) < 5000 then
      kept[#kept + 1] = size
    end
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
