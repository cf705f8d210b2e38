--- Events, markers and transfers that do not wait.
local core = require "clua.core"

---@param export clua.Exporter
return function(export)
  export.constructor("user_event", core.user_event)
  export.cl.wait = core.wait
  core.methods.queue.marker = core.marker
  core.methods.queue.barrier = core.barrier
end
