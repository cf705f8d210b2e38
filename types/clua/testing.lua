---@meta
--- Testing

---@class clua
local cl = {}

--- Turns checked mode on or off, and returns what it was. With no argument it only reads.
---@param on? boolean
---@return boolean
function cl.checked(on) end

--- Compares element by element, and returns the verdict and a report. Shapes must agree. NaN
--- matches NaN, and an element that was never written matches nothing. Images are compared by their
--- stored values, and a difference between them is also drawn in a PNG file.
---@param expected clua.Array|clua.Image|table|number|boolean
---@param actual clua.Array|clua.Image|table|number|boolean
---@param options? { rtol?: number, atol?: number, ulp?: number }
---@return boolean
---@return string
function cl.allclose(expected, actual, options) end

--- Runs two implementations on copies of the same arguments, and compares every buffer and image.
---@param reference clua.Kernel|clua.LuaKernel|function A Lua function gets tables, and changes them in place.
---@param candidate clua.Kernel|clua.LuaKernel|function
---@param options clua.AgreeOptions
---@return boolean
---@return string
function cl.agree(reference, candidate, options) end

--- Runs a kernel on seeded inputs made from its signature, and shrinks the first that fails.
---@param kernel clua.Kernel|function
---@param options? clua.PropertyOptions
---@return boolean
---@return string
function cl.for_all(kernel, options) end

--- Returns what is written to standard output while `action` and its kernels run.
---@param action function
---@param context? clua.Context Whose kernels to wait for. By default the default one.
---@return string
function cl.capture_printf(action, context) end

--- Whether the device has a feature.
---@param feature string "double", "half", "images", "cpu", "gpu", "hardware", an extension's name or an `__opencl_c_` feature.
---@param device? clua.Device By default that of the default context.
---@return boolean
function cl.supports(feature, device) end

--- Skips the running spec unless the default device has all of these features.
---@param ... string As for `cl.supports`.
function cl.skip_unless(...) end

--- Reads an array from a NumPy .npy file.
---@param path string
---@return clua.Array
function cl.load(path) end

---@class clua.Array
local Array = {}

--- Writes a NumPy .npy file. Readers see the old file or the new one, never a part.
---@param path string
function Array:save(path) end

---@class clua.AgreeOptions
---@field range integer|clua.Range
---@field arguments any[] They are copied, and never changed.
---@field reference_range? integer|clua.Range If the reference needs another.
---@field rtol? number
---@field atol? number
---@field ulp? number

---@class clua.PropertyOptions
---@field reference? clua.Kernel|clua.LuaKernel|function As for `cl.agree`.
---@field holds? fun(after: table, before: table): boolean?, string? Gets the arguments by name, and fails by raising or by returning false.
---@field inputs? table<string, any> By parameter: a value, a `function(size, random, sides)`, or a table of `min`, `max`, `finite`, `length` and `output`, or of an image's or a sampler's options.
---@field range? integer|clua.Range|fun(size: integer, sides: table?): integer|clua.Range By default the size, or the sides of the images.
---@field group? integer|integer[] Rounds the default range up to groups of this size.
---@field cases? integer 40 by default.
---@field seed? integer By default CLUA_SEED, or else 1.
---@field min_size? integer 1 by default.
---@field max_size? integer 300 by default.
---@field rtol? number
---@field atol? number
---@field ulp? number
