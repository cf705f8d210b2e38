--- The clua command. Its few options are read by hand: they stop at the script's name, and loading
--- a parser would be a tenth of a short script's time.
local core = require "clua.core"

local cli = {}

local USAGE = [[
Usage: clua [OPTION]... SCRIPT [ARGUMENT]...   run a Lua script ("-" reads standard input)
       clua [OPTION]... -e CODE                run a line of Lua, with `cl` loaded
       clua devices                            list the OpenCL devices
       clua [OPTION]... build FILE...          compile kernels and list their signatures
       clua [OPTION]... test [ARGUMENT]...     run busted with clua's assertions

Options:
  --device SELECTOR   an index from `clua devices`, "cpu", "gpu" or part of a name
  --version           print the version
  --help              print this text; `build` and `test` have their own
]]

local COMMANDS = { devices = "clua.cli.devices", build = "clua.cli.build", test = "clua.cli.test" }

---@param format string
---@param ... any
---@return integer status
function cli.usage_error(format, ...)
  io.stderr:write("clua: ", format:format(...), "\nTry 'clua --help'.\n")
  return 2
end

--- Splits `--name=value` or `--name value` at `position`.
---@param arguments string[]
---@param position integer
---@return string? value
---@return integer next position
function cli.option_value(arguments, position)
  local attached = arguments[position]:match "^%-%-[^=]+=(.*)"
  if attached then
    return attached, position + 1
  end
  return arguments[position + 1], position + 2
end

---@param selector string
function cli.prefer_device(selector)
  require("clua.context").preferred_device = selector
end

---@param arguments string[] with the command's own name at 0
---@return integer status
function cli.main(arguments)
  local position, chunks = 1, {}
  while (arguments[position] or ""):find "^%-." do
    local option = arguments[position]:match "^[^=]*"
    if option == "--help" or option == "-h" then
      io.write(USAGE)
      return 0
    elseif option == "--version" or option == "-v" then
      print("clua " .. core.version)
      return 0
    elseif option == "--" then
      position = position + 1
      break
    elseif option ~= "--device" and option ~= "-e" then
      return cli.usage_error("unknown option '%s'", arguments[position])
    end
    local value
    value, position = cli.option_value(arguments, position)
    if not value then
      return cli.usage_error("%s needs a value", option)
    elseif option == "-e" then
      chunks[#chunks + 1] = value
    else
      cli.prefer_device(value)
    end
  end

  local command = #chunks == 0 and COMMANDS[arguments[position]]
  if command then
    return require(command).main(
      table.move(arguments, position + 1, #arguments, 1, { [0] = arguments[0] })
    )
  end
  return require("clua.cli.script").main(arguments, position, chunks)
end

return cli
