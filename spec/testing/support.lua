-- Runs `clua test` as a child, and reads its report.
local json = require "dkjson"
local support = require "spec.support"

local testing = {}

-- What the run of these specs was asked for must not reach the child.
local CHILD_ENVIRONMENT = { CLUA_SEED = "", CLUA_UPDATE_SNAPSHOTS = "", CLUA_SPEC_DRIVER = "" }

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

-- None of these needs a device, so they are quick. The gallery has the kernels that crash and hang.
local PRELUDE = [[
local function process() return require("clua.core").process_id() end
local function crash() os.execute("kill -SEGV " .. process()) while true do end end
local function hang() while true do require("system").sleep(0.01) end end
local function note(text) local file <close> = io.open("notes", "a"); file:write(text, "\n") end
]]

-- A scratch folder with these spec files, each after the four lines above, and any other files.
function testing.project(specs, others)
  local contents = others or {}
  for name, text in pairs(specs) do
    contents["spec/" .. name .. "_spec.lua"] = PRELUDE .. text
  end
  return support.folder(contents)
end

-- The outcomes of such a project, with the `notes` that its specs made.
function testing.outcomes_of(specs, ...)
  local folder <close> = testing.project(specs)
  local result = testing.outcomes { cwd = folder.path, ... }
  result.notes = folder:read "notes"
  return result
end

-- Declares a spec twice. Its body gets the option that chooses the mode.
function testing.in_both_modes(name, body)
  for _, mode in ipairs { "--jobs=1", "--in-process" } do
    require("busted").it(("%s (%s)"):format(name, mode), function()
      body(mode)
    end)
  end
end

return testing
