-- When the sanitizer is on, what it says when it cannot be, and how a finding is accepted.
local cl = require "clua"
local kernel_of = require("spec.sanitizer.support").kernel
local support = require "spec.support"
local testing = require "spec.testing.support"

local RACE = "kernel void race(global int *x) {\n  *x = get_global_id(0);\n}\n"
local RACES = 'cl.program({ files = "k.cl" }).race(8, cl.zeros(1, "int"))'
local FROM_BINARY = [[
local source = "kernel void one(global int *x) { *x = 1; }"
local one = cl.program({ binary = cl.program(source):binary() }).one
one(1, { 0 }) one(1, { 0 })]]
local NO_CLANG = { CLUA_CLANG = "/nowhere/clang", CLUA_CACHE_DIR = "" }

local function script(code, options, env)
  local folder <close> = support.folder { ["k.cl"] = RACE }
  local command = { cwd = folder.path, env = env, table.unpack(options) }
  table.move({ "-e", code }, 1, 2, #command + 1, command)
  return support.clua(command)
end

local function specs(code, options, env)
  local folder <close> = testing.project(
    { a = ('it("a", function() %s end)'):format(code) },
    { ["k.cl"] = RACE }
  )
  return testing.run { cwd = folder.path, env = env, table.unpack(options) }
end

describe("the sanitizer", function()
  it("is on under clua test, clua --check and require 'clua.busted'", function()
    local report = "k.cl:2: data race in global memory"
    support.contains(specs(RACES, {}).out, report)
    support.contains(specs(RACES, { "--in-process" }).out, report)
    support.contains(
      script(RACES, { "--check" }).err,
      "(command line):1: kernel 'race' has 1 fault:",
      report
    )
    support.contains(script('require "clua.busted" ' .. RACES, {}).err, report)
  end)

  it("is off with --no-sanitize and in cl.run elsewhere, which keep their guard zones", function()
    local code = RACES
      .. [[ assert(cl.stats().sanitized == 0)
      local _, problem = pcall(cl.run, "kernel void k(global int *x) { x[1] = 1; }", 1, { 0 })
      assert(problem:find "wrote past the end", problem)]]
    support.succeeds(specs(code, { "--no-sanitize" }))
    support.succeeds(script(code, { "--no-sanitize", "--check" }))
    support.succeeds(script(code, { "--check", "--no-sanitize" }))
    support.succeeds(script('cl.run("k.cl", 8, { 0 }) cl.checked(true) ' .. code, {}))
  end)

  it("refuses options that contradict each other", function()
    for _, other in ipairs { "--no-sanitize", "--no-check" } do
      local result = testing.run { "--sanitize", other }
      assert.equal(2, result.status)
      support.contains(result.err, "cannot go with")
    end
  end)

  it("counts its launches, and nothing else of its own work", function()
    local one = kernel_of "kernel void one(global int *x) { x[get_global_id(0)] = 1; }"
    local x = cl.zeros(4, "int"):eval()
    local moved = support.counts(function()
      one(4, x)
      one(4, x)
      one(0, x)
    end)
    assert.same({ 2, 2, 0, 0 }, { moved.sanitized, moved.launches, moved.builds, moved.cache_hits })
  end)

  it("runs the kernel once as far as anyone can tell", function()
    local bump = kernel_of 'kernel void bump(global int *x) { printf("<%d>", ++*x); }'
    local x = cl.zeros(1, "int")
    local printed = cl.capture_printf(function()
      bump(1, x)
    end)
    assert.same({ "<1>", 1 }, { printed, x[1] })
  end)

  it("leaves the arguments of a faulty launch as they were", function()
    local x = cl.array({ 1, 2, 3 }, "int")
    support.fails(function()
      kernel_of "kernel void k(global int *x) { x[get_global_id(0)] = 7; }"(4, x)
    end, "out-of-bounds write at index 3 of 'x', which has 3 elements", "item (3)")
    assert.same({ 1, 2, 3 }, x:totable())
  end)

  it("names the files that a user saved, wherever and however", function()
    local folder <close> = support.folder {
      ['my "kernels"/é.h'] = "\239\187\191// A header.\r\nint at(global int *x, int i) {\r\n  return x[i];\r\n}\r\n",
      ['my "kernels"/k.cl'] = '#include "é.h"\r\nkernel void k(global int *x) { *x = at(x, 5); }\r\n',
    }
    local program = cl.program { files = folder.path .. '/my "kernels"/k.cl' }
    support.fails(function()
      program.k(1, { 0 })
    end, '/my "kernels"/é.h:3: out-of-bounds read at index 5')
  end)

  it("follows prototypes that share a declaration, or stand in a block", function()
    local kernel = cl.program([[
      int first(global int *), second(global int *);
      kernel void k(global int *x) { int third(global int *), unused(void); *x = second(x) + first(x) + third(x); }
      int first(global int *x) { return 1; }
      int second(global int *x) { return 20; }
      int third(global int *x) { return x[*x]; }]]).k
    local x = { 1, 300 }
    kernel(1, x)
    assert.same({ 321, 300 }, x)
    support.fails(function()
      kernel(1, { 2, 0 })
    end, "source:5: out-of-bounds read")
  end)

  it("follows calls between sources that are linked", function()
    local program = cl.program {
      link = true,
      source = {
        "void put(global int *x, int i); kernel void k(global int *x, int i) { put(x + 1, i); }",
        "static int seven(void) { return 7; } void put(global int *x, int i) { x[i] = seven(); }",
      },
    }
    local x = { 0, 0 }
    program.k(1, x, 0)
    assert.same({ 0, 7 }, x)
    support.fails(function()
      program.k(1, x, 1)
    end, "out-of-bounds write at index 2 of 'x'")
  end)

  it("takes the branches of #if that the driver takes", function()
    local k = kernel_of(
      [[
      #define RECENT (__OPENCL_VERSION__ >= 110)
      kernel void k(global int *x) {
      #if RECENT && defined(CHOSEN) && !defined(cl_no_such_extension)
        x[size] = 1;
      #endif
      }]],
      { options = "-DCHOSEN -D size=3" }
    )
    support.fails(function()
      k(1, { 0 })
    end, "k.cl:4: out-of-bounds write at index 3")
  end)

  it("checks a launch that waits for a user event, once it has run", function()
    local race, gate = kernel_of(RACE), cl.user_event()
    race({ 8, wait = gate }, cl.zeros(1, "int"))
    gate:complete()
    support.fails(require("clua.core").settle_checks, "interface_spec.lua", "k.cl:2: data race")
  end)

  it("checks a launch on one queue while another is blocked", function()
    local race, x, queue = kernel_of(RACE), cl.zeros(1, "int"):eval(), cl.queue()
    cl.finish()
    local gate <close> = cl.user_event()
    cl.default_context().queue:barrier { wait = gate }
    local _, problem = pcall(race, { 8, queue = queue }, x)
    gate:complete()
    support.contains(problem or select(2, pcall(require("clua.core").settle_checks)), "data race")
  end)

  it("reports a kernel written in Lua at its Lua lines", function()
    local line = debug.getinfo(1, "l").currentline
    local shift = cl.kernel(function(x)
      local i = cl.global_id()
      local next_value = x[i % #x + 1]
      x[i] = next_value
    end)
    support.fails(
      function()
        shift(8, cl.arange(8):eval())
      end,
      ("interface_spec.lua:%d: data race"):format(line + 4),
      ("interface_spec.lua:%d"):format(line + 3)
    )
  end)
end)

describe("a launch that cannot be sanitized", function()
  local SUMMARY = "2 launches were not sanitized: its program has no source (kernel one)"

  it("is counted in the summary, with the reason", function()
    support.contains(support.succeeds(specs(FROM_BINARY, {})), SUMMARY)
    support.contains(support.succeeds(specs(FROM_BINARY, { "--in-process" })), SUMMARY)
    local as_tap = specs(FROM_BINARY, { "-o", "TAP" })
    assert.same({ 0, "clua: " .. SUMMARY }, { as_tap.status, as_tap.err:match "clua: [^\n]*" })
    support.contains(script(FROM_BINARY, { "--check" }).err, SUMMARY)
  end)

  it("is an error with --sanitize", function()
    local error = "kernel 'one' cannot be sanitized: its program has no source"
    local as_spec, as_script =
      specs(FROM_BINARY, { "--sanitize" }), script(FROM_BINARY, { "--sanitize" })
    assert.same({ 1, 1 }, { as_spec.status, as_script.status })
    support.contains(as_spec.out, error)
    support.contains(as_script.err, error)
  end)

  it("names the packages if clang is missing, and keeps its guard zones", function()
    local result = script(
      RACES .. ' cl.run("kernel void k(global int *x) { x[1] = 1; }", 1, { 0 })',
      { "--check" },
      NO_CLANG
    )
    support.contains(
      result.err,
      "wrote past the end",
      "2 launches were not sanitized",
      "apt install clang libclang1"
    )
  end)

  it("quotes what clang refuses", function()
    local folder <close> = support.folder {
      ["bin/clang"] = "#!/bin/sh\necho 'k.cl:1:1: error: no such thing' >&2; exit 1\n",
      ["lib/libclang.so"] = "",
    }
    support.succeeds(support.execute { "chmod", "+x", folder.path .. "/bin/clang" })
    local result = script(
      RACES,
      { "--check" },
      { CLUA_CLANG = folder.path .. "/bin/clang", CLUA_CACHE_DIR = "" }
    )
    support.succeeds(result)
    support.contains(
      result.err,
      "1 launch was not sanitized: clang refuses it: k.cl:1:1: error: no such thing"
    )
  end)
end)

describe("a finding", function()
  local SHIFT =
    "kernel void k(global int *x) {\n  int i = get_global_id(0), next = x[(i + 1) %% 8]; %s\n  x[i + %d] = next;\n}"

  local function launch(comment, step, allow)
    kernel_of(SHIFT:format(comment, step), { allow = allow })(8, cl.arange(8):eval())
  end

  it("is accepted by a comment on either of its lines, or by the option allow", function()
    support.fails(function()
      launch("", 0)
    end, "data race")
    launch("// clua:allow(race)", 0)
    launch("/* clua:allow(bounds, race) */", 0)
    launch("", 0, { { kind = "race", at = "k.cl:3" } })
    cl.kernel(function(x)
      x[1] = cl.global_id() -- clua:allow(race)
    end)(8, cl.zeros(1, "int"))
  end)

  it("is not accepted by another kind, line or file", function()
    for _, allow in ipairs { { "bounds", "k.cl:3" }, { "race", "k.cl:1" }, { "race", ".cl:3" } } do
      support.fails(function()
        launch("", 0, { { kind = allow[1], at = allow[2] } })
      end, "data race")
    end
    support.fails(function()
      launch("// clua:allow(race)", 1)
    end, "has 1 fault", "out-of-bounds write")
  end)

  it("cannot be accepted by a kind or a place that makes no sense", function()
    for message, arguments in pairs {
      ['k.cl:2: clua:allow: unknown kind "races"; the kinds are: alignment'] = {
        "// clua:allow(races)",
        0,
      },
      ['option allow: unknown kind "rac"'] = { "", 0, { { kind = "rac", at = "k.cl:2" } } },
      ['at must be a place such as "blur.cl:13", got "k.cl"'] = {
        "",
        0,
        { { kind = "race", at = "k.cl" } },
      },
      ["option allow must be a list"] = { "", 0, { kind = "race", at = "k.cl:2" } },
    } do
      support.fails(function()
        launch(table.unpack(arguments))
      end, message)
    end
  end)
end)
