--- Writes docs/reference.md, lua/clua/signatures.lua and the definitions that follow from others, or
--- with --check compares them. Either way, it fails if a public name has no definition.
local files = require "clua.files"
local definitions = dofile "tools/definitions.lua"
local sections = definitions.read() --[=[@as tools.Section[]]=]

local HEAD = [[
# Reference

`./dev reference` makes this page from the editor definitions in [types/clua](../types/clua).
A `?` marks what may be left out. Calls are checked against the same definitions: a surplus argument
other than nil, an unknown option, an option of the wrong kind and a list with other keys are errors.
]]

local lines = { HEAD }

---@param text string
local function paragraph(text)
  if text ~= "" then
    lines[#lines + 1] = text .. "\n"
  end
end

---@param head string[]
---@param rows string[][]
local function add_table(head, rows)
  local text = { "| " .. table.concat(head, " | ") .. " |", ("|---"):rep(#head) .. "|" }
  for _, row in ipairs(rows) do
    text[#text + 1] = "| " .. table.concat(row, "\0"):gsub("|", "\\|"):gsub("\0", " | ") .. " |"
  end
  paragraph(#rows > 0 and table.concat(text, "\n") or "")
end

---@param text string
---@return string
local function code(text)
  return text == "" and "" or "`" .. text:gsub("clua%.(%u)", "%1") .. "`"
end

---@param values tools.Value[]
---@param prefix string
---@return string[][]
local function value_rows(values, prefix)
  local rows = {}
  for _, value in ipairs(values) do
    if not value.name:find "^%[" then
      rows[#rows + 1] = { code(prefix .. value.name), code(value.type), value.text }
    end
  end
  return rows
end

---@param owner string
---@param entry tools.Function
---@return string[]
local function function_row(owner, entry)
  local parameters, results, notes = {}, {}, { entry.text }
  for index, parameter in ipairs(entry.parameters) do
    parameters[index] = parameter.name .. ": " .. parameter.type
    if parameter.text ~= "" then
      notes[#notes + 1] = ("`%s`: %s"):format(parameter.name:gsub("%?$", ""), parameter.text)
    end
  end
  for index, result in ipairs(entry.results) do
    results[index] = code(result.type) .. (result.text == "" and "" or " " .. result.text)
  end
  local call = ("%s%s%s(%s)"):format(
    owner,
    entry.separator,
    entry.name,
    table.concat(parameters, ", ")
  )
  return { code(call), table.concat(results, ", "), table.concat(notes, "<br>") }
end

---@param class tools.Class
local function add_class(class)
  local owner = class.name == "clua" and "cl" or class.name:gsub("^clua%.", "")
  local fields, calls = value_rows(class.fields, owner == "cl" and "cl." or ""), {}
  for index, entry in ipairs(class.functions) do
    calls[index] = function_row(owner, entry)
  end
  if #fields + #calls + #class.text > 0 then
    paragraph("### " .. owner)
    paragraph(class.text)
    paragraph(class.call and "Its call is " .. code(class.call) .. "." or "")
    paragraph(
      class.parents ~= "" and "It also has the members of " .. code(class.parents) .. "." or ""
    )
    add_table({ "Field", "Type", "Meaning" }, fields)
    add_table({ "Call", "Returns", "Meaning" }, calls)
  end
end

---@return string
local function render()
  local links = {}
  for index, section in ipairs(sections) do
    local anchor = section.title:lower():gsub("[^%w _-]", ""):gsub(" ", "-")
    links[index] = ("- [%s](#%s)"):format(section.title, anchor)
  end
  paragraph(table.concat(links, "\n"))
  for _, section in ipairs(sections) do
    paragraph("## " .. section.title)
    paragraph(section.text)
    add_table({ "Type", "Stands for", "Meaning" }, value_rows(section.aliases, ""))
    for _, class in ipairs(section.classes) do
      add_class(class)
    end
  end
  return table.concat(lines, "\n")
end

local derived, problems = dofile "tools/coverage.lua"(sections)
local outputs = { ["docs/reference.md"] = render(), ["types/clua/derived.lua"] = derived }
table.insert(sections, definitions.parse(derived, "types/clua/derived.lua"))
outputs["lua/clua/signatures.lua"] = dofile "tools/signatures.lua"(sections)
for path, text in pairs(outputs) do
  if ... ~= "--check" then
    assert(files.replace(path, text))
  elseif files.read(path) ~= text then
    problems[#problems + 1] = path .. " is out of date: run ./dev reference"
  end
end
for _, problem in ipairs(problems) do
  io.stderr:write("types/clua: ", problem, "\n")
end
os.exit(#problems == 0, true)
