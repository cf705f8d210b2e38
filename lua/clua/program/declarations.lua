--- Finds the member names of structs in source text, which no driver query lists. It only proposes:
--- the device confirms every name and gives the layout.
local declarations = {}

---@class clua.Member
---@field name string
---@field dimensions? integer of an array member
---@field members? clua.Member[] of a nested struct
---@field type_name? string

---@class clua.Declarations
---@field bodies table<string, string|false> by "struct tag" or typedef name; false if ambiguous
---@field aliases table<string, string>

local QUALIFIERS = { const = true, volatile = true }

---@param text string
---@return string
local function without_noise(text)
  return (
    text
      :gsub("//[^\n]*", function(comment)
        return comment:find "%*/" and comment or ""
      end)
      :gsub("/%*.-%*/", " ")
      :gsub("\n%s*#%s*line[^\n]*", "\n")
      :gsub("__attribute__%s*%b()", " ")
  )
end

---@param text string
---@return string
local function type_words(text)
  local words = {}
  for word in text:gmatch "[%w_]+" do
    words[#words + 1] = not QUALIFIERS[word] and word or nil
  end
  return table.concat(words, " ")
end

---@param text string
---@return clua.Declarations
function declarations.scan(text)
  local found = { bodies = {}, aliases = {} }
  local function define(name, body)
    found.bodies[name] = (found.bodies[name] == nil or found.bodies[name] == body) and body
  end
  text = without_noise(text)
  for tag, body in text:gmatch "%f[%w_]struct%s+([%w_]+)%s*(%b{})" do
    define("struct " .. tag, body)
  end
  for body, name in text:gmatch "typedef%s+struct%s*[%w_]*%s*(%b{})%s*([%w_]+)" do
    define(name, body)
  end
  for original, name in text:gmatch "typedef%s+([%w_%s]-)%s+([%w_]+)%s*;" do
    found.aliases[name] = type_words(original)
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

local DEEPEST = 16
local members_of_body

--- Nil for what cannot be read this simply: conditionals, bit fields, unions and pointers.
---@param found clua.Declarations
---@param body string|false|nil
---@param depth integer
---@return clua.Member[]?
function members_of_body(found, body, depth)
  if not body or depth > DEEPEST or body:find "[#:]" or body:find "%f[%w_]union%f[^%w_]" then
    return nil
  end
  local inner, members = {}, {}
  body = body:sub(2, -2):gsub("%b[]", "[]"):gsub("struct%s*[%w_]*%s*(%b{})", function(nested)
    inner[#inner + 1] = nested
    return ("%d "):format(#inner)
  end)
  for statement in body:gmatch "%s*([^;]+);" do
    local type_text, names = statement:match "^([%w_%s]-)%s+([%w_]+%s*[%[,].*)$"
    if not type_text then
      type_text, names = statement:match "^([%w_%s]-)%s+([%w_]+)%s*$"
    end
    if not type_text or names:find "[*(]" then
      return nil
    end
    local type_name = type_words(type_text)
    local nested = inner[tonumber(type_name)] or found.bodies[declarations.origin(found, type_name)]
    for name, brackets in names:gmatch "([%w_]+)([^,]*)" do
      members[#members + 1] = {
        name = name,
        dimensions = select(2, brackets:gsub("%[", "")),
        members = members_of_body(found, nested, depth + 1),
        type_name = tonumber(type_name) and "struct" or type_name,
      }
    end
  end
  return body:find ";%s*$" and members or nil
end

---@param found clua.Declarations
---@param name string
---@return clua.Member[]?
function declarations.members(found, name)
  return members_of_body(found, found.bodies[declarations.origin(found, name)], 1)
end

return declarations
