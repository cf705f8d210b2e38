local cl = require "clua"
local programs = require "clua.program"
local support = require "spec.support"

describe("the parts of a program", function()
  local FILES = {
    ["types.h"] = "#pragma once\ntypedef int number;",
    ["template.cl"] = "kernel void NAME(global number *x) {}\n#undef NAME",
    ["more/last.cl"] = '#include "../types.h"\nkernel void last(number n) {}',
  }

  it("are compiled in their order, as often as they are listed", function()
    local folder <close> = support.folder(FILES)
    local program = cl.program {
      parts = {
        folder.path .. "/types.h",
        { source = "#define NAME first" },
        { file = folder.path .. "/template.cl" },
        { header = "name.h" },
        folder.path .. "/template.cl",
        { dir = folder.path .. "/more" },
      },
      headers = { ["name.h"] = "#define NAME second" },
    }
    assert.same({ "first", "last", "second" }, program:kernels())
  end)

  it("give a header to each linked source after it", function()
    local program = cl.program {
      parts = { { header = "a.h" } },
      source = { "kernel void one(T a) {}", "kernel void two(T a) {}" },
      headers = { ["a.h"] = "#define T short" },
      link = true,
    }
    assert.same(
      { "one(short a)", "two(short a)" },
      { program.one.signature, program.two.signature }
    )
  end)

  it("mean the same as the other options in the same order", function()
    local a, b = { source = "int a();" }, { source = "int b();" }
    local plain = programs.fingerprint { source = { a.source, b.source } }
    assert.equal(plain, programs.fingerprint { parts = { a, b } })
    assert.not_equal(plain, programs.fingerprint { parts = { b, a } })
  end)

  it("are checked", function()
    for parts, cause in pairs {
      [{ "kernel void k() {}" }] = "entry 1 of parts must be a path",
      [{ { source = "", file = "a.cl" } }] = "entry 1 of parts must have exactly one of the keys",
      [{ { source = "" }, { file = 3 } }] = "file in entry 2 of parts must be a string, got 3",
      [{ { header = "absent.h" } }] = 'cannot find the header "absent.h"',
      [{ file = "a.cl" }] = 'parts must be a list, but has the key "file"',
    } do
      support.fails(function()
        cl.program { parts = parts }
      end, cause)
    end
  end)

  it("are the files of clua build --join", function()
    local folder <close> = support.folder(FILES)
    local function build(...)
      return support.clua { cwd = folder.path, "build", "--join", "-DNAME=k", ... }
    end
    assert.equal(
      "types.h, template.cl, more:\n  k(global number* x)\n  last(number n)\n",
      support.succeeds(build("types.h", "template.cl", "more"))
    )
    support.contains(build("template.cl", "types.h").err, "template.cl:1")
  end)
end)

describe("cl.supports", function()
  it("takes the features of OpenCL C", function()
    assert.equal(cl.supports "images", cl.supports "__opencl_c_images")
    assert.equal(cl.supports "double", cl.supports "__opencl_c_fp64")
    assert.is_true(cl.supports "__opencl_c_int64")
    assert.is_false(cl.supports "__opencl_c_time_travel")
  end)
end)
