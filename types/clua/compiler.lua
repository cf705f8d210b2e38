---@meta
--- Lua on the device

---@class clua
local cl = {}

--- Makes a ufunc from a Lua function, or from an expression in OpenCL C over `x`, `y`, `z` and `w`.
---@param what function|string
---@param options? clua.UfuncOptions
---@return clua.Ufunc
function cl.ufunc(what, options) end

---@class clua.UfuncOptions
---@field name? string For messages. By default the function's own.
---@field associative? boolean Lets `reduce` and `accumulate` work in parallel. Needs `identity`.
---@field identity? number|boolean|table The value that changes nothing, and the fold of no elements.
---@field parameters? string[] The names of an expression's operands.
---@field type? string The type of an expression's result. By default that of its operands.
---@field unchecked? boolean Leaves out the checks of indices and values.

--- Makes a kernel from a Lua function. It is compiled for each set of argument types that it meets.
---@param body function
---@param options? clua.KernelOptions
---@return clua.LuaKernel
function cl.kernel(body, options) end

---@class clua.KernelOptions
---@field name? string For messages. By default the function's own.
---@field precision? "single"|"double"
---@field unchecked? boolean Leaves out the checks of indices and values.

--- Call it as `kernel(range, ...)` to queue a launch.
---@class clua.LuaKernel
---@overload fun(range: integer|clua.Range, ...: any)
---@field name string
local LuaKernel = {}

--- Queues a launch and returns its event.
---@param range integer|clua.Range
---@param ... any
---@return clua.Event
function LuaKernel:enqueue(range, ...) end

--- The OpenCL C for these arguments, which are given without a range.
---@param ... any
---@return string
function LuaKernel:source(...) end

--- Gives the compiler the text of a chunk that is loaded under a name.
---@param chunk_name string Exactly as `load` gets it.
---@param text string
function cl.remember_source(chunk_name, text) end

--- In a kernel: the item's position in the range, from 1.
---@param dimension? 1|2|3
---@return integer
function cl.global_id(dimension) end

--- In a kernel: the item's position in its group, from 1.
---@param dimension? 1|2|3
---@return integer
function cl.local_id(dimension) end

--- In a kernel: the group's position, from 1.
---@param dimension? 1|2|3
---@return integer
function cl.group_id(dimension) end

--- In a kernel: the size of the range.
---@param dimension? 1|2|3
---@return integer
function cl.global_size(dimension) end

--- In a kernel: the size of a group.
---@param dimension? 1|2|3
---@return integer
function cl.local_size(dimension) end

--- In a kernel: the number of groups.
---@param dimension? 1|2|3
---@return integer
function cl.num_groups(dimension) end

--- In a kernel: waits for the whole group, and for its writes to that memory, or to both.
---@param memory? "local"|"global"
function cl.barrier(memory) end

--- In a kernel: adds to an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_add(array, index, value) end

--- In a kernel: subtracts from an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_sub(array, index, value) end

--- In a kernel: lowers an element to `value` atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_min(array, index, value) end

--- In a kernel: raises an element to `value` atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_max(array, index, value) end

--- In a kernel: ands bits into an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_and(array, index, value) end

--- In a kernel: ors bits into an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_or(array, index, value) end

--- In a kernel: flips bits of an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_xor(array, index, value) end

--- In a kernel: replaces an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param value number
---@return number
function cl.atomic_xchg(array, index, value) end

--- In a kernel: adds 1 to an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@return integer
function cl.atomic_inc(array, index) end

--- In a kernel: subtracts 1 from an element atomically, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@return integer
function cl.atomic_dec(array, index) end

--- In a kernel: replaces an element atomically if it equals `expected`, and returns its old value.
---@param array clua.Array
---@param index integer|integer[]
---@param expected integer
---@param value integer
---@return integer
function cl.atomic_cmpxchg(array, index, expected, value) end

--- On the device: the cross product of two vectors of 3 or 4 lanes.
---@param a number[]
---@param b number[]
---@return number[]
function cl.cross(a, b) end

--- On the device: the distance between two points.
---@param a number[]
---@param b number[]
---@return number
function cl.distance(a, b) end

--- On the device: the length of a vector.
---@param a number[]
---@return number
function cl.length(a) end

--- On the device: the vector of length 1 in the same direction.
---@param a number[]
---@return number[]
function cl.normalize(a) end
