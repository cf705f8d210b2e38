-- The checks of compiled functions, with checked mode off unless a spec wants its guard zones.
local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"
local fails = support.fails

local function compiled(text, ...)
  return assert(load("local cl, palette = ...\n" .. text))(cl, ...)
end

describe("a kernel from Lua", function()
  core.checked(false)
  local kernel = cl.kernel(load [[
    return function(m, row, column, divisor, value)
      m[1][1] = value // divisor
      m[row][column / 2] = 5
      local at = 1
      while m[2][at] == 0 do at = at + 1 end
    end]]())

  local function run(row, column, divisor, value, message)
    local matrix = cl.zeros({ 2, 3 }, "uchar")
    kernel(1, matrix, row, column, divisor, value)
    support.contains(select(2, pcall(cl.finish)) or "none", message)
    return matrix:totable()
  end

  it("names the line of an index out of range, and stores nothing after it", function()
    local matrix = run(3, 2, 1, 0, "]:3: index 3 is out of range for axis 1 of 'm', of length 2")
    assert.same({ { 0, 0, 0 }, { 0, 0, 0 } }, matrix)
    run(2, 0, 1, 0, "]:3: index 0 is out of range for axis 2")
    run(-1, 2, 1, 0, "]:3: index -1 is out of range")
    assert.same({ { 4, 0, 0 }, { 0, 5, 0 } }, run(2, 4, 2, 8, "none"))
  end)

  it("ends a loop that has left its array", function()
    run(1, 2, 1, 0, "]:5: index 4 is out of range")
  end)

  it("checks a loop whose limits are data, whichever way it counts", function()
    local sum = compiled [=[return cl.kernel(function(out, limits, a)
      local total = 0
      for at = limits[1], limits[2] do total = total + a[at + limits[3]] + a[5 - at] end
      local shift = limits[3]
      for at = limits[2], limits[1], -1 do total = total + a[at - shift] end
      out[1] = total
    end)]=]
    local function total(...)
      local out = cl.zeros(1, "long")
      sum(1, out, cl.array { ... }, cl.array { 1, 10, 100, 1000 })
      return select(2, pcall(out.item, out))
    end
    assert.equal(3333, total(1, 4, 0))
    assert.equal(1100 + 110 + 11, total(2, 3, 1))
    assert.equal(0, total(9, 8, 0))
    support.contains(total(2, 5, -1), "]:4: index 0 is out of range")
    support.contains(total(1, 3, 1), "]:6: index 0 is out of range")
    support.contains(total(2, 4, -1), "]:6: index 5 is out of range")
  end)

  it("raises where Lua would", function()
    run(2, 2, 0, 1, "]:2: integer division by zero")
    run(2, 3, 1, 1, "]:3: an index has no integer representation")
    run(2, 2, 1, 300, "]:2: 300 does not fit uchar")
  end)

  it("checks the parts of vectors, floats for a narrower type, and loops", function()
    local pixels, halves = cl.zeros(1, "uchar2"), cl.zeros(1, "half")
    local store = cl.kernel(function(n, x, step)
      pixels[1], halves[1] = { 1, n }, x
      for _ = math.floor(x), 0, step do
        pixels[1] = { 0, 0 }
      end
    end)
    for message, arguments in pairs {
      ["256 does not fit uchar"] = { 256, 1.0, 1 },
      ["70000.0 does not fit half"] = { 1, 7e4, 1 },
      ["'for' step is zero"] = { 1, 1.0, 0 },
      ["a 'for' has no integer representation"] = { 1, 0 / 0, 1 },
    } do
      store(1, table.unpack(arguments))
      fails(cl.finish, message)
    end
  end)

  it("leaves its loops after a fault, also between barriers", function()
    local search = cl.kernel(function(values)
      local shared, at = cl.local_memory(2, "int"), cl.local_id(1)
      while values[at] == 0 do
        at = at + 1
      end
      shared[cl.local_id(1)] = at
      cl.barrier()
      for far = 1, math.maxinteger do
        values[far] = shared[1]
      end
    end)
    search({ 2, group = 2 }, cl.zeros(3, "int"))
    fails(cl.finish, "index 4 is out of range")
  end)

  it("reads no row of an array without any", function()
    local out = cl.zeros(1)
    cl.kernel(function(m)
      out[1] = m[1][m.shape[2]]
    end)(1, cl.empty { 0, 1 << 29 })
    fails(cl.finish, "index 1 is out of range for axis 1 of 'm', of length 0")
  end)

  it("raises at the launch under --check", function()
    local line =
      "cl.kernel(function(a) a[cl.global_id(1) - 1] = 1 end)(2, cl.zeros(2)) print 'after'"
    local result = support.clua { "--check", "-e", line }
    assert.same({ 1, "" }, { result.status, result.out })
    support.contains(result.err, "(command line):1: index 0 is out of range")
  end)

  it("checks nothing if it is unchecked", function()
    local bytes = cl.zeros(1, "uchar")
    cl.kernel(function(n)
      bytes[1] = n
    end, { unchecked = true })(1, 300)
    assert.same({ 44 }, bytes:totable())
  end)
end)

describe("a ufunc from Lua", function()
  core.checked(false)
  local palette = cl.array { 10, 20, 30 }
  local pick = compiled("return function(i) return palette[i] end", palette)
  local shade = cl.ufunc(pick)
  local MESSAGE = "]:2: index 4 is out of range for axis 1 of 'palette', of length 3"

  it("checks, and still fuses", function()
    assert.equal(
      1,
      support.counts(function()
        assert.same({ 61, 21 }, (shade(cl.array { 3, 1 }) * 2 + 1):totable())
      end).launches
    )
    fails(function()
      return (shade(cl.array { 1, 4 }) * 2 + 1):sum()
    end, MESSAGE)
  end)

  it("raises at cl.finish even if nothing has read its result", function()
    local unread = shade(cl.array { 4 }) * 2 + 1
    fails(cl.finish, MESSAGE)
    assert.equal(1, #unread)
    cl.finish()
  end)

  it("raises at the call in checked mode", function()
    core.checked(true)
    fails(function()
      shade(cl.array { 4 })
    end, MESSAGE)
  end)

  it("checks its folds", function()
    local step =
      cl.ufunc(compiled("return function(a, b) return palette[a + b] // 10 end", palette))
    assert.same({ 1, 2, 3 }, step:accumulate({ 1, 1, 1 }):totable())
    for _, fold in ipairs { step.reduce, step.accumulate } do
      fails(function()
        return fold(step, { 1, 1, 2 }):totable()
      end, MESSAGE)
    end
  end)

  it("stays inside its arrays if it is unchecked", function()
    assert.same({ 10 }, cl.ufunc(pick, { unchecked = true })(cl.array { 1 << 30 }):totable())
  end)
end)

describe("a check that cannot fail is left out", function()
  local function has_checks(body)
    local text = "return function(out, a, m, bytes, n) local i = cl.global_id(1) %s end"
    local kernel = cl.kernel(compiled(text:format(body)))
    local arguments = { cl.zeros(8), cl.zeros(256), cl.zeros { 8, 8 }, cl.zeros(8, "uchar"), 8 }
    return kernel:source(table.unpack(arguments)):find "fault" ~= nil
  end

  for _, body in ipairs {
    "out[i] = a[i] + m[i][n]",
    "for j = #a, 1, -1 do out[i] = out[i] + a[j] end",
    "out[i] = a[bytes[i] + 1] + out[bytes[i] % n + 1]",
    "for y = 1, n do for x = 1, n do out[i] = a[(y - 1) * n + x] end end",
    "for j = 1, n do if j > 1 and j < n then out[j] = out[j - 1] + out[j + 1] end end",
    "for j = 1, n do if j ~= 1 and j + i <= n then out[j - 1] = out[j + i] end end",
    "for j = -5, 20 do out[math.max(1, math.min(j, n))] = out[cl.clip(j, 1, n)] end",
    "while i <= n do out[i] = 1 i = i + cl.global_size(1) end",
    "for j = 1, n do if a[j] > 0 then goto continue end out[j] = 1 ::continue:: end",
    "bytes[i] = (i + n) // n",
  } do
    it("in " .. body, function()
      assert.is_false(has_checks(body))
    end)
  end

  it("but not one that can", function()
    assert.is_true(has_checks "out[i] = out[bytes[i] + 1]")
    assert.is_true(has_checks "for j = 1, n do out[j + 1] = 1 end")
  end)

  it("through the functions that a kernel calls", function()
    local function at(values, index)
      return values[math.min(index + 1, #values)]
    end
    local kernel = cl.kernel(function(out, a)
      out[cl.global_id(1)] = at(a, cl.global_id(1))
    end)
    assert.is_nil(kernel:source(cl.zeros(2), cl.zeros(2)):find "fault")
  end)

  it("with one program for all the sizes that allow it", function()
    local fill = cl.kernel(function(out)
      out[cl.global_id(1)] = 2
    end)
    fill(1, cl.zeros(1))
    local counts = support.counts(function()
      fill(5, cl.zeros(7))
      fill({ 2, offset = 1 }, cl.zeros(3))
    end)
    assert.equal(0, counts.builds + counts.cache_hits)
    fails(function()
      fill({ 2, offset = 2 }, cl.zeros(3))
      cl.finish()
    end, "index 4 is out of range")
  end)
end)

-- Nothing is built here: an index that has no check must be in range for every item in Lua.
describe("the bounds of random kernels hold in the interpreter,", function()
  local function pick(list)
    return list[math.random(#list)]
  end

  local function expression(names, depth)
    if depth == 0 or math.random(4) == 1 then
      return math.random(3) == 1 and tostring(math.random(0, 3)) or pick(names)
    end
    local form = pick {
      "(%s + %s)",
      "(%s + %s)",
      "(%s - %s)",
      "(%s * %s)",
      "(%s // (%s | 1))",
      "(%s %% #a + 1)",
      "(%s // 2)",
      "(%s & %s)",
      "(%s >> 1)",
      "(%s << 1)",
      "math.min(%s, %s)",
      "math.max(%s, %s)",
      "math.abs(%s)",
      "half(%s)",
      "(i < n and %s or %s)",
    }
    return form:format(expression(names, depth - 1), expression(names, depth - 1))
  end

  local function statement(names, depth)
    local function value()
      return expression(names, math.random(0, 2))
    end
    local function condition(subject)
      return ("%s %s %s"):format(subject, pick { "<", "<=", ">", ">=", "==", "~=" }, value())
    end
    if depth == 0 then
      local index = value()
      local guard =
        pick { "true", condition(index), ("%s >= 1 and %s"):format(index, condition(index)) }
      return ("if %s then a[%s] = 1 end"):format(guard, index)
    end
    local name, choice = "v" .. depth, math.random(5)
    local inner = statement(choice <= 3 and { name, name, table.unpack(names) } or names, depth - 1)
    return ({
      ("for %s = %s, %s %% 9, %d do %s end"):format(
        name,
        pick(names),
        value(),
        pick { 1, 2, -1 },
        inner
      ),
      ("local %s = %s if %s then %s = %s end %s"):format(
        name,
        value(),
        condition(name),
        name,
        value(),
        inner
      ),
      ("local %s = i while %s <= n do %s %s = %s + 2 end"):format(name, name, inner, name, name),
      ("if %s then return end %s"):format(condition(pick(names)), inner),
      ("if %s or %s then else %s end"):format(condition "i", condition "n", inner),
    })[choice]
  end

  local function stays_in_range(text, items, length, n)
    local item, is_safe = 0, true
    local a = setmetatable({}, {
      __len = function()
        return length
      end,
      __newindex = function(_, index)
        is_safe = is_safe and index >= 1 and index <= length
      end,
    })
    local interpreted = load(text) {
      global_id = function()
        return item
      end,
    }
    while item < items do
      item = item + 1
      interpreted(a, n)
    end
    return is_safe
  end

  for seed = 1, tonumber(os.getenv "CLUA_SEEDS" or 1) do
    it("seed " .. seed, function()
      math.randomseed(seed)
      local kernels, proofs = require "clua.compiler.kernel", 0
      for _ = 1, 150 do
        local text = ([[local cl = ... local function half(x) return x // 2 end
          return function(a, n) local i = cl.global_id(1) %s end]]):format(
          statement({ "i", "i", "n", "#a" }, math.random(0, 3))
        )
        local definition = core.compiled_definition(cl.kernel(load(text)(cl)))
        for _ = 1, 3 do
          local items, length, n = math.random(6), math.random(12), math.random(-1, 7)
          local compiles, unit = pcall(kernels.translate, definition, items, cl.empty(length), n)
          if not compiles then
            support.contains(unit, "indices count from 1")
          elseif not unit.faults then
            proofs = proofs + 1
            local case = ("%d items, length %d, n = %d:\n%s"):format(items, length, n, text)
            assert(stays_in_range(text, items, length, n), case)
          end
        end
      end
      assert.is_true(proofs > 100)
    end)
  end
end)
