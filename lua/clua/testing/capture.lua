--- The output of printf in kernels.
local check = require "clua.check"
local core = require "clua.core"

local capture = {}

--- A driver may keep the text until the queue is finished.
---@param action function
---@param context? clua.Context
---@return string
function capture.printf(action, context)
  check.value(action, "function", "what to capture")
  context = check.value(context or core.default_context(), "context", "the second argument")
  local file <close> = assert(io.tmpfile())
  context:finish()
  do
    local _ <close> = core.redirect_output(file)
    action()
    context:finish()
  end
  file:seek "set"
  return file:read "a"
end

return capture
