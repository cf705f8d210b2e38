local support = require "spec.support"

local run = support.example

-- An example that chooses its group may ask for more items than the device allows its kernel.
local function run_in_groups(name, skip)
  local result = support.clua { support.root .. "/examples/" .. name .. ".lua", cwd = "/" }
  local items = result.err:match "a group of (%d+) items is over its limit"
  if items then
    skip(("needs groups of %s items"):format(items))
  end
  assert.equal("", result.err)
  return support.succeeds(result)
end

describe("the example in Lua of", function()
  it("the Mandelbrot set has the real axis from -2 to 1/4", function()
    support.contains(run "lua_mandelbrot", "\n" .. ("@"):rep(73) .. "+")
  end)

  it("gravity takes a planet round", function()
    support.contains(run "lua_nbody", "after 2 quarters: x = -1.00", "after 4 quarters: x = 1.00")
  end)

  it("a tiled product handles shapes that are no whole tiles", function()
    local corners = {}
    for _, corner in ipairs { { 1, 1 }, { 1, 30 }, { 20, 1 }, { 20, 30 } } do
      local sum = 0.0
      for k = 1, 50 do
        sum = sum + (corner[1] + k) * (k - corner[2])
      end
      corners[#corners + 1] = sum
    end
    support.contains(run_in_groups("lua_matmul", pending), table.concat(corners, "\t"))
  end)

  it("a histogram counts letters", function()
    assert.equal(
      "a\t5000\nb\t2000\nc\t1000\nd\t1000\nr\t2000\n",
      run_in_groups("lua_histogram", pending)
    )
  end)
end)
