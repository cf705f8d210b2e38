--- The file of one recorded kernel. It carries a checksum, by which an edit is known.
local core = require "clua.core"
local launch = require "clua.record.launch"
local replay = require "clua.record.replay"
local text = require "clua.record.text"
local tokens = require "clua.program.tokens"

local specs = {}

--- The launches of one kernel in one build.
---@alias clua.Series { description: clua.Phrase[], drafts: clua.Draft[] }

local SEAL = "-- `clua record` replaces this file only while it is unedited (checksum %s).\n"

---@param body string
---@return string
local function sealed(body)
  return SEAL:format(core.hash(body):sub(1, 12)) .. body
end

--- Other line ends, as from a checkout on Windows, are no edit.
---@param source string
---@return boolean
function specs.is_edited(source)
  source = tokens.clean(source)
  return source ~= sealed(source:match "^[^\n]*\n(.*)" or "")
end

--- What is to be said of a launch before it, in the spec and to the user.
---@param draft clua.Draft
---@return string[]
function specs.remarks(draft)
  local remarks = {}
  if not draft.script.has_results then
    table.insert(remarks, "The app ended before this launch did, so there is nothing to compare.")
  end
  if draft.findings then
    table.insert(remarks, "The sanitizer finds:\n" .. draft.findings)
  end
  if draft.problem then
    table.insert(remarks, "Its replay failed: " .. draft.problem)
  elseif draft.mishap and not draft.is_replayed then
    table.insert(remarks, ("Its replay %s."):format(draft.mishap))
  end
  return remarks
end

---@param check clua.SpecCheck
---@return clua.Phrase
local function assertion(check)
  local limits = {}
  for _, name in ipairs { "rtol", "atol" } do
    if check.tolerance[name] then
      local limit = ("%.0e"):format(check.tolerance[name]):gsub("e%+00", ""):gsub("([+-])0", "%1")
      table.insert(limits, text.field(name, limit))
    end
  end
  return text.call(
    "assert.all_close",
    { check.expected, check.actual, limits[1] and text.list(limits) }
  )
end

---@param lines string[]
---@param draft clua.Draft
---@param title string
---@param depth integer
local function add_launch(lines, draft, title, depth)
  lines[#lines + 1] = ""
  for _, remark in ipairs(specs.remarks(draft)) do
    text.add_comment(lines, remark, depth)
  end
  text.add(lines, ("it(%s, function()"):format(text.string(title)), depth)
  launch.add(lines, draft.script, depth + 1)
  for _, check in ipairs(draft.checks) do
    text.add_comment(lines, check.remark or "", depth + 1)
    if check.actual then
      text.add(lines, assertion(check), depth + 1)
    end
  end
  text.add(lines, "end)", depth)
end

---@param drafts clua.Draft[]
---@return clua.Allowance[]
local function allowances_of(drafts)
  local list, known = {}, {}
  for _, draft in ipairs(drafts) do
    for _, each in ipairs(draft.allow) do
      if not known[each.kind .. each.at] then
        list[#list + 1], known[each.kind .. each.at] = each, true
      end
    end
  end
  return list
end

---@param lines string[]
---@param series clua.Series
---@param accepts_findings boolean
local function add_series(lines, series, accepts_findings)
  local allow = allowances_of(series.drafts)
  if allow[1] and not accepts_findings then
    local option = text.flat(replay.program({}, allow)):match "{ (.*) }"
    text.add_comment(
      lines,
      "The findings below fail this spec. To accept them, add:\n  " .. option,
      1
    )
  end
  local program = replay.program(series.description, accepts_findings and allow or {})
  text.add(lines, text.around("local program = ", program), 1)
  for index, draft in ipairs(series.drafts) do
    local title = "runs as it was recorded"
    for _, check in ipairs(draft.checks) do
      title = check.actual and "writes what was recorded" or title
    end
    add_launch(lines, draft, #series.drafts > 1 and title .. " in launch " .. index or title, 1)
  end
end

---@param name string
---@param all clua.Series[]
---@param origin string the app and its device
---@param accepts_findings boolean
---@return string
function specs.write(name, all, origin, accepts_findings)
  local lines = {}
  text.add_comment(lines, ("Recorded from %s."):format(origin), 0)
  lines[#lines + 1] = text.PRELUDE
  for index, series in ipairs(all) do
    local title = #all > 1 and ("%s, build %d"):format(name, index) or name
    lines[#lines + 1] = ("describe(%s, function()"):format(text.string(title))
    add_series(lines, series, accepts_findings)
    lines[#lines + 1] = "end)\n"
  end
  return sealed(table.concat(lines, "\n"))
end

return specs
