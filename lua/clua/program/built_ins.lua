--- PoCL 3 spends most of each build parsing the declarations of all built-in functions. So a build
--- turns that header off by its guard, and starts with only the part of it that the program can name.
local core = require "clua.core"
local files = require "clua.files"
local sources = require "clua.program.sources"
local tokens = require "clua.program.tokens"

local built_ins = {}

local GUARD = "_OPENCL_H_"

--- A run of the header: the function that it declares, or "" if every program needs it, its first
--- and last byte, and its line. They are packed, since a large heap would slow the collector.
local PIECE = "<zI4I4I4"

---@param text string
---@return string? pieces nil unless the text is a guarded list of declarations
local function list_pieces(text)
  local directives, pieces, turn, skip_to = tokens.outline(text), {}, 1, 0
  local function add(name, from, to, line)
    local last = pieces[#pieces]
    if last and last[1] == name and name ~= "" then
      last[3] = to
    else
      pieces[#pieces + 1] = { name, from, to, line }
    end
  end
  local start, start_line, name, previous, is_overload
  for token, _, from, to, line in tokens.each(text) do
    local directive = directives[turn]
    if directive and from == directive.from then
      if start then
        return nil
      elseif directive.name ~= "include" then -- the types have been included already
        add("", from, directive.to, line)
      end
      turn, skip_to = turn + 1, directive.to
    elseif from > skip_to then
      start, start_line = start or from, start_line or line
      is_overload = is_overload or token == "__ovld"
      name = name or token == "(" and previous or nil
      if token == ";" then
        add(is_overload and name ~= "__attribute__" and name or "", start, to, start_line)
        start, start_line, name, is_overload = nil, nil, nil, nil
      end
      previous = token
    end
  end
  if start or not directives[1] or directives[1].subject ~= GUARD then
    return nil
  end
  for index, piece in ipairs(pieces) do
    pieces[index] = PIECE:pack(table.unpack(piece))
  end
  return table.concat(pieces)
end

---@param device clua.Device
---@return { path: string, pieces: string }?
local function find_header(device)
  local library = core.real_path(core.driver_file(device) or "")
  for _, way_up in ipairs(library and { "..", "../.." } or {}) do
    local path = core.real_path(
      ("%s/%s/share/pocl/include/opencl-c.h"):format(files.folder_of(library or ""), way_up)
    )
    local text = path and files.read(path)
    if path and text then
      local pieces = list_pieces(text)
      return pieces and { path = path, pieces = pieces }
    end
  end
  return nil
end

---@type table<clua.Device, { path: string, pieces: string }|false>
local headers = setmetatable({}, { __mode = "k" })

--- Whether `##` could make the rest of the name, from `first` on, out of the words and numbers.
---@param name string
---@param first integer
---@param words table<string, true>
---@param dead_ends table<integer, true>
---@return boolean
local function can_be_pasted(name, first, words, dead_ends)
  for last = first, dead_ends[first] and 0 or #name do
    local part = name:sub(first, last)
    if words[part] or part:find "^%d+$" then
      if last == #name or can_be_pasted(name, last + 1, words, dead_ends) then
        return true
      end
    end
  end
  dead_ends[first] = true
  return false
end

---@param program clua.Sources
---@return table<string, boolean> whether the program can name a function, for any name
local function names_in(program)
  local words = { ["##"] = program.options:find("##", 1, true) and true }
  for word in program.options:gsub("%-D", " "):gmatch "[%w_]+" do
    words[word] = true
  end
  for _, texts in ipairs { program.units, program.headers } do
    for _, text in ipairs(texts) do
      for token in tokens.each(text) do
        words[token] = true
      end
    end
  end
  return setmetatable({ [""] = true }, {
    __index = function(known, name)
      known[name] = words[name] == true
        or words["_cl_" .. name] == true -- as PoCL renames it
        or words["##"] == true and can_be_pasted(name, 1, words, {})
      return known[name]
    end,
  })
end

--- The same program, quicker to build; or the very same, if clua may not have seen all its text.
---@param device clua.Device
---@param program clua.Sources
---@return clua.Sources
function built_ins.declare_used(device, program)
  if program.complete and headers[device] == nil then
    headers[device] = find_header(device) or false
  end
  local header = program.complete and headers[device]
  local text = header and files.read(header.path)
  if not (header and text) then
    return program
  end
  local is_named, position = names_in(program), 1
  local parts = { "#undef " .. GUARD, sources.line_directive(header.path, 1) }
  while position <= #header.pieces do
    local name, from, to, line
    name, from, to, line, position = PIECE:unpack(header.pieces, position)
    if name == "" then
      parts[#parts + 1] = text:sub(from, to)
    elseif is_named[name] then
      parts[#parts + 1] = ("#line %d\n%s"):format(line, text:sub(from, to))
    end
  end
  parts[#parts + 1] = sources.line_directive("program", 1)
  local declarations, units = table.concat(parts, "\n"), {}
  for index, unit in ipairs(program.units) do
    units[index] = declarations .. unit
  end
  local options = ("-D%s %s"):format(GUARD, program.options)
  return setmetatable({ units = units, options = options }, { __index = program })
end

return built_ins
