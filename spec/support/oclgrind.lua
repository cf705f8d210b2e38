-- Oclgrind as a second opinion on kernels. Its faults change no status, and go only to a log.
local core = require "clua.core"
local support = require "spec.support"

local oclgrind = {}

local DRIVER = os.getenv "CLUA_OCLGRIND" or "/usr/lib/oclgrind/liboclgrind-rt-icd.so"

-- The optimiser drops faulty code, and inlining leaves intrinsics that Oclgrind cannot run.
local BUILD_OPTIONS = "-cl-opt-disable -Dalways_inline= -D__always_inline__="

oclgrind.is_installed = core.stat(DRIVER) ~= nil

local function environment(log_path, cache_path)
  return {
    OCL_ICD_VENDORS = DRIVER,
    OCL_ICD_FILENAMES = "",
    OCLGRIND_BUILD_OPTIONS = BUILD_OPTIONS,
    OCLGRIND_DATA_RACES = "1",
    OCLGRIND_LOG = log_path,
    OCLGRIND_MAX_ERRORS = "2000000000", -- it counts over the whole process
    OCLGRIND_NUM_THREADS = "1", -- so that the log is the same each time
    CLUA_CACHE_DIR = cache_path,
    CLUA_DEVICE = "oclgrind",
    CLUA_SPEC_DRIVER = "",
  }
end

-- Like `support.clua`, with Oclgrind as the only driver. The result also has the `log`.
-- Guard zones and the pool's rounding hide faults. So leave checked mode off (`test --no-check`),
-- and use `cl.buffer(contents, { host = "alloc" })` where a size must be exact.
function oclgrind.clua(arguments)
  local scratch <close> = support.folder()
  local pipe = scratch.path .. "/pipe"
  local command = table.move(arguments, 1, #arguments, 1, {})
  command.cwd, command.input = arguments.cwd, arguments.input
  command.env = environment(pipe, scratch.path .. "/cache")
  for name, value in pairs(arguments.env or {}) do
    command.env[name] = value
  end

  -- Each new context empties a log that is a plain file, so the log gets there through a pipe.
  support.succeeds(support.execute { "mkfifo", pipe })
  local copy = ("cat %s >%s"):format(support.quote(pipe), support.quote(scratch.path .. "/log"))
  local copier = assert(io.popen(copy))
  local held_open = assert(io.open(pipe, "w"))
  local result = support.clua(command)
  held_open:close()
  assert(copier:close())
  result.log = assert(scratch:read "log")
  return result
end

return oclgrind
