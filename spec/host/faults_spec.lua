-- Makes one allocation or OpenCL call fail at a time. `./dev stress` tries more of Lua's.
local Host = require "spec.host.support"
local files = require "clua.files"

local WORKLOAD = files.read "spec/host/workload.lua"
local LUA_SAMPLES = os.getenv "CLUA_STRESS" and 3000 or 150

local function work(host, x)
  if not host.state then
    host:start()
  end
  host:push("x", x)
  local text = host:run(WORKLOAD)
  local result = host:read(host:take("result").memory, 4)
  return { text, result, host:read(x, 4) }
end

-- Runs the work with the nth call failing, and again with none. Both outcomes must be sound.
local function try(host, x, source, n, expected)
  Host.c.plan(source, n)
  local succeeded, outcome = pcall(work, host, x)
  local _, failed = Host.c.outcome()
  local subject = ("%s, call %d"):format(failed or source, n)
  if succeeded then
    assert.same(expected, outcome, subject)
  else
    local named = outcome:lower():find "memory" or outcome:find "CL_OUT_OF_RESOURCES"
    assert(failed and named, subject .. ": " .. outcome)
    assert(Host.c.clua_open(host.state, host.queue))
  end
  local recovered, again = pcall(work, host, x)
  assert.same({ true, expected }, { recovered, again }, "after " .. subject)
  return not succeeded
end

local function sweep(source, samples, keeps_state)
  local host <close> = Host.new()
  local x = Host.c.buffer(host.context, ("\0"):rep(16))
  local before, expected, calls, errors = Host.held(), nil, nil, 0
  local function finish(subject)
    host:release_buffers()
    if not keeps_state then
      host:stop()
      assert.same(before, Host.held(before), subject)
    end
  end
  for _ = 1, 3 do -- until the caches are warm
    Host.c.plan(source, 0)
    expected, calls = work(host, x), Host.c.outcome()
    finish "with no failure"
  end
  math.randomseed(calls)
  local stride = (calls + samples - 1) // samples
  for first = 1, calls, stride do
    local n = first + math.random(0, stride - 1)
    errors = errors + (try(host, x, source, n, expected) and 1 or 0)
    finish(("a leak after call %d failed"):format(n))
  end
  host:stop()
  assert.same(before, Host.held(before))
  Host.c.release(x)
  assert(errors > calls / stride / 2, ("%d errors from %d calls"):format(errors, calls))
end

describe("a failure gives a Lua error, no leak and a state that works, in", function()
  it("each OpenCL call", function()
    sweep("opencl", 10000)
  end)

  it("each C allocation", function()
    sweep("c", 10000)
  end)

  it("Lua's allocations, from the opening of a state", function()
    sweep("lua", LUA_SAMPLES)
  end)

  it("Lua's allocations, in a state that has run before", function()
    sweep("lua", LUA_SAMPLES, true)
  end)
end)
