local cl = require "clua"
local support = require "spec.support"

local run = support.example

describe("the example", function()
  it("sum adds 50,000 floats", function()
    assert.near(1250025000, tonumber(run("sum"):match "= (%d+)"), 1000)
  end)

  it("linked builds a folder", function()
    support.contains(run "linked", "area 1.732", "area 9.000", "area 2.598")
  end)

  it("heapsort puts NaN last in each precision of the device", function()
    local sorted = "[10] {-1.0, 0.0, 1.0, 2.0, 8.0, 8.0, 74.0, 680.0, nan, nan}\n"
    local doubles = cl.supports "double" and "double" .. sorted or ""
    assert.equal("float" .. sorted .. doubles, run "heapsort")
  end)

  it("complex uses the shipped header", function()
    support.contains(
      run "complex",
      "= -118+525i",
      "= 152-601i",
      "= 19099+14701i",
      "= -0.070673-0.013249i"
    )
  end)

  describe("mandelbrot", function()
    local output
    lazy_setup(function()
      output = run "mandelbrot"
    end)

    it("draws the set", function()
      support.contains(output, ("@"):rep(20))
    end)

    it("gives its time", function()
      assert.is_true(tonumber(output:match "1024 x 512 at depth 1024: (%S+) ms") > 0)
    end)
  end)

  it("heat follows the half-space solution, and builds nothing in its loop", function()
    local output = run "heat"
    support.contains(output, "0 kernels built after the first step")
    assert.near(46.5, tonumber(output:match "row 17 +(%S+)"), 0.5) -- 100 erfc(16 / sqrt(960))
  end)
end)
