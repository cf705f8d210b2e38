--- Writes a program as the driver gets it. clua finds the headers itself and hands them over from
--- memory, under names of its own: `-I` cannot name a folder with a space, and the cache must know
--- every header reached. Every line keeps its number, so a directive that needs several lines in
--- its place becomes the `#include` of a header that holds them.
local reach = require "clua.program.reach"
local tokens = require "clua.program.tokens"

local sources = {}

--- Everything that the driver sees of a program.
---@class clua.Sources
---@field units string[] compiled apart and linked
---@field header_names string[]
---@field headers string[]
---@field options string
---@field name? string for reports
---@field complete boolean false if the build may depend on more than this
---@field allow? clua.Allowance[] the findings of the sanitizer that are accepted
---@field labels? table<string, string> what the user calls the names of generated source
---@field is_own? boolean it is one of clua's algorithms

---@class clua.Writing
---@field state clua.Reach
---@field result clua.Sources
---@field files clua.SourceFile[] those that are included, in the order of first mention
---@field slots table<clua.SourceFile, integer> the index of each among the headers
---@field guards table<string, integer> for the files that may be read only once, by identity
---@field edits table<clua.SourceFile, clua.Edit[]>

--- What makes a build depend on more than its text.
local UNREPEATABLE = { "__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed" }

---@param name string
---@param line integer
---@return string
function sources.line_directive(name, line)
  local escaped = name:gsub('[%c"\\?]', function(character)
    return ("\\%03o"):format(character:byte())
  end)
  return ('#line %d "%s"\n'):format(line, escaped)
end

---@param writing clua.Writing
---@param text string
---@return integer slot
local function add_header(writing, text)
  local slot = #writing.result.headers + 1
  writing.result.headers[slot] = text
  writing.result.header_names[slot] = ("clua_header_%d.h"):format(slot)
  return slot
end

---@param writing clua.Writing
---@param slot integer
---@return string
local function include_line(writing, slot)
  return ('#include "%s"'):format(writing.result.header_names[slot])
end

--- One line that does what these do, and reports errors at the directive.
---@param writing clua.Writing
---@param site clua.Site
---@param lines string[]
---@return string
local function as_one_line(writing, site, lines)
  if #lines == 1 then
    return lines[1]
  end
  local place = sources.line_directive(site.file.name, site.directive.line)
  return include_line(
    writing,
    add_header(writing, place .. table.concat(lines, "\n" .. place) .. "\n")
  )
end

--- What is wrong with an include only matters if the preprocessor reaches it.
---@param message string
---@return string
local function error_line(message)
  return ('#error "%s"'):format((message:gsub('[%c"]', "'")))
end

---@param writing clua.Writing
---@param site clua.Site
---@param choice clua.Choice
---@return string
local function write_choice(writing, site, choice)
  local file = choice.file
  if not file or file.problem then
    return error_line(
      file and file.problem or "cannot find the header " .. choice.header:sub(2, -2)
    )
  elseif not writing.slots[file] then
    writing.slots[file] = add_header(writing, "")
    table.insert(writing.files, file)
  end
  local lines = { include_line(writing, writing.slots[file]) }
  if site.directive.name == "import" then
    table.insert(lines, 1, "#define CLUA_ONCE_" .. writing.guards[file.identity])
  end
  return as_one_line(writing, site, lines)
end

---@param writing clua.Writing
---@param site clua.Site
---@return string
local function write_include(writing, site)
  local first = site.directive.choices[1]
  if first and not first.test then
    return write_choice(writing, site, first)
  end
  local computed = require "clua.program.computed"
  local lines = computed.branches(writing.state, site, error_line, function(choice)
    return write_choice(writing, site, choice)
  end)
  return as_one_line(writing, site, lines)
end

--- The line that takes the directive's place, if it needs one.
---@param writing clua.Writing
---@param file clua.SourceFile
---@param directive clua.Directive
---@return string?
local function write_directive(writing, file, directive)
  local pragma = directive.name == "pragma" and directive.subject
  if directive.choices then
    return write_include(writing, { file = file, directive = directive })
  elseif directive.number then
    local original = file.text:sub(directive.from, directive.to) .. "\n"
    local lines =
      { original, require("clua.program.macros").mark(directive.subject, directive.number) }
    return as_one_line(writing, { file = file, directive = directive }, lines)
  elseif pragma == "once" then
    return "#define CLUA_ONCE_" .. writing.guards[file.identity]
  elseif pragma == "push_macro" or pragma == "pop_macro" then
    local site = { file = file, directive = directive }
    return as_one_line(
      writing,
      site,
      require("clua.program.computed").pragma_lines(writing.state, site)
    )
  end
end

---@param writing clua.Writing
---@param file clua.SourceFile
---@return string
local function write_file(writing, file)
  local own = writing.edits[file] or {}
  local edits = table.move(own, 1, #own, 1, {})
  for _, directive in ipairs(file.directives) do
    local line = write_directive(writing, file, directive)
    if line then
      edits[#edits + 1] = { from = directive.from, to = directive.to, text = line }
    end
    for _, answer in ipairs(directive.answers or {}) do
      edits[#edits + 1] = answer
    end
  end
  -- The empty line ends a last line that ends in a backslash.
  local text = sources.line_directive(file.name, 1) .. tokens.edit(file.text, edits) .. "\n\n"
  local guard = writing.guards[file.identity]
  if guard then
    local form =
      "#if !defined CLUA_ONCE_%d || !defined CLUA_READ_%d\n#define CLUA_READ_%d\n%s#endif\n"
    return form:format(guard, guard, guard, text)
  end
  return text
end

--- The compiler may get one file under several names, so `#pragma once` and `#import` become guards.
---@param state clua.Reach
---@return table<string, integer>
local function number_guards(state)
  local marked, guards = {}, {}
  for _, file in ipairs(state.files) do
    for _, directive in ipairs(file.directives) do
      if directive.name == "pragma" and directive.subject == "once" then
        marked[#marked + 1] = file
      elseif directive.name == "import" then
        for _, choice in ipairs(directive.choices) do
          marked[#marked + 1] = choice.file
        end
      end
    end
  end
  for number, file in ipairs(marked) do
    guards[file.identity] = number
  end
  return guards
end

--- Clang takes `/*` in a message for the start of a comment only where it skips the directive, so
--- there is no telling what the lines after it are.
---@param file clua.SourceFile
---@param directive clua.Directive
---@return boolean
local function may_open_comment(file, directive)
  return tokens.has_message(directive)
    and tokens.contains("x" .. file.text:sub(directive.from, directive.to), "/*")
end

---@param state clua.Reach
---@return boolean
local function is_complete(state)
  for _, word in ipairs(UNREPEATABLE) do
    if state.notable[word] then
      return false
    end
  end
  for _, file in ipairs(state.files) do
    for _, directive in ipairs(file.directives) do
      if directive.name == "embed" or may_open_comment(file, directive) then
        return false
      end
    end
  end
  return state.flags.are_known and not state.options.notable.__has_include
end

---@param state clua.Reach
---@param complete boolean
---@return string
local function write_options(state, complete)
  local words = { "", table.unpack(state.flags.passed) }
  for _, place in ipairs(complete and {} or state.search.places) do
    if not place.store and not place.folder:find "[%s\"']" then
      words[#words + 1] = "-I " .. place.folder
    end
  end
  return table.concat(words, " ")
end

---@param state clua.Reach
---@return boolean
local function needs_precision(state)
  for _, file in ipairs(state.files) do
    if file.identity == "shipped:clua/complex.h" then -- vcomplex follows vfloat
      return true
    end
  end
  return tokens.mentions_vfloat(state.notable)
end

--- The texts that are compiled apart, each after the headers that were listed before it.
---@param listed clua.SourceFile[]
---@param texts string[] of each
---@return string[]
local function linked_units(listed, texts)
  local units, headers = {}, ""
  for index, file in ipairs(listed) do
    if file.is_header then
      headers = headers .. texts[index]
    else
      units[#units + 1] = headers .. texts[index]
    end
  end
  return units
end

---@param description clua.ProgramDescription
---@param default_precision string
---@return clua.Sources
function sources.gather(description, default_precision)
  local state = reach.read(description)
  local complete = is_complete(state)
  local result = {
    units = {},
    header_names = {},
    headers = {},
    options = write_options(state, complete),
    name = state.sources[1].name,
    complete = complete,
  }
  local types, checks, edits = "", "", {}
  if description.precision or needs_precision(state) then
    types, checks, edits =
      require("clua.program.precision").apply(state, description.precision, default_precision)
  end
  local writing = {
    state = state,
    result = result,
    files = {},
    slots = {},
    guards = number_guards(state),
    edits = edits,
  }

  local start, texts = {}, {}
  for _, directive in ipairs(state.options.directives) do
    if directive.number then
      start[#start + 1] = require("clua.program.macros").mark(directive.subject, directive.number)
    end
  end
  start[#start + 1] = write_file(writing, state.defines) .. types
  if #state.forced.directives > 0 then
    start[#start + 1] = write_file(writing, state.forced)
  end
  for index, file in ipairs(state.sources) do
    texts[index] = write_file(writing, file)
  end
  for _, file in ipairs(writing.files) do -- the list grows on the way
    result.headers[writing.slots[file]] = write_file(writing, file)
  end
  if checks ~= "" then
    checks = sources.line_directive("precision", 1) .. checks
  end
  local units = description.link and linked_units(state.sources, texts) or { table.concat(texts) }
  for index, text in ipairs(units) do
    result.units[index] = table.concat(start) .. text .. checks
  end
  return result
end

return sources
