-- Makes one allocation or OpenCL call fail at a time. `./dev stress` tries more of them.
local Host = require "spec.host.support"
local files = require "clua.files"

local STRESS = os.getenv "CLUA_STRESS"
local ALL, SOME = 100000, STRESS and 2000 or 100

local LAUNCHES = files.read "spec/host/workload.lua"
local BUILDS = [[
  local program = cl.program {
    source = { "#include \"a.h\"\nkernel void k(global real *y) { *y = f(); }", "float f(void) { return 3; }" },
    headers = { ["a.h"] = "typedef float real; float f(void);" },
    link = true,
  }
  result = cl.zeros(4, "float")
  program.k(1, result)
  return result[1]
]]
local LIBRARY = [[
  local halve = cl.ufunc(function(value) return value / 2 end)
  result = halve(cl.random(1):uniform(4, "float")):sort():cumsum()
  local y = { 0 }
  cl.run("kernel void k(global int *y) { *y = 3; }", 1, y)
  return ("%s %s %d"):format(result, cl.allclose(result, result), y[1])
]]

local Sweep = {}
Sweep.__index = Sweep

function Sweep:work()
  local host = self.host
  if not self.is_open then
    host:start(self.options)
    self.is_open = true
  end
  if not self.options.without_queue then
    host:push("x", self.x)
  end
  local text, result = host:run(self.script), host:take "result"
  return { text, host:read(result.memory, 4, result.queue), host:read(self.x, 4) }
end

local function names_the_cause(message)
  return message:lower():find "memory"
    or message:find "CL_OUT_OF_RESOURCES"
    or message:find "no OpenCL device" -- a driver that cannot list its devices is passed over
end

-- Runs the work with the nth call failing, and again with none. Both outcomes must be sound.
function Sweep:try(n, expected)
  Host.c.plan(self.source, n)
  local succeeded, outcome = pcall(self.work, self)
  local _, failed = Host.c.outcome()
  local subject = ("%s, call %d"):format(failed or self.source, n)
  if succeeded then
    assert.same(expected, outcome, subject)
  else
    assert(failed and names_the_cause(outcome), subject .. ": " .. outcome)
  end
  assert.same({ true, expected }, { pcall(self.work, self) }, "after " .. subject)
  return not succeeded
end

function Sweep:close_state(subject)
  self.host:release_buffers()
  self.host:stop()
  self.is_open = false
  assert.same(self.held, Host.held(self.held), subject)
end

function Sweep:finish_run(subject)
  if not self.options.keeps_state then
    self:close_state(subject)
  end
end

-- Fails `samples` calls of the source in turn, spread evenly over all that the script makes.
local function sweep(source, samples, script, options)
  local host <close> = Host.new()
  local self = { host = host, source = source, script = script, options = options or {} }
  self.x = Host.c.buffer(host.context, ("\0"):rep(16))
  self.held = Host.held()
  setmetatable(self, Sweep)
  local expected, calls
  for _ = 1, 3 do -- until the caches are warm
    Host.c.plan(source, 0)
    expected, calls = self:work(), Host.c.outcome()
    self:finish_run "with no failure"
  end
  math.randomseed(1)
  local stride, errors = (calls + samples - 1) // samples, 0
  for first = 1, calls, stride do
    local n = first + math.random(0, stride - 1)
    errors = errors + (self:try(n, expected) and 1 or 0)
    self:finish_run(("a leak after call %d failed"):format(n))
  end
  self:close_state "at the end"
  Host.c.release(self.x)
  assert(errors > calls / stride / 2, ("%d errors from %d calls"):format(errors, calls))
end

describe("a failure gives a Lua error, no leak and a state that works", function()
  local is_gpu = require("clua.context").select().type == "gpu" -- whose contexts open slowly
  for _, name in ipairs { "OpenCL call", "C allocation", "Lua allocation" } do
    local source = name:match("%a+"):lower()
    local most = source == "lua" and SOME or ALL

    it("in any " .. name .. " of launches and arrays", function()
      sweep(source, most, LAUNCHES)
    end)

    it("in any " .. name .. " of the compiler, algorithms and cl.run", function()
      sweep(source, STRESS and most or 30, LIBRARY)
    end)

    it("in any " .. name .. " of opening a context and building from source", function()
      local samples = STRESS and math.min(most, 200) or 12
      sweep(source, samples, BUILDS, { without_queue = not is_gpu, cache = "" })
    end)
  end

  it("in any Lua allocation of a state that has run before", function()
    sweep("lua", SOME, LAUNCHES, { keeps_state = true })
  end)
end)
