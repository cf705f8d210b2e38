--- The arrays of a folder of recorded specs. A file's name ends with a hash of what it holds, so equal
--- data is stored once.
local core = require "clua.core"
local files = require "clua.files"
local text = require "clua.record.text"

local data = {}

local DIGITS = 12
local NAME = "[%w_]+%-" .. ("%x"):rep(DIGITS) .. "%.npy"

--- Gives the expression that loads the array.
---@param folder string
---@param label string a Lua name
---@param array clua.Array
---@return string
function data.store(folder, label, array)
  local header =
    require("clua.npy.header").write(require("clua.npy.dtypes").describe(array.type), array.shape)
  local bytes = array:bytes()
  local ending = "-" .. core.hash(header .. core.hash(bytes)):sub(1, DIGITS) .. ".npy"
  local name = label:sub(1, 40) .. ending
  for _, other in ipairs(core.list_directory(folder .. "/data") or {}) do
    name = other:sub(-#ending) == ending and other or name
  end
  local path = ("%s/data/%s"):format(folder, name)
  if not core.stat(path) then
    local is_written, problem = pcall(files.write, path, header, bytes)
    if not is_written then
      error { fatal = problem } -- unlike a fault of the launch, this ends the recording
    end
  end
  return ("cl.load(%s)"):format(text.path("data/" .. name))
end

---@param names table<string, true?>
---@param source string
---@param value true?
local function set_mentioned(names, source, value)
  for name in source:gmatch(NAME) do
    names[name] = value
  end
end

---@param folder string
---@param names table<string, true?>
local function spare_mentioned(folder, names)
  for _, name in ipairs(core.list_directory(folder) or {}) do
    local path = files.join(folder, name)
    if core.real_path(path) == path and core.stat(path) == "directory" then
      spare_mentioned(path, names)
    elseif name:find "%.lua$" then
      set_mentioned(names, files.read(path) or "", nil)
    end
  end
end

--- When it is closed, this removes the files that were stored meanwhile, or that a replaced spec used,
--- unless a Lua file in the folder names them.
---@param folder string
---@return { replaces: fun(source: string) }
function data.sweeper(folder)
  local earlier, doubtful = {}, {}
  for _, name in ipairs(core.list_directory(folder .. "/data") or {}) do
    earlier[name] = true
  end
  local sweeper = {}
  function sweeper.replaces(source)
    set_mentioned(doubtful, source, true)
  end
  return setmetatable(sweeper, {
    __close = function()
      for _, name in ipairs(core.list_directory(folder .. "/data") or {}) do
        set_mentioned(doubtful, earlier[name] and "" or name, true)
      end
      spare_mentioned(folder, doubtful)
      for name in pairs(doubtful) do
        os.remove(("%s/data/%s"):format(folder, name))
      end
      os.remove(folder .. "/data") -- if it is empty
    end,
  })
end

return data
