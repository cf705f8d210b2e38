--- assert.matches_snapshot: an array or an image against a .npy file that is only written on request.
local check = require "clua.check"
local compare = require "clua.testing.compare"
local core = require "clua.core"
local dtypes = require "clua.npy.dtypes"
local files = require "clua.files"
local npy = require "clua.npy"

local snapshot = {}

local HOW_TO_WRITE = "`clua test --update-snapshots`, or CLUA_UPDATE_SNAPSHOTS=1,"

---@param path string
---@param actual clua.Array|clua.Image
---@param options? clua.Tolerance
---@param is_quiet? boolean a difference is no failure, and gets no picture
---@return boolean
---@return string
local function compare_with_file(path, actual, options, is_quiet)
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
  local found = compare.difference(expected, actual, options)
  local picture = path:gsub("%.npy$", "") .. ".diff.png"
  local report = found and compare.explain({ found }, is_quiet, picture) or "all elements agree"
  return not found, ("against the snapshot %s, %s"):format(path, report)
end

---@param path string
---@param actual clua.Array|clua.Image
---@param options? clua.Tolerance
---@param is_negated? boolean then `actual` is what the file must not hold
---@return boolean
---@return string report
function snapshot.matches(path, actual, options, is_negated)
  check.value(path, "string", "the snapshot's path")
  local is_image = check.kind(check.value(actual, "array|image", "the actual value")) == "image"
  actual = is_image and actual or npy.as_saved(actual --[[@as clua.Array]])
  if is_negated and not core.stat(path) then
    check.fail("the snapshot %s is missing", path)
  elseif is_negated or os.getenv "CLUA_UPDATE_SNAPSHOTS" ~= "1" then
    return compare_with_file(path, actual, options, is_negated)
  end
  local unwritten = compare.difference(actual, actual, options)
  if unwritten then
    return false, ("the snapshot %s was not updated: %s"):format(path, unwritten.text)
  end
  local is_readable, agree = pcall(compare_with_file, path, actual, options, true)
  if not (is_readable and agree) then
    files.make_folder(files.folder_of(path))
    npy.save(is_image and actual:read() or actual --[[@as clua.Array]], path)
  end
  return true, ("the snapshot %s is up to date"):format(path)
end

return snapshot
