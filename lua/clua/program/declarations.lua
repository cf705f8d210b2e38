--- Finds the member names of structs in source text, which no driver query lists. It only proposes:
--- the device confirms every name and gives the layout.
local declarations = {}

---@class clua.Member
---@field name string
---@field dimensions? integer of an array member
---@field members? clua.Member[] of a nested struct
---@field type_name? string

--- The members that a struct declares; false for what cannot be read this simply, such as macros,
--- conditionals, bit fields, unions and pointers.
---@alias clua.Body { name: string, dimensions: integer, type_name: string, body?: clua.Body }[]|false

---@class clua.Declarations
---@field bodies table<string, clua.Body> by "struct tag" or typedef name
---@field aliases table<string, string>

local IGNORED = { const = true, volatile = true }
local COMMENT_ENDS = { ["//"] = "\n", ["/*"] = "*/" }
local DEEPEST, MOST_MEMBERS = 16, 4096

--- Words and single signs. A directive is one "#", and an attribute is nothing.
---@param text string
---@return fun(): string?
local function tokens(text)
  local position = 1
  local function skip_to(ending)
    position = (select(2, text:find(ending, position, true)) or #text) + 1
  end
  return function()
    while true do
      position = text:find("%S", position) or #text + 1
      local token = text:match("^[%w_]+", position)
        or text:match("^/[/*]", position)
        or text:match("^.", position)
      position = position + #(token or "")
      if token == "#" then
        skip_to "\n"
        return token
      elseif COMMENT_ENDS[token] then
        skip_to(COMMENT_ENDS[token])
      elseif token == "__attribute__" then
        position = position + #(text:sub(position, position + 200):match "^%s*%b()" or "")
      elseif not IGNORED[token] then
        return token
      end
    end
  end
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
    elseif token:find "^[%a_]" and token ~= "union" then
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
          found.aliases[each.name] = each.type_name
        end
      end
      return
    end
  end
end

---@param text string
---@return clua.Declarations
function declarations.scan(text)
  local found, open = { bodies = {}, aliases = {} }, {}
  local statement, members = {}, false ---@type any[], clua.Body
  for token in tokens(text) do
    if token == "{" then
      open[#open + 1], statement, members = { statement = statement, members = members }, {}, {}
    elseif token == "}" and #open > 0 then
      local body, outer =
        #statement == 0 and members and #members > 0 and members, table.remove(open)
      statement, members = outer.statement, outer.members
      if statement[#statement - 1] == "struct" and type(statement[#statement]) == "string" then
        define(found, "struct " .. statement[#statement], body)
      end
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
function declarations.origin(found, name)
  local seen = {}
  while found.bodies[name] == nil and found.aliases[name] and not seen[name] do
    seen[name], name = true, found.aliases[name]
  end
  return name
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
      local nested = each.body or found.bodies[declarations.origin(found, each.type_name)]
      members[index] = {
        name = each.name,
        dimensions = each.dimensions,
        type_name = each.type_name,
        members = members_of(nested, depth + 1),
      }
    end
    return members
  end
  return members_of(found.bodies[declarations.origin(found, name)], 1)
end

return declarations
