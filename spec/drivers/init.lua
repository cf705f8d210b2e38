-- The drivers that the suite is tested on, and the specs that each is expected to skip.
local lfs = require "lfs"

local drivers = {}

-- What the name of each driver's platform contains.
drivers.PLATFORMS = {
  pocl = "Portable Computing Language",
  intel = "Intel",
  rusticl = "rusticl",
  nvidia = "NVIDIA",
}

-- The driver of this run, or nil. It is named from outside, so asking starts no driver.
drivers.current = os.getenv "CLUA_SPEC_DRIVER"
if drivers.current == "" then
  drivers.current = nil
elseif drivers.current and not drivers.PLATFORMS[drivers.current] then
  error("CLUA_SPEC_DRIVER must be pocl, intel, rusticl or nvidia, got " .. drivers.current, 0)
end

-- The plain C program that shows a bug.
function drivers.program_of(bug)
  return "spec/drivers/bugs/" .. bug .. ".c"
end

-- The entries of a driver's lists, by the full name of each spec. An entry has the `reason`, the
-- `file` that lists it, and the name of its `bug` if it has one.
function drivers.expected_skips(driver)
  local folder, by_name = "spec/drivers/" .. driver, {}
  for name in lfs.dir(folder) do
    if name:find "%.lua$" then
      local file = folder .. "/" .. name
      for _, entry in ipairs(dofile(file)) do
        assert(entry.reason and entry.specs, file .. ": each entry needs a reason and specs")
        entry.file = file
        for _, spec in ipairs(entry.specs) do
          by_name[spec] = entry
        end
      end
    end
  end
  return by_name
end

return drivers
