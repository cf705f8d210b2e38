-- clua init.
local recording = require "spec.record.support"
local support = require "spec.support"

local KERNELS = [[
#include "gain.h"
typedef struct { float gain; int2 shift; } Settings;
kernel void scale(int n, global const float *in, global float *out, Settings end) {
    int i = get_global_id(0);
    if (i < n) out[i] = GAIN * OWN * in[i];
}
kernel void gather(global const int *x, global int *y) { y[get_global_id(0)] = x[4 * get_global_id(0)]; }
kernel void flip(int width, int height, global const float4 *in, global float4 *out, local float *unused) {
    out[get_global_id(1) * width + get_global_id(0)] = in[get_global_id(0) * height + get_global_id(1)];
}
kernel void racy(global int *x) { *x = get_global_id(0); }
kernel void hopeless(global int *x) { x[-1] = 1; }
]]

local function init(project, ...)
  return support.clua { "init", cwd = project.path, ... }
end

describe("clua init", function()
  it("writes specs that run as they stand, and shows where the expectation goes", function()
    local project <close> =
      recording.project { ["my kernels/all.cl"] = KERNELS, ["include/gain.h"] = "#define GAIN 2" }
    local said = support.succeeds(init(project, "-I", "include", "-DOWN=3", "my kernels/all.cl"))
    assert.equal("spec/all_spec.lua\n", said)
    support.contains(
      project.folder:read "spec/all_spec.lua",
      "program.scale({ 8, group = 8 }, n, in_, out, end_)",
      "program.flip({ 8, 8, group = { 8, 4 } }",
      "One item runs clean. On several, kernel 'racy' has 1 fault",
      "all.cl:12: out-of-bounds write"
    )
    support.contains(support.succeeds(project:test "--sanitize"), "4 successes", "1 pending")
    project:edit("spec/all_spec.lua", "-- assert.all_close({ ... }, out)", "assert(out:max() == 6)")
    support.contains(project:test("--filter=scale").out, "1 success")
  end)

  it("gives a kernel images of integers where it takes them for such", function()
    require("clua").skip_unless "images"
    local project <close> = recording.project {
      ["twice.cl"] = [[
        kernel void twice(read_only image2d_t in, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagei(out, at, 2 * convert_int4(read_imageui(in, at)));
        }]],
    }
    support.succeeds(init(project, "twice.cl"))
    support.contains(
      project.folder:read "spec/twice_spec.lua",
      '"unsigned_int32"',
      '"signed_int32"'
    )
    project:edit("spec/twice_spec.lua", "-- assert.all_close({ ... }", "assert.all_close(2")
    project:passes(1)
  end)

  it("overwrites nothing, and names each file that it cannot use", function()
    local project <close> = recording.project {
      ["kept.cl"] = "kernel void k() {}",
      ["spec/kept_spec.lua"] = "mine",
      ["broken.cl"] = "kernel void k() { nope; }",
      ["helpers.cl"] = "int one() { return 1; }",
    }
    local result = init(project, "kept.cl", "broken.cl", "helpers.cl", "none.cl")
    assert.equal(1, result.status)
    support.contains(
      result.err,
      "kept.cl: spec/kept_spec.lua is there already",
      "broken.cl:1:",
      "helpers.cl: it has no kernel",
      "none.cl: No such file"
    )
    support.contains(init(project, "-o", "broken.cl", "kept.cl").err, "broken.cl: it is a file")
    assert.same({ "kept_spec.lua" }, project:list "spec")
    assert.equal("mine", project.folder:read "spec/kept_spec.lua")
  end)
end)
