--- The public module. Each area lists its own names in an `exports` module, and is loaded only when
--- one of them is used, which keeps start-up short.
local core = require "clua.core"

---@class clua
---@field [string] any
local cl = { version = core.version }

---@type table<string, fun(): any>
local deferred = {}

---@class clua.Exporter
local export = { cl = cl }

--- A function that loads `module` when it is first called.
---@param module string
---@param name string
---@return function
function export.lazy(module, name)
  local target
  return function(...)
    target = target or require(module)[name]
    return target(...)
  end
end

--- Adds `ctx:name(...)`, and `cl.name(...)` for the default context.
---@param name string
---@param method function
function export.constructor(name, method)
  core.methods.context[name] = method
  cl[name] = core.on_default(method)
end

--- Adds `cl.name`, whose value is made when it is first read.
---@param name string
---@param make fun(): any
function export.deferred(name, make)
  deferred[name] = make
end

for name, method in pairs(core.constructors) do
  export.constructor(name, method)
end

for _, name in ipairs(core.module_names) do
  if name:find "%.exports$" then
    require(name)(export)
  end
end

-- Last, so that no area can add a function that goes unguarded.
core.guard_all(cl, "cl", 0)
for class, methods in pairs(core.methods) do
  core.guard_all(methods, class, 1)
end
-- `ctx:queue{}` calls the default queue, with the context as its first argument.
core.metatables.queue.__call = core.guard(core.metatables.queue.__call, "cl", "queue", 2)

return setmetatable(cl, {
  __index = function(_, name)
    if deferred[name] then
      cl[name] = deferred[name]()
    end
    return rawget(cl, name)
  end,
  __pairs = function()
    for name in pairs(deferred) do
      local _ = cl[name]
    end
    return next, cl
  end,
})
