--- Reads a program's compiler options. Those about headers are clua's to carry out.
local check = require "clua.check"

local flags = {}

---@class clua.Flags
---@field passed string[] the options that the driver gets, as written
---@field folders table<string, string[]> by the option that names them
---@field forced string[] the files of `-include`
---@field defines string `#define` lines that say what the `-D` options do
---@field macros string the same, with `#undef` lines for `-U`
---@field are_known boolean false if an option may make the compiler read files, or another language

local TAKES_OPERAND = { "-I", "-D", "-U", "-iquote", "-isystem", "-idirafter", "-include" }
local LONG_FORMS = {
  ["--include-directory"] = "-I",
  ["--define-macro"] = "-D",
  ["--undefine-macro"] = "-U",
  ["--include"] = "-include",
}

--- Splits at white space that is not in quotes.
---@param options string
---@return string[]
local function split(options)
  local words, start, quote, is_escaped = {}, 1, nil, false
  for position, character in (options .. " "):gmatch "()(.)" do
    if character:find "%s" and (not quote or position > #options) then
      if position > start then
        words[#words + 1] = options:sub(start, position - 1)
      end
      start = position + 1
    elseif not is_escaped and character == quote then
      quote = nil
    elseif not is_escaped and not quote and character:find "[\"']" then
      quote = character
    end
    is_escaped = character == "\\" and not is_escaped
  end
  return words
end

---@param word string
---@return string
local function unquoted(word)
  return word:match '^"(.*)"$' or word:match "^'(.*)'$" or word
end

---@param word string
---@return string? option one of TAKES_OPERAND
---@return string? operand empty if it is the next word
local function option_of(word)
  local long, operand = word:match "^(%-%-[%a-]+)=?(.*)"
  if long then
    return LONG_FORMS[long], operand
  end
  for _, option in ipairs(TAKES_OPERAND) do
    if word:sub(1, #option) == option and word ~= "-include-pch" then
      return option, word:sub(#option + 1)
    end
  end
end

--- A value may be quoted as for a shell, since that is what some drivers want.
---@param operand string
---@return string
local function define_line(operand)
  local name, value = operand:match "^([^=]*)=(.*)"
  value = (value and value:match "^'(..+)'$" or value or "1"):gsub('\\"', '"')
  local line = ("#define %s %s"):format(name or operand, value)
  return line:gsub("[\r\n]", " ") .. "\n\n"
end

---@param word string
---@return boolean
local function is_known(word)
  if word:find "^%-cl%-std=" then
    return not word:find("++", 1, true)
  end
  return (word:find "^%-cl%-" or word:find "^%-[wgOW][%w=-]*$") ~= nil
end

---@param options string
---@return clua.Flags
function flags.read(options)
  local folders = { ["-iquote"] = {}, ["-I"] = {}, ["-isystem"] = {}, ["-idirafter"] = {} }
  local passed, forced, defines, macros, are_known = {}, {}, {}, {}, true
  local words, index = split(options), 1
  while words[index] do
    local written = words[index]
    local option, operand = option_of(unquoted(written))
    if option and operand == "" then
      index = index + 1
      operand = words[index] or check.fail("the option %s needs a value after it", written)
      written = written .. " " .. operand
    end
    operand = unquoted(operand or "")
    if folders[option] then
      table.insert(folders[option], operand)
    elseif option == "-include" then
      forced[#forced + 1] = operand
    else
      passed[#passed + 1] = written
      are_known = are_known and (option ~= nil or is_known(written))
    end
    if option == "-D" then
      defines[#defines + 1] = define_line(operand)
      macros[#macros + 1] = defines[#defines]
    elseif option == "-U" then
      macros[#macros + 1] = ("#undef %s\n\n"):format(operand)
    end
    index = index + 1
  end
  return {
    passed = passed,
    folders = folders,
    forced = forced,
    defines = table.concat(defines),
    macros = table.concat(macros),
    are_known = are_known,
  }
end

return flags
