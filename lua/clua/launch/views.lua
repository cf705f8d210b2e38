--- Launches with views that a plain pointer cannot describe. Such a view is copied, and copied back
--- after the kernel. Contiguous views that overlap must stay the same memory, so for those a second
--- kernel adds the offsets and calls the user's.
local check = require "clua.check"
local core = require "clua.core"

local views = {}

--- One distinct view among the arguments.
---@class clua.ViewUse
---@field array clua.Array
---@field place clua.Placement
---@field positions integer[] of its parameters
---@field writer? clua.Parameter
---@field overlaps? boolean with another view, where one of the two may be written
---@field copy? clua.Array
---@field original? clua.Array
---@field argument? clua.Array|clua.Buffer what the driver gets

---@param kernel clua.Kernel
---@param arguments table
---@return clua.ViewUse[]
local function find_uses(kernel, arguments)
  local uses, by_key = {}, {}
  for position, parameter in ipairs(kernel.parameters) do
    local array = arguments[position]
    local class = core.class_of(array)
    if parameter.kind == "pointer" and (class == "array" or class == "buffer") then
      local place = core.placement(array)
      local form = place.dense and ""
        or table.concat(place.strides, ",") .. "/" .. table.concat(array.shape, ",")
      local key = ("%p %d %d %s"):format(place.storage, place.first, place.stop, form)
      if not by_key[key] then
        by_key[key] = { array = array, place = place, positions = {} }
        uses[#uses + 1] = by_key[key]
      end
      table.insert(by_key[key].positions, position)
      by_key[key].writer = by_key[key].writer or parameter.writes and parameter or nil
    end
  end
  for _, a in ipairs(uses) do
    for _, b in ipairs(uses) do
      local meet = a ~= b
        and a.place.storage == b.place.storage
        and a.place.first < b.place.stop
        and b.place.first < a.place.stop
      a.overlaps = a.overlaps or meet and (a.writer or b.writer) ~= nil
    end
  end
  return uses
end

---@type table<clua.Kernel, clua.Kernel>
local offset_kernels = setmetatable({}, { __mode = "k" })

--- The kernel with one more argument: a table of byte offsets, one for each parameter.
---@param kernel clua.Kernel
---@return clua.Kernel
local function with_offsets(kernel)
  if offset_kernels[kernel] then
    return offset_kernels[kernel]
  end
  local programs = require "clua.program"
  local declarations, arguments, parameters = {}, {}, {}
  for position, parameter in ipairs(kernel.parameters) do
    declarations[position], parameters[position] = parameter.declaration, parameter
    arguments[position] = parameter.name
    if parameter.kind == "pointer" then
      arguments[position] = ("(__typeof__(%s))((%s char *)%s + clua_offsets[%d])"):format(
        parameter.name,
        parameter.space,
        parameter.name,
        position - 1
      )
    end
  end
  parameters[#parameters + 1] = { kind = "pointer", type = "long", subject = "the offsets: " }
  local group = kernel.compile_work_group_size
  local text = ("kernel %s void clua_offset(%s, global const long *clua_offsets) { %s(%s); }\n"):format(
    group[1] > 0 and ("__attribute__((reqd_work_group_size(%s)))"):format(table.concat(group, ", "))
      or "",
    table.concat(declarations, ", "),
    kernel.name,
    table.concat(arguments, ", ")
  )
  local problem = "its source is not known"
  for _, extended in
    ipairs(
      require("clua.program.probe").extended(programs.sources_of(kernel.program), kernel.name, text)
    )
  do
    local executable, log = require("clua.program.build").cached(kernel.context, extended)
    if executable then
      offset_kernels[kernel] = core.kernel(
        executable,
        "clua_offset",
        { name = kernel.name, signature = kernel.signature, parameters = parameters }
      )
      return offset_kernels[kernel]
    end
    problem = log
  end
  return check.fail("kernel '%s' cannot take views that overlap: %s", kernel.name, problem)
end

---@param use clua.ViewUse
local function copy_back(use)
  local copy = use.copy --[[@as clua.Array]]
  if not use.original then
    use.array:assign(copy)
    return
  end
  local new <close>, target = core.words(copy), core.words(use.array)
  local changed = new:ne(core.words(use.original))
  if not use.place.read_only then
    target:assign(require("clua").where(changed, new, target))
  elseif changed:any() then
    check.fail("%sthe kernel wrote to %s", use.writer.subject, use.place.read_only)
  end
end

---@param kernel clua.Kernel
---@param range any
---@param ... any
---@return clua.Event
function views.launch(kernel, range, ...)
  local arguments, offsets = table.pack(...), nil
  local uses = find_uses(kernel, arguments)
  for _, use in ipairs(uses) do
    local place, argument = use.place, use.array
    local is_guarded = use.writer and place.read_only
    if place.dense and place.first > 0 and use.overlaps and not is_guarded then
      offsets = offsets or {}
      argument = core.whole_storage(argument)
    elseif not place.dense or place.first > 0 or is_guarded then
      use.array = core.class_of(argument) == "buffer" and argument:view "uchar" or argument
      use.copy = use.array:copy()
      -- Where another argument may write the same elements, only this one's changes go back.
      use.original = use.writer and (use.overlaps or is_guarded) and use.copy:copy() or nil
      argument = core.whole_storage(use.copy)
    end
    for _, position in ipairs(use.positions) do
      arguments[position] = argument
      if offsets and argument ~= use.array and not use.copy then
        offsets[position] = place.first
      end
    end
    use.argument = argument
  end
  if offsets then
    for position = 1, arguments.n do
      offsets[position] = offsets[position] or 0
    end
    kernel, arguments.n = with_offsets(kernel), arguments.n + 1
    arguments[arguments.n] = offsets
  end
  local event = kernel:enqueue(range, table.unpack(arguments, 1, arguments.n))
  for _, use in ipairs(uses) do
    if use.copy and use.writer then
      copy_back(use)
    end
    if use.copy then
      use.copy:close()
      use.argument:close()
    end
  end
  return event
end

return views
