--- Devices, contexts, queues, programs and launches.
local core = require "clua.core"

---@param export clua.Exporter
return function(export)
  local cl, lazy = export.cl, export.lazy
  cl.devices = lazy("clua.context", "list_devices")
  cl.init = lazy("clua.context", "init")
  cl.context = lazy("clua.context", "open")
  cl.default_context = core.default_context
  cl.queue = core.on_default(core.queue)
  cl.local_memory = core.local_memory
  for _, name in ipairs { "finish", "stats", "trim" } do
    cl[name] = core.on_default(core.methods.context[name])
  end
  export.constructor("program", lazy("clua.program", "new"))
  core.methods.context.run = lazy("clua.launch.run", "in_context")
  cl.run = lazy("clua.launch.run", "run")
end
