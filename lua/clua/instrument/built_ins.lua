--- Calls of built-in functions. Those that this file does not know are left as they are.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

--- Starts an access through a pointer argument.
---@param call clua.Syntax
---@param argument clua.Syntax
---@param offset string? the code of the elements to add
---@param size integer
---@param alignment integer
---@param writes boolean
---@return clua.Access
function Rewriter:access_at(call, argument, offset, size, alignment, writes)
  local code, origin = self:pointer(argument)
  return self:access(call, {
    type = ("__typeof__((%s) + 0)"):format(self:bare(argument)),
    code = offset and ("(%s) + %s"):format(code, offset) or code,
    origin = origin,
    space = self.element_of(argument).space,
    alignment = alignment,
  }, { { skip = 0, size = size } }, writes)
end

--- For `vload4`, `vstorea_half3_rte` and the like, whose last two arguments are an offset and a pointer.
---@param node clua.Syntax
---@param writes boolean
---@return clua.Access
function Rewriter:access_lanes(node, writes)
  local lanes, size = tonumber(node.name:match "%d+" or "1", 10), self.element_of(node[#node]).size --[[@as integer]]
  local is_aligned = node.name:find "^v%l+a_half" ~= nil
  local step = is_aligned and lanes == 3 and 4 or lanes
  local offset = ("(size_t)(%s) * %d"):format(self:value(node[#node - 1]), step)
  return self:access_at(
    node,
    node[#node],
    offset,
    lanes * size,
    is_aligned and step * size or size,
    writes
  )
end

---@param node clua.Syntax
---@return string
function Rewriter:load_lanes(node)
  local access, value = self:access_lanes(node, false), self:new_name "v"
  local is_nan = (node.type.kind == "vector" and "any(isnan(%s))" or "isnan(%s)"):format(value)
  return fill(
    "({ $head$type $value = 0; if ($test) { $note$value = $name(0, $pointer); $suspect} $value; })",
    {
      head = access.head,
      type = syntax.type_name(node.type),
      value = value,
      test = access.test,
      note = self:note_read(access),
      name = node.name,
      pointer = access.pointer,
      suspect = self:suspect(access, value, node.type, node.name:find "half" and is_nan),
    }
  )
end

---@param node clua.Syntax
---@return string
function Rewriter:store_lanes(node)
  local code, value, halves = self:value(node[2]), self:new_name "v", self:new_name "v"
  local access, is_half = self:access_lanes(node, true), node.name:find "half"
  local convert = ("ushort16 %s; %s(%s, 0, (private half *)&%s); "):format(
    halves,
    node.name,
    value,
    halves
  )
  return fill(
    "({ $type $value = ($code); $head if ($test) { $convert$note$name($value, 0, $pointer); } (void)0; })",
    {
      type = syntax.type_name(node[2].type),
      value = value,
      code = code,
      head = access.head,
      test = access.test,
      convert = is_half and convert or "",
      note = self:note_store(access, is_half and halves or value),
      name = node.name,
      pointer = access.pointer,
    }
  )
end

--- For `sincos` and the like, which store a second result through their last argument.
---@param node clua.Syntax
---@return string
function Rewriter:store_second_result(node)
  local place, first = self:pointee(node[#node]), self:new_name "v"
  local declaration, second = self:holder(place)
  local call = self:splice(node, function(_, child, index)
    return index == #node and "&" .. second or self:value(child)
  end)
  return ("({ %s%s %s = %s; %s; %s; })"):format(
    declaration,
    self:type_of(node),
    first,
    call,
    self:store(place, second),
    first
  )
end

--- Only the user's own kernel prints.
---@param node clua.Syntax
---@return string
function Rewriter:print(node)
  local operands = {}
  for index = 3, #node do
    operands[#operands + 1] = ("(void)(%s), "):format(self:value(node[index]))
  end
  return ("(%s0)"):format(table.concat(operands))
end

---@param node clua.Syntax
---@return string
---@return clua.Origin
function Rewriter:convert_space(node)
  return self:pass_on(node, 2, self.value)
end

---@param node clua.Syntax
---@return string
function Rewriter:join_sub_groups(node)
  self.facts.joins_sub_groups, self.facts.has_groups = true, true
  return self:splice(node, self.value)
end

---@param node clua.Syntax
function Rewriter:refuse_call(node)
  self:refuse(node, node.name .. " cannot be sanitized")
end

--- The first pattern that fits a function's name gives the method for its calls.
local METHODS = {
  { "^barrier$", "barrier" },
  { "^work_group_barrier$", "barrier" },
  { "^wait_group_events$", "wait_for_copies" },
  { "^sub_group_barrier$", "join_sub_groups" },
  { "^async_work_group_copy$", "copy" },
  { "^async_work_group_strided_copy$", "copy" },
  { "mem_fence$", "fence" },
  { "^atomic_work_item_fence$", "fence" },
  { "^atomi?c?_", "atomic" },
  { "^vload", "load_lanes" },
  { "^vstore", "store_lanes" },
  { "^read_image", "read_image" },
  { "^write_image", "write_image" },
  { "^sincos$", "store_second_result" },
  { "^fract$", "store_second_result" },
  { "^modf$", "store_second_result" },
  { "^frexp$", "store_second_result" },
  { "^lgamma_r$", "store_second_result" },
  { "^remquo$", "store_second_result" },
  { "^printf$", "print" },
  { "^to_%l+$", "convert_space" },
  { "^enqueue_", "refuse_call" },
  { "_pipe", "refuse_call" },
}

--- The name of the method that rewrites calls of a built-in function, if they need one.
---@param name string
---@return string?
function Rewriter.method_for(name)
  for _, row in ipairs(METHODS) do
    if name:find(row[1]) then
      return row[2]
    end
  end
end

return Rewriter
