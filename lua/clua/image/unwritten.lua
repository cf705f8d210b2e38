--- The images that were made with poison, and may still hold some. Most formats turn it into ordinary
--- numbers, so a kernel cannot tell.
---@type table<clua.Image, true>
return setmetatable({}, { __mode = "k" })
