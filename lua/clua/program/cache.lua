--- The disk cache. Entries are written whole and carry a checksum; any failure is only a miss.
local core = require "clua.core"
local files = require "clua.files"

local cache = {}

local MEBIBYTE = 1 << 20
local BLOCK_BYTES = 4096 -- what even an empty entry takes on disk
local CHECKSUM_LENGTH = #core.hash ""

--- Set by a host, in place of the environment's choice. The empty string turns the cache off.
---@type string?
cache.folder_override = nil

---@param name string
---@return string?
local function setting(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

---@return string? folder nil if the cache is off
function cache.folder()
  local chosen = cache.folder_override or os.getenv "CLUA_CACHE_DIR"
  if chosen then
    return chosen ~= "" and chosen or nil
  end
  local base = setting "XDG_CACHE_HOME" or setting "HOME" and setting "HOME" .. "/.cache"
  return base and base .. "/clua"
end

---@param key string
---@return string?
local function path_of(key)
  local folder = cache.folder()
  return folder and ("%s/%s.clua"):format(folder, key)
end

--- Removes the least recently used entries, and nothing that is not ours.
---@param folder string
---@param limit number
local function evict(folder, limit)
  local entries, total = {}, 0
  for _, name in ipairs(core.list_directory(folder) or {}) do
    local path = folder .. "/" .. name
    local kind, size, used = core.stat(path)
    if kind == "file" and #(name:match "^(%x+)%.clua" or "") == CHECKSUM_LENGTH then
      entries[#entries + 1] = { path = path, size = math.max(size, BLOCK_BYTES), used = used }
      total = total + entries[#entries].size
    end
  end
  table.sort(entries, function(a, b)
    return a.used > b.used
  end)
  while total > limit and #entries > 0 do
    local oldest = table.remove(entries)
    os.remove(oldest.path)
    total = total - oldest.size
  end
end

local written_since_eviction = math.huge

---@param key string
---@param contents string
function cache.put(key, contents)
  local folder = cache.folder()
  if not (folder and files.make_folder(folder)) then
    return
  end
  files.replace(path_of(key) --[[@as string]], core.hash(key .. contents), contents)
  local limit = (tonumber(setting "CLUA_CACHE_MEGABYTES") or 512) * MEBIBYTE
  written_since_eviction = written_since_eviction + math.max(#contents, BLOCK_BYTES)
  if written_since_eviction > limit / 16 then
    written_since_eviction = 0
    evict(folder, limit * 15 / 16)
  end
end

---@param key string
---@return string? contents nil if the entry is missing or damaged
---@return boolean? existed
function cache.get(key)
  local path = path_of(key)
  local entry = path and files.read(path)
  if not entry then
    return nil
  end
  local contents = entry:sub(CHECKSUM_LENGTH + 1)
  if entry:sub(1, CHECKSUM_LENGTH) ~= core.hash(key .. contents) then
    return nil, true
  end
  core.touch(path --[[@as string]])
  return contents, true
end

return cache
