--- The built-in functions by which items work together: atomics, fences, barriers and copies.
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

--- As clang's header has them.
local LOCAL_FENCE, GLOBAL_FENCE, RELAXED = 1, 2, 0

---@param access clua.Access
---@param releases boolean
---@param acquires boolean
---@return string
function Rewriter:synchronize(access, releases, acquires)
  return self:later(function()
    local form = "clua__synchronize(clua__, %s, %s, %s); "
    return self.facts.publishes and form:format(releases, acquires, self.is_local(access)) or ""
  end)
end

--- Whether an atomic of OpenCL C 2.0 orders other memory too.
---@param node clua.Syntax
---@return boolean
local function implies_fence(node)
  local is_legacy = not Rewriter.element_of(node[2])
    or Rewriter.element_of(node[2]).kind ~= "atomic"
  if is_legacy or node.name == "atomic_init" then
    return false
  end
  for index = 3, node.name:find "_explicit$" and #node or 0 do
    if not node[index].type.name and node[index].type.kind == "integer" then -- the first enum
      return node[index].value ~= RELAXED
    end
  end
  return true
end

---@param node clua.Syntax
---@return string
function Rewriter:atomic(node)
  local element = self.element_of(node[2])
  local is_load, has_result = node.name:find "load" ~= nil, node.type.kind ~= "Void"
  local access = self:access_at(node, node[2], nil, element.size, element.size, not is_load)
  access.is_poll, access.atomic = is_load, not is_load and node.name or nil
  access.acquires = has_result and not node.is_discarded
  local is_fenced = implies_fence(node)
  self.facts.has_fence = self.facts.has_fence or is_fenced
  local call = self:splice(node, function(_, child, index)
    return index == 2 and access.pointer or self:value(child)
  end)
  local parts = {
    head = access.head,
    test = access.test,
    fence = is_fenced and not is_load and "clua__fence(clua__); " or "",
    note = self:note_read(access),
    synchronize = is_load and "" or self:synchronize(access, true, access.acquires),
    call = call,
  }
  if not has_result then
    return fill("({ $head if ($test) { $note$fence$synchronize$call; } (void)0; })", parts)
  end
  parts.type, parts.value = syntax.type_name(node.type), self:new_name "v"
  parts.suspect = node.type.kind == "bool" and "" or self:suspect(access, parts.value, node.type)
  local form =
    "({ $head$type $value = 0; if ($test) { $note$fence$synchronize$value = $call; $suspect} $value; })"
  return fill(form, parts)
end

---@param node clua.Syntax
---@return string
function Rewriter:fence(node)
  self.facts.has_fence = true
  return ("(clua__fence(clua__), %s)"):format(self:splice(node, self.value))
end

--- A hash of the calls and of the rounds of loops that have led here.
---@return string
function Rewriter:path()
  return self.current.loop and self.current.loop.path or "clua__path"
end

--- Whether a call of a barrier has the fence for a memory; nil if only the run can tell.
---@param node clua.Syntax
---@param space "local"|"global"
---@return boolean?
function Rewriter.fences_of(node, space)
  if node.name == "wait_group_events" then
    return true
  end
  return node[2].value and node[2].value & (space == "local" and LOCAL_FENCE or GLOBAL_FENCE) ~= 0
end

---@param node clua.Syntax
---@param fences string
---@return string
function Rewriter:wait_for_group(node, fences)
  local site = self:add_site(node)
  site.is_allowed = self.allows(site.place, "barrier") or nil
  site.lacks_local_fence = self.fences_of(node, "local") == false or nil
  site.lacks_global_fence = self.fences_of(node, "global") == false or nil
  self.facts.has_groups = true
  self.facts.has_global_barrier = self.facts.has_global_barrier or not site.lacks_global_fence
  table.insert(self.current.barriers, { at = node.from, site = site })
  return ("clua__barrier(clua__, %d, %s, %s)"):format(site.number, self:path(), fences)
end

---@param node clua.Syntax
---@return string
function Rewriter:barrier(node)
  return self:wait_for_group(node, (self:value(node[2])))
end

--- The copies have been made by then, so a barrier is all that is left to wait for.
---@param node clua.Syntax
---@return string
function Rewriter:wait_for_copies(node)
  local wait = self:wait_for_group(node, "CLUA__BOTH_FENCES")
  return ("(%s, %s)"):format(self:splice(node, self.value), wait)
end

--- Declares a variable for a pointer argument.
---@param call clua.Syntax
---@param argument clua.Syntax
---@param index string the code of the element to reach
---@return string declarations
---@return clua.Lvalue element
---@return string name
function Rewriter:side_of_copy(call, argument, index)
  local name, bounds, type = self:new_name "p", self:new_name "b", self.element_of(argument)
  local code, origin = self:pointer(argument)
  local declarations = ("__typeof__((%s) + 0) %s = %s; clua__bounds %s = %s; "):format(
    self:bare(argument),
    name,
    code,
    bounds,
    origin.code
  )
  return declarations,
    {
      node = call,
      code = ("%s[%s]"):format(name, index),
      bare = ("(*%s)"):format(name),
      type = type,
      alignment = type.alignment,
      origin = { code = bounds, flow = origin.flow, member = origin.member },
    },
    name
end

local COPY = "({ $target$source size_t $count = $counted, $stride = $strided; clua__swap_roles(clua__); "
  .. "for (size_t $i = clua__local_index(); $i < $count && clua__may_go_on(clua__); $i += clua__local_count()) $move; "
  .. "clua__swap_roles(clua__); async_work_group_copy($to, $from, 0, $event); })"

--- The items share the copy out, element by element, and an empty one gives the event.
---@param node clua.Syntax
---@return string
function Rewriter:copy(node)
  local parts = { i = self:new_name "i", count = self:new_name "n", stride = self:new_name "n" }
  local is_gather = self.element_of(node[2]).space == "local"
  local strided = ("%s * %s"):format(parts.i, parts.stride)
  local target, source
  parts.target, target, parts.to =
    self:side_of_copy(node, node[2], is_gather and parts.i or strided)
  parts.source, source, parts.from =
    self:side_of_copy(node, node[3], is_gather and strided or parts.i)
  parts.counted, parts.strided = self:value(node[4]), #node == 6 and self:value(node[5]) or "1"
  parts.move, parts.event = self:store(target, self:load(source)), self:value(node[#node])
  self.facts.has_groups = true
  return fill(COPY, parts)
end

return Rewriter
