--- Splits Lua source into tokens. Lua has already accepted the text, so nothing here can fail.
local lpeg = require "lpeg"

local C, Cc, Cp, P, R, S = lpeg.C, lpeg.Cc, lpeg.Cp, lpeg.P, lpeg.R, lpeg.S

local lexer = {}

local KEYWORDS = {}
for word in
  ([[and break do else elseif end false for function goto if in local nil not or repeat return then
     true until while]]):gmatch "%a+"
do
  KEYWORDS[word] = true
end

local long_bracket = lpeg.Cmt("[" * C(P "=" ^ 0) * "[", function(text, position, level)
  return select(2, text:find("]" .. level .. "]", position, true)) + 1
end)

---@param quote string
local function quoted(quote)
  return quote * ("\\" * P(1) + (1 - P(quote))) ^ 0 * quote
end

local letter, digit = R("az", "AZ") + "_", R "09"
local blank = (S " \t\r\n\f\v" + "--" * (long_bracket + (1 - S "\r\n") ^ 0)) ^ 0
local hexadecimal = "0" * S "xX" * (S "pP" * S "+-" + letter + digit + ".") ^ 0
local decimal = P "." ^ -1 * digit * (S "eE" * S "+-" + letter + digit + ".") ^ 0
local symbol = P "..." + ".." + "::" + "<<" + ">>" + "//" + S "=~<>" * "=" + 1
local token = Cc "<name>" * C(letter * (letter + digit) ^ 0)
  + Cc "<number>" * C(hexadecimal + decimal)
  + Cc "<string>" * C(quoted '"' + quoted "'" + long_bracket)
  + Cc(false) * C(symbol)
local all_tokens = lpeg.Ct((blank * Cp() * token) ^ 0)

local line_break = P "\r\n" + "\n\r" + S "\r\n"
local line_starts = lpeg.Ct(((1 - S "\r\n") ^ 0 * line_break * Cp()) ^ 0)

---@class clua.Tokens
---@field kinds string[] a keyword or symbol itself, or "<name>", "<number>", "<string>" or "<end>"
---@field texts string[]
---@field lines integer[]
---@field positions integer[]

---@param text string
---@return clua.Tokens
function lexer.split(text)
  local found, starts = all_tokens:match(text), line_starts:match(text)
  local kinds, texts, lines, positions, line = {}, {}, {}, {}, 1
  for index = 1, #found // 3 do
    local position, kind, word = table.unpack(found, 3 * index - 2, 3 * index)
    while starts[line] and starts[line] <= position do
      line = line + 1
    end
    kinds[index] = not KEYWORDS[word] and kind or word
    texts[index], lines[index], positions[index] = word, line, position
  end
  kinds[#kinds + 1], lines[#lines + 1] = "<end>", line
  return { kinds = kinds, texts = texts, lines = lines, positions = positions }
end

-- LPeg compiles a pattern at its first match, and crashes at the next if memory ran out in that
-- one. Here, such a failure discards the patterns with the module.
all_tokens:match ""
line_starts:match ""

return lexer
