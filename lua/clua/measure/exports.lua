--- Measuring, tuning and several devices.

---@param export clua.Exporter
return function(export)
  local cl, lazy = export.cl, export.lazy
  cl.bench = lazy("clua.measure.bench", "bench")
  cl.tune = lazy("clua.tune", "tune")
  cl.tuned = lazy("clua.tune", "tuned")
  cl.spread = lazy("clua.spread", "spread")
end
