--- Scans, sorting, indexing, random numbers, matrix products and FFTs.

---@param export clua.Exporter
return function(export)
  export.constructor("random", export.lazy("clua.algorithms.random", "new"))
end
