--- The bytes of `program:binary()`. They are the driver's binary, and where that alone would lose
--- what launches need, the catalog of its kernels after it.
local catalog = require "clua.program.catalog"
local check = require "clua.check"
local core = require "clua.core"

local envelope = {}

--- So many bytes for each item fit the usual stack, even in the largest group.
local LITTLE_PRIVATE_MEMORY = 1024

local MARK = "\0clua catalog 1\0"
local FOOTER = ("<I4c%dc%d"):format(#core.hash "", #MARK) -- the catalog's size, a checksum, the mark

---@param program clua.ProgramState
---@param binary string
---@return boolean
local function stands_alone(program, binary)
  for _, bytes in pairs(catalog.of(program.executable).private_bytes or {}) do
    if bytes > LITTLE_PRIVATE_MEMORY then
      return false
    end
  end
  local loaded <close> = core.load_binary(program.context, binary, "-cl-kernel-arg-info")
  if not loaded then
    return false
  end
  for name in pairs(catalog.of(program.executable).driver_names) do
    if not pcall(catalog.parameters, loaded, name) then
      return false
    end
  end
  return true
end

---@param program clua.ProgramState
---@return string
function envelope.write(program)
  local binary = program.executable:binary()
  local is_known, kernels = pcall(catalog.pack, program.executable)
  if not is_known or stands_alone(program, binary) then
    return binary
  end
  return binary .. kernels .. FOOTER:pack(#kernels, core.hash(binary .. kernels), MARK)
end

---@param bytes string
---@return string binary
---@return string? kernels for `catalog.restore`
function envelope.read(bytes)
  local length = #bytes - FOOTER:packsize()
  if length < 0 or bytes:sub(-#MARK) ~= MARK then
    return bytes
  end
  local size, checksum = FOOTER:unpack(bytes, length + 1)
  if size > length or checksum ~= core.hash(bytes:sub(1, length)) then
    check.fail "the binary is damaged: it does not match its checksum"
  end
  return bytes:sub(1, length - size), bytes:sub(length - size + 1, length)
end

return envelope
