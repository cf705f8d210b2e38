--- A complex number in Lua is the list {re, im}, with a metatable that tells it from other lists.
local core = require "clua.core"

local complex = {}

local metatable = core.complex_metatable
local PARTS = { re = 1, im = 2 }

metatable.__name = "clua.complex"

function metatable.__index(value, key)
  return rawget(value, PARTS[key] or 0)
end

function metatable.__eq(a, b)
  return a[1] == b[1] and a[2] == b[2]
end

function metatable.__tostring(value)
  return require("clua.array.format").value(value, "cdouble")
end

--- cl.complex: a value for two numbers, and the ufunc for anything else, or to fill `out`.
---@param ufunc function
---@return fun(re: any, im?: any, options?: table): any
function complex.constructor(ufunc)
  return function(re, im, options)
    if im == nil then
      im = 0
    end
    if type(re) == "number" and type(im) == "number" and not (options and options.out) then
      return setmetatable({ re + 0.0, im + 0.0 }, metatable)
    end
    return ufunc(re, im, options)
  end
end

return complex
