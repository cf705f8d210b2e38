--- What a spec can rely on in one output, from several replays beside the recording.
local compare = require "clua.testing.compare"
local data = require "clua.record.data"

local stability = {}

--- The outputs of the replays.
---@class clua.Sightings
---@field output clua.SpecOutput
---@field expected clua.Array
---@field misses integer the replays that differ from the recording
---@field first? clua.Array
---@field varies? boolean the replays differ from each other
---@field has_other_values? boolean some replay is more than the recording in another order
---@field misses_by_element? clua.Array

--- `expected` and `actual` are nil if nothing can be compared.
---@alias clua.SpecCheck { expected: string?, actual: string?, tolerance: clua.Tolerance?, remark: string? }

---@param expected clua.Array
---@param actual clua.Array
---@param tolerance clua.Tolerance
---@return clua.Array
local function elements_agree(expected, actual, tolerance)
  local agree = expected:eq(actual)
  if tolerance.rtol then
    agree = agree | expected:isnan() & actual:isnan()
  end
  if tolerance.rtol or tolerance.atol then
    local wanted = tolerance.rtol and expected or expected:astype "float"
    local room = wanted:abs() * (tolerance.rtol or 0) + (tolerance.atol or 0)
    agree = agree | (wanted - actual):abs():le(room) & wanted:isfinite()
  end
  return agree
end

---@param array clua.Array
---@return clua.Array
local function sorted(array)
  return array:reshape({ -1 }):sort()
end

---@param seen clua.Sightings
---@param result clua.Array|clua.Image
function stability.note(seen, result)
  local output, expected = seen.output, seen.expected
  local actual = output.is_image and result:read() or result --[[@as clua.Array]]
  seen.first = seen.first or actual
  if not compare.difference(expected, result, output.tolerance) then
    seen.varies = seen.varies or seen.misses > 0
    return
  end
  seen.misses = seen.misses + 1
  seen.varies = seen.varies or actual:bytes() ~= seen.first:bytes()
  if output.is_plain then
    seen.has_other_values = seen.has_other_values
      or compare.difference(sorted(expected), sorted(actual), output.tolerance) ~= nil
    local missed = (~elements_agree(expected, actual, output.tolerance)):astype "int"
    seen.misses_by_element = (missed + (seen.misses_by_element or 0)):eval()
  end
end

--- An element that differed in one replay alone shows that others may yet differ, so then no part of
--- the output is taken for stable.
---@param seen clua.Sightings
---@return clua.Array? mask
local function stable_elements(seen)
  local misses = seen.misses_by_element
  local stable = misses and not misses:eq(1):any() and misses:eq(0)
  return stable and stable:any() and not stable:all() and stable or nil
end

---@param output clua.SpecOutput
---@return clua.SpecCheck
function stability.whole(output)
  return { expected = output.expected, actual = output.actual, tolerance = output.tolerance }
end

---@param seen clua.Sightings
---@param cause string what may make it differ
---@param folder string
---@return clua.SpecCheck
function stability.check_for(seen, cause, folder)
  local output, check = seen.output, stability.whole(seen.output)
  if seen.misses == 0 then
    return check
  end
  local how = seen.varies and "from run to run" or "from the recording"
  local mask, part, suffix = stable_elements(seen), nil, nil
  if output.is_plain and not seen.has_other_values then
    part, suffix = "its values are compared in any order", ":reshape({ -1 }):sort()"
  elseif mask then
    part = ("only %d of its %d elements are compared"):format(mask:sum(), mask.size)
    suffix = (":select(%s)"):format(data.store(folder, "stable", mask))
  end
  local remark = ("%s differs %s, %s. So %s."):format(
    output.name,
    how,
    cause,
    part or "it is not compared"
  )
  if not suffix then
    return { remark = remark }
  end
  check.remark, check.expected = remark, check.expected .. suffix
  check.actual = check.actual .. (output.is_image and ":read()" or "") .. suffix
  return check
end

return stability
