-- Random programs of views, writes, launches, collections and expressions, beside a model that does
-- each at once. In the model, a view is the list of the places that it shows in a plain table.
local cl = require "clua"
local helpers = require "spec.array.helpers"

local PROGRAMS = tonumber(os.getenv "CLUA_MODEL_PROGRAMS") or 8
local STEPS, SIDE = 60, 18

local BUMP = [[kernel void bump(global int *x, global const int *by) {
  x[get_global_id(0)] += by[get_global_id(0)] & 3; }]]

local bump_by_context = {}

local function bump(x, by)
  local context = x.context
  bump_by_context[context] = bump_by_context[context] or context:program(BUMP).bump
  bump_by_context[context](x.size, x, by)
end

local function int32(value)
  return (value + 0x80000000) % 0x100000000 - 0x80000000
end

local function values_of(pair)
  local values = {}
  for index, place in ipairs(pair.places) do
    values[index] = pair.memory[place]
  end
  return values
end

local function fresh(array, values)
  local places = {}
  for index = 1, #values do
    places[index] = index
  end
  return {
    array = array,
    memory = values,
    places = places,
    rows = array.shape[1],
    columns = array.shape[2],
  }
end

local function view_of(pair, array, source_of)
  local view = {
    array = array,
    memory = pair.memory,
    places = {},
    rows = array.shape[1],
    columns = array.shape[2],
  }
  for row = 1, view.rows do
    for column = 1, view.columns do
      local i, j = source_of(row, column)
      view.places[#view.places + 1] = pair.places[(i - 1) * pair.columns + j]
    end
  end
  return view
end

local function random_slice(length, count)
  local step = ({ 1, 1, 1, -1, 2 })[math.random((count - 1) * 2 < length and 5 or 4)]
  local reach = (count - 1) * math.abs(step)
  local from = math.random(length - reach) + (step < 0 and reach or 0)
  return { from, from + (count - 1) * step, step }
end

local function window(pair, rows, columns)
  local down, across = random_slice(pair.rows, rows), random_slice(pair.columns, columns)
  return view_of(pair, pair.array[{ down, across }], function(row, column)
    return down[1] + (row - 1) * down[3], across[1] + (column - 1) * across[3]
  end)
end

-- Both cut to a shape that they share; left as they are where they can be, so that they fuse.
local function matched(a, b)
  local rows, columns = math.min(a.rows, b.rows), math.min(a.columns, b.columns)
  local function cut(pair)
    return pair.rows == rows and pair.columns == columns and pair or window(pair, rows, columns)
  end
  return cut(a), cut(b)
end

local function write(pair, values)
  for index, place in ipairs(pair.places) do
    pair.memory[place] = values[index]
  end
end

local function combined(a, b, f)
  local values, others = values_of(a), values_of(b)
  for index, value in ipairs(values) do
    values[index] = int32(f(value, others[index]))
  end
  return values
end

local function expression(a, b)
  a, b = matched(a, b)
  local k = math.random(9)
  local function f(x, y)
    return x * k + y
  end
  return fresh(f(a.array, b.array), combined(a, b, f))
end

local function check(pair)
  assert.all_equal(cl.array(values_of(pair), "int"):reshape { pair.rows, pair.columns }, pair.array)
end

local ACTIONS = {
  expression,
  expression,
  expression,
  function(a)
    return window(
      a,
      math.random(a.rows // 2 + 1, a.rows),
      math.random(a.columns // 2 + 1, a.columns)
    )
  end,
  function(a)
    return view_of(a, a.array:transpose(), function(row, column)
      return column, row
    end)
  end,
  function(a, b)
    a, b = matched(a, b)
    a.array:assign(b.array)
    write(a, values_of(b))
  end,
  function(a)
    local row, column, value = math.random(a.rows), math.random(a.columns), math.random(99)
    a.array[{ row, column }] = value
    a.memory[a.places[(row - 1) * a.columns + column]] = value
  end,
  function(a)
    local view <close> = a.array:map()
    view[1][1], a.memory[a.places[1]] = 5, 5
  end,
  function(a, b)
    a, b = matched(a, b)
    bump(a.array, b.array + 0)
    write(
      a,
      combined(a, b, function(x, y)
        return x + (y & 3)
      end)
    )
  end,
  function(a)
    local total = 0
    for _, value in ipairs(values_of(a)) do
      total = total + value
    end
    assert.equal(total, a.array:sum())
  end,
  function(a)
    check(a)
    collectgarbage()
  end,
}

local function random_array(context)
  local values = {}
  for index = 1, SIDE * SIDE do
    values[index] = math.random(-99, 99)
  end
  return fresh(context:array(values):reshape { SIDE, SIDE }, values)
end

local function random_programs(context, count)
  for seed = 1, count do
    it("in random program " .. seed, function()
      math.randomseed(seed)
      local live = {}
      for index = 1, 5 do
        live[index] = random_array(context)
      end
      for _ = 1, STEPS do
        local made =
          ACTIONS[math.random(#ACTIONS)](live[math.random(#live)], live[math.random(#live)])
        local replaced = math.random(#live)
        live[replaced] = made or live[replaced]
      end
      for _, pair in ipairs(live) do
        check(pair)
      end
    end)
  end
end

describe("arrays agree with an eager model", function()
  random_programs(cl.default_context(), PROGRAMS)
end)

helpers.describe_on("GPU kernels", "arrays agree with an eager model", function(context)
  random_programs(context, 3)
end)
