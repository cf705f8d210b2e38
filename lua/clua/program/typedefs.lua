--- What a program's type names stand for: drivers report `real*`, not what `real` is. The names of
--- all its kernels go into one probe, when the first is needed.
local check = require "clua.check"
local core = require "clua.core"
local declarations = require "clua.program.declarations"
local flags = require "clua.program.flags"
local probe = require "clua.program.probe"
local signature = require "clua.program.signature"

local typedefs = {}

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
      union = member.union,
      count = not is_known and member.total
        or (member.dimensions or 0) > 0 and member.total // member.size
        or nil,
    }
    fields[index] = field
    key[#key + 1] = ("%s %s %d %s %s"):format(
      field.name,
      member.built_in or ("%p"):format(is_known and field.type or nil),
      field.offset,
      field.count,
      field.union
    )
  end
  local text = table.concat(key, ";")
  structs[text] = structs[text] or core.struct_type(name, question.size, fields)
  return structs[text]
end

--- For each struct, the type whose fields may be left out.
---@type table<clua.Struct, clua.Struct>
local partials = {}

---@param struct clua.Struct
---@return clua.Struct
local function partial_of(struct)
  partials[struct] = partials[struct]
    or core.struct_type(struct.name, struct.size, struct.fields, true)
  return partials[struct]
end

--- Whether an answered question leaves the insides of the type, or of a member, unknown.
---@param question clua.Question
---@return boolean
local function has_gaps(question)
  for _, member in ipairs(question.members or {}) do
    if
      has_gaps(member --[[@as clua.Question]])
    then
      return true
    end
  end
  return not (question.built_in or question.members)
end

--- Asks the device about the members that libclang finds.
---@param program clua.ProgramState
---@param name string
---@param unit? integer
---@return clua.Struct?
---@return string? problem
local function parsed_struct(program, name, unit)
  local parsed, problem = require("clua.program.parsed_types").describe(program, name, unit)
  if not parsed.members then
    return nil, problem or "the program has no such struct or union"
  end
  local question = { name = name, unit = unit, members = parsed.members }
  if unit then
    problem = probe.ask(program.context, program.sources, { question })
  else
    problem = probe.ask_any_unit(program.context, program.sources, name:match "%S+$", question)
  end
  if problem then
    return nil, problem
  end
  local struct = type_from(question, name) --[[@as clua.Struct]]
  return struct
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

--- A type name in one unit. Sources that are compiled apart may give a name different meanings.
---@class clua.TypeName: clua.Question
---@field has_size? boolean nil if only the compiler can tell
---@field batch? clua.TypeName[] those to ask about with it, until it has been asked about
---@field type? string|clua.Struct
---@field problem? string why it has no type
---@field is_parsed? boolean libclang has been asked about it

---@param program clua.ProgramState
---@return clua.Survey
local function survey_of(program)
  return require("clua.program.survey").of(program.sources)
end

---@param program clua.ProgramState
---@param kernel string
---@return integer
local function unit_of(program, kernel)
  local homes = #program.sources.units > 1 and survey_of(program).homes[kernel]
  return homes and homes[1].index or 1
end

--- The probe of a type with no size does not build, and a driver may print that.
---@param program clua.ProgramState
---@param name string
---@param unit integer
---@return boolean?
local function has_size(program, name, unit)
  local pointer = name:match "^__typeof__%(%*%((.*)%)0%)$"
  local answer = declarations.has_size(scan(program), name)
  if #program.sources.units == 0 or answer ~= nil and not pointer and not name:find "^union " then
    return answer
  end
  local found = survey_of(program)
  local meaning = found.units[unit].scope[pointer or name]
  local type = meaning and (pointer and meaning.type.element or meaning.type)
  local is_tag = name:find "^struct " or name:find "^union "
  if is_tag and not found.is_unsure and (not type or type.is_incomplete) then
    return false -- no branch of any condition gives it a body
  elseif not type or found.is_unsure or next(found.open) then
    return nil
  end
  return not type.is_incomplete
end

--- Those that may have no size are asked about apart, so that they cost the others nothing.
---@param program clua.ProgramState
---@param used table<string, string[]> the type names of each kernel
---@return table<string, clua.TypeName>[] by unit and name
local function list_names(program, used)
  local units, sized, doubtful = {}, {}, {}
  for _, kernel in ipairs(check.sorted_keys(used)) do
    local unit = unit_of(program, kernel)
    units[unit] = units[unit] or {}
    for _, name in ipairs(used[kernel]) do
      if not (units[unit][name] or program.types[name]) then
        local entry = {
          name = name,
          unit = unit,
          members = declarations.members(scan(program), name),
          has_size = has_size(program, name, unit),
        }
        if entry.has_size ~= false then
          entry.batch = entry.has_size and sized or doubtful
          table.insert(entry.batch, entry)
        end
        units[unit][name] = entry
      end
    end
  end
  return units
end

--- A batch whose probe does not build is halved until the name stands alone, so a name that cannot
--- be probed costs the others a few builds and no answers.
---@param program clua.ProgramState
---@param wanted clua.TypeName
local function settle(program, wanted)
  while wanted.batch do
    local batch = wanted.batch --[[@as clua.TypeName[] ]]
    local problem = probe.ask(program.context, program.sources, batch)
    if not problem then
      for _, entry in ipairs(batch) do
        entry.type, entry.batch = type_from(entry, entry.name), nil
      end
    elseif #batch > 1 then
      local halves = { {}, {} }
      for index, entry in ipairs(batch) do
        entry.batch = halves[index <= #batch // 2 and 1 or 2]
        table.insert(entry.batch, entry)
      end
    elseif wanted.members then
      wanted.members = nil -- macros can make the proposed ones wrong
    else
      wanted.problem, wanted.batch = problem, nil
    end
  end
end

---@type table<clua.ProgramState, table<string, clua.TypeName>[]>
local listed = setmetatable({}, { __mode = "k" })

---@param program clua.ProgramState
---@param unit integer
---@param name string
---@return clua.TypeName? nil if no kernel of the unit has a parameter of that type
local function look_up(program, unit, name)
  listed[program] = listed[program] or list_names(program, signature.type_names(program.executable))
  local entry = (listed[program][unit] or {})[name]
  if entry then
    settle(program, entry)
    if entry.type and not entry.is_parsed and has_gaps(entry) then
      entry.type, entry.is_parsed = parsed_struct(program, name, unit) or entry.type, true
    end
  end
  return entry
end

--- What one of a kernel's type names stands for; nil for a type that has no layout.
---@param program clua.ProgramState
---@param kernel string
---@param name string
---@return string|clua.Struct|nil
---@return boolean? is_enum
function typedefs.resolve(program, kernel, name)
  local entry = program.types[name] and { type = program.types[name] }
    or look_up(program, unit_of(program, kernel), name) --[[@as clua.TypeName]]
  if entry.problem and (entry.has_size or #program.sources.units == 0) then
    check.fail("cannot resolve the parameter types of kernel '%s':\n%s", kernel, entry.problem)
  end
  local is_struct = core.class_of(entry.type) == "struct"
  if is_struct and program.partial[declarations.identity(scan(program), name)] then
    return partial_of(entry.type --[[@as clua.Struct]])
  end
  return entry.type, entry.is_enum
end

--- The value of each name in an enum.
---@param program clua.ProgramState
---@param name string
---@param kernel? string whose unit to look in
---@return table<string, integer>?
---@return string? problem
function typedefs.enumerators(program, name, kernel)
  local describe = require("clua.program.parsed_types").describe
  local parsed, problem = describe(program, name, kernel and unit_of(program, kernel))
  if not (parsed.enumerators or problem) then
    parsed = describe(program, "enum " .. name)
  end
  if not parsed.enumerators then
    local reason = problem or "the program has no such enum"
    return nil, ("cannot find the enumerators of %s: %s"):format(name, reason)
  end
  return parsed.enumerators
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
    if stated_type == true then
      check.refuse_option("struct", key, { partial = true })
    elseif type(key) == "number" then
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

--- The struct with the fields that the user lists.
---@param program clua.ProgramState
---@param name string
---@param fields table
---@return clua.Struct
local function listed_struct(program, name, fields)
  local declared = declarations.members(scan(program), name)
  local members, stated = chosen_members(fields, declared or {})
  if #members == 0 then
    check.fail("the list of the fields of %s is empty", name)
  end
  local question = { name = name, members = members }
  local log = probe.ask_any_unit(program.context, program.sources, name:match "%S+$", question)
  if log then
    check.fail("cannot read the layout of %s:\n%s", name, log)
  end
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
  if not declared or has_gaps(question) then
    program.types[name] = struct
  end
  return struct
end

--- The struct with the fields that the text shows, or else libclang.
---@param program clua.ProgramState
---@param name string
---@return clua.Struct?
---@return string? problem
local function declared_struct(program, name)
  local entry = #program.sources.units == 1 and look_up(program, 1, name)
  local known = entry and core.class_of(entry.type) == "struct" and entry.type --[[@as clua.Struct]]
  if known and known.fields[1] then
    return known
  end
  local question = { name = name, members = declarations.members(scan(program), name) }
  local is_answered = question.members
    and not probe.ask_any_unit(program.context, program.sources, name:match "%S+$", question)
  local written = is_answered and type_from(question, name) or nil --[[@as clua.Struct?]]
  if written and not has_gaps(question) then
    return written
  end
  local parsed, problem = parsed_struct(program, name)
  return parsed or written, problem
end

--- What a name may stand for, since a tag may be given without its keyword.
---@param found clua.Declarations
---@param name string
---@return string[]
local function spellings_of(found, name)
  if name:find " " or found.bodies[name] ~= nil or found.aliases[name] then
    return { name }
  end
  for _, tag in ipairs { "struct " .. name, "union " .. name } do
    if found.bodies[tag] ~= nil then
      return { tag }
    end
  end
  return { name, "struct " .. name, "union " .. name }
end

---@param program clua.ProgramState
---@param name string
---@param fields table?
---@param is_partial boolean? which then holds for the program's kernels too
---@return clua.Struct
function typedefs.struct(program, name, fields, is_partial)
  check.value(name, "string", "a struct's name")
  if not name:gsub("^struct +", ""):gsub("^union +", ""):find "^[%a_][%w_]*$" then
    check.fail('"%s" is no name for a struct', name)
  end
  local struct, problem
  for _, spelling in ipairs(spellings_of(scan(program), name)) do
    if fields then
      struct = listed_struct(program, spelling, fields)
    else
      struct, problem = declared_struct(program, spelling)
    end
    if struct and is_partial then
      program.partial[declarations.identity(scan(program), spelling)] = true
      return partial_of(struct)
    elseif struct then
      return struct
    end
  end
  return check.fail("cannot find the fields of %s, so list their names: %s", name, problem)
end

return typedefs
