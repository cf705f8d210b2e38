local cases = require "spec.testing.gallery.cases"
local cl = require "clua"
local files = require "clua.files"
local helpers = require "spec.testing.gallery.helpers"
local support = require "spec.support"
local testing = require "spec.testing.support"

-- "file.cl:line" of `text` in the faulty kernel, or else in the nearest helper function above it.
local function place_of(case, text)
  local source = assert(files.read(case.file))
  local head = assert(source:find("kernel void " .. case.name .. "_bug(", 1, true), case.name)
  local twin = assert(source:find("kernel void " .. case.name .. "(", head, true), case.name)
  local found = source:sub(1, twin):find(text, head, true)
    or source:sub(1, head):match(".*()" .. text:gsub("%p", "%%%0"))
  assert(found, ("%s has no %q"):format(case.name, text))
  local _, breaks = source:sub(1, found):gsub("\n", "")
  return ("%s:%d"):format(case.file:match "[^/]*$", breaks + 1)
end

local function run_gallery(...)
  local result = testing.outcomes { "spec/testing/gallery/run.lua", ... }
  assert.equal(1, result.status)
  return result.outcomes
end

local function check_report(case, expected, outcomes)
  local report = outcomes[case.name .. "_bug"]
  assert.is_string(report)
  support.contains(report, table.unpack(expected))
  for _, text in ipairs { expected.at, expected.against } do
    -- The frontier keeps line 13 from matching line 130.
    assert.matches(place_of(case, text):gsub("%p", "%%%0") .. "%f[%D]", report)
  end
end

-- `field` names what a case expects in this mode. `run` runs the gallery in it, with more options,
-- and `choose` gives those that pick the cases which share one process.
local function describe_mode(field, run, choose)
  local outcomes
  local function all_outcomes()
    outcomes = outcomes or run(choose())
    return outcomes
  end

  for _, case in ipairs(cases) do
    local function it_if_supported(name, body)
      it(name .. case.name, function()
        local reason = helpers.reason_to_skip(case)
        if reason then
          return pending(reason)
        end
        body()
      end)
    end

    it_if_supported("passes ", function()
      assert.equal(true, all_outcomes()[case.name])
    end)

    local expected = case[field]
    if expected then
      it_if_supported("reports the faulty twin of ", function()
        if expected.cpu_only or case.is_endless then
          cl.skip_unless "cpu" -- an endless kernel would hold a display's GPU
        end
        if case.is_endless then
          support.with_limits(1, function(seconds)
            check_report(case, expected, run("-t", "endless", "--timeout", seconds))
          end)
        else
          check_report(case, expected, all_outcomes())
        end
      end)
    end
  end
end

describe("the gallery of bugs", function()
  it("has 60 or more, each with a name of its own and a report", function()
    assert.is_true(#cases >= 60)
    local is_taken = {}
    for _, case in ipairs(cases) do
      assert.is_nil(is_taken[case.name], case.name)
      is_taken[case.name] = true
      assert.is_string(case.report[1], case.name)
      for _, text in ipairs { case.report.at, case.report.against } do
        place_of(case, text)
      end
    end
  end)

  describe("in checked mode", function()
    describe_mode("report", run_gallery, function()
      return "--exclude-tags", "endless"
    end)
  end)

  describe("with --no-sanitize", function()
    local function run(...)
      return run_gallery("--no-sanitize", ...)
    end
    describe_mode("guards", run, function()
      return "-t", "fixed,guards", "--exclude-tags", cl.supports "cpu" and "none" or "cpu"
    end)
  end)
end)
