--- `clua --profile`: a table of where the time went, and a trace in Chrome's JSON format.
local core = require "clua.core"
local files = require "clua.files"
local units = require "clua.measure.units"

local profile = {}

local MOST_ROWS = 40

---@param commands clua.Command[]
---@return { kind: string, name: string, location: string, calls: integer, seconds: number, bytes: integer }[]
local function rows_of(commands)
  local rows, by_key = {}, {}
  for _, command in ipairs(commands) do
    local key = table.concat({ command.kind, command.name, command.location }, "\0")
    local row = by_key[key]
    if not row then
      row = {
        kind = command.kind,
        name = command.name,
        location = command.location,
        calls = 0,
        seconds = 0,
        bytes = 0,
      }
      by_key[key], rows[#rows + 1] = row, row
    end
    row.calls, row.seconds, row.bytes =
      row.calls + 1, row.seconds + command.seconds, row.bytes + command.bytes
  end
  table.sort(rows, function(a, b)
    return a.seconds > b.seconds
  end)
  return rows
end

---@param commands clua.Command[]
---@return string
function profile.table(commands)
  local LINE = "%9s %8s %9s %9s  %-8s  %-24s  %s"
  local lines, rows =
    { LINE:format("total", "calls", "each", "bytes", "kind", "name", "line") }, rows_of(commands)
  for index = 1, math.min(#rows, MOST_ROWS) do
    local row = rows[index]
    local bytes = row.bytes > 0 and units.bytes(row.bytes) or ""
    lines[#lines + 1] = LINE:format(
      units.seconds(row.seconds),
      row.calls,
      units.seconds(row.seconds / row.calls),
      bytes,
      row.kind,
      row.name,
      row.location
    )
  end
  if #rows > MOST_ROWS then
    lines[#lines + 1] = ("and %d shorter rows"):format(#rows - MOST_ROWS)
  end
  return table.concat(lines, "\n") .. "\n"
end

--- JSON must be UTF-8, and a file's name need not be.
---@param text string
---@return string
local function printable(text)
  return utf8.len(text) and text or (text:gsub("[\128-\255]", "?"))
end

--- One track for the builds, and one for each queue.
---@param commands clua.Command[]
---@param origin number
---@return string
function profile.trace(commands, origin)
  local events, tracks, count = {}, {}, 0
  for _, command in ipairs(commands) do
    if not tracks[command.queue] then
      count = count + 1
      tracks[command.queue] = count
      local name = command.kind == "build" and "builds" or "queue"
      events[#events + 1] =
        { ph = "M", name = "thread_name", pid = 1, tid = count, args = { name = name } }
    end
    events[#events + 1] = {
      ph = "X",
      name = printable(command.name),
      cat = command.kind,
      pid = 1,
      tid = tracks[command.queue],
      ts = (command.start - origin) * 1e6,
      dur = command.seconds * 1e6,
      args = { line = printable(command.location), bytes = command.bytes },
    }
  end
  return require("dkjson").encode { traceEvents = events } --[[@as string]]
end

--- Records until the returned value is closed, or the script calls os.exit, and then reports. A
--- trace that cannot be written fails the process.
---@param path string? of the trace
---@return table
function profile.start(path)
  path = path or "clua-trace.json"
  local recording, origin, exit = core.profile(), core.clock(), os.exit
  local function report()
    rawset(os, "exit", exit)
    local commands, dropped = recording:take()
    recording:close()
    io.stdout:flush()
    io.stderr:write("\n", profile.table(commands))
    io.stderr:write(dropped > 0 and ("%d later commands were not recorded\n"):format(dropped) or "")
    local _, problem = files.replace(path, profile.trace(commands, origin))
    if problem then
      return "cannot write the trace: " .. problem
    end
    io.stderr:write("trace for Perfetto: ", path, "\n")
  end
  rawset(os, "exit", function(status, ...)
    local problem = report()
    if problem then
      io.stderr:write("clua: ", problem, "\n")
    end
    local is_success = status == nil or status == true or status == 0
    exit(problem and is_success and 1 or status, ...)
  end)
  return setmetatable({}, {
    __close = function()
      local problem = report()
      if problem then
        error(problem, 0)
      end
    end,
  })
end

return profile
