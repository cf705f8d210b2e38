--- assert.matches_snapshot: an array against a .npy file that is only written on request.
local check = require "clua.check"
local compare = require "clua.testing.compare"
local core = require "clua.core"
local dtypes = require "clua.npy.dtypes"
local files = require "clua.files"
local npy = require "clua.npy"

local snapshot = {}

local HOW_TO_WRITE = "`clua test --update-snapshots`, or CLUA_UPDATE_SNAPSHOTS=1,"

---@param path string
---@param actual clua.Array
---@param options? clua.Tolerance
---@return boolean
---@return string
local function compare_with_file(path, actual, options)
  if not core.stat(path) then
    return false, ("the snapshot %s is missing; %s writes it"):format(path, HOW_TO_WRITE)
  end
  local stored <close> = npy.load(actual.context, path)
  local expected = stored
  if type(actual.type) ~= "string" and dtypes.same(stored.type, actual.type) then
    expected = stored:view(actual.type)
  elseif stored.type ~= actual.type then
    return false, ("the snapshot %s holds %s, not %s"):format(path, stored.type, actual.type)
  end
  local agree, report = compare.allclose(expected, actual, options)
  return agree, ("against the snapshot %s, %s"):format(path, report)
end

---@param path string
---@param actual clua.Array
---@param options? clua.Tolerance
---@param is_negated? boolean then `actual` is what the file must not hold
---@return boolean
---@return string report
function snapshot.matches(path, actual, options, is_negated)
  check.value(path, "string", "the snapshot's path")
  actual = npy.as_saved(check.value(actual, "array", "the actual value"))
  if is_negated and not core.stat(path) then
    check.fail("the snapshot %s is missing", path)
  elseif is_negated or os.getenv "CLUA_UPDATE_SNAPSHOTS" ~= "1" then
    return compare_with_file(path, actual, options)
  end
  local is_written, report = compare.allclose(actual, actual, options)
  if not is_written then
    return false, ("the snapshot %s was not updated: %s"):format(path, report)
  end
  local is_readable, agree = pcall(compare_with_file, path, actual, options)
  if not (is_readable and agree) then
    files.make_folder(files.folder_of(path))
    npy.save(actual, path)
  end
  return true, ("the snapshot %s is up to date"):format(path)
end

return snapshot
