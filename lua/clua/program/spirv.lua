--- Reads the parameters of kernels from a SPIR-V module, since OpenCL promises them only for programs
--- that are built from source.
local spirv = {}

local OP = {
  NAME = 5,
  STRING = 7,
  ENTRY_POINT = 15,
  VOID = 19,
  INT = 21,
  FLOAT = 22,
  VECTOR = 23,
  IMAGE = 25,
  SAMPLER = 26,
  STRUCT = 30,
  POINTER = 32,
  FUNCTION = 54,
  PARAMETER = 55,
  DECORATE = 71,
}
local HEADER_BYTES = 20
local VOLATILE, PARAMETER_ATTRIBUTE = 21, 38 -- decorations
local ATTRIBUTES = { [4] = "restrict", [6] = "const" }
local SPACES = { [0] = "constant", [4] = "local", [5] = "global" } -- by storage class
local INTEGERS = { [8] = "char", [16] = "short", [32] = "int", [64] = "long" }
local FLOATS = { [16] = "half", [32] = "float", [64] = "double" }
local IMAGES = { [0] = "image1d", "image2d", "image3d", [5] = "image1d_buffer" }
local ACCESSES = { [0] = "read_only", "write_only", "read_write" }

--- Its fields are keyed by id, except for the first two, which are keyed by the name of a kernel.
---@class clua.SpirvModule
---@field entries table<string, integer>
---@field spellings table<string, string[]> the types as the source had them, if the translator says
---@field names table<integer, string>
---@field types table<integer, integer[]> the opcode, and then the operands
---@field parameters table<integer, integer[][]> of each function, as instructions
---@field qualifiers table<integer, table<string, true>>

---@param words integer[]
---@param first integer
---@return string
local function text_from(words, first)
  local parts = {}
  for index = first, #words do
    parts[#parts + 1] = ("<I4"):pack(words[index])
  end
  return table.concat(parts):match "^[^\0]*"
end

---@param module clua.SpirvModule
---@param text string
local function note_spellings(module, text)
  local kernel, list = text:match "^kernel_arg_type%.([^.]+)%.(.*)"
  if kernel then
    module.spellings[kernel] = {}
    for spelling in list:gmatch "([^,]*)," do
      table.insert(module.spellings[kernel], spelling)
    end
  end
end

---@param bytes string a module that a driver has accepted
---@return clua.SpirvModule
function spirv.read(bytes)
  local word = bytes:byte() == 3 and "<I4" or ">I4"
  local module =
    { entries = {}, spellings = {}, names = {}, types = {}, parameters = {}, qualifiers = {} }
  local position, function_id = HEADER_BYTES + 1, 0
  while position < #bytes do
    local head = word:unpack(bytes, position)
    local words, count = { head & 0xFFFF }, math.max(head >> 16, 1)
    for index = 2, math.min(count, (#bytes - position + 1) // 4) do
      words[index] = word:unpack(bytes, position + 4 * (index - 1))
    end
    local op, id = words[1], words[2] or 0
    if op == OP.ENTRY_POINT then
      module.entries[text_from(words, 4)] = words[3]
    elseif op == OP.NAME then
      module.names[id] = text_from(words, 3)
    elseif op == OP.STRING then
      note_spellings(module, text_from(words, 3))
    elseif op >= OP.VOID and op <= OP.POINTER then
      module.types[id] = words
    elseif op == OP.FUNCTION then
      function_id = words[3]
      module.parameters[function_id] = {}
    elseif op == OP.PARAMETER then
      table.insert(module.parameters[function_id], words)
    elseif op == OP.DECORATE then
      local qualifier = words[3] == VOLATILE and "volatile"
        or words[3] == PARAMETER_ATTRIBUTE and ATTRIBUTES[words[4]]
      if qualifier then
        module.qualifiers[id] = module.qualifiers[id] or {}
        module.qualifiers[id][qualifier] = true
      end
    end
    position = position + 4 * count
  end
  return module
end

--- The integers of a kernel have no sign in SPIR-V, and get the shorter name.
---@param module clua.SpirvModule
---@param id integer
---@return string
local function type_name(module, id)
  local type = module.types[id] or {}
  local op = type[1]
  if op == OP.INT or op == OP.FLOAT then
    return (op == OP.INT and INTEGERS or FLOATS)[type[3]] or "void"
  elseif op == OP.VECTOR then
    return type_name(module, type[3]) .. type[4]
  elseif op == OP.IMAGE then
    local layers, depth = type[6] == 1 and "_array" or "", type[5] == 1 and "_depth" or ""
    return IMAGES[type[4]] .. layers .. depth .. "_t"
  elseif op == OP.SAMPLER then
    return "sampler_t"
  elseif op == OP.STRUCT then
    return ((module.names[id] or ("struct.type" .. id)):gsub("%.", " ", 1))
  elseif op == OP.POINTER then -- one to private memory is a struct that is passed by value
    return type_name(module, type[4]) .. (SPACES[type[3]] and "*" or "")
  end
  return "void"
end

--- In the form of `core.parameters`.
---@param module clua.SpirvModule
---@param kernel string
---@return clua.Parameter[]
function spirv.parameters(module, kernel)
  local parameters = {}
  for index, words in ipairs(module.parameters[module.entries[kernel]] or {}) do
    local type, id = module.types[words[2]] or {}, words[3]
    local is_image = type[1] == OP.IMAGE
    parameters[index] = {
      name = module.names[id],
      type_name = (module.spellings[kernel] or {})[index] or type_name(module, words[2]),
      space = is_image and "global" or type[1] == OP.POINTER and SPACES[type[3]] or "private",
      access = is_image and ACCESSES[type[10] or 0] or "none",
      qualifiers = module.qualifiers[id] or {},
    }
  end
  return parameters
end

return spirv
