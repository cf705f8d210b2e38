--- What busted finds to run, less the files that two roots both reach, and with an error for a file
--- that was meant as a spec and that no loader takes.
local check = require "clua.check"
local core = require "clua.core"

---@param busted table busted's core
---@param load_files fun(roots: string[], ...): string[] busted's own
---@return fun(roots: string[], ...): string[]
return function(busted, load_files)
  return function(roots, ...)
    local add_file, publish, taken, is_root = busted.executors.file, busted.publish, {}, {}
    function busted.executors.file(name, run)
      local path = core.real_path(name) or name
      if not taken[path] then
        taken[path] = true
        add_file(name, run)
      end
    end
    function busted.publish(path, ...)
      local element = ...
      if path[1] == "error" and element.name then
        taken[core.real_path(element.name) or element.name] = true
      end
      return publish(path, ...)
    end
    local found = load_files(roots, ...)
    busted.executors.file, busted.publish = add_file, publish

    for _, root in ipairs(roots) do
      is_root[root] = true
    end
    for _, name in ipairs(found) do
      if
        (is_root[name] or check.lower(name):find "%.lua$")
        and not taken[core.real_path(name) or name]
      then
        local problem = name
          .. " was not run: the name of a spec file must end in .lua, in lower case"
        publish({ "error", "file" }, { descriptor = "file", name = name }, nil, problem, {})
      end
    end
    return found
  end
end
