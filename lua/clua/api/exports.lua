--- The raw API, and the ways between it and the rest.
local core = require "clua.core"

local WITH_HANDLES = "device context queue event executable kernel array buffer image sampler"

---@param export clua.Exporter
return function(export)
  export.deferred("api", function()
    return (require "clua.api")
  end)
  export.cl.wrap = core.wrap
  for class in WITH_HANDLES:gmatch "%S+" do
    core.fields[class].handle = core.handle_of
  end
end
