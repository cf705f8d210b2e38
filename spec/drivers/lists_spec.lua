local cl = require "clua"
local drivers = require "spec.drivers"
local files = require "clua.files"
local support = require "spec.support"
local testing = require "spec.testing.support"

local NO_DRIVER = "no driver is named: use --driver, or set CLUA_SPEC_DRIVER"

describe("the named driver", function()
  it("is the only one that the specs can see", function()
    if not drivers.current then
      return pending(NO_DRIVER)
    end
    for _, device in ipairs(cl.devices()) do
      support.contains(device.platform, drivers.PLATFORMS[drivers.current])
    end
  end)

  -- A spec that is declared on one device is declared on all, so every list can be checked here.
  it("and the others list only specs and bugs that exist", function()
    if not drivers.current then
      return pending(NO_DRIVER)
    end
    local listing = support.succeeds(testing.run { "--list" })
    local is_declared, missing = {}, {}
    for name in listing:gmatch ":%d+: ([^\n]*)" do
      is_declared[name] = true
    end
    for driver in pairs(drivers.PLATFORMS) do
      for name, entry in pairs(drivers.expected_skips(driver)) do
        if not is_declared[name] then
          missing[#missing + 1] = ("%s names no spec: %s"):format(entry.file, name)
        elseif entry.bug and not files.read(drivers.program_of(entry.bug)) then
          missing[#missing + 1] = ("%s names no program: %s"):format(entry.file, entry.bug)
        end
      end
    end
    assert.equal("", table.concat(missing, "\n"))
  end)
end)

describe("the check of skips", function()
  local function outcomes(is_ci)
    local folder <close> = testing.project({
      a = [[
        it("meets a bug", function() error "ran" end)
        it("lacks a feature", function() pending "no feature" end)
        it("no longer skips", function() end)
        it("is not listed", function() pending "no reason" end)
        it("lacks a program", function() pending "needs Oclgrind" end)
        pending "has no body"]],
    }, {
      ["spec/drivers/intel/a.lua"] = [[return {
        { reason = "it miscounts", bug = "count", specs = { "meets a bug" } },
        { reason = "no feature", specs = { "lacks a feature", "no longer skips", "is elsewhere" } },
      }]],
    })
    local result = testing.outcomes {
      "--lpath=" .. support.root .. "/?/init.lua",
      "--helper=" .. support.root .. "/spec/drivers/hook.lua",
      cwd = folder.path,
      env = { CLUA_SPEC_DRIVER = "intel", CI = tostring(is_ci) },
    }
    assert.equal(1, result.status)
    return result.outcomes
  end

  it("skips what is listed, and fails what differs from the list", function()
    local found = outcomes(false)
    assert.matches("^skipped: .*it miscounts %(spec/drivers/bugs/count.c%)", found["meets a bug"])
    assert.matches("^skipped: ", found["lacks a feature"])
    assert.matches("^skipped: ", found["lacks a program"])
    assert.matches("^it ran, but spec/drivers/intel/a.lua lists it", found["no longer skips"])
    assert.matches("^it was skipped %(no reason%)", found["is not listed"])
    assert.matches("^it was skipped", found["has no body"])
  end)

  it("wants every optional program in CI", function()
    assert.matches("^it was skipped %(needs Oclgrind%)", outcomes(true)["lacks a program"])
  end)
end)
