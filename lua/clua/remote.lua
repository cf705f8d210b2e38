--- Devices of PoCL servers. The transport is PoCL-Remote's; this sets it up and covers its defects.
local check = require "clua.check"
local core = require "clua.core"
local traits = require "clua.traits"

local remote = {}

--- How long a server that accepts connections may take to introduce itself. It first spends
--- 3 seconds on each client that has just left.
local GREETING_SECONDS = 60

---@class clua.Server
---@field name string as the user wrote it
---@field host string
---@field port string
---@field device string its index on the server, from 0
---@field address? string

---@param list string "HOST:PORT[/DEVICE],..."
---@return clua.Server[]
local function parse(list)
  local servers = {}
  for name in (list .. ","):gmatch "%s*(.-)%s*," do
    local host, port, device = name:match "^([%w.-]+):(%d+)/?(%d*)$"
    local number = math.tointeger(tonumber(port or "0")) or 0
    if number < 1 or number > 65533 then
      check.fail("'%s' is no server: expected HOST:PORT, or HOST:PORT/DEVICE", name)
    end
    servers[#servers + 1] =
      { name = name, host = host, port = tostring(number), device = device ~= "" and device or "0" }
  end
  return servers
end

--- What `--remote` does. Child processes, such as the workers of `clua test`, inherit it.
---@param list string
function remote.request(list)
  parse(list)
  core.set_environment("CLUA_REMOTE", list)
end

--- One server that is down hides the devices of all, so each is tried first.
---@param servers clua.Server[]
local function configure_driver(servers)
  for index, server in ipairs(servers) do
    local address, reason = core.reach_server(server.host, server.port)
    server.address = address or check.fail("cannot reach the server %s: %s", server.name, reason)
    core.set_environment(
      ("POCL_REMOTE%d_PARAMETERS"):format(index - 1),
      ("%s:%s/%s"):format(address, server.port, server.device)
    )
  end
  core.set_environment("POCL_DEVICES", ("remote"):rep(#servers, " "))
  core.set_environment("POCL_DISCOVERY", "0")
  assert(core.hide_input(io.stdin))
end

--- The driver reads its settings once, so this happens once.
---@param list string
---@return clua.Server[]
local function connect(list)
  local parsed = parse(list)
  configure_driver(parsed)
  local _ <close> = core.deadline(GREETING_SECONDS, "no answer from the PoCL server at " .. list)
  core.devices()
  return parsed
end

---@type clua.Server[]?
local servers

--- The devices of the servers, in their order, and no others.
---@param list string
---@return clua.Device[]
function remote.devices(list)
  local is_first = not servers
  servers = servers or connect(list)
  local devices = {}
  for _, device in ipairs(core.devices()) do
    if traits.of(device).is_remote then
      devices[#devices + 1] = device
    end
  end

  if #devices ~= #servers then
    check.fail(
      "%s gave %d of %d devices. Each must be a pocld, and the OpenCL driver here a PoCL with its remote driver",
      list,
      #devices,
      #servers
    )
  end
  for _, server in ipairs(is_first and servers or {}) do
    for port = tonumber(server.port), server.port + 1 do -- one for commands, and one for data
      if not core.watch_server(server.address, ("%d"):format(port), server.name) then
        check.fail("the driver has no connection to the server %s", server.name)
      end
    end
  end

  return devices
end

return remote
