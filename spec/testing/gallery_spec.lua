local cases = require "spec.testing.gallery.cases"
local cl = require "clua"
local files = require "clua.files"
local support = require "spec.support"
local testing = require "spec.testing.support"

local GALLERY = "spec/testing/gallery/"

-- "file.cl:line" of the first line that has `text`, from the faulty kernel's helper or head on.
local function place_of(name, text)
  for _, file in ipairs { "bounds.cl", "unwritten.cl", "races.cl", "logic.cl" } do
    local source = assert(files.read(GALLERY .. file))
    local head = source:find("void " .. name .. "_bug(", 1, true)
    if head then
      local found = source:find(text, head, true) or source:find(text, 1, true)
      return ("%s:%d"):format(file, select(2, source:sub(1, found):gsub("\n", "")) + 1)
    end
  end
end

local function run_gallery(...)
  local result = testing.outcomes { GALLERY .. "run.lua", ... }
  assert.equal(1, result.status)
  return result.outcomes
end

local function check_report(case, expected, outcomes)
  local report = outcomes[case.name .. "_bug"]
  assert.is_string(report)
  support.contains(report, table.unpack(expected))
  support.contains(report, expected.at and place_of(case.name, expected.at))
end

-- `run` gives the outcomes of all cases, from one process.
local function describe_mode(mode, run)
  local outcomes
  local lacks_oclgrind = mode == "sanitize" and not testing.has_oclgrind
  local function all_outcomes()
    outcomes = outcomes or run()
    return outcomes
  end

  for _, case in ipairs(cases) do
    it("passes " .. case.name, function()
      if lacks_oclgrind then
        return pending "needs Oclgrind"
      end
      assert.equal(true, all_outcomes()[case.name])
    end)

    local expected = case[mode]
    if expected then
      it("reports the faulty twin of " .. case.name, function()
        if lacks_oclgrind then
          return pending "needs Oclgrind"
        elseif expected.cpu_only or expected.is_endless then
          cl.skip_unless "cpu" -- an endless kernel would hold a display's GPU
        end
        if expected.is_endless then
          support.with_limits(1, function(seconds)
            check_report(case, expected, run_gallery("-t", "endless", "--timeout", seconds))
          end)
        else
          check_report(case, expected, all_outcomes())
        end
      end)
    end
  end
end

describe("the gallery of bugs", function()
  it("has 20 or more, and a mode that catches each", function()
    assert.is_true(#cases >= 20)
    for _, case in ipairs(cases) do
      assert.is_table(case.checked or case.sanitize, case.name)
    end
  end)

  describe("in checked mode", function()
    describe_mode("checked", function()
      return run_gallery(
        "-t",
        "fixed,checked",
        "--exclude-tags",
        cl.supports "cpu" and "none" or "cpu"
      )
    end)
  end)

  describe("with --sanitize", function()
    describe_mode("sanitize", function()
      return run_gallery("--sanitize", "-t", "fixed,sanitize")
    end)
  end)
end)
