-- Random projects are preprocessed by Clang twice: from disk, and as clua hands them to a driver, where
-- no file but those in the cache key exists. Each file leaves marks, and the marks must agree.
local inline = require "clua.program.inline"
local sources = require "clua.program.sources"
local support = require "spec.support"

local SEED = tonumber(os.getenv "CLUA_FUZZ_SEED") or 1
local SCALE = tonumber(os.getenv "CLUA_FUZZ_SCALE") or 1

-- A file includes only later names, so that nothing recurses. The last folder has them all.
local NAMES = { "a", "b", "c", "d" }
local FOLDERS = { "src", "first", "last" }

local function pick(list)
  return list[math.random(#list)]
end

local function gap()
  return pick { " ", " ", "\t", "\f", "/**/", " /* ' \n # */ ", " \\\n" }
end

local function directive(...)
  local start = pick { "", "", gap() } .. pick { "#", "#", "%:", "??=" } .. pick { "", gap() }
  for _, word in ipairs { ... } do
    start = start .. word .. gap()
  end
  return start .. pick { "", "", "// /*" } .. "\n"
end

local function header_after(level)
  local name = NAMES[math.random(level + 1, #NAMES)]
  return pick({ '"%s.h"', "<%s.h>", '"../last/%s.h"', '"./%s.h"' }):format(name)
end

local function noise(level)
  local include = "#include " .. header_after(level)
  return pick({
    "/*\n%s\n*/\n",
    "// \\\n%s\n",
    "// ??/\n%s\n",
    '"/*"\n%s\n// */\n',
    "'\"' /*\n%s\n*/\n",
    "it's /*\n%s\n// */\n",
    '"\\\\" /*\n%s\n*/\n',
    "x /*\n*/ %s\n",
    "/*/\n%s\n*/\n",
    "#define UNUSED \\\n%s\n",
    "#warning /* */ it's\n%s\n",
  }):format(include)
end

local function statements(level, depth)
  local parts = {}
  for index = 1, math.random(depth == 0 and 6 or 2) do
    local kind, macro = math.random(11), "H" .. math.random(level, #NAMES - 1)
    local macro_level = tonumber(macro:sub(2))
    if kind <= 2 then
      local word = pick { "include", "include", "include", "import" }
      parts[index] = directive(word, header_after(level))
    elseif kind == 3 then
      parts[index] = noise(level)
    elseif kind <= 5 then
      local name = NAMES[math.random(macro_level + 1, #NAMES)]
      local value = pick {
        header_after(macro_level),
        ("STRING(%s.h)"):format(name),
        ("FILE_OF(JOIN(,%s))"):format(name),
        ("ANGLED(%s)"):format(name),
        macro_level < 3 and "H" .. macro_level + 1 or "FILE_OF(STEM)",
      }
      parts[index] = directive("undef", macro) .. directive("define", macro, value)
    elseif kind <= 7 then
      parts[index] = directive("include", macro)
    elseif kind == 8 then
      local operand = ('("%s")'):format(macro)
      parts[index] = directive("pragma", pick { "push_macro", "pop_macro" }, operand)
    elseif kind == 9 or depth == 2 then
      parts[index] = directive(pick { "define", "undef" }, "FLAG") .. "mark_line __LINE__\n"
    else
      local operand = pick { header_after(level), '"absent.h"', '"../first/b.h"', macro }
      parts[index] = directive(
        "if",
        pick {
          "0",
          "defined FLAG",
          ("__has_include(%s)"):format(operand),
          ('HAS("../src/%s.h")'):format(pick(NAMES)),
        }
      ) .. statements(level, depth + 1) .. directive "else" .. statements(level, depth + 1) .. directive "endif"
    end
  end
  return table.concat(parts)
end

local function as_saved(text)
  text = text:gsub("()[%w*/]", function(position)
    if math.random(40) == 1 and text:sub(position - 1, position - 1) ~= "?" then
      return pick { "\\\n", "\\ \n", "??/\n" } .. text:sub(position, position)
    end
  end)
  return pick { "", "\xEF\xBB\xBF" } .. text:gsub("\n", pick { "\n", "\r\n", "\r" })
end

local START = [[
#define STRING(x) #x
#define EXPANDED(...) STRING(__VA_ARGS__)
#define FILE_OF(x) EXPANDED(x.h)
#define ANGLED(x) <x.h>
#define JOIN(x, y) x##y
#define HAS(x) __has_include(x)
#define STEM d
#ifndef H0
#define H0 "a.h"
#endif
#define H1 "b.h"
#define H2 <c.h>
#define H3 "d.h"
]]

local function random_project()
  local texts = { ["src/k.cl"] = as_saved(START .. statements(0, 0)) }
  for level, name in ipairs(NAMES) do
    for _, folder in ipairs(FOLDERS) do
      if folder == "last" or math.random(2) == 1 then
        local text = pick { "", "", directive("pragma", "once") }
          .. ("mark_%s_%s __LINE__\n"):format(folder, name)
          .. (level < #NAMES and statements(level, 0) or "")
        if folder ~= "last" and math.random(4) == 1 then
          text = text .. directive("include_next", ("<%s.h>"):format(name))
        end
        texts[("%s/%s.h"):format(folder, name)] = as_saved(text)
      end
    end
  end
  return texts
end

local function marks(folder, path, options)
  local command =
    { "clang", "-x", "cl", "-cl-no-stdinc", "-E", "-P", "-w", path, cwd = folder.path }
  for word in options:gmatch "%S+" do
    command[#command + 1] = word
  end
  local list = {}
  for mark, line in support.succeeds(support.execute(command)):gmatch "(mark_[%w_]+)%s+(%d+)" do
    list[#list + 1] = mark .. " " .. line
  end
  return list
end

local function marks_of_gathered(folder, gathered)
  for index, name in ipairs(gathered.header_names) do
    folder:write("driver/" .. name, gathered.headers[index])
  end
  return marks(folder, folder:write("driver/unit.cl", gathered.units[1]), gathered.options)
end

describe("the headers that a file reaches", function()
  if support.execute({ "clang", "--version" }).status ~= 0 then
    return pending "need clang to compare with"
  end

  it("are those that Clang reaches, in its order and at its lines", function()
    local count = 0
    for round = 1, 12 * SCALE do
      math.randomseed(SEED, round)
      local folder <close> = support.folder(random_project())
      local options = ("-I %s/first -isystem %s/last "):format(folder.path, folder.path)
        .. pick { "", "-DH0=<b.h>", '-D H0="c.h" -DFLAG', "-DH0=<b.h> -UH0", "-include d.h" }
      local path = folder.path .. "/src/k.cl"
      local gathered = sources.gather({ files = path, options = options }, "single")
      local expected = marks(folder, path, options)
      local case = ("seed %d, round %d"):format(SEED, round)
      assert.is_true(gathered.complete, case)
      assert.same(expected, marks_of_gathered(folder, gathered), case)
      assert.same(expected, marks_of_gathered(folder, inline.headers(gathered)), case)
      count = count + #expected
    end
    assert.is_true(count > 12 * SCALE)
  end)
end)
