-- Holds the C source to what docs/architecture.md says of it.
local core = require "clua.core"
local files = require "clua.files"
local tokens = require "clua.program.tokens"

local ranks, folders = {}, {}
local page = files.read("docs/architecture.md"):match "\n| Folder | Job |(.-)\n\n"
for folder in page:gmatch "\n| `(%l+)` |" do
  table.insert(folders, folder)
  ranks[folder] = #folders
end

-- A module is a .c file with its header. Each lists the others that it includes, and its words.
local modules = {}
for _, folder in ipairs(folders) do
  for _, name in ipairs(core.list_directory("src/" .. folder)) do
    local stem = name:match "^(.*)%.[ch]$"
    if stem then
      local path = folder .. "/" .. stem
      local module = modules[path] or { folder = folder, includes = {}, words = {}, system = {} }
      modules[path] = module
      local text = files.read("src/" .. folder .. "/" .. name)
      for _, directive in ipairs(tokens.outline(text)) do
        local subject = directive.name == "include" and directive.subject or ""
        local included, system = subject:match '^"(.*/.*)%.h"$', subject:match "^<(.*)>$"
        if included and included ~= path then
          table.insert(module.includes, included)
        elseif system then
          module.system[system] = true
        end
      end
      for word in tokens.each(text) do
        module.words[word] = true
      end
    end
  end
end

-- The modules that hold a word with this pattern, in order.
local function modules_with(pattern)
  local found = {}
  for path, module in pairs(modules) do
    for word in pairs(module.words) do
      if word:find(pattern) and module.folder ~= "api" and module.folder ~= "record" then
        table.insert(found, path)
        break
      end
    end
  end
  table.sort(found)
  return found
end

describe("the C source", function()
  it("has the folders that the manual lists", function()
    for _, name in ipairs(core.list_directory "src") do
      local has_files = (core.list_directory("src/" .. name) or {})[1]
      assert(ranks[name] or not has_files, name .. " is not in the manual")
    end
  end)

  it("includes nothing from a later folder", function()
    for path, module in pairs(modules) do
      for _, included in ipairs(module.includes) do
        local rank = ranks[modules[included].folder]
        assert(rank <= ranks[module.folder], path .. " includes " .. included)
      end
    end
  end)

  it("has no include cycle", function()
    local states = {}
    local function visit(path, trail)
      assert(states[path] ~= "open", trail)
      if not states[path] then
        states[path] = "open"
        for _, included in ipairs(modules[path].includes) do
          visit(included, trail .. " -> " .. included)
        end
        states[path] = "done"
      end
    end
    for path in pairs(modules) do
      visit(path, path)
    end
  end)

  it("queues commands in one place", function()
    assert.same({ "runtime/command" }, modules_with "^clEnqueue")
    assert.same(
      { "runtime/command", "runtime/submit", "runtime/transfer" },
      modules_with "^command_enqueue$"
    )
  end)

  it("reaches the operating system only from src/os", function()
    local SYSTEM =
      { "^sys/", "^linux/", "^net", "^unistd", "^fcntl", "^dlfcn", "^signal", "^dirent" }
    for path, module in pairs(modules) do
      for header in pairs(module.folder ~= "os" and module.system or {}) do
        for _, pattern in ipairs(SYSTEM) do
          assert(not header:find(pattern), path .. " includes " .. header)
        end
      end
    end
  end)
end)
