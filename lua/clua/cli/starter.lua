--- `clua init`: a first spec for each file of kernels.
local build = require "clua.cli.build"
local check = require "clua.check"
local cli = require "clua.cli"
local core = require "clua.core"
local files = require "clua.files"
local guesses = require "clua.record.guesses"
local jobs = require "clua.record.jobs"
local launch = require "clua.record.launch"
local text = require "clua.record.text"

local starter = {}

---@param arguments string[]
---@return table
local function parse(arguments)
  local parser = require "argparse"(
    "clua init",
    "Writes a spec for each file, which launches each of its kernels on small arguments."
  )
  parser:argument("paths", "Source files."):args("+"):argname "FILE"
  parser:option("-o --output", "Where the specs go.", "spec"):argname "FOLDER"
  build.add_options(parser)
  return parser:parse(arguments)
end

---@param options table
---@param path string
---@param folder string
---@return clua.Phrase
local function program_for(options, path, folder)
  local function from_here(target)
    local real, problem = core.real_path(target)
    return text.path(files.relative(folder, real or error("cannot read " .. problem, 0)))
  end
  local description = build.describe(options, { path })
  local fields = { text.field(description.dirs[1] and "dirs" or "files", from_here(path)) }
  local include, defines = {}, {}
  for index, each in ipairs(options.include) do
    include[index] = from_here(each)
  end
  for index, name in ipairs(check.sorted_keys(description.defines)) do
    local value = description.defines[name]
    defines[index] = text.field(name, value == true and "true" or text.string(tostring(value)))
  end
  for _, option in ipairs {
    { "include", include[1] and text.list(include) },
    { "defines", defines[1] and text.list(defines) },
    { "options", options.options and text.string(options.options) },
    { "precision", options.precision and text.string(options.precision) },
  } do
    if option[2] then
      table.insert(fields, text.field(option[1], option[2]))
    end
  end
  return text.around("cl.program ", text.list(fields))
end

--- Reports the first guess that runs clean, with what the first of all ran into.
---@param program clua.Program
---@param name string
---@param folder string
---@param report fun(outcome: table)
local function try_guesses(program, name, folder, report)
  local first
  for _, guess in ipairs(guesses.ALL) do
    local script, lines = guesses.script(program:kernel(name), guess), {}
    report { script = first and first.script or script, problem = first and first.problem }
    launch.add(lines, script, 0)
    local has_run, problem = pcall(jobs.evaluate, lines, folder, program)
    if has_run then
      return report {
        script = script,
        is_clean = true,
        problem = guess.side == 1 and first.problem or nil,
      }
    end
    first = first or { script = script, problem = check.reason_of(problem) }
  end
  report(first)
end

---@param lines string[]
---@param name string
---@param outcome table
---@param folder string
local function add_spec(lines, name, outcome, folder)
  local problem = outcome.problem and text.without_folder(outcome.problem, folder)
  lines[#lines + 1] = ""
  if problem then
    local start = outcome.is_clean and "One item runs clean. On several, "
      or "With these arguments, "
    text.add_comment(lines, start .. problem, 1)
  end
  text.add(lines, ("it(%s, function()"):format(text.string(name .. " runs clean")), 1)
  if not outcome.is_clean then
    text.add(lines, 'pending "choose arguments that suit the kernel, and remove this line"', 2)
  end
  if outcome.script then
    launch.add(lines, outcome.script, 2)
  end
  if outcome.script and outcome.script.output then
    text.add_comment(lines, "Put your expectation here:", 2)
    text.add(lines, ("-- assert.all_close({ ... }, %s)"):format(outcome.script.output), 2)
  end
  text.add(lines, "end)", 1)
end

--- The workers build, since this process must not start a driver before it forks.
---@param options table
---@param path string
---@param folder string
---@return string
local function spec_for(options, path, folder)
  local phrase, program = program_for(options, path, folder), nil
  local function built()
    program = program or jobs.evaluate({ "return " .. text.flat(phrase) }, folder)
    return program
  end
  local listed = jobs.run(1, function(_, report)
    local is_built, problem = pcall(built)
    report(is_built and built():kernels() or { problem = check.reason_of(problem) })
  end)[1]
  if not listed[1] then
    error(
      listed.problem or listed.mishap and "building it " .. listed.mishap or "it has no kernel",
      0
    )
  end
  local outcomes = jobs.run(#listed, function(index, report)
    require("clua.sanitizer.tally").start()
    local is_tried, problem = pcall(try_guesses, built(), listed[index], folder, report)
    if not is_tried then
      report { problem = check.reason_of(problem) }
    end
  end)
  local lines =
    { text.PRELUDE, ("describe(%s, function()"):format(text.string(files.name_of(path))) }
  text.add(lines, text.around("local program = ", phrase), 1)
  for index, name in ipairs(listed) do
    add_spec(lines, name, outcomes[index], folder)
  end
  return table.concat(lines, "\n") .. "\nend)\n"
end

---@param options table
---@param path string
local function write_spec(options, path)
  local stem = files.name_of((path:gsub("/+$", ""))):gsub("%.[^.]*$", "")
  local target = files.join(options.output, text.file_name(stem) .. "_spec.lua")
  if core.stat(target) then
    error(target .. " is there already", 0)
  end
  local folder <close> = files.provide_folder(options.output)
  files.write(target, spec_for(options, path, folder.path))
  print(target)
end

---@param arguments string[]
---@return integer status
function starter.main(arguments)
  local options, status = parse(arguments), 0
  if options.device then
    cli.prefer_device(options.device)
  end
  for _, path in ipairs(options.paths) do
    local is_written, problem = pcall(write_spec, options, path)
    if not is_written then
      io.stderr:write(("clua: %s: %s\n"):format(path, problem))
      status = 1
    end
    if problem == "interrupted" then
      return 130
    end
  end
  return status
end

return starter
