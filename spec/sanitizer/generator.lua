-- Writes small random kernels, each with the faults that the model finds in it.
local cl = require "clua"
local model = require "spec.sanitizer.model"

local generator = {}

-- Items never store the same value, because the low bits of a MARK are the item's id.
local PRELUDE = [[
typedef struct { int key; short parts[2]; } Pair;
Pair pair(int v) { Pair made = { v, { v, v } }; return made; }
#define AT(p, index) ((p)[index])
#define MARK ((int)(sum % 251) * 64 + id)
]]

local KERNEL = [[
// Range $range in groups of $group. Lengths: a $a, b $b, c $c, shared $shared.
constant $constant table$seed[] = { $table };
$helpers
kernel void k$seed(global uint *out, global $global *a, global $global *b,
    constant $constant *c, local $local *shared) {
  int x = get_global_id(0), y = get_global_id(1), size = get_local_size(0) * get_local_size(1);
  int lid = get_local_id(1) * get_local_size(0) + get_local_id(0);
  int group = get_group_id(1) * get_num_groups(0) + get_group_id(0), id = group * size + lid;
  uint sum = 0;
$body
  out[id] = sum;
}
]]

-- The model divides an element into cells, which are only ever accessed whole.
local TYPES = {
  { name = "uchar", size = 1, cells = 1, make = "(uchar)", is_scalar = true },
  { name = "short", size = 2, cells = 1, make = "(short)", is_scalar = true },
  { name = "int", size = 4, cells = 1, make = "(int)", is_scalar = true },
  { name = "long", size = 8, cells = 1, make = "(long)", is_scalar = true },
  { name = "int2", size = 8, cells = 1, make = "(int2)", fold = "v.x + v.y" },
  { name = "int4", size = 16, cells = 1, make = "(int4)", fold = "v.x + v.y + v.z + v.w" },
  { name = "Pair", size = 8, cells = 3, make = "pair", fold = "v.key + v.parts[0] + v.parts[1]" },
}
local MEMBERS = {
  { path = ".key", cell = "0", type = TYPES[3] },
  { path = ".parts[1]", cell = "2", type = TYPES[2] },
  { path = ".parts[lid % 2]", cell = "1 + lid % 2", type = TYPES[2] },
}
local HELPERS = {
  at = "$space $type *at_$suffix($space $type *p, int index) { return p + index; }",
  get = "$type get_$suffix($space $type *p, int index) { return p[index]; }",
  put = "void put_$suffix($space $type *p, int index, $type v) { *(p + index) = v; }",
}
local PLACES = { "$p[$i]", "AT($p, $i)", "(*($p + ($i)))", "(*at_$suffix($p, $i))", "(*q)" }
PLACES[#PLACES + 1] = "($p + $length)[$i - $length]" -- a pointer to the end is no fault
local UPDATES = { "$place += $value;", "$place ^= $value;", "$place++;", "--$place;" }

-- These commute, so the output does not depend on the order of items.
local ATOMICS = { "atomic_add(&$place, MARK);", "atomic_sub(&$place, 3);", "atomic_inc(&$place);" }

local NEIGHBOUR = "group * size + (lid + 1) % size"
local INDEXES = { "id", "id", "id", NEIGHBOUR, NEIGHBOUR, "id + i", "y * 8 + x", "group", "2" }
local LOCAL_INDEXES = { "lid", "lid", "lid", "lid + 1", "lid + i", "lid * 2 + i", "x + y", "2" }
local CONDITIONS = { "lid == 0", "id == 1", "lid < 2", "x % 2 == 1", "group == 1", "y == 0" }
local FENCES = {
  { text = "barrier(CLK_LOCAL_MEM_FENCE);", fences = { "local" } },
  { text = "barrier(CLK_GLOBAL_MEM_FENCE);", fences = { "global" } },
  { text = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", fences = { "local", "global" } },
}
local RANGES = {
  { 8, group = { 4 } },
  { 24, group = { 8 } },
  { 4, 6, group = { 4, 2 } },
  { 4, 4, group = { 2, 2 } },
  { 8, 4, group = { 4, 2 } },
}

local function pick(list)
  return list[math.random(#list)]
end

local function one_in(count)
  return math.random(count) == 1
end

local function fill(template, words)
  local text, count = template:gsub("%$(%a+)", function(name)
    return (assert(words[name], name))
  end)
  return count == 0 and text or fill(text, words)
end

-- Each address space has two arrays of one type, so that a ternary can choose between them.
local function random_arrays(seed, items)
  local arrays = {}
  local function add(space, least, ...)
    local type = one_in(4) and TYPES[3] or pick(TYPES)
    arrays[space] = {}
    for index, name in ipairs { ... } do
      local length = least * pick { 1, 1, 2, 4 } + math.random(0, 3)
      arrays[space][index] =
        { name = name, memory = name, space = space, type = type, length = length }
    end
  end
  add("global", #items, "a", "b")
  add("local", items[1].size, "shared", "tile")
  add("constant", 4, "c", "table" .. seed)
  add("private", 4, "own", "spare")
  if one_in(4) then
    arrays.global[2].memory, arrays.global[2].length = "a", arrays.global[1].length
  end
  return arrays
end

-- The C for an access to `width` elements, with its `mode`. It may touch only a `member`.
local function random_action(space, type, width, words)
  local member = type.name == "Pair" and not one_in(3) and pick(MEMBERS)
  local part = member and member.type or type
  local mode = space == "constant" and "read" or pick { "read", "read", "write", "write", "update" }
  words.place = pick(PLACES) .. (member and member.path or "")
  words.value, words.fold, words.width = part.make .. "(MARK)", part.fold or "v", width
  if width > 1 then
    words.fold = ("v.s0 + v.s1 + v.s2 + v.s3"):sub(1, 7 * width - 3)
    words.where = pick { "0, $p + ($i)", "($i) / $width, $p + ($i) % $width" }
    if mode == "read" then
      return "{ $type$width v = vload$width($where); sum = sum * 31 + $fold; }", mode
    end
    return "vstore$width(($type$width)($value), $where);", "write"
  elseif part.name == "int" and (space == "global" or space == "local") and one_in(3) then
    return pick(ATOMICS), "atomic", member
  elseif mode == "read" then
    words.source = not member and one_in(4) and "get_$suffix($p, $i)" or "$place"
    local whole = "{ $type v = $source; sum = sum * 31 + $fold; }"
    return part.is_scalar and "sum = sum * 31 + $source;" or whole, mode, member
  elseif mode == "update" and part.name ~= "Pair" then
    words.value = part.make .. "(MARK | 1)" -- so that it always changes the value
    return pick(UPDATES), mode, member
  end
  local by_helper = not member and one_in(4)
  return by_helper and "put_$suffix($p, $i, $value);" or "$place = $value;", "write", member
end

-- An access that stays in bounds, unless `shift` is added to its index.
local function random_access(case, space, shift)
  local one = pick(case.arrays[space])
  local arrays = one_in(5) and case.arrays[space] or { one, one }
  local type, choice = one.type, pick(CONDITIONS)
  local width = type.is_scalar and one_in(4) and math.random(2, 4) or 1
  local length = math.min(arrays[1].length, arrays[2].length)
  local limit = length - width + 1
  local index = pick(space == "global" and INDEXES or LOCAL_INDEXES)
  index = ("(%s)%s %% %d"):format(index, width > 1 and " * " .. width or "", limit)
  index = (one_in(6) and limit - 1 .. " - " or "") .. index .. (shift or "")

  local words = { space = space, type = type.name, suffix = space .. case.seed, length = length }
  local either = ("(%s ? %s : %s)"):format(choice, arrays[1].name, arrays[2].name)
  words.i, words.p = index, arrays[1] == arrays[2] and one.name or either
  local template, mode, member = random_action(space, type, width, words)
  local text = fill(template, words)
  if text:find "%(%*q%)" then
    text = fill("{ $space $type *q = $p; q += $i; ", words) .. text:gsub("%(%*q%)%.", "q->") .. " }"
  end
  local helper, condition = HELPERS[text:match "(%l+)_%l+%d+%("], one_in(3) and pick(CONDITIONS)
  return {
    text = condition and ("if (%s) %s"):format(condition, text) or text,
    helper = helper and fill(helper, words),
    condition = condition,
    choice = choice,
    arrays = arrays,
    mode = mode,
    first_cell = ("(%s) * %d + %s"):format(index, type.cells, member and member.cell or "0"),
    cells = member and 1 or width * type.cells,
  }
end

-- Keeps the statement only if the kernel then has the faults that are wanted.
local function try_insert(case, loop, position, statement, is_wanted)
  table.insert(loop, position, statement)
  if is_wanted(model.simulate(case)) then
    return true
  end
  table.remove(loop, position)
end

local function is_clean(faults)
  return next(faults) == nil
end

-- A barrier goes where an access would race, so most barriers are needed.
local function add_clean_loop(case)
  local loop = { count = pick { "1", "1", "1", "2", "3", "1 + lid % 3" } }
  table.insert(case.loops, loop)
  for _ = 1, math.random(4, 7) do
    local space = pick { "global", "global", "local", "local", "constant", "private" }
    local access = random_access(case, space)
    if not try_insert(case, loop, #loop + 1, access, is_clean) and tonumber(loop.count) then
      table.insert(loop, pick { FENCES[space == "local" and 1 or 2], FENCES[3] })
      if not try_insert(case, loop, #loop + 1, access, is_clean) then
        table.remove(loop)
      end
    end
  end
end

local function add_faulty_access(case, space, shift, is_wanted)
  repeat
    local loop, access = pick(case.loops), random_access(case, space, shift)
  until try_insert(case, loop, math.random(#loop + 1), access, is_wanted)
end

local function add_overrun(case)
  local space = pick { "global", "local", "constant", "private" }
  local shift = pick { " + 1", " + 1", " - 1", " + 1000", " + 10000000", " - 1000" }
  add_faulty_access(case, space, shift, function(faults)
    local races = faults["data race in local memory"] or faults["data race in global memory"]
    return not is_clean(faults) and not races
  end)
end

-- Leaves only the other memory's fence on a barrier, or else adds an access.
local function add_race(case)
  local space = pick { "global", "local" }
  for _, loop in ipairs(case.loops) do
    for position, statement in ipairs(loop) do
      if statement.fences then
        loop[position] = FENCES[space == "local" and 2 or 1]
        if not is_clean(model.simulate(case)) then
          return
        end
        loop[position] = statement
      end
    end
  end
  add_faulty_access(case, space, nil, next)
end

local function source_of(case)
  local arrays, words, lines, helpers, entries = case.arrays, { seed = case.seed }, {}, {}, {}
  local function add(form, ...)
    lines[#lines + 1] = "  " .. form:format(...)
  end
  for _, array in ipairs { arrays["local"][2], arrays.private[1], arrays.private[2] } do
    add("%s %s %s[%d];", array.space, array.type.name, array.name, array.length)
  end
  for index = 1, 2 do
    local shared, own = arrays["local"][index], arrays.private[index]
    local form = "for (int i = %s; i < %d; i += %s) %s[i] = %s(i + id);"
    add(form, "lid", shared.length, "size", shared.name, shared.type.make)
    add(form, "0", own.length, "1", own.name, own.type.make)
  end
  add(FENCES[1].text)
  for _, loop in ipairs(case.loops) do
    add(loop.count == "1" and "{ int i = 0;" or "for (int i = 0; i < %s; i++) {", loop.count)
    for _, statement in ipairs(loop) do
      add("  %s", statement.text)
      if statement.helper and not helpers[statement.helper] then
        helpers[#helpers + 1], helpers[statement.helper] = statement.helper, true
      end
    end
    add "}"
  end
  local type = arrays.constant[2].type
  for index = 1, arrays.constant[2].length do
    entries[index] = (type.name == "Pair" and "{ %d, { 1, 2 } }" or type.make .. "(%d)"):format(
      index
    )
  end
  for space, pair in pairs(arrays) do
    words[space] = pair[1].type.name
  end
  words.table, words.helpers = table.concat(entries, ", "), table.concat(helpers, "\n")
  words.range, words.group = table.concat(case.range, "x"), table.concat(case.range.group, "x")
  words.a, words.c = arrays.global[1].length, arrays.constant[1].length
  words.b = arrays.global[2].memory == "a" and "is a" or arrays.global[2].length
  words.shared = arrays["local"][1].length
  words.body = table.concat(lines, "\n")
  return fill(KERNEL, words)
end

-- A kernel's `name`, `source` and `range`, and the set of its `faults`. Of three seeds in a row,
-- one is clean, one goes out of bounds and one races.
function generator.case(seed)
  math.randomseed(seed)
  -- Oclgrind misses some races between groups that lie side by side in two dimensions.
  local range = RANGES[math.random(seed % 3 == 2 and 3 or #RANGES)]
  local case = { seed = seed, range = range, items = model.items_of(range), loops = {} }
  case.arrays = random_arrays(seed, case.items)
  for _ = 1, 3 do
    add_clean_loop(case)
  end
  if seed % 3 == 1 then
    add_overrun(case)
  elseif seed % 3 == 2 then
    add_race(case)
  end
  case.name, case.source, case.faults = "k" .. seed, source_of(case), model.simulate(case)
  return case
end

-- The source of one program with the kernels of all the cases.
function generator.source(cases)
  local sources = { PRELUDE }
  for index, case in ipairs(cases) do
    sources[index + 1] = case.source
  end
  return table.concat(sources, "\n")
end

-- Small bytes keep signed sums from overflowing. "alloc" avoids the pool, which rounds sizes up.
local function buffer_for(array)
  local bytes = {}
  for index = 1, array.length * array.type.size do
    bytes[index] = string.char((index * 7 + array.length) % 61)
  end
  return cl.buffer(table.concat(bytes), { host = "alloc" })
end

-- Fresh arguments, with the same contents each time. The kernel can write to the first three.
function generator.arguments(case)
  local arrays = case.arrays
  local out, a = cl.buffer(("\0"):rep(4 * #case.items)), buffer_for(arrays.global[1])
  local b = arrays.global[2].memory == "a" and a or buffer_for(arrays.global[2])
  return out, a, b, buffer_for(arrays.constant[1]), cl.local_memory(arrays["local"][1].length)
end

return generator
