-- Whole runs of 40 specs, each with its own small program: `clua test` beside PyOpenCL under pytest.
local cl = require "clua"
local files = require "clua.files"
local harness = require "bench.harness"

local SPEC = [[
local SIZE = 1024
for number = 1, 40 do
  it("kernel " .. number, function()
    local program = cl.program { files = ("kernels/k%d.cl"):format(number) }
    local y, expected = cl.empty(SIZE, "float"), {}
    program.affine(SIZE, 2, cl.arange(SIZE, "float"), y)
    for i = 1, SIZE do
      expected[i] = 2 * (i - 1) + number
    end
    assert.all_close(expected, y)
  end)
end
]]

-- The first number lets an edit change the code, and not the result.
local KERNEL = [[
kernel void affine(float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    y[i] = i == -%d ? 0 : a * x[i] + %d;
}
]]

local folder = os.tmpname()
os.remove(folder)

local function write(name, text)
  assert(files.make_folder(files.folder_of(folder .. "/" .. name)))
  assert(files.replace(folder .. "/" .. name, text))
end

local edits = 0
local function edit_kernel(number)
  edits = edits + 1
  write(("kernels/k%d.cl"):format(number), KERNEL:format(edits, number))
end

write("spec/kernels_spec.lua", SPEC)
write("test_kernels.py", assert(files.read "bench/peers/specs.py"))
for number = 1, 40 do
  edit_kernel(number)
end

-- A command line with which clua, PyOpenCL and the drivers all keep their caches under `cache`.
local function with_cache(command, cache)
  return ("cd '%s' && exec env -u CLUA_CACHE_DIR -u POCL_CACHE_DIR XDG_CACHE_HOME=\"$PWD/%s\" "):format(
    folder,
    cache
  ) .. ('CUDA_CACHE_PATH="$PWD/%s/cuda" DEVICE_TYPE=%s %s'):format(
    cache,
    harness.device_type,
    command
  )
end

local function time_run(command, cache)
  local start = cl.clock()
  local passed = os.execute(with_cache(command, cache) .. " >log 2>&1")
  local seconds = cl.clock() - start
  assert(passed, files.read(folder .. "/log"))
  return seconds
end

-- The runs of the commands take turns, so that a slow moment of the machine falls on all of them.
local function medians(runs, commands, before_round)
  local times = {}
  for _ = 1, runs do
    if before_round then
      before_round()
    end
    for index, command in ipairs(commands) do
      times[index] = times[index] or {}
      table.insert(times[index], time_run(command[1], command.cache))
    end
  end
  for index, list in ipairs(times) do
    times[index] = harness.median(list)
  end
  return table.unpack(times)
end

local clua = ("'%s/clua' test --device %s"):format(
  require("clua.core").real_path(harness.build),
  harness.device_type
)
local ours, unchecked = { clua, cache = "ours" }, { clua .. " --no-check", cache = "ours" }
local guarded = { clua .. " --no-sanitize", cache = "ours" }
local peer = { ("'%s' -m pytest -q"):format(harness.python), cache = "peer" }

local cold, peer_cold = medians(1, { ours, peer })
local cold_unsanitized = time_run(guarded[1], "guarded")
local cold_in_two = time_run(clua .. " -j 2", "two")
medians(1, { ours, peer })
local warm, warm_guarded, warm_unchecked = medians(15, { ours, guarded, unchecked })
local peer_warm = medians(3, { peer })

local function edit_first()
  edit_kernel(1)
end
local edited, peer_edited = medians(3, { ours, peer }, edit_first)

-- One spec of one kernel. The fresh run has a kernel of its own, so that each side builds its edit.
write("watched_spec.lua", (SPEC:gsub("1, 40", "41, 41")))
write("fresh_spec.lua", (SPEC:gsub("1, 40", "42, 42")))
edit_kernel(41)
local watcher =
  assert(io.popen("echo $$; " .. with_cache(clua .. " --watch watched_spec.lua 2>&1", "ours")))
local watcher_id = watcher:read "n"

local function await_verdict()
  local report = ""
  repeat
    report = report .. assert(watcher:read "L", report)
  until report:find "clua: watching"
  assert(report:find "1 success", report)
end

await_verdict()
local watched, fresh = {}, {}
for run = 1, 9 do
  edit_kernel(42)
  fresh[run] = time_run(clua .. " fresh_spec.lua", "ours")
  local start = cl.clock()
  edit_kernel(41)
  await_verdict()
  watched[run] = cl.clock() - start
end
os.execute("kill -INT " .. watcher_id)
watcher:close()

harness.compare("40 specs, warm", warm, "PyOpenCL", peer_warm, 8)
harness.compare("40 specs, one kernel edited", edited, "PyOpenCL", peer_edited, 1.5)
harness.compare("40 specs, cold", cold, "PyOpenCL", peer_cold, 0.5)
harness.compare("40 specs, cold, -j 2", cold_in_two, "PyOpenCL", peer_cold, 0.9)
harness.compare("40 specs, cold, --no-sanitize", cold_unsanitized, "PyOpenCL", peer_cold, 1)
harness.compare(
  "40 specs, warm, --no-sanitize",
  warm_guarded,
  "with --no-check",
  warm_unchecked,
  1 / 1.3
)
harness.compare(
  "--watch, from a save to its verdict",
  harness.median(watched),
  "a fresh run",
  harness.median(fresh),
  2
)
os.execute(("rm -rf '%s'"):format(folder))
