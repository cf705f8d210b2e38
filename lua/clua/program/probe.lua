--- Asks the device what a program's type names mean: drivers report `real*`, not what `real` is.
--- A kernel appended to the program writes out the type, size and offset of each.
local build = require "clua.program.build"
local cache = require "clua.program.cache"
local check = require "clua.check"
local core = require "clua.core"
local declarations = require "clua.program.declarations"
local flags = require "clua.program.flags"
local sources = require "clua.program.sources"
local tokens = require "clua.program.tokens"

local probe = {}

--- A type or a member to ask about. The answers are written into it.
---@class clua.Question: clua.Member
---@field built_in? string
---@field size? integer of one element
---@field offset? integer
---@field total? integer the size with all its elements

local NEEDS_EXTENSION = { double = "cl_khr_fp64", half = "cl_khr_fp16" }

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
  lines[#lines + 1] = "#define CLUA_IS(T, U, n) (__builtin_types_compatible_p(T, U) ? n : 0)\n"
  lines[#lines + 1] = ("#define CLUA_CLASS(T) (%s)\n"):format(table.concat(terms, " | "))
  -- An address space is part of a type, and the element of a pointer typedef has one.
  lines[#lines + 1] = "#define CLUA_PLAIN(value) __typeof__(((void)0, value))\n"
  return built_ins, table.concat(lines)
end

local BUILT_INS, CLASSIFIER = write_classifier()

local ANSWERS = { "built_in", "size", "offset", "total" }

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
      ("sizeof(%s)"):format(element),
      parent and ("(char *)&%s - (char *)&%s"):format(object, parent) or "0",
      ("sizeof(%s)"):format(object),
    },
  }
  for _, member in ipairs(question.members or {}) do
    add_question(member --[[@as clua.Question]], element .. "." .. member.name, element, list)
  end
end

---@param questions clua.Question[]
---@return string source
---@return { question: clua.Question }[]
local function write_probe(questions)
  local list, lines = {}, {}
  for index, question in ipairs(questions) do
    local pointed_at = question.name:match "^__typeof__(%b())$"
    local type_text = pointed_at and ("CLUA_PLAIN(%s)"):format(pointed_at) or question.name
    lines[index] = ("  %s *clua_%d = (%s *)&clua_anchor;\n"):format(type_text, index, type_text)
    add_question(question, ("(*clua_%d)"):format(index), nil, list)
  end
  for index, entry in ipairs(list) do
    for position, code in ipairs(entry.code) do
      lines[#lines + 1] = ("  clua_out[%d] = %s;\n"):format(
        (index - 1) * #ANSWERS + position - 1,
        code
      )
    end
  end
  return sources.line_directive("clua's type probe", 1)
    .. CLASSIFIER
    .. "kernel void clua_probe(global long *clua_out) {\n  long16 clua_anchor;\n"
    .. table.concat(lines)
    .. "}\n",
    list
end

--- The program's sources with `text` appended, once for each unit that might accept it, likeliest
--- first.
---@param original clua.Sources
---@param word string a name that the text uses
---@param text string
---@return clua.Sources[]
function probe.extended(original, word, text)
  local likely, others = {}, {}
  for index, unit in ipairs(original.units) do
    local units = table.move(original.units, 1, #original.units, 1, {})
    units[index] = unit .. text
    local list = #units > 1 and tokens.contains(unit, word) and likely or others
    list[#list + 1] = setmetatable({ units = units }, { __index = original })
  end
  return table.move(others, 1, #others, #likely + 1, likely)
end

---@param context clua.Context
---@param extended clua.Sources
---@param count integer
---@return string? answers
---@return string? log
local function run_probe(context, extended, count)
  local key = build.key(context, extended)
  local known = key and cache.get(key)
  if known then
    return known
  end
  local executable <close>, log = build.from_source(context, extended)
  if not executable then
    return nil, log
  end
  local parameter = { kind = "pointer", writes = true, subject = "the type probe: " }
  local description = { name = "clua_probe", signature = "clua_probe", parameters = { parameter } }
  local kernel <close> = core.kernel(executable, "clua_probe", description)
  local out <close> = context:empty(count, "long")
  kernel(1, out)
  if key then
    cache.put(key, out:bytes())
  end
  return out:bytes()
end

---@param program clua.ProgramState
---@param word string
---@param questions clua.Question[]
---@return string? log if the probe does not build
local function ask(program, word, questions)
  local text, list = write_probe(questions)
  local first_log
  for _, extended in ipairs(probe.extended(program.sources, word, text)) do
    local answers, log = run_probe(program.context, extended, #list * #ANSWERS)
    if answers then
      local position = 1
      for _, entry in ipairs(list) do
        for _, name in ipairs(ANSWERS) do
          entry.question[name], position = ("j"):unpack(answers, position)
        end
        entry.question.built_in = BUILT_INS[entry.question.built_in]
      end
      return nil
    end
    first_log = first_log or log
  end
  return first_log
    or ('its source is not known; say what %s stands for, as in types = { %s = "float" }'):format(
      questions[1].name,
      questions[1].name
    )
end

--- There is one type object for each name and layout.
---@type table<string, clua.Struct>
local structs = {}

--- A member whose insides are unknown is a list of bytes.
---@param question clua.Question
---@param name string
---@return string|clua.Struct
local function type_from(question, name)
  if question.built_in then
    return question.built_in
  end
  local fields, key = {}, { name, question.size }
  for index, member in ipairs(question.members or {}) do
    ---@cast member clua.Question
    local is_known = member.built_in or member.members
    local field = {
      name = member.name,
      type = is_known and type_from(member, member.type_name or "struct") or "uchar",
      offset = member.offset,
      count = not is_known and member.total
        or (member.dimensions or 0) > 0 and member.total // member.size
        or nil,
    }
    fields[index] = field
    key[#key + 1] = ("%s %s %d %s"):format(
      field.name,
      member.built_in or ("%p"):format(is_known and field.type or nil),
      field.offset,
      field.count
    )
  end
  local text = table.concat(key, ";")
  structs[text] = structs[text] or core.struct_type(name, question.size, fields)
  return structs[text]
end

---@type table<clua.Sources, clua.Declarations>
local scanned = setmetatable({}, { __mode = "k" })

---@param program clua.ProgramState
---@return clua.Declarations
local function scan(program)
  local gathered = program.sources
  scanned[gathered] = scanned[gathered]
    or declarations.scan(
      flags.read(gathered.options).defines
        .. table.concat(gathered.headers)
        .. table.concat(gathered.units)
    )
  return scanned[gathered]
end

--- Asks again without the members if need be, since macros can make the proposed ones wrong.
---@param program clua.ProgramState
---@param kernel string
---@param questions clua.Question[]
---@return string? log if the probe does not build
local function ask_for_sizes(program, kernel, questions)
  local log, has_members = ask(program, kernel, questions), false
  for _, question in ipairs(log and questions or {}) do
    has_members = has_members or question.members ~= nil
    question.members = nil
  end
  if has_members then
    return ask(program, kernel, questions)
  end
  return log
end

--- What each of a kernel's type names stands for; false for a type that has no layout.
---@param program clua.ProgramState
---@param kernel string
---@param names string[]
---@return table<string, string|clua.Struct|false>
function probe.resolve(program, kernel, names)
  local found, resolved, questions, doubtful = scan(program), {}, {}, {}
  for _, name in ipairs(names) do
    if resolved[name] == nil then
      resolved[name] = program.types[name] or false
      local question = { name = name, members = declarations.members(found, name) }
      local has_size = not resolved[name] and declarations.has_size(found, name)
      if has_size then
        questions[#questions + 1] = question
      elseif has_size == nil then
        doubtful[#doubtful + 1] = question
      end
    end
  end
  local log = #questions > 0 and ask_for_sizes(program, kernel, questions)
  if log then
    check.fail("cannot resolve the parameter types of kernel '%s':\n%s", kernel, log)
  end
  for _, question in ipairs(doubtful) do -- the probe of a type with no size does not build
    if not ask_for_sizes(program, kernel, { question }) then
      questions[#questions + 1] = question
    end
  end
  for _, question in ipairs(questions) do
    resolved[question.name] = type_from(question, question.name)
    -- Sources that are compiled apart may give one name different meanings.
    program.types[question.name] = #program.sources.units == 1 and resolved[question.name] or nil
  end
  return resolved
end

--- The user's fields, as a list of names, a list of {name, type} or a map from name to type.
---@param fields table
---@param declared clua.Member[]
---@return clua.Question[]
---@return table<string, any> types that the user stated
local function chosen_members(fields, declared)
  local by_name, members, stated = {}, {}, {}
  for _, member in ipairs(declared) do
    by_name[member.name] = member
  end
  for _, key in ipairs(check.sorted_keys(fields)) do
    local name, stated_type = key, fields[key]
    if type(key) == "number" then
      name, stated_type =
        table.unpack(type(stated_type) == "table" and stated_type or { stated_type }, 1, 2)
    end
    local bare, brackets =
      check.value(name, "string", "a field's name"):match "^([%a_][%w_]*)([%[%]%d]*)$"
    if not bare then
      check.fail('"%s" is no name for a field', name)
    end
    members[#members + 1] = by_name[bare]
      or { name = bare, dimensions = select(2, brackets:gsub("%[", "")) }
    stated[bare] = stated_type
  end
  return members, stated
end

---@param program clua.ProgramState
---@param name string
---@param fields table?
---@return clua.Struct
function probe.struct(program, name, fields)
  local word =
    check.value(name, "string", "a struct's name"):gsub("^struct +", ""):match "^[%a_][%w_]*$"
  if not word then
    check.fail('"%s" is no name for a struct', name)
  end
  local found = scan(program)
  if
    found.bodies[name] == nil
    and not found.aliases[name]
    and found.bodies["struct " .. name] ~= nil
  then
    name = "struct " .. name
  end
  local members, stated = declarations.members(found, name), {}
  if fields ~= nil then
    members, stated = chosen_members(check.value(fields, "table", "the fields"), members or {})
  end
  if not members or #members == 0 then
    check.fail("cannot find the fields of %s in the source: list their names", name)
  end
  local question = { name = name, members = members }
  local log = ask(program, word, { question })
  if log then
    check.fail("cannot read the layout of %s:\n%s", name, log)
  end
  ---@cast members clua.Question[]
  for _, member in ipairs(members) do
    local wanted, actual = stated[member.name], member.built_in or member.type_name
    if wanted and member.built_in and wanted ~= actual and wanted ~= member.type_name then
      check.fail("field %s of %s is %s, not %s", member.name, name, actual, wanted)
    end
  end
  table.sort(members, function(a, b)
    return a.offset < b.offset or a.offset == b.offset and a.name < b.name
  end)
  local struct = type_from(question, name) --[[@as clua.Struct]]
  if not declarations.members(found, name) then
    program.types[name] = struct
  end
  return struct
end

return probe
