local support = require "spec.support"

local SEED = os.getenv "CLUA_FUZZ_SEED" or 1
local SCALE = tonumber(os.getenv "CLUA_FUZZ_SCALE") or 1

-- ASan reserves terabytes of address space, and a GPU's driver does too, so only ASan's own limit or
-- the data size can cap memory.
local function survives(script, ...)
  local folder <close> = support.folder()
  local cap = support.sanitizer and "" or "ulimit -d 8000000; "
  local env = { ASAN_OPTIONS = (os.getenv "ASAN_OPTIONS" or "") .. ":hard_rss_limit_mb=8000" }
  local command = {
    "sh",
    "-c",
    cap .. 'exec timeout -s KILL 280 "$@"',
    "sh",
    support.command,
    support.root .. "/spec/support/" .. script,
    ...,
  }
  command.cwd, command.env = folder.path, env
  local result = support.execute(command)
  assert.same(
    { 0, "survived" },
    { result.status, result.out:match "(survived) %d+ %a+\n$" },
    result.out:sub(-100) .. result.err:sub(-4000)
  )
end

describe("nothing crashes or hangs", function()
  it("when every public function gets wrong types, closed objects and huge sizes", function()
    survives("misuse.lua", SEED, 150 * SCALE)
  end)

  for _, parser in ipairs { "npy", "includes", "lua" } do
    it("when the parser of " .. parser .. " gets damaged input", function()
      survives("fuzz.lua", parser, SEED, 1000 * SCALE)
    end)
  end
end)
