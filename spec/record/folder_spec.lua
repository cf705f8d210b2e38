-- The sources and the specs that `clua record` leaves.
local recording = require "spec.record.support"
local support = require "spec.support"

local KERNEL = [[
#include "lib/near.h"
#include <far.h>
kernel void add(global int *x) { x[get_global_id(0)] += NEAR + FAR + NAMED; }
]]

local function project_with_headers()
  return recording.project {
    ["src/add.cl"] = "\xEF\xBB\xBF" .. KERNEL:gsub("\n", "\r\n"),
    ["src/lib/near.h"] = '#include "../../generated/made.h"\n#define NEAR MADE\n',
    ["src/include/far.h"] = "#define FAR 20\n",
    ["generated/made.h"] = "#define MADE 100\n",
  }
end

local function record_file(project, path, env, ...)
  local words = { env = env, ... }
  table.move({ "--", recording.app, "file", path }, 1, 4, #words + 1, words)
  local result = project:record(words)
  support.succeeds(result)
  return result
end

local OPTIONS = "-I src -Isrc/include -DNAMED=3"

describe("a recording's sources", function()
  it("have every header, also one that the app removes, and work once moved", function()
    local project <close> = project_with_headers()
    record_file(project, "src/add.cl", { OPTIONS = OPTIONS, REMOVE = "generated/made.h" })
    assert.equal(KERNEL, project.folder:read "spec/recorded/kernels/add/add.cl")
    support.succeeds(project:execute { "sh", "-c", "rm -r src; mv spec/recorded 'other place'" })
    project:passes(1, "other place")
  end)

  it("are the project's own with --source, so that an edit there is tested", function()
    local project <close> = project_with_headers()
    record_file(project, "src/add.cl", { OPTIONS = OPTIONS }, "--source", ".")
    assert.same({}, project:list "spec/recorded/kernels")
    project:passes(1)
    project:edit("src/include/far.h", "20", "21")
    support.contains(project:test().out, "expected 124, got 125")
  end)

  it("are cut back into the files that the app joined, with their line numbers", function()
    local first, second = "#define ONE 1\n", "\nkernel void k(global int *x) { x[256] = ONE; }\n"
    local project <close> = recording.project {
      joined = ('#define MADE\n%s#line 1 "../../in/second.cl"\n%s'):format(first, second),
      ["src/first.cl"] = first,
    }
    local result = record_file(project, "joined", {}, "--source", "src")
    support.contains(project:spec "k", 'here .. "../../src/first.cl"')
    assert.same({ "second/second.cl", "second/source.cl" }, project:list "spec/recorded/kernels")
    support.contains(result.err, "kernels/second/second.cl:2: out-of-bounds write")
  end)

  it("keep the app's names and options as text", function()
    local project <close> = recording.project {
      joined = '#line 1 "/a\\"]]\\n;.cl"\nkernel void log_(global int *nil, global int *$) {}',
    }
    local options = [=[-DCLOSE=]] -DBREAK=\n -DMORE=os.exit()]=]
    record_file(project, "joined", { OPTIONS = options }, "-o", "my specs")
    for _, path in ipairs(project:list "my specs") do
      assert.matches("^[%w_][%w_./-]*$", path)
    end
    project:passes(1, "my specs")
  end)
end)

describe("a second recording", function()
  it("replaces a spec and its data, whatever its line ends", function()
    local project <close> = recording.project()
    project:play "plain"
    project:edit("spec/recorded/scale_spec.lua", "\n", "\r\n")
    project:play "events"
    assert.equal(2, #project:list "spec/recorded/data")
    assert.is_nil(project:spec("scale"):find "\r")
    project:passes(1)
  end)

  it("leaves an edited spec as it is, with its data", function()
    local project <close> = recording.project()
    project:play "plain"
    project:edit("spec/recorded/scale_spec.lua", "writes what was recorded", "doubles")
    local edited, before = project:spec "scale", project:list "spec/recorded"
    support.contains(project:play("events").err, "scale_spec.lua has been edited")
    assert.same({ edited, before }, { project:spec "scale", project:list "spec/recorded" })
  end)

  it("leaves an edited source as it is", function()
    local project <close> = recording.project()
    project:play "plain"
    project:edit("spec/recorded/kernels/scale/scale.cl", "by *", "by +")
    project:play "plain"
    support.contains(project.folder:read "spec/recorded/kernels/scale/scale.cl", "by +")
    project:passes(1)
  end)
end)

describe("a recorded kernel with a fault", function()
  local STRAY = [[
kernel void next(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i + 1] + 1;
}]]

  it("fails its spec with the finding, and compares the rest without the sanitizer", function()
    local project <close> = recording.project { ["next.cl"] = STRAY }
    local said = record_file(project, "next.cl").err
    support.contains(said, "next.cl:3: out-of-bounds read", "only 255 of its 256 elements")
    support.contains(project:spec "next", 'allow = { { kind = "bounds", at = "next.cl:3" } }')
    support.contains(project:test().out, "next.cl:3: out-of-bounds read")
    support.succeeds(project:test "--no-sanitize")
    project:edit("spec/recorded/kernels/next/next.cl", "] + 1", "] + 2")
    support.contains(project:test("--no-sanitize").out, "255 of 255 elements differ")
  end)

  it("has the finding, also if the fault crashes the app", function()
    require("clua").skip_unless "cpu"
    local project <close> = recording.project {
      ["far.cl"] = "kernel void far(global int *x) { x[(long)get_global_id(0) << 36] = 1; }",
    }
    local said = project:record({ "--", recording.app, "file", "far.cl" }).err
    support.contains(said, "The app ended before this launch did", "far.cl:1: out-of-bounds write")
  end)

  it("promises no more in its title than it compares", function()
    local script = { variables = {}, call = "program.k(1)", has_results = true }
    local draft = { script = script, allow = {}, checks = { { remark = "x is not compared." } } }
    local series = { description = {}, drafts = { draft } }
    local spec = require("clua.record.specs").write("k", { series }, "an app", false)
    support.contains(spec, 'it("runs as it was recorded"', "-- x is not compared.")
  end)

  it("passes with --allow-findings", function()
    local project <close> = recording.project { ["next.cl"] = STRAY }
    record_file(project, "next.cl", {}, "--allow-findings")
    project:passes(1)
  end)
end)

describe("a recorded kernel with atomics", function()
  it("is compared only as far as the order of its items does not matter", function()
    local project <close> = recording.project {
      ["atomics.cl"] = [[
        kernel void append(global int *n, global int *out) {
            out[atomic_inc(n) - 1] = get_global_id(0);
        }
        kernel void first(global int *n, global int *out) {
            if (atomic_inc(n) == 1) *out = get_global_id(0);
        }
        kernel void add(global int *sum, global int *out) {
            atomic_add(sum, get_global_id(0));
            out[get_global_id(0)] = get_group_id(0) * get_local_size(0) + get_local_id(0);
        }]],
    }
    record_file(project, "atomics.cl", { POCL_MAX_PTHREAD_COUNT = "1" })
    support.contains(project:spec "append", "out:reshape({ -1 }):sort()")
    support.contains(project:spec "first", "-- out differs")
    assert.is_nil(project:spec("add"):find "differs")
    project:passes(3)
  end)
end)

describe("a recorded output of floats", function()
  it("gets no tolerance from a sentinel that most of it holds", function()
    local project <close> = recording.project {
      ["hit.cl"] = "kernel void hit(global float *t) { t[get_global_id(0)] = get_global_id(0) % 8 ? 1e30f : 2; }",
    }
    record_file(project, "hit.cl")
    support.contains(project:spec "hit", "{ rtol = 1e-4, atol = 2e-4 }")
  end)
end)
