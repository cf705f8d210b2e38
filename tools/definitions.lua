--- Reads the LuaLS definitions in types/clua.
local core = require "clua.core"
local files = require "clua.files"

local definitions = {}

local FOLDER = "types/clua/"
local FIRST = { "init", "core", "programs", "arrays", "ufuncs" }

--- A field, a parameter, a result or an alias.
---@class tools.Value
---@field name? string
---@field type string
---@field text string

---@class tools.Function
---@field name string
---@field separator "."|":"
---@field text string
---@field parameters tools.Value[]
---@field results tools.Value[]

--- What one file says about a class.
---@class tools.Class
---@field name string
---@field text string
---@field parents string
---@field call? string the type of function that its objects can be called as
---@field fields tools.Value[]
---@field functions tools.Function[]

---@class tools.Section
---@field title string
---@field text string
---@field aliases tools.Value[]
---@field classes tools.Class[]

local BRACKETS = { '%b""', "%b()", "%b{}", "%b[]", "%b<>" }

--- The text with underscores in place of whatever the patterns match.
---@param text string
---@param patterns string[]
---@return string
local function mask(text, patterns)
  for _, pattern in ipairs(patterns) do
    text = text:gsub(pattern, function(part)
      return ("_"):rep(#part)
    end)
  end
  return text
end

--- Cuts a type at each separator that is outside brackets.
---@param text string
---@param separator ","|"|"
---@return string[]
function definitions.split(text, separator)
  local parts = {}
  for from, after in mask(text, BRACKETS):gmatch("()[^" .. separator .. "]+()") do
    parts[#parts + 1] = text:sub(from --[[@as integer]], after - 1):match "^%s*(.-)%s*$"
  end
  return parts
end

--- Reads the "name: type, name?: type" of a function type or a table type.
---@param text string with its brackets
---@return tools.Value[]
function definitions.members(text)
  local members = {}
  for index, part in ipairs(definitions.split(text:sub(2, -2), ",")) do
    local name, type = part:match "^(.-):%s*(.*)"
    members[index] = { name = name, type = type, text = "" }
  end
  return members
end

--- A type ends at the first space that is outside brackets, and follows no colon or bar.
---@param line string
---@return tools.Value
local function read_type(line)
  local length = #mask(mask(line, BRACKETS), { "[:,] ", " ?| ?" }):match "^%S*"
  return { type = line:sub(1, length), text = line:sub(length + 1):match "^%s*#?%s*(.*)" }
end

---@param line string
---@return tools.Value
local function read_named(line)
  local name, rest = line:match "^(%S+)%s*(.*)"
  local value = read_type(rest)
  value.name = name
  return value
end

--- The comments that stand together, and the line of code that follows them.
---@param lines string[]
---@return table<string, any> block with `text`, and a list for each kind of tag
local function read_block(lines)
  local block, prose, last = { param = {}, field = {}, alias = {}, ["return"] = {} }, {}, nil
  for _, line in ipairs(lines) do
    local tag, rest = line:match "^%-%-%-@(%a+)%s*(.*)"
    if tag == "class" then
      block.class, block.parents = rest:match "^([%w_.]+):?%s*(.*)"
    elseif tag == "overload" then
      block.overload = rest
    elseif tag and block[tag] then
      last = tag == "return" and read_type(rest) or read_named(rest)
      table.insert(block[tag], last)
    elseif line:find "^%-%-%-|" and last then
      last.type = last.type
        .. (last.type == "" and "" or "|")
        .. read_type(line:match "|%s*(.*)").type
    elseif not tag and line:find "^%-%-%-" then
      prose[#prose + 1] = line:match "^%-%-%-%s*(.*)"
    end
  end
  block.text, block.code = table.concat(prose, " "), lines[#lines]
  return block
end

---@param text string
---@return table<string, any>[]
local function read_blocks(text)
  local blocks, lines = {}, {}
  for line in (text .. "\n"):gmatch "(.-)\r?\n" do
    lines[#lines + 1] = line
    if not line:find "^%-%-" then
      blocks[#blocks + 1], lines = read_block(lines), {}
    end
  end
  return blocks
end

---@param text string
---@param path string for messages
---@return tools.Section
function definitions.parse(text, path)
  local title, rest = text:match "^%-%-%-@meta[^\n]*\n%-%-%- ([^\n]+)\n(.*)"
  local blocks, by_variable = read_blocks(assert(rest, path .. ": line 2 must be a title")), {}
  local section = { title = title, text = blocks[1].text, aliases = {}, classes = {} }
  for _, block in ipairs(blocks) do
    for _, alias in ipairs(block.alias) do
      alias.text = block.text .. alias.text
      table.insert(section.aliases, alias)
    end
    local owner, separator, name = block.code:match "^function ([%w_.]+)([.:])([%w_]+)"
    if block.class then
      local class = {
        name = block.class,
        parents = block.parents,
        call = block.overload,
        text = block.text,
        fields = block.field,
        functions = {},
      }
      table.insert(section.classes, class)
      by_variable[block.code:match "([%w_.]+) =" or ""] = class
    elseif owner then
      table.insert(assert(by_variable[owner], path .. ": no class for " .. owner).functions, {
        name = name,
        separator = separator,
        text = block.text,
        parameters = block.param,
        results = block["return"],
      })
    end
  end
  return section
end

---@return tools.Section[] in the order of the manual
function definitions.read()
  local names, sections, seen =
    assert(core.list_directory(FOLDER)), {}, { [FOLDER .. "derived.lua"] = true }
  table.sort(names)
  for _, name in ipairs(table.move(names, 1, #names, #FIRST + 1, { table.unpack(FIRST) })) do
    local path = FOLDER .. name:gsub("%.lua$", "") .. ".lua"
    if not seen[path] then
      sections[#sections + 1] = definitions.parse(assert(files.read(path)), path)
    end
    seen[path] = true
  end
  return sections
end

return definitions
