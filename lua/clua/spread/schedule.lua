--- Deals out a job of `length` units. A device gets its next piece when it has finished the last, so
--- faster ones take more.
local check = require "clua.check"
local core = require "clua.core"

local schedule = {}

---@class clua.Piece
---@field from integer
---@field to integer
---@field result any

---@class clua.Worker
---@field context clua.Context
---@field piece? clua.Piece
---@field event? clua.Event
---@field started? number
---@field rate? number units a second, over its last piece

local PROBES, LONGEST_NAP = 32, 0.002

--- A small first piece shows a device's speed. After that it takes half of its fair share of what
--- is left, so pieces shrink towards the end and the devices finish together.
---@param worker clua.Worker
---@param workers clua.Worker[]
---@param left integer
---@param length integer
---@return integer
local function piece_size(worker, workers, left, length)
  local least, total = math.ceil(length / (PROBES * #workers)), 0
  for _, each in ipairs(workers) do
    total = total + (each.rate or worker.rate or 0)
  end
  local share = #workers == 1 and left
    or worker.rate and math.floor(left * worker.rate / total / 2)
    or 0
  return math.min(left, math.max(least, share))
end

--- Results are computed where they were made, and then brought home.
---@param value any
---@param action fun(array: clua.Array): any
---@return any
local function with_arrays(value, action)
  if core.class_of(value) == "array" then
    return action(value)
  elseif type(value) ~= "table" or getmetatable(value) then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = core.class_of(item) == "array" and action(item) or item
  end
  return copy
end

---@param worker clua.Worker
---@param home clua.Context
---@return boolean
local function collect_if_done(worker, home)
  local status, piece = worker.event.status, worker.piece --[[@as clua.Piece]]
  if status:find "^CL_" then
    check.fail(
      "units %d to %d failed on %s: %s",
      piece.from,
      piece.to,
      worker.context.device,
      status
    )
  elseif status ~= "complete" then
    return false
  end
  worker.rate = (piece.to - piece.from + 1) / math.max(core.clock() - worker.started, 1e-9)
  piece.result = with_arrays(piece.result, function(array)
    return array.context == home and array or home:array(array)
  end)
  worker.piece, worker.event = nil, nil
  return true
end

---@param team clua.Context[]
---@param length integer
---@param divisible boolean whether a piece may be any number of units, or only one
---@param start fun(context: clua.Context, from: integer, to: integer): any queues a piece
---@param home clua.Context
---@return clua.Piece[] in order
---@return integer[] the units that each device took
function schedule.run(team, length, divisible, start, home)
  local workers, pieces, shares, dealt, running, nap = {}, {}, {}, 0, 0, 0
  for index, context in ipairs(team) do
    workers[index], shares[index] = { context = context }, 0
  end
  -- An empty array still has one piece, whose result gives the shape of the whole.
  local function has_more()
    return dealt < length or divisible and #pieces == 0
  end
  while has_more() or running > 0 do
    nap = math.min(2 * nap + 1e-5, LONGEST_NAP)
    for index, worker in ipairs(workers) do
      if worker.piece and collect_if_done(worker, home) then
        running, nap = running - 1, 0
      end
      if not worker.piece and has_more() then
        local size = divisible and piece_size(worker, workers, length - dealt, length) or 1
        local piece = { from = dealt + 1, to = dealt + size }
        worker.piece, worker.started, pieces[#pieces + 1] = piece, core.clock(), piece
        piece.result =
          with_arrays(start(worker.context, piece.from, piece.to), core.methods.array.eval)
        worker.event = worker.context.queue:marker()
        worker.context.queue:flush()
        dealt, shares[index], running = dealt + size, shares[index] + size, running + 1
      end
    end
    core.sleep(nap)
  end
  return pieces, shares
end

return schedule
