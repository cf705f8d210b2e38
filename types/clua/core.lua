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
---@field bytes_in_use integer
---@field bytes_pooled integer

--- Each `CL_DEVICE_NAME` query is the field `name`, and each `CL_PLATFORM_NAME` one `platform_name`.
---@class clua.Device
---@field name string
---@field type "cpu"|"gpu"|"accelerator"|"custom"
---@field platform string The platform's name.
---@field [string] any

---@class clua.Context
---@field device clua.Device
---@field precision "single"|"double"
---@field memory_limit integer
---@field queue clua.Queue The default queue. `ctx:queue{}` makes another.
---@field [string] any

---@class clua.Queue
---@field context clua.Context
---@field [string] any
local Queue = {}

--- Waits for the queue's work.
function Queue:finish() end

--- Starts the queue's work without waiting.
function Queue:flush() end

---@class clua.Event
---@field seconds number How long the command ran. Reading it waits.
---@field status string `"queued"`, `"submitted"`, `"running"`, `"complete"` or an error's name.
---@field [string] any
local Event = {}

--- Waits for the command.
---@return clua.Event
function Event:wait() end
