-- An app that does nothing but set arguments and launch, once `clua record` has its launch.
local harness = require "bench.harness"

local app = ("'%s/bench/launch' %s"):format(harness.build, harness.device_type)
local folder = os.tmpname()
os.remove(folder)

local alone, recorded = {}, {}
for run = 1, 9 do
  alone[run] = harness.read_times(app).launch
  recorded[run] = harness.read_times(
    ("'%s/clua' record -o '%s' -- %s 2>/dev/null"):format(harness.build, folder, app)
  ).launch
end
assert(io.open(folder .. "/saxpy_spec.lua"), "nothing was recorded"):close()
os.execute(("rm -r '%s'"):format(folder))
harness.compare(
  "a launch under clua record",
  harness.median(recorded),
  "alone",
  harness.median(alone),
  1 / 1.1
)
