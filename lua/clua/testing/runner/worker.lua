--- A worker of `clua test`: it runs the jobs that it is sent, and reports busted's events.
local hooks = require "clua.testing.runner.hooks"

local worker = {}

--- A file, or a share of its specs, on one device.
---@class clua.Job
---@field file integer an index into the suite's files
---@field share integer from 0
---@field shares integer
---@field done table<string, true> the keys of the blocks that an earlier worker ran, or died in

local TRACE_FIELDS = { "short_src", "source", "what", "currentline", "linedefined", "traceback" }
local TIME_FIELDS = { "starttime", "starttick", "endtime", "endtick", "duration", "randomseed" }

---@param source table?
---@param fields string[]
---@return table?
local function pick(source, fields)
  local picked = source and {}
  for _, field in ipairs(source and fields or {}) do
    picked[field] = source and source[field]
  end
  return picked
end

---@param busted table
---@param channel clua.Channel
local function report_events(busted, channel)
  local ids, count = setmetatable({}, { __mode = "k" }), 0

  local function id_of(element)
    local parent = busted.context.parent(element)
    if not ids[element] and parent then
      local parent_id = id_of(parent)
      count = count + 1
      ids[element] = count
      channel:send {
        kind = "element",
        id = count,
        parent = parent_id,
        key = element.clua_key,
        descriptor = element.descriptor,
        name = element.name and tostring(element.name),
        trace = pick(element.trace, TRACE_FIELDS),
      }
    end
    return ids[element]
  end

  local function forward(path, element, detail, trace)
    local parent = busted.context.parent(element)
    channel:send {
      kind = "event",
      path = path,
      id = id_of(element),
      times = pick(element, TIME_FIELDS),
      parent_seed = parent and parent.randomseed,
      detail = detail ~= nil and tostring(detail) or nil,
      trace = pick(type(trace) == "table" and trace or nil, TRACE_FIELDS),
    }
  end

  local publish = busted.publish
  local REPORTED = { file = 1, describe = 1, test = 1, failure = 1, error = 1, pending = 1 }
  function busted.publish(path, element, parent, ...)
    if REPORTED[path[1]] and type(element) == "table" then
      forward(path, element, ...)
    end
    if parent == nil and select("#", ...) == 0 then
      return publish(path, element)
    end
    return publish(path, element, parent, ...)
  end

  hooks.install(busted, function(moment, element)
    channel:send { kind = moment, id = id_of(element) }
  end)
end

--- Keys each block by its place in the file, which is the same in every process, and leaves out
--- those that are not this job's.
---@param busted table
---@param current fun(): clua.Job?
local function select_blocks(busted, current)
  local attach, counts, sums = busted.context.attach, {}, {}
  function busted.context.attach(element)
    local parent, job = busted.context.get(), current()
    local is_spec = element.descriptor == "it" or element.descriptor == "pending"
    if element.descriptor == "file" then
      element.clua_key = ""
    elseif job and parent.clua_key and (is_spec or element.descriptor == "describe") then
      counts[parent] = (counts[parent] or 0) + 1
      sums[element] = (sums[parent] or 0) + counts[parent]
      element.clua_key = parent.clua_key .. "/" .. counts[parent]
      if job.done[element.clua_key] or is_spec and sums[element] % job.shares ~= job.share then
        return
      end
    end
    attach(element)
  end
end

---@param suite clua.Suite
---@param channel clua.Channel
function worker.main(suite, channel)
  local busted, job = suite.busted, nil
  local root = busted.context.get()
  local children, block = busted.context.children(root), require "busted.block"(busted)
  local files = table.move(children, 1, #children, 1, {})
  local function forget_files()
    table.move({}, 1, #children, 1, children)
  end

  forget_files()
  report_events(busted, channel)
  select_blocks(busted, function()
    return job
  end)
  suite.run_preludes()
  busted.safe_publish("suite", { "suite", "start" }, root, 1, 1)
  local is_set_up = block.setup(root)
  job = channel:receive()
  while job do
    if is_set_up then
      busted.executors.file(files[job.file].name, files[job.file].run)
      suite.execute_children(root)
      forget_files()
    end
    channel:send { kind = "finished" }
    job = channel:receive()
    job = job and job.file and job
  end
  block.lazyTeardown(root)
  block.teardown(root)
  busted.safe_publish("suite", { "suite", "end" }, root, 1, 1)
  busted.publish { "exit" }
  channel:send { kind = "retired" }
end

return worker
