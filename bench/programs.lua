-- Whole array programs, as a user writes them. Each takes a count of elements, makes its inputs, and
-- returns the step that is timed. bench/peers/programs.py has their twins.
local cl = require "clua"

local programs = {}

-- Values from 0 to 1, which the twins can make too.
local function noise(shape, seed)
  local size = cl.empty({}):broadcast(shape).size
  local whole = (cl.arange(size, "long") * 7919 + seed * 104729) % 10007
  return (whole:astype "float" / 10007):reshape(shape):eval()
end

local function side_of(count)
  return math.tointeger(math.sqrt(count))
end

local function matrix(count, seed)
  local columns = math.min(side_of(count), 1024)
  return noise({ count // columns, columns }, seed)
end

local function column(values)
  return values:reshape { -1, 1 }
end

-- The inside of a grid, moved by up to one cell.
local function inner(grid, down, across)
  return grid[{ { 2 + down, -2 + down }, { 2 + across, -2 + across } }]
end

-- Moves a grid by up to one cell along an axis, round its edge.
local function roll(grid, shift, axis)
  if shift == 0 then
    return grid
  end
  local front, back = { {}, {} }, { {}, {} }
  front[axis] = shift == 1 and { -1, -1 } or { 2, -1 }
  back[axis] = shift == 1 and { 1, -2 } or { 1, 1 }
  return cl.concat({ grid[front], grid[back] }, axis)
end

local function softmax(x)
  local weights = cl.exp(x - column(x:max(2)))
  return weights / column(weights:sum(2))
end

function programs.softmax(count)
  local x = matrix(count, 1)
  return function()
    return softmax(x * 8)
  end
end

function programs.layer_norm(count)
  local x = matrix(count, 1)
  local gain, bias = noise(x.shape[2], 2), noise(x.shape[2], 3)
  return function()
    local centred = x - column(x:mean(2))
    local variance = column((centred * centred):mean(2))
    return centred / cl.sqrt(variance + 1e-5) * gain + bias
  end
end

function programs.attention(count)
  local shape = { side_of(count), 32 }
  local queries, keys, values = noise(shape, 1), noise(shape, 2), noise(shape, 3)
  return function()
    local scores = cl.matmul(queries, keys:transpose()) * 32 ^ -0.5
    return cl.matmul(softmax(scores), values)
  end
end

function programs.jacobi(count)
  local start = noise({ side_of(count), side_of(count) }, 1)
  return function()
    local u = start
    for _ = 1, 4 do
      u = (inner(u, -1, 0) + inner(u, 1, 0) + inner(u, 0, -1) + inner(u, 0, 1)) * 0.25
    end
    return u
  end
end

function programs.sobel(count)
  local picture = noise({ side_of(count), side_of(count) }, 1)
  return function()
    local p = picture
    local s = inner(p, 0, 0) * 0.5
      + (inner(p, -1, 0) + inner(p, 1, 0) + inner(p, 0, -1) + inner(p, 0, 1)) * 0.125
    local falling, rising = inner(s, 1, 1) - inner(s, -1, -1), inner(s, -1, 1) - inner(s, 1, -1)
    local across = falling + rising + 2 * (inner(s, 0, 1) - inner(s, 0, -1))
    local down = falling - rising + 2 * (inner(s, 1, 0) - inner(s, -1, 0))
    return cl.sqrt(across * across + down * down)
  end
end

function programs.lattice_boltzmann(count)
  local flows = {}
  for index = 0, 8 do
    local x, y = index % 3 - 1, index // 3 - 1
    local weight = 4 / 9 / 4 ^ (x * x + y * y)
    local f = (noise({ side_of(count) // 2, side_of(count) // 2 }, index) + 4) * weight
    flows[index + 1] = { x = x, y = y, weight = weight, f = f:eval() }
  end
  return function()
    local density, u, v, moved = 0, 0, 0, {}
    for _, flow in ipairs(flows) do
      density, u, v = density + flow.f, u + flow.f * flow.x, v + flow.f * flow.y
    end
    u, v = u / density, v / density
    local still = 1 - 1.5 * (u * u + v * v)
    for index, flow in ipairs(flows) do
      local along = 3 * (u * flow.x + v * flow.y)
      local settled = density * flow.weight * (still + along + 0.5 * along * along)
      moved[index] = roll(roll(flow.f + 1.7 * (settled - flow.f), flow.y, 1), flow.x, 2)
    end
    return table.unpack(moved)
  end
end

local function normal_cdf(d)
  local k = 1 / (1 + 0.2316419 * cl.abs(d))
  local series = k
    * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
  local tail = 0.39894228 * cl.exp(-0.5 * d * d) * series
  return cl.where(d:gt(0), 1 - tail, tail)
end

function programs.black_scholes(count)
  local price, strike = (noise(count, 1) * 25 + 5):eval(), (noise(count, 2) * 30 + 1):eval()
  local years = (noise(count, 3) * 9 + 0.25):eval()
  return function()
    local spread = 0.3 * cl.sqrt(years)
    local d = (cl.log(price / strike) + 0.065 * years) / spread
    local first, second = normal_cdf(d), normal_cdf(d - spread)
    local discounted = strike * cl.exp(-0.02 * years)
    return price * first - discounted * second, discounted * (1 - second) - price * (1 - first)
  end
end

function programs.conjugate_gradient(count)
  local b, edge = noise(count, 1), cl.zeros(1)
  return function()
    local x, r, p, size = 0, b, b, b:dot(b)
    for _ = 1, 3 do
      local padded = cl.concat { edge, p, edge }
      local product = 4 * p - padded[{ { 1, -3 } }] - padded[{ { 3, -1 } }]
      local step, earlier = size / p:dot(product), size
      x, r = x + step * p, r - step * product
      size = r:dot(r)
      p = r + size / earlier * p
    end
    return x, p
  end
end

function programs.forces(count)
  local bodies = side_of(count)
  local x, y, z, mass = noise(bodies, 1), noise(bodies, 2), noise(bodies, 3), noise(bodies, 4)
  return function()
    local dx, dy, dz = x - column(x), y - column(y), z - column(z)
    local squared = dx * dx + dy * dy + dz * dz + 0.01
    local pull = mass / (squared * cl.sqrt(squared))
    return (dx * pull):sum(2), (dy * pull):sum(2), (dz * pull):sum(2)
  end
end

function programs.nearest_centre(count)
  local points, centres = noise({ count // 16, 1, 3 }, 1), noise({ 16, 3 }, 2)
  return function()
    local apart = points - centres
    local distances = (apart * apart):sum(3)
    return distances:argmin(2) - 1, cl.sqrt(distances:min(2))
  end
end

function programs.life(count)
  local start = noise({ side_of(count), side_of(count) }, 1):gt(0.6):astype("uchar"):eval()
  return function()
    local cells = start
    for _ = 1, 2 do
      local rows = cells + roll(cells, 1, 1) + roll(cells, -1, 1)
      local around = rows + roll(rows, 1, 2) + roll(rows, -1, 2) - cells
      cells = (around:eq(3) | around:eq(2) & cells:eq(1)):astype "uchar"
    end
    return cells
  end
end

function programs.look_up(count)
  local x, curve = noise(count, 1), noise(257, 2)
  return function()
    local position = x * 256
    local index = position:astype "int"
    local low, high = curve:take(index + 1), curve:take(index + 2)
    return low + (position - index) * (high - low)
  end
end

function programs.group_by(count)
  local keys = (noise({ count // 16, 1 }, 1) * 16):astype("int"):eval()
  local values, groups = noise({ count // 16, 1 }, 2), cl.arange(16, "int")
  return function()
    local belongs = keys:eq(groups):astype "float"
    local sizes = cl.maximum(belongs:sum(1), 1)
    local means = (belongs * values):sum(1) / sizes
    return means, (belongs * (values - means) * (values - means)):sum(1) / sizes
  end
end

function programs.monte_carlo(count)
  local random = cl.random(1)
  return function()
    local x, y = random:uniform(count, "float"), random:uniform(count, "float")
    local squared = x * x + y * y
    return cl.where(squared:lt(1), cl.sqrt(cl.abs(1 - squared)), 0):mean(1) * 6
  end
end

function programs.lorenz(count)
  local start = { noise(count, 1), noise(count, 2), noise(count, 3) }
  return function()
    local x, y, z = table.unpack(start)
    for _ = 1, 10 do
      x, y, z = x + 0.1 * (y - x), y + 0.01 * (x * (28 - z) - y), z + 0.01 * (x * y - 2.67 * z)
    end
    return x, y, z
  end
end

function programs.training(count)
  local batch = count // 64
  local inputs, targets = noise({ batch, 64 }, 1), noise({ batch, 8 }, 2)
  local first, second = (noise({ 64, 64 }, 3) - 0.5):eval(), (noise({ 64, 8 }, 4) - 0.5):eval()
  return function()
    local hidden = cl.tanh(cl.matmul(inputs, first))
    local miss = (cl.matmul(hidden, second) - targets) / batch
    local back = cl.matmul(miss, second:transpose()) * (1 - hidden * hidden)
    return first - 0.1 * cl.matmul(inputs:transpose(), back),
      second - 0.1 * cl.matmul(hidden:transpose(), miss)
  end
end

return programs
