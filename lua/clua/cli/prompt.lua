--- `clua` at a terminal.
local check = require "clua.check"
local completion = require "clua.cli.completion"
local core = require "clua.core"
local files = require "clua.files"
local script = require "clua.cli.script"

local prompt = {}

local MOST_ENTRIES, DEEPEST = 40, 3

---@class clua.LineEditor
---@field read fun(prompt: string, complete: function): string|false|nil
---@field remember fun(line: string, path: string?)
---@field load_history fun(path: string)

--- Plain tables show their contents, since shapes and statistics come as tables.
---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" and depth > 0 then
    return ("%q"):format(value)
  elseif type(value) ~= "table" or getmetatable(value) then
    return tostring(value)
  elseif depth == DEEPEST then
    return "{...}"
  end
  local parts = {}
  for index = 1, math.min(#value, MOST_ENTRIES + 1) do
    parts[index] = show(value[index], depth + 1)
  end
  for _, key in ipairs(#parts <= MOST_ENTRIES and check.sorted_keys(value) or {}) do
    if
      #parts <= MOST_ENTRIES and not (math.type(key) == "integer" and key >= 1 and key <= #value)
    then
      local name = type(key) == "string" and key:match "^[%a_][%w_]*$"
      parts[#parts + 1] = (name or ("[%s]"):format(show(key, DEEPEST)))
        .. " = "
        .. show(value[key], depth + 1)
    end
  end
  parts[MOST_ENTRIES + 1] = parts[MOST_ENTRIES + 1] and "..."
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function print_values(...)
  local values = table.pack(...)
  for index = 1, values.n do
    io.stdout:write(show(values[index], 0), index < values.n and "\t" or "\n")
  end
end

--- Printing can fail too, because it computes arrays.
---@param succeeded boolean
---@param ... any
local function print_results(succeeded, ...)
  if succeeded then
    script.run(print_values, nil, ...)
  end
end

---@return string?
local function history_path()
  local home, state = os.getenv "HOME", os.getenv "XDG_STATE_HOME"
  state = state ~= "" and state or home and home .. "/.local/state"
  return state and files.make_folder(state .. "/clua") and state .. "/clua/history" or nil
end

--- Reads lines until they make a chunk. Returns nothing at the end of input.
---@param read fun(prompt: string): string|false|nil
---@param name string
---@return function|false|nil chunk
---@return string? problem
local function read_chunk(read, name)
  local text = ""
  while true do
    local line = read(text == "" and "> " or ">> ")
    if not line then
      io.stdout:write "\n"
      return line
    end
    text = text .. line
    local chunk, as_expression = script.load("return " .. text, name)
    local problem
    if not chunk then
      chunk, problem = script.load(text, name)
    end
    if chunk or not (problem .. "\n" .. as_expression .. "\n"):find "<eof>\n" then
      return chunk or false, problem
    end
  end
end

---@param editor clua.LineEditor
---@return integer status
function prompt.main(editor)
  local history = history_path()
  if history then
    editor.load_history(history)
  end
  local function read(text)
    local line = editor.read(text, completion.complete)
    if line and line:find "%S" then
      editor.remember(line:match "^(.-)\n?$", history)
    end
    return line
  end

  _G.cl = require "clua"
  print(("clua %s. The module is `cl`. Tab completes, and Ctrl-D leaves."):format(core.version))
  for count = 1, math.maxinteger do
    local chunk, problem = read_chunk(read, ("=[input %d]"):format(count))
    if chunk == nil then
      break
    elseif chunk or problem then
      print_results(script.run(chunk, problem))
    end
  end
  return 0
end

return prompt
