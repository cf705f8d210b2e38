--- `clua script.lua` and `clua -e`.
local script = {}

--- The user's frames, without ours below them.
---@param problem any
---@return string
local function with_traceback(problem)
  local text = debug.traceback(tostring(problem), 2)
  return (text:gsub("\n\t%[C%]: in function 'xpcall'\n\t%[clua%] clua%.cli.*", ""))
end

---@param chunk function?
---@param problem string?
---@param ... string
---@return boolean
function script.run(chunk, problem, ...)
  local succeeded = false
  if chunk then
    succeeded, problem = xpcall(chunk, with_traceback, ...)
  end
  if not succeeded then
    io.stdout:flush()
    io.stderr:write("clua: ", problem, "\n")
  end
  return succeeded
end

---@param arguments string[]
---@param position integer of the script, which may be missing
---@param chunks string[] given with -e
---@return integer status
function script.main(arguments, position, chunks)
  local path = arguments[position]
  _G.arg = table.move(arguments, 0, #arguments, path and -position or 0, {})
  for _, code in ipairs(chunks) do
    _G.cl = require "clua"
    local chunk, problem = load(code, "=(command line)")
    if not script.run(chunk, problem) then
      return 1
    end
  end
  if not path and #chunks > 0 then
    return 0
  end
  local chunk, problem = loadfile(path ~= "-" and path or nil)
  return script.run(chunk, problem, table.unpack(arguments, position + 1)) and 0 or 1
end

return script
