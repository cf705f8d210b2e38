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

local function describe_mode(mode, run, applies)
  local outcomes
  for _, case in ipairs(cases) do
    local expected = case[mode]
    it(
      ("passes %s%s"):format(case.name, expected and ", and reports its faulty twin" or ""),
      function()
        if mode == "sanitize" and not testing.has_oclgrind then
          pending "Oclgrind is not installed"
        end
        outcomes = outcomes or run()
        assert.equal(true, outcomes[case.name])
        if expected and applies(expected) then
          local report = outcomes[case.name .. "_bug"]
          assert.is_string(report)
          support.contains(report, table.unpack(expected))
          support.contains(report, expected.at and place_of(case.name, expected.at))
        end
      end
    )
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
      local skipped = cl.supports "cpu" and "none" or "cpu"
      local result =
        testing.outcomes { GALLERY .. "run.lua", "-t", "fixed,checked", "--exclude-tags", skipped }
      assert.equal(1, result.status)
      if cl.supports "cpu" then -- an endless kernel would hold a display's GPU
        local endless = testing.outcomes { GALLERY .. "run.lua", "-t", "endless", "--timeout", "3" }
        result.outcomes.count_down_bug = endless.outcomes.count_down_bug
      end
      return result.outcomes
    end, function(expected)
      return cl.supports "cpu" or not (expected.cpu_only or expected.is_endless)
    end)
  end)

  describe("with --sanitize", function()
    describe_mode("sanitize", function()
      local result = testing.outcomes { GALLERY .. "run.lua", "--sanitize", "-t", "fixed,sanitize" }
      assert.equal(1, result.status)
      return result.outcomes
    end, function()
      return true
    end)
  end)
end)
