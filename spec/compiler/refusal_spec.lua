local cl = require "clua"
local limits = require "clua.compiler.limits"
local support = require "spec.support"

local PRELUDE = "local cl, up, t, f = require 'clua', 1, { 1, 2 }; function f(x) return f(x) end "

-- Translates a kernel whose body starts on line 2 of a file. Nothing is built.
local function translate(body)
  local text = PRELUDE .. "return function(a, n, x, m)\n" .. body .. "\nend"
  cl.remember_source("@refused.lua", text)
  local kernel = cl.kernel(assert(load(text, "@refused.lua"))())
  return kernel:source(cl.zeros(2, "uchar"), 1, 0.5, cl.zeros({ 2, 2 }, "float"))
end

describe("the compiler refuses, with file, line and reason,", function()
  for _, case in ipairs {
    { "local y\nif n > 0 then y = 1 end\na[1] = y", 4, "'y' is not set on every path" },
    { "local y = 1\nif n > 0 then y = true end", 3, "'y' is a boolean here, but an integer" },
    { "local y = n > 0 and 1", 2, "may be false or nil" },
    { "up = 2", 2, "cannot change the upvalue 'up'" },
    { "total = 2", 2, "only locals and the elements of arrays" },
    { "a[1] = missing + 1", 2, "cannot be nil" },
    { "a[1] = missing.field", 2, "cannot index nil ('missing')" },
    { "a[1] = x", 2, "round it with math.floor" },
    { "a[1] = 300", 2, "300 does not fit uchar" },
    { "a[0] = 1", 2, "indices count from 1" },
    { "a[1] = a[-1]", 2, "indices count from 1" },
    { "m[1] = 1", 2, "'m' has 2 axes" },
    { "a[{ 1, 1 }] = 1", 2, "too many indices" },
    { "a[1] = t[n]", 2, "make it a cl.array" },
    { "a[1] = n // 0", 2, "division by zero" },
    { "a[1] = n & 0.5", 2, "no integer representation" },
    { "a[1] = (n > 0) + 1", 2, "is a boolean" },
    { "if a < m then end", 2, "cannot compare an array" },
    { "a[1] = #('x' .. n)", 2, "no strings" },
    { "a[1] = a:sum()", 2, "no methods" },
    { "a[1] = cl.sum(a)", 2, "only on the host" },
    { "print(n)", 2, "'print'" },
    { "a[1] = math.random(3)", 2, "cl.random" },
    { "a[1] = f(n)", 1, "no recursion" },
    { "local function g() end", 2, "no closures" },
    { "for _ in ipairs(a) do end", 2, "no iterators" },
    { "for _ = 1, 2, 0 do end", 2, "step is zero" },
    { "for _ = n > 0 and 1 or 0.5, 2 do end", 2, "in integers or in floats" },
    { "local v = { 1, 2 }\nv[1] = 3", 3, "only locals and the elements" },
    { "local v = { 1, 2 } + { 1, 2, 3 }", 2, "a vector of 3" },
    { "local v = { x = 1 }", 2, "has no keys" },
    { "local r = m[1]\nr = m[2]", 2, "cannot be assigned again" },
    { "local s = cl.local_memory(n)", 2, "positive constants" },
    { "local s = cl.local_memory(1 << 40)", 2, "bytes of local memory" },
    { "if n > 0 then local s = cl.local_memory(4) end", 2, "outside any loop or branch" },
    { "cl.atomic_add(a, 1, 1)", 2, "an array of uchar" },
    { "a[cl.global_id(4)] = 1", 2, "1, 2 or 3" },
    { "a[1] = cl.clz(n * n)", 2, "32-bit" },
    { "return 1", 2, "returns nothing" },
  } do
    it(case[1]:gsub("\n", " "), function()
      support.fails(function()
        translate(case[1])
      end, "refusal_spec.lua", ("cannot compile refused.lua:%d: "):format(case[2]), case[3])
    end)
  end

  it("what a ufunc cannot do", function()
    local a = cl.zeros(2)
    for reason, original in pairs {
      ["cannot write to 'a'"] = function(x)
        a[1] = x
      end,
      ["cannot call cl.global_id"] = function(x)
        return x + cl.global_id(1)
      end,
      ["must return one value on every path"] = function(x)
        if x > 0 then
          return x
        end
      end,
      ["cannot return a vector"] = function(x)
        return { x, x }
      end,
      ["takes `...`"] = function(...)
        return ...
      end,
    } do
      support.fails(function()
        cl.ufunc(original)(a)
      end, "refusal_spec.lua", reason)
    end
  end)
end)

describe("the compiler's limit on", function()
  local function holds(limit, make, message)
    translate(make(limit))
    support.fails(function()
      translate(make(limit + 1))
    end, message)
  end

  it("blocks", function()
    holds(limits.BLOCKS, function(depth)
      return ("while n > 0 do "):rep(depth) .. "n = n - 1" .. (" end"):rep(depth)
    end, "blocks nest more than 50 deep")
  end)

  it("expressions, up to which a driver still builds them", function()
    local function sum(terms)
      return "m[1][1] = n" .. (" + n * n"):rep(terms - 2)
    end
    holds(limits.NESTING, sum, "nests more than 250 deep")
    assert.same(1, #cl.program(translate(sum(limits.NESTING))):kernels())
  end)

  it("size", function()
    holds(limits.SIZE // 2, function(count)
      return ("x = x\n"):rep(count)
    end, "more than 20000")
  end)

  it("calls", function()
    local function chain(depth)
      local inner = math.abs
      for _ = 1, depth do
        local next = inner
        function inner(x)
          return next(x) + next(x)
        end
      end
      return cl.kernel(function(a)
        a[1] = inner(a[1])
      end):source(cl.zeros(1))
    end
    chain(limits.CALLS)
    support.fails(function()
      chain(limits.CALLS + 1)
    end, "calls nest more than 32 deep")
  end)
end)
