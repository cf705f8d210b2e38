--- The first and last value of an integer in a loop whose limits come from data, as in
--- `for at = starts[row], starts[row + 1] - 1`. A test of those two does not change in the loop, so
--- the driver's compiler moves it out, and makes a copy of the loop that has no check.
local spans = {}

--- Magnitudes below this leave room for sums in a `long`.
local LARGEST = 2 ^ 61

---@class clua.Span
---@field low string code of a long
---@field high string
---@field magnitude number which neither of them passes

---@param low clua.Value whose code always gives the same value
---@param high clua.Value likewise
---@return clua.Span
local function between(low, high)
  return {
    low = ("(long)(%s)"):format(low.code),
    high = ("(long)(%s)"):format(high.code),
    magnitude = math.max(-1.0 * low.low, low.high, -1.0 * high.low, high.high),
  }
end

--- Notes that a counter stays between two fixed values.
---@param scope clua.Scope
---@param counter string its C name
---@param low clua.Value
---@param high clua.Value
function spans.count(scope, counter, low, high)
  scope.spans[counter] = between(low, high)
end

--- Notes the span of a sum or difference of two stable values, if either has one.
---@param scope clua.Scope
---@param result clua.Value
---@param symbol string
---@param a clua.Value
---@param b clua.Value
function spans.combine(scope, result, symbol, a, b)
  if symbol ~= "+" and symbol ~= "-" or not (scope.spans[a.code] or scope.spans[b.code]) then
    return
  end
  local x, y = scope.spans[a.code] or between(a, a), scope.spans[b.code] or between(b, b)
  if x.magnitude + y.magnitude < LARGEST then
    scope.spans[result.code] = {
      low = ("(%s %s %s)"):format(x.low, symbol, symbol == "+" and y.low or y.high),
      high = ("(%s %s %s)"):format(x.high, symbol, symbol == "+" and y.high or y.low),
      magnitude = x.magnitude + y.magnitude,
    }
  end
end

--- The C condition that an index is from 1 to `length` all through its loop, if it has a span.
---@param scope clua.Scope
---@param index clua.Value
---@param length string
---@return string?
function spans.stays_inside(scope, index, length)
  local span = scope.spans[index.code]
  return span and ("%s >= 1 && %s <= %s"):format(span.low, span.high, length)
end

return spans
