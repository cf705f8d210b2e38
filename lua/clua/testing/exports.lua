--- Testing.

---@param export clua.Exporter
return function(export)
  export.cl.allclose = export.lazy("clua.testing.compare", "allclose")
end
