--- Reads and writes of images. An image and a sampler each travel with a tag: the number of the
--- image's region, and the sampler's flags.
local format = require "clua.sanitizer.format"
local syntax = require "clua.instrument.syntax"

---@class clua.Rewriter
local Rewriter = require "clua.instrument.rewriter"

local fill = Rewriter.fill

--- As clang's header has them.
local NORMALIZED, ADDRESSING, LINEAR = 0x1, 0xE, 0x20

---@param type clua.SyntaxType
---@return boolean
function Rewriter.has_tag(type)
  return type.kind == "OCLSampler" or type.kind:find "^OCLImage" ~= nil
end

---@param node clua.Syntax an image or a sampler
---@return string
function Rewriter:tag_of(node)
  local inner = syntax.inner(node)
  local bits = inner.value
  if not bits then
    local variable = inner.kind == "DeclRefExpr" and self:variable_of(inner)
    return variable and variable.tag or "0"
  end
  return tostring(
    (bits & ADDRESSING == 0 and 1 << format.flag.unclamped or 0)
      | (bits & NORMALIZED ~= 0 and 1 << format.flag.normalized or 0)
      | (bits & LINEAR ~= 0 and 1 << format.flag.linear or 0)
  )
end

--- The coordinates as four lanes.
---@param kind string of the image's type
---@param at string a variable
---@param type clua.SyntaxType of that variable
---@param clamps_layer boolean
---@return string
local function four_lanes(kind, at, type, clamps_layer)
  local scalar = syntax.scalar_of(type).name
  local zero = ("(%s)0"):format(scalar)
  local lanes = { zero, zero, zero, zero }
  for axis = 1, tonumber(kind:match "%d") + (kind:find "Array" and not clamps_layer and 1 or 0) do
    lanes[axis] = type.kind == "vector" and ("%s.s%d"):format(at, axis - 1) or at
  end
  return ("(%s4)(%s)"):format(scalar, table.concat(lanes, ", "))
end

--- The call with a variable for its coordinates, the declaration of that, and the check.
---@param node clua.Syntax
---@param position integer of the coordinates among its children
---@param deed "read"|"write"
---@param others? table<integer, string> the code of other children
---@return table parts
function Rewriter:image_access(node, position, deed, others)
  local site, at, type = self:add_site(node, deed), self:new_name "v", node[position].type
  local has_sampler = position == 4
  local check = not has_sampler and "pixel"
    or syntax.scalar_of(type).kind == "float" and "sample"
    or "sampled_pixel"
  self.facts.has_images = true
  return {
    site = site,
    head = ("%s %s = (%s); "):format(syntax.type_name(type), at, self:value(node[position])),
    test = ("clua__check_%s(clua__, %d, %s, %s%s)"):format(
      check,
      self.allows(site.place, "bounds") and 0 or site.number,
      self:tag_of(node[2]),
      has_sampler and self:tag_of(node[3]) .. ", " or "",
      four_lanes(node[2].type.kind, at, type, has_sampler)
    ),
    call = self:splice(node, function(_, child, index)
      return index == position and at or others and others[index] or self:value(child)
    end),
  }
end

---@param node clua.Syntax
---@return string
function Rewriter:read_image(node)
  local position = node[3].type.kind == "OCLSampler" and 4 or 3
  if #node > position then -- it names a mipmap's level, or a sample
    return self:splice(node, self.value)
  end
  local parts = self:image_access(node, position, "read")
  parts.type, parts.value, parts.suspect = syntax.type_name(node.type), self:new_name "v", ""
  if not self.allows(parts.site.place, "unwritten") then
    local is_float = syntax.scalar_of(node.type).kind == "float"
    local bits = node.type.size == 16 and ("as_uint4(%s)"):format(parts.value) or "(uint4)0"
    parts.suspect = ("clua__suspect_pixel(clua__, %d, %s, %s, %s); "):format(
      parts.site.number,
      self:tag_of(node[2]),
      bits,
      is_float
    )
  end
  return fill("({ $head$type $value = 0; if ($test) { $value = $call; $suspect} $value; })", parts)
end

---@param node clua.Syntax
---@return string
function Rewriter:write_image(node)
  if #node > 4 then
    return self:splice(node, self.value)
  end
  local colour = self:new_name "v"
  local parts = self:image_access(node, 3, "write", { [4] = colour })
  parts.colour = ("%s %s = (%s); "):format(
    syntax.type_name(node[4].type),
    colour,
    self:value(node[4])
  )
  return fill("({ $head$colour if ($test) $call; (void)0; })", parts)
end

return Rewriter
