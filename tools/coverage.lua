--- Compares the definitions with the module. Two kinds need not be written: `close`, and each
--- `ctx:f(...)` that has a `cl.f(...)`.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"

local HEAD = "---@meta\n--- Written by `./dev reference`, from the other files here.\n"
local CLOSE = {
  name = "close",
  text = "Ends its use now, as `<close>` does. It may be repeated.",
  parameters = {},
  results = {},
}

--- Each class's name and members, with inherited ones, under keys such as "clua.array".
---@param sections tools.Section[]
---@return table<string, { name: string, members: table<string, any> }>
local function index_classes(sections)
  local classes, parents = {}, {}
  for _, section in ipairs(sections) do
    for _, class in ipairs(section.classes) do
      local key = class.name:lower()
      classes[key] = classes[key] or { name = class.name, members = {} }
      parents[key] = class.parents:lower():match "[%w.]+" or parents[key]
      for _, members in ipairs { class.fields, class.functions } do
        for _, member in ipairs(members) do
          classes[key].members[member.name:gsub("%?$", "")] = member
        end
      end
    end
  end
  for key, parent in pairs(parents) do
    setmetatable(classes[key].members, { __index = classes[parent] and classes[parent].members })
  end
  return classes
end

---@param owner string
---@param entry tools.Function
---@return string
local function method_text(owner, entry)
  local lines, names = { "--- " .. entry.text }, {}
  for index, parameter in ipairs(entry.parameters) do
    names[index] = parameter.name:gsub("%?$", "")
    lines[#lines + 1] = ("---@param %s %s %s"):format(
      parameter.name,
      parameter.type,
      parameter.text
    )
  end
  for _, result in ipairs(entry.results) do
    lines[#lines + 1] = "---@return " .. result.type
  end
  lines[#lines + 1] = ("function %s:%s(%s) end\n"):format(
    owner,
    entry.name,
    table.concat(names, ", ")
  )
  return (table.concat(lines, "\n"):gsub(" +\n", "\n"))
end

---@param sections tools.Section[]
---@return string derived definitions
---@return string[] problems
return function(sections)
  local classes, parts, problems = index_classes(sections), { HEAD }, {}
  local function complete(class, names)
    local owner, methods = class.name:gsub("^clua%.", ""), {}
    for _, name in ipairs(check.sorted_keys(names)) do
      local model = name == "close" and CLOSE or owner == "Context" and classes.clua.members[name]
      if not class.members[name] and model and model.parameters then
        methods[#methods + 1] = method_text(owner, model)
      elseif not class.members[name] then
        problems[#problems + 1] = ("%s.%s has no definition"):format(class.name, name)
      end
    end
    if #methods > 0 then
      parts[#parts + 1] = ("---@class %s\nlocal %s = {}\n"):format(class.name, owner)
      parts[#parts + 1] = table.concat(methods, "\n")
    end
  end

  complete(classes.clua, cl)
  for _, name in ipairs(check.sorted_keys(core.methods)) do
    local class = classes["clua." .. name:gsub("_", "")] -- the others are internal
    if class then
      complete(class, core.methods[name])
      complete(class, core.fields[name])
    end
  end
  return table.concat(parts, "\n"), problems
end
