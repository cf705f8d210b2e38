--- Checked mode for the length of a block.
local core = require "clua.core"

local modes = {}

local scope = {
  __close = function(self)
    core.checked(self.before)
  end,
}

--- Hold the result in a <close> variable, which brings the earlier mode back.
---@param on? boolean nil leaves the mode as it is
---@return table
function modes.checked_scope(on)
  return setmetatable({ before = core.checked(on) }, scope)
end

return modes
