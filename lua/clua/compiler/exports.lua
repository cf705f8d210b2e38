--- Lua functions as ufuncs and kernels.
local core = require "clua.core"

local ON_THE_DEVICE = [[
  global_id local_id group_id global_size local_size num_groups barrier
  atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_xchg
  atomic_inc atomic_dec atomic_cmpxchg cross distance length normalize]]

---@param export clua.Exporter
return function(export)
  local cl, lazy = export.cl, export.lazy
  cl.ufunc = lazy("clua.compiler", "ufunc")
  cl.kernel = lazy("clua.compiler.kernel", "new")
  cl.remember_source = lazy("clua.compiler.source", "remember")
  core.methods.lua_kernel.source = lazy("clua.compiler.kernel", "source")
  for name in ON_THE_DEVICE:gmatch "%S+" do
    cl[name] = function()
      core.raise(("cl.%s works only in a function that is compiled for the device"):format(name))
    end
  end
end
