---@meta
--- The raw API

---@class clua
---@field api clua.Api Every function and constant of `CL/cl.h`.
local cl = {}

--- The high-level object for a handle. It holds references of its own.
---@param handle clua.Handle
---@return any
function cl.wrap(handle) end

--- Any other key is a function or a constant of `CL/cl.h`.
---@class clua.Api
---@field [string] any
local api = {}

--- Host memory, which stands in for a pointer.
---@param type clua.Type|string Also as C spells it: `"cl_float4"`, `"size_t"`.
---@param contents integer|table|string A count of zeros, the elements, or their bytes.
---@return clua.Memory
function api.memory(type, contents) end

--- The bytes of a type, of a handle or of memory.
---@param what clua.Type|string|clua.Handle|clua.Memory
---@return integer
function api.sizeof(what) end

--- Raises unless `status` is `CL_SUCCESS`, and returns the other arguments.
---@param status integer
---@param ... any
---@return any ...
function api.check(status, ...) end

--- The name of a status, such as `"CL_INVALID_VALUE"`.
---@param status integer
---@return string
function api.status_name(status) end

--- Runs the callbacks that are due, and returns how many.
---@param seconds? number How long to wait for the first.
---@return integer
function api.poll(seconds) end

--- A version as one number.
---@param major integer
---@param minor integer
---@param patch integer
---@return integer
function api.CL_MAKE_VERSION(major, minor, patch) end

--- The first part of a version.
---@param version integer
---@return integer
function api.CL_VERSION_MAJOR(version) end

--- The second part of a version.
---@param version integer
---@return integer
function api.CL_VERSION_MINOR(version) end

--- The third part of a version.
---@param version integer
---@return integer
function api.CL_VERSION_PATCH(version) end

--- An OpenCL object. Closing or collecting it releases the references that it still holds.
---@class clua.Handle
---@field type string Such as `"cl_mem"`.
---@field address lightuserdata

--- Elements that count from 0. `#memory` is their count, and `memory + n` starts `n` further on.
---@class clua.Memory
---@field [integer] any
---@field size integer In bytes.
---@field type clua.Type
---@field address integer
---@operator add(integer): clua.Memory
local Memory = {}

--- The same memory with another element type.
---@param type clua.Type|string
---@return clua.Memory
function Memory:cast(type) end

--- A copy of the bytes.
---@return string
function Memory:bytes() end

--- A copy of the elements, as a list from 1.
---@return any[]
function Memory:totable() end

---@class clua.Array
---@field handle clua.Handle The memory, which from then on never moves.

---@class clua.Buffer
---@field handle clua.Handle

---@class clua.Kernel
---@field handle clua.Handle A kernel of the same code, with arguments of its own.

---@class clua.Program
---@field handle clua.Handle
