--- What a worker of `clua test --watch` reads and writes. Each path is sent before it is read, so
--- that neither a crash nor a save in the meantime loses it.
local changes = require "clua.testing.runner.changes"
local core = require "clua.core"
local files = require "clua.files"

local inputs = {}

--- A spec may read its kernels itself. Any other file that it opens may be a command's output.
local SOURCE_ENDINGS = { cl = true, h = true, lua = true }

---@type fun(message: clua.InputMessage)
local send

--- The spec file that is running; nil while the helper is.
---@type string?
local reader

---@type table<string, true>
local noted = {}

--- Whether a program's files are being gathered.
local is_gathering = false

---@param path any
local function note(path)
  if type(path) ~= "string" or path:find "\0" then
    return
  end
  path = files.join(core.real_path "." or ".", path) -- a spec may change its folder
  if not noted[path] then
    noted[path] = true
    send { kind = "input", reader = reader, path = path, stamp = changes.stamp(path) }
  end
end

---@param path any
local function note_written(path)
  if type(path) == "string" and not path:find "\0" then
    local folder = core.real_path(files.folder_of(path)) or "."
    local written = core.real_path(path) or files.join(folder, files.name_of(path))
    send { kind = "input", written = written }
  end
end

---@param path any
---@param mode any
local function note_opened(path, mode)
  if type(mode) == "string" and mode:find "[wa+]" then
    note_written(path)
  elseif type(path) == "string" and SOURCE_ENDINGS[path:match "%.(%a+)$"] then
    note(path)
  end
end

--- A searcher that finds nothing. The places before the module's own count too, since a file there
--- would be found first.
---@param name string
local function note_module(name)
  local file_name = name:gsub("%.", "/")
  for template in package.path:gmatch "[^;]+" do
    local path = template:gsub("%?", { ["?"] = file_name })
    note(path)
    if core.stat(path) then
      break
    end
  end
end

--- Makes a function first pass its arguments to `observer`.
---@param owner table
---@param name string
---@param observer function
local function before(owner, name, observer)
  local original = owner[name]
  rawset(owner, name, function(...)
    observer(...)
    return original(...)
  end)
end

--- Notes each path that is asked about while a program is gathered: its sources, its `dirs`, and
--- every place where a header was sought.
local function observe_programs()
  local reach = require "clua.program.reach"
  local read, stat = reach.read, core.stat
  local restore = {
    __close = function()
      is_gathering = false
    end,
  }
  rawset(reach, "read", function(...)
    local _ <close> = setmetatable({}, restore)
    is_gathering = true
    return read(...)
  end)
  for _, name in ipairs { "stat", "real_path", "list_directory" } do
    before(core, name, function(path)
      if is_gathering and (name == "list_directory" or stat(path) ~= "directory") then
        is_gathering = false -- `note` calls these functions too
        note(path)
        is_gathering = true
      end
    end)
  end
end

---@param send_message fun(message: clua.InputMessage)
function inputs.observe(send_message)
  local process = core.process_id()
  function send(message)
    if core.process_id() == process then -- and not a child that a spec has forked
      send_message(message)
    end
  end
  observe_programs()
  table.insert(package.searchers, 2, note_module)
  before(_G, "dofile", note)
  before(_G, "loadfile", note)
  before(io, "open", note_opened)
  before(io, "lines", function(path)
    note_opened(path)
  end)
  before(io, "output", note_written)
  before(files, "replace", note_written)
end

---@param map table
---@return fun(): boolean has_changed
local function remember(map)
  local copy = {}
  for key, value in next, map do
    copy[key] = value
  end
  return function()
    for key, value in next, map do
      if not rawequal(copy[key], value) then
        return true
      end
    end
    return false
  end
end

--- busted unloads a file's modules and globals after it, unless it is told otherwise, as by `expose`.
---@param name string of a spec file
---@param run fun()
function inputs.of_file(name, run)
  local left_modules, left_globals = remember(package.loaded), remember(_G)
  reader, noted = name, {}
  run()
  if left_modules() or left_globals() then
    send { kind = "input", reader = name, outlives_file = true }
  end
end

return inputs
