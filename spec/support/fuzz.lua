-- Feeds damaged input to one of clua's parsers. It must answer with a result or with an error of its
-- own, quickly: an error from inside one of its modules is a fault.
local cl = require "clua"
local files = require "clua.files"

local target, seed, rounds = arg[1], tonumber(arg[2]), tonumber(arg[3])

local function damage(text, pieces)
  for _ = 1, math.random(4) do
    local from = math.random(#text + 1)
    local to, choice = math.min(#text, from + math.random(-1, 8)), math.random(10)
    local insertion = choice <= 5 and pieces[math.random(#pieces)]
      or choice == 6 and pieces[math.random(#pieces)]:rep(math.random(3000))
      or choice == 7 and string.char(math.random(0, 255))
      or choice == 8 and text:sub(math.random(#text + 1)):sub(1, 30)
      or ""
    text = text:sub(1, from - 1) .. insertion .. text:sub(to + 1)
  end
  return text
end

local TARGETS = {}

function TARGETS.npy()
  cl.arange(6):reshape({ 2, 3 }):save "sample.npy"
  local pieces = {
    "(",
    ")",
    "{",
    "'",
    ",",
    " ",
    "-1",
    "99999999999",
    "0",
    "True",
    "'>f8'",
    "'|b1'",
    "\255\255",
    "\2\0",
  }
  return files.read "sample.npy",
    pieces,
    function(text)
      files.replace("damaged.npy", text)
      cl.load "damaged.npy"
    end
end

function TARGETS.includes()
  local sample = [[#define NAME "a.h"
#include NAME
#define S(x, ...) #x __VA_ARGS__
#include S(a.h)
#if __has_include(NAME)
  # include <a.h> /* c */
#endif
typedef struct P { int a, b[2]; struct { float x; } c; } P; typedef P Q;
]]
  local pieces = {
    '#include "a.h"\n',
    '#include "no.h"\n',
    "#include ",
    '"',
    "<",
    "/*",
    "*/",
    "//",
    "\\\n",
    "\r",
    "{",
    "}",
    "[",
    " ",
    "struct ",
    "typedef ",
    "x ",
    ";",
    "#line 1 ",
    "#endif\n",
    "__attribute__((",
    "??/",
    "%:",
    "#",
    "##",
    "(",
    ")",
    ",",
    "NAME ",
    "#define NAME ",
    "#import ",
    "#pragma once\n",
    "#pragma push_macro",
    "__has_include(",
    "vfloat;",
  }
  local has_reached_limit = false
  return sample,
    pieces,
    function(text)
      local description =
        { source = text, headers = { ["a.h"] = text:sub(20) }, precision = "single" }
      require("clua.program").fingerprint(description)
      local sources = require("clua.program.sources").gather(description, "single")
      require("clua.program.compile").pad_kernels(text, "hidden")
      local declarations = require "clua.program.declarations"
      declarations.members(declarations.scan(sources.units[1]), "Q")
      local inline = require "clua.program.inline"
      inline.where_harmless(sources)
      -- The same writer takes a second to reach its larger limit, so it does that only once.
      if not has_reached_limit then
        local written, problem = pcall(inline.headers, sources)
        has_reached_limit = not written
        assert(written, problem)
      end
    end
end

function TARGETS.lua()
  local sample = [[return function(x, y)
  local s, t = 0, 1.5
  for i = 1, x do if i % 2 == 0 and y > 3 then s = s + i // 2 else t = t * math.sqrt(y) end end
  while s > 9 do s = s >> 1 end --[=[ c ]=]
  repeat t = t - 1 until t < 0 or not (s ~= 2)
  return s + t ^ 2
end]]
  local pieces = {
    "(",
    ")",
    " -",
    " not ",
    " do ",
    " end ",
    " + 1",
    " and x",
    " .. 'a'",
    " 0x1p4 ",
    " {} ",
    " nil ",
    " ... ",
    " goto a ",
    " ::a:: ",
    " local x ",
    " return ",
    " break ",
    "[1]",
    ".y",
    "(x)",
    " 1e999 ",
    " function() end ",
    " t, s = s, t ",
  }
  local a = cl.ones(2, "int")
  return sample,
    pieces,
    function(text)
      local chunk = load(text, text, "t", { math = math })
      local made, f = pcall(chunk and text:find "^return function" and chunk or error)
      if made and type(f) == "function" then
        cl.ufunc(f)(a, a):source()
      end
    end
end

math.randomseed(seed)
local sample, pieces, parse = TARGETS[target]()
parse(sample)
for round = 1, rounds do
  local text, start = damage(sample, pieces), os.clock()
  local parsed, problem = pcall(parse, text)
  local seconds = os.clock() - start
  if seconds > 10 or not parsed and tostring(problem):find "^%[clua%]" then
    error(("round %d, %.1f s: %s\n%q"):format(round, seconds, problem, text:sub(1, 600)))
  end
end
print(("survived %d inputs"):format(rounds))
