local fingerprint = require("clua.program").fingerprint
local support = require "spec.support"

describe("a program's fingerprint", function()
  local SOURCE = '#include "a.h"\n#include "clua/complex.h"\n#define F(x) x\nint f = F(A) + 1;\n'

  it("is the same in every release", function()
    assert.equal(
      "ec931dfa3783ed03ff4fea9825c3031f",
      fingerprint {
        source = SOURCE .. "#include NAME\n",
        headers = { ["a.h"] = "#define A 1", ["b.h"] = 'char *b = "b  c";' },
        defines = { N = 3, NAME = '"b.h"' },
        options = "-cl-mad-enable -DM=2",
        precision = "double",
      }
    )
  end)

  it("ignores comments, layout, line ends, a byte-order mark and the folder", function()
    local clean <close> = support.folder { ["k.cl"] = SOURCE, ["inc/a.h"] = "#define A 1\n" }
    local saved <close> = support.folder {
      ["other name.cl"] = '\xEF\xBB\xBF// f\r\n # /* c */ inc\\\r\nlude <a.h>\r\n\r\n%:include "clua/complex.h"\r'
        .. "#define F( x )x // x\r\nint\r\n\tf=F (A)/**/+1;",
      ["my headers/a.h"] = "/* A */\n#define A \\\n 1",
    }
    assert.equal(
      fingerprint { files = clean.path .. "/k.cl", include = clean.path .. "/inc", options = "-w" },
      fingerprint { dirs = saved.path, options = (' -w  -I "%s/my headers"'):format(saved.path) }
    )
  end)

  it("ignores the layout that neither __LINE__ nor the operator # can see", function()
    local start = "#define S(x) #x\n#define HERE __LINE__\nf(S(a b), HERE);\n"
    assert.equal(
      fingerprint(start .. "#define F(a,b) a+b\nF(1,2);"),
      fingerprint(start .. "\n#define F(a, b) a + b\nF(1, 2);")
    )
  end)

  it("changes with whatever can change the meaning", function()
    local seen, ASKS = {}, '#if __has_include("a.h")\n#endif'
    for index, description in ipairs {
      "#define F(x) x",
      "#define F (x) x",
      "#define F(x)\nx",
      "a + ++b;",
      "a++ + b;",
      "ab;",
      "a b;",
      'f("a b");',
      'f("a  b");',
      'f("a /* */ b");',
      "// \\\nx;",
      "// \nx;",
      "x = __LINE__;",
      "\nx = __LINE__;",
      "#define S(x) #x\nS(a+b);",
      "#define S(x) #x\nS(a + b);",
      "#define S(x) #x\n#define T(x) S(x)\n#define V a+b\nT(V);",
      "#define S(x) #x\n#define T(x) S(x)\n#define V a + b\nT(V);",
      "#define HERE __LINE__\nHERE;",
      "#define HERE __LINE__\n\nHERE;",
      { source = "x;", defines = { A = 1 } },
      { source = "x;", defines = { A = 2 } },
      { source = "x;", options = "-DA=1" },
      { source = "x;", precision = "single" },
      { source = "x;", precision = "double" },
      { source = { "x;", "y;" } },
      { source = { "x;", "y;" }, link = true },
      { source = ASKS },
      { source = ASKS, headers = { ["a.h"] = "" } },
      { source = SOURCE },
      { source = SOURCE, headers = { ["a.h"] = '#include "b.h"', ["b.h"] = "1" } },
      { source = SOURCE, headers = { ["a.h"] = '#include "b.h"', ["b.h"] = "2" } },
      { source = "#include H", options = "-DH=<a.h>", headers = { ["a.h"] = "1" } },
      { source = "#include H", options = "-DH=<a.h>", headers = { ["a.h"] = "2" } },
      { source = "x;", options = "-include a.h", headers = { ["a.h"] = "1" } },
      { source = "x;", options = "-include a.h", headers = { ["a.h"] = "2" } },
    } do
      local value = fingerprint(description)
      assert.is_nil(seen[value], "case " .. index)
      seen[value] = index
    end
  end)

  it("names a missing file, and needs no driver", function()
    support.fails(function()
      fingerprint { files = "absent.cl" }
    end, "cannot read absent.cl")
    local code = 'print(require("clua.program").fingerprint "int x;")'
    local result = support.clua { "-e", code, env = { OCL_ICD_VENDORS = "/absent" } }
    assert.equal(fingerprint "int x;" .. "\n", support.succeeds(result))
  end)
end)
