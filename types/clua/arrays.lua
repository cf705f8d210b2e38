---@meta
--- Arrays and buffers

---@alias clua.Type string|clua.Struct
---@alias clua.Shape integer|integer[]

---@class clua
local cl = {}

--- An array of a table's values, or a copy of an array, converted as by `astype`.
---@param values table|number|boolean|clua.Array
---@param type? clua.Type
---@return clua.Array
function cl.array(values, type) end

--- An array of zeros.
---@param shape clua.Shape
---@param type? clua.Type
---@return clua.Array
function cl.zeros(shape, type) end

--- An array of ones.
---@param shape clua.Shape
---@param type? clua.Type
---@return clua.Array
function cl.ones(shape, type) end

--- An array with any contents.
---@param shape clua.Shape
---@param type? clua.Type
---@return clua.Array
function cl.empty(shape, type) end

--- An array of one value.
---@param shape clua.Shape
---@param value any
---@param type? clua.Type
---@return clua.Array
function cl.full(shape, value, type) end

--- Zeros with the shape, type and context of another array.
---@param model clua.Array
---@param type? clua.Type
---@return clua.Array
function cl.zeros_like(model, type) end

--- The same with any contents.
---@param model clua.Array
---@param type? clua.Type
---@return clua.Array
function cl.empty_like(model, type) end

--- `arange([start,] stop [, step] [, type])`: from 0 by default, and without `stop`.
---@param start number
---@param stop? number|clua.Type
---@param step? number|clua.Type
---@param type? clua.Type
---@return clua.Array
function cl.arange(start, stop, step, type) end

--- `count` evenly spaced values, with both ends.
---@param start number
---@param stop number
---@param count integer
---@param type? clua.Type
---@return clua.Array
function cl.linspace(start, stop, count, type) end

--- An array of `f(i, j, ...)`, computed in Lua.
---@param shape clua.Shape
---@param type clua.Type
---@param f fun(...: integer): any
---@return clua.Array
function cl.tabulate(shape, type, f) end

--- A one-dimensional array of the bytes.
---@param bytes string
---@param type clua.Type
---@return clua.Array
function cl.frombytes(bytes, type) end

--- Untyped memory, which fits any pointer parameter.
---@param contents integer|string A size, or the bytes.
---@param options? { access?: "read_write"|"read_only"|"write_only", host?: "copy"|"use"|"alloc" }
---@return clua.Buffer
function cl.buffer(contents, options) end

--- A complex value of two numbers, or a complex array of two arrays.
---@param re number|clua.Array
---@param im? number|clua.Array
---@param options? clua.CallOptions
---@return any
function cl.complex(re, im, options) end

--- Turns eager mode on or off, and returns what it was.
---@param on? boolean
---@return boolean
function cl.eager(on) end

--- Every ufunc is also a method: `a:lt(b)` is `cl.lt(a, b)`.
---@class clua.Array
---@field shape integer[]
---@field type any A type's name, or a struct type.
---@field size integer The number of elements.
---@field context clua.Context
---@field queue clua.Queue Where it was last used.
---@field address? lightuserdata Of a view from `map`.
---@field [any] any
---@operator add(any): clua.Array
---@operator sub(any): clua.Array
---@operator mul(any): clua.Array
---@operator div(any): clua.Array
---@operator idiv(any): clua.Array
---@operator mod(any): clua.Array
---@operator pow(any): clua.Array
---@operator band(any): clua.Array
---@operator bor(any): clua.Array
---@operator bxor(any): clua.Array
---@operator shl(any): clua.Array
---@operator shr(any): clua.Array
---@operator unm: clua.Array
---@operator bnot: clua.Array
---@operator len: integer
local Array = {}

--- The only element.
---@return any
function Array:item() end

--- The elements as nested tables.
---@return table
function Array:totable() end

--- The elements in row-major order.
---@return string
function Array:bytes() end

--- A view in host memory. The device cannot use the array until it is closed.
---@param options? { access?: "read_write"|"read_only" }
---@return clua.Array
function Array:map(options) end

--- A view with another shape. One length may be -1.
---@param shape clua.Shape
---@return clua.Array
function Array:reshape(shape) end

--- A view with the axes reversed, or in the given order.
---@param axes? integer[]
---@return clua.Array
function Array:transpose(axes) end

--- A read-only view that repeats elements.
---@param shape clua.Shape
---@return clua.Array
function Array:broadcast(shape) end

--- A view of the same bytes as another type.
---@param type clua.Type
---@return clua.Array
function Array:view(type) end

--- Writes a number, a table or an array to every element.
---@param value any
---@return clua.Array
function Array:assign(value) end

--- A contiguous copy.
---@return clua.Array
function Array:copy() end

--- A converted copy.
---@param type string
---@return clua.Array
function Array:astype(type) end

--- Computes it now.
---@return clua.Array
function Array:eval() end

--- The OpenCL C that would compute it, or nil if it is computed.
---@return string?
function Array:source() end

--- The sum: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:sum(axis) end

--- The product: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:prod(axis) end

--- The smallest element: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:min(axis) end

--- The largest element: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:max(axis) end

--- The mean: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:mean(axis) end

--- The population variance: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:var(axis) end

--- Whether any element is not zero: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:any(axis) end

--- Whether no element is zero: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:all(axis) end

--- The first position of the smallest element: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:argmin(axis) end

--- The first position of the largest element: a Lua value, or with an axis an array.
---@param axis? integer
---@return any
function Array:argmax(axis) end

--- The sum of the products.
---@param other clua.Array|table
---@param axis? integer
---@return any
function Array:dot(other, axis) end

--- Call it as `f(a, b, { out = c })`.
---@class clua.Ufunc
---@overload fun(...: any): clua.Array
---@field name string
---@field [string] any
local Ufunc = {}

--- Folds one axis, or all.
---@param array clua.Array|table
---@param axis? integer
---@return clua.Array
function Ufunc:reduce(array, axis) end

--- Applies it to every pair of elements.
---@param a clua.Array|table
---@param b clua.Array|table
---@param options? clua.CallOptions
---@return clua.Array
function Ufunc:outer(a, b, options) end

---@class clua.CallOptions
---@field out? clua.Array Takes the result, and is returned.

--- Positions count bytes from 1.
---@class clua.Buffer
---@field size integer
---@field access "read_write"|"read_only"|"write_only"
---@field context clua.Context
---@field queue clua.Queue
---@field [string] any
local Buffer = {}

--- Reads bytes.
---@param from? integer
---@param to? integer
---@return string
function Buffer:bytes(from, to) end

--- Writes bytes.
---@param bytes string
---@param at? integer
---@return clua.Buffer
function Buffer:write(bytes, at) end

--- Repeats a byte or a string.
---@param pattern integer|string
---@param from? integer
---@param to? integer
---@return clua.Buffer
function Buffer:fill(pattern, from, to) end

--- Copies bytes to `target`, or to a new buffer, and returns that.
---@param target? clua.Buffer
---@param at? integer
---@param from? integer
---@param to? integer
---@return clua.Buffer
function Buffer:copy(target, at, from, to) end

--- A `uchar` view in host memory.
---@param options? { access?: "read_write"|"read_only" }
---@return clua.Array
function Buffer:map(options) end

--- An array on the same memory.
---@param type clua.Type
---@return clua.Array
function Buffer:view(type) end
