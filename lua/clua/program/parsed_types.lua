--- What libclang says of a program's types, where reading the text is not enough: members that macros
--- and conditionals hide, and enumerators. The answers are cached, as a parse is slow.
local build = require "clua.program.build"
local cache = require "clua.program.cache"
local core = require "clua.core"
local literal = require "clua.literal"
local tokens = require "clua.program.tokens"

local parsed_types = {}

local KEYWORDS =
  { TypedefDecl = "", StructDecl = "struct ", UnionDecl = "union ", EnumDecl = "enum " }

---@param unit clua.ParsedUnit
---@param name string as clua.program.signature spells it
---@return clua.SyntaxType?
local function find_type(unit, name)
  local pointer = name:match "^__typeof__%(%*%((.*)%)0%)$"
  for _, declaration in ipairs(unit.declarations) do
    local keyword = KEYWORDS[declaration.kind]
    if keyword and keyword .. (declaration.name or "") == (pointer or name) then
      return pointer and declaration.type.element or declaration.type
    end
  end
  return nil
end

--- Structs that nest can have more members than a probe could ask about.
local MOST_MEMBERS = 4096

---@param type table
---@param count integer so far
---@return integer
local function count_members(type, count)
  if type.kind == "array" then
    return count_members(type.element, count)
  end
  for _, field in ipairs(count <= MOST_MEMBERS and type.fields or {}) do
    count = count_members(field.type, count + 1)
  end
  return count
end

--- The members of an anonymous struct or union count as those of the record around it.
---@param record table
---@param members clua.Member[] to add to
---@param union integer? the number of the union that the record is an anonymous part of
---@return clua.Member[]
local function add_members(record, members, union)
  union = union or record.is_union and #members + 1 or nil
  for _, field in ipairs(record.fields) do
    local element, dimensions = field.type, 0
    while element.kind == "array" do
      element, dimensions = element.element, dimensions + 1
    end
    local has_bytes = (field.type.size or 0) > 0 -- unlike a flexible array
    if has_bytes and tokens.is_word(field.name) then
      members[#members + 1] = {
        name = field.name,
        dimensions = dimensions,
        union = union,
        type_name = element.is_union and "union" or nil,
        members = element.fields and add_members(element, {}) or nil,
      }
    elseif has_bytes and element.fields then
      add_members(element, members, union)
    end
  end
  return members
end

---@param program clua.ProgramState
---@param name string
---@param unit integer? by default the first that knows the name
---@return { members: clua.Member[]?, enumerators: table<string, integer>? }
local function read(program, name, unit)
  local parsed = require("clua.instrument.clang").read(program.context, program.sources)
  for _, each in ipairs(unit and { parsed.units[unit] } or parsed.units) do
    local found = find_type(each, name) or {}
    if count_members(found, 0) > MOST_MEMBERS then
      error(("it has more than %d members"):format(MOST_MEMBERS), 0)
    elseif found.enumerators or found.fields and found.fields[1] then
      return { members = found.fields and add_members(found, {}), enumerators = found.enumerators }
    end
  end
  return {}
end

--- Has neither key for a name that is no struct, union or enum.
---@param program clua.ProgramState
---@param name string
---@param unit? integer
---@return { members: clua.Member[]?, enumerators: table<string, integer>? }
---@return string? problem why the program cannot be parsed
function parsed_types.describe(program, name, unit)
  if #program.sources.units == 0 then
    return {}, "its source is not known"
  end
  local key = build.key(program.context, program.sources)
  key = key and core.hash(("%s type %s %s"):format(key, name, unit))
  local stored = key and cache.get(key)
  if stored then
    return literal.read(stored)
  end
  local is_read, answer = pcall(read, program, name, unit)
  if not is_read then
    return {}, tostring(answer)
  elseif key then
    cache.put(key, literal.write(answer))
  end
  return answer
end

return parsed_types
