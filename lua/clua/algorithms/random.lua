--- Generators of random arrays. One is three numbers: Philox's key, and the halves of its counter.
local check = require "clua.check"
local core = require "clua.core"
local operands = require "clua.algorithms.operands"
local programs = require "clua.algorithms.programs"
local types = require "clua.codegen.types"

local random = {}

local BLOCK_BYTES = 16

local methods = {}
local metatable = { __name = "clua.random", __index = methods }

---@param traits clua.Traits
---@param distribution string
---@return clua.Recipe
local function describe(traits, _, distribution)
  return {
    prelude = core.philox_source(),
    defines = {
      DISTRIBUTION = distribution .. "_of",
      BLOCKS_PER_ITEM = traits.likes_long_runs and 4096 or 4,
    },
  }
end

---@param generator any
---@return clua.Context
local function context_of(generator)
  if getmetatable(generator) ~= metatable then
    check.fail(
      "expected a clua.random, got %s; call its methods with a colon",
      core.describe(generator)
    )
  end
  return generator.context or check.fail "the generator is closed"
end

--- Draws an array of a type whose lanes have 4 or 8 bytes.
---@param generator clua.Random
---@param distribution string
---@param shape clua.Shape
---@param type_name string
---@param low? integer
---@param count? integer
---@return clua.Array
local function draw(generator, distribution, shape, type_name, low, count)
  local context = generator.context
  local result = context:empty(shape, type_name)
  local bytes = result.size * types.info[type_name].size
  local blocks = programs.pieces(bytes, BLOCK_BYTES)
  local algorithm = programs.get(context, "random.cl", distribution, describe, distribution)
  algorithm:run(
    "draw_blocks",
    programs.pieces(blocks, algorithm.BLOCKS_PER_ITEM),
    result,
    bytes // 4,
    generator.seed,
    generator.stream,
    generator.position,
    low or 0,
    count or 0
  )
  generator.position = generator.position + blocks
  return result
end

---@param generator clua.Random
---@param name string of the method
---@param type_name any
---@return string type_name
---@return integer bits of the lanes to draw
local function float_type(generator, name, type_name)
  local real = context_of(generator).precision == "double" and "double" or "float"
  type_name = ({ real = real, complex = "c" .. real })[type_name or "real"] or type_name
  local info = type(type_name) == "string" and types.info[type_name]
  if not (info and (info.kind == "complex" or info.kind == "float" and info.lanes == 1)) then
    check.fail("%s draws floats or complex numbers, got %s", name, core.describe(type_name))
  end
  types.check_device_has(generator.context, type_name)
  return type_name, info and info.scalar == "double" and 64 or 32
end

---@param shape clua.Shape
---@param type_name? string
---@return clua.Array
function methods:uniform(shape, type_name)
  local wanted, bits = float_type(self, "uniform", type_name)
  if wanted == "half" then -- rounding a finer value could give 1
    return draw(self, "uniform32", shape, "float", 32 - 11, 1 << 11):astype "half"
  end
  return draw(self, "uniform" .. bits, shape, wanted, 32 - 24, 1 << 24)
end

---@param shape clua.Shape
---@param type_name? string
---@return clua.Array
function methods:normal(shape, type_name)
  local wanted, bits = float_type(self, "normal", type_name)
  if wanted == "half" then
    return draw(self, "normal32", shape, "float"):astype "half"
  end
  return draw(self, "normal" .. bits, shape, wanted)
end

---@param type_name any
---@param low integer
---@param high integer
local function check_bounds(type_name, low, high)
  local info = type(type_name) == "string" and types.info[type_name]
  if not (info and info.lanes == 1 and types.is_integer(type_name)) then
    return check.fail("integers needs an integer type, got %s", core.describe(type_name))
  end
  if type_name == "ulong" and math.ult(high, low) or type_name ~= "ulong" and high < low then
    check.fail("there are no integers from %d to %d", low, high)
  end
  local span = 1 << 8 * info.size
  local least = info.kind == "signed" and -span // 2 or 0
  if info.size < 8 and (low < least or high >= least + span) then
    check.fail("the integers from %d to %d do not fit %s", low, high, type_name)
  end
end

---@param shape clua.Shape
---@param low integer
---@param high integer
---@param type_name? string
---@return clua.Array
function methods:integers(shape, low, high, type_name)
  context_of(self)
  low, high = operands.integer(low, "the lowest value"), operands.integer(high, "the highest value")
  type_name = type_name or (low >= -(1 << 31) and high < 1 << 31) and "int" or "long"
  check_bounds(type_name, low, high)
  local size = types.info[type_name].size
  if size < 4 then
    return draw(self, "integers32", shape, "int", low, high - low + 1):astype(type_name)
  end
  return draw(self, "integers" .. 8 * size, shape, type_name, low, high - low + 1)
end

---@param shape clua.Shape
---@return clua.Array
function methods:bits(shape)
  context_of(self)
  return draw(self, "bits", shape, "uint")
end

function methods:close()
  self.context = nil
end
metatable.__close = methods.close
core.guard_all(methods, "random", 1)

function metatable:__tostring()
  local form = "clua.random: seed %d, stream %d, position %d"
  return self.context and form:format(self.seed, self.stream, self.position)
    or "clua.random (closed)"
end

---@param context clua.Context
---@param seed? integer
---@param options? { stream?: integer, position?: integer }
---@return clua.Random
function random.new(context, seed, options)
  options = options or {}
  return setmetatable({
    context = check.value(context, "context", "the first argument of a context's method"),
    seed = seed == nil and math.random(0) or operands.integer(seed, "the seed"),
    stream = operands.integer(options.stream or 0, "the stream"),
    position = operands.integer(options.position or 0, "the position"),
  }, metatable)
end

return random
