local cl = require "clua"
local model = require "spec.algorithms.model"

-- Calls visit(place in the array, place among the picked elements), in order.
local function each_pick(shape, axis, indices, visit)
  local inner, picked = model.count { table.unpack(shape, axis + 1) }, 0
  for outer = 0, model.count { table.unpack(shape, 1, axis - 1) } - 1 do
    for _, index in ipairs(indices) do
      for i = 1, inner do
        picked = picked + 1
        visit(
          (outer * shape[axis] + (index < 0 and index or index - 1) % shape[axis]) * inner + i,
          picked
        )
      end
    end
  end
end

local function random_case()
  local shape = model.list(math.random(3), function()
    return math.random(7)
  end)
  local axis = math.random(#shape)
  return shape,
    axis,
    model.list(math.random(0, 1 << math.random(model.is_simulated and 4 or 9)), function()
      return math.random(shape[axis]) * (math.random(2) * 2 - 3)
    end)
end

model.describe("take and scatter", function(context)
  it("take what a loop would, from any view", function()
    for round = 1, 30 do
      local shape, axis, indices = random_case()
      local array = context:array(model.integers(shape, -999, 999)):reshape(shape)
      array = round % 2 == 0 and array[{ { -1, 1, -1 } }] or array:transpose():copy():transpose()
      local values, expected = model.flat(array), {}
      each_pick(shape, axis, indices, function(place, picked)
        expected[picked] = values[place]
      end)
      local result = array:take(indices, axis)
      shape[axis] = #indices
      assert.same(shape, result.shape)
      model.same(expected, model.flat(result), "round " .. round)
    end
  end)

  it("scatter as a loop would, so that the last of equal indices wins", function()
    for round = 1, 30 do
      local shape, axis, indices = random_case()
      local expected, picked_shape = model.integers(shape, -9, -1), { table.unpack(shape) }
      local array = context:array(expected):reshape(shape)
      picked_shape[axis] = #indices
      local values = context:arange(1, model.count(picked_shape) + 1):reshape(picked_shape)
      each_pick(shape, axis, indices, function(place, picked)
        expected[place] = picked
      end)
      model.same(expected, model.flat(array:scatter(indices, values, axis)), "round " .. round)
      assert.is_true(array:max() < 0)
    end
    local wide = context:zeros({ 3, 20 }, "int"):scatter({ 3, 1, 3 }, { { 1 }, { 2 }, { 3 } }, 1)
    assert.same({ 2, 0, 3 }, wide[{ {}, 20 }]:totable())
  end)

  it("refuse the first index that is out of range", function()
    local array = context:array { 10, 20, 30 }
    model.refuses(
      "index 4, number 2 of the indices, is out of range for 3 elements",
      cl.take,
      array,
      { 1, 4, 9 }
    )
    model.refuses("indices count from 1", cl.take, array, { 0 })
    local many = context:ones(70000, "int")
    many[65537] = -4
    model.refuses("index -4, number 65537 of", cl.take, array, many)
    model.refuses("axis 1, of length 3", cl.scatter, array, { -4 }, 0, 1)
    model.refuses("index 1,", cl.take, context:zeros(0, "int"), { 1 })
    model.refuses("index 3,", cl.take, context:zeros({ 0, 2 }, "int"), { 3 }, 2)
  end)

  it("give the result the shape of the indices", function()
    local matrix = context:array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ { 6, 1 }, { 2, 2 } }, matrix:take({ { -1, 1 }, { 2, 2 } }):totable())
    assert.same({ { { 3, 1 } }, { { 6, 4 } } }, matrix:take({ { 3, 1 } }, 2):totable())
    assert.same({ 4, 5, 6 }, matrix:take(2, 1):totable())
    assert.same({ { 1, 0, 3 }, { 4, 5, 0 } }, matrix:scatter({ 2, 6 }, 0):totable())
  end)

  it("move elements of any type, by indices of any integer type", function()
    local vectors = context:array({ { 1, 2, 3 }, { 4, 5, 6 } }, "long3")
    assert.same({ { 4, 5, 6 } }, vectors:take(context:array({ 2 }, "uchar")):totable())
    local program =
      context:program "typedef struct { short a, b, c; } Triple; kernel void k(global Triple *t) {}"
    local first, second = { a = 1, b = 2, c = 3 }, { a = 4, b = 5, c = 6 }
    local triples = context:array({ first, second }, program:struct("Triple", { "a", "b", "c" }))
    assert.same({ second, first }, triples:take(context:array({ 2, 1 }, "long")):totable())
    assert.same({ second, second }, triples:scatter({ 1 }, second):totable())
    assert.same({ second }, triples:select({ false, true }):totable())
    assert.same({ first, second, first, second }, cl.concat({ triples, triples }):totable())
  end)

  it("refuse other indices, and values that do not fit", function()
    local array = context:array { 10, 20, 30 }
    model.refuses("out of range", cl.take, array, { (1 << 32) + 1 })
    model.refuses("out of range", cl.take, array, { math.mininteger })
    model.refuses("must be integers, got float", cl.take, array, { 1.5 })
    model.refuses("use :select", cl.take, array, array:gt(10))
    model.refuses("different contexts", cl.take, array, cl.array { 1 })
    model.refuses("cannot assign shape {3} to shape {2}", cl.scatter, array, { 1, 2 }, array)
    model.refuses("astype", cl.scatter, array, { 1, 2, 3 }, array / 2)
  end)
end)
