--- What has been made from a program's parse, kept in the disk cache. A hit needs no clang.
local build = require "clua.program.build"
local cache = require "clua.program.cache"
local core = require "clua.core"
local literal = require "clua.literal"

local stored = {}

local HEADERS = { "state", "bounds", "races", "barriers", "images" }

local writer_hash

--- An entry is tied to the code that wrote it.
---@return string
local function hash_of_writer()
  if not writer_hash then
    local texts = {}
    for _, name in ipairs(core.module_names) do
      if name:find "^clua%.instrument" or name:find "^clua%.sanitizer" then
        texts[#texts + 1] = core.module_text(name)
      end
    end
    for _, name in ipairs(HEADERS) do
      texts[#texts + 1] = core.shipped_kernel(("sanitizer/%s.h"):format(name))
    end
    writer_hash = core.hash(table.concat(texts))
  end
  return writer_hash
end

--- Raises a plain message if clang cannot read the program.
---@generic T
---@param context clua.Context
---@param program clua.Sources
---@param what string all else that the result depends on
---@param make fun(parsed: clua.ParsedProgram): T of plain values
---@return T
function stored.get(context, program, what, make)
  if not program.units[1] then
    error("its program has no source", 0)
  end
  local key = cache.folder() and build.key(context, program)
  key = key and core.hash(table.concat({ key, hash_of_writer(), what }, "\0"))
  local entry = key and cache.get(key)
  if entry then
    return literal.read(entry)
  end
  local result = make(require("clua.instrument.clang").read(context, program))
  if key then
    cache.put(key, literal.write(result))
  end
  return result
end

return stored
