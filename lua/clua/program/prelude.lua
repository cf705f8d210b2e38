--- The macros that go before a program's own text.
local check = require "clua.check"
local core = require "clua.core"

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
  -- Any of these would reach into the lines that follow.
  local code = value:gsub("\\.", ""):gsub('%b""', ""):gsub("/%*.-%*/", "")
  if value:find "[\0\r\n]" or value:find "\\%s*$" or value:find "%?%?/%s*$" or code:find "/%*" then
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

---@param text string
---@return boolean
local function declares_vfloat(text)
  return (text:find "vfloat%d*%s*;" or text:find "define%s+vfloat" or text:find "%-D%s*vfloat")
    ~= nil
end

--- With no precision given, a program that uses `vfloat` without declaring it gets the default.
--- They are macros so that the driver reports the real type of a parameter.
---@param precision string?
---@param default string
---@param text string all of the program
---@return string
function prelude.precision(precision, default, text)
  if not precision and (not text:find("vfloat", 1, true) or declares_vfloat(text)) then
    return ""
  end
  local is_double = (precision or default) == "double"
  local lines =
    { is_double and "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define CLUA_DOUBLE 1\n" or "" }
  for _, lanes in ipairs { "", "2", "3", "4", "8", "16" } do
    lines[#lines + 1] = ("#define vfloat%s %s%s\n"):format(
      lanes,
      is_double and "double" or "float",
      lanes
    )
  end
  return table.concat(lines)
end

return prelude
