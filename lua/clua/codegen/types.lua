--- The types of array operations: their names in OpenCL C, promotion and casts.
local check = require "clua.check"
local core = require "clua.core"
local traits = require "clua.traits"

local types = {}

---@class clua.TypeInfo
---@field name string
---@field kind "bool"|"signed"|"unsigned"|"float"|"complex"
---@field scalar string
---@field size integer
---@field lanes integer

---@type table<string, clua.TypeInfo>
types.info = setmetatable({}, {
  __index = function(known, name)
    known[name] = core.type_info(name)
    return rawget(known, name)
  end,
})
local info = types.info

--- By the C side's TypeId, plus 1.
types.by_id = table.move(
  { "bool", "cfloat", "cdouble" },
  1,
  3,
  #core.scalar_names + 1,
  { table.unpack(core.scalar_names) }
)

local SIGNED = { "char", "short", [4] = "int", [8] = "long" }

---@param name string
---@return boolean
function types.is_integer(name)
  return info[name].kind == "signed" or info[name].kind == "unsigned"
end

---@param name string
---@return boolean
function types.is_inexact(name)
  return info[name].kind == "float" or info[name].kind == "complex"
end

--- The type of `x / y`.
---@param name string
---@param real string
---@param widest? string the device's widest float type, if that is not double
---@return string
function types.inexact(name, real, widest)
  return types.is_inexact(name) and name or info[name].size == 8 and (widest or "double") or real
end

---@param context clua.Context
---@return "float"|"double"
function types.widest_float(context)
  return traits.of(context).has_double and "double" or "float"
end

--- A device without doubles can hold an array of them, but no kernel can take one.
---@param context clua.Context
---@param name string a type, or the class of a Lua value
function types.check_device_has(context, name)
  if info[name] and info[name].scalar == "double" and not traits.of(context).has_double then
    check.fail(
      "%s has no double precision, so it cannot compute with %s",
      context.device.name,
      name
    )
  end
end

---@param name string a float or complex type
---@return string
function types.complex_of(name)
  return info[name].scalar == "double" and "cdouble" or "cfloat"
end

--- The type of an operation on two arrays.
---@param a string
---@param b string
---@return string
function types.promote(a, b)
  local x, y = info[a], info[b]
  if a == b or y.kind == "bool" then
    return a
  elseif x.kind == "bool" then
    return b
  elseif types.is_inexact(a) ~= types.is_inexact(b) then
    return types.is_inexact(a) and a or b
  elseif x.kind == "complex" or y.kind == "complex" then
    return (x.scalar == "double" or y.scalar == "double") and "cdouble" or "cfloat"
  elseif x.kind == y.kind then
    return x.size > y.size and a or b
  end
  local signed, unsigned = x.kind == "signed" and x or y, x.kind == "signed" and y or x
  return SIGNED[math.max(signed.size, 2 * unsigned.size)] or "double"
end

---@param name string
---@param width integer
---@return string
local function vector(name, width)
  return width > 1 and name .. width or name
end
types.vector = vector

local IN_REGISTERS = { bool = "uchar", half = "float", cfloat = "float2", cdouble = "double2" }
local IN_MEMORY = { half = "ushort" }

--- The C type that computes with `width` values. Half is only stored, so it needs no extension.
---@param name string
---@param width integer
---@return string
function types.value(name, width)
  return vector(IN_REGISTERS[name] or name, width)
end

---@param name string
---@param width integer
---@return string
function types.stored(name, width)
  return IN_MEMORY[name] and vector(IN_MEMORY[name], width) or types.value(name, width)
end

--- The signed integers that a comparison of such values gives, and that `?:` selects by.
---@param name string
---@param width integer
---@return string
function types.mask(name, width)
  return vector(SIGNED[info[IN_REGISTERS[name] or name].size // info[name].lanes], width)
end

--- The type in which a sum of products with a float or complex result is computed: half in float,
--- and integers that a float would round in the widest one.
---@param a string
---@param b string
---@param widest string the device's widest float
---@return string
function types.for_products(a, b, widest)
  for _, name in ipairs { a, b } do
    if types.is_integer(name) and types.info[name].size >= 4 then
      return types.promote(types.promote(a, b), widest)
    end
  end
  return types.promote(types.promote(a, b), "float")
end

return types
