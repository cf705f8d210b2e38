--- Finds what each unit of a program defines: its types, and its functions with the private memory
--- that each declares and the calls that each makes.
local layouts = require "clua.program.layouts"
local preprocess = require "clua.program.preprocess"
local tokens = require "clua.program.tokens"

local survey = {}

---@class clua.Frame
---@field array_bytes integer in variables that are or hold arrays
---@field other_bytes integer
---@field calls table<string, integer> how many places call each name
---@field is_static? boolean
---@field has_guess? boolean an array's length is not known

---@class clua.SurveyedUnit
---@field index integer
---@field scope table<string, clua.Meaning>
---@field frames table<string, clua.Frame> by the name of the function

---@class clua.Survey: clua.Inquiry
---@field units clua.SurveyedUnit[]
---@field homes table<string, clua.SurveyedUnit[]> those that define each function, static ones last

---@class clua.Walk
---@field reader clua.Reader
---@field frames table<string, clua.Frame>
---@field frame? clua.Frame of the function that is being read

---@param frame clua.Frame?
---@param type clua.CType
local function add_object(frame, type)
  if frame and not type.is_shared then
    local field = type.holds_array and "array_bytes" or "other_bytes"
    frame[field] = math.min(frame[field] + type.size, layouts.LARGEST)
    frame.has_guess = frame.has_guess or type.has_guess
  end
end

local read_range

---@param walk clua.Walk
---@param read fun()
local function in_new_scope(walk, read)
  local outer = walk.reader.scope
  walk.reader.scope = setmetatable({}, { __index = outer })
  read()
  walk.reader.scope = outer
end

--- Overloads of one name share a frame, which can only make it larger.
---@param walk clua.Walk
---@param name string
---@param result clua.CType
---@param parameters integer the position of their parenthesis
---@param body integer that of the brace
local function read_function(walk, name, result, parameters, body)
  local reader, outer = walk.reader, walk.frame
  walk.frames[name] = walk.frames[name] or { array_bytes = 0, other_bytes = 0, calls = {} }
  walk.frame = walk.frames[name]
  add_object(walk.frame, result)
  in_new_scope(walk, function()
    local position, last = parameters + 1, reader.closers[parameters] - 1
    while position <= last do
      local specifiers, after = reader:specifiers(position)
      local type, parameter = reader:declarator(after, specifiers.type)
      if type.holds_array and type.element then -- an array parameter is a pointer
        type = { size = 8, alignment = 8, element = type.element }
      end
      add_object(walk.frame, type)
      reader:declare(parameter or "", { type = type })
      position = reader:find(position, last, layouts.ENDS_DECLARATOR) + 1
    end
    read_range(walk, body + 1, reader.closers[body] - 1)
  end)
  walk.frame = outer
end

--- Reads a declaration, or the type's name in a cast or a compound literal.
---@param walk clua.Walk
---@param position integer
---@param last integer
---@return integer after
local function read_declaration(walk, position, last)
  local reader, list = walk.reader, walk.reader.list
  local specifiers, after = reader:specifiers(position)
  while true do
    local type, name, ending, parameters = reader:declarator(after, specifiers.type)
    if not name then
      if list[ending] == ")" and list[ending + 1] == "{" then
        add_object(walk.frame, type)
      end
      return math.max(ending, position + 1)
    end
    local meaning = { type = type, is_type = specifiers.is_typedef }
    if list[ending] == "=" then
      local first = ending + 1
      ending = reader:find(first, last, layouts.ENDS_DECLARATOR)
      if specifiers.is_const and type.kind then
        meaning.value = reader:constant(first, ending - 1, type)
      end
      read_range(walk, first, walk.frame and ending - 1 or 0)
    end
    reader:declare(name, meaning)
    if parameters and list[ending] == "{" then
      read_function(walk, name, type, parameters, ending)
      walk.frames[name].is_static = specifiers.is_static
      return reader.closers[ending] + 1
    elseif not (parameters or specifiers.is_typedef or specifiers.is_static) then
      add_object(walk.frame, type)
    end
    if list[ending] ~= "," then
      return ending
    end
    after = ending + 1
  end
end

local STATEMENTS =
  { ["return"] = true, ["else"] = true, ["do"] = true, case = true, ["goto"] = true }

--- Two names in a row start a declaration even if the first is unknown, as `atomic_int` is.
---@param reader clua.Reader
---@param position integer
---@return boolean
local function starts_declaration(reader, position)
  local list = reader.list
  if list[position - 1] == "." or list[position - 1] == "->" then
    return false
  end
  return reader:starts_type(position)
    or not (
        reader.scope[list[position]]
        or STATEMENTS[list[position]]
        or list[position] == "sizeof"
      )
      and tokens.is_word(list[position + 1])
end

---@param walk clua.Walk
---@param position integer
---@param last integer
function read_range(walk, position, last)
  local reader, list = walk.reader, walk.reader.list
  while position <= last do
    local text = list[position]
    if text == "{" and walk.frame then
      in_new_scope(walk, function()
        read_range(walk, position + 1, reader.closers[position] - 1)
      end)
      position = reader.closers[position] + 1
    elseif not tokens.is_word(text) then
      position = position + 1
    elseif starts_declaration(reader, position) then
      position = read_declaration(walk, position, last)
    else
      if walk.frame and list[position + 1] == "(" then
        walk.frame.calls[text] = (walk.frame.calls[text] or 0) + 1
      end
      position = position + 1
    end
  end
end

---@param sources clua.Sources
---@param answers table<string, integer> that the compiler has given
---@return clua.Survey
function survey.read(sources, answers)
  local result = { answers = answers, open = {}, units = {}, homes = {} }
  for index, unit in ipairs(sources.units) do
    local list = preprocess.unit(sources, unit, result)
    local walk = { reader = layouts.reader(list, result), frames = {} }
    read_range(walk, 1, #list)
    result.units[index] = { index = index, scope = walk.reader.scope, frames = walk.frames }
    for name, frame in pairs(walk.frames) do
      local homes = result.homes[name] or {}
      table.insert(homes, frame.is_static and #homes + 1 or 1, result.units[index])
      result.homes[name] = homes
    end
  end
  return result
end

---@type table<clua.Sources, clua.Survey>
local surveys = setmetatable({}, { __mode = "k" })

--- What can be told without the compiler.
---@param sources clua.Sources
---@return clua.Survey
function survey.of(sources)
  surveys[sources] = surveys[sources] or survey.read(sources, {})
  return surveys[sources]
end

return survey
