--- Coverage as a table for people, and in lcov's format.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"

local report = {}

---@alias clua.CoveragePoint { line: integer, name: string, count: integer }

--- The points of one file, by their kind and in order.
---@alias clua.FileCoverage { path: string, L: clua.CoveragePoint[], F: clua.CoveragePoint[], B: clua.CoveragePoint[] }

---@param counts clua.Coverage
---@return clua.FileCoverage[] files
---@return string[] problems
local function by_file(counts)
  local by_path, list, problems = {}, {}, {}
  for _, key in ipairs(check.sorted_keys(counts)) do
    local kind, path, line, name = key:match "^([LFB])\0([^\0]*):(%d+)\0?(.*)$"
    if kind then
      by_path[path] = by_path[path] or { path = path, L = {}, F = {}, B = {} }
      table.insert(by_path[path][kind], { line = tonumber(line), name = name, count = counts[key] })
    else
      problems[#problems + 1] = "coverage cannot count " .. key:sub(3)
    end
  end
  for index, path in ipairs(check.sorted_keys(by_path)) do
    list[index] = by_path[path]
    for _, kind in ipairs { "L", "F", "B" } do
      table.sort(by_path[path][kind], function(a, b)
        return a.line < b.line or a.line == b.line and a.name < b.name
      end)
    end
  end
  return list, problems
end

---@param list clua.FileCoverage[]
---@param kind "L"|"F"|"B"
---@return integer reached
---@return integer all
local function totals(list, kind)
  local reached, all = 0, 0
  for _, file in ipairs(list) do
    for _, point in ipairs(file[kind]) do
      reached, all = reached + math.min(point.count, 1), all + 1
    end
  end
  return reached, all
end

--- Rounded down, so that 100.0% means all.
---@param reached integer
---@param all integer
---@return string
local function percent(reached, all)
  local tenths = all > 0 and 1000 * reached // all
  return tenths and ("%d.%d%%"):format(tenths // 10, tenths % 10) or "-"
end

--- Runs of lines with no reached one between them.
---@param lines clua.CoveragePoint[]
---@return string
local function never_reached(lines)
  local runs, first = {}, nil
  for index, point in ipairs(lines) do
    first = point.count == 0 and (first or point.line) or nil
    if first and not (lines[index + 1] and lines[index + 1].count == 0) then
      runs[#runs + 1] = first == point.line and tostring(first) or first .. "-" .. point.line
    end
  end
  return table.concat(runs, ", ")
end

---@param list clua.FileCoverage[]
---@return string
local function as_table(list)
  local here, rows =
    core.real_path "." .. "/",
    { { "Kernel coverage", "Lines", "Branches", "Functions", "Never reached" } }
  local function add_row(name, counted, missed)
    rows[#rows + 1] = { name, [5] = missed }
    for column, kind in ipairs { "L", "B", "F" } do
      local reached, all = totals(counted, kind)
      rows[#rows][column + 1] = ("%s %d/%d"):format(percent(reached, all), reached, all)
    end
  end
  for _, file in ipairs(list) do
    add_row(
      file.path:sub(1, #here) == here and file.path:sub(#here + 1) or file.path,
      { file },
      never_reached(file.L)
    )
  end
  add_row("total", list, "")
  for column = 1, 4 do
    local width = 0
    for _, row in ipairs(rows) do
      width = math.max(width, #row[column])
    end
    for _, row in ipairs(rows) do
      local padding = (" "):rep(width - #row[column])
      row[column] = column == 1 and row[column] .. padding or padding .. row[column]
    end
  end
  local lines = {}
  for index, row in ipairs(rows) do
    lines[index] = table.concat(row, "  "):gsub(" +$", "") .. "\n"
  end
  return table.concat(lines)
end

--- lcov knows a function by its name alone, so a second one of that name gets its line too.
---@param file clua.FileCoverage
---@param add fun(form: string, ...)
local function add_functions(file, add)
  local is_taken = {}
  for _, point in ipairs(file.F) do
    local name = is_taken[point.name] and point.name .. "@" .. point.line or point.name
    is_taken[name] = true
    add("FN:%d,%s\nFNDA:%d,%s", point.line, name, point.count, name)
  end
end

---@param list clua.FileCoverage[]
---@return string
local function as_lcov(list)
  local lines = {}
  local function add(form, ...)
    lines[#lines + 1] = form:format(...) .. "\n"
  end
  local function add_totals(file, kind, prefix)
    local reached, all = totals({ file }, kind)
    add("%sF:%d\n%sH:%d", prefix, all, prefix, reached)
  end
  for _, file in ipairs(list) do
    add("TN:\nSF:%s", (file.path:gsub("[\r\n]", " ")))
    add_functions(file, add)
    add_totals(file, "F", "FN")
    for _, point in ipairs(file.B) do
      add("BRDA:%d,%s,%d", point.line, point.name, point.count)
    end
    add_totals(file, "B", "BR")
    for _, point in ipairs(file.L) do
      add("DA:%d,%d", point.line, point.count)
    end
    add_totals(file, "L", "L")
    add "end_of_record"
  end
  return table.concat(lines)
end

--- Writes lcov's file.
---@param counts clua.Coverage
---@param path string
---@param least? number the percentage of all lines that must have been reached
---@return string table
---@return string[] problems that fail the run
function report.conclude(counts, path, least)
  local list, problems = by_file(counts)
  local is_written, problem = files.replace(path, as_lcov(list))
  problems[#problems + 1] = not is_written and "cannot write the coverage: " .. problem or nil
  local reached, all = totals(list, "L")
  if least and all == 0 then
    problems[#problems + 1] = "no spec built a program from a file, so there is no coverage"
  elseif least and 100 * reached < least * all then
    problems[#problems + 1] = ("the specs reach %s of the kernels' lines, and must reach %g%%"):format(
      percent(reached, all),
      least
    )
  end
  return as_table(list), problems
end

return report
