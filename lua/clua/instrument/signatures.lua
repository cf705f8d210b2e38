--- The signatures of a program's functions, as plain values.
local syntax = require "clua.instrument.syntax"

local signatures = {}

---@class clua.FunctionParameter
---@field name string
---@field kind "value"|"pointer"|"opaque" the last for an image or a sampler
---@field type string in OpenCL C; of the elements, for a pointer
---@field is_scalar? boolean
---@field lanes? integer of a vector
---@field size? integer of the type
---@field space? string these are of a pointer
---@field atomic? string the type of its elements, if they are atomics that hold a `type`
---@field is_const? boolean
---@field count? integer of elements, if it is declared as an array
---@field row? string the rest of its declarator, if that has more dimensions

---@class clua.FunctionSignature
---@field unit integer
---@field parameters clua.FunctionParameter[]
---@field result? clua.FunctionParameter
---@field problem? string why it cannot be called

local IS_DATA = { bool = true, integer = true, float = true, vector = true, record = true }
local QUALIFIERS = {
  const = "",
  volatile = "",
  __private = "",
  __global = "",
  __local = "",
  __constant = "",
  __generic = "",
}

local ATOMICS = {
  int = "int",
  ["unsigned int"] = "uint",
  long = "long",
  ["unsigned long"] = "ulong",
  float = "float",
  double = "double",
}

---@param type clua.SyntaxType
---@return string
local function spell(type)
  return syntax.type_name(type) or type.spelling:gsub("[%w_]+", QUALIFIERS):match "^%s*(.-)%s*$"
end

---@param name string
---@param type clua.SyntaxType
---@return clua.FunctionParameter? nil if no Lua value stands for it
local function describe(name, type)
  if type.kind == "OCLSampler" or type.kind:find "^OCLImage" then
    return { name = name, kind = "opaque", type = spell(type) }
  end
  local parameter, element = { name = name, kind = "value" }, type
  if type.kind == "pointer" or type.kind == "array" then
    element = type.element --[[@as clua.SyntaxType]]
    local qualified = type.kind == "array" and type or element
    parameter.kind, parameter.space = "pointer", qualified.space or "private"
    parameter.is_const, parameter.count =
      qualified.is_const or parameter.space == "constant", type.count
    while element.kind == "array" do
      parameter.count = parameter.count and parameter.count * element.count
      parameter.row, element =
        ("%s[%d]"):format(parameter.row or "", element.count), assert(element.element)
    end
  end
  local held = parameter.kind == "pointer" and ATOMICS[element.spelling:match "_Atomic%((.*)%)"]
  if not ((held or IS_DATA[element.kind]) and element.size) then
    return nil
  end
  parameter.type, parameter.size = held or spell(element), element.size
  parameter.atomic = held and "atomic_" .. held or nil
  parameter.lanes = element.kind == "vector" and element.count or nil
  parameter.is_scalar = element.kind ~= "vector" and element.kind ~= "record"
  return parameter
end

---@param definition clua.Syntax with its children
---@param unit integer
---@return clua.FunctionSignature
local function signature_of(definition, unit)
  local signature, returned = { unit = unit, parameters = {} }, definition.type.result --[[@as clua.SyntaxType]]
  for _, node in ipairs(definition) do
    if node.kind == "ParmDecl" then
      local name = node.name ~= "" and node.name or "argument_" .. #signature.parameters + 1
      local parameter = describe(name, node.type)
      signature.problem = signature.problem
        or not parameter and ("no Lua value stands for its parameter '%s'"):format(name)
        or nil
      table.insert(signature.parameters, parameter)
    end
  end
  if returned.kind ~= "Void" then
    signature.result = describe("result", returned)
    if not (signature.result and signature.result.kind == "value") then
      signature.problem = "it returns a pointer, or something else that no Lua value stands for"
    end
  end
  return signature
end

--- The functions of this name, and the names of all.
---@param program clua.ParsedProgram
---@param name string
---@return { names: string[], [integer]: clua.FunctionSignature }
function signatures.find(program, name)
  local found, seen = { names = {} }, {}
  for index, unit in ipairs(program.units) do
    for _, declaration in ipairs(unit.declarations) do
      if declaration.body_at then
        table.insert(found.names, declaration.name)
      end
      local is_named = declaration.body_at and declaration.name == name
      local text = is_named and unit.text:sub(declaration.from, declaration.to)
      if text and not seen[text] then -- a header gives each unit the same one
        seen[text] = true
        found[#found + 1] = signature_of(unit.parse:tree(declaration.cursor), index)
      end
    end
  end
  return found
end

return signatures
