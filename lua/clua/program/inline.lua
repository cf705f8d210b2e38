--- Writes headers into the text that includes them, for a driver that takes none, or would have to
--- link slowly to take them.
local check = require "clua.check"
local tokens = require "clua.program.tokens"

local inline = {}

local LONGEST_TEXT, MODEST_TEXT = 64 << 20, 4 << 20
local ENDS_BRANCH = { elif = true, elifdef = true, elifndef = true, ["else"] = true, endif = true }
local TOO_DEEP =
  '#error "a remote device cannot take a header that includes itself again and again"'

---@class clua.Inlining
---@field headers table<string, string> by the name in quotes
---@field open table<string, true> the headers that are being written
---@field parts string[]
---@field room integer the bytes that may still be written
---@field is_cut? boolean a header that includes itself was cut short

--- A header that is reached from within itself is written once more, since its guard decides whether
--- that counts, but without its own headers.
---@param state clua.Inlining
---@param text string
---@param is_repeat? boolean
local function expand(state, text, is_repeat)
  local parts, position = state.parts, 1
  local file, offset = nil, 0 -- from the lines of the text to those of the file
  local function add(part)
    parts[#parts + 1], state.room = part, state.room - #part - 16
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
        state.is_cut = true
        add(TOO_DEEP)
      elseif header and state.room >= 0 then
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
---@param room integer the most bytes for one unit
---@return clua.Sources? nil if that is too little
---@return boolean? is_cut
local function write_out(sources, room)
  local units, headers, is_cut = {}, {}, false
  for index, name in ipairs(sources.header_names) do
    headers['"' .. name .. '"'] = sources.headers[index]
  end
  for index, unit in ipairs(sources.units) do
    local state = { headers = headers, open = {}, parts = {}, room = room }
    expand(state, unit)
    if state.room < 0 then
      return nil
    end
    units[index], is_cut = table.concat(state.parts), is_cut or state.is_cut
  end
  local written = { units = units, headers = {}, header_names = {} }
  return setmetatable(written, { __index = sources }), is_cut
end

---@param sources clua.Sources
---@return clua.Sources
function inline.headers(sources)
  return write_out(sources, LONGEST_TEXT)
    or check.fail(
      "with its headers written out for a remote device, the program is over %d MiB",
      LONGEST_TEXT >> 20
    )
end

--- Leaves the sources as they are if writing the headers out could change them, or bloat them.
---@param sources clua.Sources
---@return clua.Sources
function inline.where_harmless(sources)
  local written, is_cut = write_out(sources, MODEST_TEXT)
  return not is_cut and written or sources
end

return inline
