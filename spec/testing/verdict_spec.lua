-- Ways in which a run could pass over a failing spec.
local support = require "spec.support"
local testing = require "spec.testing.support"

local outcomes_of, in_both_modes = testing.outcomes_of, testing.in_both_modes

local PASSES = 'it("passes", function() note "ran" end)'

local function sorted_lines(text)
  local lines = {}
  for line in text:gmatch "[^\n]+" do
    lines[#lines + 1] = line
  end
  table.sort(lines)
  return table.concat(lines, " ")
end

-- Whether this is the first, second, ... process to load the file.
local LOAD_NUMBER = [[
  local load_number = 1
  while not os.execute("mkdir load" .. load_number .. " 2>/dev/null") do load_number = load_number + 1 end
]]

describe("a file that is loaded more than once", function()
  -- `things` has the tables a to f as keys, which each load visits in another order.
  local THINGS = LOAD_NUMBER
    .. [[
    local list, things = {}, {}
    for i = 1, 6 do list[i] = { name = string.char(97 + (i + load_number) % 6) } things[ list[i] ] = true end
    setmetatable(things, { __pairs = function()
      local i = 0
      return function() i = i + 1 return list[i] end
    end })
    local function body(thing) return function() note(thing.name) assert(thing.name ~= "c") end end
    local count = 0
  ]]

  for kind, loop in pairs {
    ["distinct names"] = "for _, t in ipairs(list) do it(t.name, body(t)) end",
    ["one name"] = 'for _, t in ipairs(list) do it("same", body(t)) end',
    ["addresses as names"] = "for _, t in ipairs(list) do it(tostring(t), body(t)) end",
    ["blocks of one name"] = 'for _, t in ipairs(list) do describe("same", function() it(t.name, body(t)) end) end',
    ["counted names"] = 'for t in pairs(things) do count = count + 1 it("case " .. count, body(t)) end',
    ["counted names, by next"] = 'next(things) for i, t in ipairs(list) do it("case " .. i, body(t)) end',
    ["Penlight keys"] = 'for i, t in ipairs(require("pl.tablex").keys(things)) do it("case " .. i, body(t)) end',
  } do
    it("runs each spec once, in any order of " .. kind, function()
      local result = outcomes_of({ a = THINGS .. loop }, "-j3")
      assert.same(
        { 1, 6, "a b c d e f" },
        { result.status, result.count, sorted_lines(result.notes) }
      )
    end)
  end

  it("fails if the loads declare different specs", function()
    for _, declarations in ipairs {
      'it("load " .. load_number, function() end)',
      'it("a", function() end) for _ = 1, load_number do it("b", function() end) end',
      'describe("load " .. load_number, function() it("a", function() end) end)',
    } do
      local result = outcomes_of({ a = LOAD_NUMBER .. declarations }, "-j2")
      assert.equal(1, result.status)
      support.contains(result.err, "spec/a_spec.lua:7", "the workers disagree")
    end
  end)

  it("stops loading a file whose crashing spec has a new name each time", function()
    local result = outcomes_of { a = LOAD_NUMBER .. 'it("load " .. load_number, crash)' }
    support.contains(result.err, "the workers disagree")
  end)

  it("claims nothing about the twins of a spec that crashed", function()
    local result = outcomes_of {
      a = [[for i = 1, 4 do it("same", function() note(i) if i == 2 then crash() end end) end
        it("last", function() note "last" end)]],
    }
    assert.same({ 1, 5, "1\n2\nlast\n" }, { result.status, result.count, result.notes })
    support.contains(result.out, "it cannot be told from")
  end)
end)

describe("a run", function()
  in_both_modes("fails if it finds no spec", function(mode)
    for _, case in ipairs {
      { { ["spec/a_spec.LUA"] = PASSES }, "a_spec.LUA was not run" },
      {
        { ["spec/a_spec.LUA"] = "", ["spec/b_spec.lua"] = 'it("b", function() end)' },
        "a_spec.LUA was not run",
      },
      { { ["spec/a_spec.lua"] = "" }, "no spec was found" },
      { { ["spec/a_spec.lua"] = "" }, "no spec was found", "--list" },
      { { ["spec/a_spec.lua"] = "error 'broken'" }, "broken", "--list" },
      { { ["spec/a_spec.lua"] = PASSES }, "no spec was found", "--filter=nope" },
      { { ["spec/a_spec.lua"] = PASSES }, "no spec was found", "--tags=nope" },
      { { ["spec/a_spec.lua"] = PASSES }, "--repeat needs", "--repeat=0" },
    } do
      local folder <close> = support.folder(case[1])
      local result = testing.run { mode, case[3], cwd = folder.path }
      assert.equal(1, result.status, case[2])
      support.contains(result.out .. result.err, case[2])
    end
  end)

  in_both_modes("fails the block that calls os.exit, and goes on", function(mode)
    local result = outcomes_of({
      a = [[
        it("spec", function() os.exit(0) end)
        it("caught", function() pcall(os.exit, true, true) end)
        it("finally", function() finally(os.exit) end)
        describe("hook", function() before_each(function() os.exit(3) end) it("spec", hang) end)
        describe("body", function() os.exit() end)
        it("last", function() end)]],
    }, mode)
    for _, name in ipairs { "spec", "caught", "finally", "hook spec", "body" } do
      assert.matches("exit.* with status %d", result.outcomes[name])
    end
    assert.same({ 1, 6, true }, { result.status, result.count, result.outcomes.last })
  end)

  in_both_modes("fails if a helper exits, or swallows or publishes an error", function(mode)
    for helper, body in pairs {
      ["os.exit(0)"] = "",
      ['require("busted").subscribe({ "error", "it" }, function() end)'] = "error()",
      ['require("busted").teardown(function() require("busted").publish({ "error" }, {}, nil, "no", {}) end)'] = "",
    } do
      local folder <close> = testing.project(
        { a = ('it("a", function() %s end)'):format(body) },
        { ["h.lua"] = helper }
      )
      assert.equal(1, testing.run({ mode, "--helper=h.lua", cwd = folder.path }).status, helper)
    end
  end)

  in_both_modes("gives each spec one result, whatever fails around it", function(mode)
    local result = outcomes_of({
      a = [[
        it("finally", function()
          finally(function() note "first" assert.equal(1, 2) end)
          finally(function() note "second" end)
        end)
        it("both", function() finally(function() error "later" end) error "sooner" end)
        it("table", function() error { code = 5 } end)
        it("nil", function() error() end)
        it("unprintable", function() error(setmetatable({}, { __tostring = error })) end)
        it("yields", coroutine.yield)
        it "no body"
        it "curried" (function() end)
        describe("typo", function() it("spec", no_such_function) end)
        describe("after", function() after_each(error) it("spec", function() end) end)
        describe("lazy", function() lazy_setup(error) it("spec", hang) end)
        insulate("strict", function() setup(error) it("spec", hang) end)
        expose("down", function() teardown(error) it("spec", function() end) end)]],
    }, mode)
    local outcomes = result.outcomes
    assert.same({ 1, 16, "second\nfirst\n" }, { result.status, result.count, result.notes })
    support.contains(outcomes.finally, "a_spec.lua:6: Expected objects to be equal")
    support.contains(outcomes.both, "sooner", "later")
    support.contains(outcomes.typo, 'it "spec" needs a function, got nil')
    support.contains(outcomes["after spec"], "(in after_each)")
    for _, name in ipairs { "table", "nil", "unprintable", "yields", "down strict_teardown" } do
      assert.is_string(outcomes[name] or outcomes[name:gsub("strict_", "")], name)
    end
    for _, name in ipairs { "no body", "lazy spec", "strict spec" } do
      assert.matches("^skipped", outcomes[name])
    end
    assert.same({ true, true }, { outcomes.curried, outcomes["down spec"] })
  end)

  in_both_modes("fails if any repetition does", function(mode)
    local folder <close> =
      testing.project { a = 'it("once", function() assert(not os.execute "mkdir made 2>&-") end)' }
    local result = testing.run { mode, "--repeat=2", "--shuffle", "-o", "TAP", cwd = folder.path }
    assert.equal(1, result.status)
    support.contains(result.out, "not ok 1 - once", "\nok 2 - once\n1..2\n")
  end)

  it("runs a file once if two roots reach it", function()
    assert.equal("ran\n", outcomes_of({ a = PASSES }, "spec", "./spec/a_spec.lua").notes)
  end)

  it("names only the user's line for a fault that the end of a spec raises", function()
    local outcomes = outcomes_of({
      a = [[it("stores", function() cl.checked(false) cl.zeros(1, "uchar"):assign(cl.array { 300 }) end)]],
    }).outcomes
    assert.equal("spec/a_spec.lua:5: 300 does not fit uchar", outcomes.stores)
  end)

  in_both_modes("names the user's line after a tail call", function(mode)
    local outcomes = outcomes_of({
      a = [[
        local function same(a, b) return assert.all_equal(a, b) end
        local function plain(value) return assert(value, "plain") end
        local function unseen() return require("clua.check").fail "unseen" end
        it("helper", function() same(1, 2) end)
        it("body", function() return assert.is_true(false) end)
        it("misuse", function() return assert.for_all(3) end)
        it("plain", function() plain(false) end)
        it("unseen", function()
          unseen()
        end)]],
    }, mode).outcomes
    for name, line in pairs { helper = 5, plain = 6, body = 9, misuse = 10, unseen = 12 } do
      assert.matches("^spec/a_spec.lua:" .. line .. ": [^:]*", outcomes[name])
      assert.equal(1, select(2, outcomes[name]:gsub("%.lua:", "")), outcomes[name])
    end
  end)
end)

describe("a launch that overruns behind a user event", function()
  local LAUNCH = [[
    local cl = require "clua"
    local function launch()
      local context = cl.context()
      local gate, queue = context:user_event(), context:queue {}
      local program = context:program "kernel void k(global int *x) { x[1] = 1; }"
      program.k({ 1, wait = gate, queue = queue }, context:zeros(1, "int"))
      return gate, context, queue
    end
  ]]
  local ENDINGS = {
    context = "local gate, context = launch() gate:complete() context:close()",
    early = "local gate, context = launch() context:close()",
    queue = "local gate, _, queue = launch() gate:complete() queue:close()",
    collected = "launch():complete() collectgarbage() collectgarbage()",
    dropped = "launch()",
  }
  local SPECS = LAUNCH .. 'require "clua.busted"\n'
  for name, ending in pairs(ENDINGS) do
    SPECS = SPECS .. ('it("%s", function() %s end)\n'):format(name, ending)
  end
  SPECS = SPECS
    .. [[
    it("finally", function() finally(function() launch():complete() end) end)
    it("skipped", function() launch():complete() pending "too late" end)
    it("never set", function() _G.kept = launch() end)]]

  in_both_modes("fails its spec, however that ends", function(mode)
    local outcomes = outcomes_of({ a = SPECS }, mode).outcomes
    assert.is_true(outcomes["never set"])
    outcomes["never set"] = nil
    local count = 0
    for _, outcome in pairs(outcomes) do
      support.contains(outcome, "a_spec.lua:10: kernel 'k'", "past the end")
      count = count + 1
    end
    assert.equal(8, count) -- with the file, for the event that was never set
  end)

  it("fails a script", function()
    for _, ending in ipairs { ENDINGS.context, "kept = launch()", "launch():complete() os.exit(0)" } do
      local result = support.clua { "-e", LAUNCH .. "cl.checked(true) " .. ending }
      assert.equal(1, result.status)
      support.contains(result.err, ":6: kernel 'k'", "past the end")
    end
  end)

  local function stock_lua(folder, ...)
    local env = { LUA_CPATH_5_4 = support.build .. "/?.so;;", LD_PRELOAD = support.sanitizer }
    return support.execute { "lua5.4", cwd = folder.path, env = env, ... }
  end

  it("fails under plain busted, where every finally runs too", function()
    local folder <close> = support.folder {
      ["spec/a_spec.lua"] = SPECS .. '\nit("two", function() finally(error) finally(os.time) end)',
      ["run.lua"] = 'require "busted.runner" { standalone = false }',
    }
    local result = stock_lua(folder, "run.lua")
    assert.equal(1, result.status)
    support.contains(result.out, "1 success / 0 failures / 9 errors")
  end)

  it("is a warning when another interpreter closes", function()
    local folder <close> =
      support.folder { ["a.lua"] = LAUNCH .. "cl.checked(true) " .. ENDINGS.context }
    support.contains(stock_lua(folder, "-W", "a.lua").err, "a.lua:6: kernel 'k'", "past the end")
  end)
end)

describe("an error at the wait for any open context", function()
  local FAULTY = [[
    local methods = require("clua.core").methods.context
    local finish, faulty = methods.finish, nil
    function methods.finish(context)
      finish(context)
      if faulty and context == faulty.context then faulty = nil error("deferred", 0) end
    end
    local function queue_fault() cl.default_context() faulty = cl.context():zeros(1) collectgarbage() end
  ]]

  it("fails the spec", function()
    local outcomes =
      outcomes_of({ a = FAULTY .. 'it("a", queue_fault) it("b", function() end)' }).outcomes
    support.contains(outcomes.a, "deferred")
    assert.is_true(outcomes.b)
  end)

  it("fails the script", function()
    local result = support.clua { "-e", FAULTY .. "queue_fault()" }
    assert.same({ 1, "clua: deferred\n" }, { result.status, result.err })
  end)
end)

describe("another version of busted", function()
  -- Each stand-in has the one difference that the version's source shows.
  local function with_module(name, source, ...)
    local folder <close> = testing.project({ a = PASSES }, {
      ["busted/modules/" .. name .. ".lua"] = source,
      ["h.lua"] = "",
    })
    return testing.run { cwd = folder.path, env = { LUA_PATH_5_4 = "./?.lua;;" }, ... }
  end

  it("may return its help as a result, like 2.3", function()
    local parser = [[return function() return { set_name = function() end, parse = function()
      return { help = true, helpText = "Usage: x\n\nOPTIONS: \n  --newer  a newer option\n" }
    end } end]]
    support.contains(
      support.succeeds(with_module("cli", parser, "--help")),
      "--sanitize",
      "--newer"
    )
  end)

  it("may return nothing from loading a helper, like 2.0", function()
    local loader = "return function() return function(busted) %s end end"
    support.succeeds(with_module("helper_loader", loader:format "", "--helper=h.lua"))
    local failing =
      'busted.publish({ "error", "helper" }, { descriptor = "helper", name = "h" }, nil, "broken", {})'
    local result = with_module("helper_loader", loader:format(failing), "--helper=h.lua")
    assert.equal(1, result.status)
    support.contains(result.out, "broken")
  end)
end)
