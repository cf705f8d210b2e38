--- Writes headers into the text that includes them, for PoCL-Remote, which sends a server none.
local check = require "clua.check"

local inline = {}

local LONGEST_TEXT = 64 << 20

---@param sources clua.Sources
---@param text string
---@param out { size: integer, [integer]: string }
---@param open table<integer, true> the headers that are being written
local function expand(sources, text, out, open)
  local file, number = nil, 1
  out.size = out.size + #text
  if out.size > LONGEST_TEXT then
    check.fail(
      "with its headers written out for a remote device, the program is over %d MiB",
      LONGEST_TEXT >> 20
    )
  end
  for line in text:gmatch "([^\n]*)\n?" do
    local first, name = line:match '^#line (%d+) (".*")'
    local before, header, after = line:match '^(.-)#include "clua_header_(%d+)%.h"(.*)'
    local index = tonumber(header)
    file, number = name or file, first and tonumber(first) or number + 1
    if index and not open[index] then
      local contents, once = sources.headers[index]:gsub("#%s*pragma%s+once", "")
      out[#out + 1] = before
        .. (
          once > 0 and ("\n#ifndef CLUA_ONCE_%d\n#define CLUA_ONCE_%d"):format(index, index) or ""
        )
      open[index] = true
      expand(sources, contents, out, open)
      open[index] = nil
      out[#out + 1] = ("%s#line %d %s\n%s"):format(
        once > 0 and "#endif\n" or "",
        number - 1,
        file,
        after
      )
    else
      out[#out + 1] = index and before .. after or line
    end
    -- The branch that just ended may have been skipped, with the #line after a header in it.
    if file and (line:find "^%s*#%s*endif" or line:find "^%s*#%s*el") and not line:find "\\$" then
      out[#out + 1] = ("#line %d %s"):format(number, file)
    end
  end
end

---@param sources clua.Sources
---@return clua.Sources
function inline.headers(sources)
  local units = {}
  for index, unit in ipairs(sources.units) do
    local out = { size = 0 }
    expand(sources, unit, out, {})
    units[index] = table.concat(out, "\n") .. "\n"
  end
  return setmetatable({ units = units, headers = {}, header_names = {} }, { __index = sources })
end

return inline
