---@meta
--- Programs and launches

---@class clua
---@field null userdata The null pointer, as the argument for a `global` or `constant` pointer.
local cl = {}

--- Builds a program from source text or a description.
---@param description string|clua.ProgramDescription
---@return clua.Program
function cl.program(description) end

--- Builds, launches and waits, and returns the kernel's seconds.
---@param what string|clua.RunDescription|clua.Program|clua.Kernel|clua.LuaKernel A string is source or a file name.
---@param range integer|clua.Range
---@param ... any
---@return number
function cl.run(what, range, ...) end

--- The argument for a `local` pointer.
---@param count integer
---@param type? clua.Type By default the parameter's own.
---@return clua.LocalMemory
function cl.local_memory(count, type) end

---@class clua.LocalMemory

--- One part of a program. It has exactly one of these keys.
---@class clua.ProgramPart
---@field source? string Text.
---@field file? string A path.
---@field dir? string A folder, as in `dirs`.
---@field header? string A name, found as `#include "name"` finds it.

---@class clua.ProgramDescription
---@field parts? (string|clua.ProgramPart)[] Paths and other parts, in the order to compile them in.
---@field source? string|string[]
---@field files? string|string[]
---@field dirs? string|string[] Every `.cl` file in them is a source, and every other file can be included.
---@field headers? table<string, string> Header texts by name.
---@field include? string|string[] More folders with headers.
---@field defines? table<string, string|number|boolean>
---@field options? string For the compiler.
---@field precision? "single"|"double" Defines `vfloat`.
---@field link? boolean Compiles the sources apart and links them.
---@field allow? { kind: string, at: string }[] Findings of the sanitizer to accept, each at a `"file.cl:line"`.
---@field binary? string From `program:binary()`, in place of sources.
---@field il? string SPIR-V, in place of sources.
---@field types? table<string, string> What the typedefs of a binary's parameters stand for.

---@class clua.RunDescription: clua.ProgramDescription
---@field kernel? string Needed if the program has several, and none is `kernel_main`.

--- One to three sizes, and options.
---@class clua.Range
---@field [integer] integer
---@field group? integer|integer[]
---@field offset? integer|integer[] Added to `get_global_id`.
---@field queue? clua.Queue
---@field wait? clua.Event|clua.Event[]

--- Any other key is the kernel of that name.
---@class clua.Program
---@field context clua.Context
---@field log string The compiler's warnings.
---@field [string] any
local Program = {}

--- The kernel of that name.
---@param name string
---@return clua.Kernel
function Program:kernel(name) end

--- Any function of the program, as a Lua function. Arrays map it over their elements.
---@param name string
---@return function
function Program:func(name) end

--- The names of the kernels, sorted.
---@return string[]
function Program:kernels() end

--- The driver's binary, followed by the kernels' signatures where it would lose them.
---@return string
function Program:binary() end

--- The type of a struct or a union, with the device's layout.
---@param name string
---@param fields? string[]|table<string, string|boolean> By default they are read from the source. The options can stand here too.
---@param options? { partial?: boolean } With `partial`, fields that a table leaves out are zero, in this program's launches too.
---@return clua.Struct
function Program:struct(name, fields, options) end

--- The value of each name in an enum.
---@param name string
---@return table<string, integer>
function Program:enum(name) end

--- Ends its use now. Kernels that were taken from it keep working.
function Program:close() end

--- Call it as `kernel(range, ...)` to queue a launch.
---@class clua.Kernel
---@overload fun(range: integer|clua.Range, ...: any)
---@field name string
---@field signature string
---@field parameters clua.Parameter[]
---@field program clua.Program
---@field context clua.Context
---@field work_group_size integer The largest group that it can run in.
---@field [string] any
local Kernel = {}

--- Queues a launch and returns its event.
---@param range integer|clua.Range
---@param ... any
---@return clua.Event
function Kernel:enqueue(range, ...) end

---@class clua.Struct
---@field name string
---@field size integer
---@field fields { name: string, type: clua.Type, offset: integer, count?: integer, union?: integer }[] The members of one union have the same `union`.

---@class clua.Parameter
---@field name string
---@field declaration string Such as `"global const float* x"`.
---@field kind "value"|"pointer"|"local"|"image"|"sampler"
---@field type? clua.Type The value's or the elements', with typedefs resolved.
---@field type_name string As declared.
---@field space "global"|"constant"|"local"|"private"
---@field access "read_only"|"write_only"|"read_write"|"none" Of an image.
---@field qualifiers table<string, true>
---@field writes boolean Whether the kernel may change the memory.
