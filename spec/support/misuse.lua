-- Calls every public function and method with arguments that are wrong, closed or huge. Any error is
-- fine. It runs in a process of its own, and prints each name first, so a crash shows where it was.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"
local signatures = require "clua.signatures"

local seed, calls = tonumber(arg[1]), tonumber(arg[2])
local home = cl.init { memory_limit = 64 << 20 }
local other = cl.context { memory_limit = 1 << 20 }
local program = cl.program "typedef struct { int a; } S; kernel void k(global int *x, int n) {}"

local MAKERS = {
  array = function()
    return cl.zeros({ 2, 3 }, "int")
  end,
  buffer = function()
    return cl.buffer "12345678"
  end,
  context = function()
    return cl.context { memory_limit = 1 << 20 }
  end,
  device = function()
    return home.device
  end,
  event = function()
    return home.queue:marker()
  end,
  image = function()
    return cl.image(cl.zeros { 2, 2, 4 })
  end,
  kernel = function()
    return program.k
  end,
  queue = cl.queue,
  random = function()
    return cl.random(1)
  end,
  sampler = cl.sampler,
  struct = function()
    return program:struct "S"
  end,
  ufunc = function()
    return core.ufunc("add", 2, core.definition_of(cl.add))
  end,
}

local endless = {}
endless[1] = endless
local HUGE = { 1 << 49, 1 << 62, math.maxinteger, math.mininteger, 1e300, math.huge, 0 / 0 }

local function odd_values()
  local values = {
    0,
    1,
    2,
    -1,
    0.5,
    true,
    false,
    "",
    "x",
    "float",
    "int3",
    "cdouble",
    "a\0b",
    ("x"):rep(5000),
    print,
    io.stdin,
    {},
    { {} },
    { 1 },
    { 2, 3 },
    { 0, 0 },
    { -1, -1 },
    { 1, "x" },
    { { 1, 2 }, { 3 } },
    { out = 1 },
    { axis = 9 },
    endless,
    { 1 << 40, 1 << 40 },
    { 1 << 24, 1 << 24 },
    cl.zeros { 0, 3 },
    cl.zeros({}, "int"),
    cl.zeros(3, "int3"),
    other:zeros(2),
    program,
    cl.zeros({ 2, 3 }, "int"),
    cl.zeros({ 2, 3 }, "int"):transpose(),
    cl.zeros(2, program:struct "S"),
    cl.local_memory(1),
  }
  for _, huge in ipairs(HUGE) do
    table.move({ huge, { huge }, { { huge, -huge, huge } } }, 1, 3, #values + 1, values)
  end
  for _, kind in ipairs(check.sorted_keys(MAKERS)) do
    local closed = kind ~= "device" and MAKERS[kind]() or nil
    pcall(function()
      closed:close()
    end)
    values[#values + 1] = closed
    values[#values + 1] = MAKERS[kind]()
  end
  return values
end

local values, made = odd_values(), 0

-- More arguments than this would be refused before they reach the function.
local function most_arguments(entry, has_self)
  if not entry or entry.variadic then
    return 4
  end
  return #entry + (has_self and 1 or 0)
end

local function abuse(name, f, entry, make_self)
  print(name)
  io.stdout:flush()
  local self = make_self and make_self()
  for call = 1, (name:find "program$" or name:find "run$") and calls // 5 or calls do -- builds are slow
    local arguments, count = {}, math.random(0, most_arguments(entry, self))
    for position = 1, count do
      arguments[position] = values[math.random(#values + 3)]
    end
    arguments[1] = call % 8 > 0 and self or arguments[1]
    pcall(f, table.unpack(arguments, 1, self and math.max(count, 1) or count))
    made = made + 1
  end
  cl.eager(false) -- it would build a kernel for every call
end

math.randomseed(seed)
for _, name in ipairs(check.sorted_keys(cl)) do
  if name ~= "init" and (type(cl[name]) == "function" or core.class_of(cl[name])) then
    abuse("cl." .. name, cl[name], signatures.cl[name])
  end
end
for _, kind in ipairs(check.sorted_keys(MAKERS)) do
  local sample = MAKERS[kind]()
  local metatable = getmetatable(sample)
  for _, members in ipairs { core.methods[kind] or metatable.__index, metatable } do
    for _, name in ipairs(check.sorted_keys(members)) do
      local ends_objects = name == "close" or name == "__close" or name == "__gc"
      if type(members[name]) == "function" and not ends_objects then
        abuse(kind .. ":" .. name, members[name], signatures[kind][name], MAKERS[kind])
      end
    end
  end
end
print(("survived %d calls"):format(made))
