--- The project's own kernel files, for `--source`. They are recognised by their text.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local tokens = require "clua.program.tokens"

local project = {}

--- `path` is real, and `text` has no white space at its ends.
---@alias clua.ProjectFile { path: string, text: string }

local EXTENSIONS =
  { cl = true, clh = true, h = true, hpp = true, inc = true, ocl = true, opencl = true }

---@param text string
---@return string
local function trimmed(text)
  return text:match("^.*%S", text:find "%S" or 1) or ""
end

---@param folder string
---@param list clua.ProjectFile[]
---@param seen table<string, true>
local function add_folder(folder, list, seen)
  for _, name in ipairs(core.list_directory(folder) or {}) do
    local path = name:sub(1, 1) ~= "." and core.real_path(files.join(folder, name))
    if path and not seen[path] then
      seen[path] = true
      local kind = core.stat(path)
      if kind == "directory" then
        add_folder(path, list, seen)
      elseif kind == "file" and EXTENSIONS[check.lower(name:match "%.(%w+)$" or "")] then
        local text = trimmed(tokens.clean(files.read(path) or ""))
        if text ~= "" then
          list[#list + 1] = { path = path, text = text }
        end
      end
    end
  end
end

--- The longest first, so that no file is taken for a part of another.
---@param folders string[]
---@param own_folder string of the specs, whose copies are not the project's
---@return clua.ProjectFile[]
function project.read(folders, own_folder)
  local list, seen = {}, { [own_folder] = true }
  for _, folder in ipairs(folders) do
    if core.stat(folder) ~= "directory" then
      error(("--source needs a folder, and %s is none"):format(folder), 0)
    end
    add_folder(assert(core.real_path(folder)), list, seen)
  end
  table.sort(list, function(a, b)
    if #a.text ~= #b.text then
      return #a.text > #b.text
    end
    return #a.path < #b.path or #a.path == #b.path and a.path < b.path
  end)
  return list
end

--- Of several files with a header's text, the one that was read is best, and then one of its name.
---@param list clua.ProjectFile[]
---@param header clua.SourceFile
---@return string? path
function project.find_header(list, header)
  local text, best = trimmed(header.text), nil
  for _, file in ipairs(list) do
    if file.text == text and file.path == header.identity then
      return file.path
    elseif file.text == text and files.name_of(file.path) == files.name_of(header.name) then
      best = best or file.path
    end
  end
  return best
end

--- The first of the files that stands in the text, on lines of its own.
---@param list clua.ProjectFile[]
---@param text string
---@return clua.ProjectFile?
---@return string before
---@return string after
function project.find_within(list, text)
  for _, file in ipairs(list) do
    local from, to = text:find(file.text, 1, true)
    if from then
      local before, after = text:sub(1, from - 1), text:sub(to + 1)
      if (before:reverse() .. "\n"):find "^[ \t]*\n" and (after .. "\n"):find "^[ \t]*\n" then
        return file, before, (after:gsub("^[ \t]*\n", ""))
      end
    end
  end
  return nil, text, ""
end

return project
