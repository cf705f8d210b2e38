--- a:save and cl.load: arrays in NumPy's .npy files.
local check = require "clua.check"
local core = require "clua.core"
local dtypes = require "clua.npy.dtypes"
local files = require "clua.files"
local header = require "clua.npy.header"

local npy = {}

local MOST_DIMENSIONS = 8
local LARGEST_READ = 1 << 20

--- A vector's lanes become a last axis, without the padding of a 3-vector.
---@param array clua.Array
---@return clua.Array
function npy.as_saved(array)
  local lanes = select(2, dtypes.describe(array.type))
  if not lanes then
    return array
  end
  local shape = array.shape
  local rows = array:copy():reshape({ array.size, 1 }):view(core.type_info(array.type).scalar)
  shape[#shape + 1] = lanes
  return (lanes == 3 and rows[{ {}, { 1, 3 } }]:copy() or rows):reshape(shape)
end

---@param path any
local function check_path(path)
  if check.value(path, "string", "the path"):find "\0" then
    check.fail "a path cannot contain a zero byte"
  end
end

---@param array clua.Array
---@param path string
function npy.save(array, path)
  check.value(array, "array", "what to save")
  check_path(path)
  local is_described, descr = pcall(dtypes.describe, array.type)
  if not is_described then
    check.fail("cannot save %s: %s", path, descr)
  end
  array = npy.as_saved(array)
  local written, problem = files.replace(path, header.write(descr, array.shape), array:bytes())
  if not written then
    check.fail("cannot save %s", problem)
  end
end

--- In pieces, so that a header cannot claim memory for data that is not there. What follows the
--- data is left: NumPy users save several arrays into one file.
---@param file file*
---@param size number
---@return string
local function read_data(file, size)
  local pieces, done = {}, 0
  while done < size do
    local piece, problem = file:read(math.min(size - done, LARGEST_READ))
    if not piece then
      local shortage = ("it has %d bytes of data, and its header promises %.0f"):format(done, size)
      error(problem or shortage, 0)
    end
    pieces[#pieces + 1], done = piece, done + #piece
  end
  return table.concat(pieces)
end

---@param file file*
---@return clua.NpyHeader
---@return string|clua.Struct
---@return string bytes in this machine's order
local function read(file)
  local fields, foreign = header.read(file), {}
  local type = dtypes.read(fields.descr, 0, foreign)
  if #fields.shape > MOST_DIMENSIONS then
    error(("it has %d dimensions, and the limit is %d"):format(#fields.shape, MOST_DIMENSIONS), 0)
  end
  local wanted = dtypes.size_of(type) + 0.0
  for _, length in ipairs(fields.shape) do
    wanted = wanted * length
  end
  local bytes = read_data(file, wanted)
  return fields,
    type,
    foreign[1] and core.reverse_bytes(bytes, dtypes.size_of(type), foreign) or bytes
end

---@param context clua.Context
---@param path string
---@return clua.Array
function npy.load(context, path)
  check.value(context, "context", "the first argument of a context's method")
  check_path(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then
    check.fail("cannot load %s", problem)
  end
  local is_valid, fields, type, bytes = pcall(read, file)
  if not is_valid then
    check.fail("cannot load %s: %s", path, fields)
  end
  local flat <close>, shape = context:frombytes(bytes, type), fields.shape
  if not fields.fortran_order or #shape < 2 then
    return flat:reshape(shape)
  end
  local reversed = {}
  for axis, length in ipairs(shape) do
    reversed[#shape + 1 - axis] = length
  end
  return flat:reshape(reversed):transpose():copy()
end

return npy
