--- Whole files and folders.
local core = require "clua.core"

local files = {}

---@param path string
---@return string? contents
---@return string? problem
function files.read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then
    return nil, problem
  end
  local contents, read_problem = file:read "a"
  return contents, read_problem and path .. ": " .. read_problem
end

--- Readers see the old contents or the new, never a part.
---@param path string
---@param ... string the contents, in pieces
---@return boolean? written
---@return string? problem
function files.replace(path, ...)
  local temporary = path .. "." .. core.unique_suffix() .. ".tmp"
  local file, problem = io.open(temporary, "wb")
  if not file then
    return nil, problem
  end
  local _, write_problem = file:write(...)
  local _, close_problem = file:close()
  problem = write_problem or close_problem or select(2, os.rename(temporary, path))
  if problem then
    os.remove(temporary)
    return nil, path .. ": " .. problem
  end
  return true
end

---@param path string
---@return string
function files.folder_of(path)
  local folder = path:match "^(.*)/"
  return folder == "" and "/" or folder or "."
end

---@param folder string
---@param name string
---@return string
function files.join(folder, name)
  if folder == "." or name:sub(1, 1) == "/" then
    return name
  end
  return folder:gsub("/$", "") .. "/" .. name
end

--- Makes the folder and any missing parents.
---@param path string
---@return boolean? made
---@return string? problem
function files.make_folder(path)
  local parent = files.folder_of(path)
  if parent ~= path and not core.stat(parent) then
    files.make_folder(parent)
  end
  return core.make_directory(path)
end

return files
