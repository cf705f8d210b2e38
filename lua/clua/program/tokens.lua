--- The tokenizer of OpenCL C. All that clua learns from a program's text, it learns through this.
--- It knows comments, splices, trigraphs, digraphs, literals and directives, and expands nothing.
local core = require "clua.core"

local tokens = {}

--- A comment that is never closed is a last token `/*`. The name after `#include` is one token, and
--- so is the message of `#error`, `#warning` and `#pragma mark`.
---@class clua.Token
---@field text string with no splice, trigraph or digraph
---@field gap string "\n" if it starts a line, " " after white space or a comment, and else ""
---@field from? integer its first byte
---@field to? integer
---@field is_final? boolean a macro's name that must not be expanded

---@class clua.Directive
---@field name? string the token after the `#`
---@field subject? string the token after that
---@field from integer the byte of the `#`
---@field to integer the last byte before the line break that ends it
---@field line integer

--- Replaces the bytes `from` to `to`.
---@alias clua.Edit { from: integer, to: integer, text: string }

--- Drops a byte-order mark and ends each line with a line feed, as the other functions expect.
---@param text string
---@return string
function tokens.clean(text)
  if text:sub(1, 3) == "\xEF\xBB\xBF" then
    text = text:sub(4)
  end
  if text:find("\r", 1, true) then
    text = text:gsub("\r\n?", "\n")
  end
  return text
end

--- Iterates over the fields of each clua.Token, and its line.
---@type fun(text: string): fun(): string, string, integer, integer, integer
tokens.each = core.tokens

--- The directives, and the first line of each token that starts with `_` or `vfloat` or is `/*`.
--- This is much faster than `each`.
---@type fun(text: string): clua.Directive[], table<string, integer>
tokens.outline = core.outline

---@param notable table<string, any> as `outline` gives them
---@return boolean
function tokens.mentions_vfloat(notable)
  for token in pairs(notable) do
    if token:find "^vfloat%d*$" then
      return true
    end
  end
  return false
end

---@param text string
---@param directive? clua.Directive to list only its tokens, from the `#`
---@return clua.Token[]
function tokens.list(text, directive)
  local list, offset = {}, 0
  if directive then
    text, offset = text:sub(directive.from, directive.to), directive.from - 1
  end
  for spelling, gap, from, to in tokens.each(text) do
    list[#list + 1] = { text = spelling, gap = gap, from = from + offset, to = to + offset }
  end
  return list
end

---@param spelling any
---@return boolean
function tokens.is_word(spelling)
  return type(spelling) == "string" and spelling:find "^[%a_$\128-\255][%w_$\128-\255]*$" ~= nil
end

---@param directive clua.Directive
---@return boolean
function tokens.has_message(directive)
  return directive.name == "error"
    or directive.name == "warning"
    or directive.name == "pragma" and directive.subject == "mark"
end

--- The text of a run of tokens, with one space for each gap between them.
---@param list clua.Token[]
---@param first? integer
---@param last? integer
---@return string
function tokens.spell(list, first, last)
  local parts = {}
  for index = first or 1, last or #list do
    if #parts > 0 and list[index].gap ~= "" then
      parts[#parts + 1] = " "
    end
    parts[#parts + 1] = list[index].text
  end
  return table.concat(parts)
end

---@param text string
---@param wanted string
---@return boolean
function tokens.contains(text, wanted)
  for spelling in tokens.each(text) do
    if spelling == wanted then
      return true
    end
  end
  return false
end

--- Tells source text from a file's name.
---@param text string
---@return boolean
function tokens.is_code(text)
  return text:find "[\r\n]" ~= nil
    or tokens.contains(text, "{")
    or tokens.contains(text, ";")
    or #tokens.outline(tokens.clean(text)) > 0
end

--- Applies edits of one line each, and keeps every other line's number. An edit that starts inside
--- another is dropped.
---@param text string
---@param edits clua.Edit[]
---@return string
function tokens.edit(text, edits)
  table.sort(edits, function(a, b)
    return a.from < b.from
  end)
  local parts, position = {}, 1
  for _, edit in ipairs(edits) do
    if edit.from >= position then
      local _, breaks = text:sub(edit.from, edit.to):gsub("\n", "")
      parts[#parts + 1] = text:sub(position, edit.from - 1) .. edit.text .. (" \\\n"):rep(breaks)
      position = edit.to + 1
    end
  end
  parts[#parts + 1] = text:sub(position)
  return table.concat(parts)
end

--- The line number and the quoted file name, if the directive is a `#line` that gives both.
---@param text string
---@param directive clua.Directive
---@return integer?
---@return string?
function tokens.line_marker(text, directive)
  local number = directive.name == "line" and (directive.subject or ""):match "^%d+$"
  local name = number and tokens.list(text, directive)[4]
  if name and name.text:find '^".*"$' then
    return math.tointeger(tonumber(number)), name.text
  end
end

return tokens
