--- Answers `__has_include`, since the compiler does not know where clua looks for headers. The word
--- goes and its operand becomes 1 or 0, which also serves a macro such as `HAS(x)` that wraps it.
local computed = require "clua.program.computed"
local macros = require "clua.program.macros"
local search = require "clua.program.search"
local tokens = require "clua.program.tokens"

local presence = {}

local OPERATORS = { __has_include = true, __has_include_next = true }
local MAY_ASK = { ["if"] = true, elif = true, define = true }

--- An expression that is an error only if the compiler evaluates it.
local UNKNOWN = "1 / 0"

---@class clua.Asking: clua.Site
---@field list clua.Token[]
---@field first integer the index of the expression, or of the macro's body
---@field parameters table<string, integer>

---@param state clua.Reach
---@return clua.Asking[]
local function list_lines(state)
  local lines = {}
  for _, file in ipairs(state.files) do
    for _, directive in ipairs(file.directives) do
      if MAY_ASK[directive.name] then
        local list = tokens.list(file.text, directive)
        local definition = directive.name == "define" and macros.parse(list)
        lines[#lines + 1] = {
          file = file,
          directive = directive,
          list = list,
          first = definition and #list - #definition.body + 1 or 3,
          parameters = definition and definition.parameters or {},
        }
      end
    end
  end
  return lines
end

---@param line clua.Asking
---@param index integer
---@return string?
local function text_at(line, index)
  return line.list[index] and line.list[index].text
end

--- Whether the word at `index` gets its operand from whoever uses the macro that the line defines.
---@param line clua.Asking
---@param index integer
---@return boolean
local function passes_on(line, index)
  if line.directive.name ~= "define" then
    return false
  end
  return index == #line.list
    or text_at(line, index + 1) == "("
      and line.parameters[text_at(line, index + 2)] ~= nil
      and text_at(line, index + 3) == ")"
end

--- The operator behind each word that asks: itself, or a macro that leads to it.
---@param lines clua.Asking[]
---@return table<string, string>
local function find_askers(lines)
  local wrappers = {}
  for _, line in ipairs(lines) do
    for index = line.first, #line.list do
      if passes_on(line, index) then
        local word = line.list[index].text
        wrappers[word] = wrappers[word] or {}
        table.insert(wrappers[word], line.directive.subject)
      end
    end
  end
  local words, askers = { "__has_include", "__has_include_next" }, {}
  for _, word in ipairs(words) do -- the list grows on the way
    askers[word] = askers[word] or word
    for _, wrapper in ipairs(wrappers[word] or {}) do
      if not askers[wrapper] and not OPERATORS[wrapper] then
        askers[wrapper], words[#words + 1] = askers[word], wrapper
      end
    end
  end
  return askers
end

--- The tokens between the parenthesis at `open` and its partner.
---@param line clua.Asking
---@param open integer
---@return clua.Token[]
local function operand_at(line, open)
  local operand, depth = {}, 0
  for index = open + 1, #line.list do
    local text = line.list[index].text
    depth = depth + (text == "(" and 1 or text == ")" and -1 or 0)
    if depth < 0 then
      break
    end
    operand[#operand + 1] = line.list[index]
  end
  return operand
end

--- Makes a function that lists the files in which a line is evaluated. For a `#define`, those are the
--- files with a condition that uses the macro, directly or through others.
---@param lines clua.Asking[]
---@param budget { steps: integer }
---@return fun(line: clua.Asking): clua.SourceFile[]?
local function trace_uses(lines, budget)
  local users = {} -- the macros and files that mention each word
  for _, line in ipairs(lines) do
    for index = line.first, #line.list do
      local word = line.list[index].text
      users[word] = users[word] or {}
      table.insert(
        users[word],
        line.directive.name == "define" and line.directive.subject or line.file
      )
    end
  end
  return function(line)
    if line.directive.name ~= "define" then
      return { line.file }
    elseif budget.steps < 0 then
      return nil
    end
    local files = {}
    for user in pairs(macros.closure({ line.directive.subject }, users)) do
      budget.steps = budget.steps - 1 - #(users[user] or {})
      if type(user) == "table" then
        files[#files + 1] = user
      end
    end
    return files
  end
end

---@param state clua.Reach
function presence.answer(state)
  local lines = list_lines(state)
  local askers, files_that_evaluate = find_askers(lines), trace_uses(lines, state.budget)

  local function value_of(line, operand, operator)
    local function exists(header)
      local is_next, agreed = operator == "__has_include_next", nil
      for _, file in ipairs(files_that_evaluate(line) or {}) do
        local found = header == "__FILE__" or search.find(state.search, header, file, is_next)
        local value = found and "1" or "0"
        agreed = (agreed or value) == value and value or UNKNOWN
      end
      return agreed or UNKNOWN
    end
    local written = macros.header_name(operand)
    if written then
      return exists(written)
    end
    for _, token in ipairs(operand) do
      if line.parameters[token.text] then
        return UNKNOWN
      end
    end
    local cases = {}
    for index, expansion in ipairs(computed.expansions(state, operand) or {}) do
      cases[index] = ("%s ? %s : "):format(expansion.test, exists(expansion.header))
    end
    return table.concat(cases) .. UNKNOWN
  end

  for _, line in ipairs(lines) do
    local answers, index = {}, line.first
    while index <= #line.list do
      local word = line.list[index]
      local is_called = askers[word.text] and text_at(line, index + 1) == "("
      if OPERATORS[word.text] and (is_called or passes_on(line, index)) then
        answers[#answers + 1] = { from = word.from, to = word.to, text = "" }
      end
      local operand = is_called and not passes_on(line, index) and operand_at(line, index + 1) or {}
      if #operand > 0 then
        local value = value_of(line, operand, askers[word.text])
        answers[#answers + 1] = { from = operand[1].from, to = operand[#operand].to, text = value }
      end
      index = index + 1 + #operand
    end
    line.directive.answers = answers
  end
end

return presence
