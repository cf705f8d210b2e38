--- Asks the device what only its compiler knows. A kernel appended to the program writes out the
--- type, size and offset of each type name.
local build = require "clua.program.build"
local cache = require "clua.program.cache"
local check = require "clua.check"
local core = require "clua.core"
local flags = require "clua.program.flags"
local sources = require "clua.program.sources"
local tokens = require "clua.program.tokens"

local probe = {}

--- A type or a member to ask about. The answers are written into it.
---@class clua.Question: clua.Member
---@field unit? integer in which its name is known
---@field built_in? string
---@field is_enum? boolean
---@field size? integer of one element
---@field offset? integer
---@field total? integer the size with all its elements

local NEEDS_EXTENSION = { double = "cl_khr_fp64", half = "cl_khr_fp16" }

--- The host sees an atomic as the type that it holds. NVIDIA has a type of its own for the flag; the
--- other atomic types are typedefs of these.
local ATOMICS = [[
#if __OPENCL_C_VERSION__ >= 200
#define CLUA_ATOMIC(T) CLUA_IS(T, atomic_int, $int) | CLUA_IS(T, atomic_uint, $uint) | \
  CLUA_IS(T, atomic_float, $float) | CLUA_IS(T, atomic_flag, $int)
#else
#define CLUA_ATOMIC(T) 0
#endif
#if __OPENCL_C_VERSION__ >= 200 && defined cl_khr_int64_base_atomics && \
  defined cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CLUA_ATOMIC_LONG(T) CLUA_IS(T, atomic_long, $long) | CLUA_IS(T, atomic_ulong, $ulong)
#ifdef cl_khr_fp64
#define CLUA_ATOMIC_DOUBLE(T) CLUA_IS(T, atomic_double, $double)
#endif
#else
#define CLUA_ATOMIC_LONG(T) 0
#endif
#ifndef CLUA_ATOMIC_DOUBLE
#define CLUA_ATOMIC_DOUBLE(T) 0
#endif
]]

--- An enum is compatible with its integer type, but unlike that type, not with another enum.
local ENUMS = [[
enum clua_signed { clua_negative = -1 };
enum clua_unsigned { clua_positive = 1 };
#define CLUA_ENUM(T) ((CLUA_IS(T, int, 1) | CLUA_IS(T, uint, 1)) && \
  !(CLUA_IS(T, enum clua_signed, 1) | CLUA_IS(T, enum clua_unsigned, 1)))
]]

--- The built-in types, and a macro that gives a type's position among them, or 0.
---@return string[]
---@return string
local function write_classifier()
  local built_ins = { "char", "bool", "half" } -- a pointer to half needs no extension
  local lines, terms =
    {}, { "CLUA_IS(T, signed char, 1) | CLUA_IS(T, bool, 2) | CLUA_IS(T, half, 3)" }
  for _, scalar in ipairs(core.scalar_names) do
    local tests = { "0" }
    for _, lanes in ipairs { "", "2", "3", "4", "8", "16" } do
      if scalar .. lanes ~= "half" then
        built_ins[#built_ins + 1] = scalar .. lanes
        tests[#tests + 1] = ("CLUA_IS(T, %s%s, %d)"):format(scalar, lanes, #built_ins)
      end
    end
    local macro, extension = ("CLUA_%s(T)"):format(scalar), NEEDS_EXTENSION[scalar]
    local definition = ("#define %s %s\n"):format(macro, table.concat(tests, " | "))
    local guarded =
      "#ifdef %s\n#pragma OPENCL EXTENSION %s : enable\n%s#else\n#define %s 0\n#endif\n"
    lines[#lines + 1] = extension and guarded:format(extension, extension, definition, macro)
      or definition
    terms[#terms + 1] = macro
  end
  local positions = {}
  for position, name in ipairs(built_ins) do
    positions[name] = position
  end
  lines[#lines + 1] = ATOMICS:gsub("%$(%l+)", positions) .. ENUMS
  terms[#terms + 1] = "CLUA_ATOMIC(T) | CLUA_ATOMIC_LONG(T) | CLUA_ATOMIC_DOUBLE(T)"
  lines[#lines + 1] = "#define CLUA_IS(T, U, n) (__builtin_types_compatible_p(T, U) ? n : 0)\n"
  lines[#lines + 1] = ("#define CLUA_CLASS(T) (%s)\n"):format(table.concat(terms, " | "))
  -- An address space is part of a type, and the element of a pointer typedef has one.
  lines[#lines + 1] = "#define CLUA_PLAIN(value) __typeof__(((void)0, value))\n"
  return built_ins, table.concat(lines)
end

local BUILT_INS, CLASSIFIER = write_classifier()

local ANSWERS = { "built_in", "is_enum", "size", "offset", "total" }

--- Lists each question with the C expressions for its answers.
---@param question clua.Question
---@param object string a C expression for it
---@param parent string? one for the struct that it is a member of
---@param list { question: clua.Question, code: string[] }[]
local function add_question(question, object, parent, list)
  local element = object .. ("[0]"):rep(question.dimensions or 0)
  list[#list + 1] = {
    question = question,
    code = {
      ("CLUA_CLASS(__typeof__(%s))"):format(element),
      ("CLUA_ENUM(__typeof__(%s))"):format(element),
      ("sizeof(%s)"):format(element),
      parent and ("(char *)&%s - (char *)&%s"):format(object, parent) or "0",
      ("sizeof(%s)"):format(object),
    },
  }
  for _, member in ipairs(question.members or {}) do
    add_question(member --[[@as clua.Question]], element .. "." .. member.name, element, list)
  end
end

--- Adds the questions to `list`, and writes a kernel that puts the answers at their places in it.
---@param name string
---@param questions clua.Question[]
---@param list { question: clua.Question, code: string[] }[]
---@return string
local function write_probe(name, questions, list)
  local first, lines = #list + 1, {}
  for index, question in ipairs(questions) do
    local pointed_at = question.name:match "^__typeof__(%b())$"
    local type_text = pointed_at and ("CLUA_PLAIN(%s)"):format(pointed_at) or question.name
    lines[index] = ("  %s *clua_%d = (%s *)&clua_anchor;\n"):format(type_text, index, type_text)
    add_question(question, ("(*clua_%d)"):format(index), nil, list)
  end
  for index = first, #list do
    for position, code in ipairs(list[index].code) do
      lines[#lines + 1] = ("  clua_out[%d] = %s;\n"):format(
        (index - 1) * #ANSWERS + position - 1,
        code
      )
    end
  end
  return sources.line_directive("clua's type probe", 1)
    .. CLASSIFIER
    .. ("kernel void %s(global long *clua_out) {\n  long16 clua_anchor;\n"):format(name)
    .. table.concat(lines)
    .. "}\n"
end

--- The positions of the units, first those that hold the word.
---@param original clua.Sources
---@param word string
---@return integer[]
local function likeliest_units(original, word)
  local likely, others = {}, {}
  for index, unit in ipairs(original.units) do
    table.insert(#original.units > 1 and tokens.contains(unit, word) and likely or others, index)
  end
  return table.move(others, 1, #others, #likely + 1, likely)
end

---@param original clua.Sources
---@param texts table<integer, string> by unit
---@return clua.Sources
local function with_texts(original, texts)
  local units = {}
  for index, unit in ipairs(original.units) do
    units[index] = unit .. (texts[index] or "")
  end
  return setmetatable({ units = units }, { __index = original })
end

--- The program's sources with `text` appended, once for each unit that might accept it, likeliest
--- first.
---@param original clua.Sources
---@param word string a name that the text uses
---@param text string
---@return clua.Sources[]
function probe.extended(original, word, text)
  local list = {}
  for index, unit in ipairs(likeliest_units(original, word)) do
    list[index] = with_texts(original, { [unit] = text })
  end
  return list
end

---@param context clua.Context
---@param extended clua.Sources
---@param kernels string[] that together write all the answers
---@param count integer of answers
---@param remembers_failure boolean only where the caller has another way, as a failure may pass
---@return integer[]? answers
---@return string? log
local function run_probe(context, extended, kernels, count, remembers_failure)
  local key = build.key(context, extended)
  local bytes = key and cache.get(key)
  if bytes == "" then
    return nil, "the probe did not build before"
  elseif not bytes then
    local executable <close>, log, status = build.from_source(context, extended)
    if not executable then
      if key and remembers_failure and status:find "PROGRAM_FAILURE$" then
        cache.put(key, "")
      end
      return nil, log:find "%S" and log or status
    end
    local out <close> = context:empty(count, "long")
    local parameter = { kind = "pointer", writes = true, subject = "the type probe: " }
    for _, name in ipairs(kernels) do
      local description = { name = name, signature = name, parameters = { parameter } }
      local kernel <close> = core.kernel(executable, name, description)
      kernel(1, out)
    end
    bytes = out:bytes()
    if key then
      cache.put(key, bytes)
    end
  end
  local answers = {}
  for index = 1, count do
    answers[index] = ("i8"):unpack(bytes, 8 * index - 7)
  end
  return answers
end

--- Answers all the questions with one build, or none of them.
---@param context clua.Context
---@param original clua.Sources
---@param questions clua.Question[]
---@return string? log if the probe does not build
function probe.ask(context, original, questions)
  if #original.units == 0 then
    local advice = 'its source is not known; say what %s stands for, as in types = { %s = "float" }'
    return advice:format(questions[1].name, questions[1].name)
  end
  local by_unit, texts, kernels, list = {}, {}, {}, {}
  for _, question in ipairs(questions) do
    by_unit[question.unit] = by_unit[question.unit] or {}
    table.insert(by_unit[question.unit], question)
  end
  for index, unit in ipairs(check.sorted_keys(by_unit)) do
    kernels[index] = "clua_probe_" .. index
    texts[unit] = write_probe(kernels[index], by_unit[unit], list)
  end
  local extended = with_texts(original, texts)
  extended.options = original.options .. " -w" -- the program's own build has given the warnings
  local answers, log = run_probe(context, extended, kernels, #list * #ANSWERS, #questions > 1)
  if not answers then
    return log
  end
  for index, entry in ipairs(list) do
    for position, name in ipairs(ANSWERS) do
      entry.question[name] = answers[(index - 1) * #ANSWERS + position]
    end
    entry.question.built_in = BUILT_INS[entry.question.built_in]
    entry.question.is_enum = entry.question.is_enum == 1
  end
  return nil
end

---@param context clua.Context
---@param original clua.Sources
---@param word string that the unit to ask should hold
---@param question clua.Question
---@return string? log if the probe builds in no unit
function probe.ask_any_unit(context, original, word, question)
  local first_log
  for _, unit in ipairs(likeliest_units(original, word)) do
    question.unit = unit
    local log = probe.ask(context, original, { question })
    if not log then
      return nil
    end
    first_log = first_log or log
  end
  return first_log or probe.ask(context, original, { question })
end

--- Asks about the compiler's own macros, in a program that holds nothing else.
---@param context clua.Context
---@param options string
---@param questions string[] code that assigns to `clua_answer`, or leaves it 0
---@return integer[]? answers nil if the probe does not build
function probe.ask_compiler(context, options, questions)
  local lines = { "kernel void clua_probe(global long *clua_out) {\nlong clua_answer;" }
  for index, question in ipairs(questions) do
    lines[index + 1] = ("clua_answer = 0;\n%s\nclua_out[%d] = clua_answer;"):format(
      question,
      index - 1
    )
  end
  local bare = {
    units = { table.concat(lines, "\n") .. "\n}\n" },
    headers = {},
    header_names = {},
    options = options .. " -w",
    complete = flags.read(options).are_known,
  }
  return (run_probe(context, bare, { "clua_probe" }, #questions, false))
end

return probe
