--- The macros that go before a program's own text.
local check = require "clua.check"
local core = require "clua.core"
local tokens = require "clua.program.tokens"

local prelude = {}

local SPECIAL_FLOATS = { nan = "NAN", inf = "INFINITY", ["-inf"] = "(-INFINITY)" }

---@param name string
---@param value string|number|boolean
---@return string
local function macro_text(name, value)
  check.value(value, "string|number|boolean", "define " .. name)
  if type(value) == "boolean" then
    return "1"
  elseif value == math.mininteger then
    return "LONG_MIN"
  elseif type(value) == "number" then
    local text = require("clua.numbers").format(value)
    return SPECIAL_FLOATS[text] or text
  end
  -- A directive on the next line must still be one.
  if value:find "[\0\r\n]" or #tokens.outline(("#define X %s\n#"):format(value)) ~= 2 then
    check.fail("define %s must be one line, with no open comment or final backslash", name)
  end
  return value
end

--- `false` leaves a name undefined, so that `#if` and `#ifdef` agree about it.
---@param defines table<string, string|number|boolean>
---@return string
function prelude.defines(defines)
  local lines = {}
  for _, name in ipairs(check.sorted_keys(defines)) do
    local bare = type(name) == "string" and name:gsub("%([%w_, .]*%)$", "") or ""
    if not bare:find "^[%a_][%w_]*$" then
      check.fail("%s is no name for a define", core.describe(name))
    end
    if defines[name] then
      lines[#lines + 1] = ("#define %s %s\n"):format(name, macro_text(name, defines[name]))
    end
  end
  return table.concat(lines)
end

return prelude
