--- Defines `vfloat` and its vectors, and holds a program's own declarations of them to its precision.
local tokens = require "clua.program.tokens"

local precision = {}

local LANES = { "", "2", "3", "4", "8", "16" }
local LANES_OF = {}
for _, lanes in ipairs(LANES) do
  LANES_OF["vfloat" .. lanes] = lanes
end

local BEFORE_A_TYPE = { typedef = true, const = true, volatile = true }

--- A name that a typedef declares, and the semicolon that ends it.
---@alias clua.OwnTypedef { name: clua.Token, ending: clua.Token }

--- A type's name has a declarator after it. The name that is being declared has none.
---@param file clua.SourceFile
---@return clua.OwnTypedef[]
local function find_typedefs(file)
  local found, unended, in_typedef, depth = {}, {}, false, 0
  local candidate, previous, before_candidate = nil, nil, nil
  for text, _, from, to in tokens.each(file.text) do
    if candidate then
      local has_attribute = text == "__attribute__" and not BEFORE_A_TYPE[before_candidate]
      if
        text == ";" or in_typedef and depth == 0 and (text == "," or text == "[" or has_attribute)
      then
        unended[#unended + 1] = candidate
      end
      candidate = nil
    end
    if LANES_OF[text] then
      candidate, before_candidate = { text = text, from = from, to = to }, previous
    elseif text == "typedef" then
      in_typedef, depth = true, 0
    elseif text == "(" or text == "{" then
      depth = depth + 1
    elseif text == ")" or text == "}" then
      depth = depth - 1
    elseif text == ";" then
      for index, name in ipairs(unended) do
        found[#found + 1], unended[index] = { name = name, ending = { from = from, to = to } }, nil
      end
      in_typedef = in_typedef and depth > 0
    end
    previous = text
  end
  return found
end

---@param chosen string
---@param name string
---@return string
local function type_for(chosen, name)
  return (chosen == "double" and "double" or "float") .. LANES_OF[name]
end

---@param chosen string
---@param name string
---@param declared string what the program has made of it
---@param kind string
---@return string
local function assertion(chosen, name, declared, kind)
  local form = '_Static_assert(__builtin_types_compatible_p(%s, %s), "the %s of %s disagrees with '
    .. 'precision = %s, which makes it %s");'
  local wanted = type_for(chosen, name)
  return form:format(declared, wanted, kind, name, chosen, wanted)
end

--- The `#define` lines that a name may get from a precision, in the order of their numbers.
---@param name string
---@return string[]
function precision.definitions(name)
  local lines = {}
  for index, chosen in ipairs(LANES_OF[name] and { "single", "double" } or {}) do
    lines[index] = ("#define %s %s\n"):format(name, type_for(chosen, name))
  end
  return lines
end

--- A typedef gets another name, so that the macro leaves it alone. Only the compiler knows whether
--- it is reached and what it stands for, so the compiler checks it.
---@param chosen string
---@param typedefs clua.OwnTypedef[]
---@return clua.Edit[]
local function checked_typedefs(chosen, typedefs)
  local edits, endings = {}, {}
  for _, typedef in ipairs(typedefs) do
    local name, ending = typedef.name, typedef.ending
    local own = "clua_own_" .. name.text
    edits[#edits + 1] = { from = name.from, to = name.to, text = own }
    if not endings[ending.from] then
      endings[ending.from] = { from = ending.from, to = ending.to, text = ";", has = {} }
      edits[#edits + 1] = endings[ending.from]
    end
    local edit = endings[ending.from]
    if not edit.has[own] then
      edit.has[own], edit.text = true, edit.text .. assertion(chosen, name.text, own, "typedef")
    end
  end
  return edits
end

--- With no precision given, a program that does not declare `vfloat` gets the default.
--- They are macros so that the driver reports the real type of a parameter.
---@param state clua.Reach
---@param given string?
---@param default string
---@return string before the text that goes before the program
---@return string after
---@return table<clua.SourceFile, clua.Edit[]>
function precision.apply(state, given, default)
  local chosen, edits, is_declared = given or default, {}, false
  for _, file in ipairs(state.files) do
    if tokens.mentions_vfloat(file.notable) then
      edits[file] = checked_typedefs(chosen, find_typedefs(file))
      is_declared = is_declared or #edits[file] > 0
    end
  end
  local before, after = {}, {}
  if chosen == "double" then
    before[1] = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define CLUA_DOUBLE 1\n"
  end
  for _, lanes in ipairs(LANES) do
    local name = "vfloat" .. lanes
    local number, macro = chosen == "double" and 2 or 1, state.macros[name]
    local definition = precision.definitions(name)[number]
    if macro and macro.definitions then -- it is part of a header's name
      definition = definition .. require("clua.program.macros").mark(name, number)
    end
    if macro and #macro.sites > 0 then
      is_declared = true
      definition = ("#ifndef %s\n%s#endif\n"):format(name, definition)
      after[#after + 1] = ("#ifdef %s\n%s\n#endif\n"):format(
        name,
        assertion(chosen, name, name, "definition")
      )
    end
    before[#before + 1] = definition
  end
  if not given and is_declared then
    return "", "", {}
  end
  return table.concat(before), table.concat(after), edits
end

return precision
