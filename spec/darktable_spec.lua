local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"

-- The recursive filter that gaussian.cl runs down each column, forwards and then backwards.
local function filter(line, k)
  local out, last = {}, #line
  local x1, y1, y2 = line[1], line[1] * k.before, line[1] * k.before
  for i = 1, last do
    out[i] = k.a0 * line[i] + k.a1 * x1 - k.b1 * y1 - k.b2 * y2
    x1, y1, y2 = line[i], out[i], y1
  end
  local x2 = line[last]
  x1, y1, y2 = x2, x2 * k.after, x2 * k.after
  for i = last, 1, -1 do
    local y = k.a2 * x1 + k.a3 * x2 - k.b1 * y1 - k.b2 * y2
    x1, x2, y1, y2, out[i] = line[i], x1, y, y1, out[i] + y
  end
  return out
end

-- Deriche's second-order approximation of a Gaussian.
local function coefficients(sigma)
  local alpha = 1.695 / sigma
  local decay = math.exp(-alpha)
  local gain = (1 - decay) ^ 2 / (1 + 2 * alpha * decay - decay ^ 2)
  local k = {
    a0 = gain,
    a1 = gain * (alpha - 1) * decay,
    a2 = gain * (alpha + 1) * decay,
    a3 = -gain * decay ^ 2,
    b1 = -2 * decay,
    b2 = decay ^ 2,
  }
  k.before, k.after = (k.a0 + k.a1) / (1 + k.b1 + k.b2), (k.a2 + k.a3) / (1 + k.b1 + k.b2)
  return k
end

local function filter_rows_and_turn(rows, k)
  local turned = {}
  for y, row in ipairs(rows) do
    for x, value in ipairs(filter(row, k)) do
      turned[x] = turned[x] or {}
      turned[x][y] = value
    end
  end
  return turned
end

describe("darktable's kernels", function()
  if not support.darktable then
    return pending "need DARKTABLE_KERNELS"
  end

  it("all compile unchanged, and are listed", function()
    local command, count = { "build" }, 0
    if require("clua.traits").of(cl.default_context()).binaries_are_slow then
      command.env = { CLUA_CACHE_DIR = "" } -- storing them would compile kernels that nothing runs
    end
    for _, name in ipairs(core.list_directory(support.darktable)) do
      if name:find "%.cl$" then
        command[#command + 1] = support.darktable .. "/" .. name
      end
    end
    local output = support.succeeds(support.clua(command))
    for _ in output:gmatch "%.cl:\n  [%w_]+%(" do
      count = count + 1
    end
    assert.is_true(count >= 36)
    assert.equal(#command - 1, count)
    support.contains(
      output,
      "gaussian_transpose_1c(global float* in, global float* out, uint width"
    )
  end)

  it("blur an image as a model in Lua does", function()
    local WIDTH, HEIGHT, BLOCK, k = 75, 50, 4, coefficients(3)
    local program = cl.program { files = { support.darktable .. "/gaussian.cl" } }
    local image = cl.tabulate({ HEIGHT, WIDTH }, "float", function(y, x)
      return (x // 10 + y // 7) % 2 + x / 100
    end)
    local expected = filter_rows_and_turn(filter_rows_and_turn(image:totable(), k), k)

    local function filter_columns_and_turn(input, width, height)
      local filtered, turned = cl.empty { height, width }, cl.empty { width, height }
      program.gaussian_column_1c(
        width,
        input,
        filtered,
        width,
        height,
        k.a0,
        k.a1,
        k.a2,
        k.a3,
        k.b1,
        k.b2,
        k.before,
        k.after,
        100,
        -100
      )
      local range =
        { -(-width // BLOCK) * BLOCK, -(-height // BLOCK) * BLOCK, group = { BLOCK, BLOCK } }
      program.gaussian_transpose_1c(
        range,
        filtered,
        turned,
        width,
        height,
        BLOCK,
        cl.local_memory(BLOCK * (BLOCK + 1))
      )
      return turned
    end
    local blurred =
      filter_columns_and_turn(filter_columns_and_turn(image, WIDTH, HEIGHT), HEIGHT, WIDTH)
    assert.all_close(expected, blurred, { atol = 1e-5 })
    assert.is_not.all_close(image, blurred, { atol = 0.1 })
  end)
end)
