--- Reads and writes of memory, with their checks. One that fails its check does not happen.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

--- Bytes from a pointer on.
---@alias clua.Run { skip: integer, size: integer }

--- One access through a pointer. clua.instrument.shadows adds the fields from `regions` on.
---@class clua.Access
---@field site clua.CheckSite
---@field node clua.Syntax
---@field flow clua.Flow
---@field space? string
---@field bounds string the variable that holds them
---@field pointer string the variable that holds it
---@field address string
---@field runs clua.Run[]
---@field alignment integer
---@field head string the statements that evaluate the pointer
---@field test string whether the access may happen
---@field reads? boolean
---@field writes? boolean
---@field atomic? string the name of its operation
---@field is_volatile? boolean
---@field function clua.Function
---@field loop? table the innermost around it
---@field guards? clua.Syntax the `if` in whose condition it is
---@field acquires? boolean what it reads may tell the item of another's work
---@field regions? clua.TwinRegion[]
---@field can_race? boolean
---@field shadow? { shift: integer, stride: integer }
---@field line? integer
---@field is_poll? boolean
---@field may_meet_poison? boolean

local IS_DATA =
  { bool = true, integer = true, float = true, vector = true, pointer = true, record = true }

---@param text string a variable
---@return string
local function bytes_of(text)
  return "(private uchar *)&" .. text
end

--- Starts an access to `runs` of the memory at a pointer.
---@param node clua.Syntax
---@param target { type: string, code: string, origin: clua.Origin, space: string?, alignment: integer }
---@param runs clua.Run[]
---@param writes boolean
---@return clua.Access
function Rewriter:access(node, target, runs, writes)
  local site, origin = self:add_site(node, writes and "write" or "read"), target.origin
  local pointer, bounds = self:new_name "p", self:new_name "b"
  local address, first, last = self.address(pointer, target.space), runs[1].skip, runs[#runs]
  local size = last.skip + last.size - first
  local is_quiet = self.allows(site.place, "bounds")
  site.member = origin.member
  local access = {
    site = site,
    node = node,
    flow = origin.flow,
    space = target.space,
    pointer = pointer,
    bounds = bounds,
    address = address,
    runs = runs,
    alignment = target.alignment,
    ["function"] = self.current,
    loop = self.current.loop,
    guards = self.current.guards,
    head = ("%s %s = %s; clua__bounds %s = %s; %s"):format(
      target.type,
      pointer,
      target.code,
      bounds,
      origin.code,
      self:find_object(origin, target.space, bounds, ("%s + %d"):format(address, first), size)
    ),
    test = ("clua__check(clua__, %d, %s, %s, %d, %d, %d, %s)"):format(
      is_quiet and 0 or site.number,
      bounds,
      address,
      first,
      size,
      self.allows(site.place, "alignment") and 1 or target.alignment,
      writes and not self.allows(site.place, "read_only")
    ),
  }
  table.insert(self.accesses, access)
  return access
end

--- The calls that tell the race detector of each run, in which `$size` and `$skip` are the run's.
---@param access clua.Access
---@param form string
---@param parts table<string, any>
---@return string
function Rewriter:for_each_run(access, form, parts)
  return self:later(function()
    if not access.shadow then
      return ""
    end
    local calls = {}
    parts.site, parts.line, parts.bounds = access.site.number, access.line, access.bounds
    parts.address, parts.shift, parts.stride =
      access.address, access.shadow.shift, access.shadow.stride
    parts.kind = access.atomic and "CLUA__ATOMIC" or access.is_poll and "CLUA__POLL" or "CLUA__READ"
    parts.is_local = self.is_local(access)
    for index, run in ipairs(access.runs) do
      parts.skip, parts.size = run.skip, run.size
      calls[index] = fill(form, parts)
    end
    return table.concat(calls)
  end)
end

---@param access clua.Access
---@return string code of a condition
function Rewriter.is_local(access)
  return access.space == "generic"
      and ("clua__has_flag(clua__->plan, %s.region, CLUA__FLAG_LOCAL)"):format(access.bounds)
    or tostring(access.space == "local")
end

--- For a read or an atomic, before it happens.
---@param access clua.Access
---@return string
function Rewriter:note_read(access)
  access.reads = true
  local form =
    "clua__reads(clua__, $site, $line, $bounds, $address + $skip, $size, $shift, $is_local, $kind); "
  return self:for_each_run(access, form, {})
    .. self:later(function()
      return access.is_poll and self:synchronize(access, false, true) or ""
    end)
end

---@param access clua.Access
---@param value string a variable that has the stored bytes where the memory will
---@return string
function Rewriter:note_store(access, value)
  access.writes = true
  local form =
    "clua__stores(clua__, $site, $line, $bounds, $address + $skip, $size, $shift, $stride, $is_local, $value + $skip); "
  return self:for_each_run(access, form, { value = bytes_of(value) })
end

---@param type clua.SyntaxType
---@return integer bytes from its start that hold its value
local function used_size(type)
  return type.kind == "vector" and type.count * type.element.size or type.size --[[@as integer]]
end

--- Mesa's compiler crashes on the bytes of a 3-vector, so they are read from a copy with four lanes.
---@param value string a variable
---@param type clua.SyntaxType
---@param offset string|integer its place in memory
---@return string code of a condition
local function holds_poison(value, type, offset)
  local form = "clua__holds_poison(%s, %d, %s)"
  if not (type.kind == "vector" and type.count == 3) then
    return form:format(bytes_of(value), used_size(type), offset)
  end
  return fill("({ $name clua__wide = ($name)($value, ($scalar)0); $test; })", {
    name = type.element.name .. 4,
    value = value,
    scalar = type.element.name,
    test = form:format(bytes_of "clua__wide", used_size(type), offset),
  })
end

--- Looks for poison in a value that has been read.
---@param access clua.Access
---@param value string a variable
---@param type clua.SyntaxType
---@param test? string in place of that of its bytes
---@return string
function Rewriter:suspect(access, value, type, test)
  local size = used_size(type)
  local offset = ("%s + %d - %s.origin"):format(access.address, access.runs[1].skip, access.bounds)
  test = test
    or type.kind == "bool" and value
    or holds_poison(value, type, access.alignment < 4 and offset or 0)
  if size < 4 and access.space == "global" then -- the host only knows whole words as unwritten
    local word = ("*(global const clua__aligned_uint *)((size_t)%s & ~(size_t)3)"):format(
      access.pointer
    )
    test = ("%s && (%s == CLUA__POISON || (%s | 3) >= %s.size)"):format(
      test,
      word,
      offset,
      access.bounds
    )
  end
  return self:later(function()
    local is_wanted = access.may_meet_poison and not self.allows(access.site.place, "unwritten")
    local form = "if (CLUA__UNLIKELY(%s)) clua__suspect(clua__, %d, %s.region, %s); "
    return is_wanted and form:format(test, access.site.number, access.bounds, offset) or ""
  end)
end

--- The lanes as runs of bytes, in order.
---@param lanes integer[]
---@param size integer of one
---@return clua.Run[]
local function runs_of(lanes, size)
  local is_used, runs = {}, {}
  for _, lane in ipairs(lanes) do
    is_used[lane] = true
  end
  for lane = 0, 15 do
    if is_used[lane] and is_used[lane - 1] then
      runs[#runs].size = runs[#runs].size + size
    elseif is_used[lane] then
      runs[#runs + 1] = { skip = lane * size, size = size }
    end
  end
  return runs
end

---@param place clua.Lvalue
---@param writes boolean
---@return clua.Access
---@return string object its code, once the access has started
function Rewriter:open(place, writes)
  local whole = place.whole or place
  local type, before = ("__typeof__(%s)"):format(whole.bare or self:bare(whole.node)), ""
  if whole.alignment < (whole.type.alignment or 1) then -- in a packed struct
    local name = self:new_name "type"
    type, before =
      name, ("typedef %s __attribute__((aligned(%d))) %s; "):format(type, whole.alignment, name)
  end
  local target = {
    type = ("%s%s *"):format(before, type),
    code = ("&(%s)"):format(whole.code),
    origin = whole.origin,
    space = whole.type.space,
    alignment = whole.alignment,
  }
  local runs = place.lanes and runs_of(place.lanes, whole.type.element.size)
  local access =
    self:access(place.node, target, runs or { { skip = 0, size = place.type.size } }, writes)
  access.is_volatile = whole.type.is_volatile
  return access, ("(*%s)%s"):format(access.pointer, place.swizzle or "")
end

--- Statements that zero the padding of a variable.
---@param value string
---@param type clua.SyntaxType
---@param start string the code of its offset
---@param with_unions? boolean zeroes those too
---@return string
function Rewriter:zero_padding(value, type, start, with_unions)
  local parts, position =
    {}, type.fields and 0 or type.kind == "vector" and used_size(type) or math.maxinteger
  local function zero_until(stop)
    if position < stop then
      parts[#parts + 1] = ("clua__zero(%s + %s, %d, %d); "):format(
        bytes_of(value),
        start,
        position,
        stop
      )
    end
  end
  if type.kind == "array" and type.size then
    local index = self:new_name "i"
    local each =
      self:zero_padding(value, type.element, ("%s + %s"):format(start, index), with_unions)
    local form = "for (uint $i = 0; $i < $size; $i += $step) { $each} "
    return each ~= ""
        and fill(form, { i = index, size = type.size, step = type.element.size, each = each })
      or ""
  end
  for _, field in ipairs(not (with_unions and type.is_union) and type.fields or {}) do
    zero_until(field.offset)
    if not type.is_union then
      parts[#parts + 1] =
        self:zero_padding(value, field.type, ("%s + %d"):format(start, field.offset), with_unions)
    end
    position = math.max(position, field.offset + (field.type.size or 0))
  end
  zero_until(type.size or 0)
  return table.concat(parts)
end

--- The statements that store a variable, once the access has passed its check.
---@param place clua.Lvalue
---@param access clua.Access
---@param object string
---@param value string
---@return string
function Rewriter:write(place, access, object, value)
  local type = place.type
  if place.whole then
    local whole = self:new_name "v"
    local spread = ("%s %s = 0; %s%s = %s; "):format(
      syntax.type_name(place.whole.type),
      whole,
      whole,
      place.swizzle,
      value
    )
    return ("%s%s%s = %s; "):format(spread, self:note_store(access, whole), object, value)
  elseif access.space == "private" then
    return ("%s = %s; "):format(object, value)
  elseif type.kind == "vector" and type.count == 3 and place.alignment == type.size then
    local whole, name = self:new_name "v", type.element.name .. 4
    local space = access.space == "generic" and "" or access.space
    local form =
      "$name $whole = ($name)($value, ($scalar)0); $note*($space $name *)$pointer = $whole; "
    return fill(form, {
      name = name,
      whole = whole,
      value = value,
      scalar = type.element.name,
      note = self:note_store(access, whole),
      space = space,
      pointer = access.pointer,
    })
  end
  return ("%s%s%s = %s; "):format(
    self:zero_padding(value, type, "0"),
    self:note_store(access, value),
    object,
    value
  )
end

--- Declares a variable for the place's value, which is zero at first.
---@param place clua.Lvalue
---@param initial? string
---@return string declaration
---@return string name
function Rewriter:holder(place, initial)
  local name = self:new_name "v"
  local type = syntax.type_name(place.type)
    or ("__typeof__(((void)0, %s))"):format(place.bare or self:bare(place.node))
  return ("%s %s = %s; "):format(type, name, initial or place.type.fields and "{}" or "0"), name
end

--- Whether reading the place needs no check of bounds or races.
---@param place clua.Lvalue
---@return boolean
local function is_direct(place)
  return not place.origin or not IS_DATA[place.type.kind] or not place.type.size
end

--- The value of a place that is sure to lie inside a variable.
---@param place clua.Lvalue
---@return string
function Rewriter:load_directly(place)
  local variable, type = place.variable, place.type
  if not (variable and variable.is_unset and IS_DATA[type.kind]) or self.assigned[variable] then
    return place.code
  end
  local site = self:add_site(place.node, "read")
  if self.allows(site.place, "unwritten") then
    return place.code
  end
  local region = self:region_of(variable)
  local declaration, value = self:holder(place, place.code)
  local offset = place.code ~= variable.code and used_size(type) < 4
  local test = type.kind == "bool" and value or holds_poison(value, type, 0)
  for turn = 1, offset and type.kind ~= "bool" and 3 or 0 do -- its offset in the variable is not known here
    test = ("%s || %s"):format(test, holds_poison(value, type, turn))
  end
  region.is_suspected = true
  local form = "({ %sif (CLUA__UNLIKELY(%s)) clua__suspect(clua__, %d, %d, -1); %s; })"
  return form:format(declaration, test, site.number, region.number, value)
end

---@param place clua.Lvalue
---@return string
function Rewriter:load(place)
  if is_direct(place) then
    return self:load_directly(place)
  end
  local access, object = self:open(place, false)
  local passes, declare_zero, zero = self:new_name "c", self:holder(place)
  -- A struct with a const member can be initialised, and not assigned.
  local declaration, value = self:holder(place, ("%s ? %s : %s"):format(passes, object, zero))
  return fill(
    "({ $head bool $passes = $test; if ($passes) { $note} $declarations if ($passes) { $suspect} $value; })",
    {
      head = access.head,
      passes = passes,
      test = access.test,
      note = self:note_read(access),
      declarations = declare_zero .. declaration,
      value = value,
      suspect = self:suspect(access, value, place.type),
    }
  )
end

--- As in clang, the value is evaluated before the address.
---@param place clua.Lvalue
---@param code string
---@return string
function Rewriter:store(place, code)
  if is_direct(place) then
    return ("(%s = %s)"):format(place.code, code)
  end
  local declaration, value = self:holder(place, ("(%s)"):format(code))
  local access, object = self:open(place, true)
  local write = self:write(place, access, object, value)
  return ("({ %s%sif (%s) { %s} %s; })"):format(declaration, access.head, access.test, write, value)
end

--- Reads a place, changes the value, and writes it back.
---@param place clua.Lvalue
---@param change fun(target: string): string the expression that does so to a variable
---@return string
function Rewriter:update(place, change)
  if is_direct(place) then
    local checked = self:load_directly(place)
    return ("(%s%s)"):format(checked == place.code and "" or checked .. ", ", change(place.code))
  end
  local access, object = self:open(place, true)
  local declaration, value = self:holder(place)
  local result_declaration, result = self:holder(place)
  local form =
    "({ $head$declarations if ($test) { $note$value = $object; $suspect$result = $change; $write} $result; })"
  return fill(form, {
    head = access.head,
    declarations = declaration .. result_declaration,
    test = access.test,
    note = self:note_read(access),
    value = value,
    object = object,
    suspect = self:suspect(access, value, place.type),
    result = result,
    change = change(value),
    write = self:write(place, access, object, value),
  })
end

return Rewriter
