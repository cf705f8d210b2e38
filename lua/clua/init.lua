--- Builds the public module from the list in clua.names.
local complex = require "clua.array.complex"
local core = require "clua.core"
local names = require "clua.names"
local operators = require "clua.codegen.operators"

---@class clua
---@field [string] any
local cl = {}

---@param target table
---@param members table<string, any>
local function add(target, members)
  for name, member in pairs(members) do
    target[name] = member
  end
end

add(cl, names.module)
add(cl, names.of_arrays)
add(core.methods.array, names.of_arrays)
add(core.metatables.array, names.array_metamethods)
add(core.methods.context, names.of_contexts)
for name, method in pairs(names.of_contexts) do
  cl[name] = core.on_default(method)
end
for class, methods in pairs(names.methods) do
  add(core.methods[class], methods)
end
for class in names.with_handles:gmatch "%S+" do
  core.fields[class].handle = core.handle_of
end
for name in names.on_the_device:gmatch "%S+" do
  cl[name] = function()
    core.raise(("cl.%s works only in a function that is compiled for the device"):format(name))
  end
end

for name, operator in pairs(operators) do
  local ufunc = core.ufunc(name, operator.arity, operator)
  cl[name], core.methods.array[name] = ufunc, ufunc
  if operator.metamethod then
    core.metatables.array[operator.metamethod] = core.metamethod(ufunc)
  end
end
cl.complex = complex.constructor(cl.complex)

core.eager(os.getenv "CLUA_EAGER" == "1")

-- A guard checks each call against its signature. They come last, so that every function has one.
core.guard_all(cl, "cl", 0)
for class, methods in pairs(core.methods) do
  core.guard_all(methods, class, 1)
end
-- `ctx:queue{}` calls the default queue, with the context as its first argument.
core.metatables.queue.__call = core.guard(core.metatables.queue.__call, "cl", "queue", 2)

return setmetatable(cl, {
  __index = function(_, name)
    if names.submodules[name] then
      cl[name] = require(names.submodules[name])
    end
    return rawget(cl, name)
  end,
  __pairs = function()
    for name, module in pairs(names.submodules) do
      cl[name] = rawget(cl, name) or require(module)
    end
    return next, cl
  end,
})
