---@meta
--- Shared virtual memory and parts of buffers

---@class clua
local cl = {}

--- An array of zeros in shared virtual memory.
---@param shape integer|integer[]
---@param type? clua.Type
---@param options? { fine?: boolean, atomics?: boolean }
---@return clua.Array
function cl.svm(shape, type, options) end

---@class clua.Array
---@field svm_address? integer Where an array from `cl.svm` lies, on the host and on the device.

---@class clua.Range
---@field svm? clua.Array[] The arrays that the kernel reaches through stored addresses.

--- The fields describe the OpenCL buffer that holds the bytes.
---@class clua.Buffer
---@field mem_type string
---@field mem_size integer
---@field flags table<string, true>
---@field host_ptr integer
---@field map_count integer
---@field reference_count integer
---@field offset integer
---@field uses_svm_pointer? boolean
---@field properties? integer[]
local Buffer = {}

--- A buffer that shares these bytes.
---@param from? integer
---@param to? integer
---@return clua.Buffer
function Buffer:sub(from, to) end

--- Copies a rectangle on the default queue, and returns `target`.
---@param target clua.Buffer|clua.Array
---@param options? clua.CopyOptions
---@return clua.Buffer|clua.Array
function Buffer:copy_rect(target, options) end

--- Sizes and corners are `{bytes, rows, slices}`; corners count from 1.
---@class clua.CopyOptions
---@field size? integer|integer[]
---@field from? integer|integer[]
---@field to? integer|integer[]
---@field source_pitch? integer|integer[] The bytes of a row, and of a slice. By default the rectangle's.
---@field target_pitch? integer|integer[]
---@field wait? clua.Event|clua.Event[]
