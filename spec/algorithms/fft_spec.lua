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

-- The shape and the elements of an array, each as { re, im }.
local function on_host(array)
  local values = model.flat(array)
  for i, value in ipairs(values) do
    values[i] = type(value) == "number" and { value, 0 } or value
  end
  return { shape = array.shape, values = values }
end

local function expected(array, axes, sign)
  local result = on_host(array)
  for _, axis in ipairs(axes) do
    result.values = model.along(result.values, result.shape, axis, dft(sign))
  end
  return result
end

-- The first columns of a matrix on the host.
local function columns(matrix, count)
  local rows, length = table.unpack(matrix.shape)
  local values = model.list(rows * count, function(i)
    return matrix.values[(i - 1) // count * length + (i - 1) % count + 1]
  end)
  return { shape = { rows, count }, values = values }
end

local function near(wanted, actual)
  assert.same(wanted.shape, actual.shape)
  local size = 0
  for _, value in ipairs(wanted.values) do
    size = math.max(size, math.sqrt(value[1] ^ 2 + value[2] ^ 2))
  end
  local tolerance = size * (actual.type:find "double" and 1e-13 or 2e-6)
  for i, got in ipairs(on_host(actual).values) do
    local value = wanted.values[i]
    local distance = math.sqrt((got[1] - value[1]) ^ 2 + (got[2] - value[2]) ^ 2)
    if distance > tolerance or distance ~= distance then
      local shape = table.concat(wanted.shape, " x ")
      error(("element %d of %s is off by %g of %g"):format(i, shape, distance, size), 2)
    end
  end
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
    local volume = random:normal({ 4, 17, 6 }, "c" .. model.widest_float)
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
      near(columns(expected(image, { 1, 2 }, -1), shape[2] // 2 + 1), half)
      local before = half:bytes()
      near(on_host(image), half:irfft { length = shape[2] })
      assert.equal(before, half:bytes())
    end
    near(on_host(cl.ones(4, "float")), cl.irfft(cl.complex(cl.array { 4, 0, 0 }, { 5, 0, 7 })))
  end)

  it("keeps one row's NaN out of the next", function()
    local rows = cl.ones({ 4, 8 }, "float")
    rows[{ 1, 1 }] = 0 / 0
    assert.same({ 8, 0, 0, 0, 0 }, rows:rfft(2)[2]:real():totable())
  end)

  it("finds a tone in a signal that takes several passes", function()
    cl.skip_unless "hardware"
    for _, length in ipairs { 1 << 18, 32769 } do
      local tone, peak, zero = {}, {}, { 0, 0 }
      for i = 1, length do
        local angle = (i - 1) * 12345 % length * (2 * math.pi / length)
        tone[2 * i - 1], tone[2 * i], peak[i] = math.cos(angle), math.sin(angle), zero
      end
      peak[12346] = { length, 0 }
      near({ shape = { length }, values = peak }, cl.array(tone, "float"):view("cfloat"):fft())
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
