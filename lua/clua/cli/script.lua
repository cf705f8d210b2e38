--- `clua script.lua` and `clua -e`.
local core = require "clua.core"

local script = {}

--- The user's frames, without ours below them.
---@param problem any
---@return string
local function with_traceback(problem)
  local text = debug.traceback(tostring(problem), 2)
  return (text:gsub("\n\t%[C%]: in function 'xpcall'\n\t%[clua%] clua%.cli.*", ""))
end

--- Lua drops a chunk's text, which is needed to make a kernel of a function in it.
---@param text string
---@param name string
---@return function? chunk
---@return string? problem
function script.load(text, name)
  local chunk, problem = load(text, name, "t")
  if chunk and text:find("function", 1, true) then
    require("clua.compiler.source").remember(name, text)
  end
  return chunk, problem
end

---@param path string?
---@return function? chunk
---@return string? problem
local function load_script(path)
  if path and path ~= "-" then
    return loadfile(path)
  end
  local text, problem = io.stdin:read "a"
  if not text then
    return nil, "cannot read standard input: " .. tostring(problem)
  end
  return script.load(text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", ""), "=stdin")
end

---@param succeeded boolean
---@param ... any
---@return boolean succeeded
---@return any ...
local function report(succeeded, ...)
  if not succeeded then
    io.stdout:flush()
    io.stderr:write("clua: ", ..., "\n")
  end
  return succeeded, ...
end

--- Runs what `load` returned, and reports its error.
---@param chunk function|false|nil
---@param problem string?
---@param ... any
---@return boolean succeeded
---@return any ...
function script.run(chunk, problem, ...)
  if not chunk then
    return report(false, problem)
  end
  return report(xpcall(chunk, with_traceback, ...))
end

---@param arguments string[]
---@param position integer
---@param chunks string[]
---@return integer status
local function run_all(arguments, position, chunks)
  local path = arguments[position]
  _G.arg = table.move(arguments, 0, #arguments, path and -position or 0, {})
  for _, code in ipairs(chunks) do
    _G.cl = require "clua"
    local chunk, problem = script.load(code, "=(command line)")
    if not script.run(chunk, problem) then
      return 1
    end
  end
  if not path and #chunks > 0 then
    return 0
  end
  local editor = not path and core.line_editor()
  if editor then
    return require("clua.cli.prompt").main(editor)
  end
  local chunk, problem = load_script(path)
  return script.run(chunk, problem, table.unpack(arguments, position + 1)) and 0 or 1
end

--- Kernels may still be queued when a script ends or calls os.exit, and their faults are its own.
---@param arguments string[]
---@param position integer of the script, which may be missing
---@param chunks string[] given with -e
---@return integer status
function script.main(arguments, position, chunks)
  local exit, process = os.exit, core.process_id()
  local function ends_cleanly()
    local faults = core.process_id() == process and require("clua.testing.settle").faults(true)
    if core.sanitizes() then
      local tally = require "clua.sanitizer.tally"
      io.stderr:write(tally.summary(tally.take()))
    end
    return report(not faults, faults)
  end
  rawset(os, "exit", function(status, close)
    local claims_success = status == nil or status == true or status == 0
    if not ends_cleanly() and claims_success then
      status = 1
    end
    return exit(status, close)
  end)
  local status = run_all(arguments, position, chunks)
  return ends_cleanly() and status or 1
end

return script
