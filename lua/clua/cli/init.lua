--- The clua command. Its few options are read by hand: they stop at the script's name, and loading
--- a parser would be a tenth of a short script's time.
local core = require "clua.core"

local cli = {}

local USAGE = [[
Usage: clua [OPTION]...                        start the interactive prompt
       clua [OPTION]... SCRIPT [ARGUMENT]...   run a Lua script ("-" reads standard input)
       clua [OPTION]... -e CODE                run a line of Lua, with `cl` loaded
       clua devices                            list the OpenCL devices
       clua [OPTION]... build FILE...          compile kernels and list their signatures
       clua [OPTION]... test [ARGUMENT]...     run specs, with checks for kernel faults
       clua record [OPTION]... -- COMMAND...   run an app, and write specs of its launches
       clua init FILE...                       write a first spec for each kernel

Options:
  --device SELECTOR   an index from `clua devices`, "cpu", "gpu" or part of a name
  --check             catch overruns, races and other faults of kernels at each launch
  --sanitize          the same, and a launch that cannot be sanitized is an error
  --no-sanitize       check launches with guard zones only
  --profile[=TRACE]   print where the time went, and write a trace for Perfetto
  --remote HOST:PORT,...
                      use the devices of these PoCL servers
  --version           print the version
  --help              print this text; each command but `devices` has its own
]]

local COMMANDS = {
  build = "clua.cli.build",
  devices = "clua.cli.devices",
  init = "clua.cli.starter",
  record = "clua.cli.record",
  test = "clua.cli.test",
}

---@param format string
---@param ... any
---@return integer status
function cli.usage_error(format, ...)
  io.stderr:write("clua: ", format:format(...), "\nTry 'clua --help'.\n")
  return 2
end

---@param selector string
function cli.prefer_device(selector)
  require("clua.context").preferred_device = selector
end

local function start_checking()
  require("clua.sanitizer.tally").start()
  core.owns_signals(true)
end

--- What the options have asked for so far.
---@class clua.CommandSettings
---@field chunks string[] given with -e
---@field after fun()[] to run once the command has; each may raise
---@field answer? string to print in place of running anything
---@field [string] any

---@class clua.Option
---@field takes_value? boolean|"attached" the latter if it is optional, and so must follow `=`
---@field apply fun(settings: clua.CommandSettings, value: string): string? returns the problem

---@type table<string, clua.Option>
cli.OPTIONS = {
  ["--help"] = {
    apply = function(settings)
      settings.answer = USAGE
    end,
  },
  ["--version"] = {
    apply = function(settings)
      settings.answer = "clua " .. core.version .. "\n"
    end,
  },
  ["-e"] = {
    takes_value = true,
    apply = function(settings, code)
      table.insert(settings.chunks, code)
    end,
  },
  ["--device"] = {
    takes_value = true,
    apply = function(_, selector)
      cli.prefer_device(selector)
    end,
  },
  ["--remote"] = {
    takes_value = true,
    apply = function(_, servers)
      require("clua.remote").request(servers)
    end,
  },
  ["--profile"] = {
    takes_value = "attached",
    apply = function(settings, path)
      local profile = require("clua.measure.profile").start(path)
      table.insert(settings.after, function()
        local _ <close> = profile
      end)
    end,
  },
  ["--check"] = { apply = start_checking },
  ["--sanitize"] = {
    apply = function()
      start_checking()
      return require("clua.sanitizer.tally").choose "required"
    end,
  },
  ["--no-sanitize"] = {
    apply = function()
      return require("clua.sanitizer.tally").choose "off"
    end,
  },
}
cli.OPTIONS["-h"], cli.OPTIONS["-v"] = cli.OPTIONS["--help"], cli.OPTIONS["--version"]

--- Reads `--name`, `--name=value` or `--name value`.
---@param options table<string, clua.Option>
---@param arguments string[]
---@param position integer
---@param settings table
---@return integer next position
---@return string? problem
function cli.apply_option(options, arguments, position, settings)
  local name, equals, attached = arguments[position]:match "^([^=]*)(=?)(.*)"
  local option, value = options[name], equals ~= "" and attached or nil
  if not option then
    return position, ("unknown option '%s'"):format(arguments[position])
  elseif option.takes_value == true and not value then
    position, value = position + 1, arguments[position + 1]
  end
  if option.takes_value ~= "attached" and (value ~= nil) ~= (option.takes_value == true) then
    return position, name .. (value and " takes no value" or " needs a value")
  end
  local problem = option.apply(settings, value --[[@as string]])
  return position + 1, problem and name .. " " .. problem
end

---@param arguments string[]
---@param position integer of the first word after the options
---@param chunks string[]
---@return integer status
local function run(arguments, position, chunks)
  local command = #chunks == 0 and COMMANDS[arguments[position]]
  if command then
    return require(command).main(
      table.move(arguments, position + 1, #arguments, 1, { [0] = arguments[0] })
    )
  end
  return require("clua.cli.script").main(arguments, position, chunks)
end

---@param arguments string[] with the command's own name at 0
---@return integer status
function cli.main(arguments)
  local position, settings = 1, { chunks = {}, after = {} }
  local problem
  while (arguments[position] or ""):find "^%-." and arguments[position] ~= "--" do
    position, problem = cli.apply_option(cli.OPTIONS, arguments, position, settings)
    if problem then
      return cli.usage_error("%s", problem)
    elseif settings.answer then
      io.write(settings.answer)
      return 0
    end
  end
  local status =
    run(arguments, position + (arguments[position] == "--" and 1 or 0), settings.chunks)
  for _, step in ipairs(settings.after) do
    problem = select(2, pcall(step))
    if problem then
      io.stderr:write("clua: ", problem, "\n")
      status = math.max(status, 1)
    end
  end
  return status
end

return cli
