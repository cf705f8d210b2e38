-- The tables that describe an X-Trans sensor to darktable's kernels. Positions count from 0.
local cl = require "clua"

local xtrans = {}

local GREEN = 1
local PATTERN = {
  { 1, 1, 0, 1, 1, 2 },
  { 1, 1, 2, 1, 1, 0 },
  { 2, 0, 1, 0, 2, 1 },
  { 1, 1, 2, 1, 1, 0 },
  { 1, 1, 0, 1, 1, 2 },
  { 0, 2, 1, 2, 0, 1 },
}

-- The value of `filters` that stands for this sensor.
xtrans.FILTERS = 9
-- The green pixel that has no green one beside it.
xtrans.SOLITARY = { 2, 2 }

local function colour_at(x, y)
  return PATTERN[y % 6 + 1][x % 6 + 1]
end

function xtrans.pattern()
  return cl.array(PATTERN, "uchar")
end

local function append(list, ...)
  table.move({ ... }, 1, select("#", ...), #list + 1, list)
end

-- Quarter turns, as steps in x and y.
local TURNS = { { -1, 0 }, { 0, -1 }, { 1, 0 }, { 0, 1 } }

-- The neighbours that Markesteijn's method reads, as steps ahead and sideways.
local GREENS_ROUND_OTHER =
  { { 0, 1 }, { 0, -1 }, { 2, 0 }, { -1, 0 }, { 1, 1 }, { 1, -1 }, { 0, 0 }, { 0, 0 } }
local OTHERS_ROUND_GREEN =
  { { 0, 1 }, { 0, -2 }, { 1, 0 }, { -2, 0 }, { 1, 1 }, { -2, -2 }, { 1, -1 }, { -1, 1 } }

-- A red or blue pixel faces its like. A green one faces the second of two such neighbours.
local function facing(x, y)
  local function is_green(turn)
    return colour_at(x + turn[1], y + turn[2]) == GREEN
  end
  for i, turn in ipairs(TURNS) do
    if not is_green(turn) and not (is_green { 0, 0 } and is_green(TURNS[i - 1] or TURNS[4])) then
      return turn[1], turn[2]
    end
  end
end

function xtrans.hexagons()
  return cl.tabulate({ 3, 3, 8 }, "char2", function(row, column, i)
    local dx, dy = facing(column - 1, row - 1)
    local step = GREENS_ROUND_OTHER[i]
    if colour_at(column - 1, row - 1) == GREEN then
      -- The kernels want the horizontal pair first, whichever way the pixel faces.
      step = OTHERS_ROUND_GREEN[dx == 0 and i or ((i - 1) ~ 2) + 1]
    end
    return { dx * step[1] + dy * step[2], dy * step[1] - dx * step[2] }
  end)
end

local AROUND =
  { { -1, -1 }, { 0, -1 }, { 1, -1 }, { 1, 0 }, { 1, 1 }, { 0, 1 }, { -1, 1 }, { -1, 0 } }

local function offset(dx, dy)
  return dy * 0x10000 + (dx & 0xffff)
end

-- A pixel's neighbours of other colours with their weights, each colour's total, and its own colour.
local function linear_recipe(x, y)
  local recipe, own, totals = { 0 }, colour_at(x, y), { [0] = 0, 0, 0 }
  for _, step in ipairs(AROUND) do
    local colour, weight = colour_at(x + step[1], y + step[2]), step[1] * step[2] == 0 and 2 or 1
    if colour ~= own then
      append(recipe, offset(step[1], step[2]), weight, colour)
      recipe[1], totals[colour] = recipe[1] + 1, totals[colour] + weight
    end
  end
  for colour = 0, 2 do
    if colour ~= own then
      append(recipe, colour, totals[colour])
    end
  end
  append(recipe, own)
  return recipe
end

function xtrans.linear_recipes()
  return cl.tabulate({ 16, 16, 32 }, "int", function(row, column, i)
    return linear_recipe(column - 1, row - 1)[i] or 0
  end)
end

-- The byte code that vng_interpolate runs, and where each pixel's starts. It has darktable's
-- format and reach, but fewer terms, and all pixels share it.
function xtrans.gradient_code()
  local code = {}
  for i, step in ipairs(AROUND) do
    local dx, dy, weight = step[1], step[2], GREEN << 16 | 1
    append(code, offset(0, 0), offset(2 * dx, 2 * dy), weight, i - 1, -1)
    append(code, offset(-dx, -dy), offset(dx, dy), weight, i - 1, i % 8, (i + 3) % 8, -1)
  end
  append(code, 0x7fffffff)
  for _, step in ipairs(AROUND) do
    append(code, offset(step[1], step[2]), offset(2 * step[1], 2 * step[2]), GREEN)
  end
  return cl.array(code, "int"), cl.zeros({ 16, 16 }, "int"):eval()
end

return xtrans
