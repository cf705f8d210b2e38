--- Saves a build's sources and headers beside the specs, and says how a spec builds them again.
--- Every line keeps its number. An `#include` is rewritten only if it would no longer find its file.
local core = require "clua.core"
local files = require "clua.files"
local text = require "clua.record.text"
local tokens = require "clua.program.tokens"

local sources = {}

--- While it is laid out, a build's folder has this name. Any other is as far from the project's files.
local UNNAMED = "\0"

---@class clua.SourceLayout
---@field home string the real path of the build's folder
---@field own_files clua.ProjectFile[]
---@field paths table<string, string> of the headers, by their identity and text
---@field saved table<string, string> the text of each file that is to be written, by its path
---@field include string[]
---@field first_name? string

---@param layout clua.SourceLayout
---@param wanted string a path under the build's folder
---@return string path
local function claim(layout, wanted)
  local stem, extension = wanted:match "^(.-)(%.?[^./]*)$"
  local path, number = wanted, 1
  while layout.saved[path] do
    number = number + 1
    path = ("%s_%d%s"):format(stem, number, extension)
  end
  layout.saved[path] = ""
  return path
end

--- The name itself if it stays inside a folder, and else only its last part.
---@param written string
---@return string
local function safe_name(written)
  for part in (written .. "/"):gmatch "([^/]*)/" do
    if text.file_name(part) ~= part then
      return text.file_name(files.name_of(written))
    end
  end
  return written
end

---@param layout clua.SourceLayout
---@param folder string
local function add_include(layout, folder)
  for _, each in ipairs(layout.include) do
    if each == folder then
      return
    end
  end
  table.insert(layout.include, folder)
end

local place_file

---@param layout clua.SourceLayout
---@param choice clua.Choice
---@param from string the folder of the file that includes it
---@return string path
local function place_header(layout, choice, from)
  local file = assert(choice.file)
  local key = file.identity .. "\0" .. file.text
  if not layout.paths[key] then
    local name = safe_name(choice.header:sub(2, -2))
    local is_beside = from:find(layout.home, 1, true) and not name:find "/"
    layout.paths[key] = require("clua.record.project").find_header(layout.own_files, file)
      or claim(layout, files.join(is_beside and from or layout.home, name))
    place_file(layout, file, layout.paths[key])
  end
  return layout.paths[key]
end

--- What `__has_include` found in the app's folders, where that is certain.
---@param directive clua.Directive
---@return clua.Edit[]
local function certain_answers(directive)
  for _, answer in ipairs(directive.answers or {}) do
    if not answer.text:find "^[01]?$" then
      return {}
    end
  end
  return directive.answers or {}
end

--- Places the headers of a file, and notes its text if it is not the project's.
---@param layout clua.SourceLayout
---@param file clua.SourceFile
---@param path string
function place_file(layout, file, path)
  local from, edits = files.folder_of(path), {}
  for _, directive in ipairs(file.directives) do
    local answers = certain_answers(directive)
    table.move(answers, 1, #answers, #edits + 1, edits)
    for _, choice in ipairs(directive.choices or {}) do
      if choice.file and choice.file ~= file and not choice.file.identity:find "^shipped:" then
        local target, written = place_header(layout, choice, from), choice.header:sub(2, -2)
        local way = files.relative(from, target)
        local is_found = way == written and directive.name ~= "include_next"
        if not is_found and layout.saved[path] and #directive.choices == 1 then
          local word = directive.name == "import" and "import" or "include"
          local line = ('#%s "%s"'):format(word, way)
          edits[#edits + 1] = { from = directive.from, to = directive.to, text = line }
        elseif not is_found and target:sub(-#written - 1) == "/" .. written then
          add_include(layout, target:sub(1, -#written - 2))
        end
      end
    end
  end
  if layout.saved[path] then
    layout.saved[path] = tokens.edit(file.text, edits)
  end
end

--- A source with no name is called after its first kernel.
---@param piece clua.RecordedPiece
---@return string
local function name_of(piece)
  local is_kernel, previous = false, nil
  for spelling in tokens.each(piece.name and "" or piece.text) do
    if is_kernel and previous == "void" and tokens.is_word(spelling) then
      return text.file_name(spelling .. ".cl")
    end
    is_kernel, previous = is_kernel or spelling == "kernel" or spelling == "__kernel", spelling
  end
  return text.file_name(piece.name or "source.cl")
end

---@param layout clua.SourceLayout
---@param unit clua.RecordedUnit
---@return string[] paths in the order of compiling
local function place_unit(layout, unit)
  local paths = {}
  for _, directive in ipairs(unit.reach.forced.directives) do
    if directive.choices[1].file then
      paths[#paths + 1] = place_header(layout, directive.choices[1], layout.home)
    end
  end
  for index, piece in ipairs(unit.pieces) do
    paths[#paths + 1] = piece.path or claim(layout, files.join(layout.home, name_of(piece)))
    place_file(layout, unit.reach.sources[index], paths[#paths])
  end
  layout.first_name = layout.first_name or files.name_of(paths[#paths])
  return paths
end

--- One file that stands for a unit of a linked program.
---@param layout clua.SourceLayout
---@param paths string[]
---@param macros string
---@return string path
local function wrap(layout, paths, macros)
  local lines = { (macros:gsub("\n\n", "\n")) }
  for _, path in ipairs(paths) do
    lines[#lines + 1] = ('#include "%s"\n'):format(files.relative(layout.home, path))
  end
  local path = claim(layout, files.join(layout.home, "unit.cl"))
  layout.saved[path] = table.concat(lines)
  return path
end

--- A program has one set of options, so units that differ in theirs define their macros in files.
---@param units clua.RecordedUnit[]
---@return string options
---@return boolean has_macros
local function common_options(units)
  local are_alike, words, seen = true, {}, { ["-cl-kernel-arg-info"] = true }
  for _, unit in ipairs(units) do
    are_alike = are_alike and unit.reach.flags.macros == units[1].reach.flags.macros
  end
  for position, unit in ipairs(units) do
    for _, word in ipairs(unit.reach.flags.passed) do
      local is_macro = require("clua.program.flags").read(word).macros ~= ""
      if is_macro and are_alike and position == 1 or not is_macro and not seen[word] then
        words[#words + 1], seen[word] = word, true
      end
    end
  end
  return table.concat(words, " "), are_alike
end

---@param folder string
---@param layout clua.SourceLayout
---@return boolean
local function holds(folder, layout)
  for path, contents in pairs(layout.saved) do
    local present = files.read(folder .. path:sub(#layout.home + 1))
    if not present or tokens.clean(present) ~= contents then
      return false
    end
  end
  return true
end

--- The first folder that is free, or that already holds these very files. So no edit is lost.
---@param layout clua.SourceLayout
---@return string name
local function write_files(layout)
  local stem, parent = layout.first_name:match "^(.[^.]*)", files.folder_of(layout.home)
  local name, number = stem, 1
  while core.stat(files.join(parent, name)) and not holds(files.join(parent, name), layout) do
    number = number + 1
    name = ("%s_%d"):format(stem, number)
  end
  if not core.stat(files.join(parent, name)) then
    for path, contents in pairs(layout.saved) do
      files.write(files.join(parent, name) .. path:sub(#layout.home + 1), contents)
    end
  end
  return name
end

--- Gives the fields of the description for `cl.program`.
---@param build clua.RecordedBuild
---@param folder string the real path of the specs
---@param own_files clua.ProjectFile[]
---@return clua.Phrase[]
function sources.save(build, folder, own_files)
  local home = ("%s/kernels/%s"):format(folder, UNNAMED)
  local layout = { home = home, own_files = own_files, paths = {}, saved = {}, include = {} }
  local options, has_macros = common_options(build.units)
  local is_linked, paths = #build.units > 1, {}
  for _, unit in ipairs(build.units) do
    local own, macros = place_unit(layout, unit), has_macros and "" or unit.reach.flags.macros
    if is_linked and (#own > 1 or macros ~= "") then
      own = { wrap(layout, own, macros) }
    end
    table.move(own, 1, #own, #paths + 1, paths)
  end
  local name = write_files(layout)

  local function written(list)
    local items = {}
    for index, path in ipairs(list) do
      items[index] = text.path((files.relative(folder, path):gsub(UNNAMED, { [UNNAMED] = name })))
    end
    return text.list(items)
  end
  local fields = { text.field("parts", written(paths)) }
  if layout.include[1] then
    table.insert(fields, text.field("include", written(layout.include)))
  end
  if options ~= "" then
    table.insert(fields, text.field("options", text.string(options)))
  end
  if is_linked then
    table.insert(fields, "link = true")
  end
  return fields
end

return sources
