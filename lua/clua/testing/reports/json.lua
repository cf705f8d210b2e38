--- `-o json`: busted's document, one line for each run, in valid UTF-8 and with what the specs wrote.
local text = require "clua.testing.reports.text"

---@param value any
---@return any
local function cleaned(value)
  if type(value) == "string" then
    return text.valid(value)
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, each in pairs(value) do
    copy[key] = cleaned(each)
  end
  return copy
end

---@return table handler
return function()
  local busted, handler = require "busted", require "busted.outputHandlers.base"()
  local output = {}

  -- Output may still come after the end of a run, so each is written when the next thing starts.
  local function write_run()
    local document =
      { duration = handler.getDuration(), output = output[1] and table.concat(output) }
    for _, list in ipairs { "successes", "pendings", "failures", "errors" } do
      document[list] = handler[list]
    end
    io.stdout:write(require("dkjson").encode(cleaned(document)), "\n")
    output = {}
    return nil, true
  end

  busted.subscribe({ "output" }, function(written)
    output[#output + 1] = written
    return nil, true
  end)
  local reset = handler.baseSuiteReset
  function handler.baseSuiteReset()
    write_run()
    return reset()
  end
  busted.subscribe({ "exit" }, write_run)
  return handler
end
