--- Programs that clua did not compile: binaries, SPIR-V, and handles from the raw API.
local catalog = require "clua.program.catalog"
local check = require "clua.check"
local core = require "clua.core"
local envelope = require "clua.program.envelope"
local programs = require "clua.program"
local tokens = require "clua.program.tokens"

local binary = {}

local OPTIONS = { binary = "string", il = "string", options = "string", types = "table" }

local SPIRV_MAGIC = { ["\x03\x02\x23\x07"] = true, ["\x07\x23\x02\x03"] = true }

---@param context clua.Context
---@param executable clua.Executable
---@param log string
---@param source string? from which the device can be asked what typedefs mean
---@return clua.Program
local function wrap(context, executable, log, source)
  local options = (executable.build_options or ""):gsub("%-cl%-kernel%-arg%-info", "")
  local sources = {
    units = { source and source ~= "" and tokens.clean(source) .. "\n" or nil },
    headers = {},
    header_names = {},
    options = " " .. options,
    complete = false,
  }
  return programs.wrap(context, sources, executable, log:match "^%s*(.*%S)" or "")
end

---@param context clua.Context
---@param il string
local function check_il(context, il)
  if not SPIRV_MAGIC[il:sub(1, 4)] or #il % 4 ~= 0 then
    check.fail "option il must be the bytes of a SPIR-V module"
  elseif not (context.device.il_version or ""):find("SPIR-V", 1, true) then
    check.fail("%s takes no SPIR-V: its il_version is empty", context.device.name)
  end
end

---@param il string
---@param executable clua.Executable
local function read_parameters_from(il, executable)
  local spirv, module = require "clua.program.spirv", nil
  catalog.of(executable).without_driver = function(name)
    module = module or spirv.read(il)
    return spirv.parameters(module, name)
  end
end

---@param name string
local function refuse_bare_binary(name)
  check.fail(
    "the binary does not hold the parameters of kernel '%s', so its launches cannot be checked: "
      .. "build the source, and store what program:binary() gives now",
    name
  )
end

---@param context clua.Context
---@param description clua.ProgramDescription
---@return clua.Program
function binary.load(context, description)
  check.value(context, "context", "the first argument of a context's method")
  check.options(description, OPTIONS)
  if description.binary and description.il then
    check.fail "a program has a binary or il, not both"
  elseif description.il then
    check_il(context, description.il)
  end
  local load, bytes, kernels = core.load_il, description.il, nil
  if description.binary then
    load, bytes, kernels = core.load_binary, envelope.read(description.binary)
  end
  local executable, log, status =
    load(context, bytes --[[@as string]], "-cl-kernel-arg-info " .. (description.options or ""))
  if not executable then
    check.fail("%s cannot load the program (%s)\n%s", context.device.name, status, log)
  elseif kernels then
    catalog.restore(executable, kernels)
  elseif description.il then
    read_parameters_from(description.il, executable)
  else
    catalog.of(executable).without_driver = refuse_bare_binary
  end
  local program = wrap(context, executable --[[@as clua.Executable]], log)
  for name, meaning in pairs(description.types or {}) do
    if not (core.class_of(meaning) == "struct" or core.type_info(meaning)) then
      check.fail(
        "types[%s] must name an OpenCL type, got %s",
        core.describe(name),
        core.describe(meaning)
      )
    end
    programs.state_of(program).types[name] = meaning
  end
  return program
end

---@param context clua.Context
---@param executable clua.Executable
---@return clua.Program
function binary.adopt(context, executable)
  if executable.build_status ~= "success" or executable.binary_type ~= "executable" then
    executable:close()
    check.fail "only a program that has been built can be wrapped"
  end
  -- One of clua's own programs may have come from the cache, with no source and no parameters.
  local original, sources = programs.find_original(executable)
  if original and sources then
    catalog.share(executable, original)
    return programs.wrap(
      context,
      sources,
      executable,
      executable.build_log:match "^%s*(.*%S)" or ""
    )
  elseif SPIRV_MAGIC[(executable.il or ""):sub(1, 4)] then
    read_parameters_from(executable.il, executable)
  end
  return wrap(context, executable, executable.build_log, executable.source)
end

---@param program clua.Program
---@param driver_name string
---@return clua.Kernel
function binary.kernel_called(program, driver_name)
  return program:kernel(catalog.source_name(driver_name))
end

return binary
