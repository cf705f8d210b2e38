--- What is known while one kernel's twin is written. The other files of this folder add the methods
--- that rewrite each kind of code, and clua.instrument.twin calls them.
local clang = require "clua.instrument.clang"
local format = require "clua.sanitizer.format"
local syntax = require "clua.instrument.syntax"

--- An object that a pointer can point into, a parameter, or a division.
---@class clua.TwinRegion
---@field number integer
---@field name string
---@field space? string
---@field size? integer unless the launch gives it
---@field element_size? integer
---@field holds_floats? boolean
---@field is_read_only? boolean
---@field may_be_unwritten? boolean
---@field is_division? boolean
---@field is_shared? boolean it stands for each array of the option `svm`
---@field position? integer among the kernel's parameters
---@field bounds? string the code of its clua__bounds, once its address has been taken
---@field listed_at? integer its index among the objects that a lost pointer may point into
---@field is_suspected? boolean some read of it looks for poison
---@field shift? integer these two are of one that has a shadow
---@field stride? integer

--- Where a pointer may come from: a region, or those of other flows.
---@class clua.Flow
---@field region? clua.TwinRegion
---@field is_lost? boolean
---@field is_unchecked? boolean
---@field sources? { is_lost: boolean?, [integer]: clua.TwinRegion } all that it follows from
---@field [integer] clua.Flow

--- What is known of a pointer beside its value.
---@class clua.Origin
---@field code string its clua__bounds, once the pointer has been evaluated
---@field flow clua.Flow
---@field alignment? integer if that is less than its type's
---@field member? string the array in a struct that it is narrowed to

--- A place in the code that can be at fault.
---@class clua.CheckSite
---@field number integer
---@field place string
---@field deed? "read"|"write"
---@field member? string
---@field is_allowed? boolean these three are of a barrier
---@field lacks_local_fence? boolean
---@field lacks_global_fence? boolean

---@class clua.TwinVariable
---@field name string
---@field type clua.SyntaxType
---@field code string how the twin names it
---@field origin? clua.Origin of a pointer whose bounds are kept in a second variable
---@field region? clua.TwinRegion once its address has been needed
---@field is_unset? boolean it is declared without a value
---@field tag? string the code of a sampler's flags, or of the number of an image's region

---@class clua.Rewriter
---@field program clua.ParsedProgram
---@field traits clua.Traits
---@field allows fun(place: string, kind: string): boolean
---@field unit clua.ParsedUnit that is being rewritten
---@field current clua.Function
---@field variables table<lightuserdata, clua.TwinVariable>
---@field assigned table<clua.TwinVariable, true> those that are sure to have a value here
---@field regions clua.TwinRegion[] from format.FIRST_REGION
---@field sites clua.CheckSite[]
---@field accesses clua.Access[]
---@field arrays { size: integer, alignment: integer, region: clua.TwinRegion }[] in local memory
---@field searches { flow: clua.Flow, space: string }[] the pointers whose objects may have to be found
---@field functions table<clua.Syntax|integer|false, clua.Function> by definition, and in order
---@field counts? boolean the twin counts the points that it reaches
---@field points table<integer|string, string|integer> their keys in order, and the position of each
---@field facts table<string, any> about the whole kernel
---@field deferred (fun(): string)[]
---@field names integer how many have been made up
local Rewriter = {}
Rewriter.__index = Rewriter

---@param program clua.ParsedProgram
---@param traits clua.Traits
---@param allows fun(place: string, kind: string): boolean
---@return clua.Rewriter
function Rewriter.new(program, traits, allows)
  return setmetatable({
    program = program,
    traits = traits,
    allows = allows,
    variables = {},
    assigned = {},
    regions = {},
    sites = {},
    accesses = {},
    points = {},
    searches = {},
    functions = {},
    arrays = {},
    facts = {},
    deferred = {},
    names = 0,
  }, Rewriter)
end

--- Puts the named parts in the places of `$name`.
---@param form string
---@param parts table<string, any>
---@return string
function Rewriter.fill(form, parts)
  return (
    form:gsub("%$([%a_]+)", function(name)
      return tostring((assert(parts[name], name)))
    end)
  )
end

--- Stands for text that depends on code which has not been seen yet.
---@param write fun(): string
---@return string
function Rewriter:later(write)
  self.deferred[#self.deferred + 1] = write
  return ("\0%d\0"):format(#self.deferred)
end

--- Puts that text in.
---@param text string
---@return string
function Rewriter:resolve(text)
  return (
    text:gsub("\0(%d+)\0", function(index)
      return self:resolve(self.deferred[tonumber(index)]())
    end)
  )
end

---@param stem string
---@return string
function Rewriter:new_name(stem)
  self.names = self.names + 1
  return ("clua__%s%d"):format(stem, self.names)
end

--- A variable at the top of the present function.
---@param type string
---@param initial? string
---@return string name
function Rewriter:temporary(type, initial)
  local name = self:new_name "t"
  table.insert(
    self.current.temporaries,
    ("%s %s%s; "):format(type, name, initial and " = " .. initial or "")
  )
  return name
end

---@param node clua.Syntax
---@return string
function Rewriter:place_of(node)
  return clang.place_of(self.unit, node.name_at or node.from)
end

---@param node clua.Syntax
---@param reason string
function Rewriter:refuse(node, reason)
  error(("%s: %s"):format(self:place_of(node), reason), 0)
end

---@param node clua.Syntax
---@param deed? "read"|"write"
---@return clua.CheckSite
function Rewriter:add_site(node, deed)
  local site = { number = #self.sites + 1, place = self:place_of(node), deed = deed }
  self.sites[site.number] = site
  return site
end

---@param region table
---@return clua.TwinRegion
function Rewriter:add_region(region)
  region.number = format.FIRST_REGION + #self.regions
  table.insert(self.regions, region)
  return region
end

--- The text from one byte to another, with the edits made. One that starts inside another is dropped,
--- as libclang lists some children twice.
---@param from integer
---@param to integer
---@param edits clua.Edit[]
---@return string
function Rewriter:edit(from, to, edits)
  table.sort(edits, function(a, b)
    return a.from < b.from or a.from == b.from and a.to < b.to
  end)
  local text, parts = self.unit.text, {}
  for _, edit in ipairs(edits) do
    if edit.from >= from and edit.to <= to then
      parts[#parts + 1], from = text:sub(from, edit.from - 1) .. edit.text, edit.to + 1
    end
  end
  return table.concat(parts) .. text:sub(from, to)
end

--- The node's text, with what `rewrite` gives for each child in its place.
---@param node clua.Syntax
---@param rewrite fun(self: clua.Rewriter, child: clua.Syntax, index: integer): string
---@return string
function Rewriter:splice(node, rewrite)
  local edits = {}
  for index, child in ipairs(node) do
    edits[index] = { from = child.from, to = child.to, text = (rewrite(self, child, index)) }
  end
  return self:edit(node.from, node.to, edits)
end

--- The node without checks, for where it is only measured.
---@param node clua.Syntax
---@return string
function Rewriter:bare(node)
  local variable = node.kind == "DeclRefExpr" and self.variables[node.declared]
  local callee = node.kind == "CallExpr" and self:callee_of(node)
  if variable then
    return variable.code
  elseif callee then
    return self:call_with(node, callee, self:splice(node, self.bare), {})
  end
  return self:splice(node, self.bare)
end

--- The type of the node's value, with no qualifier or address space.
---@param node clua.Syntax
---@return string
function Rewriter:type_of(node)
  return syntax.type_name(node.type) or ("__typeof__(((void)0, %s))"):format(self:bare(node))
end

--- The number of the byte that a pointer points to.
---@param pointer string
---@param space? string
---@return string
function Rewriter.address(pointer, space)
  return (space == "constant" and "(ulong)(size_t)(%s)" or "CLUA__ADDRESS(%s)"):format(pointer)
end

--- The expression that notes a point of clua.instrument.points as reached.
---@param key string
---@return string
function Rewriter:reach_point(key)
  if not self.points[key] then
    table.insert(self.points, key)
    self.points[key] = #self.points
  end
  return ("clua__reach(clua__, %d)"):format(self.points[key] - 1)
end

--- Rewrites the condition of a branch.
---@param node clua.Syntax
---@return string
function Rewriter:condition(node)
  local code = self:value(node)
  if self.counts and node.point then
    code = ("(%s, %s)"):format(self:reach_point(node.point), code)
  end
  if self.counts and node.ways then
    code = ("((%s) ? (%s, 1) : (%s, 0))"):format(
      code,
      self:reach_point(node.ways[1]),
      self:reach_point(node.ways[2])
    )
  end
  return code
end

--- Rewrites code that may not run, so that its assignments do not count afterwards.
---@param rewrite fun(self: clua.Rewriter, node: clua.Syntax): string, any
---@param node clua.Syntax
---@return string code
---@return any second result of `rewrite`
---@return table<clua.TwinVariable, true> assigned by it
function Rewriter:maybe(rewrite, node)
  local before = self.assigned
  self.assigned = setmetatable({}, { __index = before })
  local code, second = rewrite(self, node)
  local assigned = self.assigned
  self.assigned = before
  return code, second, assigned
end

return Rewriter
