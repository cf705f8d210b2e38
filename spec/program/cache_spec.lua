local core = require "clua.core"
local support = require "spec.support"

local SCRIPT = [[
local cl = require "clua"
local program = cl.program { files = "k.cl" }
local out = cl.zeros(1, "float")
program.get(1, out)
local _, problem = pcall(program.get, 1, cl.zeros(1, "int"))
print(out[1], cl.stats().builds, cl.stats().cache_hits, problem:match "expected .*")]]

local REFUSAL = "expected an array of float, got an array of int\n"

local function project()
  return support.folder {
    ["main.lua"] = SCRIPT,
    ["k.cl"] = '#include "a.h"\nkernel void get(global real *out) { out[0] = VALUE; }',
    ["a.h"] = '#include "b.h"\ntypedef float real;',
    ["b.h"] = "#define VALUE 1",
  }
end

local function run(folder, env)
  env = env or {}
  env.CLUA_CACHE_DIR = env.CLUA_CACHE_DIR or folder.path .. "/the cache/deep"
  return support.succeeds(support.clua { "main.lua", cwd = folder.path, env = env })
end

local function warm(folder)
  run(folder)
  run(folder)
end

describe("the disk cache", function()
  it("serves the third run, with the launch checks, and sees an edit at once", function()
    local folder <close> = project()
    warm(folder)
    assert.equal("1.0\t0\t1\t" .. REFUSAL, run(folder))
    folder:write("b.h", "#define VALUE 2")
    assert.equal("2.0\t2\t0\t" .. REFUSAL, run(folder))
  end)

  it("keeps signatures itself, since a driver's binary need not", function()
    local folder <close> = support.folder {
      ["main.lua"] = [[
        local cl, core = require "clua", require "clua.core"
        require("clua.traits").override(cl.default_context(), { binaries_are_slow = false })
        if os.getenv "FORGETS" then
          core.parameters = error
        end
        local head = "typedef short n; uint two(void);"
        local linked = cl.program { link = true, source = {
          head .. "kernel void add(global n *a, const global n *restrict b) { *a += *b * two(); }",
          "uint two(void) { return 2; }" } }
        local x = cl.array({ 1, 2, 3 }, "short")
        linked.add(1, x[{ { 2, 3 } }], x)
        cl.kernel(function(a) a[3] = 7 end)(1, x)
        local handle = linked.handle
        linked = nil
        collectgarbage()
        local add = cl.wrap(cl.wrap(handle).add.handle)
        add(1, x, x)
        print(add.signature, table.unpack(x:totable()))
        io.write(cl.stats().builds)]],
    }
    local expected = "add(global n* a, global const n* b)\t3\t4\t7\n"
    support.contains(run(folder), expected)
    assert.equal(expected .. "0", run(folder, { FORGETS = "yes" }))
  end)

  it("waits longer for a slow binary the more kernels it has", function()
    local cl = require "clua"
    local folder <close> = support.folder()
    local cache = require "clua.program.cache"
    local context <close> =
      require("clua.traits").override(cl.context(), { binaries_are_slow = true })
    cache.folder_override = folder.path
    finally(function()
      cache.folder_override = nil
    end)
    local source, hits = ("abcde"):gsub(".", "kernel void %0(int n) {}"), {}
    for use = 1, 4 do
      assert.equal("e(int n)", context:program(source).e.signature)
      hits[use] = context:stats().cache_hits
    end
    assert.same({ 0, 0, 0, 1 }, hits)
  end)

  it("has another key for a device with other extensions", function()
    local build, programs = require "clua.program.build", require "clua.program"
    local context = require("clua").default_context()
    local function key_with(changes)
      local device = setmetatable(changes, { __index = context.device })
      return build.key({ device = device }, programs.gather(context, "int x;"))
    end
    assert.equal(key_with {}, key_with {})
    assert.not_equal(key_with {}, key_with { extensions = { cl_other = true } })
    assert.not_equal(key_with {}, key_with { opencl_c_features = { __other = "3.0.0" } })
  end)

  it("rebuilds a damaged entry", function()
    local folder <close> = project()
    warm(folder)
    for _, name in ipairs(core.list_directory(folder.path .. "/the cache/deep")) do
      local entry = folder:read("the cache/deep/" .. name)
      folder:write("the cache/deep/" .. name, entry:sub(1, -9) .. "damaged!")
    end
    assert.equal("1.0\t2\t0\t" .. REFUSAL, run(folder))
    assert.equal("1.0\t0\t1\t" .. REFUSAL, run(folder))
  end)

  it("is safe under concurrent processes", function()
    local folder <close> = project()
    local twice = ("(%s main.lua; %s main.lua) & "):format(
      support.quote(support.command),
      support.quote(support.command)
    )
    local result = support.execute {
      "sh",
      "-c",
      twice:rep(3) .. "wait",
      cwd = folder.path,
      env = { CLUA_CACHE_DIR = "cache" },
    }
    assert.equal(6, select(2, result.out:gsub("1%.0\t%d\t%d\t" .. REFUSAL, "")))
  end)

  it("is not needed", function()
    local folder <close> = project()
    for _, place in ipairs { "", "main.lua/cache" } do
      assert.equal("1.0\t2\t0\t" .. REFUSAL, run(folder, { CLUA_CACHE_DIR = place }))
    end
  end)

  it("stays within its size, and only removes its own files", function()
    local folder <close> = support.folder { ["notes.txt"] = ("x"):rep(1 << 20) }
    local code = [[local cache, core = require "clua.program.cache", require "clua.core"
      for i = 1, 100 do cache.put(core.hash(i .. ""), ("x"):rep(50000)) end
      print(cache.get(core.hash "100") ~= nil, cache.get(core.hash "1") ~= nil)]]
    local env = { CLUA_CACHE_DIR = folder.path, CLUA_CACHE_MEGABYTES = "1" }
    assert.equal("true\tfalse\n", support.succeeds(support.clua { "-e", code, env = env }))
    assert.is_true(#core.list_directory(folder.path) <= 22)
    assert.is_string(folder:read "notes.txt")
  end)
end)
