--- Header names that come from macros. Each `#define` of such a macro also sets a marker to its
--- number, and the include becomes an `#if` over the markers, so that the compiler picks the header.
local macros = require "clua.program.macros"
local precision = require "clua.program.precision"
local tokens = require "clua.program.tokens"

local computed = {}

--- Numbers the macro's `#define` directives, which marks it as part of a header's name.
---@param macro clua.Macro
---@param name string
---@return clua.Definition[]
local function definitions_of(macro, name)
  if not macro.definitions then
    macro.definitions, macro.numbers, macro.parsed = {}, {}, 0
    for number, line in ipairs(precision.definitions(name)) do
      macro.definitions[number] = macros.parse(tokens.list(line))
    end
  end
  for index = macro.parsed + 1, #macro.sites do
    local site = macro.sites[index]
    local list = tokens.list(site.file.text, site.directive)
    local text = tokens.spell(list, 3)
    if not macro.numbers[text] then
      table.insert(macro.definitions, macros.parse(list))
      macro.numbers[text] = #macro.definitions
    end
    site.directive.number = macro.numbers[text]
  end
  macro.parsed = #macro.sites
  return macro.definitions
end

--- The header names that `operand` may expand to; nil if they cannot be listed.
---@param state clua.Reach
---@param operand clua.Token[]
---@param user? clua.Site to expand again when a macro gains a definition
---@return clua.Expansion[]?
function computed.expansions(state, operand, user)
  local used = {}
  return macros.expansions(operand, function(name)
    local macro = state.macros[name] or { sites = {} }
    state.macros[name] = macro
    local certain = user and user.certain[name]
    if certain then
      return definitions_of(macro, name), certain.number
    elseif user and not used[name] then
      used[name], macro.users = true, macro.users or {}
      table.insert(macro.users, user)
    end
    return definitions_of(macro, name)
  end, state.budget)
end

--- Whether `_Pragma` may restore a definition, which unlike `#pragma` cannot be followed.
---@param state clua.Reach
---@return boolean
local function may_pop_unseen(state)
  for _, file in ipairs(state.files) do
    local previous
    for text in tokens.each(file.text) do
      if previous ~= "pragma" and text:find '^"?%s*pop_macro' then
        return true
      end
      previous = text
    end
  end
  return false
end

---@param state clua.Reach
---@return boolean
local function loses_track(state)
  if state.loses_track == nil then
    local has_choice = false
    for _, macro in pairs(state.macros) do
      has_choice = has_choice or #(macro.definitions or {}) > 1
    end
    state.loses_track = has_choice and state.notable._Pragma and may_pop_unseen(state) or false
  end
  return state.loses_track
end

--- The lines that take the place of an include.
---@param state clua.Reach
---@param site clua.Site
---@param error_line fun(message: string): string
---@param include_line fun(choice: clua.Choice): string
---@return string[]
function computed.branches(state, site, error_line, include_line)
  local directive = site.directive
  local function refusal(cause)
    local operand = tokens.spell(tokens.list(site.file.text, directive), 3)
    return error_line(("#%s %s %s"):format(directive.name, operand, cause))
  end
  if directive.is_too_hard then
    return { refusal "has more expansions than clua can follow" }
  elseif loses_track(state) then
    return { refusal "may depend on pop_macro in a _Pragma: write that as #pragma" }
  end
  local lines = { "#if 0" }
  for _, choice in ipairs(directive.choices) do
    lines[#lines + 1] = "#elif " .. choice.test
    lines[#lines + 1] = include_line(choice)
  end
  lines[#lines + 1] = "#else"
  lines[#lines + 1] = refusal "does not expand to a header's name by the program's own macros"
  lines[#lines + 1] = "#endif"
  return lines
end

--- The lines for `#pragma push_macro` or `pop_macro`, which must treat the macro's marker alike.
---@param state clua.Reach
---@param site clua.Site
---@return string[]
function computed.pragma_lines(state, site)
  local list = tokens.list(site.file.text, site.directive)
  local lines, name = { tokens.spell(list) }, list[5] and list[5].text:match '^"(.*)"$'
  if state.macros[name] and state.macros[name].definitions then
    lines[2] = ('#pragma %s("%s")'):format(site.directive.subject, macros.marker(name))
  end
  return lines
end

return computed
