--- The events of a run, as one result for each spec and one for each error outside a spec.

---@class clua.SpecResult
---@field name string with those of the blocks around it
---@field status "success"|"pending"|"failure"|"error"
---@field file string
---@field line integer
---@field seconds number
---@field message? string
---@field traceback? string
---@field seed? integer of the shuffle
---@field output? string

--- Returns an output handler for busted.
---@param options table busted's, for the handler
---@param on_result fun(result: clua.SpecResult)
---@return table
return function(options, on_result)
  local busted, handler = require "busted", require "busted.outputHandlers.base"()
  local details = {}

  local function deliver(element, parent, status, message, trace)
    local place = element.trace or {}
    on_result {
      name = handler.getFullName(element),
      status = status,
      file = place.short_src or element.name or "clua test",
      line = place.currentline or 0,
      seconds = element.endtick and element.duration or 0,
      message = message,
      traceback = trace and trace.traceback,
      seed = parent and parent.randomseed,
      output = element.output,
    }
  end

  for _, kind in ipairs { "pending", "failure", "error" } do
    busted.subscribe({ kind }, function(element, parent, message, trace)
      if element.descriptor == "it" or element.descriptor == "pending" then
        details[element] = { message, trace }
      else
        deliver(element, parent, "error", message, trace)
      end
      return nil, true
    end)
  end
  busted.subscribe({ "test", "end" }, function(element, parent, status)
    if not (status == "pending" and options.suppressPending) then
      deliver(element, parent, status, table.unpack(details[element] or {}, 1, 2))
    end
    details[element] = nil
    return nil, true
  end)
  return handler
end
