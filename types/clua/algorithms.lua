---@meta
--- Algorithms

---@class clua
---@field cumsum fun(a: clua.Array|table, axis?: integer): clua.Array The same as `a:cumsum(axis)`.
---@field cumprod fun(a: clua.Array|table, axis?: integer): clua.Array The same as `a:cumprod(axis)`.
---@field sort fun(a: clua.Array|table, axis?: integer|clua.SortOptions, options?: clua.SortOptions): clua.Array The same as `a:sort(axis, options)`.
---@field argsort fun(a: clua.Array|table, axis?: integer|clua.SortOptions, options?: clua.SortOptions): clua.Array The same as `a:argsort(axis, options)`.
---@field take fun(a: clua.Array|table, indices: any, axis?: integer): clua.Array The same as `a:take(indices, axis)`.
---@field scatter fun(a: clua.Array|table, indices: any, values: any, axis?: integer): clua.Array The same as `a:scatter(indices, values, axis)`.
---@field select fun(a: clua.Array|table, mask: clua.Array|table, axis?: integer): clua.Array The same as `a:select(mask, axis)`.
---@field nonzero fun(a: clua.Array|table): ... The same as `a:nonzero()`.
local cl = {}

--- A generator of random arrays. A seed gives the same values on every device.
---@param seed? integer By default, one from `math.random`.
---@param options? { stream?: integer, position?: integer } Each stream is a sequence of its own.
---@return clua.Random
function cl.random(seed, options) end

--- Each draw moves `position` on, so that the next gives other values.
---@class clua.Random
---@field seed integer
---@field stream integer
---@field position integer How many blocks of 16 bytes come before the next draw.
---@field context clua.Context
local Random = {}

--- Floats from 0 up to, but without, 1.
---@param shape clua.Shape
---@param type? string A float or complex type; "real" by default.
---@return clua.Array
function Random:uniform(shape, type) end

--- Normally distributed floats, with mean 0 and variance 1.
---@param shape clua.Shape
---@param type? string A float or complex type; "real" by default.
---@return clua.Array
function Random:normal(shape, type) end

--- Equally likely integers from `low` to `high`, with both ends.
---@param shape clua.Shape
---@param low integer
---@param high integer
---@param type? string By default "int", or "long" if needed.
---@return clua.Array
function Random:integers(shape, low, high, type) end

--- The output of Philox4x32-10 itself, as `uint`.
---@param shape clua.Shape
---@return clua.Array
function Random:bits(shape) end

--- Ends the generator. Its arrays stay usable.
function Random:close() end

--- Arrays joined along an axis, in the type that holds them all.
---@param arrays (clua.Array|table)[]
---@param axis? integer 1 by default.
---@return clua.Array
function cl.concat(arrays, axis) end

--- The matrix product. A vector counts as one row or column, and leading axes are broadcast.
---@param a clua.Array|table
---@param b clua.Array|table
---@return clua.Array
function cl.matmul(a, b) end

--- How many values lie in each bin, and the edges. A bin has its lower edge, and the last one both.
---@param array clua.Array|table
---@param bins? integer|number[]|clua.Array How many, 10 by default, or their edges.
---@param options? { range?: number[] } The outer edges; by default the least and the largest value.
---@return clua.Array counts
---@return clua.Array edges
function cl.histogram(array, bins, options) end

--- The discrete Fourier transform, unscaled.
---@param array clua.Array|table
---@param axes? integer|integer[] All by default.
---@return clua.Array
function cl.fft(array, axes) end

--- The inverse of `fft`, which divides by the lengths of the axes.
---@param array clua.Array|table
---@param axes? integer|integer[] All by default.
---@return clua.Array
function cl.ifft(array, axes) end

--- The `fft` of real values, with only the first `n // 2 + 1` frequencies of the last of the axes.
---@param array clua.Array|table
---@param axes? integer|integer[] All by default.
---@return clua.Array
function cl.rfft(array, axes) end

--- The inverse of `rfft`.
---@param array clua.Array|table
---@param axes? integer|integer[]|{ length?: integer } All by default. The options may come here.
---@param options? { length?: integer } Of the last of the axes; by default the even one that fits.
---@return clua.Array
function cl.irfft(array, axes, options) end

---@class clua.Array
---@field matmul fun(a: clua.Array, b: clua.Array|table): clua.Array The same as `cl.matmul(a, b)`.
---@field histogram fun(a: clua.Array, bins?: integer|number[]|clua.Array, options?: { range?: number[] }): ... The same as `cl.histogram(a, bins, options)`.
---@field fft fun(a: clua.Array, axes?: integer|integer[]): clua.Array The same as `cl.fft(a, axes)`.
---@field ifft fun(a: clua.Array, axes?: integer|integer[]): clua.Array The same as `cl.ifft(a, axes)`.
---@field rfft fun(a: clua.Array, axes?: integer|integer[]): clua.Array The same as `cl.rfft(a, axes)`.
---@field irfft fun(a: clua.Array, axes?: integer|integer[]|{ length?: integer }, options?: { length?: integer }): clua.Array The same as `cl.irfft(a, axes, options)`.
local Array = {}

--- Running sums, in the type of `sum`.
---@param axis? integer By default, over all elements in row-major order.
---@return clua.Array
function Array:cumsum(axis) end

--- Running products, in the type of `prod`.
---@param axis? integer By default, over all elements in row-major order.
---@return clua.Array
function Array:cumprod(axis) end

--- A sorted copy. Equal elements keep their order, and NaN comes last.
---@param axis? integer|clua.SortOptions The last by default. The options may come here.
---@param options? clua.SortOptions
---@return clua.Array
function Array:sort(axis, options) end

--- The indices that `sort` puts in order, as `long`.
---@param axis? integer|clua.SortOptions The last by default. The options may come here.
---@param options? clua.SortOptions
---@return clua.Array
function Array:argsort(axis, options) end

--- The elements at the indices, each of which is checked.
---@param indices clua.Array|table|integer
---@param axis? integer By default, indices count all elements in row-major order.
---@return clua.Array
function Array:take(indices, axis) end

--- A copy with `values` in the places that `take` would read. Of equal indices, the last wins.
---@param indices clua.Array|table|integer
---@param values any Anything that could be assigned to the result of `take`.
---@param axis? integer By default, indices count all elements in row-major order.
---@return clua.Array
function Array:scatter(indices, values, axis) end

--- The elements where a mask of the same shape is true, or the slices of an axis where a list is.
---@param mask clua.Array|table
---@param axis? integer
---@return clua.Array
function Array:select(mask, axis) end

--- Where the elements are that are not 0 or false: an array of indices for each axis.
---@return clua.Array ...
function Array:nonzero() end

---@class clua.SortOptions
---@field descending? boolean

---@class clua.Ufunc
local Ufunc = {}

--- Every step of `reduce`.
---@param array clua.Array|table
---@param axis? integer By default, over all elements in row-major order.
---@return clua.Array
function Ufunc:accumulate(array, axis) end
