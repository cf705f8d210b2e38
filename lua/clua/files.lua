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

--- The one way to write a file. Readers of a regular file see the old contents or the new, and a
--- failure leaves the old. Links, FIFOs and devices are written through, and permissions are kept.
---@param path string
---@param ... string the contents, in pieces
---@return boolean? written
---@return string? problem
function files.replace(path, ...)
  local written, problem = core.replace_file(path, ...)
  if not written then
    return nil, problem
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
