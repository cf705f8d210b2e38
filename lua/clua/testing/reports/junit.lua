--- `-o junit`: a testsuite for each run, and a testcase for each result. An error outside a spec is
--- a testcase too, because CI systems show nothing else.
local core = require "clua.core"
local files = require "clua.files"
local results = require "clua.testing.reports.results"
local text = require "clua.testing.reports.text"

local ENTITIES = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;", ['"'] = "&quot;" }
ENTITIES["\t"], ENTITIES["\n"], ENTITIES["\r"] = "&#9;", "&#10;", "&#13;"

local TAGS = { pending = "skipped", failure = "failure", error = "error" }
local LONGEST_SUMMARY = 1000

---@param words string
---@return string
local function content(words)
  return (text.printable(words):gsub("[<>&\r]", ENTITIES))
end

---@param tag string
---@param attributes any[] names and values in turn
---@param inner string?
---@return string
local function node(tag, attributes, inner)
  local pieces = { "<", tag }
  for index = 1, #attributes, 2 do
    local value = text.printable(tostring(attributes[index + 1])):gsub('[<>&"\t\n\r]', ENTITIES)
    pieces[#pieces + 1] = " " .. attributes[index] .. '="' .. value .. '"'
  end
  return table.concat(pieces) .. (inner and ">" .. inner .. "</" .. tag .. ">\n" or "/>\n")
end

--- With a point under every locale.
---@param seconds number
---@return string
local function time(seconds)
  local milliseconds = math.floor(seconds * 1000 + 0.5)
  return ("%d.%03d"):format(milliseconds // 1000, milliseconds % 1000)
end

---@param output string?
---@return string
local function system_out(output)
  return output and output ~= "" and node("system-out", {}, content(output)) or ""
end

---@param result clua.SpecResult
---@return string
local function testcase(result)
  local inner, message = "", result.message or "pending"
  if TAGS[result.status] then
    local details = message
    if result.status ~= "pending" then
      local seed = result.seed and ("Random seed: %d\n"):format(result.seed) or ""
      details = seed .. message .. (result.traceback or "")
    end
    local summary = message:sub(1, LONGEST_SUMMARY):match "[^\n]*"
    inner = node(TAGS[result.status], { "message", summary }, content(details))
  end
  inner = inner .. system_out(result.output)
  -- stylua: ignore
  return node("testcase", {
    "classname", result.file .. ":" .. result.line, "name", result.name,
    "file", result.file, "line", result.line, "time", time(result.seconds),
  }, inner ~= "" and "\n" .. inner or nil)
end

---@return table<string, number>
local function new_counts()
  return { success = 0, pending = 0, failure = 0, error = 0, seconds = 0 }
end

--- `skip` is busted's name for what the schema calls `skipped`.
---@param counts table<string, number>
---@param ... any more attributes
---@return any[]
local function totals(counts, ...)
  -- stylua: ignore
  return {
    "tests", counts.success + counts.pending + counts.failure + counts.error,
    "failures", counts.failure, "errors", counts.error,
    "skipped", counts.pending, "skip", counts.pending, "time", time(counts.seconds), ...
  }
end

---@param options table
---@return table handler
return function(options)
  local busted, runs, all = require "busted", {}, new_counts()
  -- busted splits the option at commas, and a spec may change the working directory.
  local name = table.concat(options.arguments or {}, ",")
  local path = name ~= "" and files.join(assert(core.real_path "."), name)

  busted.subscribe({ "suite", "start" }, function(_, number, count)
    local run = { counts = new_counts(), cases = {}, output = {} }
    run.name, run.timestamp = ("Run %d of %d"):format(number, count), os.date "!%Y-%m-%dT%H:%M:%S"
    runs[#runs + 1] = run
    return nil, true
  end)
  busted.subscribe({ "suite", "end" }, function(root)
    runs[#runs].counts.seconds, all.seconds = root.duration, all.seconds + root.duration
    return nil, true
  end)
  busted.subscribe({ "output" }, function(output)
    table.insert(runs[#runs].output, output)
    return nil, true
  end)
  busted.subscribe({ "exit" }, function()
    local suites = {}
    for index, run in ipairs(runs) do
      local inner = "\n" .. table.concat(run.cases) .. system_out(table.concat(run.output))
      suites[index] =
        node("testsuite", totals(run.counts, "name", run.name, "timestamp", run.timestamp), inner)
    end
    local document = '<?xml version="1.0" encoding="UTF-8"?>\n'
      .. node("testsuites", totals(all), "\n" .. table.concat(suites))
    if path then
      local written, problem = files.replace(path, document)
      if not written then
        error(problem, 0)
      end
    else
      io.stdout:write(document)
    end
    return nil, true
  end)
  return results(options, function(result)
    local run, status = runs[#runs], result.status
    run.counts[status], all[status] = run.counts[status] + 1, all[status] + 1
    table.insert(run.cases, testcase(result))
  end)
end
