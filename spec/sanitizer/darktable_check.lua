-- darktable's kernels, unchanged, under the sanitizer. Every group divides the default size, so
-- set CLUA_DARKTABLE_SIZE=43x29, for instance, to have items outside the picture.
local cl = require "clua"
local support = require "spec.support"
require "clua.busted"

local WIDTH, HEIGHT = (os.getenv "CLUA_DARKTABLE_SIZE" or "1024x1024"):match "^(%d+)x(%d+)$"
WIDTH, HEIGHT = tonumber(WIDTH), tonumber(HEIGHT)

-- darktable's own bugs. Two kernels write a pixel of which they have not set every lane. The others
-- read whole pixels of a margin while the next group writes a channel of those.
local BUGS = {
  ppg_demosaic_green = { kind = "unwritten", at = "demosaic_ppg.cl:624" },
  border_interpolate = { kind = "unwritten", at = "demosaic_ppg.cl:777" },
  markesteijn_interpolate_green = { kind = "race", at = "demosaic_markesteijn.cl:198" },
  markesteijn_solitary_green = { kind = "race", at = "demosaic_markesteijn.cl:295" },
  markesteijn_red_and_blue = { kind = "race", at = "demosaic_markesteijn.cl:438" },
  markesteijn_interpolate_twoxtwo = { kind = "race", at = "demosaic_markesteijn.cl:512" },
}
local ALLOWED = {}
for _, bug in pairs(BUGS) do
  ALLOWED[#ALLOWED + 1] = bug
end
table.sort(ALLOWED, function(a, b)
  return a.at < b.at
end)

-- Copies of the images and arrays among the arguments.
local function contents(arguments)
  local arrays = {}
  for _, argument in ipairs(arguments) do
    local kind = (getmetatable(argument) or {}).__name
    if kind == "clua.image" then
      arrays[#arrays + 1] = argument:read()
    elseif kind == "clua.array" then
      arrays[#arrays + 1] = argument:copy()
    end
  end
  return arrays
end

describe("under the sanitizer, darktable's kernel", function()
  if not support.darktable then
    return pending "needs darktable's kernels: set DARKTABLE_KERNELS"
  end
  local programs = {}

  for _, launch in ipairs(require "spec.sanitizer.darktable_launches") do
    it(launch.name .. " runs clean", function()
      cl.skip_unless "images"
      programs[launch.file] = programs[launch.file]
        or cl.program { files = { support.darktable .. "/" .. launch.file }, allow = ALLOWED }
      local kernel = programs[launch.file]:kernel(launch.name)
      local arguments = { launch.arguments(WIDTH, HEIGHT) }
      local before = contents(arguments)

      local counts = support.counts(function()
        kernel(table.unpack(arguments))
      end)

      local changed = false
      for i, after in ipairs(contents(arguments)) do
        changed = changed or after ~= before[i]
        assert.is_true(after.type ~= "float" or after:isfinite():all(), "a value is not finite")
      end
      assert.is_true(changed, "the kernel changed nothing")
      assert.equal(1, counts.sanitized)
    end)

    if BUGS[launch.name] then
      it(launch.name .. " has a bug", function()
        cl.skip_unless "images"
        local program = cl.program { files = { support.darktable .. "/" .. launch.file } }
        support.fails(function()
          program:kernel(launch.name)(launch.arguments(48, 48))
        end, "has 1 fault", BUGS[launch.name].at)
      end)
    end
  end
end)
