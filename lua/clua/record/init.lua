--- Turns what a session has captured into a folder of specs.
local core = require "clua.core"
local data = require "clua.record.data"
local files = require "clua.files"
local jobs = require "clua.record.jobs"
local replay = require "clua.record.replay"
local sources = require "clua.record.sources"
local specs = require "clua.record.specs"
local text = require "clua.record.text"

local record = {}

--- What became of one kernel.
---@alias clua.Recorded { file: string, remarks: string[] }

---@param name string
---@return string
local function file_for(name)
  return text.file_name(name) .. "_spec.lua"
end

--- The captures whose spec may be written.
---@param session clua.Session
---@param folder string
---@return clua.CapturedLaunch[]
local function choose(session, folder)
  local chosen = {}
  for _, capture in ipairs(session.captures) do
    local file = file_for(capture.name)
    local path = files.join(folder, file)
    if core.stat(path) and specs.is_edited(files.read(path) or "") then
      session:leave_out(capture.name, file .. " has been edited; remove it to record it again")
    elseif not capture.is_dropped then
      chosen[#chosen + 1] = capture
    end
  end
  return chosen
end

--- Each kernel's launches by build, in the order of their first launch.
---@param session clua.Session
---@param captures clua.CapturedLaunch[]
---@param drafts clua.Draft[]
---@param descriptions table<clua.RecordedBuild, clua.Phrase[]>
---@return { name: string, device: string, [integer]: clua.Series }[]
local function gather(session, captures, drafts, descriptions)
  local kernels, by_name, by_count = {}, {}, {}
  for index, capture in ipairs(captures) do
    local draft, name = drafts[index], capture.name
    if not draft.script then
      session:leave_out(name, draft.problem or ("building it " .. draft.mishap))
    else
      if not by_name[name] then
        by_name[name] = { name = name, device = capture.device }
        table.insert(kernels, by_name[name])
      end
      if not by_count[capture.count] then
        by_count[capture.count] = { description = descriptions[capture.build], drafts = {} }
        table.insert(by_name[name], by_count[capture.count])
      end
      table.insert(by_count[capture.count].drafts, draft)
    end
  end
  return kernels
end

---@param all clua.Series[]
---@return string[] each once
local function remarks_on(all)
  local remarks, seen = {}, {}
  local function add(remark)
    if remark and not seen[remark] then
      remarks[#remarks + 1], seen[remark] = remark, true
    end
  end
  for _, series in ipairs(all) do
    for _, draft in ipairs(series.drafts) do
      for _, remark in ipairs(specs.remarks(draft)) do
        add(remark)
      end
      for _, check in ipairs(draft.checks) do
        add(check.remark)
      end
    end
  end
  return remarks
end

--- Recordings into one folder take turns, as each removes the data that no spec names.
---@param folder string
---@return table to close
function record.take_turn(folder)
  local path = files.join(folder, ".recording")
  local lock, problem = core.lock_file(path, "write")
  if not lock then
    error("cannot write " .. problem, 0)
  end
  return setmetatable({}, {
    __close = function()
      os.remove(path)
      lock:close()
    end,
  })
end

---@param session clua.Session
---@param folder string a real path
---@param accepts_findings boolean
---@return clua.Recorded[]
function record.write(session, folder, accepts_findings)
  local _ <close> = record.take_turn(folder)
  local sweeper <close> = data.sweeper(folder)
  local captures, descriptions = choose(session, folder), {}
  for _, capture in ipairs(captures) do
    descriptions[capture.build] = descriptions[capture.build]
      or sources.save(capture.build, folder, session.options.own_files)
  end
  local drafts = jobs.run(#captures, function(index, report)
    return replay.run(captures[index], descriptions[captures[index].build], folder, report)
  end)
  local recorded, app = {}, files.name_of(session.options.command[1])
  for index, kernel in ipairs(gather(session, captures, drafts, descriptions)) do
    local file, origin = file_for(kernel.name), ("%s on %s"):format(app, kernel.device)
    local path = files.join(folder, file)
    sweeper.replaces(files.read(path) or "")
    files.write(path, specs.write(kernel.name, kernel, origin, accepts_findings))
    recorded[index] = { file = file, remarks = remarks_on(kernel) }
  end
  return recorded
end

return record
