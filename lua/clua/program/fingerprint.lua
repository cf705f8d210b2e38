--- A hash of what a program means. Tuning stores keep it, so what goes into it must never change.
--- Layout counts only where it reaches the code: through `__LINE__`, or the operator `#`.
local core = require "clua.core"
local macros = require "clua.program.macros"
local reach = require "clua.program.reach"
local tokens = require "clua.program.tokens"

local fingerprint = {}

---@class clua.Hashing
---@field parts (string|integer)[] none holds a zero byte
---@field files clua.SourceFile[] in the order of first mention
---@field numbers table<clua.SourceFile, integer>
---@field reads_line table<string, true> `__LINE__`, and the macros that lead to it
---@field quotes table<string, true> the macros that may turn their arguments into strings
---@field quoted table<string, true> the macros whose bodies may end up in those strings

---@param file clua.SourceFile
---@return boolean
local function is_shipped(file)
  return file.beside.store == "shipped"
end

--- Makes a function that is given each token in turn, and tells whether it stands in the
--- parentheses after one of the names.
---@param names table<string, true>
---@return fun(text: string): boolean
local function watch_arguments(names)
  local depth, previous = 0, nil
  return function(text)
    local is_inside = depth > 0
    if text == "(" and (is_inside or names[previous]) then
      depth = depth + 1
    elseif text == ")" and is_inside then
      depth = depth - 1
    end
    previous = text
    return is_inside
  end
end

---@param files clua.SourceFile[]
---@return clua.Hashing
local function new_hashing(files)
  local bodies, users = {}, {} -- the tokens of each macro, and the macros that hold each token
  for _, file in ipairs(files) do
    for _, directive in ipairs(file.directives) do
      local name = directive.name == "define" and directive.subject or ""
      for _, token in
        ipairs(name ~= "" and macros.parse(tokens.list(file.text, directive)).body or {})
      do
        bodies[name], users[token.text] = bodies[name] or {}, users[token.text] or {}
        table.insert(bodies[name], token.text)
        table.insert(users[token.text], name)
      end
    end
  end
  local quotes, arguments = macros.closure({ "#" }, users), {}
  for _, file in ipairs(users["#"] and files or {}) do
    local is_argument = watch_arguments(quotes)
    for text in tokens.each(file.text) do
      if is_argument(text) then
        arguments[#arguments + 1] = text
      end
    end
  end
  return {
    parts = {},
    files = {},
    numbers = {},
    reads_line = macros.closure({ "__LINE__" }, users),
    quotes = quotes,
    quoted = macros.closure(arguments, bodies),
  }
end

---@param hashing clua.Hashing
---@param part string|integer
local function add(hashing, part)
  hashing.parts[#hashing.parts + 1] = part
end

--- A header is known by its turn, so that neither its path nor how it is spelled counts.
---@param hashing clua.Hashing
---@param file clua.SourceFile?
local function add_reference(hashing, file)
  if not file or file.problem then
    return add(hashing, "\nmissing")
  elseif is_shipped(file) then
    return add(hashing, "\nshipped " .. file.name)
  elseif not hashing.numbers[file] then
    table.insert(hashing.files, file)
    hashing.numbers[file] = #hashing.files
  end
  add(hashing, "\nfile " .. hashing.numbers[file])
end

---@param hashing clua.Hashing
---@param file clua.SourceFile
---@param directive clua.Directive
local function add_directive(hashing, file, directive)
  local list, choices = tokens.list(file.text, directive), directive.choices or {}
  local is_written_out = choices[1] and not choices[1].test
  local is_define = directive.name == "define"
  local body = is_define and #list - #macros.parse(list).body + 1 or 3
  local is_quoted = is_define and hashing.quoted[directive.subject]
  local is_argument = watch_arguments(hashing.quotes)
  add(hashing, "\ndirective")
  for index = 2, (is_written_out or tokens.has_message(directive)) and math.min(#list, 2) or #list do
    local token = list[index]
    if index == body then
      add(hashing, "\nbody")
    end
    local counts_gap = index >= body and is_argument(token.text) or is_quoted and index > body
    if counts_gap and token.gap ~= "" then
      add(hashing, " ")
    end
    if not is_define and index >= body and hashing.reads_line[token.text] then
      add(hashing, "\nline " .. directive.line)
    end
    add(hashing, token.text)
  end
  for _, choice in ipairs(choices) do
    add_reference(hashing, choice.file)
  end
  for _, answer in ipairs(directive.answers or {}) do
    add(hashing, "\nanswer " .. answer.text)
  end
  add(hashing, "\nend")
end

---@param hashing clua.Hashing
---@param file clua.SourceFile
local function add_file(hashing, file)
  local turn, skip_to = 1, 0
  local is_quoted = watch_arguments(hashing.quotes)
  local is_in_line_reader = watch_arguments(hashing.reads_line)
  add(hashing, "\nstart")
  for text, gap, from, _, line in tokens.each(file.text) do
    local directive = file.directives[turn]
    if directive and from == directive.from then
      add_directive(hashing, file, directive)
      turn, skip_to = turn + 1, directive.to
    elseif from > skip_to then
      if is_quoted(text) and gap ~= "" then
        add(hashing, " ")
      end
      if is_in_line_reader(text) or hashing.reads_line[text] then
        add(hashing, "\nline " .. line)
      end
      add(hashing, text)
    end
  end
end

---@param description clua.ProgramDescription
---@return string
function fingerprint.of(description)
  local state, own = reach.read(description), {}
  for _, file in ipairs(state.files) do
    if not is_shipped(file) then
      own[#own + 1] = file
    end
  end
  local hashing = new_hashing(own)
  add(hashing, description.precision or "")
  add(hashing, description.link and "link" or "join")
  add(hashing, table.concat(state.flags.passed, " "))
  add_reference(hashing, state.defines)
  add_reference(hashing, state.forced)
  for _, file in ipairs(state.sources) do
    if file.is_header and description.link then
      add(hashing, "\nheader")
    end
    add_reference(hashing, file)
  end
  for _, file in ipairs(hashing.files) do -- the list grows on the way
    add_file(hashing, file)
  end
  return core.hash(table.concat(hashing.parts, "\0"))
end

return fingerprint
