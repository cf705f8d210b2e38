local tokens = require "clua.program.tokens"

local function spellings(text)
  local list = {}
  for spelling in tokens.each(tokens.clean(text)) do
    list[#list + 1] = spelling
  end
  return list
end

describe("the tokenizer", function()
  it("reads as a C compiler does", function()
    for text, expected in pairs {
      ["a+++b<<=1e+3-0x1p-2f...c"] = { "a", "++", "+", "b", "<<=", "1e+3", "-", "0x1p-2f...c" },
      ["a/* // */b// /*\rc/*/ */d"] = { "a", "b", "c", "d" },
      [ [["/*\"" '"' L'x' "\\"]] ] = { [["/*\""]], [['"']], "L'x'", [["\\"]] },
      ["it's /* open\nx"] = { "it", "'s /* open", "x" },
      ["<: :> <% %> %:%: ??( ???- ??x"] = { "[", "]", "{", "}", "##", "[", "?", "~", "?", "?", "x" },
      ["#include <a//b.h> <c>"] = { "#", "include", "<a//b.h>", "<", "c", ">" },
      ["#warning in a/*.h\nx"] = { "#", "warning", "in a/*.h", "x" },
      ["a /* b"] = { "a", "/*" },
    } do
      assert.same(expected, spellings(text))
    end
  end)

  it("finds the same tokens wherever lines are spliced", function()
    local text = '#include <a.h>\n/* b */ c->d <<= "e\\"" + 1e+5; // f\n%:%: \'g\''
    local splices = { "\\\n", "\\\r\n", "\\\r", "\\ \t\n", "??/\n", "\\\n\\\n" }
    for position = 0, #text do
      for _, splice in ipairs(splices) do
        local spliced = text:sub(1, position) .. splice .. text:sub(position + 1)
        if not (splice == "\\\r" and text:sub(position + 1, position + 1) == "\n") then
          assert.same(spellings(text), spellings(spliced))
        end
      end
    end
  end)

  it("outlines directives, and edits them with every line kept in place", function()
    local text = 'x /*\n*/ #no\n/*\n*/ # define /*\n*/ A \\\n 1\n"#no" __LINE__ // __TIME__'
    local directives, notable = tokens.outline(text)
    local from, to = text:find "# define.- 1"
    assert.same({ { name = "define", subject = "A", from = from, to = to, line = 4 } }, directives)
    assert.same({ __LINE__ = 7 }, notable)
    local edited = tokens.edit(text, { { from = from, to = to, text = "#undef A" } })
    assert.same(notable, select(2, tokens.outline(edited)))
  end)

  it("finds the kernels that have no parameters", function()
    local text = "kernel /* ; */ void a(/* none */) {} void b() {} // kernel void c()\n"
      .. "__kernel void d(void); kernel void e(int x) { f(); }"
    assert.equal(
      "kernel /* ; */ void a(int clua_unused) {} void b() {} // kernel void c()\n"
        .. "__kernel void d(int clua_unused); kernel void e(int x) { f(); }",
      require("clua.program.compile").pad_kernels(text, "clua_unused")
    )
  end)
end)
