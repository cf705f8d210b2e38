--- Measurements as short text.
local units = {}

---@param value number
---@param names string[] of the units, each a thousand times the one before
---@return string
local function scaled(value, names)
  local position = 1
  while value >= 999.5 and names[position + 1] do
    value, position = value / 1000, position + 1
  end
  return (value < 999.5 and "%.3g %s" or "%.0f %s"):format(value, names[position])
end

---@param seconds number
---@return string
function units.seconds(seconds)
  return scaled(seconds * 1e9, { "ns", "us", "ms", "s" })
end

---@param bytes number
---@return string
function units.bytes(bytes)
  return scaled(bytes, { "B", "kB", "MB", "GB", "TB" })
end

---@param flops number a second
---@return string
function units.flops(flops)
  return scaled(flops / 1e6, { "MFLOP/s", "GFLOP/s", "TFLOP/s" })
end

return units
