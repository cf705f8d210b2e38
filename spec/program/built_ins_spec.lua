local cl = require "clua"
local support = require "spec.support"
local traits = require "clua.traits"

-- Each sets `*x` from 4 to 2 with a function that the source names in a way of its own.
local WAYS = {
  { source = "#define ROOT sqrt" },
  { source = "#define ROOT sq\\\nrt" },
  { source = "", defines = { ROOT = "sqrt" } },
  { source = "", options = "-DROOT=sqrt" },
  { source = '#include "root.h"', headers = { ["root.h"] = "#define ROOT sqrt" } },
  { source = "#define JOIN(a, b, c) a ## b ## c\n#define ROOT JOIN(s, qr, t)" },
  { source = "#define LOG(base) log ## base\n#define ROOT LOG(2)", options = "-Werror" },
  { source = "#define ROOT(x) (x * __TIME__[2] / ':' / sqrt(x))" },
}

describe("a program's built-in functions", function()
  it("are all there, however it names them", function()
    for _, way in ipairs(WAYS) do
      way.source = way.source .. "\nkernel void k(global float *x) { *x = ROOT(*x); }"
      local program, x = cl.program(way), { 4.0 }
      program.k(1, x)
      assert.near(2, x[1], 1e-6, way.source)
    end
  end)

  it("leave errors at the lines of the program", function()
    support.fails(function()
      cl.program "kernel void k(global float *x) {\n  *x = sqrt(x);\n}"
    end, "source:2:", "no matching function")
  end)

  it("are the only ones declared, where the driver's header is slow", function()
    local context <close> = cl.context()
    -- No cache has seen this program, and one from a binary would have no source.
    local text = "kernel void k(global float *x) { *x = tanh(*x); } // "
      .. os.time()
      .. " "
      .. cl.clock()
    local source = context:program(text).source or ""
    assert.equal(traits.of(context).header_is_slow, source:find "tanh%(float16" ~= nil)
    assert.is_nil(source:find "sinh")
  end)
end)
