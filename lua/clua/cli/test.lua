--- `clua test`: busted, in this process, with clua's assertions loaded.
local cli = require "clua.cli"

local test = {}

---@param arguments string[]
---@return integer status
function test.main(arguments)
  local for_busted, position = { [0] = "clua test" }, 1
  while arguments[position] do
    if arguments[position]:match "^[^=]*" == "--device" then
      local selector
      selector, position = cli.option_value(arguments, position)
      if not selector then
        return cli.usage_error "--device needs a value"
      end
      cli.prefer_device(selector)
    else
      for_busted[#for_busted + 1], position = arguments[position], position + 1
    end
  end
  if not package.searchpath("busted.runner", package.path) then
    io.stderr:write "clua: clua test needs busted for Lua 5.4 (apt install lua-busted)\n"
    return 1
  end
  _G.arg, _G.cl = for_busted, require "clua"
  require "clua.busted"
  require "busted.runner" { standalone = false } -- exits by itself if a spec fails
  return 0
end

return test
