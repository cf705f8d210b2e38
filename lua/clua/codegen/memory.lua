--- The code that moves one vector between memory and registers.
local types = require "clua.codegen.types"

local memory = {}

local LANES = "0123456789abcdef"

---@param width integer
---@param make fun(lane: integer, selector: string): string
---@param separator? string
---@return string
function memory.each_lane(width, make, separator)
  local parts = {}
  for lane = 0, width - 1 do
    parts[lane + 1] = make(lane, ".s" .. LANES:sub(lane + 1, lane + 1))
  end
  return table.concat(parts, separator or ", ")
end

--- CPUs load a vector from any address at full speed. Only Clang lets a type lose its alignment.
---@param writer clua.Writer
---@param type_name string
---@return string
local function unaligned_type(writer, type_name)
  local vector = types.stored(type_name, writer.width)
  writer:require(
    ("typedef %s unaligned_%s __attribute__((aligned(%d)));\n"):format(
      vector,
      vector,
      types.info[type_name].size
    )
  )
  return "unaligned_" .. vector
end

--- A GPU has one wide instruction for an aligned address. Testing that in the kernel keeps sizes and
--- offsets out of its key.
local ALIGNED = "(size_t)at %% sizeof(%s) == 0"

---@param writer clua.Writer
---@param type_name string
---@param address string
---@return string
function memory.load(writer, type_name, address)
  local scalar, vector = types.stored(type_name, 1), types.stored(type_name, writer.width)
  if writer.width == 1 then
    return ("*(%s)"):format(address)
  elseif writer.target.likes_long_runs and writer.target.steers_cache then
    return ("*(global const %s *)(%s)"):format(unaligned_type(writer, type_name), address)
  elseif writer.target.likes_long_runs then
    return ("vload%d(0, %s)"):format(writer.width, address)
  end
  local body = ("if (" .. ALIGNED .. ") return *(global const %s *)at;\nreturn vload%d(0, at);"):format(
    vector,
    vector,
    writer.width
  )
  return ("%s(%s)"):format(
    writer:helper(vector, "load_" .. vector, ("global const %s *at"):format(scalar), body),
    address
  )
end

---@param writer clua.Writer
---@param type_name string
---@param address string
---@param value string
---@param streaming? string a C condition for writing past the cache
function memory.store(writer, type_name, address, value, streaming)
  local scalar, vector = types.stored(type_name, 1), types.stored(type_name, writer.width)
  if writer.width == 1 then
    writer:add("*(%s) = %s;", address, value)
    return
  elseif writer.target.likes_long_runs and not writer.target.steers_cache then
    writer:add("vstore%d(%s, 0, %s);", writer.width, value, address)
    return
  end
  local parameters = ("global %s *at, %s value"):format(scalar, vector)
  local body
  if writer.target.likes_long_runs then
    parameters, value = parameters .. ", bool streaming", value .. ", " .. (streaming or "false")
    -- The barrier keeps the compiler from merging the two stores into a plain one.
    body = (
      "if (streaming && "
      .. ALIGNED
      .. ") {\n    __builtin_nontemporal_store(value, (global %s *)at);\n"
      .. "    __c11_atomic_signal_fence(__ATOMIC_SEQ_CST);\n} else {\n    *(global %s *)at = value;\n}"
    ):format(vector, vector, unaligned_type(writer, type_name))
  else
    body = ("if (" .. ALIGNED .. ") *(global %s *)at = value;\nelse vstore%d(value, 0, at);"):format(
      vector,
      vector,
      writer.width
    )
  end
  writer:add(
    "%s(%s, %s);",
    writer:helper("void", "store_" .. vector, parameters, body),
    address,
    value
  )
end

---@param writer clua.Writer
---@param type_name string
---@param index string the type of the offsets
---@param pointer string
---@param offsets string a vector
---@return string
function memory.gather(writer, type_name, index, pointer, offsets)
  local vector = types.stored(type_name, writer.width)
  local parameters = ("global const %s *base, %s%d at"):format(
    types.stored(type_name, 1),
    index,
    writer.width
  )
  local lanes = memory.each_lane(writer.width, function(_, lane)
    return ("base[at%s]"):format(lane)
  end)
  local name = writer:helper(
    vector,
    "gather_" .. vector,
    parameters,
    ("return (%s)(%s);"):format(vector, lanes)
  )
  return ("%s(%s, %s)"):format(name, pointer, offsets)
end

--- The elements of one vector lie `step` apart. For the small steps of thin arrays, a CPU loads all
--- that lies between them and shuffles, which is several times faster than a load for each lane.
---@param writer clua.Writer
---@param type_name string
---@param index string
---@param address string
---@param step string
---@return string
function memory.load_strided(writer, type_name, index, address, step)
  local width, vector, lines = writer.width, types.stored(type_name, writer.width), {}
  for small = 2, writer.target.likes_long_runs and 4 or 0 do
    local loads, last = {}, (width - 1) * (small - 1) -- the last load ends with the last element
    for part = 0, small - 1 do
      loads[part + 1] = ("v%d = %s"):format(
        part,
        memory.load(writer, type_name, "at + " .. math.min(part * width, last))
      )
    end
    local lanes = memory.each_lane(width, function(lane)
      local part = lane * small // width
      return ("v%d.s%x"):format(part, lane * small - math.min(part * width, last))
    end)
    lines[#lines + 1] = ("if (step == %d) {\n    %s %s;\n    return (%s)(%s);\n}"):format(
      small,
      vector,
      table.concat(loads, ", "),
      vector,
      lanes
    )
  end
  lines[#lines + 1] = ("return (%s)(%s);"):format(
    vector,
    memory.each_lane(width, function(lane)
      return ("at[%d * step]"):format(lane)
    end)
  )
  local parameters = ("global const %s *at, %s step"):format(types.stored(type_name, 1), index)
  return ("%s(%s, %s)"):format(
    writer:helper(vector, "strided_" .. vector, parameters, table.concat(lines, "\n")),
    address,
    step
  )
end

--- A CPU's own prefetcher cannot follow the many short runs of a tile. No address can fault.
---@param writer clua.Writer
---@param address string
---@param unless? string a C condition
function memory.prefetch(writer, address, unless)
  if writer.target.likes_long_runs and writer.target.steers_cache then
    writer:add(
      "%s__builtin_prefetch(%s, 0, 2);",
      unless and ("if (!(%s)) "):format(unless) or "",
      address
    )
  end
end

--- Writes the first `count` lanes.
---@param writer clua.Writer
---@param type_name string
---@param index string
---@param pointer string
---@param offsets string
---@param value string
---@param count string|integer
function memory.scatter(writer, type_name, index, pointer, offsets, value, count)
  local vector = types.stored(type_name, writer.width)
  local parameters = ("global %s *base, %s%d at, %s value, int count"):format(
    types.stored(type_name, 1),
    index,
    writer.width,
    vector
  )
  local body = memory.each_lane(writer.width, function(number, lane)
    return ("if (count > %d) base[at%s] = value%s;"):format(number, lane, lane)
  end, "\n")
  writer:add(
    "%s(%s, %s, %s, %s);",
    writer:helper("void", "scatter_" .. vector, parameters, body),
    pointer,
    offsets,
    value,
    count
  )
end

--- Kernels may store any byte in a bool array, and all but 0 are true.
---@param writer clua.Writer
---@param type_name string
---@param stored string
---@param width integer
---@return string
function memory.decode(writer, type_name, stored, width)
  if type_name == "bool" then
    return ("min(%s, (%s)1)"):format(stored, types.vector("uchar", width))
  end
  return type_name == "half" and writer:from_half(stored, width) or stored
end

---@param writer clua.Writer
---@param type_name string
---@param value string
---@param width integer
---@return string
function memory.encode(writer, type_name, value, width)
  return type_name == "half" and writer:to_half(value, width) or value
end

return memory
