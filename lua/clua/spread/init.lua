--- cl.spread: independent pieces of a job, over several devices.
local check = require "clua.check"
local contexts = require "clua.context"
local core = require "clua.core"
local schedule = require "clua.spread.schedule"

local spread = {}

--- Contexts stay open, and with them their compiled kernels, by device, precision and how many
--- times the list has already named the device.
---@type table<string, clua.Context>
local opened = {}

---@param selectors any[]
---@param precision string
---@return clua.Context[]
local function contexts_for(selectors, precision)
  local list, uses = {}, {}
  for index, selector in ipairs(selectors) do
    if core.class_of(selector) == "context" then
      list[index] = selector
    else
      local device = contexts.select(
        check.value(selector, "context|device|string|number", "each of the devices")
      )
      uses[device] = (uses[device] or 0) + 1
      local key = ("%d %s %s"):format(uses[device], precision, device.handle)
      if not select(2, core.class_of(opened[key])) then
        opened[key] = contexts.open { device = device, precision = precision }
      end
      list[index] = opened[key]
    end
  end
  return #list > 0 and list or check.fail "the list of devices is empty"
end

---@param axis integer
---@param from integer
---@param to integer
---@return table
local function slab_index(axis, from, to)
  local index = {}
  for each = 1, axis do
    index[each] = each == axis and { from, to } or {}
  end
  return index
end

---@param options clua.SpreadOptions
---@return clua.Array[]
---@return integer axis
---@return integer length
local function check_slabs(options)
  local arrays = type(options.slabs) == "table" and options.slabs or { options.slabs }
  local axis, length = options.axis or 1, nil
  for index = 1, math.max(#arrays, 1) do
    local shape = check.value(arrays[index], "array", "each of the slabs").shape
    axis = axis < 0 and #shape + 1 + axis or axis
    if not shape[axis] or shape[axis] ~= (length or shape[axis]) then
      check.fail(
        "array %d of the slabs needs an axis %s%s",
        index,
        options.axis or 1,
        length and " of length " .. length or ""
      )
    end
    length = shape[axis]
  end
  return arrays, axis, length
end

--- Puts the slabs' results side by side along the axis.
---@param pieces clua.Piece[]
---@param axis integer
---@param length integer
---@param home clua.Context
---@return clua.Array
local function gather(pieces, axis, length, home)
  local whole
  for _, piece in ipairs(pieces) do
    local shape =
      check.value(piece.result, "array", "the result of a slab, with no `reduce`,").shape
    if shape[axis] ~= piece.to - piece.from + 1 then
      check.fail(
        "a slab of length %d gave a result of length %s along axis %d: give a `reduce`",
        piece.to - piece.from + 1,
        shape[axis],
        axis
      )
    end
    shape[axis] = length
    whole = whole or home:empty(shape, piece.result.type)
    whole[slab_index(axis, piece.from, piece.to)] = piece.result
    piece.result = nil
  end
  return whole
end

--- In the order of the pieces, whichever device finished first.
---@param pieces clua.Piece[]
---@param reduce function|clua.Ufunc
---@return any
local function fold(pieces, reduce)
  local total = pieces[1] and pieces[1].result
  for index = 2, #pieces do
    total = reduce(total, pieces[index].result)
  end
  return total
end

---@param options clua.SpreadOptions
---@return any result
---@return integer[] shares
function spread.spread(options)
  if not options or not options.work or (options.tasks == nil) == (options.slabs == nil) then
    check.fail "cl.spread needs `work`, and either `tasks` or `slabs`"
  elseif options.tasks and options.axis then
    check.fail "cl.spread cuts `slabs` along `axis`, so `tasks` cannot have one"
  end
  local arrays, axis, length = {}, 1, #(options.tasks or {})
  if options.slabs then
    arrays, axis, length = check_slabs(options)
  end
  local home = arrays[1] and arrays[1].context or core.default_context()
  local team, prepared = contexts_for(options.devices or contexts.devices(), home.precision), {}

  local function start(context, from, to)
    if options.setup and prepared[context] == nil then
      prepared[context] = options.setup(context) or false
    end
    local piece = { context = context, from = from, to = to, state = prepared[context] or nil }
    if options.tasks then
      return options.work(piece, options.tasks[from])
    end
    local slabs = {}
    for index, array in ipairs(arrays) do
      slabs[index] = context:array(array[slab_index(axis, from, to)])
    end
    return options.work(piece, table.unpack(slabs))
  end

  local pieces, shares = schedule.run(team, length, options.slabs ~= nil, start, home)
  if options.reduce then
    return fold(pieces, options.reduce), shares
  elseif options.slabs then
    return gather(pieces, axis, length, home), shares
  end
  local results = {}
  for index, piece in ipairs(pieces) do
    results[index] = piece.result
  end
  return results, shares
end

return spread
