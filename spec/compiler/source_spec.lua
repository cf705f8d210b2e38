local source = require "clua.compiler.source"
local support = require "spec.support"

local function parameter_of(closure)
  return assert(source.find(closure)).node.parameters[1].name
end

local function problem_of(closure)
  local found, problem = source.find(closure)
  assert.is_nil(found)
  return problem
end

describe("the source of a function", function()
  it("is told from its neighbours on one line", function()
    local text = "return function(a) return function(b) return a + b end end, "
      .. "function(c) return c end, function(d) return d end"
    local outer, second, third = load(text)()
    assert.same({ "a", "b", "c", "d" }, {
      parameter_of(outer),
      parameter_of(outer(1)),
      parameter_of(second),
      parameter_of(third),
    })
  end)

  it("is found in a file with a byte-order mark, a #! line, CRLF and spaces in its path", function()
    local text = "\239\187\191#!/bin/clua\r\n--[==[ function(no)\r\n]] end ]==]\r\n"
      .. "local s = 'end\\'' .. [[\r\n]]\r\nreturn function(yes)\r\nreturn 0x.8p-1 + 1e+2, s end"
    local folder <close> = support.folder()
    local closure = dofile(folder:write("my code/f.lua", text))
    assert.equal("yes", parameter_of(closure))
    assert.equal(6, source.find(closure).node.line)
  end)

  it("is refused once its file has changed or gone", function()
    local folder <close> = support.folder()
    local path = folder:write("f.lua", "local K <const> = 2\nreturn function(x) return x * K end")
    local closure = dofile(path)
    folder:write("f.lua", "local K <const> = 3\nreturn function(x) return x * K end")
    support.contains(problem_of(closure), "f.lua:2", "has changed", "Load it again")
    os.remove(path)
    support.contains(problem_of(closure), "f.lua:2", "Keep the file in place")
  end)

  it("must be remembered for a named chunk", function()
    local texts = { "return function(one) end", "return function(two) end" }
    local first, second = load(texts[1], "=named")(), load(texts[2], "=named")()
    support.contains(problem_of(first), "named:1", "cl.remember_source")
    source.remember("=named", texts[1])
    source.remember("=named", texts[2])
    assert.same({ "one", "two" }, { parameter_of(first), parameter_of(second) })
  end)

  it("does not exist for C functions, whole chunks and stripped code", function()
    support.contains(problem_of(print), "written in C")
    support.contains(problem_of(load "return 1"), "whole chunk")
    support.contains(problem_of(load(string.dump(function() end, true))), "precompiled")
  end)

  it("can be parsed from all of clua's own Lua", function()
    local parser = require "clua.compiler.parser"
    for _, name in ipairs(require("clua.core").module_names) do
      local path = package.searchpath(name, "lua/?.lua;lua/?/init.lua")
      local text = assert(require("clua.files").read(path))
      local keywords = 0
      for _, kind in ipairs(require("clua.compiler.lexer").split(text).kinds) do
        keywords = keywords + (kind == "function" and 1 or 0)
      end
      assert.equal(keywords, #parser.functions(text), name)
    end
  end)
end)
