--- The candidates of a search, and the order in which to try them.
local check = require "clua.check"
local numbers = require "clua.numbers"

local space = {}

local MOST_COMBINATIONS = 1000000

---@class clua.Space
---@field names string[]
---@field values any[][] for each name
---@field candidates integer[] each a number whose digits pick the values
---@field allowed table<integer, true>

---@param value any
---@return string
local function value_text(value)
  if type(value) == "table" then
    return numbers.list(value)
  elseif type(value) == "string" and not value:find "^%S+$" then
    return '"' .. value .. '"'
  end
  return type(value) == "number" and numbers.format(value) or tostring(value)
end

--- Text such as "TILE=8 group={8, 8}".
---@param parameters table<string, any>
---@return string
function space.label(parameters)
  local parts = {}
  for index, name in ipairs(check.sorted_keys(parameters)) do
    parts[index] = name .. "=" .. value_text(parameters[name])
  end
  return table.concat(parts, " ")
end

---@param self clua.Space
---@param candidate integer
---@return table<string, any>
function space.parameters(self, candidate)
  local parameters = {}
  for position, values in ipairs(self.values) do
    parameters[self.names[position]] = values[candidate % #values + 1]
    candidate = candidate // #values
  end
  return parameters
end

---@param parameters table<string, any[]>
---@param where? fun(parameters: table): any
---@return clua.Space
function space.new(parameters, where)
  local self = { names = check.sorted_keys(parameters), values = {}, candidates = {}, allowed = {} }
  local size = 1
  for position, name in ipairs(self.names) do
    local values = parameters[name]
    self.values[position], size = values, size * #values
    if size > MOST_COMBINATIONS then
      check.fail("the parameters have more than %d combinations", MOST_COMBINATIONS)
    end
  end
  for candidate = 0, size - 1 do
    if not where or where(space.parameters(self, candidate)) then
      self.candidates[#self.candidates + 1], self.allowed[candidate] = candidate, true
    end
  end
  if #self.candidates == 0 then
    check.fail "`where` allows no candidate"
  end
  return self
end

--- The allowed candidates that differ from this one by one step of one parameter.
---@param self clua.Space
---@param candidate integer
---@return integer[]
local function neighbours(self, candidate)
  local found, weight = {}, 1
  for _, values in ipairs(self.values) do
    local digit = candidate // weight % #values
    for _, step in ipairs { -1, 1 } do
      local other = candidate + step * weight
      if values[digit + step + 1] ~= nil and self.allowed[other] then
        found[#found + 1] = other
      end
    end
    weight = weight * #values
  end
  return found
end

local SCOUTS = 6

--- Gives every candidate once: a few from all over the space, then by turns two neighbours of the
--- best so far and another from anywhere. A search that is cut short has then tried the likeliest.
--- The order is the same each time, and leaves math.random alone.
---@param self clua.Space
---@param best_so_far fun(): integer?
---@return fun(): integer?
function space.walk(self, best_so_far)
  local left, given, count, seed = table.move(self.candidates, 1, #self.candidates, 1, {}), {}, 0, 1
  local function from_anywhere()
    while #left > 0 do
      seed = seed * 6364136223846793005 + 1442695040888963407
      local index = (seed >> 33) % #left + 1
      left[index], left[#left] = left[#left], left[index]
      local candidate = table.remove(left)
      if not given[candidate] then
        return candidate
      end
    end
  end
  return function()
    count = count + 1
    local best, chosen = count > SCOUTS and count % 3 ~= 0 and best_so_far(), nil
    for _, candidate in ipairs(best and neighbours(self, best) or {}) do
      chosen = chosen or not given[candidate] and candidate or nil
    end
    chosen = chosen or from_anywhere()
    given[chosen or -1] = true
    return chosen
  end
end

return space
