--- `clua record`. All that it says goes to standard error, as standard output is the app's.
local Session = require "clua.record.session"
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local project = require "clua.record.project"
local text = require "clua.record.text"

local record = {}

local NO_LAYER = "nothing was recorded, because %s never loaded clua's layer. Either it made no OpenCL "
  .. "call, or its OpenCL loader has no layers: those need ocl-icd 2.3, or Khronos's loader from 2021 on"

---@param word string
---@return number?
---@return string?
local function positive(word)
  local number = tonumber(word)
  if number and number > 0 then
    return number
  end
  return nil, ("expected a number above 0, got '%s'"):format(word)
end

---@param word string
---@return integer?
---@return string?
local function count(word)
  local number = word:find "^%d+$" and math.tointeger(tonumber(word))
  if number and number > 0 then
    return number
  end
  return nil, ("expected a whole number above 0, got '%s'"):format(word)
end

---@param arguments string[]
---@return table
local function parse(arguments)
  local parser = require "argparse"(
    "clua record",
    "Runs an app, and writes a spec for each kernel that it launches."
  )
  parser:usage "Usage: clua record [OPTION]... -- COMMAND..."
  parser:argument("command", "The app, and its arguments."):args("+"):argname "COMMAND"
  parser:option("-o --output", "Where the specs go.", "spec/recorded"):argname "FOLDER"
  parser:option("--kernel", "Record only this kernel."):count("*"):argname "NAME"
  parser:option("--launches", "How many of each kernel and build.", "1", count):argname "N"
  parser
    :option("--max-size", "The most that a launch's arguments may have.", "256", positive)
    :argname "MIB"
  parser:option("--source", "Use the kernel files in this folder."):count("*"):argname "FOLDER"
  parser:flag("--allow-findings", "Accept what the sanitizer finds now, so that the specs pass.")
  return parser:parse(arguments)
end

---@param format string
---@param ... any
local function say(format, ...)
  io.stderr:write(text.printable(format:format(...)), "\n")
end

---@param session clua.Session
---@param recorded clua.Recorded[]
---@param folder string
local function summarise(session, recorded, folder)
  say("clua: recorded %d kernel%s in %s", #recorded, #recorded == 1 and "" or "s", folder)
  for _, each in ipairs(recorded) do
    say("  %s", each.file)
    for _, remark in ipairs(each.remarks) do
      say("    %s", (remark:gsub("\n", "\n    ")))
    end
  end
  for name in pairs(session.options.kernels or {}) do
    if not session.launched[name] then
      session:leave_out(name, "the app never launched it")
    end
  end
  for _, name in ipairs(check.sorted_keys(session.left_out)) do
    for _, reason in ipairs(check.sorted_keys(session.left_out[name])) do
      say("clua: left out kernel '%s': %s", name, reason)
    end
  end
end

---@param options table
---@param ending { status: integer, signal: integer? } gets how the app ended
local function run(options, ending)
  local output <close> = files.provide_folder(options.output)
  local folder, kernels = output.path, nil
  do -- a folder that cannot be written is refused before the app has run for nothing
    local _ <close> = require("clua.record").take_turn(folder)
  end
  for _, name in ipairs(options.kernel) do
    kernels = kernels or {}
    kernels[name] = true
  end
  local session <close> = Session.new {
    command = options.command,
    kernels = kernels,
    launches = options.launches,
    most_bytes = options.max_size * 2 ^ 20,
    own_files = project.read(options.source, folder),
  }
  ending.status, ending.signal = session:run()
  if session.captures[1] then
    say "clua: replaying the launches; Ctrl-C now discards them"
  end
  if session.is_loaded then
    local recorded = require("clua.record").write(session, folder, options.allow_findings == true)
    summarise(session, recorded, options.output)
  end
  if session.failure or not session.is_loaded then
    error(session.failure or NO_LAYER:format(options.command[1]), 0)
  end
end

--- It ends as the app did, or with 1 if only the recording failed.
---@param arguments string[]
---@return integer status
function record.main(arguments)
  local ending = { status = 0 }
  local is_recorded, problem = pcall(run, parse(arguments), ending)
  if not is_recorded then
    say("clua: %s", tostring(problem))
  end
  if problem == "interrupted" then
    return 130
  elseif ending.signal then
    core.end_by_signal(ending.signal)
  end
  return ending.status == 0 and not is_recorded and 1 or ending.status
end

return record
