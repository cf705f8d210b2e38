--- What specs and their kernels write to descriptor 1, kept in a file that outlives a crash.
local core = require "clua.core"

--- Of more than twice this at once, as from an endless loop, only the two ends are kept.
local END_SIZE = 4 << 20

---@class clua.CapturedOutput
---@field file file*
local Output = {}
Output.__index = Output

--- Sends descriptor 1 here until the result is closed.
---@return table
function Output:redirect()
  return core.redirect_output(self.file)
end

--- Removes and returns what has been written.
---@return string?
function Output:take()
  io.stdout:flush()
  local file = self.file
  local size = file:seek "end"
  if size == 0 then
    return nil
  end
  file:seek "set"
  local text = file:read(math.min(size, END_SIZE)) or ""
  if size > 2 * END_SIZE then
    text = text .. ("\n[%d bytes left out]\n"):format(size - 2 * END_SIZE)
    file:seek("set", size - END_SIZE)
  end
  text = text .. (file:read(END_SIZE) or "")
  core.empty_file(file)
  return text
end

---@return clua.CapturedOutput
return function()
  local file = assert(io.tmpfile())
  file:setvbuf "no"
  core.empty_file(file)
  return setmetatable({ file = file }, Output)
end
