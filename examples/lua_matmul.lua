-- A matrix product in tiles. The items of a group fetch one tile of each matrix into local memory,
-- wait for each other, and then all read from there.
local cl = require "clua"

local TILE = 16

local multiply = cl.kernel(function(c, a, b)
  local a_tile = cl.local_memory { TILE, TILE }
  local b_tile = cl.local_memory { TILE, TILE }
  local column, row = cl.global_id(1), cl.global_id(2)
  local x, y = cl.local_id(1), cl.local_id(2)
  local rows, inner, columns = #a, #b, b.shape[2]
  local sum = 0
  for start = 0, inner - 1, TILE do
    a_tile[y][x] = row <= rows and start + x <= inner and a[row][start + x] or 0
    b_tile[y][x] = start + y <= inner and column <= columns and b[start + y][column] or 0
    cl.barrier "local"
    for k = 1, TILE do
      sum = sum + a_tile[y][k] * b_tile[k][x]
    end
    cl.barrier "local"
  end
  if row <= rows and column <= columns then
    c[row][column] = sum
  end
end)

local function whole_tiles(length)
  return (length + TILE - 1) // TILE * TILE
end

local a = cl.tabulate({ 20, 50 }, "float", function(i, k)
  return i + k
end)
local b = cl.tabulate({ 50, 30 }, "float", function(k, j)
  return k - j
end)
local c = cl.empty({ 20, 30 }, "float")
multiply({ whole_tiles(30), whole_tiles(20), group = { TILE, TILE } }, c, a, b)
print("corners:", c[1][1], c[1][30], c[20][1], c[20][30])

return multiply
