local Host = require "spec.host.support"
local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"

local WORKLOAD = files.read "spec/host/workload.lua"
local EXPECTED =
  "float[4] {4.0, 7.0, 11.0, 16.0} float[4] {12.0, -13.0, 20.5, 30.0} azzd true 22 131072"

local function works(host)
  local x = host:share("x", 4)
  assert.equal(EXPECTED, host:run(WORKLOAD))
  assert.same({ 8.5, 7, 11, 16 }, host:read(x, 4))
  return x
end

describe("as a guest, clua", function()
  it("releases just what it took, so the host's objects outlive the state", function()
    local host <close> = Host.new()
    local before = Host.held()
    host:start()
    local x = works(host)
    host:stop()
    assert.same({ 8.5, 7, 11, 16 }, host:read(x, 4))
    host:fill(x, 4, 1)
    assert.same({ 1, 1, 1, 1 }, host:read(x, 4))
    host:release_buffers()
    assert.same(before, Host.held(before))
  end)

  it("prints nothing and installs no signal handler", function()
    local result = Host.in_process [[
      local host <close> = Host.new()
      local before = Host.c.signals()
      host:start()
      host:share("x", 4)
      host:run(workload)
      assert(not pcall(host.run, host, "return x + {1, 2}"))
      assert(Host.c.signals() == before, "the handlers changed")
    ]]
    assert.same({ status = 0, out = "", err = "" }, result)
  end)

  it("sets no global", function()
    local host <close> = Host.new()
    local LIST =
      "local names = {} for name in pairs(_G) do names[#names + 1] = name end return #names"
    host.state = Host.c.state(true)
    local count = host:run(LIST)
    host:stop()
    host:start()
    works(host)
    assert.equal(count + #{ "cl", "x", "result" }, host:run(LIST))
  end)

  for _, library in ipairs { "libclua.so", "clua.so" } do
    it(library .. " exports what clua.h declares, and imports no exit or printf", function()
      local function symbols(which)
        local path, names = support.build .. "/" .. library, {}
        local listing = support.succeeds(support.execute { "nm", "-D", which, path })
        for name in listing:gmatch " %a ([%w_]+)" do
          names[name] = not name:find "^__[a-z_]*san" or nil
        end
        return names
      end
      local declared = {}
      for name in files.read("src/clua.h"):gmatch "\nCLUA_API int ([%w_]+)" do
        declared[name] = true
      end
      assert.is_true(declared.clua_open)
      assert.same(declared, symbols "--defined-only")
      local imported = symbols "--undefined-only"
      assert.is_true(imported.lua_pcallk)
      for name in ("exit abort __assert_fail setlocale printf puts fprintf stderr"):gmatch "%S+" do
        assert.is_nil(imported[name], name)
      end
    end)
  end

  for _, mode in ipairs { "'generational'", "'incremental', 100, 1000, 1", "'stop'" } do
    it("works with collectgarbage(" .. mode .. ")", function()
      local host <close> = Host.open { memory_limit = 64 << 20 }
      host:run("collectgarbage(" .. mode .. ")")
      works(host)
      host:run "for _ = 1, 100 do cl.empty(1 << 22) end"
    end)
  end

  it("works where scripts have the base library alone", function()
    local host <close> = Host.open { base_library_only = true }
    works(host)
    assert.is_nil(host:run "return io or os or debug or require")
  end)

  it("works after scripts have assigned over the standard names", function()
    local host <close> = Host.open()
    host:run "type, table, pairs, io, os, math, load = 'float', {}, 2"
    works(host)
  end)

  for _, locale in ipairs { "de_DE", "tr_TR" } do
    it("works under the locale " .. locale, function()
      local folder <close> = support.folder()
      local name = locale .. ".ISO-8859-9"
      local made = support.execute {
        "localedef",
        "-i",
        locale,
        "-f",
        "ISO-8859-9",
        folder.path .. "/" .. name,
      }
      if not core.stat "/usr/share/i18n/locales/de_DE" then
        return pending "needs the locales package"
      end
      support.succeeds(made)
      local result = Host.in_process(
        [[
        assert(os.setlocale(os.getenv "WANTED") and tostring(1.5) == "1,5")
        local host <close> = Host.open { cache = "" }
        host:share("x", 4)
        print(host:run(workload))
        print(cl.array { 2 } * 1.5, cl.context { device = cl.default_context().device.type:upper() } ~= nil)
        local y = cl.zeros(1, "float")
        cl.run({ source = "kernel void k(global float *y) { *y = K; }", defines = { K = 0.125 } }, 1, y)
        print(y, cl.arange(0.5, 2, 0.5), cl.array({ 1 }, "int") ^ 0.5)
      ]],
        { LOCPATH = folder.path, WANTED = name }
      )
      support.contains(
        support.succeeds(result),
        EXPECTED,
        "float[1] {3.0}\ttrue",
        "float[1] {0.125}\tfloat[3] {0.5, 1.0, 1.5}\tfloat[1] {1.0}"
      )
    end)
  end
end)

describe("clua_open", function()
  it("is what require then gives", function()
    local host <close> = Host.open()
    assert.is_true(host:run "return require 'clua' == cl")
  end)

  for _, without_queue in ipairs { false, true } do
    local suffix = without_queue and ", without a queue" or ""

    it("caps the memory of every context" .. suffix, function()
      local host <close> = Host.open { memory_limit = 1 << 20, without_queue = without_queue }
      host:run "cl.zeros(200000):close()"
      for _, owner in ipairs { "cl.default_context()", "cl.context { memory_limit = 1 << 30 }" } do
        support.fails(function()
          host:run(owner .. ":zeros(300000)")
        end, "out of device memory", "limit of 1048576")
      end
    end)

    it("sets the precision" .. suffix, function()
      require("clua").skip_unless "double"
      local host <close> = Host.open { double = true, without_queue = without_queue }
      assert.equal("double", host:run "return cl.zeros(1).type")
    end)
  end

  it("does not count the host's buffers against the cap", function()
    local host <close> = Host.open { memory_limit = 1 << 20 }
    host:share("x", 1 << 20)
    assert.equal(0, host:run "cl.zeros(200000):close(); return cl.stats().bytes_in_use")
  end)

  it("sets the cache folder, or turns the cache off", function()
    local folder <close> = support.folder()
    local code = [[
      local host <close> = Host.open { cache = os.getenv "WANTED" }
      host:run "cl.program 'kernel void k(global int *x) { *x = 1; }'"
    ]]
    local usual, wanted = folder.path .. "/usual", folder.path .. "/my cache"
    support.succeeds(Host.in_process(code, { CLUA_CACHE_DIR = usual, WANTED = wanted }))
    support.succeeds(Host.in_process(code, { CLUA_CACHE_DIR = usual, WANTED = "" }))
    assert.equal(1, #core.list_directory(wanted))
    assert.is_nil(core.stat(usual))
  end)
end)
