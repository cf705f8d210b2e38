--- Making a failing case smaller: first its size, then its values.
local shrink = {}

local MOST_TRIALS = 600

--- The fields of a case that hold each of its lengths, and how much was cut from the front of it.
local AXES = { { "size", "skip" }, { "height", "skip_rows" }, { "depth", "skip_slices" } }

---@class clua.Failure
---@field case clua.Case
---@field sample clua.Sample
---@field differences clua.Difference[]

---@class clua.Shrinker
---@field best clua.Failure
---@field trials integer
---@field attempt fun(case: clua.Case): clua.Failure?
local Shrinker = {}
Shrinker.__index = Shrinker

---@generic T: table
---@param original T
---@param changes table
---@return T
local function changed(original, changes)
  local copy = {}
  for _, source in ipairs { original, changes } do
    for key, value in pairs(source) do
      copy[key] = value
    end
  end
  return copy
end

--- Keeps the changes if the case still fails with them.
---@param changes table
---@return boolean
function Shrinker:try(changes)
  self.trials = self.trials + 1
  local failure = self.trials <= MOST_TRIALS and self.attempt(changed(self.best.case, changes))
  self.best = failure or self.best
  return failure and true or false
end

--- Cuts elements from the back or the front, in ever smaller steps.
---@param length string
---@param skip string
---@param least integer
function Shrinker:reduce_axis(length, skip, least)
  local step = self.best.case[length] - least
  while step > 0 do
    local case = self.best.case
    local rest = case[length] - step
    if
      not (self:try { [length] = rest } or self:try { [length] = rest, [skip] = case[skip] + step })
    then
      step = step // 2
    end
    step = math.min(step, self.best.case[length] - least)
  end
end

---@param least integer
---@return boolean is_smaller
function Shrinker:reduce_size(least)
  local before = self.best
  for axis, fields in ipairs(AXES) do
    if before.case[fields[1]] then
      self:reduce_axis(fields[1], fields[2], axis == 1 and least or math.max(1, least))
    end
  end
  return self.best ~= before
end

---@param name string
---@param values table<integer, number> by place
---@return boolean
function Shrinker:try_values(name, values)
  local edits = self.best.case.edits
  return next(values) ~= nil
    and self:try { edits = changed(edits, { [name] = changed(edits[name] or {}, values) }) }
end

--- Sets a stretch of scalars to 0 or to 1, or else as much of each half of it as it can.
---@param name string
---@param first integer
---@param last integer
function Shrinker:flatten(name, first, last)
  for rank = 1, 2 do
    local values = {}
    for _, leaf in ipairs(table.move(self.best.sample.leaves[name] or {}, first, last, 1, {})) do
      local simplest = leaf.domain.simplest
      local is_simple = leaf.value == simplest[1] or leaf.value == simplest[rank]
      values[leaf.place] = not is_simple and simplest[rank] or nil
    end
    if (not next(values) or self:try_values(name, values)) and rank == 1 then
      return
    end
  end
  if first < last and self.trials < MOST_TRIALS then
    self:flatten(name, first, (first + last) // 2)
    self:flatten(name, (first + last) // 2 + 1, last)
  end
end

--- Bisects for the whole number nearest to 0 that still fails.
---@param name string
---@param leaf clua.Leaf
function Shrinker:approach_zero(name, leaf)
  local passing, failing = math.tointeger(leaf.domain.simplest[1]), leaf.value
  if not passing or failing ~= failing or math.abs(failing + 0.0) > 2 ^ 63 then
    return
  end
  local whole = math.tointeger(failing < 0 and math.ceil(failing) or math.floor(failing))
  if not whole or whole ~= failing and not self:try_values(name, { [leaf.place] = whole }) then
    return
  end
  local middle = passing + (whole - passing) // 2
  while middle ~= passing and middle ~= whole and self.trials < MOST_TRIALS do
    if self:try_values(name, { [leaf.place] = middle }) then
      whole = middle
    else
      passing = middle
    end
    middle = passing + (whole - passing) // 2
  end
end

---@param failure clua.Failure
---@param names string[] of the parameters
---@param least integer the smallest size allowed
---@param attempt fun(case: clua.Case): clua.Failure?
---@return clua.Failure
function shrink.minimise(failure, names, least, attempt)
  local self = setmetatable({ best = failure, trials = 0, attempt = attempt }, Shrinker)
  repeat
    self:reduce_size(least)
    for _, name in ipairs(names) do
      self:flatten(name, 1, #(self.best.sample.leaves[name] or {}))
    end
  until not self:reduce_size(least)
  for _, name in ipairs(names) do
    for _, leaf in ipairs(self.best.sample.leaves[name] or {}) do
      self:approach_zero(name, leaf)
    end
  end
  return self.best
end

return shrink
