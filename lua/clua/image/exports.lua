--- Images, samplers and PNG files.
local core = require "clua.core"

---@param export clua.Exporter
return function(export)
  local lazy = export.lazy
  export.constructor("image", lazy("clua.image", "new"))
  export.constructor("image_formats", lazy("clua.image", "formats"))
  export.constructor("sampler", core.sampler)
  export.constructor("load_png", lazy("clua.image.png", "load"))
  core.methods.array.save_png = lazy("clua.image.png", "save_array")
  core.methods.image.save_png = lazy("clua.image.png", "save_image")
end
