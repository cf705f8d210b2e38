local build = require "clua.program.build"
local cl = require "clua"
local programs = require "clua.program"
local support = require "spec.support"
local fails = support.fails

local GET = "\nkernel void get(global int *out) { out[0] = VALUE; }\n"

local function result_of(description)
  local out = { 0 }
  cl.program(description).get(1, out)
  return out[1]
end

local function key_of(description)
  local context = cl.default_context()
  return build.key(context, programs.gather(context, description))
end

describe("the cache key", function()
  it("changes with a header, however it is included", function()
    for _, case in ipairs {
      { '# /* c */ include "h.h"' },
      { '#inc\\\nlude "h\\\n.h"' },
      { '%:include "h.h"' },
      { '??=include "h.h"' },
      { '// c\r#include "h.h"' },
      { "/*" .. ("x"):rep(300) .. "*/" .. (" "):rep(300) .. "#include <h.h>" },
      { '#import "h.h"' },
      { '#include_next "h.h"' },
      { "#define S(x) #x\n#include S(h.h)" },
      { '#ifndef H\n#define H "other.h"\n#endif\n#include H', '-DH=\\"h.h\\"' },
      { "", "-include h.h" },
    } do
      local folder <close> = support.folder { ["k.cl"] = case[1], ["h.h"] = "1" }
      local description = { dirs = folder.path, options = case[2] }
      local before = assert(key_of(description), case[1])
      assert.equal(before, key_of(description))
      folder:write("h.h", "2")
      assert.not_equal(before, key_of(description), case[1])
    end
  end)

  it("changes when a header appears earlier in the search, or appears at all", function()
    for _, form in ipairs { "-I%s", "-I '%s'", '"-I%s"', "--include-directory=%s", "-iquote %s" } do
      local folder <close> = support.folder { ["late/h.h"] = "1", ["early one/other.h"] = "" }
      local path = form:find "[\"']" and "/early one" or "/early"
      local description = {
        source = '#include "h.h"\n#if __has_include("new.h")\n#endif',
        options = ("-isystem %s/late "):format(folder.path) .. form:format(folder.path .. path),
      }
      local first = assert(key_of(description))
      folder:write(path .. "/h.h", "2")
      local second = key_of(description)
      folder:write("late/new.h", "")
      assert.not_equal(first, second, form)
      assert.not_equal(second, key_of(description), form)
    end
  end)

  it("is missing where the text does not settle the build", function()
    for _, description in ipairs {
      { source = "__TIME__;" },
      { source = '#include "a.h"', headers = { ["a.h"] = "__DA\\\nTE__" } },
      { source = "x;", options = "-DWHEN=__TIMESTAMP__" },
      { source = "x;", options = "-imacros a.h" },
      { source = "x;", options = "@more" },
      { source = "#if 0\n#error a /*\n#endif */\n#endif" },
    } do
      assert.is_nil(key_of(description), description.source)
    end
    assert.is_string(key_of '"__TIME__"; // __DATE__')
  end)
end)

describe("an include", function()
  local HEADERS = {
    ["a.h"] = "#define VALUE 1",
    ["b.h"] = "#define VALUE 2",
    ["choose.h"] = '#ifdef __OPENCL_VERSION__\n#define CONFIG "b.h"\n#else\n#define CONFIG "no.h"\n#endif',
  }
  local DEFAULTED = '#ifndef CONFIG\n#define CONFIG "a.h"\n#endif\n#include CONFIG' .. GET

  it("of a macro takes the definition that is in force", function()
    assert.equal(1, result_of { source = DEFAULTED, headers = HEADERS })
    for _, description in ipairs {
      { source = DEFAULTED, options = "-DCONFIG=<b.h>" },
      { source = DEFAULTED, defines = { CONFIG = "OTHER", OTHER = '"b.h"' } },
      { source = '#include "choose.h"\n' .. DEFAULTED },
    } do
      description.headers = HEADERS
      assert.equal(2, result_of(description))
    end
  end)

  it("of a macro that names no header is an error at its line", function()
    fails(function()
      cl.program { source = DEFAULTED, headers = HEADERS, defines = { CONFIG = "__LINE__" } }
    end, "source:4", "#include CONFIG does not expand to a header's name")
    fails(function()
      cl.program { source = DEFAULTED, headers = HEADERS, options = "-DCONFIG=<sub\\c.h>" }
    end, "source:4", "cannot find the header sub\\c.h")
  end)

  it("of a macro may be named after the precision", function()
    local precision = cl.supports "double" and "double" or "single"
    local source = "#define S(x) #x\n#define NAME(x) S(x.h)\n#include NAME(vfloat)" .. GET
    local headers = { ["float.h"] = HEADERS["a.h"], ["double.h"] = HEADERS["b.h"] }
    local result = result_of { source = source, headers = headers, precision = precision }
    assert.equal(precision == "double" and 2 or 1, result)
  end)

  it("of a macro is refused where its definition cannot be followed", function()
    local source = [[
      #define CONFIG "a.h"
      _Pragma("push_macro(\"CONFIG\")")
      #undef CONFIG
      #define CONFIG "b.h"
      _Pragma("pop_macro(\"CONFIG\")")
      #include CONFIG]]
    fails(function()
      cl.program { source = source, headers = HEADERS }
    end, "source:6", "write that as #pragma")
  end)

  it("is asked about from the file with the condition", function()
    local headers = { ["lib/ask.h"] = '#define HAS_B __has_include("b.h")', ["lib/b.h"] = "" }
    local source = '#include "lib/ask.h"\n#if !HAS_B\n#define VALUE 5\n#endif' .. GET
    assert.equal(5, result_of { source = source, headers = headers })
  end)

  it("gives up on macros that expand without end, unless it is skipped", function()
    local lines = { "#define M0 x" }
    for index = 1, 60 do
      lines[#lines + 1] = ("#define M%d M%d M%d"):format(index, index - 1, index - 1)
    end
    local source = table.concat(lines, "\n") .. "\n#ifndef VALUE\n#include M60\n#endif" .. GET
    assert.equal(3, result_of { source = source, defines = { VALUE = 3 } })
    fails(function()
      cl.program(source)
    end, "source:63", "more expansions than clua can follow")
  end)

  it("finds files named as on Windows", function()
    local folder <close> = support.folder {
      ["K.CL"] = '#include "sub\\h.h"' .. GET,
      ["sub/h.h"] = '#include "..\\\\new\\value.h"',
      ["new/value.h"] = "#define VALUE 7",
      ["z.cl"] = "kernel void other() {}",
    }
    assert.equal(7, result_of { dirs = folder.path })
    fails(function()
      cl.program "K.CL"
    end, "looks like a file name")
  end)

  it("finds a named header beside another, and itself by __FILE__", function()
    local headers = {
      ["lib/a.h"] = '#ifndef AGAIN\n#define AGAIN\n#include __FILE__\n#else\n#include "b.h"\n#endif',
      ["lib/b.h"] = '#if __has_include("../b.h")\n#define VALUE 8\n#endif',
      ["b.h"] = "#define VALUE 9",
    }
    assert.equal(8, result_of { source = '#include "lib/a.h"' .. GET, headers = headers })
  end)

  it("looks beside a link, and reads the file behind two links once", function()
    local folder <close> = support.folder {
      ["k.cl"] = '#include "x/l.h"\n#include "y/l.h"\n#include "x/o.h"\n#include "y/o.h"' .. GET,
      ["l.h"] = '#include "own.h"',
      ["o.h"] = "#pragma once\nenum { VALUE = X + Y };",
      ["x/own.h"] = "#define X 1",
      ["y/own.h"] = "#define Y 20",
    }
    for _, place in ipairs { "x", "y" } do
      support.succeeds(support.execute { "ln", "-s", "../l.h", "../o.h", place, cwd = folder.path })
    end
    assert.equal(21, result_of { dirs = folder.path })
  end)

  it("is source to cl.run, even on one line", function()
    local folder <close> = support.folder { ["k.cl"] = "#define VALUE 4" .. GET }
    local out = { 0 }
    cl.run(('#include "%s/k.cl"'):format(folder.path), 1, out)
    assert.same({ 4 }, out)
  end)
end)
