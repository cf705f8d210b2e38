--- Gathers the text of a program. clua finds the headers itself and hands them to the driver from
--- memory: `-I` cannot name a folder with a space, and the cache must know every header reached.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local prelude = require "clua.program.prelude"

local sources = {}

--- Everything that the driver sees of a program.
---@class clua.Sources
---@field units string[] compiled apart and linked
---@field header_names string[]
---@field headers string[]
---@field options string
---@field name? string for reports
---@field complete boolean false if the driver may read files that are not listed here

---@class clua.SourceFile
---@field name string as messages show it
---@field text string
---@field folder? string where its own includes are looked for first
---@field depth? integer how many includes led to it

---@class clua.Gathering: clua.Sources
---@field named table<string, string>
---@field folders string[]
---@field macros table<string, string|false> header names; false where a macro has several
---@field aliases table<string, string> the driver's name for each header found

---@param name string
---@param line integer
---@return string
function sources.line_directive(name, line)
  local escaped = name:gsub('[%c"\\?]', function(character)
    return ("\\%03o"):format(character:byte())
  end)
  return ('#line %d "%s"\n'):format(line, escaped)
end

---@param path string
---@return clua.SourceFile
local function read_source(path)
  local text, problem = files.read(path)
  if not text then
    check.fail("cannot read %s", problem)
  end
  return { name = path, text = text, folder = files.folder_of(path) }
end

--- Returns a name that is the same however the header was reached, and a way to read it.
---@param state clua.Gathering
---@param name string
---@param from clua.SourceFile
---@return string? identity
---@return (fun(): clua.SourceFile)?
local function locate(state, name, from)
  local function in_memory(text)
    return "memory:" .. name, function()
      return { name = name, text = text }
    end
  end
  if state.named[name] then
    return in_memory(state.named[name])
  end
  for index = 0, #state.folders do
    local folder = state.folders[index] or from.folder
    local path = folder and files.join(folder, name)
    if path and core.stat(path) == "file" then
      return core.real_path(path), function()
        return read_source(path)
      end
    end
  end
  if core.shipped_kernel(name) then
    return in_memory(core.shipped_kernel(name))
  end
end

local DEEPEST = 64
local translate

--- A missing header is only an error if the preprocessor reaches it, so it becomes an `#error`.
---@param state clua.Gathering
---@param name string
---@param from clua.SourceFile
---@param line integer of the directive
---@return string alias
local function add_header(state, name, from, line)
  local identity, read = locate(state, name, from)
  if state.aliases[identity] then
    return state.aliases[identity]
  end
  local index = #state.header_names + 1
  local alias = ("clua_header_%d.h"):format(index)
  state.header_names[index], state.headers[index] = alias, ""
  if identity and read then
    state.aliases[identity] = alias
    if from.depth == DEEPEST then
      check.fail("%s:%d: headers are nested more than %d deep", from.name, line, DEEPEST)
    end
    local header = read()
    header.depth = (from.depth or 0) + 1
    state.headers[index] = translate(state, header)
  else
    state.headers[index] = sources.line_directive(from.name, line)
      .. ('#error "cannot find the header %s"\n'):format((name:gsub('[\\"]', "?")))
  end
  return alias
end

---@param state clua.Gathering
---@param text string
local function note_macros(state, text)
  for name, value in text:gmatch "#[ \t]*define[ \t]+([%w_]+)[ \t]+([^\n]*)" do
    local header = value:match '^"([^"]+)"' or value:match "^<([^>]+)>" or false
    state.macros[name] = (state.macros[name] == nil or state.macros[name] == header) and header
  end
end

--- The file's text as the driver gets it, with the same line numbers.
---@param state clua.Gathering
---@param file clua.SourceFile
---@return string
function translate(state, file)
  file.text = file.text:gsub("^\xEF\xBB\xBF", ""):gsub("\r\n?", "\n")
  if file.text:find("\0", 1, true) then
    check.fail("%s holds a zero byte, so it is no source text; is it saved as UTF-16?", file.name)
  end
  local text = file.text
  note_macros(state, text)
  if text:find("__has_include", 1, true) then
    state.complete = false
  end
  local line, counted = 1, 1
  text = text:gsub("()#[ \t]*include%f[^%w_][ \t]*([^\n]*)", function(position, operand)
    local name, rest = operand:match '^"([^"]+)"(.*)'
    if not name then
      name, rest = operand:match "^<([^>]+)>(.*)"
    end
    if not name then
      name, rest = operand:match "^([%w_]*)(.*)"
      name = state.macros[name]
    end
    local before = file.text:sub(math.max(1, position - 200), position - 1):match "[^\n]*$"
    if not (before:find "^%s*$" or before:find "%*/%s*$") then
      return nil -- inside a comment or a string
    elseif not name then
      state.complete = false
      return nil
    end
    line, counted = line + select(2, file.text:sub(counted, position):gsub("\n", "")), position
    return ('#include "%s"%s'):format(add_header(state, name, file, line), rest)
  end)
  -- The empty line ends a last line that ends in a backslash.
  return sources.line_directive(file.name, 1) .. text .. "\n\n"
end

--- Moves each `-I folder` from the options to `folders`.
---@param options string
---@param folders string[]
---@return string
local function take_include_options(options, folders)
  options = " " .. options
  for _, operand in ipairs { '"([^"]*)"', "'([^']*)'", "(%S+)" } do
    options = options:gsub("%s%-I%s*" .. operand, function(folder)
      folders[#folders + 1] = folder
      return ""
    end)
  end
  return options
end

---@param description clua.ProgramDescription
---@param folders string[]
---@return clua.SourceFile[]
local function list_sources(description, folders)
  local list, seen = {}, {}
  for index, text in ipairs(check.strings(description.source, "source")) do
    local name = index == 1 and "source" or "source " .. index
    list[index] = { name = name, text = text, folder = "." }
  end
  local paths = check.strings(description.files, "files")
  for _, folder in ipairs(check.strings(description.dirs, "dirs")) do
    local names, problem = core.list_directory(folder)
    if not names then
      check.fail("cannot list %s", problem)
    end
    table.sort(names)
    for _, name in ipairs(names) do
      paths[#paths + 1] = name:find "^[^.].*%.cl$" and files.join(folder, name) or nil
    end
    folders[#folders + 1] = folder
  end
  for _, path in ipairs(paths) do
    local identity = core.real_path(path) or path
    list[#list + 1] = not seen[identity] and read_source(path) or nil
    seen[identity] = true
  end
  if #list == 0 then
    check.fail "a program needs source, files, or dirs with a .cl file"
  end
  return list
end

---@param description clua.ProgramDescription
---@param default_precision string
---@return clua.Sources
function sources.gather(description, default_precision)
  local folders = check.strings(description.include, "include")
  ---@type clua.Gathering
  local state = {
    units = {},
    header_names = {},
    headers = {},
    options = take_include_options(description.options or "", folders),
    complete = true,
    named = description.headers or {},
    folders = folders,
    macros = {},
    aliases = {},
  }
  for name, text in pairs(state.named) do
    check.value(name, "string", "each key of headers")
    check.value(text, "string", "header " .. name)
  end
  local defines = prelude.defines(description.defines or {})
  note_macros(state, defines)
  local texts = {}
  for index, file in ipairs(list_sources(description, folders)) do
    state.name = state.name or file.name
    texts[index] = translate(state, file)
    folders[#folders + 1] = not state.complete and file.folder or nil
  end

  local all = table.concat(texts) .. table.concat(state.headers) .. defines .. state.options
  local start = sources.line_directive("defines", 1)
    .. defines
    .. prelude.precision(description.precision, default_precision, all)
  for index, text in ipairs(description.link and texts or { table.concat(texts) }) do
    state.units[index] = start .. text
  end
  for _, folder in ipairs(state.complete and {} or folders) do
    state.options = state.options .. (folder:find "%s" and "" or " -I " .. folder)
  end
  return state
end

return sources
