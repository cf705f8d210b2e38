--- Writes headers into the text that includes them, for PoCL-Remote, which sends a server none.
local check = require "clua.check"
local tokens = require "clua.program.tokens"

local inline = {}

local LONGEST_TEXT = 64 << 20
local ENDS_BRANCH = { elif = true, elifdef = true, elifndef = true, ["else"] = true, endif = true }
local TOO_DEEP =
  '#error "a remote device cannot take a header that includes itself again and again"'

---@class clua.Inlining
---@field headers table<string, string> by the name in quotes
---@field open table<string, true> the headers that are being written
---@field parts string[]
---@field size integer

--- A header that is reached from within itself is written once more, since its guard decides whether
--- that counts, but without its own headers.
---@param state clua.Inlining
---@param text string
---@param is_repeat? boolean
local function expand(state, text, is_repeat)
  local parts, position = state.parts, 1
  local file, offset = nil, 0 -- from the lines of the text to those of the file
  local function add(part)
    parts[#parts + 1], state.size = part, state.size + #part + 16
    if state.size > LONGEST_TEXT then
      check.fail(
        "with its headers written out for a remote device, the program is over %d MiB",
        LONGEST_TEXT >> 20
      )
    end
  end
  for _, directive in ipairs(tokens.outline(text)) do
    local name = directive.subject --[[@as string]]
    local header = directive.name == "include" and state.headers[name]
    local first, quoted = tokens.line_marker(text, directive)
    if header or first or ENDS_BRANCH[directive.name] then
      local _, breaks = text:sub(directive.from, directive.to):gsub("\n", "")
      local next_line = directive.line + breaks + 1
      add(text:sub(position, header and directive.from - 1 or directive.to))
      position = directive.to + 1
      if header and is_repeat then
        add(TOO_DEEP)
      elseif header then
        local was_open = state.open[name]
        state.open[name] = true
        expand(state, header, was_open)
        state.open[name] = was_open
      end
      if first then
        file, offset = quoted, first - next_line
      elseif file then
        -- A branch that just ended may have been skipped, with the #line after a header in it.
        add(("\n#line %d %s"):format(next_line + offset, file))
      end
    end
  end
  add(text:sub(position))
end

---@param sources clua.Sources
---@return clua.Sources
function inline.headers(sources)
  local units, headers = {}, {}
  for index, name in ipairs(sources.header_names) do
    headers['"' .. name .. '"'] = sources.headers[index]
  end
  for index, unit in ipairs(sources.units) do
    local state = { headers = headers, open = {}, parts = {}, size = 0 }
    expand(state, unit)
    units[index] = table.concat(state.parts)
  end
  return setmetatable({ units = units, headers = {}, header_names = {} }, { __index = sources })
end

return inline
