--- The place that a report gives for a spec or an error: the user's line, or failing that the line
--- that declared the block. busted alone would name clua's frames, or a caller's caller.
local traces = {}

---@param frame debuginfo
---@return boolean
local function is_users(frame)
  local source = frame.source
  return frame.currentline > 0
    and not (source:find "^=%[clua%]" or source:find "/luassert/" or source:find "/busted/%a+%.lua$")
    and not source:find "/mediator%.lua$"
end

--- Like find_user_location in C, it gives up at a frame that follows a tail call.
---@param level integer to start from, as the caller counts
---@return integer? level likewise
local function user_level(level)
  local follows_gap = false
  for each = level, math.maxinteger do
    local frame = debug.getinfo(each + 1, "Sltf")
    if not frame then
      return nil
    elseif is_users(frame) then
      return not follows_gap and each or nil
    end
    follows_gap = frame.istailcall or follows_gap and (frame.func == pcall or frame.func == xpcall)
  end
end

---@param element table
---@return table
function traces.declared(element)
  local trace = element.trace or {}
  return {
    short_src = trace.short_src or tostring(element.name or "clua test"),
    currentline = trace.currentline or 0,
    traceback = "",
  }
end

---@param busted table busted's core
function traces.install(busted)
  local get_trace = busted.getTrace
  function busted.getTrace(element, level, message)
    level = user_level(level or 3)
    local trace = level and get_trace(element, level + 1, message)
    return trace or traces.declared(element)
  end
end

return traces
