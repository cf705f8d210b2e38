---@meta
--- Devices, contexts and queues

---@class clua
---@field version string clua's version.
local cl = {}

--- Every OpenCL device, in the order that `clua devices` numbers them.
---@return clua.Device[]
function cl.devices() end

--- Opens a context and makes it the default one.
---@param options? clua.ContextOptions
---@return clua.Context
function cl.init(options) end

--- Opens another context. Each constructor `cl.f(...)` is also `ctx:f(...)`.
---@param options? clua.ContextOptions
---@return clua.Context
function cl.context(options) end

--- The default context, which opens on first use.
---@return clua.Context
function cl.default_context() end

--- Makes another queue.
---@param options? { out_of_order?: boolean }
---@return clua.Queue
function cl.queue(options) end

--- An event that the script ends, with `event:complete()`.
---@return clua.Event
function cl.user_event() end

--- Waits for each event of a list.
---@param events clua.Event[]
function cl.wait(events) end

--- Waits for all queued work.
function cl.finish() end

--- Counts since the context opened.
---@return clua.Stats
function cl.stats() end

--- Collects garbage and gives pooled memory back to the driver.
function cl.trim() end

---@class clua.ContextOptions
---@field device? string|integer|clua.Device An index, `"cpu"`, `"gpu"` or part of a name.
---@field precision? "single"|"double" What `"real"` and `"complex"` mean.
---@field memory_limit? integer The most device memory to use, in bytes.

---@class clua.Stats
---@field launches integer
---@field builds integer Programs built from source.
---@field cache_hits integer Programs loaded from the disk cache.
---@field sanitized integer Launches that the sanitizer has checked.
---@field bytes_in_use integer
---@field bytes_pooled integer

--- Each `CL_DEVICE_NAME` query is the field `name`, and each `CL_PLATFORM_NAME` one `platform_name`.
---@class clua.Device
---@field name string
---@field type "cpu"|"gpu"|"accelerator"|"custom"
---@field platform string The platform's name.
---@field handle clua.Handle
---@field parent_device? clua.Device Of a sub-device.
---@field [string] any
local Device = {}

--- Splits the device into sub-devices: each of `equally` compute units, one for each of `counts`, or
--- one for each `affinity` domain.
---@param how { equally?: integer, counts?: integer[], affinity?: string }
---@return clua.Device[]
function Device:partition(how) end

--- Each `CL_CONTEXT_NAME` query is the field `name`.
---@class clua.Context
---@field handle clua.Handle
---@field devices clua.Device[] All that the OpenCL context has.
---@field device clua.Device
---@field precision "single"|"double"
---@field memory_limit integer
---@field queue clua.Queue The default queue. `ctx:queue{}` makes another.
---@field [string] any

--- Each `CL_QUEUE_NAME` query is the field `name`.
---@class clua.Queue
---@field handle clua.Handle
---@field device clua.Device
---@field context clua.Context
---@field [string] any
local Queue = {}

--- Waits for the queue's work.
function Queue:finish() end

--- Starts the queue's work without waiting.
function Queue:flush() end

--- An event that ends when those in `wait` have, or with none when all earlier work has.
---@param options? { wait?: clua.Event|clua.Event[] }
---@return clua.Event
function Queue:marker(options) end

--- A marker that later work on the queue waits for.
---@param options? { wait?: clua.Event|clua.Event[] }
---@return clua.Event
function Queue:barrier(options) end

--- Starts to read an array or a buffer. `event:bytes()` gives the result.
---@param memory clua.Array|clua.Buffer
---@param options? { wait?: clua.Event|clua.Event[] }
---@return clua.Event
function Queue:read(memory, options) end

--- Starts to replace the contents of an array or a buffer.
---@param memory clua.Array|clua.Buffer
---@param data string|table Its bytes, or a table of its shape.
---@param options? { wait?: clua.Event|clua.Event[] }
---@return clua.Event
function Queue:write(memory, data, options) end

--- Starts to copy bytes: all of `source`, or a rectangle.
---@param source clua.Array|clua.Buffer
---@param target clua.Array|clua.Buffer
---@param options? clua.CopyOptions
---@return clua.Event
function Queue:copy(source, target, options) end

--- Each `CL_EVENT_NAME` query is the field `name`, and each `CL_PROFILING_COMMAND_NAME` one
--- `time_name`, in nanoseconds.
---@class clua.Event
---@field handle clua.Handle
---@field context clua.Context
---@field queue? clua.Queue
---@field seconds number How long the command ran. Reading it waits.
---@field status string `"queued"`, `"submitted"`, `"running"`, `"complete"` or an error's name.
---@field [string] any
local Event = {}

--- Waits for the command.
---@return clua.Event
function Event:wait() end

--- Waits for an event from `queue:read`, and returns what it read.
---@return string
function Event:bytes() end

--- Sets a user event, which lets the work behind it start.
function Event:complete() end
