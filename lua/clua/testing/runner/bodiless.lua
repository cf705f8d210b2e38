--- busted takes `it("name")` for the first half of `it "name" (body)`, and forgets the spec if the
--- second half never comes. Here it is pending instead, and a body that is nil is an error.
local check = require "clua.check"
local core = require "clua.core"

local DECLARERS = { "describe", "context", "insulate", "expose", "it", "spec", "test" }

---@param busted table busted's core
---@return fun(element: table) declare_rest to call at the end of a block's body
return function(busted)
  local waiting = setmetatable({}, { __mode = "k" })
  for _, word in ipairs(DECLARERS) do
    local declare = busted.executors[word]
    local function checked_declare(name, ...)
      if ... or type(name) == "function" then
        return declare(name, ...)
      elseif select("#", ...) > 0 then
        check.fail("%s %s needs a function, got %s", word, core.describe(name), core.describe(...))
      end
      local block, complete = busted.context.get(), declare(name)
      local half = { name = name, trace = busted.getTrace(block, 2, name) }
      waiting[block] = waiting[block] or {}
      table.insert(waiting[block], half)
      return function(body)
        half.is_complete = true
        complete(body)
      end
    end
    busted.export(word, core.trampoline(checked_declare))
  end
  busted.export("pending", core.trampoline(busted.executors.pending))

  return function(block)
    for _, half in ipairs(waiting[block] or {}) do
      if not half.is_complete then
        busted.publish({ "register", "pending" }, half.name, function() end, half.trace)
      end
    end
    waiting[block] = nil
  end
end
