--- Makes `return assert.equal(...)` fail at its own line. luassert's entry points are Lua functions,
--- and a tail call to one erases the frame that has the line.
local core = require "clua.core"

---@param luassert table
return function(luassert)
  local plain, chained = getmetatable(luassert), getmetatable(luassert.state())
  if debug.getinfo(chained.__call, "S").what == "C" then
    return
  end
  chained.__call = core.trampoline(chained.__call)

  -- The levels that luassert gives to `error` must step over the new frames.
  local util = require "luassert.util"
  local errorlevel = util.errorlevel
  function util.errorlevel(level)
    local found = errorlevel((level or 1) + 1)
    local frame = debug.getinfo(found, "f")
    return frame and frame.func == chained.__call and found or found - 1
  end

  local call = plain.__call
  plain.__call = core.trampoline(function(self, holds, message, level, ...)
    if not holds then
      level = self:level((self:get_level(level) or 1) + 1)
    end
    return call(self, holds, message, level, ...)
  end)
end
