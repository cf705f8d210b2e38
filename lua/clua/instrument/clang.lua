--- A program as clang reads it: `clang -E` expands the macros, and libclang parses the result. Each
--- function raises a plain message that says why a program cannot be read.
local core = require "clua.core"
local files = require "clua.files"
local flags = require "clua.program.flags"
local inline = require "clua.program.inline"
local predefined = require "clua.instrument.predefined"
local sources = require "clua.program.sources"

local clang = {}

--- One text that is compiled by itself, with its macros expanded.
---@class clua.ParsedUnit
---@field text string
---@field start integer the first byte that is the program's own
---@field line_starts integer[]
---@field places string[] "file:line" of each line of the text
---@field parse clua.Parse
---@field declarations clua.Syntax[] without their children

---@class clua.ParsedProgram
---@field units clua.ParsedUnit[]
---@field options string for the driver, now that no macro is left
---@field has_generic boolean

local OLDEST, NEWEST = 14, 40
local PRELUDE = "clua's prelude"
local NEEDS_CLANG = "clang and libclang %d or later are not installed (apt install clang libclang1)"

--- libclang is in the folder `lib` beside the `bin` of its clang.
---@param command string
---@return { command: string, library: string }?
local function installation_of(command)
  local real = core.real_path(command)
  local prefix = real and files.folder_of(files.folder_of(real))
  for _, folder in ipairs(real and { prefix .. "/lib", prefix .. "/lib64" } or {}) do
    local names = core.list_directory(folder) or {}
    table.sort(names)
    for _, name in ipairs(names) do
      local is_named = name:find "^libclang%.so" or name:find "^libclang%-%d+%.so"
      if is_named and core.stat(folder .. "/" .. name) then
        return { command = command, library = folder .. "/" .. name }
      end
    end
  end
end

---@return string[]
local function candidates()
  local chosen, list = os.getenv "CLUA_CLANG", {}
  if chosen then
    return { chosen }
  end
  for version = NEWEST + 1, OLDEST, -1 do
    for folder in (os.getenv "PATH" or ""):gmatch "[^:]+" do
      list[#list + 1] = files.join(folder, version > NEWEST and "clang" or "clang-" .. version)
    end
  end
  return list
end

local installation

---@return { command: string, library: string }
local function find_installation()
  for _, command in ipairs(installation and {} or candidates()) do
    installation = installation or installation_of(command)
  end
  return installation or error(NEEDS_CLANG:format(OLDEST), 0)
end

---@param quoted string a file's name in a line marker
---@return string
function clang.unquote(quoted)
  local letters = { n = "\n", t = "\t" }
  return (
    quoted:gsub("\\(.)(%d?%d?)", function(first, rest)
      local code = #rest == 2 and tonumber(first .. rest, 8)
      return code and string.char(code) or (letters[first] or first) .. rest
    end)
  )
end

--- Unrolling would multiply the checks, and the time to build them.
---@param line string
---@return boolean
local function is_loop_hint(line)
  return line:find "^%s*#%s*pragma%s+n?o?unroll" ~= nil
    or line:find "^%s*#%s*pragma%s+clang%s+loop" ~= nil
end

--- Takes the line markers and clang's own header out of its output.
---@param output string
---@return clua.ParsedUnit
---@return string? header the path of that header
local function read_output(output)
  local unit, lines, size = { line_starts = {}, places = {} }, {}, 0
  local file, number, has_begun, header
  for line in output:gmatch "([^\n]*)\n" do
    local marked, quoted = line:match '^# (%d+) "(.*)"'
    if marked then
      file, number = clang.unquote(quoted), tonumber(marked)
      has_begun = has_begun or file == PRELUDE
      header = header or file:match ".*/opencl%-c%-base%.h$"
    else
      if has_begun and line:find "%S" and not is_loop_hint(line) then
        unit.start = unit.start or file ~= PRELUDE and size + 1 or nil
        lines[#lines + 1] = line .. "\n"
        unit.line_starts[#lines], unit.places[#lines] = size + 1, file .. ":" .. number
        size = size + #line + 1
      end
      number = number + 1
    end
  end
  unit.text, unit.start = table.concat(lines), unit.start or size + 1
  return unit, header
end

--- The user's "file:line" of a byte.
---@param unit clua.ParsedUnit
---@param position integer
---@return string
function clang.place_of(unit, position)
  local low, high = 1, #unit.line_starts
  while low < high do
    local middle = (low + high + 1) // 2
    if unit.line_starts[middle] <= position then
      low = middle
    else
      high = middle - 1
    end
  end
  return unit.places[low]
end

---@param first string[]
---@param ... string
---@return string[]
local function joined(first, ...)
  return table.move({ ... }, 1, select("#", ...), #first + 1, { table.unpack(first) })
end

---@param text string
---@param arguments string[]
---@return clua.ParsedUnit
local function read_unit(text, arguments)
  local tools = find_installation()
  local succeeded, output, problems =
    core.run_program(joined({ tools.command, "-E", "-" }, table.unpack(arguments)), text)
  if not succeeded then
    error("clang refuses it: " .. (problems:match "[^\n]*error[^\n]*" or problems), 0)
  end
  local unit, header = read_output(output)
  if not header then
    error(NEEDS_CLANG:format(OLDEST), 0)
  end
  local parse, problem, position =
    core.parse(tools.library, unit.text, joined(arguments, "-isystem", files.folder_of(header)))
  if not parse then
    error(("clang refuses it: %s: %s"):format(clang.place_of(unit, position), problem), 0)
  end
  unit.parse, unit.declarations = parse, parse:declarations()
  return unit
end

--- What the driver has let pass: `asm`, and the errors of newer versions of clang.
local LENIENCE = {
  "-w",
  "-fgnu-keywords",
  "-Wno-int-conversion",
  "-Wno-implicit-int",
  "-Wno-incompatible-pointer-types",
}

--- The checks are written in OpenCL C 1.2, and count on being optimised.
local DROPPED = { ["-cl-std=CL1.0"] = true, ["-cl-std=CL1.1"] = true, ["-cl-opt-disable"] = true }

--- In OpenCL C 3.0, the last two need the first.
local WITHOUT_GENERIC = "-cl-ext=-__opencl_c_generic_address_space,"
  .. "-__opencl_c_pipes,-__opencl_c_device_enqueue"

---@param context clua.Context
---@param program clua.Sources
---@return clua.ParsedProgram
local function read_program(context, program)
  find_installation()
  local given, kept = flags.read(program.options), {}
  local target = context.device.address_bits == 32 and "spir" or "spir64"
  local arguments = { "-xcl", "--target=" .. target, table.unpack(LENIENCE) }
  for _, option in ipairs(given.passed) do
    if option:find "^%-cl%-" and not DROPPED[option] then
      kept[#kept + 1] = option
    end
    if option == "-cl-single-precision-constant" then
      arguments[#arguments + 1] = option
    end
  end
  for _, folder in ipairs(given.folders["-I"]) do
    arguments[#arguments + 1] = "-I" .. folder
  end
  local options = " " .. table.concat(kept, " ")
  local version, has_generic = predefined.language(context, options)
  arguments[#arguments + 1] = ("-cl-std=CL%d.%d"):format(version // 100, version // 10 % 10)
  if version >= 300 and not has_generic then
    arguments = joined(arguments, "-Xclang", WITHOUT_GENERIC)
  end
  local units = {}
  for index, unit in ipairs(inline.headers(program).units) do
    local text = sources.line_directive("options", 1) .. given.macros .. unit
    local prelude = predefined.prelude(context, options, text)
    units[index] = read_unit(sources.line_directive(PRELUDE, 1) .. prelude .. text, arguments)
  end
  return { units = units, options = options, has_generic = has_generic }
end

--- Only the latest is kept: a program's kernels tend to be used together, and a parse is large.
local latest = {}

---@param context clua.Context
---@param program clua.Sources
---@return clua.ParsedProgram
function clang.read(context, program)
  if latest.program ~= program then
    for _, unit in ipairs(latest.parsed and latest.parsed.units or {}) do
      unit.parse:close()
    end
    latest = {}
    latest = { program = program, parsed = read_program(context, program) }
  end
  return latest.parsed
end

return clang
