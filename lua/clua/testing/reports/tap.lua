--- `-o TAP`: one test line for each result, comments for all else, and one plan at the end.
local results = require "clua.testing.reports.results"
local text = require "clua.testing.reports.text"

--- A bare # would start a directive such as TODO, which turns a failure into a pass.
---@param words string
---@return string
local function one_line(words)
  return (text.printable(words:gsub("[\\#]", "\\%0")):gsub("[\r\n]+", " "))
end

---@param words string?
local function comment(words)
  if words and words ~= "" then
    local lines = text.printable(words):gsub("\r\n?", "\n"):gsub("\n$", "")
    io.stdout:write("# ", lines:gsub("\n", "\n# "), "\n")
  end
end

---@param options table
---@return table handler
return function(options)
  local busted, count = require "busted", 0
  busted.subscribe({ "output" }, function(output)
    comment(output)
    return nil, true
  end)
  busted.subscribe({ "exit" }, function()
    io.stdout:write("1..", count, "\n")
    return nil, true
  end)
  return results(options, function(result)
    local has_failed = result.status == "failure" or result.status == "error"
    count = count + 1
    io.stdout:write(has_failed and "not ok " or "ok ", count, " - ", one_line(result.name))
    if result.status == "pending" then
      io.stdout:write(" # SKIP ", one_line(result.message or "pending"))
    end
    io.stdout:write "\n"
    if has_failed or options.verbose then
      comment(("%s @ %d"):format(result.file, result.line))
    end
    if has_failed then
      comment(result.seed and "Random seed: " .. result.seed)
      comment("Failure message: " .. tostring(result.message))
      comment(options.verbose and result.traceback and result.traceback:match "^\n*(.*)" or nil)
    end
    comment(result.output)
    io.stdout:flush()
  end)
end
