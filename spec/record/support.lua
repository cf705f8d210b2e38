-- Runs `clua record` in a scratch project.
local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"
local testing = require "spec.testing.support"

local recording = {}

recording.app = support.build .. "/recorded_app"

-- Apps end without releasing their objects, and one that is not built with the sanitizers needs them
-- preloaded to load the layer.
local function environment(more)
  local variables = {
    ASAN_OPTIONS = (os.getenv "ASAN_OPTIONS" or "") .. ":detect_leaks=0",
    LD_PRELOAD = support.sanitizer,
  }
  for name, value in pairs(more or {}) do
    variables[name] = value
  end
  return variables
end

local Project = {}
Project.__index = Project

function recording.project(contents)
  local folder = support.folder(contents)
  return setmetatable({ folder = folder, path = folder.path }, Project)
end

function Project:__close()
  self.folder:close()
end

function Project:execute(command)
  command.cwd, command.env = self.path, environment(command.env)
  return support.execute(command)
end

-- The words follow `clua record`.
function Project:record(words)
  local command = { support.command, "record", env = words.env, input = words.input }
  return self:execute(table.move(words, 1, #words, 3, command))
end

-- Records a scene of the app, which must succeed and print what it does by itself.
function Project:play(scene, ...)
  local words = { ... }
  table.move({ "--", recording.app, scene }, 1, 3, #words + 1, words)
  local result = self:record(words)
  local alone = support.succeeds(self:execute { recording.app, scene })
  assert(alone == support.succeeds(result), "the app printed something else:\n" .. result.out)
  return result
end

function Project:test(...)
  return testing.run { cwd = self.path, ... }
end

function Project:passes(count, ...)
  local report = support.succeeds(self:test("--sanitize", ...))
  assert(report:find("\n" .. count .. " success%a* / 0 failures / 0 errors / 0 pending"), report)
end

function Project:spec(kernel)
  return assert(self.folder:read("spec/recorded/" .. kernel .. "_spec.lua"))
end

-- The paths of the files under a folder, in order.
function Project:list(folder)
  local paths = {}
  for _, name in ipairs(core.list_directory(files.join(self.path, folder)) or {}) do
    local inner = self:list(folder .. "/" .. name)
    for _, path in ipairs(inner) do
      paths[#paths + 1] = name .. "/" .. path
    end
    if not inner[1] then
      paths[#paths + 1] = name
    end
  end
  table.sort(paths)
  return paths
end

function Project:edit(path, old, new)
  local edited, count = assert(self.folder:read(path)):gsub(old:gsub("%p", "%%%0"), { [old] = new })
  assert(count > 0, old)
  self.folder:write(path, edited)
end

return recording
