--- Testing.
local core = require "clua.core"

---@param export clua.Exporter
return function(export)
  local cl, lazy = export.cl, export.lazy
  cl.checked = core.checked
  cl.allclose = lazy("clua.testing.compare", "allclose")
  cl.agree = lazy("clua.testing.differential", "agree")
  cl.for_all = lazy("clua.testing.property", "for_all")
  cl.capture_printf = lazy("clua.testing.capture", "printf")
  cl.supports = lazy("clua.testing.features", "supports")
  cl.skip_unless = lazy("clua.testing.features", "skip_unless")
  core.methods.array.save = lazy("clua.npy", "save")
  export.constructor("load", lazy("clua.npy", "load"))
end
