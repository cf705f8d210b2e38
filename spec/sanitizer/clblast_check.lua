-- CLBlast's kernels, unchanged, under the sanitizer, with the ranges that its routines give them.
-- Groups have at most 32 items, which every driver allows.
-- A matrix here is a list of CLBlast's columns. Values are small integers, so results are exact.
local cl = require "clua"
local source = require "spec.sanitizer.clblast_source"
local support = require "spec.support"
require "clua.busted"

local function round_up(length, step)
  return (length + step - 1) // step * step
end

local function random(shape)
  return cl.tabulate(shape, "float", function()
    return math.random(-4, 4)
  end)
end

local function output(shape, type)
  return cl.empty(shape, type or "float")
end

local function sum(count, term)
  local total = 0
  for i = 1, count do
    total = total + term(i)
  end
  return total
end

-- Twice the product of a, which is k by m, and b, which is k by n, plus three times c.
local function product(a, b, c)
  local left, right, old = a:totable(), b:totable(), c:totable()
  return cl.tabulate(c.shape, "float", function(n, m)
    return 3 * old[n][m] + 2 * sum(#left, function(k)
      return left[k][m] * right[k][n]
    end)
  end)
end

local function launch(kernel, ...)
  local arguments = { ... }
  local counts = support.counts(function()
    kernel(table.unpack(arguments))
  end)
  assert.equal(1, counts.sanitized)
end

describe("under the sanitizer, CLBlast's kernel", function()
  local texts = source.read()
  if not texts then
    return pending "needs CLBlast: apt install libclblast1"
  end

  local function build(functions, defines)
    return cl.program { source = source.defining(texts, functions), defines = defines }
  end

  before_each(function()
    math.randomseed(3)
  end)

  -- A reduction leaves a result for each of its groups, and one group of the epilogue joins them.
  local GROUP, EPILOGUE = 32, 16
  local PARTS, REDUCTION = 2 * EPILOGUE, { WGS1 = GROUP, WGS2 = EPILOGUE }
  local LENGTHS = { 1, 63, 4099 }

  it("Xdot and its epilogue multiply vectors with offsets and strides", function()
    local program = build({ "Xdot" }, REDUCTION)
    for _, n in ipairs(LENGTHS) do
      local x, y, parts, result = random(n + 3), random(2 * n - 1), output(PARTS), output(1)
      launch(program.Xdot, GROUP * PARTS, n, x, 3, 1, y, 0, 2, parts, 0)
      launch(program.XdotEpilogue, EPILOGUE, parts, result, 0)
      assert.all_equal({ x[{ { 4, -1 } }]:dot(y[{ { 1, -1, 2 } }]) }, result)
    end
  end)

  for name, norm in pairs {
    Xnrm2 = function(x)
      return math.sqrt(x:dot(x))
    end,
    Xasum = function(x)
      return x:abs():sum()
    end,
  } do
    it(name .. " and its epilogue give a norm", function()
      local program = build({ name }, REDUCTION)
      for _, n in ipairs(LENGTHS) do
        local x, parts, result = random(n), output(PARTS), output(1)
        launch(program[name], GROUP * PARTS, n, x, 0, 1, parts)
        launch(program[name .. "Epilogue"], EPILOGUE, parts, result, 0)
        assert.all_close({ norm(x) }, result)
      end
    end)
  end

  it("Xamax and its epilogue find the largest magnitude", function()
    local program = build({ "Xamax" }, REDUCTION)
    for _, n in ipairs(LENGTHS) do
      local x, at = random(n), math.random(n)
      local values, places, result = output(PARTS), output(PARTS, "uint"), output(1, "uint")
      x[at] = -9
      launch(program.Xamax, GROUP * PARTS, n, x, 0, 1, values, places)
      launch(program.XamaxEpilogue, EPILOGUE, values, places, result, 0)
      assert.all_equal({ at - 1 }, result)
    end
  end)

  it("Xaxpy adds vectors, as do its forms for vector types and batches", function()
    local program = build({ "Xaxpy" }, { WGS = 32, WPT = 2, VW = 4 })
    for _, n in ipairs(LENGTHS) do
      local x, y = random(n), random(n)
      local expected = (2 * x + y):eval()
      launch(program.Xaxpy, round_up(n, 64) // 2, n, 2, x, 0, 1, y, 0, 1)
      assert.all_equal(expected, y)
    end

    local x, y = random(1024), random(1024)
    local expected = (2 * x + y):eval()
    launch(program.XaxpyFastest, 1024 // 8, 1024, 2, x, y)
    assert.all_equal(expected, y)

    x, y = random { 3, 37 }, random { 3, 37 }
    expected = (cl.array({ { 1 }, { 2 }, { 3 } }, "float") * x + y):eval()
    local starts = cl.array { 0, 37, 74 }
    launch(program.XaxpyBatched, { 64, 3 }, 37, { 1, 2, 3 }, x, starts, 1, y, starts, 1)
    assert.all_equal(expected, y)
  end)

  it("Xger adds an outer product", function()
    local program = build({ "Xger" }, { WGS1 = 8, WGS2 = 4, WPT = 2 })
    for _, size in ipairs { { 1, 1 }, { 37, 21 }, { 64, 8 } } do
      local m, n = table.unpack(size)
      local x, y, a = random(m), random(n), random { n, m }
      local expected = (a + 2 * cl.multiply:outer(y, x)):eval()
      local range = { round_up(m, 16) // 2, round_up(n, 8) // 2 }
      launch(program.Xger, range, m, n, 2, x, 0, 1, y, 0, 1, a, 0, m, 0)
      assert.all_equal(expected, a)
    end
  end)

  local GEMV = { WGS1 = 32, WPT1 = 2, WGS2 = 32, WPT2 = 2, VW2 = 2, WGS3 = 32, WPT3 = 8, VW3 = 4 }

  -- The fast forms take whole groups only, and the rotated one takes the matrix transposed.
  for _, case in ipairs {
    { "Xgemv", per_item = 2, rotated = 0, sizes = { { 1, 1 }, { 67, 131 }, { 130, 64 } } },
    { "XgemvFast", per_item = 2, rotated = 0, sizes = { { 128, 192 } } },
    { "XgemvFastRot", per_item = 1, rotated = 1, sizes = { { 128, 192 } } },
  } do
    it(case[1] .. " multiplies a matrix by a vector", function()
      local program = build({ "Xgemv" }, GEMV)
      for _, size in ipairs(case.sizes) do
        local m, n = table.unpack(size)
        local a, x, y = random { n, m }, random { n, 1 }, random { 1, m }
        local expected = product(a, x, y)
        local range = round_up(m, 32 * case.per_item) // case.per_item
        a = case.rotated == 1 and a:transpose():copy() or a
        -- stylua: ignore
        launch(program[case[1]], range, m, n, 2, 3, case.rotated,
          a, 0, a.shape[2], x, 0, 1, y, 0, 1, 0, 0, 0, 0)
        assert.all_equal(expected, y)
      end
    end)
  end

  -- Xgemm takes whole tiles only, so CLBlast pads its matrices first.
  for name, defines in pairs {
    ["local tiles"] = { SA = 1, SB = 1, VWM = 2, VWN = 4, KWI = 2 },
    ["strided local tiles"] = { SA = 1, SB = 1, STRM = 1, STRN = 1, MDIMA = 16, NDIMB = 16 },
    ["registers alone"] = { VWM = 4, VWN = 2 },
  } do
    it("Xgemm multiplies matrices in " .. name, function()
      defines.MWG, defines.NWG, defines.KWG = 32, 32, 16
      defines.MDIMC, defines.NDIMC = 8, 4
      local program = build({ "GlobalToLocalA", "Xgemm" }, defines)
      for _, size in ipairs { { 32, 32, 16 }, { 96, 64, 48 } } do
        local m, n, k = table.unpack(size)
        local a, b, c = random { k, m }, random { k, n }, random { n, m }
        local expected = product(a, b, c)
        launch(program.Xgemm, { m // 4, n // 8 }, m, n, k, 2, 3, a, b, c, 0, 0)
        assert.all_equal(expected, c)
      end
    end)
  end

  for _, form in ipairs { "NN", "TT" } do
    it("XgemmDirect" .. form .. " multiplies matrices of any size", function()
      local program = build(
        { "XgemmDirect" },
        { WGD = 16, NDIMCD = 4, KWID = 2, VWMD = 2, VWND = 2 }
      )
      for _, size in ipairs { { 1, 1, 1 }, { 37, 21, 19 }, { 32, 48, 34 } } do
        local m, n, k = table.unpack(size)
        local a, b, c = random { k, m }, random { k, n }, random { n, m }
        local expected = product(a, b, c)
        if form == "TT" then
          a, b = a:transpose():copy(), b:transpose():copy()
        end
        local range = { round_up(m, 16) // 2, round_up(n, 16) // 4 }
        -- The kernel takes vectors, but reads scalars where the sizes are odd, so these have no type.
        local left, right = cl.buffer(a:bytes()), cl.buffer(b:bytes())
        -- stylua: ignore
        launch(program["XgemmDirect" .. form], range, m, n, k, 2, 3,
          left, 0, a.shape[2], right, 0, b.shape[2], c, 0, m, 0, 0, 0)
        assert.all_equal(expected, c)
      end
    end)
  end

  it("CopyMatrixFast scales whole tiles", function()
    local program = build({ "CopyMatrixFast" }, { COPY_DIMY = 4, COPY_VW = 4, COPY_WPT = 2 })
    local a, copy = random { 48, 64 }, output { 48, 64 }
    launch(program.CopyMatrixFast, { 64 // 4, 48 // 2 }, 64, a, copy, 2)
    assert.all_equal(2 * a, copy)
  end)

  it("TransposeMatrixFast turns whole tiles", function()
    local defines = { TRA_DIM = 4, TRA_WPT = 4, TRA_PAD = 1, TRA_SHUFFLE = 1 }
    local program = build({ "TransposeMatrixFast" }, defines)
    local a, turned = random { 96, 96 }, output { 96, 96 }
    launch(program.TransposeMatrixFast, { 96 // 4, 96 // 4 }, 96, a, turned, 2)
    assert.all_equal(2 * a:transpose(), turned)
  end)

  for verb, defines in pairs {
    Copy = { PAD_DIMX = 4, PAD_DIMY = 4, PAD_WPTX = 2, PAD_WPTY = 2 },
    Transpose = { PADTRA_TILE = 4, PADTRA_WPT = 2, PADTRA_PAD = 1 },
  } do
    local pad, crop = verb .. "PadMatrix", verb .. "Matrix"
    it(("%s pads a matrix, and %s gives it back"):format(pad, crop), function()
      local program = build({ pad }, defines)
      for _, size in ipairs { { 1, 1 }, { 37, 21 }, { 16, 47 } } do
        local m, n = table.unpack(size)
        local a, padded, back = random { n, m }, output { 48, 48 }, output { n, m }
        local expected = cl.zeros({ 48, 48 }, "float")
        expected[{ { 1, n }, { 1, m } }] = 2 * a
        launch(program[pad], { 24, 24 }, m, n, m, 0, a, 48, 48, 48, 0, padded, 2, 0)
        assert.all_equal(verb == "Copy" and expected or expected:transpose(), padded)

        local range = { round_up(m, 8) // 2, round_up(n, 8) // 2 }
        launch(program[crop], range, 48, 48, 48, 0, padded, m, n, m, 0, back, 0.5, 0, 0, 0)
        assert.all_equal(a, back)
      end
    end)
  end
end)
