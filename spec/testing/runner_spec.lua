local cl = require "clua"
local support = require "spec.support"
local testing = require "spec.testing.support"

local project, outcomes_of = testing.project, testing.outcomes_of

local function count_distinct(lines)
  local seen, count = {}, 0
  for line in lines:gmatch "[^\n]+" do
    count = count + (seen[line] and 0 or 1)
    seen[line] = true
  end
  return count
end

local function is_crash(message)
  -- Under AddressSanitizer, its handler turns the signal into an exit status.
  return message:find "^crashed %(Segmentation fault%)"
    or support.sanitizer and message:find "exited"
end

local MIXED = [[
describe("group", function()
  it("passes #quick", function() end)
  it("fails", function() assert.equal(1, 2) end)
  it("crashes", crash)
  pending "waits"
  it("ends #quick", function() end)
end)]]

describe("clua test", function()
  describe("isolation", function()
    it("fails only the spec that crashes, hangs or exits, and runs each spec once", function()
      support.with_limits(0.5, function(seconds)
        local result = outcomes_of({
          a = [[
          it("first", function() note "first" end)
          describe("group", function()
            it("crashes", crash)
            it("hangs", hang)
            it("exits", function() os.exit(0) end)
            it("after", function() note "after" end)
          end)]],
          b = 'it("other file", function() note "other" end)',
        }, "--timeout", seconds)
        local outcomes = result.outcomes
        assert.is_truthy(is_crash(outcomes["group crashes"]))
        assert.equal(("timed out after %g s"):format(seconds), outcomes["group hangs"])
        assert.equal("the process exited with status 0", outcomes["group exits"])
        assert.same(
          { 1, 6, "first\nafter\nother\n" },
          { result.status, result.count, result.notes }
        )
      end)
    end)

    it("blames a crash in a hook or a file on the right block", function()
      local result = outcomes_of {
        a = [[
          describe("before", function() before_each(crash) it("one", hang) it("two", hang) end)
          describe("after", function() after_each(crash) it("one", function() end) end)
          describe("setup", function() setup(crash) it("never", hang) end)
          it("last", function() end)]],
        b = "crash()",
        c = "this is not Lua",
        d = 'it("other file", function() end)',
      }
      local outcomes = result.outcomes
      for _, name in ipairs {
        "before one",
        "before two",
        "after one",
        "setup",
        "suite spec/b_spec.lua",
      } do
        assert.is_truthy(is_crash(outcomes[name]), name)
      end
      support.contains(outcomes["spec/c_spec.lua"], "syntax error")
      support.contains(outcomes["after one"], "(in after_each)")
      assert.equal("skipped: not run, because its block failed", outcomes["setup never"])
      assert.same({ true, true }, { outcomes.last, outcomes["other file"] })
      assert.same({ 1, 9 }, { result.status, result.count })
    end)

    it("times each spec by itself", function()
      local slow =
        'for i = 1, 4 do it("slow " .. i, function() require("system").sleep(%g) end) end'
      support.with_limits(0.5, function(seconds)
        assert.equal(
          0,
          outcomes_of({ a = slow:format(0.3 * seconds) }, "--timeout", seconds).status
        )
      end)
    end)

    it("blames an unchecked kernel on the spec that queued it", function()
      cl.skip_unless "cpu"
      local result = outcomes_of {
        a = [[
          it("strays", function()
            cl.checked(false)
            cl.program "kernel void wild(ulong at) { *(volatile global int *)at = 1; }".wild(1, 64)
          end)
          it("next", function() require("system").sleep(0.1) end)]],
      }
      support.contains(result.outcomes.strays, "while running kernel 'wild'")
      assert.is_true(result.outcomes.next)
    end)

    it("blames a kernel that waited for a user event on its own spec", function()
      local result = outcomes_of {
        a = [[
          it("overruns", function()
            local gate, x = cl.user_event(), cl.zeros(1, "int")
            cl.program "kernel void k(global int *x) { x[1] = 1; }".k({ 1, wait = gate }, x)
            gate:complete()
          end)
          it("next", function() end)]],
      }
      support.contains(result.outcomes.overruns, "a_spec.lua:7: kernel 'k'", "past the end")
      assert.is_true(result.outcomes.next)
    end)

    it("stops at Ctrl-C, naming the spec, and leaves no worker", function()
      local folder <close> = project {
        a = [[it("spins", function()
          note(process())
          os.execute("kill -INT " .. io.open("/proc/self/stat"):read("a"):match "%) %a (%d+)")
          hang()
        end)]],
      }
      local result = testing.run { cwd = folder.path }
      assert.equal(130, result.status)
      support.contains(result.err, "interrupted in spec/a_spec.lua spins")
      assert.is_nil(require("clua.core").stat("/proc/" .. folder:read("notes"):match "%d+"))
    end)

    it("has a true exit status", function()
      local many = 'for i = 1, 256 do it("fails " .. i, function() error "no" end) end'
      assert.equal(1, outcomes_of({ a = many }).status)
      assert.equal(0, outcomes_of({ a = 'it("passes", function() end) pending "waits"' }).status)
      assert.equal(1, outcomes_of({}).status)
      local late =
        'it("passes", function() package.preload.x = setmetatable({}, { __gc = crash }) end)'
      assert.equal(1, outcomes_of({ a = late }).status)
    end)
  end)

  describe("-j", function()
    local FOUR = "for i = 1, 4 do it(NAME .. i, function() note(process()) end) end"

    it("keeps each file in one worker, and the report in order", function()
      local folder <close> = project {
        a = 'while not io.open "notes" do require("system").sleep(0.01) end '
          .. FOUR:gsub("NAME", '"a"'),
        b = FOUR:gsub("NAME", '"b"'),
      }
      local output = support.succeeds(testing.run { "-j2", "-o", "TAP", cwd = folder.path })
      assert.equal(
        "a1a2a3a4b1b2b3b4",
        (output:gsub("ok %d+ %- (%w+)\n", "%1"):gsub("1%.%.8\n", ""))
      )
      assert.equal(2, count_distinct(folder:read "notes"))
    end)

    it("shares out the specs of a single file, shuffled or not", function()
      local nested = ('for g = 1, 3 do describe("g" .. g, function() %s end) end'):format(
        FOUR:gsub("NAME", '"a"')
      )
      for _, order in ipairs { "--no-shuffle", "--shuffle" } do
        local result = outcomes_of({ a = nested }, "--jobs", "3", order)
        local names = 0
        for _ in pairs(result.outcomes) do
          names = names + 1
        end
        assert.same(
          { 0, 12, 12, 3 },
          { result.status, result.count, names, count_distinct(result.notes) }
        )
      end
    end)
  end)

  describe("keeps busted's", function()
    it("filters and tags", function()
      assert.same(
        { ["group passes"] = true, ["group ends"] = true },
        outcomes_of({ a = MIXED }, "-t", "quick").outcomes
      )
      assert.same(
        { ["group ends"] = true },
        outcomes_of({ a = MIXED }, "--filter=ends", "-j", "2").outcomes
      )
    end)

    it("TAP, JUnit and other reports, across a crash", function()
      local folder <close> = project { a = MIXED }
      local tap = testing.run({ "-o", "TAP", cwd = folder.path }).out
      support.contains(
        tap,
        "ok 1 - group passes",
        "not ok 2 - group fails",
        "not ok 3 - group crashes"
      )
      support.contains(tap, "ok 4 - group waits # SKIP", "ok 5 - group ends", "1..5")
      testing.run { "-j", "2", "-o", "junit", "-Xoutput", "report.xml", cwd = folder.path }
      local report = assert(require("pl.xml").parse(folder:read "report.xml", false, true))
      assert.same(
        { "5", "1", "1", "1" },
        { report.attr.tests, report.attr.failures, report.attr.errors, report.attr.skip }
      )
      support.contains(
        testing.run({ "-o", "gtest", "-v", cwd = folder.path }).out,
        "2 tests.",
        "1 ERROR"
      )
    end)

    it(".busted, helper and -e, which may open a context", function()
      local folder <close> = project({
        a = 'it("sees them", function() assert.same({ 1, 2, 3 }, { one, two, cl.array { 3 }[1] }) end)',
      }, {
        [".busted"] = 'return { default = { helper = "helper.lua", output = "TAP", lua = "lua5.4" } }',
        ["helper.lua"] = "one = cl.array { 1 }[1]",
      })
      assert.equal(
        "ok 1 - sees them\n1..1\n",
        support.succeeds(testing.run { "-e", "two = 2", cwd = folder.path })
      )
      folder:write("helper.lua", 'error "broken"')
      local result = testing.run { cwd = folder.path }
      assert.equal(1, result.status)
      support.contains(result.out, "helper.lua", "broken")
    end)

    it("--list, --repeat and --no-keep-going", function()
      local folder <close> = project { a = MIXED, b = 'it("noted", function() note "ran" end)' }
      support.contains(
        support.succeeds(testing.run { "--list", cwd = folder.path }),
        "group crashes"
      )
      support.succeeds(testing.run { "--repeat=3", "--filter=noted", cwd = folder.path })
      assert.equal("ran\nran\nran\n", folder:read "notes")
      local result = testing.outcomes { "--no-keep-going", cwd = folder.path }
      assert.same({ 1, 2 }, { result.status, result.count })
    end)
  end)

  it("runs on each device with --devices", function()
    local spec = 'it("runs", function() note(cl.default_context().device.name) end)'
    local folder <close> = project { a = spec }
    local env = { POCL_DEVICES = "basic pthread" }
    local names =
      support.clua({ "-e", "for _, d in ipairs(cl.devices()) do print(d.name) end", env = env }).out
    local result = testing.outcomes { "--devices", "all", cwd = folder.path, env = env }
    assert.equal(names, folder:read "notes")
    assert.is_true(result.outcomes[("[1: %s] runs"):format(names:match "[^\n]+")])
    result = testing.run { "--devices", "1,nowhere", cwd = folder.path }
    assert.equal(1, result.status)
    support.contains(result.err, "no device matches 'nowhere'")
  end)

  it("skips a spec whose device lacks a feature", function()
    local result = outcomes_of {
      a = [[
        it("lacks", function() cl.skip_unless("hardware", "cl_khr_no_such_thing") error "ran" end)
        it("has", function() cl.skip_unless(cl.default_context().device.type) end)
        it("typo", function() cl.skip_unless "doubel" end)
        describe("outside", function() cl.skip_unless "double" end)]],
    }
    assert.matches(
      "^skipped: spec/a_spec.lua:%d+: needs cl_khr_no_such_thing",
      result.outcomes.lacks
    )
    assert.is_true(result.outcomes.has)
    support.contains(result.outcomes.typo, "unknown feature 'doubel'")
    support.contains(result.outcomes.outside, "use cl.supports")
  end)

  it("takes a device's features from its traits", function()
    local env = { CLUA_TRAITS = "has_double=false" }
    local folder <close> = project {
      a = [[
        it("skips", function() cl.skip_unless "double" error "ran" end)
        it("asks", function()
          assert.is_false(cl.supports("double", cl.default_context().device))
          assert.is_false(cl.supports "cl_khr_fp64")
          require("clua.traits").override(cl.default_context(), { has_double = true })
          assert.is_true(cl.supports "double")
        end)]],
    }
    local outcomes = testing.outcomes({ cwd = folder.path, env = env }).outcomes
    assert.matches("^skipped: .*needs double", outcomes.skips)
    assert.equal(true, outcomes.asks)
    assert.not_matches("double", support.succeeds(support.clua { "devices", env = env }))
  end)

  it("ends a change of mode with its block, and obeys --no-check and --in-process", function()
    local specs = {
      a = [[
        require "clua.busted"
        describe("off", function()
          setup(function() cl.checked(false) end)
          it("1", function() note(tostring(cl.checked())) end)
          it("2", function() note(tostring(cl.checked())) end)
        end)
        it("3", function() note(tostring(cl.checked())) end)]],
    }
    assert.equal("false\nfalse\ntrue\n", outcomes_of(specs).notes)
    assert.equal("false\nfalse\ntrue\n", outcomes_of(specs, "--in-process").notes)
    assert.equal("false\nfalse\nfalse\n", outcomes_of(specs, "--no-check").notes)
  end)

  it("explains its options, and refuses bad ones", function()
    support.contains(support.succeeds(testing.run { "--help" }), "--sanitize", "--exclude-tags")
    for message, arguments in pairs {
      ["-j needs a whole number from 1"] = { "-j", "0" },
      ["--timeout needs a number"] = { "--timeout=soon" },
      ["--devices needs a value"] = { "--devices" },
      ["--sanitize takes no value"] = { "--sanitize=yes" },
      ["--in-process cannot go with"] = { "--in-process", "-j2" },
    } do
      local result = testing.run(arguments)
      assert.equal(2, result.status)
      support.contains(result.err, message)
    end
  end)
end)
