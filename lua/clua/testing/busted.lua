--- What `require "clua.busted"` does: it adds assertions to luassert, and turns checked mode on.
local check = require "clua.check"
local core = require "clua.core"
local settle = require "clua.testing.settle"
local tally = require "clua.sanitizer.tally"

local busted = {}

--- Under `clua test`, which writes the summary itself.
busted.has_own_runner = false

--- The function behind each assertion, which returns whether it holds and a report, and the number
--- of its arguments. The last of those is a table of options, as the `cl` function `like` declares it.
---@alias clua.Assertion { module: string, name: string, count: integer, like: string }

---@type table<string, clua.Assertion>
local ASSERTIONS = {
  all_close = { module = "compare", name = "allclose", count = 3, like = "allclose" },
  all_equal = { module = "compare", name = "all_equal", count = 3, like = "allclose" },
  agree = { module = "differential", name = "agree", count = 3, like = "agree" },
  for_all = { module = "property", name = "for_all", count = 2, like = "for_all" },
  matches_snapshot = { module = "snapshot", name = "matches", count = 3, like = "allclose" },
}

--- A string in place of the options, or after them, is the user's own message, as in luassert.
--- The function also learns whether the assertion is negated.
---@param name string
---@param entry clua.Assertion
---@return function
local function assertion(name, entry)
  local count, check_declared = entry.count, core.guard(function() end, "cl", entry.like, 0)
  return function(state, given)
    local last, message = given.n, nil
    while last > 0 and given[last] == nil do
      last = last - 1
    end
    if last >= count and type(given[last]) == "string" then
      last, message = last - 1, given[last]
    end
    if last > count then
      check.fail("%s takes at most %d arguments and a message, got %d", name, count, given.n)
    end
    local arguments = table.move(given, 1, last, 1, {})
    check_declared(table.unpack(arguments, 1, count))
    arguments[count + 1] = not state.mod
    local test = require("clua.testing." .. entry.module)[entry.name]
    local holds, report = test(table.unpack(arguments, 1, count + 1))
    report = holds and "expected a difference, but " .. report or report
    state.failure_message = message and message .. "\n" .. report or report
    return holds
  end
end

--- busted keeps only the last `finally` of a spec. This gives it one that runs them all, latest
--- first, and then waits for the spec's kernels.
---@param events table busted's public module
---@param spec table
local function gather_finally(events, spec)
  local callbacks = {}
  spec.env.finally(function()
    local problems = {}
    while #callbacks > 0 do
      local passed, problem = pcall(table.remove(callbacks))
      if not passed then
        problems[#problems + 1] = problem or "an error without a message"
      end
    end
    problems[#problems + 1] = settle.faults()
    if #problems == 1 then
      error(problems[1], 0)
    end
    for index, problem in ipairs(problems) do
      problems[index] = tostring(problem)
    end
    if #problems > 1 then
      events.fail(table.concat(problems, "\n"), 0)
    end
  end)
  spec.env.finally = core.trampoline(function(callback)
    if not callback then
      check.fail("finally needs a function, got %s", core.describe(callback))
    end
    table.insert(callbacks, callback)
  end)
end

---@param events table busted's public module
local function follow_specs(events)
  local features = require "clua.testing.features"
  local function before_others(path, action)
    events.subscribe(path, function(element)
      action(element)
      return nil, true
    end, { priority = 1 })
  end
  before_others({ "test", "start" }, function(element)
    features.current_spec = element
    if element.descriptor == "it" then
      gather_finally(events, element)
    end
  end)
  before_others({ "test", "end" }, function()
    features.current_spec = nil
  end)
  for _, block in ipairs { "file", "suite" } do
    before_others({ block, "end" }, function(element)
      local faults = settle.faults(true)
      if faults then
        events.publish({ "error", block }, element, nil, faults, {})
      end
    end)
  end
  events.subscribe({ "exit" }, function()
    io.stderr:write(tally.summary(busted.has_own_runner and {} or tally.take()))
    return nil, true
  end)
end

local is_installed = false

--- busted loads a module again for each spec file, which must not undo the user's choice of mode.
function busted.install()
  local luassert = require "luassert"
  for name, entry in pairs(ASSERTIONS) do
    luassert:register("assertion", name, assertion(name, entry))
  end
  require "clua.testing.tail_calls"(luassert)
  if is_installed then
    return
  end
  is_installed = true
  tally.start()
  local events = package.loaded.busted
  if type(events) == "table" and events.subscribe then
    follow_specs(events)
  end
end

return busted
