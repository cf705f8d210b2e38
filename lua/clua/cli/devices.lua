--- `clua devices`.
local cli = require "clua.cli"
local contexts = require "clua.context"
local traits = require "clua.traits"

local devices = {}

---@param arguments string[]
---@return integer status
function devices.main(arguments)
  if arguments[1] then
    return cli.usage_error("devices takes no arguments, got '%s'", arguments[1])
  end
  local all = contexts.devices()
  local _, default = pcall(contexts.select)
  for index, device in ipairs(all) do
    print(("%d: %s%s"):format(index, device, device == default and " [default]" or ""))
    print(
      ("   %s, driver %s, %d compute units, %.1f GiB%s"):format(
        device.version:match "^%S+ %S+",
        device.driver_version,
        device.max_compute_units,
        device.global_mem_size / 2 ^ 30,
        traits.of(device).has_double and ", double precision" or ""
      )
    )
  end
  return 0
end

return devices
