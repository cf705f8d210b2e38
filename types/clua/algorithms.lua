---@meta
--- Algorithms

---@class clua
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
