---@meta
--- The module
--- `local cl = require "clua"` gives everything on this page. Every object also has `close`.

---@class clua
local cl = {}

return cl
