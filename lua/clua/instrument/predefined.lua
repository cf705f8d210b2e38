--- Makes clang see the macros that the driver's compiler defines, so that both take the same `#if`.
local check = require "clua.check"
local probe = require "clua.program.probe"
local tokens = require "clua.program.tokens"

local predefined = {}

local TESTS_VALUE = { ["if"] = true, elif = true }
local TESTS_NAME = { ifdef = true, ifndef = true, elifdef = true, elifndef = true }

--- The preprocessor answers these itself, and refuses to have them defined.
---@param word string
---@return boolean
local function is_operator(word)
  return word == "defined"
    or word:find "^__has_" ~= nil
    or word:find "^__is_" ~= nil
    or word == "__LINE__"
    or word == "__FILE__"
    or word == "__COUNTER__"
    or word == "__VA_ARGS__"
    or word == "__INCLUDE_LEVEL__"
end

--- Adds each word of a condition, and whether its value counts, also by way of the program's macros.
---@param tested table<string, boolean>
---@param list clua.Token[]
---@param bodies table<string, clua.Token[][]>
local function add_tested(tested, list, bodies)
  for index, token in ipairs(list) do
    local word = token.text
    if tokens.is_word(word) and not is_operator(word) and not tested[word] then
      local before = list[index - 1] and list[index - 1].text == "(" and index - 2 or index - 1
      tested[word] = not (list[before] and list[before].text == "defined")
      for _, body in ipairs(tested[word] and bodies[word] or {}) do
        add_tested(tested, body, bodies)
      end
    end
  end
end

---@param text string
---@return table<string, boolean> for each macro that the text tests, whether it tests the value
local function find_tested(text)
  local tested, bodies, conditions = {}, {}, {}
  local directives, notable = tokens.outline(text)
  for _, directive in ipairs(directives) do
    local name = directive.subject or ""
    if directive.name == "define" then
      local list = tokens.list(text, directive)
      bodies[name] = bodies[name] or {}
      table.insert(bodies[name], table.move(list, 4, #list, 1, {}))
    elseif TESTS_VALUE[directive.name] then
      local list = tokens.list(text, directive)
      table.insert(conditions, table.move(list, 3, #list, 1, {}))
    elseif TESTS_NAME[directive.name] and tokens.is_word(name) and not is_operator(name) then
      tested[name] = false
    end
  end
  for _, condition in ipairs(conditions) do
    add_tested(tested, condition, bodies)
  end
  if notable.__OPENCL_VERSION__ then
    tested.__OPENCL_VERSION__ = true
  end
  return tested
end

---@param name string
---@param wants_value boolean
---@return string code that leaves 0 for no macro, and else twice its value and one
local function question(name, wants_value)
  local value = wants_value and ("2 * (long)(%s + 0) + 1"):format(name) or "1"
  return ("#ifdef %s\nclua_answer = %s;\n#endif"):format(name, value)
end

--- By context and question, so that a driver builds a probe only for what is new.
---@type table<clua.Context, table<string, integer>>
local known = setmetatable({}, { __mode = "k" })

---@param context clua.Context
---@param options string
---@param questions string[]
---@return integer[]
local function ask(context, options, questions)
  known[context] = known[context] or {}
  local remembered, open, answers = known[context], {}, {}
  for _, each in ipairs(questions) do
    if not remembered[options .. each] then
      open[#open + 1] = each
    end
  end
  local values = not open[1] and {} or probe.ask_compiler(context, options, open)
  if not values then
    error("the driver does not say which macros it defines", 0)
  end
  for index, each in ipairs(open) do
    remembered[options .. each] = values[index]
  end
  for index, each in ipairs(questions) do
    answers[index] = remembered[options .. each]
  end
  return answers
end

---@param context clua.Context
---@param options string with no macros of the user's
---@return integer version of OpenCL C, such as 120
---@return boolean has_generic whether there is a generic address space
function predefined.language(context, options)
  local answers = ask(context, options, {
    question("__OPENCL_C_VERSION__", true),
    question("__opencl_c_generic_address_space", false),
  })
  local version = math.max(answers[1] // 2, 120)
  return version, version == 200 or answers[2] ~= 0
end

--- A constant such as CLK_ADDRESS_NONE has the value that the driver gives it. It goes through clang
--- as an enumerator, and gets its name back in the twin.
---@param text string
---@return string
local function keep_constants(text)
  local names, lines = {}, {}
  for name in text:gmatch "%f[%w_]CLK_[%w_]+" do
    names[name] = true
  end
  for name in text:gmatch "%f[%w_]FP_ILOGB[%w]+" do
    names[name] = true
  end
  for index, name in ipairs(check.sorted_keys(names)) do
    local form = "#ifdef $\nenum { clua__keep_$ = $ };\n#undef $\n#define $ clua__keep_$\n#endif\n"
    lines[index] = form:gsub("%$", name)
  end
  return table.concat(lines)
end

---@param text string that has been through clang
---@return string
function predefined.restore_constants(text)
  return (text:gsub("clua__keep_", ""))
end

--- The lines to put before a text.
---@param context clua.Context
---@param options string with no macros of the user's
---@param text string
---@return string
function predefined.prelude(context, options, text)
  local tested = find_tested(text)
  local names, questions, lines = check.sorted_keys(tested), {}, {}
  for index, name in ipairs(names) do
    questions[index] = question(name, tested[name])
  end
  for index, answer in ipairs(ask(context, options, questions)) do
    local form = "#ifndef $\n#define $ 1\n#endif\n"
    if answer == 0 then
      form = "#undef $\n"
    elseif tested[names[index]] then
      form = ("#undef $\n#define $ %d\n"):format(answer // 2)
    end
    lines[index] = form:gsub("%$", names[index])
  end
  return table.concat(lines) .. keep_constants(text)
end

return predefined
