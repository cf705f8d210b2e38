-- Compiles each source of a folder apart, links them, and passes structs by their field names.
local cl = require "clua"

local here = arg[0]:match "^(.*)/" or "."
local program = cl.program { dirs = { here .. "/linked" }, link = true, precision = "single" }

local polygons = { { sides = 3, length = 2 }, { sides = 4, length = 3 }, { sides = 6, length = 1 } }
local areas = cl.empty(#polygons, "float")
program.areas(#polygons, polygons, areas)

for index, polygon in ipairs(polygons) do
  print(("%d sides of %g: area %.3f"):format(polygon.sides, polygon.length, areas[index]))
end
