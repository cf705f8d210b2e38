-- Each kind of public function at about 10^3, 10^6 and 10^7 elements. A line gives the script's
-- times, how the time of an element grows over the last step, and the time at 10^6 in a spec and in
-- a host, against the script's.
local harness = require "bench.harness"

local SMALL, USUAL, LARGE = 1050, 1008000, 10080000

local spec = harness.build .. "/sweep_spec.lua"
assert(io.open(spec, "w")):write('it("sweeps", function() dofile "bench/sweep.lua" end)'):close()
local script = harness.read_times(("'%s/clua' bench/sweep.lua"):format(harness.build))
local in_spec = harness.read_times(("'%s/clua' test -o TAP '%s'"):format(harness.build, spec))
-- The stock interpreter is a host that loads the module; the embed suite times clua.h itself.
local hosted = harness.read_times(
  ("LUA_CPATH_5_4='%s/?.so;%s' lua5.4 -e \"collectgarbage 'incremental'\" bench/sweep.lua"):format(
    harness.build,
    package.cpath
  )
)
os.remove(spec)

print(
  ("%-40s %9s %9s %9s %7s %7s %7s"):format("", "10^3", "10^6", "10^7", "growth", "spec", "host")
)
for _, label in ipairs(require("clua.check").sorted_keys(script)) do
  local call = label:match("^(.*)@" .. SMALL .. "$")
  if call then
    local usual, large = call .. "@" .. USUAL, script[call .. "@" .. LARGE]
    print(
      ("%-40s %9s %9s %9s %7.1f %7.1f %7.1f"):format(
        call,
        harness.duration(script[label]),
        harness.duration(script[usual]),
        harness.duration(large),
        large / script[usual] / 10,
        in_spec[usual] / script[usual],
        hosted[usual] / script[usual]
      )
    )
  end
end
