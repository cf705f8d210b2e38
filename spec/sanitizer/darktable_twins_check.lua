-- Every kernel of darktable has a twin that the driver builds. `./dev corpus` runs this.
local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"
local twins = require "clua.sanitizer.twins"

describe("each kernel has a twin in darktable's", function()
  if not support.darktable then
    return pending "needs darktable's kernels: set DARKTABLE_KERNELS"
  end
  local names = core.list_directory(support.darktable)
  table.sort(names)
  for _, name in ipairs(names) do
    if name:find "%.cl$" then
      it(name, function()
        local program = cl.program { files = { support.darktable .. "/" .. name } }
        for _, kernel_name in ipairs(program:kernels()) do
          local twin = twins.of(program:kernel(kernel_name), {})
          assert(type(twin) == "table", ("%s: %s"):format(kernel_name, twin))
        end
      end)
    end
  end
end)
