--- Argument checks whose errors point at the user's line.
local core = require "clua.core"

local check = {}

---@param format string
---@param ... any
---@return any never
function check.fail(format, ...)
  return core.raise(format:format(...))
end

--- An error's text without the place that raised it.
---@param problem any
---@return string
function check.reason_of(problem)
  return (tostring(problem):gsub("^[^\n]-:%d+: ", ""))
end

---@generic K
---@param map table<K, any>
---@return K[]
function check.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return keys
end

--- Unlike string.lower, the same under every locale.
---@param text string
---@return string
function check.lower(text)
  return (text:gsub("[A-Z]", function(letter)
    return string.char(letter:byte() + 32)
  end))
end

--- The class of a clua object ("array"), or else Lua's type.
---@param value any
---@return string
function check.kind(value)
  return core.class_of(value) or type(value)
end

---@param value any
---@param kinds string separated by "|"
---@param what string
function check.refuse_kind(value, kinds, what)
  local wanted = kinds:gsub("|", " or ")
  local article = wanted:find "^[aeio]" and "an" or "a"
  check.fail("%s must be %s %s, got %s", what, article, wanted, core.describe(value))
end

---@param called string
---@param key any
---@param known table<string, any>
function check.refuse_option(called, key, known)
  local names = table.concat(check.sorted_keys(known), ", ")
  check.fail("%s: unknown option %s; the options are: %s", called, core.describe(key), names)
end

---@param called string
---@param parameters string[]
---@param given integer
---@return string
function check.surplus_message(called, parameters, given)
  if #parameters == 0 then
    return ("%s takes no arguments, got %d"):format(called, given)
  end
  return ("%s takes at most %d argument%s (%s), got %d"):format(
    called,
    #parameters,
    #parameters == 1 and "" or "s",
    table.concat(parameters, ", "),
    given
  )
end

---@param called string
---@param parameters string[]
---@param given integer
function check.refuse_surplus(called, parameters, given)
  core.raise(check.surplus_message(called, parameters, given))
end

---@generic T
---@param value T
---@param kinds string as `check.kind` names them, separated by "|"
---@param what string
---@return T
function check.value(value, kinds, what)
  if not ("|" .. kinds .. "|"):find("|" .. check.kind(value) .. "|", 1, true) then
    check.refuse_kind(value, kinds, what)
  end
  return value
end

--- Accepts nil, or a table whose keys are all in `known`, with values of the kinds given there.
---@param options any
---@param known table<string, string>
---@return table
function check.options(options, known)
  if options == nil then
    return {}
  end
  for key, value in pairs(check.value(options, "table", "the options")) do
    if not known[key] then
      local names = table.concat(check.sorted_keys(known), ", ")
      check.fail("unknown option %s; the options are: %s", core.describe(key), names)
    end
    check.value(value, known[key], "option " .. key)
  end
  return options
end

--- One string, or a list of them, as a list.
---@param value string|string[]|nil
---@param what string
---@return string[]
function check.strings(value, what)
  if type(value) ~= "table" then
    return { value }
  end
  for key, item in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > #value then
      check.fail("%s must be a list, but has the key %s", what, core.describe(key))
    end
    check.value(item, "string", "each entry of " .. what)
  end
  return table.move(value, 1, #value, 1, {})
end

return check
