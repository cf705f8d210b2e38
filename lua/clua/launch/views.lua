--- Launches with views that a plain pointer cannot describe. Such a view is copied, and copied back
--- after the kernel. Views that overlap must stay the same memory. If they are contiguous, a second
--- kernel adds the offsets and calls the user's; otherwise the launch is refused.
local check = require "clua.check"
local core = require "clua.core"
local traits = require "clua.traits"

local views = {}

--- One distinct view among the arguments.
---@class clua.ViewUse
---@field array clua.Array
---@field place clua.Placement
---@field positions integer[] of its parameters; none for memory that is reached by its address
---@field writer? integer the position of a parameter that the kernel can write through
---@field writes boolean whether a write to it is allowed and possible
---@field stays? boolean in place, because it overlaps another view and one of the two is written
---@field words? clua.Array the bits of `array`, where it is copied
---@field copy? clua.Array
---@field argument? clua.Array|clua.Buffer what the driver gets

---@param uses clua.ViewUse[]
---@param array clua.Array
---@param place clua.Placement
---@return clua.ViewUse
local function use_of(uses, array, place)
  for _, use in ipairs(uses) do
    if use.place.read_only == place.read_only and core.sharing(use.array, array) == "all" then
      return use
    end
  end
  uses[#uses + 1] = { array = array, place = place, positions = {}, writes = false }
  return uses[#uses]
end

---@param kernel clua.Kernel
---@param range any
---@param arguments table
---@return clua.ViewUse[]
local function find_uses(kernel, range, arguments)
  local uses = {}
  for position, parameter in ipairs(kernel.parameters) do
    local array = arguments[position]
    local class = core.class_of(array)
    if parameter.kind == "pointer" and (class == "array" or class == "buffer") then
      local place = core.placement(array)
      local use = use_of(uses, array, place)
      table.insert(use.positions, position)
      if parameter.writes and not use.writer then
        use.writer, use.writes = position, not place.read_only
      end
    end
  end
  for _, array in ipairs(type(range) == "table" and range.svm or {}) do
    uses[#uses + 1] =
      { array = array, place = core.placement(array), positions = {}, writes = true }
  end
  return uses
end

---@param parameter clua.Parameter
---@return integer
local function alignment_of(parameter)
  local element = parameter.type
  if type(element) == "string" then
    return core.type_info(element).size
  end
  -- No struct needs more than the power of two in its size, or than its fields do.
  local most, widest = element and element.size & -element.size or 1, nil
  for _, field in ipairs(element and element.fields or {}) do
    widest = math.max(widest or 1, alignment_of(field))
  end
  return math.min(most, widest or most)
end

--- Why the kernel cannot get the view where it lies, and the position of the parameter concerned.
---@param kernel clua.Kernel
---@param use clua.ViewUse
---@return string?
---@return integer?
local function why_copied(kernel, use)
  for _, position in ipairs(use.positions) do
    local alignment = alignment_of(kernel.parameters[position])
    if not use.place.dense then
      return "is not contiguous", use.writer or position
    elseif use.writer and not use.writes then
      return "must not be written", use.writer
    elseif use.place.first % alignment ~= 0 then
      return ("does not start on a multiple of %d bytes"):format(alignment), position
    end
  end
  return nil
end

--- Marks the views that must stay in place, and refuses the launch if one cannot.
---@param kernel clua.Kernel
---@param uses clua.ViewUse[]
local function settle_overlaps(kernel, uses)
  for _, use in ipairs(uses) do
    for _, other in ipairs(uses) do
      if use ~= other and (use.writes or other.writes) and core.sharing(use.array, other.array) then
        use.stays = true
        local reason, position = why_copied(kernel, use)
        if reason then
          local at = other.writer or other.positions[1]
          check.fail(
            "%sit overlaps %s, and the kernel can write to one of them: this view %s, so they "
              .. "cannot be the same memory during the launch; pass a :copy() of one",
            kernel.parameters[position].subject,
            at and ("argument %d (%s)"):format(at, kernel.parameters[at].declaration)
              or "an array of the option svm",
            reason
          )
        end
      end
    end
  end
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
    -- A parameter may have the kernel's own name, which it would hide from the call.
    local name = "clua_argument_" .. position
    declarations[position] = parameter.declaration:sub(1, -#parameter.name - 1) .. name
    arguments[position], parameters[position] = name, parameter
    if parameter.kind == "pointer" then
      arguments[position] = ("(__typeof__(%s))((%s char *)%s + clua_offsets[%d])"):format(
        name,
        parameter.space,
        name,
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
      offset_kernels[kernel] = core.kernel(executable, "clua_offset", {
        name = kernel.name,
        signature = kernel.signature,
        parameters = parameters,
        private_bytes = programs.private_bytes(kernel),
      })
      return offset_kernels[kernel]
    end
    problem = log
  end
  return check.fail("kernel '%s' cannot take views that overlap: %s", kernel.name, problem)
end

---@param kernel clua.Kernel
---@param use clua.ViewUse
local function copy_back(kernel, use)
  local words, copy = use.words, use.copy
  ---@cast words clua.Array
  ---@cast copy clua.Array
  if use.writes then
    words:assign(copy)
  elseif copy:ne(words):any() then
    check.fail(
      "%sthe kernel wrote to %s",
      kernel.parameters[use.writer].subject,
      use.place.read_only
    )
  end
end

--- Whether the view is a constant argument that lies in more memory than one may have.
---@param kernel clua.Kernel
---@param use clua.ViewUse
---@return boolean
local function is_too_large(kernel, use)
  for _, position in ipairs(use.positions) do
    if kernel.parameters[position].is_constant then
      local whole <close> = core.whole_storage(use.array)
      return #whole > traits.of(kernel.context).max_constant_size
    end
  end
  return false
end

---@param kernel clua.Kernel
---@param range any
---@param ... any
---@return clua.Event
function views.launch(kernel, range, ...)
  local arguments, offsets = table.pack(...), {}
  local original = { kernel = kernel, views = {}, read_only = {} }
  local uses = find_uses(kernel, range, arguments)
  settle_overlaps(kernel, uses)
  for _, use in ipairs(uses) do
    local place, offset = use.place, nil
    local is_direct = place.dense and place.first == 0 and (use.writes or not use.writer)
    local is_replaced = use.positions[1] and (not is_direct or is_too_large(kernel, use))
    if is_replaced and use.stays then
      use.argument, offset = core.whole_storage(use.array), place.first
    elseif is_replaced then
      use.words = core.words(use.array)
      use.copy = use.words:copy()
      use.argument = core.whole_storage(use.copy)
    end
    for _, position in ipairs(is_replaced and use.positions or {}) do
      arguments[position], offsets[position] = use.argument, offset
      original.views[position] = use.stays and use.array or nil
      original.read_only[position] = place.read_only
    end
  end
  local launched = kernel
  if next(offsets) then
    for position = 1, arguments.n do
      offsets[position] = offsets[position] or 0
    end
    launched, arguments.n = with_offsets(kernel), arguments.n + 1
    arguments[arguments.n] = offsets
  end
  local _ <close> = core.checked()
    and core.sanitizes()
    and require("clua.sanitizer").stand_in(launched, original)
  local event = launched:enqueue(range, table.unpack(arguments, 1, arguments.n))
  -- Every write goes back before a view that must not be written can raise its error.
  for _, writes in ipairs { true, false } do
    for _, use in ipairs(uses) do
      if use.copy and use.writes == writes then
        if use.writer then
          copy_back(kernel, use)
        end
        use.copy:close()
        use.argument:close()
      end
    end
  end
  return event
end

return views
