local cl = require "clua"
local model = require "spec.algorithms.model"
local support = require "spec.support"

-- The definition, summed term by term.
local function dft(sign)
  return function(line)
    return model.list(#line, function(k)
      local re, im, scale = 0, 0, sign > 0 and #line or 1
      for j, value in ipairs(line) do
        local angle = sign * 2 * math.pi * ((j - 1) * (k - 1) % #line) / #line
        re = re + value[1] * math.cos(angle) - value[2] * math.sin(angle)
        im = im + value[1] * math.sin(angle) + value[2] * math.cos(angle)
      end
      return { re / scale, im / scale }
    end)
  end
end

local function expected(array, axes, sign)
  local values = model.flat(array:astype "cdouble")
  for _, axis in ipairs(axes) do
    values = model.along(values, array.shape, axis, dft(sign))
  end
  return cl.array(values, "double2"):view("cdouble"):reshape(array.shape)
end

local function near(wanted, actual)
  assert.same(wanted.shape, actual.shape)
  local tolerance = actual.type:find "double" and 1e-13 or 2e-6
  local error, size =
    (actual:astype "cdouble" - wanted):abs():max(), wanted:astype("cdouble"):abs():max()
  assert(
    error <= tolerance * size,
    ("off by %g of %g at %s"):format(error, size, table.concat(wanted.shape, " x "))
  )
end

describe("the FFT", function()
  local random = cl.random(1)

  it("follows the definition, at lengths with small and large factors", function()
    for _, length in ipairs { 1, 2, 60, 97 } do
      local signal = random:normal(length, "cfloat")
      near(expected(signal, { 1 }, -1), signal:fft())
      near(expected(signal, { 1 }, 1), signal:ifft())
    end
  end)

  it("transforms all axes, or the given ones, and leaves its input alone", function()
    local volume = random:normal({ 4, 17, 6 }, "cdouble")
    local before = volume:bytes()
    near(expected(volume, { 1, 2, 3 }, -1), volume:fft())
    near(expected(volume, { 3 }, -1), volume:fft(-1))
    near(expected(volume, { 1, 2 }, 1), volume:ifft { 2, 1 })
    assert.equal(before, volume:bytes())
  end)

  it("takes real, integer and strided input", function()
    local numbers = cl.arange(120)[{ { -1, 1, -2 } }]
    assert.equal("cfloat", numbers:fft().type)
    near(expected(numbers, { 1 }, -1), numbers:fft())
    assert.same({ 0, 3 }, cl.zeros({ 0, 3 }):fft().shape)
  end)

  it("gives half of a real signal's spectrum, and takes it back", function()
    for _, shape in ipairs { { 4, 8 }, { 3, 7 } } do
      local image = random:normal(shape, "float")
      local half = image:rfft()
      near(expected(image, { 1, 2 }, -1)[{ {}, { 1, shape[2] // 2 + 1 } }], half)
      local before = half:bytes()
      near(image, half:irfft { length = shape[2] })
      assert.equal(before, half:bytes())
    end
    near(cl.array({ 1, 1, 1, 1 }, "float"), cl.irfft(cl.complex(cl.array { 4, 0, 0 }, { 5, 0, 7 })))
  end)

  it("keeps one row's NaN out of the next", function()
    local rows = cl.ones({ 4, 8 }, "float")
    rows[{ 1, 1 }] = 0 / 0
    assert.same({ 8, 0, 0, 0, 0 }, rows:rfft(2)[2]:real():totable())
  end)

  it("finds a tone in a signal that takes several passes", function()
    cl.skip_unless "hardware"
    for _, length in ipairs { 1 << 18, 32769 } do
      local angles = cl.arange(length, "long") * 12345 % length * (2 * math.pi / length)
      local tone, peak =
        cl.complex(angles:cos(), angles:sin()):astype "cfloat", cl.zeros(length, "cfloat")
      peak[12346] = length
      near(peak, tone:fft())
    end
  end)

  it("keeps its plans, and counts their memory", function()
    local context <close> = cl.context()
    local signal = context:ones(60, "cfloat")
    local function grows_by()
      return support.counts(function()
        signal:fft():close()
      end, context).bytes_in_use
    end
    assert.is_true(grows_by() > 0)
    assert.equal(0, grows_by())
  end)

  it("refuses axes and lengths that do not fit", function()
    model.refuses("axis 1 twice", cl.fft, { 1, 2 }, { 1, -1 })
    model.refuses("axis 2 is out of range", cl.ifft, { 1, 2 }, 2)
    model.refuses('has the key "axis"', cl.fft, { 1, 2 }, { axis = 1 })
    model.refuses("rfft works on real scalars", cl.rfft, cl.zeros(2, "cfloat"))
    model.refuses(
      "3 frequencies are no half spectrum of length 6",
      cl.irfft,
      { 1, 2, 3 },
      { length = 6 }
    )
  end)
end)
