-- Runs both twins of each case. To see the reports:
--   clua test --timeout 10 spec/testing/gallery/run.lua
--   clua test --sanitize --exclude-tags=endless spec/testing/gallery/run.lua
local cl = require "clua"

local program = cl.program { dirs = { "spec/testing/gallery" } }

for _, case in ipairs(require "spec.testing.gallery.cases") do
  local checked = case.checked or {}
  local tags = (checked.is_endless and " #endless" or case.checked and " #checked" or "")
    .. (checked.cpu_only and " #cpu" or "")
    .. (case.sanitize and " #sanitize" or "")
  it(case.name .. " #fixed", function()
    case.test(program[case.name])
  end)
  it(case.name .. "_bug" .. tags, function()
    case.test(program[case.name .. "_bug"])
  end)
end
