--- Finds the member names of structs in source text, which no driver query lists. It only proposes:
--- the device confirms every name and gives the layout.
local macros = require "clua.program.macros"
local tokens = require "clua.program.tokens"

local declarations = {}

---@class clua.Member
---@field name string
---@field dimensions? integer of an array member
---@field members? clua.Member[] of a nested struct
---@field type_name? string
---@field union? integer the same for the members of one union

--- The members that a struct declares; false for what cannot be read this simply, such as macros,
--- conditionals, bit fields, anonymous members and pointers.
---@alias clua.Body { name: string, dimensions: integer, type_name: string, body?: clua.Body, union?: integer }[]|false

---@class clua.Declarations
---@field bodies table<string, clua.Body> by "struct tag", "union tag" or typedef name
---@field aliases table<string, string>
---@field ambiguous table<string, true> typedefs that have several meanings
---@field may_hide_structs boolean macros or conditionals may make a struct that is not in `bodies`

local IGNORED = { const = true, volatile = true }
local ATTRIBUTES = { __attribute__ = true, __attribute = true }
local DEEPEST, MOST_MEMBERS = 16, 4096

--- Whether a macro's body is empty, or an attribute and nothing else.
---@param body clua.Token[]
---@return boolean
local function is_decoration(body)
  local depth = 0
  for _, token in ipairs(body) do
    if depth == 0 and token.text ~= "(" and not ATTRIBUTES[token.text] then
      return false
    end
    depth = depth + (token.text == "(" and 1 or token.text == ")" and -1 or 0)
  end
  return #body == 0 or ATTRIBUTES[body[1].text] == true
end

--- Each macro as "word" or "call" if it only decorates a declaration, and else as "code".
---@param found clua.Declarations
---@param text string
---@param directives clua.Directive[]
---@return table<string, string>
local function classify_macros(found, text, directives)
  local kinds = {}
  for _, directive in ipairs(directives) do
    local name = directive.name == "define" and directive.subject
    if name then
      local definition = macros.parse(tokens.list(text, directive))
      local kind = definition.parameters and "call" or "word"
      kinds[name] = is_decoration(definition.body) and (kinds[name] or kind) == kind and kind
        or "code"
      for _, token in ipairs(definition.body) do
        found.may_hide_structs = found.may_hide_structs or token.text == "struct"
      end
    end
  end
  return kinds
end

--- The tokens that matter to a declaration. A directive is one "#", and an attribute is nothing.
---@param found clua.Declarations
---@param text string
---@return string[]
local function plain_tokens(found, text)
  local directives = tokens.outline(text)
  local kinds = classify_macros(found, text, directives)
  local list, turn, skip_to = {}, 1, 0
  local depth, is_called = 0, false -- of an attribute's parentheses
  for token, _, from in tokens.each(text) do
    local count = #list
    if directives[turn] and from == directives[turn].from then
      list[count + 1], skip_to, turn = "#", directives[turn].to, turn + 1
    elseif from > skip_to and (depth > 0 or is_called and token == "(") then
      depth, is_called = depth + (token == "(" and 1 or token == ")" and -1 or 0), false
    elseif from > skip_to then
      is_called = ATTRIBUTES[token] or kinds[token] == "call"
      if not (is_called or IGNORED[token] or kinds[token] == "word") then
        list[count + 1] = token
      end
    end
    local is_in_head = #list > count and (list[count] == "struct" or list[count - 1] == "struct")
    if is_in_head and (kinds[token] or token == "#") then
      found.may_hide_structs = true
    end
  end
  return list
end

--- Reads `type name[..], name` from a statement's tokens, among which a block is its body.
---@param statement any[]
---@param first integer
---@return clua.Body
local function declared_by(statement, first)
  local words, names, body, brackets = {}, {}, nil, 0

  local has_name = false
  for index = first, #statement + 1 do
    local token = statement[index]
    if token == "[" or token == "," and brackets == 0 or token == nil then
      if not has_name then
        names[#names + 1] = { name = table.remove(words), dimensions = 0, body = body }
      end
      has_name = token == "["
      names[#names].dimensions = names[#names].dimensions
        + (token == "[" and brackets == 0 and 1 or 0)
      brackets = brackets + (token == "[" and 1 or 0)
    elseif brackets > 0 then
      brackets = brackets - (token == "]" and 1 or 0)
    elseif type(token) ~= "string" then
      body = token
    elseif tokens.is_word(token) then
      words[#words + 1] = token
    else
      return false
    end
  end
  local type_name = table.concat(words, " ")
  for _, each in ipairs(names) do
    each.type_name = type_name
    if not each.name or type_name == "" then
      return false
    end
  end
  return names
end

---@param found clua.Declarations
---@param name string
---@param body clua.Body
local function define(found, name, body)
  found.bodies[name] = found.bodies[name] == nil and body -- one name twice may be two layouts
end

---@param found clua.Declarations
---@param statement any[]
local function note_typedef(found, statement)
  for index = 1, #statement do
    if statement[index] == "typedef" then
      for _, each in ipairs(declared_by(statement, index + 1) or {}) do
        if each.dimensions == 0 and each.body ~= nil then
          define(found, each.name, each.body)
        elseif each.dimensions == 0 then
          if (found.aliases[each.name] or each.type_name) ~= each.type_name then
            found.ambiguous[each.name] = true
          end
          found.aliases[each.name] = each.type_name
        end
      end
      return
    end
  end
end

--- Notes the struct or union that the statement so far opens. Words between `struct` and the tag are macros
--- that may change anything, so the members are only a proposal, as always.
---@param found clua.Declarations
---@param statement any[]
---@param body clua.Body
local function note_struct(found, statement, body)
  for index = #statement, 1, -1 do
    if type(statement[index]) ~= "string" then
      return
    elseif statement[index] == "struct" or statement[index] == "union" then
      if index < #statement and tokens.is_word(statement[#statement]) then
        define(found, statement[index] .. " " .. statement[#statement], body)
      end
      for _, member in ipairs(statement[index] == "union" and body or {}) do
        member.union = 1
      end
      return
    end
  end
end

---@param text string
---@return clua.Declarations
function declarations.scan(text)
  local found, open = { bodies = {}, aliases = {}, ambiguous = {}, may_hide_structs = false }, {}
  local statement, members = {}, false ---@type any[], clua.Body
  for _, token in ipairs(plain_tokens(found, text)) do
    if token == "{" then
      open[#open + 1], statement, members = { statement = statement, members = members }, {}, {}
    elseif token == "}" and #open > 0 then
      local body, outer =
        #statement == 0 and members and #members > 0 and members, table.remove(open)
      statement, members = outer.statement, outer.members
      note_struct(found, statement, body)
      statement[#statement + 1] = body
    elseif token == ";" then
      note_typedef(found, statement)
      local declared = members and declared_by(statement, 1)
      members = declared
        and table.move(declared, 1, #declared, #members + 1, members --[[@as table]])
      statement = {}
    else
      statement[#statement + 1] = token
    end
  end
  return found
end

--- What a chain of typedefs ends in.
---@param found clua.Declarations
---@param name string
---@return string
---@return boolean is_certain false if a typedef on the way has several meanings
local function origin_of(found, name)
  local seen, is_certain = {}, true
  while found.bodies[name] == nil and found.aliases[name] and not seen[name] do
    is_certain = is_certain and not found.ambiguous[name]
    seen[name], name = true, found.aliases[name]
  end
  return name, is_certain
end

--- A value that all the names of one struct have in common, as far as the text shows.
---@param found clua.Declarations
---@param name string
---@return any
function declarations.identity(found, name)
  local origin = origin_of(found, name)
  return found.bodies[origin] or origin
end

--- Whether a type has a size, as `void` and a struct with no body do not. Nil if only the compiler
--- can tell.
---@param found clua.Declarations
---@param name string
---@return boolean?
function declarations.has_size(found, name)
  local origin, is_certain = origin_of(found, name)
  local is_bodiless = origin:find "^struct " and found.bodies[origin] == nil
  if not is_certain or is_bodiless and found.may_hide_structs then
    return nil
  end
  return not (is_bodiless or origin == "void" or origin == "sampler_t")
end

---@param found clua.Declarations
---@param name string
---@return clua.Member[]?
function declarations.members(found, name)
  local count = 0
  local function members_of(body, depth)
    count = count + #(body or {})
    if not body or depth > DEEPEST or count > MOST_MEMBERS then
      return nil
    end
    local members = {}
    for index, each in ipairs(body) do
      local nested = each.body or found.bodies[origin_of(found, each.type_name)]
      members[index] = {
        name = each.name,
        dimensions = each.dimensions,
        type_name = each.type_name,
        union = each.union,
        members = members_of(nested, depth + 1),
      }
    end
    return members
  end
  return members_of(found.bodies[origin_of(found, name)], 1)
end

return declarations
