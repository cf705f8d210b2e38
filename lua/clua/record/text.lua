--- Lua source for people to read: values, names and comments, laid out in lines. Whatever text goes
--- in stays text.
local core = require "clua.core"
local numbers = require "clua.numbers"

local text = {}

--- An expression: one word, or items between brackets, which get a line each if they do not fit.
---@alias clua.Phrase string|{ open: string, close: string, [integer]: clua.Phrase }

local WIDTH, INDENT = 100, "  "

--- The start of a spec, whose paths then hold in any working directory.
text.PRELUDE = table.concat({
  'local cl = require "clua"',
  'require "clua.busted"\n',
  'local here = debug.getinfo(1, "S").source:match "^@(.*/)" or "./"\n',
}, "\n")

---@param character string
---@return string
local function escape(character)
  return character:find '["\\]' and "\\" .. character or ("\\%03d"):format(character:byte())
end

---@param value string
---@return string
function text.string(value)
  local special = utf8.len(value) and '[\0-\31\127"\\]' or '[\0-\31\127-\255"\\]'
  return '"' .. value:gsub(special, escape) .. '"'
end

--- The same for a message, with what could steer a terminal replaced.
---@param value string
---@return string
function text.printable(value)
  return (value:gsub(utf8.len(value) and "[\0-\9\11-\31\127]" or "[^\n -~]", "?"))
end

---@param items clua.Phrase[]
---@return clua.Phrase
function text.list(items)
  return #items == 0 and "{}" or table.move(items, 1, #items, 1, { open = "{", close = "}" })
end

---@param before string
---@param phrase clua.Phrase
---@param after? string
---@return clua.Phrase
function text.around(before, phrase, after)
  if type(phrase) == "string" then
    return before .. phrase .. (after or "")
  end
  local joined = { open = before .. phrase.open, close = phrase.close .. (after or "") }
  return table.move(phrase, 1, #phrase, 1, joined)
end

---@param callee string
---@param arguments clua.Phrase[]
---@return clua.Phrase
function text.call(callee, arguments)
  return table.move(arguments, 1, #arguments, 1, { open = callee .. "(", close = ")" })
end

---@param name string
---@return boolean
function text.is_name(name)
  return name:find "^[A-Za-z_][A-Za-z0-9_]*$" ~= nil and load("local " .. name) ~= nil
end

---@param key string
---@param value clua.Phrase
---@return clua.Phrase
function text.field(key, value)
  return text.around((text.is_name(key) and key or "[" .. text.string(key) .. "]") .. " = ", value)
end

--- A path that starts from the spec's folder.
---@param path string
---@return string
function text.path(path)
  return "here .. " .. text.string(path)
end

--- A report with its paths counted from the spec's folder.
---@param report string
---@param folder string
---@return string
function text.without_folder(report, folder)
  local start = (folder .. "/"):gsub("%p", "%%%0")
  return (report:gsub(start, ""))
end

--- A NaN keeps its bits, which may be an integer's: in a union, or for `as_int`.
---@param value number
---@return string
local function written_nan(value)
  local bits = ("j"):unpack(("d"):pack(value))
  return bits == 0x7FF8000000000000 and "math.abs(0 / 0)"
    or ('(("d"):unpack(("j"):pack(0x%X)))'):format(bits)
end

local SPECIAL_NUMBERS = { inf = "math.huge", ["-inf"] = "-math.huge" }

--- A value as an array of the type reads it.
---@param value any
---@param type_name string|clua.Struct
---@return clua.Phrase
function text.value(value, type_name)
  local info = type(type_name) == "string" and core.type_info(type_name) or {}
  if type(value) == "boolean" then
    return tostring(value)
  elseif value ~= value then
    return written_nan(value)
  elseif value == math.mininteger or info.scalar == "ulong" and math.type(value) and value < 0 then
    return ("0x%X"):format(value)
  elseif type(value) == "number" then
    local written = numbers.format(value, info.scalar)
    return SPECIAL_NUMBERS[written] or written
  end
  local items = {}
  for index, item in ipairs(value) do
    items[index] = text.value(item, info.scalar or type_name)
  end
  for index, field in ipairs(#items == 0 and type_name.fields or {}) do
    items[index] = text.field(field.name, text.value(value[field.name], field.type))
  end
  return text.list(items)
end

---@param phrase clua.Phrase
---@return string
function text.flat(phrase)
  if type(phrase) == "string" then
    return phrase
  end
  local items, gap = {}, phrase.open:find "{$" and " " or ""
  for index, item in ipairs(phrase) do
    items[index] = text.flat(item)
  end
  return phrase.open .. gap .. table.concat(items, ", ") .. gap .. phrase.close
end

--- Appends the lines of a phrase.
---@param lines string[]
---@param phrase clua.Phrase
---@param depth integer
function text.add(lines, phrase, depth)
  local margin, flat = INDENT:rep(depth), text.flat(phrase)
  if type(phrase) == "string" or #margin + #flat <= WIDTH then
    lines[#lines + 1] = flat == "" and "" or margin .. flat
    return
  end
  lines[#lines + 1] = margin .. phrase.open
  for index, item in ipairs(phrase) do
    local has_comma = index < #phrase or phrase.open:find "{$"
    text.add(lines, text.around("", item, has_comma and "," or ""), depth + 1)
  end
  lines[#lines + 1] = margin .. phrase.close
end

--- Appends a comment, filled to the width. Each line of `remark` keeps its own indentation.
---@param lines string[]
---@param remark string
---@param depth integer
function text.add_comment(lines, remark, depth)
  for spaces, paragraph in text.printable(remark):gmatch "( *)([^\n]+)" do
    local start = INDENT:rep(depth) .. "--" .. spaces
    lines[#lines + 1] = start
    for word in paragraph:gmatch "%S+" do
      if #lines[#lines] + 1 + #word > WIDTH and lines[#lines] ~= start then
        lines[#lines + 1] = start
      end
      lines[#lines] = lines[#lines] .. " " .. word
    end
  end
end

local TAKEN = { "_ENV", "assert", "cl", "here", "math", "pending", "program" }

--- Gives names for the locals of one spec, each as close to the wanted one as Lua allows.
---@return fun(wanted: string): string
function text.namer()
  local taken = {}
  for _, name in ipairs(TAKEN) do
    taken[name] = true
  end
  return function(wanted)
    local name = wanted:gsub("[^A-Za-z0-9_]", "_"):gsub("^%d", "_%0")
    while taken[name] or not text.is_name(name) do
      name = name .. "_"
    end
    taken[name] = true
    return name
  end
end

--- How a spec reaches a kernel of its `program`.
---@param name string
---@return string
function text.kernel(name)
  local is_plain = text.is_name(name) and not require("clua.program").is_member(name)
  return is_plain and "program." .. name or ("program:kernel(%s)"):format(text.string(name))
end

--- How a spec names the type of a parameter's elements.
---@param kernel clua.Kernel
---@param position integer
---@return string
function text.element_type(kernel, position)
  local parameter = kernel.parameters[position]
  local wanted, name = parameter.type or "uchar", parameter.type_name:gsub("%s*%*$", "")
  if type(wanted) == "string" then
    return text.string(wanted)
  elseif select(2, pcall(kernel.program.struct, kernel.program, name)) == wanted then
    return "program:struct " .. text.string(name)
  end
  return ("%s.parameters[%d].type"):format(text.kernel(kernel.name), position)
end

local LONGEST_FILE_NAME = 100

--- A name that is safe in any folder. Different names stay different.
---@param name string
---@return string
function text.file_name(name)
  local safe = name:gsub("[^A-Za-z0-9_.+-]", "_"):gsub("^[.-]", "_"):sub(-LONGEST_FILE_NAME)
  return safe == name and name ~= "" and name or core.hash(name):sub(1, 8) .. "_" .. safe
end

return text
