--- Shared virtual memory and rectangular copies.
local core = require "clua.core"

---@param export clua.Exporter
return function(export)
  export.constructor("svm", core.svm)
  function core.methods.buffer.copy_rect(source, target, options)
    source.context.queue:copy(source, target, options):close()
    return target
  end
end
