--- cl.kernel.
local Scope = require "clua.compiler.scope"
local check = require "clua.check"
local contexts = require "clua.context"
local core = require "clua.core"
local faults = require "clua.codegen.faults"
local functions = require "clua.compiler.functions"
local inputs = require "clua.compiler.inputs"
local source = require "clua.compiler.source"
local tables = require "clua.launch.tables"
local units = require "clua.compiler.unit"

local kernels = {}

---@class clua.KernelDefinition
---@field name string
---@field closure function
---@field definition clua.Definition
---@field precision? string
---@field is_unchecked? boolean

---@param kernel clua.KernelDefinition
---@param range any
---@param ... any
---@return clua.Unit
function kernels.translate(kernel, range, ...)
  local arguments, context, type_names = { ... }, nil, {}
  for index = select("#", ...), 1, -1 do
    if core.class_of(arguments[index]) == "array" then
      context, type_names[#type_names + 1] =
        arguments[index].context, tostring(arguments[index].type)
    end
  end
  return units.translate {
    closure = kernel.closure,
    definition = kernel.definition,
    is_kernel = true,
    is_unchecked = kernel.is_unchecked,
    range = range,
    has_narrow_range = core.is_narrow(range),
    context = context,
    precision = kernel.precision,
    real = units.likely_real(type_names),
    receive = function(scope, index, label)
      return inputs.pass(scope, label, arguments[index])
        or check.fail(
          "kernel '%s', argument %d (%s): expected an array, a number or a boolean, got %s",
          kernel.name,
          index,
          label,
          core.describe(arguments[index])
        )
    end,
  }
end

---@param kernel clua.KernelDefinition
---@param unit clua.Unit
---@return string text
---@return string name in C
local function program_text(kernel, unit)
  local name, needs = Scope.unique(unit.entry.names, kernel.name, "_"), unit.entry.needs
  unit.labels[name] = kernel.name
  local declarations = units.declarations(unit)
  if unit.faults then
    table.insert(declarations, faults.PARAMETER)
    table.insert(unit.entry.temporaries, units.start_item(unit))
  end
  for _, offset in ipairs(unit.offsets) do
    table.insert(declarations, functions.parameter(offset.ctype, offset.name))
  end
  local text = table.concat(needs, "\n")
    .. (needs[1] and "\n" or "")
    .. functions.text(unit.entry, "kernel void " .. name, declarations)
  local extension = unit.has_double and text:find "double"
  return (extension and "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" or "") .. units.qualify(
    unit,
    text
  ),
    name
end

--- By context and text, so that closures of one function share their kernels.
---@type table<clua.Context, table<string, clua.Kernel>>
local built = setmetatable({}, { __mode = "k" })
local MOST_KEPT = 256

--- What comments in the functions allow the sanitizer to find.
---@param unit clua.Unit
---@return clua.Allowance[]
local function allowances_of(unit)
  local list = {}
  for definition in pairs(unit.definitions) do
    if definition.chunk.text:find("clua:allow", 1, true) then
      local node = definition.node
      require("clua.sanitizer.allow").add_comments(list, definition.chunk.text, function(line)
        local is_inside = line >= node.line and line <= node.last_line
        return is_inside and ("%s:%d"):format(functions.file_of(definition), line) or nil
      end)
    end
  end
  return list
end

---@param unit clua.Unit
---@param text string
---@param name string
---@return clua.Kernel
local function build(unit, text, name)
  local context = unit.context or core.default_context()
  local known = built[context] or { count = 0 }
  if not known[text] then
    local options = require("clua.array.generated").options(context)
    local kernel = context
      :program({ source = text, options = options, allow = allowances_of(unit) })
      :kernel(name)
    require("clua.program").sources_of(kernel.program).labels = unit.labels
    known = known.count < MOST_KEPT and known or { count = 0 }
    known[text], known.count, built[context] = kernel, known.count + 1, known
  end
  return known[text] --[[@as clua.Kernel]]
end

--- Stands in for a kernel that also takes the range's offsets.
---@param kernel clua.Kernel
---@param offsets integer how many
---@return table
local function with_offsets(kernel, offsets)
  local function enqueue(_, range, ...)
    local arguments, given = { ... }, type(range) == "table" and range.offset or {}
    for dimension = 1, offsets do
      table.insert(arguments, (type(given) == "table" and given or { given })[dimension] or 0)
    end
    return kernel:enqueue(range, table.unpack(arguments))
  end
  return setmetatable({ enqueue = enqueue }, { __call = enqueue })
end

--- Called from C for arguments and upvalues that no earlier variant fits.
---@param kernel clua.KernelDefinition
---@param ... any the range and the arguments
---@return table
function kernels.variant(kernel, ...)
  local unit = kernels.translate(kernel, ...)
  local target = build(unit, program_text(kernel, unit))
  return units.variant(unit, unit.offsets[1] and with_offsets(target, #unit.offsets) or target)
end

--- Replaces each list among the arguments by an array, and returns those by their lists.
---@param arguments table
---@param first integer
---@return table<table, clua.Array>
local function upload(arguments, first)
  local context, uploads = nil, {}
  for index = arguments.n, first, -1 do
    context = core.class_of(arguments[index]) == "array" and arguments[index].context or context
  end
  for index = first, arguments.n do
    local list = arguments[index]
    if type(list) == "table" and getmetatable(list) ~= core.complex_metatable then
      uploads[list] = uploads[list] or (context or core.default_context()):array(list)
      arguments[index] = uploads[list]
    end
  end
  return uploads
end

--- Called from C for a launch with Lua tables, which waits and updates them.
---@param kernel clua.LuaKernel
---@param ... any the range and the arguments
---@return clua.Event
function kernels.launch_with_tables(kernel, ...)
  local arguments, before = table.pack(...), {}
  local uploads = upload(arguments, 2)
  for list, array in pairs(uploads) do
    before[list] = array:copy()
  end
  local event = kernel:enqueue(table.unpack(arguments, 1, arguments.n))
  for list, array in pairs(uploads) do
    for other in pairs(uploads) do
      if
        other ~= list
        and tables.share_a_row(list, other)
        and array:bytes() ~= before[list]:bytes()
      then
        check.fail(
          "kernel '%s' wrote to a table that has a row in common with another",
          kernel.name
        )
      end
    end
  end
  for list, array in pairs(uploads) do
    core.update_table(list, before[list], array)
    array:close()
    before[list]:close()
  end
  return event
end

---@param kernel clua.LuaKernel
---@param ... any the arguments, without a range
---@return string
function kernels.source(kernel, ...)
  local definition, arguments = core.compiled_definition(kernel), table.pack(...)
  local arity = #definition.definition.node.parameters
  if arguments.n > arity then
    check.fail("kernel '%s' got %d arguments, and takes %d", definition.name, arguments.n, arity)
  end
  upload(arguments, 1)
  local unit = kernels.translate(definition, 1, table.unpack(arguments, 1, arguments.n))
  return (program_text(definition, unit))
end

---@param closure function
---@param options? { name: string?, precision: string?, unchecked: boolean? }
---@return clua.LuaKernel
function kernels.new(closure, options)
  options = options or {}
  contexts.check_precision(options.precision)
  local definition = source.require(check.value(closure, "function", "what cl.kernel compiles"))
  local name = options.name or definition.node.name or "kernel"
  return core.compiled("kernel", name, #definition.node.parameters, {
    name = name,
    closure = closure,
    definition = definition,
    precision = options.precision,
    is_unchecked = options.unchecked,
  })
end

return kernels
