---@meta
--- Written by `./dev reference`, from the other files here.

---@class clua.Array
local Array = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Array:close() end

---@class clua.Buffer
local Buffer = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Buffer:close() end

---@class clua.Context
local Context = {}

--- `arange([start,] stop [, step] [, type])`: from 0 by default, and without `stop`.
---@param start number
---@param stop? number|clua.Type
---@param step? number|clua.Type
---@param type? clua.Type
---@return clua.Array
function Context:arange(start, stop, step, type) end

--- An array of a table's values, or a copy of an array, converted as by `astype`.
---@param values table|number|boolean|clua.Array
---@param type? clua.Type
---@return clua.Array
function Context:array(values, type) end

--- Untyped memory, which fits any pointer parameter.
---@param contents integer|string A size, or the bytes.
---@param options? { access?: "read_write"|"read_only"|"write_only", host?: "copy"|"use"|"alloc" }
---@return clua.Buffer
function Context:buffer(contents, options) end

--- Ends its use now, as `<close>` does. It may be repeated.
function Context:close() end

--- An array with any contents.
---@param shape clua.Shape
---@param type? clua.Type
---@return clua.Array
function Context:empty(shape, type) end

--- The same with any contents.
---@param model clua.Array
---@param type? clua.Type
---@return clua.Array
function Context:empty_like(model, type) end

--- Waits for all queued work.
function Context:finish() end

--- A one-dimensional array of the bytes.
---@param bytes string
---@param type clua.Type
---@return clua.Array
function Context:frombytes(bytes, type) end

--- An array of one value.
---@param shape clua.Shape
---@param value any
---@param type? clua.Type
---@return clua.Array
function Context:full(shape, value, type) end

--- An image with the pixels of an array, a table or a PNG file, or with any contents.
---@param source clua.Array|any[]|string|clua.ImageSizes
---@param options? clua.ImageOptions
---@return clua.Image
function Context:image(source, options) end

--- The formats that the device has for a kind of image, by default `"2d"`.
---@param options? { kind?: string, access?: string }
---@return clua.ImageFormat[]
function Context:image_formats(options) end

--- `count` evenly spaced values, with both ends.
---@param start number
---@param stop number
---@param count integer
---@param type? clua.Type
---@return clua.Array
function Context:linspace(start, stop, count, type) end

--- Reads an array from a NumPy .npy file.
---@param path string
---@return clua.Array
function Context:load(path) end

--- A PNG file as `uchar` or `ushort`, of shape `{height, width}` or `{height, width, channels}`.
---@param path string
---@return clua.Array
function Context:load_png(path) end

--- An array of ones.
---@param shape clua.Shape
---@param type? clua.Type
---@return clua.Array
function Context:ones(shape, type) end

--- Builds a program from source text or a description.
---@param description string|clua.ProgramDescription
---@return clua.Program
function Context:program(description) end

--- A generator of random arrays. A seed gives the same values on every device.
---@param seed? integer By default, one from `math.random`.
---@param options? { stream?: integer, position?: integer } Each stream is a sequence of its own.
---@return clua.Random
function Context:random(seed, options) end

--- Builds, launches and waits, and returns the kernel's seconds.
---@param what string|clua.RunDescription|clua.Program|clua.Kernel|clua.LuaKernel A string is source or a file name.
---@param range integer|clua.Range
---@param ... any
---@return number
function Context:run(what, range, ...) end

--- The argument for a `sampler_t`.
---@param options? clua.SamplerOptions
---@return clua.Sampler
function Context:sampler(options) end

--- Counts since the context opened.
---@return clua.Stats
function Context:stats() end

--- An array of zeros in shared virtual memory.
---@param shape integer|integer[]
---@param type? clua.Type
---@param options? { fine?: boolean, atomics?: boolean }
---@return clua.Array
function Context:svm(shape, type, options) end

--- An array of `f(i, j, ...)`, computed in Lua.
---@param shape clua.Shape
---@param type clua.Type
---@param f fun(...: integer): any
---@return clua.Array
function Context:tabulate(shape, type, f) end

--- Collects garbage and gives pooled memory back to the driver.
function Context:trim() end

--- An event that the script ends, with `event:complete()`.
---@return clua.Event
function Context:user_event() end

--- An array of zeros.
---@param shape clua.Shape
---@param type? clua.Type
---@return clua.Array
function Context:zeros(shape, type) end

--- Zeros with the shape, type and context of another array.
---@param model clua.Array
---@param type? clua.Type
---@return clua.Array
function Context:zeros_like(model, type) end

---@class clua.Device
local Device = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Device:close() end

---@class clua.Event
local Event = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Event:close() end

---@class clua.Handle
local Handle = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Handle:close() end

---@class clua.Image
local Image = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Image:close() end

---@class clua.Kernel
local Kernel = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Kernel:close() end

---@class clua.LocalMemory
local LocalMemory = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function LocalMemory:close() end

---@class clua.LuaKernel
local LuaKernel = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function LuaKernel:close() end

---@class clua.Memory
local Memory = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Memory:close() end

---@class clua.Queue
local Queue = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Queue:close() end

---@class clua.Sampler
local Sampler = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Sampler:close() end

---@class clua.Struct
local Struct = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Struct:close() end

---@class clua.Ufunc
local Ufunc = {}

--- Ends its use now, as `<close>` does. It may be repeated.
function Ufunc:close() end
