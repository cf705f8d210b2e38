--- `clua build`.
local cli = require "clua.cli"
local core = require "clua.core"
local programs = require "clua.program"
local signature = require "clua.program.signature"

local build = {}

--- The options that say how to compile, which `clua init` takes too.
---@param parser table
function build.add_options(parser)
  parser:option("-I --include", "Look for headers in this folder too."):count("*"):argname "FOLDER"
  parser:option("-D --define", "Define a macro."):count("*"):argname "NAME[=VALUE]"
  parser:option("--options", "Pass options to the compiler: --options=-cl-std=CL3.0")
  parser:option("--precision", "Define vfloat."):choices { "single", "double" }
  parser:option("--device", "Build for this device."):argname "SELECTOR"
end

---@param arguments string[]
---@return table
local function parse(arguments)
  local parser = require "argparse"(
    "clua build",
    "Compiles each file, or each folder of sources, and lists its kernels."
  )
  parser:argument("paths", "Source files or folders."):args("+"):argname "FILE"
  build.add_options(parser)
  parser:mutex(
    parser:flag("--join", "Compile everything, headers too, as one text in the order given."),
    parser:flag("--link", "Link everything into one program.")
  )
  return parser:parse(arguments)
end

---@param options table
---@param paths string[]
---@return clua.ProgramDescription
function build.describe(options, paths)
  local description = {
    parts = {},
    files = {},
    dirs = {},
    defines = {},
    include = options.include,
    options = options.options,
    precision = options.precision,
    link = options.link,
  }
  for _, define in ipairs(options.define) do
    description.defines[define:match "^[^=]*"] = define:match "=(.*)" or true
  end
  for _, path in ipairs(paths) do
    local is_folder = core.stat(path) == "directory"
    if options.join then
      table.insert(description.parts, is_folder and { dir = path } or { file = path })
    else
      table.insert(is_folder and description.dirs or description.files, path)
    end
  end
  return description
end

---@param context clua.Context
---@param options table
---@param paths string[]
local function build_and_list(context, options, paths)
  local program <close> = context:program(build.describe(options, paths))
  print(table.concat(paths, ", ") .. ":")
  local executable = programs.state_of(program).executable
  for _, name in ipairs(program:kernels()) do
    print("  " .. signature.read(executable, name))
  end
  io.stdout:flush()
  io.stderr:write(program.log, program.log ~= "" and "\n" or "")
end

---@param arguments string[]
---@return integer status
function build.main(arguments)
  local options = parse(arguments)
  if options.device then
    cli.prefer_device(options.device)
  end
  local context, status = core.default_context(), 0
  local is_one_program = options.join or options.link
  for index = 1, is_one_program and 1 or #options.paths do
    local paths = is_one_program and options.paths or { options.paths[index] }
    local built, problem = pcall(build_and_list, context, options, paths)
    if not built then
      io.stderr:write(("clua: %s: %s\n"):format(table.concat(paths, ", "), problem))
      status = 1
    end
  end
  return status
end

return build
