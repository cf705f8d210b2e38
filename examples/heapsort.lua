-- One kernel file in both precisions: `vfloat` is float or double.
local cl = require "clua"

local here = arg[0]:match "^(.*)/" or "."
local NAN = 0 / 0

for _, precision in ipairs(cl.supports "double" and { "single", "double" } or { "single" }) do
  local ctx <close> = cl.context { precision = precision }
  local values = ctx:array({ 1, 8, NAN, -1, NAN, 8, 680, 74, 2, 0 }, "real")
  ctx:run(here .. "/kernels/heapsort.cl", 1, values, #values)
  print(values)
end
