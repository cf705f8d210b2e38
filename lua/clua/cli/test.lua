--- `clua test`: its own options. The rest go to busted.
local cli = require "clua.cli"
local core = require "clua.core"
local tally = require "clua.sanitizer.tally"

local test = {}

local USAGE = [[
Usage: clua test [OPTION]... [FILE or FOLDER]...

Runs busted specs in checked mode, in worker processes that survive a crashing kernel.

  -j, --jobs N           run N workers at once
  --watch                keep running the spec files whose Lua, kernels or headers change
  --timeout SECONDS      fail a spec that takes longer (default 300; 0: never)
  --sanitize             make a launch that cannot be sanitized an error
  --no-sanitize          check launches with guard zones only
  --device SELECTOR      run on this device
  --devices all|A,B      run on each of these devices
  --remote HOST:PORT,... use the devices of these PoCL servers
  --update-snapshots     write the snapshots that are missing or differ
  --kernel-coverage[=FILE]
                         print what the kernels reached, and write it for lcov (kernels.info)
  --min-kernel-coverage PERCENT
                         the same, and fail if they reached fewer of their lines
  --no-check             leave checked mode off
  --in-process           use no workers, as for a debugger

busted's options follow.

]]

local DEFAULT_TIMEOUT, MOST_JOBS = 300, 256
local COVERAGE_FILE = "kernels.info"

---@param name string
---@param value any
---@return clua.Option
local function flag(name, value)
  return {
    apply = function(settings)
      settings[name] = value
    end,
  }
end

---@type table<string, clua.Option>
local OPTIONS = {
  ["--sanitize"] = cli.OPTIONS["--sanitize"],
  ["--no-sanitize"] = cli.OPTIONS["--no-sanitize"],
  ["--check"] = flag("checked", true),
  ["--no-check"] = flag("checked", false),
  ["--in-process"] = flag("in_process", true),
  ["--watch"] = flag("watch", true),
  ["--device"] = cli.OPTIONS["--device"],
  ["--remote"] = cli.OPTIONS["--remote"],
  ["--update-snapshots"] = {
    apply = function(settings)
      settings.updates_snapshots = true
      core.set_environment("CLUA_UPDATE_SNAPSHOTS", "1")
    end,
  },
  ["--kernel-coverage"] = {
    takes_value = "attached",
    apply = function(settings, path)
      settings.coverage_file = path or COVERAGE_FILE
      return path == "" and "needs a file's name after the =" or nil
    end,
  },
  ["--min-kernel-coverage"] = {
    takes_value = true,
    apply = function(settings, text)
      settings.least_coverage = tonumber((text:gsub("%%$", ""))) or -1
      settings.coverage_file = settings.coverage_file or COVERAGE_FILE
      if settings.least_coverage < 0 or settings.least_coverage > 100 then
        return ("needs a percentage from 0 to 100, got '%s'"):format(text)
      end
    end,
  },
  ["--devices"] = {
    takes_value = true,
    apply = function(settings, list)
      settings.devices = list
      return not list:find "[^,]" and 'needs "all" or a list of selectors' or nil
    end,
  },
  ["--jobs"] = {
    takes_value = true,
    apply = function(settings, text)
      settings.jobs = text:find "^%d+$" and tonumber(text) or 0
      if settings.jobs < 1 or settings.jobs > MOST_JOBS then
        return ("needs a whole number from 1 to %d, got '%s'"):format(MOST_JOBS, text)
      end
    end,
  },
  ["--timeout"] = {
    takes_value = true,
    apply = function(settings, text)
      local seconds = tonumber(text) or -1
      settings.timeout = seconds == 0 and math.huge or seconds
      return seconds < 0 and ("needs a number of seconds, got '%s'"):format(text) or nil
    end,
  },
}
OPTIONS["-j"] = OPTIONS["--jobs"]

---@param settings table
---@return string? problem
local function find_conflict(settings)
  if settings.in_process and (settings.jobs > 1 or settings.devices or settings.timeout) then
    return "--in-process cannot go with -j, --devices or --timeout, which need workers"
  elseif settings.watch and settings.in_process then
    return "--watch cannot go with --in-process: it needs a worker that it can replace"
  elseif settings.watch and settings.updates_snapshots then
    return "--watch cannot go with --update-snapshots: the result of every edit would pass"
  elseif tally.choice == "required" and not settings.checked then
    return "--sanitize cannot go with --no-check: the sanitizer is part of checked mode"
  elseif settings.coverage_file and (tally.choice == "off" or not settings.checked) then
    return "coverage cannot go with --no-sanitize or --no-check: the sanitizer counts it"
  end
end

---@param arguments string[]
---@return table? settings
---@return string[]|string for_busted or the problem
local function parse(arguments)
  local settings, for_busted, position = { jobs = 1, checked = true }, { [0] = "clua test" }, 1
  for_busted[1] = "--ignore-lua" -- a .busted that names an interpreter is meant for plain busted
  while arguments[position] do
    local word = arguments[position]:gsub("^%-j(%d)", "--jobs=%1")
    arguments[position] = word
    if OPTIONS[word:match "^[^=]*"] then
      local problem
      position, problem = cli.apply_option(OPTIONS, arguments, position, settings)
      if problem then
        return nil, problem
      end
    else
      settings.wants_help = settings.wants_help or word == "--help" or word == "-h"
      for_busted[#for_busted + 1], position = word, position + 1
    end
  end
  local conflict = find_conflict(settings)
  return not conflict and settings or nil, conflict or for_busted
end

---@param message string
---@return integer status
local function lacks(message)
  io.stderr:write("clua: ", message, "\n")
  return 1
end

---@param arguments string[]
---@return integer status
function test.main(arguments)
  local settings, for_busted = parse(arguments)
  if not settings then
    return cli.usage_error("%s", for_busted)
  elseif not package.searchpath("busted.runner", package.path) then
    return lacks "clua test needs busted for Lua 5.4 (apt install lua-busted)"
  elseif settings.wants_help then
    local parser = require "busted.modules.cli" { output = "plainTerminal" }
    parser:set_name "clua test"
    -- Before 2.3, busted returns its help as an error, with advice after it.
    local parsed, problem = parser:parse { "--help" }
    local help = parsed and parsed.helpText or problem:gsub("; re%-run with .*", "")
    io.write(USAGE, help:match "OPTIONS:%s-\n(.*%S)" or help, "\n")
    return 0
  end
  settings.timeout = settings.timeout or DEFAULT_TIMEOUT
  require("clua.testing.runner").run(settings, for_busted --[[@as string[] ]])
  return 0
end

return test
