--- Finds the header that a name stands for.
local core = require "clua.core"
local files = require "clua.files"

local search = {}

--- Where headers are looked for: a folder on disk, or one among texts that are held by name.
---@class clua.Place
---@field folder string
---@field store? "named"|"shipped"

---@class clua.Search
---@field named table<string, string>
---@field places clua.Place[] in order; the last holds clua's own headers
---@field quoted_only table<clua.Place, true>
---@field kinds table<string, string> of the paths that have been tried

--- A file, and how it was come by.
---@class clua.Found
---@field name string as messages show it
---@field identity string the same however it was reached
---@field text? string unless it is on disk
---@field beside? clua.Place
---@field position? integer of the place that had it, or that had the file which it is beside

--- Resolves `.` and `..`, as a file system would for texts that are in none.
---@param path string
---@return string
local function normal(path)
  local parts = {}
  for part in path:gmatch "[^/]+" do
    if part == ".." and #parts > 0 and parts[#parts] ~= ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return (path:match "^/" or "") .. table.concat(parts, "/")
end

---@param named table<string, string>
---@param quoted_folders string[] searched only for `"name"`
---@param folders string[]
---@return clua.Search
function search.new(named, quoted_folders, folders)
  local new =
    { named = {}, places = { { folder = ".", store = "named" } }, quoted_only = {}, kinds = {} }
  for name, text in pairs(named) do
    if not named[normal(name)] or name == normal(name) then
      new.named[normal(name)] = text
    end
  end
  for _, list in ipairs { quoted_folders, folders } do
    local seen = {}
    for _, folder in ipairs(list) do
      local identity, place = core.real_path(folder), { folder = folder }
      if identity and not seen[identity] then
        seen[identity] = true
        new.places[#new.places + 1] = place
        new.quoted_only[place] = list == quoted_folders or nil
      end
    end
  end
  new.places[#new.places + 1] = { folder = ".", store = "shipped" }
  return new
end

---@param path string
---@return clua.Found
function search.on_disk(path)
  local beside = { folder = files.folder_of(path) }
  return { name = path, identity = core.real_path(path) or path, beside = beside }
end

---@param state clua.Search
---@param place clua.Place
---@param name string
---@return clua.Found?
local function look_in(state, place, name)
  local path = files.join(place.folder, name)
  if not place.store then
    state.kinds[path] = state.kinds[path] or core.stat(path) or "missing"
    return state.kinds[path] == "file" and search.on_disk(path) or nil
  end
  path = normal(path)
  local text = state.named[path] ---@type string?
  if place.store == "shipped" then
    text = core.shipped_kernel(path)
  end
  local beside = { folder = files.folder_of(path), store = place.store }
  return text
    and { name = path, identity = place.store .. ":" .. path, text = text, beside = beside }
end

---@param state clua.Search
---@param name string
---@param is_quoted boolean
---@param from clua.Found
---@param after integer? the position of the last place to pass over
---@return clua.Found?
local function find(state, name, is_quoted, from, after)
  local order, beside = {}, from.beside
  for position = (after or 0) + 1, #state.places do
    local place = state.places[position]
    if is_quoted or after or not state.quoted_only[place] then
      order[#order + 1] = { place = place, position = position }
    end
  end
  if beside and not after then
    -- For <name> a C compiler would not look here, so this is only for what it would not find.
    local rank = is_quoted and (beside.store == "named" and 1 or 2) or #order
    table.insert(order, rank, { place = beside })
  end
  for _, each in ipairs(order) do
    local found = look_in(state, each.place, name)
    if found then
      found.position = each.position or from.position
      return found
    end
  end
end

---@param state clua.Search
---@param header string with its quotes or angle brackets
---@param from clua.Found the file that names it
---@param is_next boolean for `#include_next`
---@return clua.Found?
function search.find(state, header, from, is_next)
  local name, is_quoted = header:sub(2, -2), header:sub(1, 1) == '"'
  local after = is_next and from.position or nil
  local found = find(state, name, is_quoted, from, after)
  if not found and name:find("\\", 1, true) then -- as written on Windows
    found = find(state, (name:gsub("\\", "/")), is_quoted, from, after)
  end
  return found
end

return search
