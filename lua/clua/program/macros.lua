--- Expands macros, and lists every header name that they can expand to. Which definition of a macro
--- holds at a line depends on conditions that only the compiler can decide, so for a header each
--- combination is expanded, and comes with a test by which the compiler recognises it.
local tokens = require "clua.program.tokens"

local macros = {}

---@class clua.Definition
---@field parameters? table<string, integer> the position of each, if it is function-like
---@field count integer of parameters
---@field is_variadic? boolean
---@field body clua.Token[]

---@class clua.Expansion
---@field test string for `#if`
---@field header string with its quotes or angle brackets, or `__FILE__`

--- One expansion, under one choice of definitions.
---@class clua.Attempt
---@field lookup fun(name: string): clua.Definition?
---@field active table<string, true> the macros that are being expanded
---@field budget { steps: integer }

--- Thrown to give up an attempt.
local ABANDONED = {}

---@param list clua.Token[] a whole `#define`
---@return clua.Definition
function macros.parse(list)
  local definition, first = { count = 0 }, 4
  if list[4] and list[4].text == "(" and list[4].gap == "" then
    definition.parameters, first = {}, 5
    while list[first] and list[first].text ~= ")" do
      local text = list[first].text
      definition.is_variadic = text == "..."
      if text ~= "," and not (text == "..." and tokens.is_word(list[first - 1].text)) then
        definition.count = definition.count + 1
        definition.parameters[text == "..." and "__VA_ARGS__" or text] = definition.count
      end
      first = first + 1
    end
    first = first + 1
  end
  definition.body = table.move(list, first, #list, 1, {})
  return definition
end

--- Those of `start`, and all that the links lead to from them.
---@param start any[]
---@param links table<any, any[]>
---@return table<any, true>
function macros.closure(start, links)
  local reached = {}
  while #start > 0 do
    local word = table.remove(start)
    if not reached[word] then
      reached[word] = true
      table.move(links[word] or {}, 1, #(links[word] or {}), #start + 1, start)
    end
  end
  return reached
end

--- The macro that holds the number of the definition of `name` that is in force.
---@param name string
---@return string
function macros.marker(name)
  return "CLUA_DEFINITION_OF_" .. name
end

--- The lines that go with a `#define`, to say that it is the one in force.
---@param name string
---@param number integer
---@return string
function macros.mark(name, number)
  return ("#undef %s\n#define %s %d\n"):format(macros.marker(name), macros.marker(name), number)
end

---@param attempt clua.Attempt
---@param steps integer
local function spend(attempt, steps)
  attempt.budget.steps = attempt.budget.steps - steps
  if attempt.budget.steps < 0 then
    error(ABANDONED)
  end
end

--- The next token, past the ends of any macros. A string on the stack is the end of that macro.
---@param attempt clua.Attempt
---@param stack (clua.Token|string)[]
---@return clua.Token?
local function peek(attempt, stack)
  while type(stack[#stack]) == "string" do
    attempt.active[table.remove(stack)] = nil
  end
  return stack[#stack] --[[@as clua.Token?]]
end

---@param attempt clua.Attempt
---@param stack (clua.Token|string)[] with the opening parenthesis on top
---@param definition clua.Definition
---@return clua.Token[][]
local function take_arguments(attempt, stack, definition)
  local arguments, depth = { {} }, 0
  table.remove(stack)
  while peek(attempt, stack) do
    spend(attempt, 1)
    local token = table.remove(stack) --[[@as clua.Token]]
    local takes_rest = definition.is_variadic and #arguments == definition.count
    if token.text == ")" and depth == 0 then
      return arguments
    elseif token.text == "," and depth == 0 and not takes_rest then
      arguments[#arguments + 1] = {}
    else
      depth = depth + (token.text == "(" and 1 or token.text == ")" and -1 or 0)
      table.insert(arguments[#arguments], token)
    end
  end
  error(ABANDONED)
end

local expand

--- The body with its arguments in place. An empty text stands for an empty argument.
---@param attempt clua.Attempt
---@param definition clua.Definition
---@param arguments clua.Token[][]
---@return clua.Token[]
local function substitute(attempt, definition, arguments)
  local body, parameters, result = definition.body, definition.parameters or {}, {}
  local function text_at(index)
    return body[index] and body[index].text
  end
  spend(attempt, #body)
  local index = 1
  while body[index] do
    local gap, is_pasted, piece = body[index].gap, text_at(index - 1) == "##", { body[index] }
    if text_at(index) == "#" and parameters[text_at(index + 1)] then
      index = index + 1
      local argument = arguments[parameters[text_at(index)]] or {}
      spend(attempt, #argument)
      piece = { { text = '"' .. tokens.spell(argument) .. '"' } }
    elseif parameters[text_at(index)] then
      piece = arguments[parameters[text_at(index)]] or {}
      if not is_pasted and text_at(index + 1) ~= "##" then
        piece = expand(attempt, piece)
      end
    end
    for position = 1, text_at(index) == "##" and 0 or math.max(#piece, 1) do
      local token = piece[position] or { text = "" }
      if position == 1 and is_pasted and #result > 0 then
        local left = table.remove(result)
        token = { text = left.text .. token.text, gap = left.gap }
      elseif position == 1 then
        token = { text = token.text, gap = gap, is_final = token.is_final }
      end
      spend(attempt, 1 + #token.text // 16)
      result[#result + 1] = token
    end
    index = index + 1
  end
  return result
end

---@param attempt clua.Attempt
---@param input clua.Token[]
---@return clua.Token[]
function expand(attempt, input)
  local stack, output, is_spaced = {}, {}, false
  for index = #input, 1, -1 do
    stack[#stack + 1] = input[index]
  end
  while peek(attempt, stack) do
    local token = table.remove(stack)
    local name = token.text
    spend(attempt, 1 + #name // 16)
    is_spaced = is_spaced or token.gap ~= ""
    -- A macro's name inside its own expansion is never expanded, even later.
    local is_final = token.is_final or attempt.active[name]
    local definition = not is_final and tokens.is_word(name) and attempt.lookup(name)
    if definition and definition.parameters and (peek(attempt, stack) or {}).text ~= "(" then
      definition = false
    end
    if definition then
      local arguments = definition.parameters and take_arguments(attempt, stack, definition)
      local result = substitute(attempt, definition, arguments or {})
      attempt.active[name], stack[#stack + 1] = true, name
      for index = #result, 1, -1 do
        stack[#stack + 1] = result[index]
      end
      if result[1] then
        result[1].gap = ""
      end
    elseif name ~= "" then
      output[#output + 1] = { text = name, gap = is_spaced and " " or "", is_final = is_final }
      is_spaced = false
    end
  end
  return output
end

--- Returns nil if the budget is spent, or a call of a macro is never closed.
---@param input clua.Token[]
---@param lookup fun(name: string): clua.Definition?
---@param budget { steps: integer }
---@return clua.Token[]?
function macros.expand(input, lookup, budget)
  local finished, result = pcall(expand, { lookup = lookup, active = {}, budget = budget }, input)
  if not finished and result ~= ABANDONED then
    error(result, 0)
  end
  return finished and result or nil
end

--- The header that these tokens name as they stand.
---@param list clua.Token[]
---@return string?
function macros.header_name(list)
  local first = list[1] and list[1].text or ""
  if first:find '^".+"$' or first == "__FILE__" then
    return first
  end
  for index = 2, first == "<" and #list or 0 do
    if list[index].text == ">" then
      return tokens.spell(list, 1, index)
    end
  end
end

--- Returns nil once the budget is spent, which keeps the time linear.
---@param operand clua.Token[]
---@param definitions_of fun(name: string): clua.Definition[], integer? and the one in force, if known
---@param budget { steps: integer }
---@return clua.Expansion[]?
function macros.expansions(operand, definitions_of, budget)
  -- The choice for each name in the order of first use, where 0 leaves it undefined.
  local expansions, choices = {}, {}
  repeat
    local chosen, tests, limits = {}, {}, {}
    local function lookup(name)
      if name == "__FILE__" then
        return nil
      end
      local definitions, certain = definitions_of(name)
      if certain then
        return definitions[certain]
      elseif not chosen[name] then
        local turn = #tests + 1
        choices[turn] = choices[turn] or 0
        chosen[name], limits[turn] = choices[turn], #definitions
        tests[turn] = chosen[name] == 0 and "!defined " .. name
          or ("defined %s && %s == %d"):format(name, macros.marker(name), chosen[name])
      end
      return definitions[chosen[name]]
    end
    local result = macros.expand(operand, lookup, budget)
    if budget.steps < 0 then
      return nil
    end
    local header = result and macros.header_name(result)
    if header then
      local test = #tests > 0 and table.concat(tests, " && ") or "1"
      expansions[#expansions + 1] = { test = test, header = header }
    end
    while #choices > 0 and choices[#choices] == limits[#choices] do
      choices[#choices] = nil
    end
    if #choices > 0 then
      choices[#choices] = choices[#choices] + 1
    end
  until #choices == 0
  return expansions
end

return macros
