-- How clua's own modules fit together.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"

describe("the declarations of clua.core", function()
  local text = assert(files.read "types/internal.lua")

  local function fields_of(class)
    local names = {}
    local block = assert(text:match("%-%-%-@class " .. class .. "\n(.-)\n\n"), class)
    for name in block:gmatch "@field ([%w_]+) " do
      names[name] = true
    end
    return names
  end

  it("have the names that C registers, and no others", function()
    local declared = fields_of "clua.Core"
    for name in text:gmatch "\nfunction core%.([%w_]+)" do
      declared[name] = true
    end
    assert.same(check.sorted_keys(core), check.sorted_keys(declared))
  end)

  it("have the members of each class that C registers", function()
    local compared = 0
    for class in text:gmatch "@class clua%.(%w+)" do
      local name = check.lower((class:gsub("(%l)(%u)", "%1_%2")))
      if core.methods[name] then
        local registered = {}
        for _, members in ipairs { core.methods[name], core.fields[name] } do
          for member in pairs(members) do
            registered[member] = true
          end
        end
        assert.same(registered, fields_of("clua." .. class), class)
        compared = compared + 1
      end
    end
    assert.is_true(compared > 0)
  end)
end)

describe("clua's Lua modules", function()
  -- The modules that a text requires outside any function, and so while it loads.
  local function required_at_load(text)
    local names = {}
    for line in text:gmatch "\n(%a[^\n]*)" do
      for name in line:gmatch 'require[ (]"(clua[%w_.]*)"' do
        names[#names + 1] = name
      end
    end
    return names
  end

  it("require each other without a cycle while they load", function()
    local needs, edges = { ["clua.core"] = {} }, 0
    for _, name in ipairs(core.module_names) do
      local path = assert(package.searchpath(name, "lua/?.lua;lua/?/init.lua"))
      needs[name] = required_at_load("\n" .. files.read(path))
      edges = edges + #needs[name]
    end
    assert.is_true(edges > #core.module_names)

    local states = {}
    local function visit(name, chain)
      assert(states[name] ~= "loading", "a cycle: " .. chain)
      if not states[name] then
        states[name] = "loading"
        for _, needed in ipairs(assert(needs[name], "no such module: " .. chain)) do
          visit(needed, chain .. " -> " .. needed)
        end
        states[name] = "loaded"
      end
    end
    for _, name in ipairs(core.module_names) do
      visit(name, name)
    end
  end)
end)

describe("a Lua from before 5.4.4", function()
  -- Runs clua with a library in front that gives Lua's identification another release.
  local function run_on(release)
    local source = ('const char lua_ident[] = "$LuaVersion: Lua %s  Copyright $";'):format(release)
    local folder <close> = support.folder { ["ident.c"] = source }
    local library = folder.path .. "/ident.so"
    support.succeeds(
      support.execute { "cc", "-shared", "-o", library, "ident.c", cwd = folder.path }
    )
    local env = { LD_PRELOAD = (support.sanitizer or "") .. " " .. library }
    return support.clua { "-e", "", env = env }
  end

  it("is refused by name, and a later one is not", function()
    local result = run_on "5.4.3"
    assert.equal(1, result.status)
    support.contains(result.err, "clua needs Lua 5.4.4 or later, and this is Lua 5.4.3")
    support.succeeds(run_on "5.4.10")
  end)
end)
