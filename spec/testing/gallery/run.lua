-- Runs both twins of each case. To see the reports:
--   clua test --timeout 10 spec/testing/gallery/run.lua
--   clua test --no-sanitize --tags=guards spec/testing/gallery/run.lua
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

-- Each file is a program, since one with every kernel is slow to store in the cache.
local programs = {}

local function declare(case, name, tags)
  it(name .. tags, function()
    local reason = helpers.reason_to_skip(case)
    if reason then
      return pending(reason)
    end
    programs[case.file] = programs[case.file] or cl.program { files = { case.file } }
    case.test(programs[case.file]:kernel(name))
  end)
end

local function tags_of_bug(case)
  if case.is_endless then
    return " #endless"
  elseif case.guards then
    return case.guards.cpu_only and " #guards #cpu" or " #guards"
  end
  return ""
end

for _, case in ipairs(require "spec.testing.gallery.cases") do
  declare(case, case.name, " #fixed")
  declare(case, case.name .. "_bug", tags_of_bug(case))
end
