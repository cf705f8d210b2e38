-- Runs `clua test` as a child, and reads its report.
local json = require "dkjson"
local support = require "spec.support"

local testing = {}

testing.has_oclgrind = require("clua.testing.oclgrind").find_driver() ~= nil

-- What the run of these specs was asked for must not reach the child.
local CHILD_ENVIRONMENT = { CLUA_SEED = "", CLUA_UPDATE_SNAPSHOTS = "" }

-- Runs `clua test` with these words, and optional `cwd` and `env`.
function testing.run(arguments)
  local command = { "test", cwd = arguments.cwd, env = {} }
  for _, source in ipairs { CHILD_ENVIRONMENT, arguments.env or {} } do
    for name, value in pairs(source) do
      command.env[name] = value
    end
  end
  return support.clua(table.move(arguments, 1, #arguments, 2, command))
end

-- The same, with `outcomes` added: by each spec's name less its tags, true or the message.
function testing.outcomes(arguments)
  arguments[#arguments + 1] = "--output=json"
  local result = testing.run(arguments)
  local report = json.decode(result.out:match "[^\n]*\n$" or "")
  assert(report, result.out .. result.err)
  result.outcomes, result.count = {}, 0
  for _, list in ipairs { "successes", "pendings", "failures", "errors" } do
    for _, entry in ipairs(report[list]) do
      local skipped = list == "pendings" and "skipped: " .. (entry.message or "")
      result.outcomes[entry.name:gsub(" #.*", "")] = list == "successes" or skipped or entry.message
      result.count = result.count + 1
    end
  end
  return result
end

return testing
