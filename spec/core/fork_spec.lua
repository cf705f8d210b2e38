local support = require "spec.support"

local FORKED = "forked after OpenCL had started"

-- The parent has work in flight when it forks, and goes on working afterwards.
local SCRIPT = [[
  last = setmetatable({}, { __gc = function() print "closed" io.flush() end })
  local cl, core = require "clua", require "clua.core"
  local add = cl.program("kernel void add(global int *x) { x[get_global_id(0)] += 1; }").add
  local x, queue, unset = cl.zeros(4, "int"), cl.queue(), cl.user_event()
  local context, event = cl.default_context(), add:enqueue({ 4, queue = queue, wait = unset }, x)
  local _, child = core.fork()
  if not child then
    for _, use in ipairs {
      function() return x[1] end,
      function() return x + 1 end,
      function() add(4, x) end,
      function() event:wait() end,
      function() queue:finish() end,
      function() cl.program "kernel void k() {}" end,
      cl.finish,
      cl.context,
      cl.devices,
      cl.api.clGetPlatformIDs,
    } do
      print(select(2, pcall(use)))
    end
    x:close()
    context:close()
    io.flush()
    %s
  end
  if child then
    print("child", core.wait_for_worker(child) == 0)
    unset:complete()
    print("parent", x:sum())
  end
]]

describe("a child of fork", function()
  for _, ending in ipairs { "", "os.exit(true)", "os.exit(true, true)" } do
    it(("gets an error for each use of OpenCL, and ends after %q"):format(ending), function()
      local result =
        support.execute { "timeout", "120", support.command, "-e", SCRIPT:format(ending) }
      local output = support.succeeds(result)
      assert.equal(10, select(2, output:gsub(FORKED, "")), output)
      local closing = ending == "os.exit(true)" and "" or "closed\n"
      support.contains(output, "program\n" .. closing .. "child\ttrue\nparent\t4\nclosed")
    end)
  end
end)
