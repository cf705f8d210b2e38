--- OpenCL's functions of whole vectors, by their names in `cl`.
local convert = require "clua.compiler.convert"
local expressions = require "clua.compiler.expressions"
local values = require "clua.compiler.values"

---@type table<string, clua.BuiltIn>
local geometry = {}

---@param name string
---@param arity integer
---@param result "float"|"vector"
---@param fewest_lanes integer
local function define(name, arity, result, fewest_lanes)
  geometry[name] = function(scope, node)
    local list, codes = expressions.list(scope, node.arguments), {}
    local lanes = list[1] and list[1].lanes or 0
    if #list ~= arity or lanes < fewest_lanes or lanes > 4 or list[arity].lanes ~= lanes then
      local form = "cl.%s takes %d vector%s of the same %d to 4 lanes"
      scope:refuse(form, name, arity, arity == 1 and "" or "s", fewest_lanes)
    end
    local model = values.new { kind = "vector", lanes = lanes }
    for index, vector in ipairs(list) do
      codes[index] = convert.like(scope, vector, model).code
    end
    local value = values.of(result, ("%s(%s)"):format(name, table.concat(codes, ", ")))
    value.lanes = result == "vector" and lanes or nil
    return value
  end
end

define("dot", 2, "float", 2)
define("distance", 2, "float", 2)
define("length", 1, "float", 2)
define("normalize", 1, "vector", 2)
define("cross", 2, "vector", 3)

return geometry
