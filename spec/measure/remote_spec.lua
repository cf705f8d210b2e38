-- pocld has no authentication and listens on every address, so these specs only ever start it inside
-- a network namespace of their own.
local support = require "spec.support"

local POCL = os.getenv "CLUA_POCL_PREFIX"
local CAN_SERVE = POCL and support.execute({ "unshare", "-rn", "true" }).status == 0
local ONE, TWO = "127.0.0.1:21000", "127.0.0.1:21000,127.0.0.1:21010"

local START = [[
ip link set lo up || exit
for port in $PORTS; do
  env -u LD_PRELOAD POCL_DEVICES=cpu POCL_DISCOVERY=0 \
    chrt --batch 0 "$POCL/bin/pocld" -a 127.0.0.1 -p $port >/dev/null 2>&1 </dev/null &
  LAST=$! ALL="$ALL $!"
done
trap 'kill -KILL $ALL 2>/dev/null' EXIT
export LAST
for port in $PORTS; do
  until [ "$(ss -Hltn "sport = $port or sport = $((port + 1))" | wc -l)" = 2 ]; do
    kill -0 $ALL || exit
    sleep 0.02
  done
done
timeout -s KILL 240 "$CLUA" "$@"]]

-- Runs clua with these arguments beside the listed servers. $LAST is the process of the last.
local function with_servers(servers, files, ...)
  if not CAN_SERVE then
    return pending "needs CLUA_POCL_PREFIX and network namespaces"
  end
  local folder <close> = support.folder(files)
  local env = {
    POCL = POCL,
    PORTS = servers:gsub("[%d.]+:", ""):gsub(",", " "),
    LSAN_OPTIONS = "detect_leaks=0", -- the command leaves its objects to the servers
    CLUA = support.command,
    OCL_ICD_VENDORS = POCL .. "/etc/OpenCL/vendors",
    CLUA_DEVICE = "",
  }
  return support.execute {
    cwd = folder.path,
    env = env,
    input = "a line\n",
    "unshare",
    "-rn",
    "sh",
    "-c",
    START,
    "sh",
    ...,
  }
end

describe("--remote", function()
  it("refuses what is no list of servers", function()
    local result = support.clua { "--remote", "somewhere", "-e", "" }
    assert.is_true(result.status ~= 0)
    support.contains(result.err, "'somewhere' is no server")
  end)

  it("makes remote devices ordinary ones, and leaves standard input alone", function()
    local files = {
      ["k.cl"] = '#if 0\n#include "a.h"\n#endif\n#include "a.h"\n#include "a.h"\n'
        .. "kernel void k(global real *x) { x[get_global_id(0)] += K + __LINE__; }",
      ["a.h"] = '#pragma once\n#include "a.h"\ntypedef float real;\nenum { K = 100 };',
      ["main.lua"] = [[local cl = require "clua"
        local x = cl.zeros { 2, 40 }
        for row = 1, 2 do cl.run("k.cl", 40, x[row]) end
        local doubled, shares = cl.spread { slabs = cl.arange(1000), work = function(_, slab) return slab * 2 end }
        print(#cl.devices(), x:sum(), doubled:sum(), shares[1] > 0 and shares[2] > 0, io.read())]],
    }
    assert.equal(
      "2\t8480.0\t999000\ttrue\ta line\n",
      support.succeeds(with_servers(TWO, files, "--remote", TWO, "main.lua"))
    )
  end)

  it("runs specs on each server", function()
    local spec = [[it("adds", function()
      assert(cl.default_context().device.version:find "remote")
      local x = { 1 } cl.run("kernel void k(global int *x) { *x += 1; }", 1, x) assert.same({ 2 }, x) end)]]
    local result =
      with_servers(TWO, { ["spec/a_spec.lua"] = spec }, "test", "--remote", TWO, "--devices", "all")
    support.contains(support.succeeds(result), "2 successes")
  end)

  it("reports a write past the end of a buffer", function()
    local script = [[cl.run("kernel void k(global int *x) { x[4] = 1; }", 1, cl.zeros(4, "int"))]]
    support.contains(with_servers(ONE, {}, "--remote", ONE, "-e", script).err, "past the end")
  end)

  for name, ending in pairs { ["its end"] = "", ["os.exit"] = "os.exit(true, true)" } do
    it("sends nothing after a script reaches " .. name .. ", and runs its finalizers", function()
      -- Finalizers run from the newest to the oldest, so these two surround those of the buffer.
      local script = [[local function writes() return io.open("/proc/self/io"):read("a"):match "syscw: (%d+)" end
        local before
        oldest = setmetatable({}, { __gc = function() print(math.tointeger(writes() - before)) end })
        buffer = cl.buffer "bytes"
        cl.finish()
        newest = setmetatable({}, { __gc = function() before = writes() end }) ]] .. ending
      assert.equal("0\n", support.succeeds(with_servers(ONE, {}, "--remote", ONE, "-e", script)))
    end)
  end

  it("names a server that is down", function()
    local result = with_servers(ONE, {}, "--remote", ONE .. ",127.0.0.1:21020", "devices")
    assert.equal(1, result.status)
    support.contains(result.err, "cannot reach the server 127.0.0.1:21020")
  end)

  for name, rest in pairs {
    ["that only waits"] = "",
    ["that goes on elsewhere"] = "print(first:ones(4):sum())",
  } do
    it("names a server that dies under a script " .. name, function()
      local script = [[local first, second = cl.context { device = 1 }, cl.context { device = 2 }
        local x = second:ones(1000)
        print((x + x):sum())
        os.execute "kill -KILL $LAST"
        os.execute "while kill -0 $LAST 2>/dev/null && ! grep -q zombie /proc/$LAST/status; do sleep 0.01; done"
        x:assign(x + x) second:finish() ]] .. rest
      local result = with_servers(TWO, {}, "--remote", TWO, "-e", script)
      assert.equal(1, result.status)
      support.contains(result.out, "2000.0")
      support.contains(result.err, "lost the connection to the server 127.0.0.1:21010")
    end)
  end
end)
