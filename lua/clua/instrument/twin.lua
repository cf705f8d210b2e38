--- Writes the twin of a kernel: the same code with checks, and two more parameters. It has only the
--- functions that the kernel reaches.
local Rewriter = require "clua.instrument.rewriter"
local check = require "clua.check"
local core = require "clua.core"
local format = require "clua.sanitizer.format"
local predefined = require "clua.instrument.predefined"
local syntax = require "clua.instrument.syntax"
local tokens = require "clua.program.tokens"
require "clua.instrument.accesses"
require "clua.instrument.atomics"
require "clua.instrument.built_ins"
require "clua.instrument.declarations"
require "clua.instrument.expressions"
require "clua.instrument.functions"
require "clua.instrument.groups"
require "clua.instrument.images"
require "clua.instrument.pointers"
require "clua.instrument.shadows"
require "clua.instrument.statements"

local twin = {}

--- A twin's source, and what its host needs to know of it. It holds only plain values.
---@class clua.TwinSource
---@field units string[]
---@field options string
---@field regions clua.TwinRegion[]
---@field sites clua.CheckSite[]
---@field lines string[] the places that stamps name
---@field atomic_lines table<string, true> those of them that have one
---@field points string[] that it counts for coverage, by their bits
---@field line_bits integer
---@field item_shift integer
---@field private_bytes integer that it adds to an item's
---@field has_groups boolean it has barriers or local memory
---@field has_slots boolean each group needs memory of its own
---@field publishes boolean
---@field is_unordered boolean the order of its items may change its results

local ONLY_FOR_KERNELS =
  { "reqd_work_group_size", "work_group_size_hint", "vec_type_hint", "reqd_sub_group_size" }

--- The bytes of an item's state, and of each variable that the twin adds.
local STATE_BYTES, TEMPORARY_BYTES = 128, 32

--- The head of a kernel that another calls, as that of a plain function.
---@param head string
---@return string
local function without_kernel_marks(head)
  head = head:gsub("__attribute__%s*%b()", function(attribute)
    for _, name in ipairs(ONLY_FOR_KERNELS) do
      if attribute:find(name, 1, true) then
        return ""
      end
    end
  end)
  return (head:gsub("%f[%w_][_]*kernel%f[^%w_]", { kernel = "", __kernel = "" }))
end

--- An `inline` function has no code unless it is inlined, which with its checks it may not be.
---@param unit clua.ParsedUnit
---@param declared lightuserdata
---@return boolean
local function is_only_inline(unit, declared)
  for _, each in ipairs(unit.declarations) do
    local head = each.declared == declared and unit.text:sub(each.from, each.name_at - 1)
    if
      head
      and (
        not head:find "%f[%w]inline%f[%W]"
        or tokens.contains(head, "static")
        or tokens.contains(head, "extern")
      )
    then
      return false
    end
  end
  return true
end

--- A function's body with more statements at its start, where only pragmas may come before them.
---@param reached clua.Function
---@param start string
---@return string
local function write_body(reached, start)
  local body, position = assert(reached.body), 1
  while body:find("^%s*#", position) do
    position = body:find("\n", body:find("#", position, true), true) + 1
  end
  return body:sub(1, position - 1)
    .. start
    .. table.concat(reached.temporaries)
    .. (reached.counting or "")
    .. body:sub(position)
end

---@param rewriter clua.Rewriter
---@param declaration clua.Syntax
---@param reached clua.Function
---@return string
local function write_function(rewriter, declaration, reached)
  local unit, stop =
    rewriter.unit, declaration.body_at and declaration.body_at - 1 or declaration.to
  local head =
    rewriter:edit(declaration.from, stop, { rewriter:add_hidden_parameters(declaration, reached) })
  head = (is_only_inline(unit, declaration.declared) and "static " or "")
    .. without_kernel_marks(head)
  return declaration.body_at and ("%s{%s}"):format(head, write_body(reached, "")) or head
end

--- Gives each of the kernel's parameters a region, in order.
---@param rewriter clua.Rewriter
---@param entry clua.Function
local function add_arguments(rewriter, entry)
  for position, parameter in ipairs(entry.parameters) do
    local node, element = parameter.node, parameter.node.type.element
    local region = rewriter:add_region { name = node.name, position = position }
    if node.type.kind == "pointer" and element then
      local scalar = syntax.scalar_of(rewriter.innermost(element))
      region.space, region.element_size, region.may_be_unwritten = element.space, element.size, true
      region.holds_floats = scalar.kind == "float" and scalar.size >= 4
      region.bounds = ("clua__argument(clua__, %s, %d)"):format(
        rewriter.address(node.name, element.space),
        region.number
      )
      parameter.flow.region = region
      rewriter.facts.has_groups = rewriter.facts.has_groups or element.space == "local"
    elseif node.type.kind == "Pipe" or node.type.kind == "OCLQueue" then
      rewriter:refuse(node, "pipes and device queues cannot be sanitized")
    end
  end
end

local REBIND = "__typeof__($given) $name = (__typeof__(&*$given))(($space char *)$given + "
  .. "clua__entry(clua__planned, $region, CLUA__ENTRY_OFFSET)); "

--- The statements that make a parameter ready, and the edit of its name if it needs one.
---@param rewriter clua.Rewriter
---@param parameter table
---@param region clua.TwinRegion
---@param edits clua.Edit[]
---@return string
local function receive(rewriter, parameter, region, edits)
  local node, code = parameter.node, ""
  if parameter.hidden_type == "uint" then
    local flags = ("clua__entry(clua__planned, %d, CLUA__ENTRY_FLAGS)"):format(region.number)
    return ("uint %s = %s; "):format(
      parameter.hidden,
      node.type.kind == "OCLSampler" and flags or region.number
    )
  elseif not region.space then
    return ""
  elseif region.space ~= "local" then
    local given = rewriter:new_name "a"
    edits[#edits + 1] = { from = node.name_at, to = node.name_at + #node.name - 1, text = given }
    code = rewriter.fill(
      REBIND,
      { given = given, name = node.name, space = region.space, region = region.number }
    )
  elseif region.is_suspected then
    local size = ("clua__entry(clua__planned, %d, CLUA__ENTRY_SIZE)"):format(region.number)
    code = ("clua__fill_local(clua__, (local uchar *)%s, %s, %d); "):format(
      node.name,
      size,
      region.number
    )
  end
  code = ("%sclua__bounds %s = %s; "):format(code, parameter.hidden, region.bounds)
  return region.listed_at
      and ("%sclua__listed[%d] = %s; "):format(code, region.listed_at, parameter.hidden)
    or code
end

---@param rewriter clua.Rewriter
---@return string
local function declare_arrays(rewriter)
  local parts = {}
  for index, array in ipairs(rewriter.arrays) do
    local region = array.region
    local form = "local uchar $name[$size] __attribute__((aligned($alignment))); clua__->arrays[$index] = $name; "
      .. (region.is_suspected and "clua__fill_local(clua__, $name, $size, $region); " or "")
      .. (
        region.listed_at
          and "clua__listed[$listed] = clua__object(CLUA__ADDRESS($name), $size, $region); "
        or ""
      )
    parts[index] = rewriter.fill(form, {
      name = "clua__array" .. index,
      size = array.size,
      alignment = array.alignment,
      index = index - 1,
      region = region.number,
      listed = region.listed_at,
    })
  end
  return table.concat(parts)
end

local START = "clua__state clua__own; clua__self clua__ = &clua__own; const uint clua__path = 0; "
  .. "clua__begin(clua__, clua__planned, clua__work); "
local LIST = "clua__bounds clua__listed[CLUA__LISTED] = {}; clua__->listed = clua__listed; "

--- Intel's runtime makes sub-groups out of its vectors, and refuses a second hint of their length.
---@param rewriter clua.Rewriter
---@param group? integer[]
---@return string
local function write_attributes(rewriter, group)
  local unit, attributes = rewriter.unit, ""
  local needs_vectors = unit.text:find("sub_group", unit.start, true)
    or unit.text:find("intel_vec_len_hint", unit.start, true)
  if rewriter.traits.vectorizer_crashes and not needs_vectors then
    attributes = "__attribute__((intel_vec_len_hint(1))) "
  end
  if group then
    local form = "__attribute__((reqd_work_group_size(%d, %d, %d))) "
    attributes = attributes .. form:format(group[1], group[2] or 1, group[3] or 1)
  end
  return attributes
end

---@param rewriter clua.Rewriter
---@param declaration clua.Syntax
---@param entry clua.Function
---@param group? integer[] that it must be built for
---@return string
local function write_entry(rewriter, declaration, entry, group)
  local hidden = { "global const ulong *restrict clua__planned", "global ulong *clua__work" }
  local edits = {
    {
      from = declaration.name_at,
      to = declaration.name_at + #declaration.name - 1,
      text = format.TWIN_NAME,
    },
    rewriter:add_parameters(declaration, hidden),
  }
  local parts = { START, rewriter.facts.listed > 0 and LIST or "" }
  for position, parameter in ipairs(entry.parameters) do
    parts[#parts + 1] = receive(rewriter, parameter, rewriter.regions[position], edits)
  end
  parts[#parts + 1] = declare_arrays(rewriter)
  parts[#parts + 1] = rewriter.facts.has_groups and "clua__begin_group(clua__); " or ""
  return ("%s%s{%s%s}"):format(
    write_attributes(rewriter, group),
    rewriter:edit(declaration.from, declaration.body_at - 1, edits),
    write_body(entry, table.concat(parts)),
    rewriter:finish()
  )
end

---@param rewriter clua.Rewriter
---@param unit clua.ParsedUnit
---@param group? integer[]
---@return string
local function write_unit(rewriter, unit, group)
  local edits = {}
  rewriter.unit = unit
  for index, declaration in ipairs(unit.declarations) do
    if declaration.kind == "FunctionDecl" then
      local reached =
        rewriter.functions[select(2, rewriter:definition_of(declaration, unit)) or false]
      local edit = { from = declaration.from, to = declaration.to }
      local follows_comma = index > 1 and unit.declarations[index - 1].from == declaration.from
      if reached and not reached.is_entry and follows_comma and not declaration.body_at then
        edit = rewriter:add_hidden_parameters(declaration, reached)
      elseif reached and not reached.is_entry then
        edit.text = write_function(rewriter, declaration, reached)
      elseif reached and declaration.body_at then
        edit.text = write_entry(rewriter, declaration, reached, group)
      elseif declaration.body_at then
        edit.from, edit.text = declaration.body_at, ";"
      end
      edits[#edits + 1] = edit.text and edit
    end
  end
  return predefined.restore_constants(
    rewriter:resolve(rewriter:edit(unit.start, #unit.text, edits))
  )
end

---@param rewriter clua.Rewriter
---@param source clua.TwinSource
---@return string
local function write_header(rewriter, source)
  local facts, traits = rewriter.facts, rewriter.traits
  local numbers = {
    ARRAYS = math.max(#rewriter.arrays, 1),
    POINT_WORDS = (#source.points + 31) // 32,
    LISTED = facts.listed,
    LINE_BITS = source.line_bits,
    ITEM_SHIFT = source.item_shift,
  }
  for name, holds in pairs {
    HAS_GENERIC = rewriter.program.has_generic,
    HAS_GROUPS = source.has_groups,
    HAS_SLOTS = source.has_slots,
    MAY_PART = facts.may_part,
    PUBLISHES = source.publishes,
    JOINS_SUB_GROUPS = facts.joins_sub_groups or false,
    HAS_WARPS = traits.has_warps,
    IS_CPU = traits.is_cpu,
    HAS_LONG_ATOMICS = traits.has_long_atomics,
    RUNS_ITEMS_IN_TURN = traits.runs_items_in_turn,
  } do
    numbers[name] = holds and 1 or 0
  end
  local lines = {
    traits.has_long_atomics and "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
      or "",
    traits.vectorizer_crashes and "#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable\n" or "",
  }
  for _, set in ipairs { format.numbers, numbers } do
    for _, name in ipairs(check.sorted_keys(set)) do
      lines[#lines + 1] = ("#define CLUA__%s %s\n"):format(name, set[name])
    end
  end
  for _, name in ipairs {
    "state",
    "bounds",
    "races",
    source.has_groups and "barriers" or "",
    facts.has_images and "images" or "",
  } do
    lines[#lines + 1] = core.shipped_kernel(("sanitizer/%s.h"):format(name))
  end
  return table.concat(lines)
end

--- What the kernel is, and how it is launched.
---@class clua.TwinRequest
---@field name string
---@field aliases table<integer|"shared", integer> the first position that each argument overlaps
---@field group? integer[] if the driver must be told, to leave enough registers for it
---@field counts? boolean what it reaches, for coverage
---@field traits clua.Traits
---@field allows fun(place: string, kind: string): boolean

--- Raises a plain message if the kernel cannot have one.
---@param program clua.ParsedProgram
---@param request clua.TwinRequest
---@return clua.TwinSource
function twin.write(program, request)
  local rewriter = Rewriter.new(program, request.traits, request.allows)
  rewriter.counts = request.counts
  local unit, definition = rewriter:find_definition(request.name)
  if not (unit and definition) then
    error("clang does not find it in the source", 0)
  end
  local entry = rewriter:reach(unit, definition)
  entry.is_entry, rewriter.unit = true, unit
  add_arguments(rewriter, entry)
  rewriter:study_barriers()
  for _, reached in ipairs(rewriter.functions) do -- the list grows on the way
    rewriter:rewrite_function(reached)
  end
  rewriter:add_region { name = "", space = "global", is_shared = true, may_be_unwritten = true }
  rewriter:list_objects()
  local lines, facts = rewriter:plan_shadows(request.aliases), rewriter.facts
  local source = {
    units = {},
    options = program.options .. " -w",
    regions = rewriter.regions,
    sites = rewriter.sites,
    lines = lines,
    points = { table.unpack(rewriter.points) },
    atomic_lines = {},
    line_bits = format.bits_of(#lines),
    private_bytes = STATE_BYTES + #rewriter.points // 8 + TEMPORARY_BYTES * facts.listed,
    has_groups = facts.has_groups or false,
    has_slots = facts.has_local_cells or facts.may_part,
    publishes = facts.publishes or false,
    is_unordered = facts.is_unordered or false,
  }
  source.item_shift = format.FLAG_BITS
    + source.line_bits
    + math.max(source.line_bits, format.LEAST_HASH_BITS)
  for _, reached in ipairs(rewriter.functions) do
    source.private_bytes = source.private_bytes
      + TEMPORARY_BYTES * (#reached.temporaries + #reached.parameters)
  end
  for _, access in ipairs(rewriter.accesses) do
    if access.atomic and access.shadow then
      source.atomic_lines[access.site.place] = true
    end
  end
  local header = write_header(rewriter, source)
  for index, each in ipairs(program.units) do
    source.units[index] = header .. write_unit(rewriter, each, request.group)
  end
  for _, region in ipairs(source.regions) do
    region.bounds = nil
  end
  return source
end

return twin
