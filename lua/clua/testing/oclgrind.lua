--- Running on Oclgrind. It reports faults only to a log, which this module turns into errors.
local check = require "clua.check"
local core = require "clua.core"

local oclgrind = {}

local DRIVER = "liboclgrind-rt-icd.so"
local FOLDERS = { "/usr/lib/oclgrind", "/usr/local/lib", "/usr/lib", "/usr/lib64" }
local MOST_SHOWN = 10

--- The optimiser drops faulty code. Inlining a function that takes a `restrict` pointer or returns
--- a struct leaves an LLVM intrinsic that Oclgrind 21.10 cannot run.
local BUILD_OPTIONS = "-cl-opt-disable -Dalways_inline= -D__always_inline__="

---@type string
local log_path

--- Kept open, so that the file goes away with the process, however that ends.
---@type file*
local log_file

---@return string? path
function oclgrind.find_driver()
  local chosen = os.getenv "CLUA_OCLGRIND"
  if chosen then
    return core.real_path(chosen)
  end
  for _, folder in ipairs(FOLDERS) do
    if core.stat(folder .. "/" .. DRIVER) then
      return folder .. "/" .. DRIVER
    end
  end
end

--- Makes Oclgrind the only device. Call it before the first OpenCL call.
---@param driver string
function oclgrind.select(driver)
  log_file = assert(io.tmpfile())
  log_path = core.path_of_file(log_file)
  for name, value in pairs {
    OCL_ICD_VENDORS = driver,
    OCL_ICD_FILENAMES = "",
    CLUA_DEVICE = "oclgrind",
    OCLGRIND_DATA_RACES = "1",
    OCLGRIND_UNINITIALIZED = "1",
    OCLGRIND_BUILD_OPTIONS = BUILD_OPTIONS,
    OCLGRIND_MAX_ERRORS = "2000000000", -- it counts over the whole process
    OCLGRIND_LOG = log_path,
  } do
    core.set_environment(name, value)
  end
  require("clua.context").preferred_device = nil
  core.simulated(true)
end

--- One entry of the log.
---@class clua.SimulatorFault
---@field title string
---@field kernel? string
---@field places string[] "file:line"
---@field items string[] global ids
---@field note? string
---@field count integer

--- The high 16 bits of an address number the buffer, and the rest is the offset.
---@param title string
---@return string without the address
---@return string? offset
local function split_address(title)
  local start, space, address = title:match "^(.*) [at][to] (%a+) memory address 0x(%x+)"
  if not start then
    return title
  end
  local offset = tonumber(address, 16) & (1 << 48) - 1
  offset = offset >= 1 << 47 and offset - (1 << 48) or offset
  local preposition = start:find "written$" and "to" or "in"
  return ("%s %s %s memory"):format(start, preposition, space), ("byte offset %d"):format(offset)
end

---@param fault clua.SimulatorFault
---@param line string
local function add_detail(fault, line)
  fault.kernel = fault.kernel or line:match "^\tKernel:%s*(%S+)"
  fault.items[#fault.items + 1] = line:match "[Ee]ntity:%s*Global(%b())"
  fault.note = fault.note or line:match "^\t(Only %d+ out of .*)"
  local number, file = line:match "^\tAt line (%d+).- of (.*):$"
  fault.places[#fault.places + 1] = number and file .. ":" .. number
end

--- Calls `take` with each entry, and empties the log. Each context writes at an offset of its own,
--- so an emptied file gets holes.
---@param take fun(fault: clua.SimulatorFault)
local function drain_log(take)
  local log <close> = assert(io.open(log_path, "rb"))
  local fault
  for line in log:lines() do
    line = line:match "^\0*(.*)"
    if line:find "^%S" then
      local _ = fault and take(fault)
      fault = { places = {}, items = {}, count = 0 }
      fault.title, fault.note = split_address(line)
    elseif fault then
      add_detail(fault, line)
    end
  end
  local _ = fault and take(fault)
  assert(io.open(log_path, "wb")):close()
end

---@param fault clua.SimulatorFault
---@return string
local function describe(fault)
  local places = fault.places
  local text = ("%s%s%s"):format(
    places[1] and places[1] .. ": " or "",
    fault.kernel and ("kernel '%s': "):format(fault.kernel) or "",
    check.lower(fault.title:sub(1, 1)) .. fault.title:sub(2)
  )
  if places[2] and places[2] ~= places[1] then
    text = text .. ", against " .. places[2]
  end
  local details = { fault.note }
  if fault.items[1] then
    local noun = fault.items[2] and "items " or "item "
    details[#details + 1] = noun .. table.concat(fault.items, " and ")
  end
  if fault.count > 1 then
    details[#details + 1] = ("%d more like it"):format(fault.count - 1)
  end
  return details[1] and text .. "\n    " .. table.concat(details, "; ") or text
end

--- What has been logged since the last call, with faults of one kind at one place merged.
--- Oclgrind loses track of what is initialised in a buffer that the host writes in pieces, so such
--- reports count only for the kernel that ran on stand-ins.
---@param checked_kernel? string
---@return string?
function oclgrind.new_faults(checked_kernel)
  if log_file:seek "end" == 0 then
    return nil
  end
  local distinct, by_key = {}, {}
  drain_log(function(fault)
    if check.lower(fault.title):find "uninitiali" and fault.kernel ~= checked_kernel then
      return
    end
    table.sort(fault.places)
    local key = table.concat({ fault.title, fault.kernel or "", table.unpack(fault.places) }, "\n")
    if not by_key[key] then
      distinct[#distinct + 1], by_key[key] = fault, fault
    end
    by_key[key].count = by_key[key].count + 1
  end)
  local lines = { ("Oclgrind found %d fault%s:"):format(#distinct, #distinct == 1 and "" or "s") }
  for index = 1, math.min(#distinct, MOST_SHOWN) do
    lines[#lines + 1] = "  " .. describe(distinct[index])
  end
  return distinct[1] and table.concat(lines, "\n")
end

return oclgrind
