-- The Mandelbrot set, from a kernel written in Lua. `count` is one of Lua's 64-bit integers, but the
-- compiler sees that it stays below `depth`, and gives it 32 bits.
local cl = require "clua"

local mandelbrot = cl.kernel(function(counts, left, top, step, depth)
  local column, row = cl.global_id(1), cl.global_id(2)
  local cx, cy = left + (column - 1) * step, top + (row - 1) * step
  local x, y, count = 0.0, 0.0, 0
  while count < depth and x * x + y * y <= 4 do
    x, y = x * x - y * y + cx, 2 * x * y + cy
    count = count + 1
  end
  counts[row][column] = count
end)

local counts = cl.zeros({ 65, 80 }, "int")
mandelbrot({ 80, 65 }, counts, -2.0, -1.0, 1 / 32, 100)

for row = 1, #counts, 2 do
  local line = {}
  for column, count in ipairs(counts[row]) do
    line[column] = count == 100 and "@" or count > 10 and "+" or count > 4 and "." or " "
  end
  print(table.concat(line))
end

return mandelbrot
