local cl = require "clua"
local support = require "spec.support"
local fails = support.fails

local function result_of(description, type)
  local out = cl.zeros(1, type or "int")
  cl.program(description).get(1, out)
  return out[1]
end

local GET = "kernel void get(global int *out) { out[0] = VALUE; }\n"

describe("a program", function()
  it("lists its kernels, and names them when one is missing", function()
    local program = cl.program "kernel void b() {} kernel void close() {} kernel void a() {}"
    assert.same({ "a", "b", "close" }, program:kernels())
    assert.equal("close", program:kernel("close").name)
    fails(function()
      return program.c
    end, "no kernel 'c'", "a, b, close", "build_spec.lua:")
  end)

  it("finds a kernel that has the name of a built-in function", function()
    local built, program = pcall(cl.program, "kernel void step(global int *x) { *x = 1; }")
    if not built then
      return pending "this compiler refuses such a name"
    end
    assert.same({ "step" }, program:kernels())
    assert.equal("step(global int* x)", program.step.signature)
  end)

  it("gives a new kernel for a closed one, and leaves its kernels working when closed", function()
    local program = cl.program "kernel void a() {}"
    program.a:close()
    local kernel = program.a
    program:close()
    program:close()
    assert.equal("complete", kernel:enqueue(1):wait().status)
    fails(function()
      return program.a
    end, "the program is closed")
  end)

  it("reports an error at the user's file and line", function()
    local folder <close> = support.folder {
      ["first.cl"] = "int one(void) {\n  return 1;\n}",
      ["second.cl"] = "kernel void k(global int *x) {\n  x[0] = one();\n  x[1] = tow;\n}\n",
      ["bad.h"] = "\nint broken = ;\n",
    }
    for _, link in ipairs { false, true } do
      fails(function()
        cl.program { dirs = { folder.path }, link = link, defines = { A = 1 } }
      end, "second.cl:3", "tow", "_PROGRAM_FAILURE", "build_spec.lua:")
    end
    fails(function()
      cl.program { source = '#include "bad.h"', include = { folder.path } }
    end, "bad.h:2")
  end)

  it("only misses a header that the preprocessor reaches", function()
    assert.equal(
      1,
      result_of(
        '#if 0\n#include "absent.h"\n#endif\n// #include "absent.h"\n#define VALUE 1\n' .. GET
      )
    )
    fails(function()
      cl.program '\n#include "absent.h"'
    end, "source:2", "cannot find the header absent.h")
  end)

  it("finds headers beside a file whose folder has a space, and prints nothing", function()
    local folder <close> = support.folder {
      ["my kernels/k.cl"] = '#include "sibling.h"\n#include "sub dir/../sibling.h"\n' .. GET,
      ["my kernels/sibling.h"] = '#pragma once\n#include "sub dir/deep.h"\nenum { VALUE = DEEP };',
      ["my kernels/sub dir/deep.h"] = '#ifndef DEEP\n#define DEEP 42\n#include "../sibling.h"\n#endif',
    }
    local code = ("local out = { 0 } cl.run(%q, 1, out) print(out[1])"):format(
      folder.path .. "/my kernels/k.cl"
    )
    assert.same({ status = 0, out = "42\n", err = "" }, support.clua { "-e", code, cwd = "/" })
  end)

  it("takes named headers, -I, and a header named by a macro", function()
    local folder <close> = support.folder { ["a b/value.h"] = "#define VALUE 6" }
    assert.equal(
      5,
      result_of {
        source = "#include <lib/value.h>\n" .. GET,
        headers = { ["lib/value.h"] = "#define VALUE 5" },
      }
    )
    assert.equal(
      6,
      result_of {
        source = "#include NAME\n" .. GET,
        defines = { NAME = '"value.h"' },
        options = ('-I "%s/a b"'):format(folder.path),
      }
    )
  end)

  it("reads a file as people save it", function()
    local text = "\xEF\xBB\xBF// caf\xE9\r\n#define VALUE \\\r\n __LINE__\r\n"
      .. GET:gsub("\n", " // no newline \\")
    local folder <close> =
      support.folder { ['odd "name".cl'] = text, ["z.cl"] = "\xEF\xBB\xBFkernel void other() {}" }
    assert.equal(4, result_of { dirs = folder.path })
    assert.same({ "get", "other" }, cl.program({ dirs = folder.path }):kernels())
    fails(function()
      cl.program { files = folder:write("wide.cl", "\xFF\xFEk\0") }
    end, "UTF-16")
  end)

  it("takes defines of every kind, and keeps them to their line", function()
    local source =
      "#ifndef OFF\nkernel void get(global real *out) { out[0] = ON + TWICE(N) + X + sizeof(TEXT); }\n#endif"
    local defines =
      { ON = true, OFF = false, N = -3, X = 0.1, ["TWICE(a)"] = "(2 * a)", TEXT = '"a /* b"' }
    defines.real = cl.supports "double" and "double" or "float"
    local error_allowed = cl.supports "double" and 0 or 1e-6
    local result = result_of({ source = source, defines = defines }, defines.real)
    assert.near(-5 + 0.1 + 7, result, error_allowed)
    for _, value in ipairs { "1\n#undef X", "1 \\", "1 /*" } do
      fails(function()
        cl.program { source = GET, defines = { VALUE = value } }
      end, "define VALUE must be one line")
    end
  end)

  it("defines vfloat by its precision, unless it declares its own", function()
    local source = "#define VALUE sizeof(vfloat4)\n" .. GET
    assert.equal(16, result_of(source))
    if cl.supports "double" then
      assert.equal(32, result_of { source = source, precision = "double" })
    end
    assert.equal(8, result_of("typedef short4 vfloat4;\n" .. source))
  end)

  it("names a device that has no doubles for its precision", function()
    local context <close> = require("clua.traits").override(cl.context(), { has_double = false })
    fails(function()
      context:program { source = GET, precision = "double" }
    end, "build_spec.lua:", "needs doubles", context.device.name)
  end)

  it("takes no comment, string or use for a declaration of vfloat", function()
    local source = "// vfloat;\n/* #define vfloat */ typedef vfloat real, *pointer;\n"
      .. '#define VALUE sizeof(real) + sizeof("vfloat;")\n'
    assert.equal(12, result_of(source .. GET))
  end)

  it("holds its own vfloat to its precision", function()
    cl.skip_unless "double"
    local own =
      "#ifdef CLUA_DOUBLE\ntypedef double vfloat;\n#else\ntypedef float vfloat, other;\n#endif\n"
    local source = "#define VALUE sizeof(vfloat) + sizeof(vfloat2)\n" .. GET
    assert.equal(12, result_of { source = own .. source, precision = "single" })
    assert.equal(24, result_of { source = own .. source, precision = "double" })
    fails(function()
      cl.program { source = "\ntypedef float2 vfloat2;\n" .. source, precision = "double" }
    end, "source:2", "the typedef of vfloat2 disagrees with precision = double")
    fails(function()
      cl.program { source = source, options = "-Dvfloat=float", precision = "double" }
    end, "the definition of vfloat disagrees with precision = double")
  end)

  it("gives vcomplex the default precision", function()
    local gather = require("clua.program.sources").gather
    local unit = gather({ source = '#include "clua/complex.h"' }, "double").units[1]
    support.contains(unit, "#define CLUA_DOUBLE 1")
  end)

  it("lets no open comment swallow the next source", function()
    fails(function()
      cl.program { source = { "\n/* open", "#define VALUE 1 /* c */" } }
    end, "source:2: unterminated /* comment")
  end)

  it("keeps linked sources apart", function()
    local sources = {
      "static int own(void) { return 1; } int other(void); \n#define VALUE own() + other()\n"
        .. GET,
      "static int own(void) { return 20; } int other(void) { return own(); }",
    }
    assert.equal(21, result_of { source = sources, link = true })
  end)

  it("names what it cannot use", function()
    for description, cause in pairs {
      [{ files = { "absent.cl" } }] = "cannot read absent.cl",
      [{ dirs = { "absent" } }] = "cannot list absent",
      [{ file = "a.cl" }] = 'unknown option "file"',
      [{}] = "needs source",
      ["kernels/a.cl"] = "looks like a file name",
      [{ source = GET, options = "-no-such-flag" }] = "-no-such-flag",
    } do
      fails(function()
        cl.program(description)
      end, cause)
    end
  end)
end)
