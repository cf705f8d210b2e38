--- Runs the app under the layer, and answers the layer's messages: which launches to keep, and where.
local builds = require "clua.record.builds"
local core = require "clua.core"
local files = require "clua.files"
local literal = require "clua.literal"

---@class clua.RecordingOptions
---@field command string[]
---@field kernels table<string, true>? the only ones wanted
---@field launches integer for each kernel and build
---@field most_bytes integer of one launch's arguments
---@field own_files clua.ProjectFile[]

--- A buffer or an image. `before` and `after` are positions in the launch's file.
---@class clua.CapturedMemory
---@field size integer
---@field before integer
---@field after integer
---@field root? integer the same for the sub-buffers of one buffer
---@field offset? integer
---@field image? { kind: integer, order: integer, channel_type: integer, sides: integer[] }

--- A launch as src/record/launches.c describes it.
---@class clua.CapturedLaunch
---@field name string
---@field build clua.RecordedBuild
---@field device string
---@field range integer[]
---@field offset? integer[]
---@field group? integer[]
---@field arguments { size: integer, bytes: string?, memory: integer?, sampler: table? }[]
---@field memories clua.CapturedMemory[]
---@field uses_svm? integer
---@field file_size integer
---@field path string
---@field count { kept: integer, passed: integer } for its kernel and build
---@field is_dropped? boolean

---@class clua.Session
---@field options clua.RecordingOptions
---@field spool string a folder of its own, for the socket and the launches' files
---@field builds clua.RecordedBuild[]
---@field numbers table<string, integer> of the builds, by key
---@field counts table<string, table> by build and kernel
---@field captures clua.CapturedLaunch[]
---@field by_path table<string, clua.CapturedLaunch>
---@field launched table<string, true>
---@field left_out table<string, table<string, true>> the reasons, by kernel
---@field failure? string
---@field is_loaded? boolean the layer has spoken
local Session = {}
Session.__index = Session

local MORE, ENOUGH = "+", "-"
local MIB = 1 << 20

--- Each launch that is offered costs the app a question, so a kernel gets only so many chances.
local MOST_PASSED = 100

---@param options clua.RecordingOptions
---@return clua.Session
function Session.new(options)
  local temporary = os.getenv "TMPDIR" or ""
  local spool, problem =
    core.make_private_directory((temporary == "" and "/tmp" or temporary) .. "/clua-record-")
  return setmetatable({
    options = options,
    spool = spool and core.real_path(spool) or error("cannot make " .. tostring(problem), 0),
    builds = {},
    numbers = {},
    counts = {},
    captures = {},
    by_path = {},
    launched = {},
    left_out = {},
  }, Session)
end

function Session:__close()
  for _, name in ipairs(core.list_directory(self.spool) or {}) do
    os.remove(files.join(self.spool, name))
  end
  os.remove(self.spool)
end

---@param name string
---@param reason string
function Session:leave_out(name, reason)
  self.left_out[name] = self.left_out[name] or {}
  self.left_out[name][reason] = true
end

---@param build clua.RecordedBuild
---@return string
function Session:number_of(build)
  if not self.numbers[build.key] then
    table.insert(self.builds, build)
    self.numbers[build.key] = #self.builds
  end
  return tostring(self.numbers[build.key])
end

--- The layer maps the file, where a full disk would kill the app. So all of it is written first.
---@param path string
---@param size integer
---@return boolean?
---@return string? problem
local function reserve(path, size)
  local piece = math.max(MIB, size // 1024)
  local pieces, zeros = { ("\0"):rep(size % piece) }, ("\0"):rep(math.min(piece, size))
  for index = 1, size // piece do
    pieces[index + 1] = zeros
  end
  return files.replace(path, table.unpack(pieces))
end

---@param capture clua.CapturedLaunch
---@return string? reason to leave it out
function Session:objection_to(capture)
  local bytes = 0
  for _, memory in ipairs(capture.memories) do
    bytes = bytes + memory.size
  end
  if capture.uses_svm then
    return "it takes shared virtual memory, whose addresses would be others in a spec"
  elseif math.min(1, table.unpack(capture.range)) == 0 then
    return "a launch has no work items"
  elseif bytes > self.options.most_bytes then
    return ("a launch has %.4g MiB of arguments, and --max-size is %.4g"):format(
      bytes / MIB,
      self.options.most_bytes / MIB
    )
  end
end

function Session:on_hello()
  self.is_loaded = true
end

---@param message table
---@return string
function Session:on_build(message)
  return self:number_of(builds.compiled(message, self.options.own_files))
end

---@param message table
---@return string
function Session:on_link(message)
  local inputs = {}
  for index, number in ipairs(message.inputs) do
    inputs[index] = self.builds[number] or builds.BINARY
  end
  return self:number_of(builds.linked(inputs))
end

---@param capture table
---@return string
function Session:on_launch(capture)
  local name, wanted, key = capture.name, self.options.kernels, capture.build .. " " .. capture.name
  self.launched[name] = true
  self.counts[key] = self.counts[key] or { kept = 0, passed = 0 }
  capture.build, capture.count = self.builds[capture.build] or builds.BINARY, self.counts[key]
  if wanted and not wanted[name] or capture.count.kept >= self.options.launches then
    return ENOUGH
  elseif capture.build.problem then
    self:leave_out(name, capture.build.problem)
    return ENOUGH
  end
  local objection = self:objection_to(capture)
  if objection then
    capture.count.passed = capture.count.passed + 1
    if capture.count.passed == 1 then
      self:leave_out(name, objection)
    end
    return capture.count.passed < MOST_PASSED and MORE or ENOUGH
  end
  capture.path = files.join(self.spool, tostring(#self.captures + 1))
  local has_room, problem = reserve(capture.path, capture.file_size)
  if not has_room then
    self.failure = ("cannot record kernel '%s': %s; TMPDIR chooses that disk"):format(name, problem)
    return ENOUGH
  end
  table.insert(self.captures, capture)
  self.by_path[capture.path] = capture
  capture.count.kept = capture.count.kept + 1
  return (capture.count.kept < self.options.launches and MORE or ENOUGH) .. capture.path
end

---@param message table
function Session:on_refused(message)
  local capture = self.by_path[message.path]
  capture.is_dropped, capture.count.kept = true, capture.count.kept - 1
  os.remove(capture.path)
end

---@param message table
function Session:on_uncopied(message)
  local capture = self.by_path[message.path]
  capture.is_dropped = true
  self:leave_out(capture.name, "its memory cannot be copied: " .. core.status_name(message.status))
end

--- A process that dies while it asks leaves half a message.
---@param socket integer
function Session:answer(socket)
  local pieces = {}
  repeat
    local piece = core.receive(socket)
    pieces[#pieces + 1] = piece
  until not piece
  local message = literal.read(table.concat(pieces))
  if message then
    local is_answered, answer = pcall(self["on_" .. message.kind], self, message)
    if is_answered then
      core.send(socket, answer or "0")
    else
      self.failure = tostring(answer)
    end
  end
  core.hang_up(socket)
end

---@return string
local function find_layer()
  local command = assert(core.real_path "/proc/self/exe")
  local tried = {}
  for path in core.layer_paths:gmatch "[^:]+" do
    tried[#tried + 1] = files.join(files.folder_of(command), path)
    if core.stat(tried[#tried]) then
      return tried[#tried]
    end
  end
  error("clua's OpenCL layer is not installed; it is none of " .. table.concat(tried, ", "), 0)
end

--- Runs the app to its end.
---@return integer status
---@return integer? signal
function Session:run()
  local layers, command = os.getenv "OPENCL_LAYERS", self.options.command
  core.set_environment("OPENCL_LAYERS", ((layers or "") .. ":"):gsub("^:", "") .. find_layer())
  local app <close>, problem, failed = core.start_app(command, files.join(self.spool, "socket"))
  core.set_environment("OPENCL_LAYERS", layers)
  if not app then
    self.failure = ("cannot run %s: %s"):format(command[1], problem)
    return failed
  end
  while true do
    local socket, status, signal = app:wait()
    if not socket then
      return status, signal
    end
    self:answer(socket)
  end
end

return Session
