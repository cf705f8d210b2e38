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

---@param path string
---@return string
function files.name_of(path)
  return path:sub((path:match "^.*/()") or 1)
end

--- The way from a folder to a path. Both are absolute, and have no links or dots in them.
---@param folder string
---@param path string
---@return string
function files.relative(folder, path)
  local up = ""
  folder = folder:gsub("/$", "")
  while (path .. "/"):sub(1, #folder + 1) ~= folder .. "/" do
    folder, up = folder:match "^(.*)/", up .. "../"
  end
  local way = up .. path:sub(#folder + 2)
  return way == "" and "." or way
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

--- Makes sure of a folder, and gives its real `path`. One that this made is removed when the result
--- is closed, if it is still empty.
---@param path string
---@return { path: string }
function files.provide_folder(path)
  local is_new = not core.stat(path)
  local is_made, problem = files.make_folder(path)
  if not is_made or core.stat(path) ~= "directory" then
    error("cannot make the folder " .. (problem or path .. ": it is a file"), 0)
  end
  return setmetatable({ path = assert(core.real_path(path)) }, {
    __close = function(folder)
      if is_new then
        os.remove(folder.path)
      end
    end,
  })
end

--- As `replace`, but it makes missing folders, and raises its problem.
---@param path string
---@param ... string
function files.write(path, ...)
  local is_done, problem = files.make_folder(files.folder_of(path))
  if is_done then
    is_done, problem = files.replace(path, ...)
  end
  if not is_done then
    error("cannot write " .. problem, 0)
  end
end

return files
