--- Collects the text of one generated program: helper functions, each once, and the kernel's lines.
local faults = require "clua.codegen.faults"
local types = require "clua.codegen.types"

local info = types.info

---@class clua.Writer
---@field width integer elements in a vector
---@field target clua.Traits
---@field faults string the code of the record of faults, or of a null pointer
---@field private helpers string[]
---@field private names table<any, string|true>
---@field private lines string[]
---@field private depth integer
local Writer = {}
Writer.__index = Writer

---@param target clua.Traits
---@param width integer
---@return clua.Writer
function Writer.new(target, width)
  return setmetatable({
    target = target,
    width = width,
    faults = "0",
    helpers = {},
    names = {},
    lines = {},
    depth = 0,
  }, Writer)
end

--- Adds lines, indented by their braces.
---@param format string
---@param ... any
function Writer:add(format, ...)
  for line in format:format(...):gmatch "[ \n]*([^\n]+)" do
    self.depth = self.depth - (line:find "^}" and 1 or 0)
    self.lines[#self.lines + 1] = ("    "):rep(self.depth) .. line
    self.depth = self.depth + (line:find "{$" and 1 or 0)
  end
end

--- Adds text before the kernel, unless it is there already.
---@param text string
function Writer:require(text)
  if not self.names[text] then
    self.names[text], self.helpers[#self.helpers + 1] = true, text
  end
end

--- Defines a function, and returns its name.
---@param result string
---@param name string
---@param parameters string
---@param body string
---@return string
function Writer:helper(result, name, parameters, body)
  local separator = body:find "^#" and "\n" or "\n    "
  self:require(
    ("static inline %s %s(%s) {%s%s\n}\n"):format(
      result,
      name,
      parameters,
      separator,
      (body:gsub("\n", separator))
    )
  )
  return name
end

---@param bits string
---@param width integer
---@return string
function Writer:from_half(bits, width)
  local suffix = types.vector("", width)
  local body = ("return vload_half%s(0, (const half *)&bits);"):format(suffix)
  return ("%s(%s)"):format(
    self:helper("float" .. suffix, "from_half" .. suffix, "ushort" .. suffix .. " bits", body),
    bits
  )
end

---@param value string
---@param width integer
---@param from? "float"|"double"
---@return string
function Writer:to_half(value, width, from)
  local suffix, source = types.vector("", width), types.vector(from or "float", width)
  local body = ("ushort%s bits;\nvstore_half%s(value, 0, (half *)&bits);\nreturn bits;"):format(
    suffix,
    suffix
  )
  return ("%s(%s)"):format(
    self:helper("ushort" .. suffix, "half_of_" .. source, source .. " value", body),
    value
  )
end

--- A float that does not fit an integer type gives the nearest that does, and NaN gives 0.
---@param value string a variable
---@param from string
---@param to string
---@param width? integer
---@return string
function Writer:cast(value, from, to, width)
  width = width or self.width
  local source, target = types.value(from, width), types.value(to, width)
  if from == to then
    return value
  elseif to == "bool" and info[from].kind == "complex" then
    return ("(uchar)(%s.x != 0 || %s.y != 0)"):format(value, value)
  elseif to == "bool" then
    return ("(convert_%s(%s != (%s)0) & (%s)1)"):format(target, value, source, target)
  elseif info[to].kind == "complex" and info[from].kind ~= "complex" then
    return ("(%s)((%s)%s, 0)"):format(target, info[to].scalar, value)
  elseif from == "double" and to == "half" then -- by way of float it would be rounded twice
    return self:from_half(self:to_half(value, width, from), width)
  end
  local saturates = info[from].kind == "float" and types.is_integer(to)
  value = source == target and value
    or ("convert_%s%s(%s)"):format(target, saturates and "_sat" or "", value)
  return to == "half" and self:from_half(self:to_half(value, width), width) or value
end

---@param rule clua.RuleSpec
---@param width integer
---@return table<string, string|integer>
local function placeholders(rule, width)
  local name = rule.type or rule.operands[1]
  local mask = types.mask(name, width)
  return {
    T = types.value(name, width),
    R = types.value(rule.result, width),
    S = mask,
    U = "u" .. mask,
    W = width == 1 and info[name].size < 4 and "uint" or "u" .. mask, -- C promotes small scalars
    B = types.vector("uchar", width),
    C = name,
    N = types.vector("", width),
    BITS = info[name].size * 8,
    ALL = width > 1 and "all" or "",
  }
end

--- A call of the rule on C expressions of its operand types.
---@param rule clua.RuleSpec
---@param arguments string[]
---@param width? integer
---@return string
function Writer:call(rule, arguments, width)
  width = width or self.width
  local key = ("%p %d"):format(rule, width)
  if not self.names[key] then
    local name = ("%s_%s"):format(rule.name, types.vector(rule.type or rule.result, width))
    while self.names[name] do
      name = name .. "_"
    end
    self.names[key], self.names[name] = name, true
    local parameters = {}
    for index, operand in ipairs(rule.operands) do
      local form = rule.gathers[index] and "global const %s *%c" or "%s %c"
      parameters[index] = form:format(
        (rule.gathers[index] and types.stored or types.value)(operand, width),
        96 + index
      )
    end
    if rule.records then
      table.insert(parameters, faults.PARAMETER)
    end
    for _, prelude in ipairs(rule.preludes) do
      self:require(prelude)
    end
    local body = rule.body:gsub("%$(%u+)", placeholders(rule, width))
    self:helper(
      types.value(rule.is_rounded and rule.type or rule.result, width),
      "clua_" .. name,
      table.concat(parameters, ", "),
      body
    )
  end
  local list = table.concat(arguments, ", ") .. (rule.records and ", " .. self.faults or "")
  local call = ("clua_%s(%s)"):format(self.names[key], list)
  local computed = rule.is_rounded and rule.type or rule.result == "half" and "float" or rule.result
  return self:cast(call, computed, rule.result, width)
end

--- Contraction is off because `a * b + c` must give what its two operations give one by one.
---@return string
function Writer:text()
  local text = table.concat(self.helpers, "\n") .. "\n" .. table.concat(self.lines, "\n") .. "\n"
  local extension = text:find "double"
      and "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
    or ""
  return "#pragma OPENCL FP_CONTRACT OFF\n" .. extension .. "\n" .. text
end

return Writer
