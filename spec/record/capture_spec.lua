-- What `clua record` captures of an app, and that the app cannot tell.
local cl = require "clua"
local files = require "clua.files"
local recording = require "spec.record.support"
local support = require "spec.support"

local APP = recording.app

local function expected_of(project, kernel, name)
  local path = project:spec(kernel):match('all_close%(%s*cl.load%(here .. "([^"]*)"%),%s*' .. name)
  return cl.load(project.path .. "/spec/recorded/" .. path)
end

describe("clua record", function()
  it("keeps the first launch, as a spec that a wrong kernel fails", function()
    local project <close> = recording.project()
    support.contains(project:play("plain").err, "recorded 1 kernel in spec/recorded", "scale_spec")
    support.contains(
      project:spec "scale",
      'local out = cl.empty(256, "int")\n    local by = 2\n    program.scale(256, in_, out, by)\n'
    )
    assert.all_equal(cl.arange(1, 257) * 2, expected_of(project, "scale", "out"))
    project:passes(1)
    project:edit("spec/recorded/kernels/scale/scale.cl", "by *", "by +")
    support.contains(project:test().out, "255 of 256 elements differ")
  end)

  it("keeps more launches on request, and equal data once", function()
    local project <close> = recording.project()
    project:play("plain", "--launches", "2")
    support.contains(project:spec "scale", "local by = 2", "local by = 3", "in launch 2")
    assert.equal(3, #project:list "spec/recorded/data")
    project:passes(2)
  end)

  it("captures structs, vectors, local sizes, offsets and null pointers", function()
    local project <close> = recording.project()
    project:play "parameters"
    support.contains(
      project:spec "end",
      "local like = { id = 7, place = { 0.1, 2.0, 3.0 }, tags = { 4, 5, 6 } }",
      "local none = cl.null",
      "local tile = cl.local_memory(4)",
      "local cl_ = 0xF000000000000001",
      "local nil_ = { 1.5, -math.huge }",
      "{ 8, group = 4, offset = 100 }"
    )
    project:passes(1)
  end)

  it("compares structs of one float type, unions too, within a tolerance", function()
    local project <close> = recording.project {
      ["k.cl"] = "typedef union { struct { float re, im; }; float2 both; } Complex;"
        .. "kernel void k(global Complex *z) { z[get_global_id(0) / 2].re = 1.5f; }",
    }
    support.succeeds(project:record { "--", APP, "file", "k.cl" })
    support.contains(project:spec "k", 'z:view "float"', "rtol = 1e-4")
    project:passes(1)
  end)

  it("captures sub-buffers, aliases, mapped memory and what the host may not read", function()
    local project <close> = recording.project()
    project:play "sharing"
    support.contains(project:spec "shared", "memory[{ { 513, 576 } }]", "local same = whole")
    assert.equal(42, expected_of(project, "shared", "whole")[1])
    project:passes(1)
  end)

  it("captures images and samplers", function()
    cl.skip_unless "images"
    local project <close> = recording.project()
    project:play "images"
    support.contains(project:spec "enlarge", '"unorm_int8"', '"repeat"', "width = 5, height = 3")
    assert.near(30 / 255, expected_of(project, "enlarge", "out")[{ 1, 5, 4 }], 1e-6)
    project:passes(1)
  end)

  it("captures units that are compiled apart, each with its own macros and headers", function()
    local project <close> = recording.project()
    project:play "linked"
    assert.equal(3 * 2 * (1 + 10 + 1), expected_of(project, "scale", "out")[1])
    project:passes(1)
  end)

  it("copies between the commands that a launch follows and those that follow it", function()
    local project <close> = recording.project()
    assert.equal("256\n1 1\n", project:play("events").out)
    assert.all_equal(cl.full(256, 14, "int"), expected_of(project, "scale", "out"))
    project:passes(1)
  end)

  it("lets the app cancel a launch through a user event", function()
    local project <close> = recording.project()
    assert.equal("still here\n", project:play("cancelled").out)
  end)

  it("passes over a launch that the driver refuses, and an empty one", function()
    local project <close> = recording.project()
    project:play "refused"
    support.contains(project:spec "scale", "local by = 2")
  end)

  it("keeps one launch for each build, over threads, contexts and processes", function()
    local project <close> = recording.project()
    support.succeeds(project:record { "--", "sh", "-c", '"$0" threads & "$0" threads; wait', APP })
    support.contains(project:spec "scale", '"scale, build 2"', 'options = "-DOTHER"')
    project:passes(2)
  end)

  it("lists what it leaves out", function()
    local project <close> = recording.project()
    support.contains(project:play("binary").err, "left out kernel 'scale'", "from a binary")
    support.contains(
      project:play("plain", "--max-size", "0.001").err,
      "left out kernel 'scale': a launch has 0.001953 MiB of arguments, and --max-size is 0.001"
    )
    support.contains(project:play("plain", "--kernel", "other").err, "'other': the app never")
    assert.same({}, project:list "spec/recorded")
  end)

  it("keeps what a killed app has finished, and ends as it did", function()
    local project <close> = recording.project { ["tmp/.keep"] = "" }
    local result = project:record { "--", APP, "killed", env = { TMPDIR = project.path .. "/tmp" } }
    assert.equal(128 + 9, result.status)
    support.contains(result.err, "left out kernel 'late': the app ended before the launch began")
    assert.same({ ".keep" }, project:list "tmp")
    project:passes(1)
  end)

  it("passes on the input, the output and the status", function()
    local project <close> = recording.project()
    local result = project:record { "--", "sh", "-c", '"$0"; cat; exit 7', APP, input = "typed" }
    assert.same({ 7, "typed" }, { result.status, result.out })
  end)

  it("passes signals on, and leaves ignored what was", function()
    local project <close> = recording.project {
      app = 'trap "echo caught; exit 5" TERM; kill -INT $$; (kill -TERM $PPID) & while :; do sleep 0.05; done',
    }
    local result =
      project:execute { "sh", "-c", 'trap "" INT; exec "$0" record -- sh app', support.command }
    assert.same({ 5, "caught\n" }, { result.status, result.out })
  end)

  it("fails clearly for a command that is missing, or that never loads the layer", function()
    local project <close> = recording.project()
    local missing, idle = project:record { "--", "./none" }, project:record { "--", "true" }
    assert.same({ 127, 1 }, { missing.status, idle.status })
    support.contains(missing.err, "cannot run ./none: No such file")
    support.contains(idle.err, "true never loaded clua's layer", "loader has no layers")
  end)

  it("refuses bad options before it runs the app", function()
    local project <close> = recording.project { taken = "" }
    for _, case in ipairs {
      { "--launches", "0", "a whole number above 0" },
      { "--max-size", "big", "a number above 0" },
      { "--source", "none", "--source needs a folder" },
      { "-o", "taken", "cannot make the folder taken" },
      { "-o", "/proc", "cannot write /proc/" },
    } do
      local result = project:record { case[1], case[2], "--", "touch", "ran" }
      assert.not_equal(0, result.status)
      support.contains(result.err, case[3])
    end
    assert.is_nil(files.read(project.path .. "/ran"))
  end)

  it("fails clearly, after the app's own run, if there is no room for a launch", function()
    local project <close> = recording.project()
    local limited =
      [[ulimit -S -f 2; exec "$0" record -- sh -c 'ulimit -f unlimited; "$0" plain' "$1"]]
    local result = project:execute { "sh", "-c", limited, support.command, APP }
    assert.same({ 1, "65792\n98688\n131584\n" }, { result.status, result.out })
    support.contains(result.err, "cannot record kernel 'scale'", "File too large")
  end)

  it("records a script of clua's own, which links its headers in", function()
    local project <close> = recording.project {
      ["app.lua"] = [[
        require("clua").program({
          source = '#include "two.h"\nkernel void k(global float *x) { x[get_global_id(0)] *= TWO; }',
          headers = { ["two.h"] = "#define TWO 2" },
        }).k(2, { 1.5, 4 })]],
    }
    local env = { CLUA_CACHE_DIR = "" }
    support.succeeds(project:record { "--kernel=k", "--", support.command, "app.lua", env = env })
    assert.all_equal({ 3, 8 }, expected_of(project, "k", "x")[{ { 1, 2 } }])
    project:passes(1)
  end)
end)
