local cl = require "clua"
local support = require "spec.support"

local function stock_lua(folder, ...)
  local env =
    { LUA_CPATH_5_4 = support.build .. "/?.so;" .. package.cpath, LD_PRELOAD = support.sanitizer }
  env.ASAN_OPTIONS = support.sanitizer and os.getenv "ASAN_OPTIONS" .. ":detect_leaks=0"
  return support.execute { cwd = folder.path, env = env, "lua5.4", ... }
end

describe("the clua command", function()
  it("runs a script with its arguments", function()
    local folder <close> =
      support.folder { ["my script.lua"] = "\xEF\xBB\xBFprint(arg[0], #arg, ...)\r\n" }
    assert.equal(
      "my script.lua\t2\t--help\ta b\n",
      support.succeeds(support.clua { "my script.lua", "--help", "a b", cwd = folder.path })
    )
    assert.equal("1\n", support.succeeds(support.clua { "-", "1", input = "print(...)" }))
  end)

  it("reports an error with its line and fails", function()
    local result = support.clua { "-e", "\ncl.zeros(-1)" }
    assert.equal(1, result.status)
    support.contains(result.err, "(command line):2: shape {-1} has a negative length")
    support.contains(support.clua({ "absent.lua" }).err, "cannot open absent.lua")
    assert.equal(2, support.clua({ "--nonsense" }).status)
  end)

  it("has help, a version and a list of devices", function()
    support.contains(support.succeeds(support.clua { "--help" }), "clua devices", "--device")
    assert.equal("clua " .. cl.version .. "\n", support.succeeds(support.clua { "--version" }))
    support.contains(
      support.succeeds(support.clua { "devices" }),
      "1: " .. cl.devices()[1].name,
      "[default]"
    )
  end)

  it("builds files, lists signatures, and goes on after a failure", function()
    local folder <close> = support.folder {
      ["bad.cl"] = "\nnonsense here;",
      ["good.cl"] = "kernel void k(constant T *a, local int *b, float4 c) {}",
    }
    local result = support.clua { "build", "-D", "T=uint", "bad.cl", "good.cl", cwd = folder.path }
    assert.same(
      { 1, "good.cl:\n  k(constant uint* a, local int* b, float4 c)\n" },
      { result.status, result.out }
    )
    support.contains(result.err, "bad.cl:2")
  end)

  it("exits at once on Ctrl-C, naming the kernel", function()
    cl.skip_unless "cpu" -- an endless kernel would hold a display's GPU
    local folder <close> = support.folder {
      ["spin.lua"] = [[local cl = require "clua"
        cl.program("kernel void spin(volatile global int *x) { while (!*x) {} }").spin(1, cl.zeros(1, "int"))
        io.stdout:write(require("clua.core").process_id(), "\n"):flush()
        cl.finish()]],
    }
    local command = "exec timeout -s KILL 200 %s %s/spin.lua 2>%s/err"
    local child = io.popen(command:format(support.quote(support.command), folder.path, folder.path))
    local process = assert(child:read "n", folder:read "err")
    support.wait_until_blocked(process)
    os.execute("kill -INT " .. process)
    assert.equal(130, select(3, child:close()))
    support.contains(folder:read "err", "interrupted while running kernel spin")
  end)
end)

describe("a script that ends with work queued", function()
  -- PoCL compiles again for each new shape of group, so it is still compiling at the end.
  local SCRIPT = [[local cl = require "clua"
    local kernel = cl.program("kernel void k(global float *x) { x[get_global_id(0)] = sin(x[0]); }").k
    local group, room = {}, kernel.work_group_size
    for axis = 1, 3 do
      group[axis] = math.random(math.min(room, 16))
      room = room // group[axis]
    end
    kernel({ group[1], group[2], group[3], group = group }, cl.empty(16))
  ]]
  for ending, status in pairs {
    [""] = 0,
    ["os.exit(3)"] = 3,
    ["os.exit(4, true)"] = 4,
    ["error()"] = 1,
  } do
    it("keeps its own status after '" .. ending .. "'", function()
      local folder <close> = support.folder { ["end.lua"] = SCRIPT .. ending }
      for run = 1, 2 do
        local result = run == 1 and support.clua { "end.lua", cwd = folder.path }
          or stock_lua(folder, "end.lua")
        assert.equal(status, result.status, result.err)
      end
    end)
  end
end)

describe("the module", function()
  local files = {
    ["k.cl"] = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }",
    ["spec/a_spec.lua"] = [[require "clua.busted"
      it("passes", function() local x = { 1, 2 } require("clua").run("k.cl", 2, x) assert.all_close({ 2, 4 }, x) end)]],
    ["spec/b_spec.lua"] = [[local cl = require "clua" require "clua.busted"
      it("fails", function() assert.all_equal({ 1, 2 }, cl.array { 1, 3 }) end)]],
  }

  it("works in plain busted, file after file", function()
    local folder <close> = support.folder(files)
    local result =
      stock_lua(folder, (support.execute({ "sh", "-c", "command -v busted" }).out:gsub("\n", "")))
    assert.equal(1, result.status)
    support.contains(result.out, "1 success / 1 failure / 0 errors", "index 2: expected 2, got 3")
  end)

  it("sets no globals, and can be required again", function()
    local folder <close> = support.folder()
    local code = [[local before = {} for name in pairs(_G) do before[name] = true end
      local a = require("clua").ones(2)
      package.loaded.clua = nil
      print((a + require("clua").ones(2)):sum())
      for name in pairs(_G) do assert(before[name], name) end]]
    assert.equal("4.0\n", support.succeeds(stock_lua(folder, "-e", code)))
  end)
end)
