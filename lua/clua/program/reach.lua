--- Reads a program's sources, and every header that they may reach under any conditions.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local parts = require "clua.program.parts"
local search = require "clua.program.search"
local tokens = require "clua.program.tokens"

local reach = {}

---@class clua.SourceFile: clua.Found
---@field text string
---@field directives clua.Directive[]
---@field notable table<string, integer> as tokens.outline gives them
---@field problem? string why it cannot be compiled
---@field is_header? boolean among the sources: it starts each later unit, and is none itself

--- A header that a directive may name.
---@class clua.Choice: clua.Expansion
---@field test? string nil if the name is written out
---@field file? clua.SourceFile nil if there is no such header

---@class clua.Directive
---@field choices? clua.Choice[] of an include
---@field is_too_hard? boolean for an include whose macros could not be followed
---@field number? integer of a `#define`, among the definitions of a macro in a header's name
---@field answers? clua.Edit[] that answer its `__has_include`

---@class clua.Site
---@field file clua.SourceFile
---@field directive clua.Directive
---@field certain? table<string, clua.Directive> the run of definitions right before an include

---@class clua.Macro
---@field sites clua.Site[] its `#define` directives
---@field parsed? integer how many of those are in `definitions`
---@field definitions? clua.Definition[] that differ
---@field numbers? table<string, integer> of each definition, by its text
---@field users? clua.Site[] includes to expand again if it gains a definition

---@class clua.Reach
---@field flags clua.Flags
---@field search clua.Search
---@field options clua.SourceFile the `-D` options
---@field defines clua.SourceFile
---@field forced clua.SourceFile the `-include` options
---@field sources clua.SourceFile[]
---@field files clua.SourceFile[] all of the above, and the headers
---@field headers table<string, clua.SourceFile>
---@field macros table<string, clua.Macro>
---@field notable table<string, true> over all files
---@field loses_track? boolean of which definition of a macro is in force
---@field counts_positions boolean a header that is found in two ways is two files
---@field has_include_next? boolean
---@field budget { steps: integer } for expanding macros
---@field pending clua.Site[] includes of macros that are yet to be expanded
---@field is_pending table<clua.Site, true>

local INCLUDES = { include = true, include_next = true, import = true }
local NO_FLAGS =
  { passed = {}, folders = {}, forced = {}, defines = "", macros = "", are_known = true }
local FIRST_STEPS, STEPS_PER_DIRECTIVE = 200000, 50

---@param state clua.Reach
---@param found clua.Found
---@return clua.SourceFile
local function add_file(state, found)
  local file = found --[[@as clua.SourceFile]]
  local text, problem = found.text, nil
  if not text then
    text, problem = files.read(file.name)
  end
  file.text = tokens.clean(text or "")
  file.directives, file.notable = tokens.outline(file.text)
  if not text then
    file.problem = "cannot read " .. problem
  elseif text:find("\0", 1, true) then
    file.problem = file.name
      .. " holds a zero byte, so it is no source text; is it saved as UTF-16?"
  elseif file.notable["/*"] then
    file.problem = ("%s:%d: unterminated /* comment"):format(file.name, file.notable["/*"])
  end
  if file.problem then
    file.text, file.directives, file.notable = "", {}, {}
  end
  state.files[#state.files + 1] = file
  return file
end

--- What a header includes depends on the folder that it was found in, which a link can change, and
--- with `#include_next` on how far the search had come.
---@param state clua.Reach
---@param site clua.Site
---@param header string
---@return clua.SourceFile?
local function header_for(state, site, header)
  if header == "__FILE__" then
    return site.file
  end
  local found = search.find(state.search, header, site.file, site.directive.name == "include_next")
  if not found then
    return nil
  end
  local folder = not found.text and core.real_path(found.beside.folder) or ""
  local position = state.counts_positions and found.position or 0
  local key = ("%s\0%s\0%d"):format(found.identity, folder, position)
  state.headers[key] = state.headers[key] or add_file(state, found)
  return state.headers[key]
end

---@param state clua.Reach
---@param site clua.Site
local function expand_include(state, site)
  local list = tokens.list(site.file.text, site.directive)
  local choices =
    require("clua.program.computed").expansions(state, table.move(list, 3, #list, 1, {}), site)
  site.directive.choices, site.directive.is_too_hard = choices or {}, not choices
  for _, choice in ipairs(site.directive.choices) do
    choice.file = header_for(state, site, choice.header)
  end
end

---@param state clua.Reach
---@param site clua.Site
local function postpone(state, site)
  if not state.is_pending[site] then
    state.is_pending[site] = true
    table.insert(state.pending, site)
  end
end

---@param state clua.Reach
---@param file clua.SourceFile
local function follow(state, file)
  state.budget.steps = state.budget.steps + STEPS_PER_DIRECTIVE * #file.directives
  for token in pairs(file.notable) do
    state.notable[token] = true
  end
  local certain = {}
  for _, directive in ipairs(file.directives) do
    local subject = directive.subject or ""
    if directive.name == "define" then
      local macro = state.macros[subject] or { sites = {} }
      state.macros[subject] = macro
      table.insert(macro.sites, { file = file, directive = directive })
      for _, user in ipairs(macro.users or {}) do
        postpone(state, user)
      end
      macro.users = nil
    elseif INCLUDES[directive.name] then
      local site = { file = file, directive = directive, certain = certain }
      state.has_include_next = state.has_include_next or directive.name == "include_next"
      if subject:find '^".+"$' or subject:find "^<.+>$" then
        directive.choices = { { header = subject, file = header_for(state, site, subject) } }
      else
        postpone(state, site)
      end
    end
    if directive.name == "define" then
      certain[subject] = directive
    elseif directive.name == "undef" then
      certain[subject] = nil
    else
      certain = {}
    end
  end
end

--- A header may define more for a macro to expand to, so this goes on until nothing is new.
---@param state clua.Reach
local function follow_all(state)
  local followed = 0
  repeat
    while followed < #state.files do
      followed = followed + 1
      follow(state, state.files[followed])
    end
    local pending = state.pending
    state.pending, state.is_pending = {}, {}
    for _, site in ipairs(pending) do
      expand_include(state, site)
    end
  until followed == #state.files
end

---@param state clua.Reach
---@param name string
---@param text string
---@return clua.SourceFile
local function add_text(state, name, text)
  return add_file(
    state,
    { name = name, identity = "text:" .. name, text = text, beside = { folder = "." } }
  )
end

---@param state clua.Reach
---@param name string
---@return clua.SourceFile
local function add_listed_header(state, name)
  local found = search.find(state.search, ('"%s"'):format(name), state.forced, false)
    or check.fail("cannot find the header %s", core.describe(name))
  local file = add_file(state, found)
  file.is_header = true
  return file
end

---@param state clua.Reach
---@param description clua.ProgramDescription
---@return clua.SourceFile[]
local function add_sources(state, description)
  local list, seen, texts = {}, {}, 0
  for _, part in ipairs(parts.of(description)) do
    if part.source then
      texts = texts + 1
      list[#list + 1] = add_text(state, texts == 1 and "source" or "source " .. texts, part.source)
    elseif part.header then
      list[#list + 1] = add_listed_header(state, part.header)
    end
    for _, path in ipairs(part.dir and parts.paths_in(part.dir) or { part.file }) do
      local found = search.on_disk(path)
      if not seen[found.identity] or part.is_listed and part.file then
        seen[found.identity] = true
        list[#list + 1] = add_file(state, found)
      end
    end
  end
  if #list == 0 then
    check.fail "a program needs source, files, parts, or dirs with a .cl file"
  elseif description.link and list[#list].is_header then
    check.fail("with link, the header %s must come before a source", list[#list].name)
  end
  return list
end

---@param description clua.ProgramDescription
---@param given table<string, string[]> the folders in its options
---@return clua.Search
local function search_for(description, given)
  for name, text in pairs(description.headers or {}) do
    check.value(name, "string", "each key of headers")
    check.value(text, "string", "header " .. name)
  end
  local folders = check.strings(description.include, "include")
  local dirs = {}
  for _, part in ipairs(parts.of(description)) do
    dirs[#dirs + 1] = part.dir
  end
  for _, more in ipairs {
    given["-I"] or {},
    dirs,
    given["-isystem"] or {},
    given["-idirafter"] or {},
  } do
    table.move(more, 1, #more, #folders + 1, folders)
  end
  return search.new(description.headers or {}, given["-iquote"] or {}, folders)
end

---@param description clua.ProgramDescription
---@param counts_positions boolean
---@return clua.Reach
local function read_files(description, counts_positions)
  local options = description.options and require("clua.program.flags").read(description.options)
    or NO_FLAGS
  ---@type table
  local state = {
    flags = options,
    search = search_for(description, options.folders),
    counts_positions = counts_positions,
    files = {},
    headers = {},
    macros = {},
    notable = {},
    budget = { steps = FIRST_STEPS },
    pending = {},
    is_pending = {},
  }
  local forced = {}
  for index, path in ipairs(options.forced) do
    if path:find '[%c"]' then
      check.fail("-include cannot take the name %s", core.describe(path))
    end
    forced[index] = ('#include "%s"\n'):format(path)
  end
  state.options = add_text(state, "options", options.defines)
  local defines = description.defines
    and require("clua.program.prelude").defines(description.defines)
  state.defines = add_text(state, "defines", defines or "")
  state.forced = add_text(state, "-include", table.concat(forced))
  state.sources = add_sources(state, description)
  for _, file in ipairs(state.files) do
    if file.problem then
      check.fail("%s", file.problem)
    end
  end
  follow_all(state)
  return state
end

---@param description clua.ProgramDescription
---@return clua.Reach
function reach.read(description)
  local state = read_files(description, false)
  if state.has_include_next or state.notable.__has_include_next then
    state = read_files(description, true)
  end
  if state.notable.__has_include or state.notable.__has_include_next then
    require("clua.program.presence").answer(state)
  end
  return state
end

return reach
