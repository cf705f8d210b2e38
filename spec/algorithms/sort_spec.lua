local cl = require "clua"
local model = require "spec.algorithms.model"
local traits = require "clua.traits"

local function less_for(type_name)
  return function(a, b)
    if type_name == "ulong" then
      return math.ult(a, b)
    end
    return type_name == "bool" and b and not a or type_name ~= "bool" and a < b
  end
end

local function order_of(line, less, descending)
  local order = model.list(#line, math.tointeger)
  table.sort(order, function(i, j)
    local a, b = line[descending and j or i], line[descending and i or j]
    if (a ~= a) ~= (b ~= b) then
      return line[j] ~= line[j]
    end
    return less(a, b) or not less(b, a) and i < j
  end)
  return order
end

local SPECIAL = { 0.0, -0.0, 0 / 0, -(0 / 0), math.huge, -math.huge, 1e-45, -1e-45, 1.0 }

local function floats(count)
  return model.list(count, function()
    return SPECIAL[math.random(40)] or (math.random() - 0.5) * 2 ^ math.random(-9, 9)
  end)
end

model.describe("a sort", function(context, overrides)
  local function check(array, axis, methods)
    local shape, values, less = array.shape, model.flat(array), less_for(array.type)
    for _, descending in ipairs { false, true } do
      local orders = {}
      local expected = {
        argsort = model.along(values, shape, axis, function(line)
          orders[#orders + 1] = order_of(line, less, descending)
          return orders[#orders]
        end),
      }
      local number = 0
      expected.sort = model.along(values, shape, axis, function(line)
        number = number + 1
        return model.list(#line, function(i)
          return line[orders[number][i]]
        end)
      end)
      for _, method in ipairs(methods or { "sort", "argsort" }) do
        local result = array[method](array, axis, { descending = descending })
        assert.same(
          { shape, method == "sort" and array.type or "long" },
          { result.shape, result.type }
        )
        local about = ("%s of %s %s"):format(method, array.type, table.concat(shape, " x "))
        model.same(expected[method], model.flat(result), about)
      end
    end
    model.same(values, model.flat(array), "the input")
  end

  local function random_bits(count, type_name)
    local size = require("clua.codegen.types").info[type_name].size
    local words = model.list(count, function()
      return ("j"):pack(math.random(0)):sub(1, size)
    end)
    return context:frombytes(table.concat(words), type_name)
  end

  it("is stable, with equal zeros and NaN last, at any length", function()
    for _, size in
      ipairs(
        model.is_simulated and { 0, 23, 300, 2100 }
          or { 0, 1, 2, 23, 24, 33, 64, 65, 300, 2048, 2049, 4096, 9001 }
      )
    do
      check(context:array(floats(size), "float"), 1)
    end
  end)

  it("sorts along each axis", function()
    for _, shape in ipairs(model.sizes { { 0, 3 }, { 70, 3 }, { 4, 5, 37 }, { 3, 4500 } }) do
      for axis = 1, #shape do
        check(context:array(floats(model.count(shape)), "float"):reshape(shape), axis)
      end
    end
  end)

  it("sorts keys that differ in few bits, or in far apart ones", function()
    local clusters = model.list(model.is_simulated and 150 or 2500, function()
      return (math.random(-2, 2) << 60) + (math.random(3) << 30) + math.random(40)
    end)
    check(context:array(clusters, "long"), 1, { "argsort" })
    check(context:full(100, 7, "long"), 1, { "argsort" })
  end)

  it("splits long rows into buckets", function()
    traits.override(context, { sorts_in_cache = 64 })
    finally(function()
      traits.override(context, { sorts_in_cache = 1 << 17 })
    end)
    check(context:array(floats(600), "float"):reshape { 2, 300 }, 2)
    check(context:array(floats(600), "float")[{ { 1, -1, 2 } }], 1)
  end)

  it("orders every type", function()
    cl.skip_unless "hardware"
    for _, type_name in
      ipairs(model.types "bool char uchar short ushort int uint long ulong half double")
    do
      local array = type_name == "bool"
          and context:array(model.integers(2300, 0, 1), "uchar"):view "bool"
        or random_bits(2300, type_name)
      check(array, 1, { "sort" })
    end
    check(random_bits(2300, "uchar"), 1, { "argsort" })
  end)

  it("orders millions of elements, evenly spread or not", function()
    cl.skip_unless "hardware"
    local random = context:random(2)
    local inputs = {
      random:uniform(model.large(context, 3000000) + 1, "float"),
      cl.exp(random:normal(model.large(context, 1000000) + 3, model.widest_float) * 20),
      random:integers(model.large(context, 2000000) + 3, 0, 3, "long") << 40,
    }
    for _, input in ipairs(inputs) do
      local sorted, order = input:sort(), input:argsort()
      local before, after = { { 1, -2 } }, { { 2, -1 } }
      local is_tie_in_order = sorted[before]:eq(sorted[after]) & order[before]:lt(order[after])
      assert.is_true((sorted[before]:lt(sorted[after]) | is_tie_in_order):all())
      assert.is_true(sorted == input:take(order))
    end
  end)

  it("needs one spare copy, also for a view", function()
    cl.skip_unless "hardware"
    cl.checked(false)
    local count, counter_bytes = model.large(context, 1 << 22), overrides.max_group_size and 3 or 1
    local limit = (3 * 4 + counter_bytes) * count
    local tight <close> = traits.override(cl.context { memory_limit = limit }, overrides)
    local input = tight:random(1):uniform(count, "float")
    local least = input[{ { -1, 1, -1 } }]:sort()[1]
    assert.equal(least, input:sort({ descending = true })[-1])
  end)

  it("takes tables and expressions, and the last axis by default", function()
    model.same({ 1, 3, 0 / 0 }, cl.sort({ 3, 0 / 0, 1 }):totable())
    local matrix = context:array({ { 3, 1 }, { 2, 4 } }, "float")
    assert.same({ { -3, -1 }, { -4, -2 } }, (-matrix):sort():totable())
  end)

  it("refuses what has no order", function()
    model.refuses(
      "sort works on real scalars, got an array of cfloat",
      cl.sort,
      context:zeros(2, "cfloat")
    )
    model.refuses("axis 0 is out of range", cl.argsort, { 1 }, 0)
    model.refuses("unknown option", cl.sort, { 1 }, { reverse = true })
  end)
end)
