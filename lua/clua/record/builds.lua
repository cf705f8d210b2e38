--- What the app builds: its text, cut back into the files that it was made of, and every header that
--- those can reach.
local core = require "clua.core"
local project = require "clua.record.project"
local reach = require "clua.program.reach"
local tokens = require "clua.program.tokens"

local builds = {}

--- A part of a source. `path` is the project's file with this text.
---@alias clua.RecordedPiece { text: string, name: string?, path: string? }

--- What was compiled in one call. `reach.sources` has a file for each piece.
---@alias clua.RecordedUnit { pieces: clua.RecordedPiece[], reach: clua.Reach }

---@class clua.RecordedBuild
---@field key string the same for equal builds
---@field units clua.RecordedUnit[]
---@field problem? string why its kernels cannot be recorded

---@param problem string
---@return clua.RecordedBuild
local function unusable(problem)
  return { key = problem, units = {}, problem = problem }
end

builds.BINARY = unusable "its program came from a binary, perhaps out of the app's own cache"

---@param pieces clua.RecordedPiece[]
---@param own_files clua.ProjectFile[]
---@param text string
---@param name? string
local function add_pieces(pieces, own_files, text, name)
  if not tokens.each(text)() then
    return
  end
  local file, before, after = project.find_within(own_files, text)
  if not file then
    pieces[#pieces + 1] = { text = text, name = name }
    return
  end
  add_pieces(pieces, own_files, before, name)
  pieces[#pieces + 1] = { text = file.text, path = file.path }
  add_pieces(pieces, own_files, after, name)
end

--- An app that embeds its files often starts each with `#line 1 "name"`. That line is dropped, so the
--- saved file has the numbers of the original.
---@param source string
---@param own_files clua.ProjectFile[]
---@return clua.RecordedPiece[]
local function cut(source, own_files)
  local pieces, start, name = {}, 1, nil
  for _, directive in ipairs(tokens.outline(source)) do
    local line, quoted = tokens.line_marker(source, directive)
    if line == 1 and quoted then
      add_pieces(pieces, own_files, source:sub(start, directive.from - 1), name)
      start, name = directive.to + 2, quoted:match '([^/\\"]*)"$'
    end
  end
  add_pieces(pieces, own_files, source:sub(start), name)
  return pieces
end

--- The driver reads headers from the app's working directory.
---@param folder string?
---@param description clua.ProgramDescription
---@return boolean
---@return any
local function reach_from(folder, description)
  local own = assert(core.real_path ".")
  core.change_directory(folder or own)
  local is_read, state = pcall(reach.read, description)
  assert(core.change_directory(own))
  return is_read, state
end

---@param message { source: string?, options: string?, folder: string?, headers: table[] }
---@param own_files clua.ProjectFile[]
---@return clua.RecordedBuild
function builds.compiled(message, own_files)
  if (message.source or "") == "" then
    return builds.BINARY
  end
  local pieces = cut(tokens.clean(message.source), own_files)
  local description = { parts = {}, headers = {}, options = message.options }
  pieces[1] = pieces[1] or { text = "" }
  for index, piece in ipairs(pieces) do
    description.parts[index] = { source = piece.text }
  end
  for _, header in ipairs(message.headers) do
    local name = header.name or ""
    description.headers[name] = description.headers[name] or header.source or ""
  end
  local is_read, state = reach_from(message.folder, description)
  if not is_read then
    return unusable("its sources cannot be read: " .. tostring(state))
  end
  local texts = { table.concat(state.flags.passed, " ") }
  for _, file in ipairs(state.files) do
    texts[#texts + 1] = file.text
  end
  local key = core.hash(table.concat(texts, "\0"))
  return { key = key, units = { { pieces = pieces, reach = state } } }
end

--- The options of a link are left out, as they only allow the driver shortcuts.
---@param inputs clua.RecordedBuild[]
---@return clua.RecordedBuild
function builds.linked(inputs)
  local keys, units = {}, {}
  for index, input in ipairs(inputs) do
    if input.problem then
      return input
    end
    keys[index] = input.key
    table.move(input.units, 1, #input.units, #units + 1, units)
  end
  return { key = core.hash(table.concat(keys, " ")), units = units }
end

return builds
