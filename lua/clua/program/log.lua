--- Makes a driver's build log speak of the user's files.
local tokens = require "clua.program.tokens"

local log = {}

--- Lines that say nothing about the user's code. NVIDIA writes the second for every kernel.
local NOISE = {
  "Device [^\n]* failed to build the program[^\n]*",
  "%(%): Warning: Function [%w_]+ is a kernel, so overriding noinline attribute[^\n]*\n?",
}

--- The place that the `#line` directives of `text` give to its line number `line`.
---@param text string
---@param line integer
---@return string?
function log.place_of(text, line)
  local name, offset = nil, 0
  for _, directive in ipairs(tokens.outline(text)) do
    if directive.line >= line then
      break
    end
    local first, quoted = tokens.line_marker(text, directive)
    if first and quoted then
      name, offset = quoted:sub(2, -2), first - directive.line - 1
    end
  end
  return name
    and ("%s:%d"):format(
      name:gsub("\\([0-3][0-7][0-7])", function(octal)
        return string.char(tonumber(octal, 8))
      end),
      line + offset
    )
end

--- NVIDIA's and Oclgrind's logs ignore `#line`, and count the lines of the text as it was given.
---@param text string the log
---@param unit string what was compiled
---@param sources clua.Sources
---@return string
function log.relocate(text, unit, sources)
  text = text:gsub("%f[%w]input%.cl:", unit:find "input%.cl" and "%0" or "<kernel>:") -- Oclgrind's name for it
  for _, pattern in ipairs(NOISE) do
    text = text:gsub(pattern, "")
  end
  return (
    text
      :gsub("<kernel>:(%d+)", function(line)
        return log.place_of(unit, tonumber(line) --[[@as integer]])
      end)
      :gsub("clua_header_(%d+)%.h:(%d+)", function(index, line)
        return log.place_of(
          sources.headers[tonumber(index)] or "",
          tonumber(line) --[[@as integer]]
        )
      end)
  )
end

return log
