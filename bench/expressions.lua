-- The array workloads, timed beside the peers. A case is { type, rows, columns, workloads }.
local cl = require "clua"
local harness = require "bench.harness"

local expressions = {}

local HEAT_STEPS = 1000

-- Each is Lua source, so that the same text gives the expected value from plain numbers.
local SOURCES = {
  add = "a + b",
  expr = "a * b + c * d - 1",
  math = "exp(-a * a) * sin(b) + sqrt(c)",
  shifted = "a[{{2, -1}}] + a[{{1, -2}}]",
  broadcast = "m + row",
  transposed = "m + turned",
  sum = "a:sum()",
  dist2 = "((a - b) * (a - b)):sum()",
  row_sums = "m:sum(2)",
  column_sums = "m:sum(1)",
  small = "a * b + a - 1",
}

local PERIOD = 251

-- Random values that repeat, so that sums have a known value at any size.
local function inputs(type, rows, columns)
  local size, names, periods = rows * columns, { exp = cl.exp, sin = cl.sin, sqrt = cl.sqrt }, {}
  math.randomseed(1)
  for _, name in ipairs { "a", "b", "c", "d" } do
    local period = cl.tabulate(PERIOD, type, function()
      return (type == "float" or type == "double") and math.random() or math.random(1, 9)
    end)
    local repeated = period:broadcast({ size // PERIOD + 1, PERIOD }):copy()
    names[name], periods[name] = repeated:reshape(-1)[{ { 1, size } }], period:totable()
  end
  names.m, names.row = names.a:reshape { rows, columns }, names.b[{ { 1, columns } }]
  names.turned = names.a:reshape({ columns, rows }):transpose()
  return names, function(name, index)
    return periods[name][(index - 1) % PERIOD + 1]
  end
end

-- The last element of the workload's result.
local function expected(name, at, type, rows, columns)
  local size = rows * columns
  local function total(first, count, step, f)
    local sum = 0
    for k = 0, math.min(count, PERIOD) - 1 do
      sum = sum
        + f(at("a", first + k * step), at("b", first + k * step))
          * ((count - 1 - k) // PERIOD + 1)
    end
    return sum
  end
  local function first(a)
    return a
  end
  local last = {
    a = at("a", size),
    b = at("b", size),
    c = at("c", size),
    d = at("d", size),
    exp = math.exp,
    sin = math.sin,
    sqrt = math.sqrt,
  }
  last.m, last.turned, last.row = last.a, last.a, at("b", columns)
  local special = {
    shifted = last.a + at("a", size - 1),
    sum = total(1, size, 1, first),
    row_sums = total(size - columns + 1, columns, 1, first),
    column_sums = total(columns, rows, columns, first),
    dist2 = total(1, size, 1, function(a, b)
      return (a - b) * (a - b)
    end),
  }
  local value = special[name] or load("return " .. SOURCES[name], name, "t", last)()
  return type == "uchar" and not name:find "sum" and name ~= "dist2" and value % 256 or value
end

local function time_heat(plate)
  local INNER, BEFORE, AFTER = { 2, -2 }, { 1, -3 }, { 3, -1 }
  plate = plate:copy()
  local corner = plate[{ 1, 1 }]
  local seconds = harness.time(function()
    for _ = 1, HEAT_STEPS do
      local centre = plate[{ INNER, INNER }]
      local around = plate[{ BEFORE, INNER }]
        + plate[{ AFTER, INNER }]
        + plate[{ INNER, BEFORE }]
        + plate[{ INNER, AFTER }]
      centre:assign(centre + 0.24 * (around - 4 * centre))
    end
  end)
  local inner = plate[{ { 50, -50 }, { 50, -50 } }]
  assert(
    plate[{ 1, 1 }] == corner and inner:max() - inner:min() < 0.2,
    "the plate did not even out"
  )
  return seconds / HEAT_STEPS
end

local function time_workload(name, names, at, case)
  if name == "heat" then
    return time_heat(names.m)
  end
  local source = (name == "sum" or name == "dist2") and SOURCES[name]
    or ("(%s):eval()"):format(SOURCES[name])
  local result = load("return " .. source, name, "t", names)()
  result = type(result) == "number" and result or result:reshape(-1)[-1]
  assert(cl.allclose(expected(name, at, table.unpack(case)), result, { rtol = 1e-5, atol = 1e-6 }))
  local repeats = math.max(1, math.min(2000, 2000000 // (case[2] * case[3])))
  return harness.time(
    load(("for _ = 1, %d do local _ = %s end"):format(repeats, source), name, "t", names)
  ) / repeats
end

-- Returns, for each case, a list of { name, seconds, peer, peer_seconds } with the fastest peer.
function expressions.measure(cases)
  local words, results = {}, {}
  for number, case in ipairs(cases) do
    words[number] = ("%s:%d:%d:%s"):format(case[1], case[2], case[3], table.concat(case[4], ","))
  end
  local peers = harness.peer("arrays", table.unpack(words))
  for number, case in ipairs(cases) do
    local names, at = inputs(table.unpack(case))
    results[number] = {}
    for position, name in ipairs(case[4]) do
      local row =
        { name = name, seconds = time_workload(name, names, at, case), peer_seconds = math.huge }
      for label, seconds in pairs(peers) do
        local peer = label:match(("^%d %s/(.*)"):format(number, name))
        if peer and seconds < row.peer_seconds then
          row.peer, row.peer_seconds = peer, seconds
        end
      end
      results[number][position] = row
    end
  end
  return results
end

function expressions.geometric_mean(rows)
  local logs = 0
  for _, row in ipairs(rows) do
    logs = logs + math.log(row.peer_seconds / row.seconds)
  end
  return math.exp(logs / #rows)
end

expressions.LARGE = {
  "add",
  "expr",
  "math",
  "shifted",
  "broadcast",
  "transposed",
  "sum",
  "dist2",
  "row_sums",
  "column_sums",
}
expressions.MEAN_TARGET = harness.is_gpu and 2 or 3
expressions.ROW_TARGET = harness.is_gpu and 0.95 or 1

return expressions
