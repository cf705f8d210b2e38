--- A child process, and the messages to and from it: one table a line, as Lua source.
local core = require "clua.core"
local literal = require "clua.literal"

---@class clua.Channel
---@field socket integer
---@field messages table[] received and not yet taken
---@field partial string[] the start of the next line
local Channel = {}
Channel.__index = Channel

--- A line that starts with "!" comes from the signal handler of a dying worker, and may cut another
--- line short.
---@param line string
---@return table?
local function decode(line)
  local kernels, buffer = line:match "^!(.-)\t(.*)"
  if kernels then
    return { kind = "last_words", kernels = kernels, buffer = buffer }
  end
  return literal.read(line)
end

---@param message table of strings, numbers, booleans and such tables
function Channel:send(message)
  core.send(self.socket, literal.write(message) .. "\n")
end

--- Waits for more text, and adds its complete messages to `messages`.
---@return boolean open
function Channel:read()
  local text = core.receive(self.socket)
  for piece, line_end in (text or ""):gmatch "([^\n]*)(\n?)" do
    self.partial[#self.partial + 1] = piece
    if line_end ~= "" then
      self.messages[#self.messages + 1] = decode(table.concat(self.partial))
      self.partial = {}
    end
  end
  return text ~= nil
end

---@return table? message nil once the other end is gone
function Channel:receive()
  local open = true
  while open and not self.messages[1] do
    open = self:read()
  end
  return table.remove(self.messages, 1)
end

--- Runs `main` in a new process, which then exits.
---@param main fun(channel: clua.Channel)
---@return clua.Channel
---@return integer process
return function(main)
  local socket, process = core.fork()
  local channel = setmetatable({ socket = socket, messages = {}, partial = {} }, Channel)
  if not process then
    local succeeded, problem = pcall(main, channel)
    if not succeeded then
      channel:send { kind = "fatal", problem = tostring(problem) }
    end
    os.exit(succeeded, true)
  end
  return channel, process
end
