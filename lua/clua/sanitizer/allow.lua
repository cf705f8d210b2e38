--- The findings that a program accepts: by its option `allow`, and by comments `clua:allow(KIND)`.
local check = require "clua.check"
local core = require "clua.core"

local allow = {}

---@alias clua.Allowance { kind: string, at: string }

local KINDS = { "alignment", "barrier", "bounds", "division", "race", "read_only", "unwritten" }

---@param kind string
---@param where string
local function check_kind(kind, where)
  for _, each in ipairs(KINDS) do
    if each == kind then
      return
    end
  end
  check.fail(
    "%s: unknown kind %s; the kinds are: %s",
    where,
    core.describe(kind),
    table.concat(KINDS, ", ")
  )
end

---@param given table the option
---@return clua.Allowance[]
function allow.from_option(given)
  local list = {}
  for key, entry in pairs(given) do
    if math.type(key) ~= "integer" or key < 1 or key > #given or type(entry) ~= "table" then
      check.fail 'option allow must be a list such as { { kind = "race", at = "blur.cl:13" } }'
    end
    check.options(entry, { kind = "string", at = "string" })
    check_kind(entry.kind, "option allow")
    if not (entry.at or ""):find "^.+:%d+$" then
      check.fail(
        'option allow: at must be a place such as "blur.cl:13", got %s',
        core.describe(entry.at)
      )
    end
    list[key] = { kind = entry.kind, at = entry.at }
  end
  return list
end

--- Adds what the comments of a text allow.
---@param list clua.Allowance[]
---@param text string
---@param place_of fun(line: integer): string? nil for a line that does not count
function allow.add_comments(list, text, place_of)
  local line, counted = 1, 1
  for position, kinds in text:gmatch "()clua:allow%s*%(([^)\n]*)%)" do
    ---@cast position any
    line, counted = line + select(2, text:sub(counted, position):gsub("\n", "")), position
    local place = place_of(line) --[[@as string]]
    for kind in (place and kinds .. "," or ""):gmatch "%s*(.-)%s*," do
      check_kind(kind, ("%s: clua:allow"):format(place))
      list[#list + 1] = { kind = kind, at = place }
    end
  end
end

--- A file may be named by the end of its path.
---@param list clua.Allowance[]
---@return fun(place: string, kind: string): boolean
function allow.test_of(list)
  return function(place, kind)
    for _, each in ipairs(list) do
      local at = each.at:gsub("^%./", "")
      if each.kind == kind and (place == at or place:sub(-#at - 1) == "/" .. at) then
        return true
      end
    end
    return false
  end
end

return allow
