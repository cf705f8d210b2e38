--- The header of NumPy's .npy format: a magic string, a version, a length and a Python literal.
local header = {}

local MAGIC = "\x93NUMPY"
local ALIGNMENT = 64
local LONGEST, DEEPEST = 1 << 20, 32

--- By major version. The third differs from the second only in being UTF-8.
local LENGTH_FORMATS = { "<I2", "<I4", "<I4" }

local CLOSERS = { ["{"] = "}", ["("] = ")", ["["] = "]" }
local WORDS = { True = true, False = false }

---@alias clua.NpyDescr string|table such as "<f4", or a list of {name, descr, shape?, title=}

---@class clua.NpyHeader
---@field descr clua.NpyDescr
---@field fortran_order boolean
---@field shape integer[]

---@return any never
local function refuse()
  error("its header is damaged", 0)
end

--- A string in quotes, with its escapes left as they are.
---@param text string
---@param position integer
---@return string?
---@return integer? next position
local function parse_string(text, position)
  local mark, start = text:match("^u?(['\"])()", position)
  local stop = mark and text:find("[\\" .. mark .. "]", start)
  while stop and text:sub(stop, stop) ~= mark do
    stop = text:find("[\\" .. mark .. "]", stop + 2)
  end
  if stop then
    return text:sub(start, stop - 1), stop + 1
  end
end

--- Dicts, tuples and lists all become tables.
---@param text string
---@param position integer
---@param depth integer
---@return any value
---@return integer next position
local function parse(text, position, depth)
  position = text:match("^%s*()", position)
  local closer = CLOSERS[text:sub(position, position)]
  if not closer then
    local quoted, after_quote = parse_string(text, position)
    local word, after_word = text:match("^(%w+)()", position)
    local digits = word and word:match "^(%d+)L?$" -- Python 2 marked long integers
    local value = quoted or digits and math.tointeger(tonumber(digits)) or WORDS[word]
    return value == nil and refuse() or value, after_quote or after_word
  end
  local items = depth < DEEPEST and {} or refuse()
  position = text:match("^%s*()", position + 1)
  while text:sub(position, position) ~= closer do
    local key = #items + 1
    if closer == "}" then
      key, position = parse(text, position, depth + 1)
      position = text:match("^%s*:()", position) or refuse()
    end
    items[key], position = parse(text, position, depth + 1)
    position = text:match("^%s*,%s*()", position)
      or text:match("^%s*()%" .. closer, position)
      or refuse()
  end
  return items, position + 1
end

---@param shape any
---@return boolean
function header.is_shape(shape)
  for key, length in pairs(type(shape) == "table" and shape or { false }) do
    if math.type(key) ~= "integer" or math.type(length) ~= "integer" then
      return false
    end
  end
  return true
end

---@param file file*
---@param size integer
---@return string
local function read_exactly(file, size)
  local bytes = file:read(size) or ""
  return #bytes == size and bytes or error("it ends inside its header", 0)
end

--- Leaves the file at the first element. Raises the reason, with no position, if it is not valid.
---@param file file*
---@return clua.NpyHeader
function header.read(file)
  local start, problem = file:read(#MAGIC)
  if start ~= MAGIC then
    local is_archive = start and start:find "^PK\3\4"
    error(problem or is_archive and "it is a .npz archive: unzip it" or "it is not a .npy file", 0)
  end
  local major, minor = read_exactly(file, 2):byte(1, 2)
  local format = minor == 0 and LENGTH_FORMATS[major]
    or error(("its version is %d.%d, and only 1.0, 2.0 and 3.0 are known"):format(major, minor), 0)
  local length = format:unpack(read_exactly(file, format:packsize()))
  if length > LONGEST then
    error(("its header has %d bytes, and the limit is %d"):format(length, LONGEST), 0)
  end
  local text = read_exactly(file, length)
  if major < 3 then
    text = text:gsub("[\x80-\xff]", function(latin1)
      return utf8.char(latin1:byte())
    end)
  end
  local fields, position = parse(text, 1, 0)
  local is_valid = not text:find("%S", position)
    and type(fields) == "table"
    and fields.descr
    and type(fields.fortran_order) == "boolean"
    and header.is_shape(fields.shape)
  return is_valid and fields or refuse()
end

---@param items any[]
---@return string
local function tuple(items)
  return "(" .. table.concat(items, ", ") .. (#items == 1 and ",)" or ")")
end

--- Escapes were kept as they were read.
---@param text string
---@return string
local function quote(text)
  local mark = text:gsub("\\.", ""):find "'" and '"' or "'"
  return mark .. text .. mark
end

---@param descr clua.NpyDescr
---@return string
local function descr_text(descr)
  if type(descr) == "string" then
    return quote(descr)
  end
  local fields = {}
  for index, field in ipairs(descr) do
    local name = field.title and tuple { quote(field.title), quote(field[1]) } or quote(field[1])
    fields[index] = tuple { name, descr_text(field[2]), field[3] and tuple(field[3]) }
  end
  return "[" .. table.concat(fields, ", ") .. "]"
end

--- In the oldest version that can hold it.
---@param descr clua.NpyDescr
---@param shape integer[]
---@return string
function header.write(descr, shape)
  local text = ("{'descr': %s, 'fortran_order': False, 'shape': %s, }"):format(
    descr_text(descr),
    tuple(shape)
  )
  local major = text:find "[\x80-\xff]" and 3 or #text + ALIGNMENT > 0xffff and 2 or 1
  local format = LENGTH_FORMATS[major]
  text = text .. (" "):rep(-(#MAGIC + 2 + format:packsize() + #text + 1) % ALIGNMENT) .. "\n"
  return MAGIC .. string.char(major, 0) .. format:pack(#text) .. text
end

return header
