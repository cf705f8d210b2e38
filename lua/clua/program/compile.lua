--- From gathered sources to an executable, by the driver's compiler.
local core = require "clua.core"
local tokens = require "clua.program.tokens"
local traits = require "clua.traits"

local compile = {}

local ARGUMENT_INFO = "-cl-kernel-arg-info"

---@param log string
---@param unit string
---@param sources clua.Sources
---@return string
local function relocated(log, unit, sources)
  return log:find "%S" and require("clua.program.log").relocate(log, unit, sources) or ""
end

---@param context clua.Context
---@param sources clua.Sources
---@param options string
---@return clua.Executable|false
---@return string log
---@return string status
local function compile_and_link(context, sources, options)
  local headers, objects, logs = {}, {}, {}
  for index, text in ipairs(sources.headers) do
    headers[index] = core.header(context, text)
  end
  -- A driver's own cache may look at the main text alone.
  local stamp = ("// %s\n"):format(core.hash(table.concat(sources.headers, "\0")))
  for index, text in ipairs(sources.units) do
    local object, log, status =
      core.compile(context, stamp .. text, options, headers, sources.header_names)
    log = relocated(log, stamp .. text, sources)
    if not object then
      return false, log, status
    end
    objects[index], logs[index] = object, log
  end
  local link_options = traits.of(context).link_drops_argument_info and ARGUMENT_INFO or ""
  local executable, log, status = core.link(context, objects, link_options)
  return executable, table.concat(logs) .. relocated(log, "", sources), status
end

---@param context clua.Context
---@param sources clua.Sources
---@return clua.Executable|false
---@return string log
---@return string status
local function build_as_is(context, sources)
  if #sources.headers > 0 and traits.of(context).takes_no_headers then
    sources = require("clua.program.inline").headers(sources)
  elseif #sources.headers > 0 and #sources.units == 1 and traits.of(context).links_are_slow then
    sources = require("clua.program.inline").where_harmless(sources)
  end
  if traits.of(context).header_is_slow then
    sources = require("clua.program.built_ins").declare_used(context.device, sources)
  end
  local options = ARGUMENT_INFO .. " " .. sources.options
  if #sources.units == 1 and #sources.headers == 0 then
    local executable, log, status = core.build(context, sources.units[1], options)
    return executable, relocated(log, sources.units[1], sources), status
  end
  return compile_and_link(context, sources, options)
end

local ENDS_HEAD = { [";"] = true, ["{"] = true, ["}"] = true, ["#"] = true }

--- Gives the hidden parameter to each kernel that is declared with none.
---@param text string
---@param hidden string its name
---@return string
function compile.pad_kernels(text, hidden)
  local list, edits, in_head = tokens.list(text), {}, false
  for index, token in ipairs(list) do
    if token.text == "kernel" or token.text == "__kernel" or ENDS_HEAD[token.text] then
      in_head = not ENDS_HEAD[token.text]
    elseif in_head and token.text == ")" then
      local open = list[index - 1].text == "void" and index - 2 or index - 1
      if open > 2 and list[open].text == "(" and tokens.is_word(list[open - 1].text) then
        local parameter = ("(int %s)"):format(hidden)
        edits[#edits + 1] = { from = list[open].from, to = token.to, text = parameter }
        in_head = false
      end
    end
  end
  return tokens.edit(text, edits)
end

--- Where a kernel with no parameters breaks the build, each such kernel gets one, which signatures
--- leave out.
---@param context clua.Context
---@param sources clua.Sources
---@param hidden string the name of that parameter
---@return clua.Executable|false
---@return string log
---@return string status
function compile.from_source(context, sources, hidden)
  local executable, log, status = build_as_is(context, sources)
  if executable or not traits.of(context).needs_parameters then
    return executable, log, status
  end
  local padded = setmetatable({ units = {}, headers = {} }, { __index = sources })
  local has_changed = false
  for _, part in ipairs { "units", "headers" } do
    for index, text in ipairs(sources[part]) do
      padded[part][index] = compile.pad_kernels(text, hidden)
      has_changed = has_changed or padded[part][index] ~= text
    end
  end
  if not has_changed then
    return executable, log, status
  end
  return build_as_is(context, padded)
end

return compile
