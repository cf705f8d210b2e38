-- CLBlast's kernels, read from the strings in its shared library.
local files = require "clua.files"

local source = {}

-- The library's strings of OpenCL C, each of which has a comment, or nil if it is not installed.
function source.read()
  local listing <close> = assert(io.popen "PATH=$PATH:/sbin ldconfig -p")
  local path = listing:read("a"):match "libclblast%.so%.1 [^\n]*=> ([^\n]+)"
  if not path then
    return nil
  end
  local texts = {}
  for text in files.read(path):gmatch "[^\0]+" do
    if text:find("\n// ====", 1, true) then
      texts[#texts + 1] = text
    end
  end
  return texts
end

-- Several routines and tuners hold the same code. The shortest text has the least else to build.
local function shortest_with(texts, piece)
  local best
  for _, text in ipairs(texts) do
    if text:find(piece, 1, true) and (not best or #text < #best) then
      best = text
    end
  end
  return best or error("CLBlast has no source with " .. piece)
end

-- The common header, and then the texts that define these functions.
function source.defining(texts, names)
  local chosen = { shortest_with(texts, "#define PRECISION") }
  for _, name in ipairs(names) do
    chosen[#chosen + 1] = shortest_with(texts, "void " .. name .. "(")
  end
  return table.concat(chosen, "\n")
end

return source
