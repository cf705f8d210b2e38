-- The reports, as their real readers see them.
local json = require "dkjson"
local support = require "spec.support"
local testing = require "spec.testing.support"
local text = require "clua.testing.reports.text"

local in_both_modes = testing.in_both_modes

local AWKWARD = {
  a = [[
    io.write "loading"
    it("a # TODO b", function() error "\1 \255 é <&]\93>\r\nok 9" end)
    it("two\nok 2 \\# SKIP \0\255é\"", function() end)
    it("writes", function()
      io.write "n=7"
      io.stdout:flush()
      os.execute "printf '\\nBail out!\\377'"
    end)
    it("waits", function() pending "not\nnow" end)
    describe("hook", function()
      before_each(function() print "before" end)
      after_each(function() error "after" end)
      it("spec", function() end)
    end)]],
  b = "this is not Lua",
}

local function xpath(folder, query)
  if support.execute({ "xmllint", "--version" }).status ~= 0 then
    pending "needs xmllint"
  end
  local found =
    support.succeeds(support.execute { "xmllint", "--xpath", query, folder.path .. "/report.xml" })
  return (found:gsub("\n$", ""))
end

local function prove(folder, tap)
  local result = support.execute { "prove", "--exec", "cat", folder:write("report.tap", tap) }
  assert.is_nil(result.out:find "Parse errors", result.out)
  return result.out
end

describe("a report", function()
  in_both_modes("in TAP has one true line for each spec", function(mode)
    local folder <close> = testing.project(AWKWARD)
    local result = testing.run { mode, "-o", "TAP", cwd = folder.path }
    assert.equal(1, result.status)
    support.contains(
      prove(folder, result.out),
      "Tests: 6 Failed: 3",
      "Failed tests:  1-2, 6",
      "1 skipped subtest"
    )
    support.contains(
      result.out,
      "syntax error",
      "# loading\n",
      "ok 4 - writes\n# n=7\n# Bail out!\\xFF\n"
    )
  end)

  in_both_modes("in JUnit is XML, and keeps valid UTF-8", function(mode)
    local folder <close> = testing.project(AWKWARD)
    folder:write("report.xml", testing.run({ mode, "-o", "junit", cwd = folder.path }).out)
    assert.equal(
      "6 6 3 3 1",
      xpath(
        folder,
        [[concat(count(//testcase), " ", /*/@tests, " ",
      count(//testcase/error), " ", /*/@errors, " ", //testsuite/@skipped)]]
      )
    )
    support.contains(xpath(folder, "string(//testcase[2]/error)"), "\\x01 \\xFF é <&]]>\r\nok 9")
    assert.equal('two\nok 2 \\# SKIP \\x00\\xFFé"', xpath(folder, "string(//testcase[3]/@name)"))
    assert.equal(
      "n=7\nBail out!\\xFF",
      xpath(folder, "string(//testcase[@name='writes']/system-out)")
    )
    assert.equal("before\n", xpath(folder, "string(//testcase[@name='hook spec']/system-out)"))
    assert.equal("loading", xpath(folder, "string(//testsuite/system-out)"))
  end)

  in_both_modes("in JSON is one document of UTF-8", function(mode)
    local folder <close> = testing.project(AWKWARD)
    local out = testing.run({ mode, "-o", "json", cwd = folder.path }).out
    local report, stop = json.decode(out)
    assert.same({ #out, "loading", 3 }, { stop, report.output, #report.errors })
    assert.equal("n=7\nBail out!\\xFF", report.successes[2].element.output)
    assert.is_truthy(utf8.len(out))
  end)

  it("for a terminal gets to its end", function()
    local folder <close> = testing.project(AWKWARD)
    for _, format in ipairs { "plainTerminal", "utfTerminal", "gtest" } do
      local result = testing.run { "-v", "-o", format, cwd = folder.path }
      assert.same({ 1, "" }, { result.status, result.err })
      support.contains(result.out, "n=7", "syntax error", "after (in after_each)")
    end
  end)

  in_both_modes("has a kernel's printf with its spec", function(mode)
    local folder <close> = testing.project {
      a = [[
        it("prints", function()
          cl.checked(false)
          cl.context():program('kernel void k(int n) { printf("n=%d", n); }').k(1, 7)
        end)
        it("fails", function() error("no", 0) end)]],
    }
    local tap = testing.run({ mode, "-o", "TAP", cwd = folder.path }).out
    support.contains(tap, "ok 1 - prints\n# n=7\nnot ok 2 - fails\n")
  end)

  it("has what a spec wrote before it crashed", function()
    local folder <close> = testing.project {
      a = 'it("crashes", function() io.write "last words" crash() end) it("next", function() end)',
    }
    testing.run { "-o", "junit", "-Xoutput", "report.xml", cwd = folder.path }
    assert.equal("last words", xpath(folder, "string(//testcase[error]/system-out)"))
  end)

  in_both_modes("that cannot be written fails the run", function(mode)
    local folder <close> = testing.project { a = 'it("passes", function() end)' }
    for _, path in ipairs { "missing/report.xml", "/dev/full" } do
      local result = testing.run { mode, "-o", "junit", "-Xoutput", path, cwd = folder.path }
      assert.equal(1, result.status)
      support.contains(result.err, "cannot write the report", path)
    end
    for _, ending in ipairs {
      ">/dev/full",
      "-o TAP >/dev/full",
      "-o junit >/dev/full",
      "-o json >&-",
    } do
      local line = ("%s test %s %s"):format(support.quote(support.command), mode, ending)
      local result = support.execute { "sh", "-c", line, cwd = folder.path }
      assert.equal(1, result.status, ending)
      support.contains(result.err, "cannot write to standard output")
    end
    support.succeeds(testing.run { mode, "-o", "junit", "-Xoutput", "a, b.xml", cwd = folder.path })
    support.contains(folder:read "a, b.xml", 'name="passes"')
  end)

  it("that only goes to standard output refuses the name of a file", function()
    local folder <close> = testing.project { a = 'it("passes", function() end)' }
    for _, format in ipairs { "TAP", "json" } do
      local result = testing.run { "-o", format, "-Xoutput", "report", cwd = folder.path }
      assert.equal(1, result.status)
      support.contains(result.err, "takes no -Xoutput")
    end
  end)

  it("escapes only what is not printable UTF-8", function()
    math.randomseed(8)
    local pieces = {
      "a",
      "\n",
      "é",
      "€",
      "😀",
      "\0",
      "\27",
      "\xC3",
      "\xED\xA0\x80",
      "\xEF\xBF\xBF",
      "\xFF",
    }
    for _ = 1, 200 do
      local given, expected = "", ""
      for _ = 1, math.random(0, 8) do
        local choice = math.random(#pieces)
        local piece = pieces[choice]
        given = given .. piece
        expected = expected
          .. (choice <= 5 and piece or ("\\x%02X"):rep(#piece):format(piece:byte(1, -1)))
      end
      assert.equal(expected, text.printable(given))
    end
  end)
end)
