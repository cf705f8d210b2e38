--- Scans, sorting, indexing, random numbers, matrix products and FFTs.
local core = require "clua.core"

--- Each is a function of `cl` and a method of arrays.
local MODULES = {
  cumsum = "scan",
  cumprod = "scan",
  sort = "sort",
  argsort = "sort",
  take = "indexing",
  scatter = "indexing",
  select = "select",
  nonzero = "select",
  histogram = "histogram",
  matmul = "matmul",
  fft = "fft",
  ifft = "fft",
  rfft = "fft",
  irfft = "fft",
}

---@param export clua.Exporter
return function(export)
  local cl, lazy = export.cl, export.lazy
  for name, module in pairs(MODULES) do
    cl[name] = lazy("clua.algorithms." .. module, name)
    core.methods.array[name] = cl[name]
  end
  cl.concat = lazy("clua.algorithms.concat", "concat")
  core.methods.ufunc.accumulate = lazy("clua.algorithms.scan", "accumulate")
  export.constructor("random", lazy("clua.algorithms.random", "new"))
end
