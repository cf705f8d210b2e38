-- The launches that the suite `sanitizer` times.
local cl = require "clua"

local function noise(side)
  local row = {}
  for x = 1, side do
    row[x] = ("f"):pack(x * 7 % 31 / 31)
  end
  return cl.buffer(table.concat(row):rep(side))
end

-- Each gives the range and the arguments for a square.
local workloads = {
  {
    name = "blur",
    arguments = function(side)
      return { side, side, group = { 16, 16 } }, side, side, noise(side), cl.zeros { side, side }
    end,
  },
  {
    name = "reduction",
    arguments = function(side)
      local count = side * side
      return { count, group = 256 }, noise(side), cl.zeros(count // 256), cl.local_memory(256)
    end,
  },
  {
    name = "product",
    arguments = function(side)
      return { side, side, group = { 16, 16 } },
        side,
        noise(side),
        noise(side),
        cl.zeros { side, side }
    end,
  },
}
for _, workload in ipairs(workloads) do
  workload.path = "bench/suites/sanitizer.cl"
end

local darktable = os.getenv "DARKTABLE_KERNELS"
local CHOSEN = { exposure = true, gaussian_column_4c = true, sharpen_hblur = true }
for _, launch in ipairs(darktable and require "spec.sanitizer.darktable_launches" or {}) do
  if CHOSEN[launch.name] then
    table.insert(
      workloads,
      { name = launch.name, path = darktable .. "/" .. launch.file, arguments = launch.arguments }
    )
  end
end

-- A function that launches the workload.
for _, workload in ipairs(workloads) do
  function workload.prepare(side)
    local kernel = cl.program({ files = workload.path }):kernel(workload.name)
    local arguments = { workload.arguments(side, side) }
    return function()
      kernel(table.unpack(arguments))
    end
  end
end

return workloads
