--- Reads the types in declarations, from preprocessed tokens, and works out their sizes. A size may
--- be too large, since packing is ignored. What launches check against comes from the device.
local constants = require "clua.program.constants"
local core = require "clua.core"
local preprocess = require "clua.program.preprocess"
local tokens = require "clua.program.tokens"

local layouts = {}

--- What a name, or a tag such as "struct a", stands for.
---@class clua.Meaning
---@field type clua.CType
---@field is_type? boolean
---@field value? number
---@field is_repeated? boolean it was declared with several values

---@class clua.Reader: clua.Expressions
---@field scope table<string, clua.Meaning>
---@field inquiry clua.Inquiry
local Reader = {}
Reader.__index = Reader

--- What stands before the declarators.
---@class clua.Specifiers
---@field type clua.CType
---@field is_typedef? boolean
---@field is_const? boolean
---@field is_static? boolean

--- No size grows past this, so none wraps round.
layouts.LARGEST = 1 << 40

local UNKNOWN_LENGTH = 1024
local INT = constants.scalar(4, "signed")
local OPAQUE = { size = 8, alignment = 8 }

---@param words string
---@return table<string, true>
local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

local SHARED = set_of "global __global local __local constant __constant"
local QUALIFIERS =
  set_of [[const __const volatile restrict __restrict __restrict__ private __private
  generic __generic read_only __read_only write_only __write_only read_write __read_write kernel
  __kernel inline __inline __inline__ static extern typedef register auto signed unsigned pipe
  __extension__]]
local ATTRIBUTES = set_of "__attribute__ __attribute _Alignas _Pragma __kernel_exec kernel_exec"
local TAGS = set_of "struct union enum"
local TYPEOF = set_of "typeof __typeof __typeof__"

---@param element clua.CType
---@param lanes integer
---@return clua.CType
local function vector_of(element, lanes)
  lanes = lanes == 3 and 4 or lanes
  local size = element.size * lanes
  return { size = size, alignment = math.max(size, 1), lanes = lanes, element = element }
end

---@type table<string, clua.CType>
local BUILT_IN = {
  void = { size = 1, alignment = 1, is_incomplete = true },
  sampler_t = { size = 8, alignment = 8, is_incomplete = true },
  bool = constants.scalar(1, "unsigned"),
}
for name in pairs(set_of "size_t uintptr_t ptrdiff_t intptr_t") do
  BUILT_IN[name] = constants.scalar(8, name:find "^[su]" and "unsigned" or "signed")
end
for _, name in ipairs(core.scalar_names) do
  local is_float = name == "half" or name == "float" or name == "double"
  local kind = is_float and "float" or name:find "^u" and "unsigned" or "signed"
  BUILT_IN[name] = constants.scalar(core.type_info(name).size, kind)
  for _, lanes in ipairs { 2, 3, 4, 8, 16 } do
    BUILT_IN[name .. lanes] = vector_of(BUILT_IN[name], lanes)
  end
end

---@param type clua.CType
---@param changes table
---@return clua.CType
local function varied(type, changes)
  return setmetatable(changes, { __index = type })
end

---@param size integer
---@param alignment integer
---@return integer
local function padded(size, alignment)
  return math.min(size + -size % alignment, layouts.LARGEST)
end

---@param element clua.CType
---@param length integer
---@param is_guess? boolean
---@return clua.CType
local function array_of(element, length, is_guess)
  return {
    size = math.min(length, layouts.LARGEST // math.max(element.size, 1)) * element.size,
    alignment = element.alignment,
    element = element,
    holds_array = true,
    is_shared = element.is_shared,
    has_guess = is_guess or element.has_guess,
  }
end

--- The position of the first of `stops` outside brackets, or else the one after `last`.
---@param position integer
---@param last integer
---@param stops table<string, true>
---@return integer
function Reader:find(position, last, stops)
  while position <= last and not stops[self.list[position]] do
    position = (self.closers[position] or position) + 1
  end
  return math.min(position, last + 1)
end

layouts.ENDS_DECLARATOR = set_of ", ;"

---@param first integer
---@param last integer
---@return number?
---@return clua.CType?
function Reader:operand(first, last)
  local name = self.list[first]
  local meaning = self.scope[name]
  if meaning then
    return meaning.value, meaning.type
  elseif last == first and not name:find "^%l" then
    local question = ("#ifdef %s\nclua_answer = (long)(%s);\n#endif"):format(name, name)
    local answer = preprocess.ask(self.inquiry, question)
    return answer ~= 0 and answer or nil
  end
  return ({ ["true"] = 1, ["false"] = 0 })[name]
end

--- The value of a `const` variable, which Clang accepts as the length of an array.
---@param first integer
---@param last integer
---@param type clua.CType
---@return number?
function Reader:constant(first, last, type)
  return (constants.convert(constants.evaluate(self, first, last), type))
end

--- The value of an expression that must be a constant, or a guess.
---@param first integer
---@param last integer
---@return integer
---@return boolean? is_guess
function Reader:count(first, last)
  local count = math.tointeger((constants.evaluate(self, first, last)) or -1)
  if not count or count < 0 then
    return UNKNOWN_LENGTH, true
  end
  return math.min(count, layouts.LARGEST)
end

--- Applies the attributes at `position`, if there are any.
---@param position integer
---@param type clua.CType
---@return clua.CType
---@return integer after
function Reader:attributes(position, type)
  local list = self.list
  while ATTRIBUTES[list[position]] and list[position + 1] == "(" do
    local last = self.closers[position + 1]
    for index = position, last - 1 do
      local name = list[index + 1] == "(" and list[index]:match "^_*(.-)_*$"
      if name == "aligned" or name == "Alignas" then
        local named = self:type_at(index + 2)
        local wanted = named and named.alignment
          or self:count(index + 2, self.closers[index + 1] - 1)
        local alignment = math.max(type.alignment, wanted)
        type = varied(type, { alignment = alignment, size = padded(type.size, alignment) })
      elseif name == "ext_vector_type" or name == "vector_size" then
        local count = math.min(self:count(index + 2, self.closers[index + 1] - 1), 1 << 16)
        type = vector_of(
          type,
          math.max(name == "vector_size" and count // math.max(type.size, 1) or count, 1)
        )
      end
    end
    position = last + 1
  end
  return type, position
end

---@param position integer
---@return boolean
function Reader:starts_type(position)
  local word = self.list[position]
  if self.scope[word] then
    return self.scope[word].is_type == true
  end
  return (BUILT_IN[word] or QUALIFIERS[word] or SHARED[word] or TAGS[word] or TYPEOF[word]) ~= nil
end

---@param first integer
---@param last integer
function Reader:enumerators(first, last)
  local value = -1 ---@type number?
  while first <= last do
    local after = self:find(first, last, layouts.ENDS_DECLARATOR)
    if self.list[first + 1] == "=" then
      value = constants.evaluate(self, first + 2, after - 1)
    else
      value = value and value + 1
    end
    self:declare(self.list[first], { type = INT, value = value })
    first = after + 1
  end
end

---@param position integer
---@param last integer
---@param is_union boolean
---@return clua.CType
function Reader:members(position, last, is_union)
  local whole = { size = 0, alignment = 1, members = {}, holds_array = false }
  while position <= last do
    local specifiers, after = self:specifiers(position)
    repeat
      local type, name, ending = self:declarator(after, specifiers.type)
      local start = is_union and 0 or padded(whole.size, type.alignment)
      whole.size = math.max(whole.size, start + type.size)
      whole.alignment = math.max(whole.alignment, type.alignment)
      whole.holds_array = whole.holds_array or type.holds_array
      whole.has_guess = whole.has_guess or type.has_guess
      for key, member in pairs(name and { [name] = type } or type.members or {}) do
        whole.members[key] = member
      end
      after = self:find(ending, last, layouts.ENDS_DECLARATOR) + 1
    until after > last or self.list[after - 1] ~= ","
    position = after
  end
  whole.size = padded(whole.size, whole.alignment)
  return whole
end

--- A name that one scope declares twice has a declaration in each branch of an open condition. The
--- larger type counts, and neither value.
---@param name string
---@param meaning clua.Meaning
function Reader:declare(name, meaning)
  local old = rawget(self.scope, name)
  if old and old.value and old.value ~= meaning.value or old and old.is_repeated then
    meaning.value, meaning.is_repeated = nil, true
  end
  if old and old.is_type and old.type.size > meaning.type.size then
    meaning.type = old.type
  end
  self.scope[name] = meaning
end

--- Reads a struct, a union or an enum.
---@param position integer
---@return clua.CType
---@return integer after
function Reader:tagged(position)
  local list, keyword = self.list, self.list[position]
  local _, after = self:attributes(position + 1, OPAQUE)
  local tag = tokens.is_word(list[after]) and keyword .. " " .. list[after]
  after = tag and after + 1 or after
  local has_body = list[after] == "{"
  local known = has_body and rawget(self.scope, tag) or not has_body and self.scope[tag]
  local type = known and known.type or { size = 0, alignment = 1, is_incomplete = true }
  if tag and not known then
    self.scope[tag] = { type = type, is_type = true }
  end
  if not has_body then
    return type, after
  end
  local last, body = self.closers[after] - 1, INT
  if keyword == "enum" then
    self:enumerators(after + 1, last)
  else
    body = self:members(after + 1, last, keyword == "union")
  end
  body, after = self:attributes(last + 2, (self:attributes(position + 1, body)))
  if body.size >= type.size then -- in place, since earlier typedefs and pointers share it
    type.size, type.alignment, type.kind = body.size, body.alignment, body.kind
    type.has_guess = type.has_guess or body.has_guess
    type.members, type.holds_array, type.is_incomplete = body.members, body.holds_array, false
  end
  return type, after
end

---@param position integer
---@return clua.Specifiers
---@return integer after
function Reader:specifiers(position)
  local list, seen, type, attributes = self.list, {}, nil, {}
  while list[position] do
    local word, named, after = list[position], nil, position + 1
    local may_name = not (type or seen.signed or seen.unsigned)
      or list[position - 1] == preprocess.OR
    if TAGS[word] then
      named, after = self:tagged(position)
    elseif ATTRIBUTES[word] and list[after] == "(" then
      attributes[#attributes + 1], after = position, self.closers[after] + 1
    elseif TYPEOF[word] and list[after] == "(" then
      named = self:type_at(after + 1)
        or select(2, constants.evaluate(self, after + 1, self.closers[after] - 1))
        or BUILT_IN.long16
      -- The result of arithmetic has lost the address space of its operands.
      named, after = varied(named, { is_shared = false }), self.closers[after] + 1
    elseif QUALIFIERS[word] or SHARED[word] or word == preprocess.OR then
      seen[SHARED[word] and "shared" or word] = true
    elseif BUILT_IN[word] then
      named = not (word == "int" and not may_name and type) and BUILT_IN[word] or nil -- short int
    elseif may_name and self.scope[word] and self.scope[word].is_type then
      named = self.scope[word].type
    elseif may_name and not type and tokens.is_word(word) then
      named = OPAQUE -- an image, an event or an atomic
    else
      break
    end
    if named and (not type or named.size > type.size) then
      type = named
    end
    position = after
  end
  type = type or INT
  if seen.unsigned or seen.shared then
    type = varied(type, { kind = seen.unsigned and "unsigned", is_shared = seen.shared })
  end
  for _, attribute in ipairs(attributes) do
    type = self:attributes(attribute, type)
  end
  return {
    type = type,
    is_typedef = seen.typedef,
    is_const = seen.const or seen.shared,
    is_static = seen.static or seen.extern,
  },
    position
end

local ENDS_ITEM = set_of ","

--- The length that the initializer at `position` gives an array.
---@param position integer
---@return integer
function Reader:initial_length(position)
  local list = self.list
  if list[position] ~= "{" then
    local last = self:find(position, #list, layouts.ENDS_DECLARATOR) - 1
    return (select(2, constants.evaluate(self, position, last)) or OPAQUE).size
  end
  local last, index, length = self.closers[position] - 1, 0, 0
  position = position + 1
  while position <= last do
    if list[position] == "[" then
      local close = self.closers[position]
      local dots = self:find(position + 1, close - 1, { ["..."] = true })
      index = self:count(dots < close and dots + 1 or position + 1, close - 1)
    end
    index, position = index + 1, self:find(position, last, ENDS_ITEM) + 1
    length = math.max(length, index)
  end
  return length
end

--- Reads a declarator, which need not have a name.
---@param position integer
---@param type clua.CType from the specifiers
---@return clua.CType type for a function, that of its result
---@return string? name
---@return integer after
---@return integer? parameters the position of their parenthesis, for a function
function Reader:declarator(position, type)
  local list, name, inner, parameters, dimensions = self.list, nil, nil, nil, {}
  while list[position] == "*" or QUALIFIERS[list[position]] or SHARED[list[position]] do
    if list[position] == "*" then
      type = { size = 8, alignment = 8, element = type }
    elseif SHARED[list[position]] then
      type = varied(type, { is_shared = true })
    end
    type, position = self:attributes(position + 1, type)
  end
  if list[position] == "(" and not self:starts_type(position + 1) then
    inner, position = position + 1, self.closers[position] + 1
  elseif tokens.is_word(list[position]) and not ATTRIBUTES[list[position]] then
    name, position = list[position], position + 1
  end
  while list[position] == "[" or list[position] == "(" do
    if list[position] == "[" then
      dimensions[#dimensions + 1] = position
    else
      parameters = position
    end
    position = self.closers[position] + 1
  end
  local _, after = self:attributes(position, type)
  for index = #dimensions, 1, -1 do
    local open = dimensions[index]
    if list[open + 1] ~= "]" then
      type = array_of(type, self:count(open + 1, self.closers[open] - 1))
    else -- an initializer follows `=`, or in a compound literal `)`
      local has_initializer = list[after] == "=" or list[after + 1] == "{"
      type = array_of(type, has_initializer and self:initial_length(after + 1) or 0)
    end
  end
  type = self:attributes(position, type)
  if inner then
    local own_parameters
    type, name, _, own_parameters = self:declarator(inner, type)
    parameters = own_parameters or parameters
  end
  return type, name, after, parameters
end

---@param position integer
---@return clua.CType?
function Reader:type_at(position)
  if not self:starts_type(position) then
    return nil
  end
  local specifiers, after = self:specifiers(position)
  return (self:declarator(after, specifiers.type))
end

---@param list string[] preprocessed
---@param inquiry clua.Inquiry
---@return clua.Reader
function layouts.reader(list, inquiry)
  local closers, is_balanced = constants.match_brackets(list)
  inquiry.is_unsure = inquiry.is_unsure or not is_balanced
  local reader = { list = list, closers = closers, int = INT, scope = {}, inquiry = inquiry }
  return setmetatable(reader, Reader)
end

return layouts
