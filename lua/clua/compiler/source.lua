--- Finds the syntax tree of a running function. Lua keeps only a chunk's name and line numbers, so
--- a text is trusted only if compiling it gives the function's very bytecode.
local check = require "clua.check"
local files = require "clua.files"

local source = {}

---@class clua.Chunk
---@field text string
---@field bytecode? string
---@field functions? clua.Node[]

--- The texts that were given for each chunk name, oldest first.
---@type table<string, clua.Chunk[]>
local remembered = {}

--- What was last read for each chunk name. A file may change, so its text is kept for good.
---@type table<boolean, table<string, clua.Chunk>>
local recent = { [true] = {}, [false] = setmetatable({}, { __mode = "v" }) }

--- Where the chunk's name starts in a dump, at the earliest.
local AFTER_HEADER = 34

--- Gives the text of a chunk that is loaded under a name, such as "=stdin". Many texts may share one.
---@param chunk_name string exactly as `load` gets it
---@param text string
function source.remember(chunk_name, text)
  check.value(chunk_name, "string", "a chunk's name")
  check.value(text, "string", "a chunk's text")
  remembered[chunk_name] = remembered[chunk_name] or {}
  table.insert(remembered[chunk_name], { text = text })
end

---@param text string
---@return string bytecode empty if the text is no Lua
local function compile(text)
  local chunk, problem = load(text, "=", "t")
  if problem == "not enough memory" then
    error(problem, 0)
  end
  return chunk and string.dump(chunk) or ""
end

---@param bytecode string
---@param part string
---@return integer
local function occurrences(bytecode, part)
  local count, position = 0, bytecode:find(part, 1, true)
  while position do
    count, position = count + 1, bytecode:find(part, position + #part, true)
  end
  return count
end

--- The text with the first `count` functions changed, but no function inside them.
---@param text string
---@param functions clua.Node[]
---@param count integer
---@return string
local function disturb(text, functions, count)
  local pieces, from = {}, 1
  for index = 1, count do
    pieces[index] = text:sub(from, functions[index].body_position - 1)
    from = functions[index].body_position
  end
  pieces[count + 1] = text:sub(from)
  return table.concat(pieces, " do local _ end ")
end

--- Of several functions that end on one line, ours is the first whose change loses the bytecode.
---@param chunk clua.Chunk
---@param wanted string
---@param last_line integer
---@return clua.Node?
local function locate(chunk, wanted, last_line)
  chunk.bytecode = chunk.bytecode or compile(chunk.text)
  local copies = occurrences(chunk.bytecode, wanted)
  if copies == 0 then
    return nil
  end
  chunk.functions = chunk.functions or require("clua.compiler.parser").functions(chunk.text)
  local candidates = {}
  for _, node in ipairs(chunk.functions) do
    if node.last_line == last_line then
      candidates[#candidates + 1] = node
    end
  end
  local low, high = 1, #candidates
  while low < high do
    local middle = (low + high) // 2
    if occurrences(compile(disturb(chunk.text, candidates, middle)), wanted) < copies then
      high = middle
    else
      low = middle + 1
    end
  end
  return candidates[low]
end

--- As `loadfile` sees it: without a byte-order mark or a first line that starts with `#`.
---@param path string
---@return string? text
---@return string? problem
local function read_script(path)
  local text, problem = files.read(path)
  return text and (text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", "")), problem
end

local NO_TEXT = "Lua keeps no text for a chunk that is precompiled or loaded under a name. "
  .. "Put the function in a file, call load without a name, or give the text to cl.remember_source"

---@class clua.Definition
---@field node clua.Node
---@field file string for messages
---@field chunk clua.Chunk which stays in `recent` for as long as this lives

---@param info debuginfo
---@param wanted string
---@return clua.Definition? definition
---@return string? problem
local function search(info, wanted)
  local function look_in(chunk)
    local node = chunk and locate(chunk, wanted, info.lastlinedefined)
    return node and { node = node, file = info.short_src, chunk = chunk } or nil
  end
  local name = info.source
  local is_file = name:sub(1, 1) == "@"
  local found, known = look_in(recent[is_file][name]), remembered[name] or {}
  for index = #known, 1, -1 do
    found = found or look_in(known[index])
  end
  if found then
    return found
  end
  local text, problem = name, nil ---@type string?, string?
  if is_file then
    text, problem = read_script(name:sub(2))
  end
  if not text then
    return nil, problem .. ". Keep the file in place, or give its text to cl.remember_source"
  end
  local chunk = { text = text }
  found = look_in(chunk)
  recent[is_file][name] = found and chunk or recent[is_file][name]
  return found, is_file and "the file has changed since it was loaded. Load it again" or NO_TEXT
end

---@type table<function, clua.Definition>
local definitions = setmetatable({}, { __mode = "k" })

---@param closure function
---@return clua.Definition? definition
---@return string? problem
function source.find(closure)
  if definitions[closure] then
    return definitions[closure]
  end
  local info = debug.getinfo(closure, "S")
  if info.what == "C" then
    return nil, "it is written in C, and has no device version"
  elseif info.what == "main" then
    return nil, "it is a whole chunk. Let the chunk return a function"
  end
  local dump = string.dump(closure)
  local _, name_end = dump:find(info.source, AFTER_HEADER, true)
  local found, problem = nil, NO_TEXT ---@type clua.Definition?, string?
  if name_end then
    found, problem = search(info, dump:sub(name_end + 1))
  end
  definitions[closure] = found
  local place = ("%s:%d"):format(info.short_src, info.linedefined)
  return found, not found and ("the source of %s cannot be had: %s"):format(place, problem) or nil
end

--- The same for the function that a ufunc or a kernel is made of; raises if it cannot be one.
---@param closure function
---@return clua.Definition
function source.require(closure)
  local found, problem = source.find(closure)
  if found and found.node.is_vararg then
    problem = ("%s:%d takes `...`: name each parameter"):format(found.file, found.node.line)
  end
  return not problem and found or check.fail("cannot compile the function: %s", problem)
end

return source
