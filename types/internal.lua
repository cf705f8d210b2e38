---@meta clua.core
--- The C side as the Lua side sees it. Each function is described where src/ defines it.

---@class clua.Core
---@field [string] any
local core = {}

--- A built OpenCL program.
---@class clua.Executable
---@field kernel_names? string separated by semicolons
---@field binary fun(self: clua.Executable): string
---@field close fun(self: clua.Executable)

--- Where a view lies, in bytes.
---@class clua.Placement
---@field storage lightuserdata
---@field first integer
---@field stop integer
---@field dense boolean
---@field strides integer[]
---@field read_only? string the reason

return core
