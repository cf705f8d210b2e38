--- Preprocesses a unit without the driver. A condition on the compiler's own macros is open until
--- the compiler has answered it, and all the branches of an open condition are kept.
local constants = require "clua.program.constants"
local flags = require "clua.program.flags"
local macros = require "clua.program.macros"
local tokens = require "clua.program.tokens"

local preprocess = {}

--- What only the compiler can tell. A question is code that assigns to `clua_answer`, or leaves it 0.
---@class clua.Inquiry
---@field answers table<string, integer>
---@field open table<string, true> the questions that were met and have no answer
---@field is_unsure? boolean the result may be too small, as more than an open condition is unknown

--- One `#if` with its branches.
---@class clua.Condition
---@field is_live boolean the present branch may be compiled
---@field is_settled boolean no later branch can be
---@field has_open boolean a branch so far had an open condition
---@field branch? { has_ended: boolean? } the innermost one around here that may not be compiled

---@class clua.KnownMacro
---@field definition? clua.Definition nil if it has been undefined
---@field branch? { has_ended: boolean? } once that has ended, `earlier` may hold instead
---@field earlier? clua.Definition
---@field either? clua.Definition

---@class clua.Preprocessing
---@field inquiry clua.Inquiry
---@field headers table<string, string> by the name in quotes
---@field macros table<string, clua.KnownMacro>
---@field pushed table<string, (clua.KnownMacro|false)[]>
---@field conditions clua.Condition[]
---@field waiting clua.Token[] not yet expanded
---@field output string[]
---@field budget { steps: integer }

--- Stands between the expansions of a macro that has several possible definitions.
preprocess.OR = "@"

local STEPS, STEPS_PER_BYTE, DEEPEST_INCLUDE = 4000000, 10, 200
local INTMAX = constants.scalar(8, "signed")
local OUTERMOST = { is_live = true }

--- The forms of the names that OpenCL C and its compilers define.
local RESERVED = {
  "^_",
  "^cl%l*_",
  "^CLK?_",
  "^POCL_",
  "^LLVM_",
  "^CLANG_",
  "^M_",
  "^FP_",
  "^FLT_",
  "^DBL_",
  "^HALF_",
  "^HUGE_VAL",
  "^[SU]?CHAR_",
  "^U?SHRT_M",
  "^U?INT_M",
  "^U?LONG_M",
  "^MAXFLOAT$",
  "^INFINITY$",
  "^NAN$",
  "^NULL$",
  "^true$",
}

---@param name string
---@return boolean
local function may_be_predefined(name)
  for _, pattern in ipairs(RESERVED) do
    if name:find(pattern) then
      return true
    end
  end
  return false
end

---@param inquiry clua.Inquiry
---@param question string
---@return integer?
function preprocess.ask(inquiry, question)
  if not inquiry.answers[question] then
    inquiry.open[question] = true
  end
  return inquiry.answers[question]
end

---@param macro clua.KnownMacro?
---@return boolean
local function is_uncertain(macro)
  return macro ~= nil and macro.branch ~= nil and macro.branch.has_ended == true
end

--- A definition that expands to both, so that whatever either declares is seen.
---@param a clua.Definition
---@param b clua.Definition
---@return clua.Definition
local function join(a, b)
  if a == b or tokens.spell(a.body) == tokens.spell(b.body) then
    return a
  end
  local body, names = table.move(a.body, 1, #a.body, 1, {}), {}
  for name, position in pairs(a.parameters or {}) do
    names[position] = name
  end
  body[#body + 1] = { text = preprocess.OR, gap = " " }
  for _, token in ipairs(b.body) do
    local name = b.parameters and names[b.parameters[token.text]]
    body[#body + 1] = name and { text = name, gap = token.gap } or token
  end
  return { parameters = a.parameters, count = a.count, is_variadic = a.is_variadic, body = body }
end

---@param macro clua.KnownMacro?
---@return clua.Definition?
local function definition_of(macro)
  if not (macro and macro.earlier and is_uncertain(macro)) then
    return macro and macro.definition
  end
  local earlier = macro.earlier --[[@as clua.Definition]]
  macro.either = macro.either or join(macro.definition or earlier, earlier)
  return macro.either
end

---@param state clua.Preprocessing
---@param list clua.Token[]
---@param into string[]
---@return boolean is_certain false if it used a macro that an open condition governs
local function expand(state, list, into)
  local is_certain = true
  local expanded = macros.expand(list, function(name)
    is_certain = is_certain and not is_uncertain(state.macros[name])
    return definition_of(state.macros[name])
  end, state.budget)
  state.inquiry.is_unsure = state.inquiry.is_unsure or not expanded
  for _, token in ipairs(expanded or list) do
    into[#into + 1] = token.text
  end
  return is_certain
end

---@param state clua.Preprocessing
local function flush(state)
  if #state.waiting > 0 then
    expand(state, state.waiting, state.output)
    state.waiting = {}
  end
end

--- The tokens of a condition with the program's macros replaced, which leaves the compiler's.
---@param state clua.Preprocessing
---@param list clua.Token[]
---@return string[]? nil if it depends on another open condition
local function reduce(state, list)
  local plain, index, is_certain = {}, 1, true
  while list[index] do
    local token = list[index]
    if token.text == "defined" and list[index + 1] then
      local is_enclosed = list[index + 1].text == "(" and list[index + 2] ~= nil
      local name = list[index + (is_enclosed and 2 or 1)].text
      local macro = state.macros[name]
      is_certain = is_certain and not is_uncertain(macro)
      if not macro and may_be_predefined(name) then
        plain[#plain + 1] = token
        plain[#plain + 1] = { text = "(", gap = "" }
        plain[#plain + 1] = { text = name, gap = "" }
        token = { text = ")", gap = "" }
      else
        token = { text = macro and macro.definition and "1" or "0", gap = " " }
      end
      index = index + (is_enclosed and 3 or 1)
    end
    plain[#plain + 1], index = token, index + 1
  end
  local reduced = {}
  return expand(state, plain, reduced) and is_certain and reduced or nil
end

---@param state clua.Preprocessing
---@param list clua.Token[]
---@param is_reached boolean for certain, so that the compiler has accepted the condition
---@return boolean? nil if it is open
local function decide(state, list, is_reached)
  local reduced = reduce(state, list)
  if not reduced then
    return nil
  end
  local has_call = false
  local function operand(_, first, last)
    has_call = has_call or last > first and reduced[first] ~= "defined"
    if last == first and not may_be_predefined(reduced[first]) then
      return 0, INTMAX
    end
    return nil
  end
  local source = {
    list = reduced,
    closers = constants.match_brackets(reduced),
    int = INTMAX,
    operand = operand,
    type_at = function() end,
  }
  local value, is_valid = constants.evaluate(source, 1, #reduced)
  if not value and (is_reached or is_valid and not has_call) then
    local question = ("#if %s\nclua_answer = 1;\n#endif"):format(table.concat(reduced, " "))
    value = preprocess.ask(state.inquiry, question)
  end
  return value and value ~= 0
end

local TESTS = {
  ["if"] = "",
  ifdef = "defined",
  ifndef = "!defined",
  elif = "",
  elifdef = "defined",
  elifndef = "!defined",
  ["else"] = "1",
}

---@param state clua.Preprocessing
---@param text string
---@param directive clua.Directive
local function switch_branch(state, text, directive)
  local conditions, name = state.conditions, directive.name or ""
  if name:find "^if" then
    local is_live = (conditions[#conditions] or OUTERMOST).is_live
    conditions[#conditions + 1] = { is_live = false, is_settled = not is_live, has_open = false }
  end
  local condition, outer = conditions[#conditions], conditions[#conditions - 1] or OUTERMOST
  if not condition then
    return
  elseif condition.branch and condition.branch ~= outer.branch then
    flush(state)
    condition.branch.has_ended = true
  end
  condition.is_live, condition.branch = false, outer.branch
  if name == "endif" then
    conditions[#conditions] = nil
  elseif not condition.is_settled then
    local test, list = tokens.list(TESTS[name]), tokens.list(text, directive)
    table.move(list, 3, name == "else" and 0 or #list, #test + 1, test)
    local holds = decide(state, test, not (outer.branch or condition.has_open))
    condition.is_live, condition.is_settled = holds ~= false, holds == true
    condition.has_open = condition.has_open or holds == nil
    if condition.has_open then
      condition.branch = {}
    end
  end
end

---@param state clua.Preprocessing
---@param name string
---@param definition clua.Definition?
local function define(state, name, definition)
  flush(state)
  local branch = (state.conditions[#state.conditions] or OUTERMOST).branch
  local old = state.macros[name]
  local earlier = old and (old.branch == branch and old.earlier or definition_of(old))
  state.macros[name] = { definition = definition, branch = branch, earlier = earlier }
end

---@param state clua.Preprocessing
---@param list clua.Token[] a whole `#pragma push_macro("name")`, or its `pop_macro`
local function push_or_pop(state, list)
  local name = list[5] and list[5].text:sub(2, -2) or ""
  local stack = state.pushed[name] or {}
  state.pushed[name] = stack
  if list[3].text == "push_macro" then
    stack[#stack + 1] = state.macros[name] or false
  elseif #stack > 0 then
    define(state, name, definition_of(table.remove(stack) or nil))
  end
end

---@param state clua.Preprocessing
---@param text string
---@param depth integer
local function read(state, text, depth)
  local position = 1
  local function take_up_to(last)
    local is_live = (state.conditions[#state.conditions] or OUTERMOST).is_live
    for spelling, gap in tokens.each(is_live and text:sub(position, last) or "") do
      state.waiting[#state.waiting + 1] = { text = spelling, gap = gap }
    end
    return is_live
  end
  state.budget.steps = state.budget.steps - #text // 8
  for _, directive in ipairs(tokens.outline(text)) do
    local name, subject = directive.name, directive.subject or ""
    local is_live = take_up_to(directive.from - 1)
    position = directive.to + 1
    if TESTS[name] or name == "endif" then
      switch_branch(state, text, directive)
    elseif is_live and name == "define" then
      define(state, subject, macros.parse(tokens.list(text, directive)))
    elseif is_live and name == "undef" then
      define(state, subject, nil)
    elseif is_live and name == "pragma" and (subject == "push_macro" or subject == "pop_macro") then
      push_or_pop(state, tokens.list(text, directive))
    elseif is_live and name == "include" then
      if state.headers[subject] and depth < DEEPEST_INCLUDE and state.budget.steps > 0 then
        read(state, state.headers[subject], depth + 1)
      else
        state.inquiry.is_unsure = true
      end
    end
  end
  take_up_to(#text)
end

---@param sources clua.Sources
---@param unit string
---@param inquiry clua.Inquiry
---@return string[] tokens
function preprocess.unit(sources, unit, inquiry)
  local state = {
    inquiry = inquiry,
    headers = {},
    macros = {},
    pushed = {},
    conditions = {},
    waiting = {},
    output = {},
    budget = { steps = STEPS + STEPS_PER_BYTE * #unit },
  }
  for index, name in ipairs(sources.header_names) do
    state.headers['"' .. name .. '"'] = sources.headers[index]
  end
  read(state, flags.read(sources.options).macros, 0)
  read(state, unit, 0)
  flush(state)
  return state.output
end

return preprocess
