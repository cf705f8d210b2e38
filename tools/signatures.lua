--- Makes the text of lua/clua/signatures.lua, by which src/base/signature.c guards each public
--- function. `signatures[owner][name]` lists the function's parameters without self, and may have
--- `variadic`, and `rules` by position. The owner is "cl", "api" or a class such as "lua_kernel".
local check = require "clua.check"
local definitions = dofile "tools/definitions.lua"

local HEAD = [[
--- Written by `./dev reference`, from types/clua. tools/signatures.lua describes the entries.
-- luacheck: no max line length
-- stylua: ignore start
local S = {}
]]

--- What a value must be. Where both `list` and `options` are set, a table with a first entry is the list.
---@class tools.Rule
---@field kinds? string Lua's types and clua's classes, separated by "|"; by default any
---@field list? true a table has no keys but its positions
---@field options? table<string, tools.Rule> the keys that a table may have
---@field mixed? true the table has positions beside its options, as a range does

--- All that the files say about a class.
---@class tools.Merged
---@field fields tools.Value[]
---@field functions tools.Function[]
---@field parent? string
---@field call? string

---@type table<string, tools.Merged>
local classes = {}
---@type table<string, string>
local aliases = {}

---@param sections tools.Section[]
local function index(sections)
  for _, section in ipairs(sections) do
    for _, alias in ipairs(section.aliases) do
      aliases[alias.name] = alias.type
    end
    for _, class in ipairs(section.classes) do
      local merged = classes[class.name] or { fields = {}, functions = {} }
      table.move(class.fields, 1, #class.fields, #merged.fields + 1, merged.fields)
      table.move(class.functions, 1, #class.functions, #merged.functions + 1, merged.functions)
      merged.parent = class.parents:match "[%w.]+" or merged.parent
      merged.call = class.call or merged.call
      classes[class.name] = merged
    end
  end
end

--- With the inherited ones.
---@param class tools.Merged
---@return tools.Value[]
local function fields_of(class)
  local fields = class.parent and fields_of(classes[class.parent]) or {}
  return table.move(class.fields, 1, #class.fields, #fields + 1, fields)
end

---@param member tools.Value
---@return string
local function name_of(member)
  return (member.name:gsub("%?$", ""))
end

---@param class_name string such as "clua.LuaKernel"
---@return string owner such as "lua_kernel"
local function owner_of(class_name)
  if class_name == "clua" then
    return "cl"
  end
  return check.lower((class_name:gsub("^clua%.", ""):gsub("(%l)(%u)", "%1_%2")))
end

--- The members of a union, with those of its aliases.
---@param type_text string
---@param found? string[]
---@return string[]
local function alternatives(type_text, found)
  found = found or {}
  for _, part in ipairs(definitions.split(type_text, "|")) do
    if part:find "^fun%(" then -- the rest of the text is its results
      found[#found + 1] = "function"
      break
    elseif aliases[part] then
      alternatives(aliases[part], found)
    else
      found[#found + 1] = part
    end
  end
  return found
end

--- What one member of a union is. Objects have methods, if only `close`, and tables of options none.
---@param part string
---@return string kind
---@return "list"|tools.Value[]|nil contents of a table, where they are declared
local function classify(part)
  local class = classes[part]
  if part:find "%[%]$" then
    return "table", "list"
  elseif part:find "^{" then
    return "table", definitions.members(part)
  elseif class and #class.functions == 0 then
    return "table", fields_of(class)
  elseif class then
    return owner_of(part)
  elseif part == "integer" or tonumber(part) then
    return "number"
  elseif part:find '^"' then
    return "string"
  end
  return part:match "^table<" and "table" or assert(part:match "^%l+$", "unknown type " .. part)
end

---@param type_text string
---@return tools.Rule
local function rule_for(type_text)
  local rule, kinds, seen, takes_any_table = {}, {}, {}, false
  for _, part in ipairs(alternatives(type_text)) do
    local kind, contents = classify(part)
    if kind == "any" then
      return {}
    elseif not seen[kind] then
      kinds[#kinds + 1], seen[kind] = kind, true
    end
    if contents == "list" then
      rule.list = true
    elseif type(contents) == "table" then
      rule.options = {}
      for _, field in ipairs(contents) do
        if field.name == "[integer]" then
          rule.mixed = true
        else
          rule.options[name_of(field)] = rule_for(field.type)
        end
      end
    elseif kind == "table" then
      takes_any_table = true
    end
  end
  if takes_any_table then
    rule = {}
  end
  rule.kinds = table.concat(kinds, "|")
  return rule
end

--- A function checks the kinds of its own arguments, and can say more about them, so only those that
--- take options or a list get a rule. A launch reads its range in one pass, which refuses other keys.
---@param parameter tools.Value
---@return tools.Rule?
local function parameter_rule(parameter)
  local rule = rule_for(parameter.type)
  if rule.options and not rule.mixed then
    return rule
  elseif rule.list then
    return { list = true }
  end
end

---@type string[]
local shared_lines = {}
---@type table<string, string>
local shared_names = {}

--- Rules and entries repeat, so each distinct one is written once, into the list `S`.
---@param text string of a table
---@return string name
local function share(text)
  if not shared_names[text] then
    shared_names[text] = ("S[%d]"):format(#shared_lines + 1)
    shared_lines[#shared_lines + 1] = ("%s = %s\n"):format(shared_names[text], text)
  end
  return shared_names[text]
end

---@param map table
---@param write fun(value: any): string
---@return string
local function table_text(map, write)
  local parts = {}
  for position, key in ipairs(check.sorted_keys(map)) do
    local form = type(key) == "string" and "%s = %s" or "[%d] = %s"
    parts[position] = form:format(key, write(map[key]))
  end
  return "{ " .. table.concat(parts, ", ") .. " }"
end

---@param rule tools.Rule
---@return string
local function rule_name(rule)
  local text = table_text(rule, function(value)
    return type(value) == "table" and table_text(value, rule_name) or ("%q"):format(value)
  end)
  return share(text)
end

---@param parameters tools.Value[]
---@return string
local function entry_text(parameters)
  local parts, rules = {}, {}
  for position, parameter in ipairs(parameters) do
    if parameter.name == "..." then
      parts[position] = "variadic = true"
    else
      parts[position], rules[position] =
        ("%q"):format(name_of(parameter)), parameter_rule(parameter)
    end
  end
  if next(rules) then
    return share(
      ("{ %s, rules = %s }"):format(table.concat(parts, ", "), table_text(rules, rule_name))
    )
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

--- The parameters of each function of a class. A field is one if it has a function type, or if it
--- holds a ufunc as a method; the ufuncs of `cl` check their own calls.
---@param class tools.Merged
---@param has_methods boolean
---@return table<string, tools.Value[]>
local function functions_of(class, has_methods)
  local found = {}
  for _, field in ipairs(fields_of(class)) do
    local held = classes[field.type]
    local call = has_methods and held and held.parent == "clua.Ufunc" and held.call or field.type
    local list = call:match "^fun(%b())"
    if list then
      found[field.name] = { table.unpack(definitions.members(list), has_methods and 2 or 1) }
    end
  end
  for _, entry in ipairs(class.functions) do
    found[entry.name] = entry.parameters
  end
  return found
end

---@param sections tools.Section[]
---@return string
return function(sections)
  index(sections)
  local lines = { "return {" }
  for _, class_name in ipairs(check.sorted_keys(classes)) do
    local class = classes[class_name]
    if #class.functions > 0 then
      local functions = functions_of(class, class.functions[1].separator == ":")
      lines[#lines + 1] = ("  %s = {"):format(owner_of(class_name))
      for _, name in ipairs(check.sorted_keys(functions)) do
        lines[#lines + 1] = ("    %s = %s,"):format(name, entry_text(functions[name]))
      end
      lines[#lines + 1] = "  },"
    end
  end
  return HEAD .. table.concat(shared_lines) .. table.concat(lines, "\n") .. "\n}\n"
end
