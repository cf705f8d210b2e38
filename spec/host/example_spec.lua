local support = require "spec.support"

local function simulate(script, steps)
  return support.execute { support.build .. "/simulation", script, steps }
end

describe("examples/host", function()
  it("moves the string with its script", function()
    local result = simulate("examples/host/forces.lua", 30)
    local output = support.succeeds(result)
    assert.equal("", result.err)
    local first, last = output:match "  1 |(.-)|.* 30 |(.-)|"
    assert.same({ 64, 64 }, { #first, #last })
    support.contains(first, "####")
    assert.not_equal(first, last)
  end)

  it("reloads the script, and survives every kind of error in it", function()
    -- Each version puts the next in its place: as it loads, or at its first step.
    local folder <close> = support.folder {
      ["script.lua"] = [[
        local path, version = debug.getinfo(1).source:sub(2), 1
        function advance()
          version = version + 1
          assert(os.rename(path .. version, path))
        end
        return function() pcall(advance) return cl.full(64, version == 2 and 0.125 or 0.25, "float") end
      ]],
      ["script.lua2"] = "this is no Lua",
      ["script.lua3"] = "return function() advance() return height + { 1, 2 } end",
      ["script.lua4"] = "advance() error {}",
      ["script.lua5"] = "return function() advance() return 'text' end",
      ["script.lua6"] = "return function() speed:assign(0) height:assign(1) return height end",
    }
    local result = simulate(folder.path .. "/script.lua", 6)
    local rows = {}
    for row in support.succeeds(result):gmatch "|(.-)|\n" do
      rows[#rows + 1] = row
    end
    assert.same({ ("."):rep(64), (":"):rep(64), "", "", "", ("#"):rep(64) }, rows)
    support.contains(
      result.err,
      "script.lua:1: syntax error",
      "script.lua:1: add: shapes {64} and {2} do not broadcast",
      "the script failed",
      "expected a clua.array"
    )
  end)

  it("says how to call it", function()
    local result = simulate("no such file", 1)
    assert.equal(2, result.status)
    support.contains(result.err, "Usage")
  end)
end)
