--- Watches the busted that runs specs, and turns all that happens there into messages of plain
--- values. A transcript reads them, in the supervisor or in the same process.
local hooks = require "clua.testing.runner.hooks"
local identity = require "clua.testing.runner.identity"
local traces = require "clua.testing.runner.traces"

local observer = {}

local TRACE_FIELDS = { "short_src", "source", "what", "currentline", "linedefined", "traceback" }
local REPORTED = { test = 1, failure = 1, error = 1, pending = 1 }

---@param source any
---@return table?
local function plain_trace(source)
  if type(source) ~= "table" then
    return nil
  end
  local picked = {}
  for _, field in ipairs(TRACE_FIELDS) do
    picked[field] = source[field]
  end
  return picked
end

--- Each element is described once, and then goes by a number.
---@param busted table
---@param send fun(message: table)
---@return fun(element: table): integer? nil for the root
local function numbering(busted, send)
  local ids, count = setmetatable({}, { __mode = "k" }), 0
  local function id_of(element)
    local parent = busted.context.parent(element)
    if not ids[element] and parent then
      local parent_id = id_of(parent)
      count = count + 1
      ids[element] = count
      send {
        kind = "element",
        id = count,
        parent = parent_id,
        key = element.clua_key,
        descriptor = element.descriptor,
        name = element.name and tostring(element.name),
        trace = plain_trace(element.trace),
      }
    end
    return ids[element]
  end
  return id_of
end

---@param busted table busted's core
---@param send fun(message: table)
---@param current_job? fun(): clua.Job
function observer.install(busted, send, current_job)
  local id_of = numbering(busted, send)
  local publish, attach = busted.publish, busted.context.attach
  local declare_rest = require "clua.testing.runner.bodiless"(busted)
  traces.install(busted)

  function busted.publish(path, ...)
    local element, _, detail, trace = ...
    if REPORTED[path[1]] and type(element) == "table" then
      local parent = busted.context.parent(element)
      send {
        kind = "event",
        path = path,
        id = id_of(element),
        parent_seed = parent and parent.randomseed,
        detail = detail ~= nil and tostring(detail) or nil,
        trace = plain_trace(trace),
      }
    end
    return publish(path, ...)
  end

  busted.api.publish = busted.publish

  function busted.context.attach(element)
    identity.assign(element, busted.context.get())
    attach(element)
    if element.clua_key and element.descriptor ~= "file" then
      id_of(element)
    end
  end

  hooks.install(busted, function(moment, element)
    if moment == "enter" and element.descriptor == "file" then
      element.clua_key, element.clua_unordered = "", busted.context.parent(element).clua_unordered
    end
    element.clua_declaring = moment == "enter" and element.descriptor ~= "it"
    if moment == "declared" then
      declare_rest(element)
      if current_job then
        identity.select(element, busted.context.children(element), current_job())
      end
    end
    send { kind = moment, id = id_of(element) }
  end)
end

return observer
