-- clua test --kernel-coverage.
local support = require "spec.support"
local testing = require "spec.testing.support"

local FILES = {
  ["kernels/sign.h"] = [[
int sign_of(int x) {
  return x < 0 ? -1 : 1;
}
int never(int x) {
  x++;
  return x;
}
]],
  ["kernels/k.cl"] = [[
#include "sign.h"
kernel void k(global int *x) {
  int i = get_global_id(0);
  if (x[i] > 100) {
    x[i] = 100;
    return;
  }
#if TWICE
  x[i] *= 2;
#else
  x[i] *= sign_of(x[i]);
#endif
  switch (i) {
  case 0: break;
  case 7: x[i] = 7;
  }
}
]],
}

local function spec(defines)
  local form =
    'it("k", function() cl.program({ files = "./kernels/k.cl", defines = { %s } }).k(2, { 1, 2 }) end)'
  return form:format(defines)
end

local function run(specs, ...)
  local others = {}
  for name, text in pairs(FILES) do
    others[name] = text
  end
  local folder <close> = testing.project(specs, others)
  local result = testing.run { cwd = folder.path, ... }
  result.info = (folder:read "kernels.info" or folder:read "other.info" or ""):gsub(
    "SF:/[^\n]*/kernels/",
    "SF:"
  )
  result.table = result.out:gsub(" +", " ")
  return result
end

describe("kernel coverage", function()
  it("counts lines, branches and functions of each file, over workers and builds", function()
    local result = run({ a = spec "", b = spec "TWICE = 1" }, "--kernel-coverage", "-j2")
    support.succeeds(result)
    support.contains(
      result.table,
      "kernels/k.cl 70.0% 7/10 50.0% 2/4 100.0% 1/1 5-6, 15\n",
      "kernels/sign.h 40.0% 2/5 50.0% 1/2 50.0% 1/2 4-6\n",
      "total 60.0% 9/15 50.0% 3/6 66.6% 2/3\n"
    )
    support.contains(
      result.info,
      "SF:k.cl\nFN:2,k\nFNDA:2,k\nFNF:1\nFNH:1\nBRDA:4,0,0,0\nBRDA:4,0,1,2\n",
      "DA:4,2\nDA:5,0\nDA:6,0\nDA:9,1\nDA:11,1\n",
      "LF:10\nLH:7\nend_of_record\n",
      "FNDA:0,never"
    )
  end)

  it("counts single functions, and programs that nothing launches", function()
    local call = 'it("f", function() cl.program({ files = "kernels/k.cl" }):func "never"(1) end)'
    local result = run({ a = call }, "--kernel-coverage=other.info", "--in-process")
    support.contains(result.table, "kernels/k.cl 0.0% 0/9", "kernels/sign.h 60.0% 3/5")
    support.contains(result.info, "FNDA:1,never")
  end)

  it("leaves out code that a build can never run", function()
    local folder <close> = testing.project({
      a = [[it("k", function()
        local program = cl.program { files = "k.cl", defines = { MODE = 2 }, options = "-w" }
        program.k(3, { 0, 1, 2 })
      end)]],
    }, {
      ["k.cl"] = [[
int by_mode(int x) {
  switch (MODE) {
  case 1: x = 1; break;
  case 2: x = 2;
  case 3: x++; break;
  default: x = 4;
  }
  while (MODE > 2)
    x--;
  if (MODE == 2) return x;
  return -x;
}
int by_value(int x) {
  switch (x) {
  case 0: return 5;
    break;
  default: if (x > 1) return 6; else return 7;
  }
  return 0;
}
kernel void k(global int *x) {
  int i = get_global_id(0);
  for (;;) {
    if (x[i] < 9) break;
    x[i]--;
  }
  goto end;
  x[i] = 0;
end:
  x[i] = by_mode(i) + by_value(i);
}
]],
    })
    local result = testing.run { "--kernel-coverage", cwd = folder.path }
    support.contains(
      (support.succeeds(result):gsub(" +", " ")),
      "k.cl 94.1% 16/17 83.3% 5/6 100.0% 3/3 25\n"
    )
  end)

  it("fails a run below its minimum, or whose file cannot be written", function()
    support.succeeds(run({ a = spec "" }, "--min-kernel-coverage", "57"))
    for message, arguments in pairs {
      ["reach 57.1% of the kernels' lines, and must reach 58%"] = {
        spec "",
        "--min-kernel-coverage=58",
      },
      ["there is no coverage"] = { 'it("a", function() end)', "--min-kernel-coverage=1" },
      ["cannot write the coverage: "] = { spec "", "--kernel-coverage=no/such/file" },
      ["needs a percentage from 0 to 100, got 'most'"] = { "", "--min-kernel-coverage=most" },
      ["cannot go with --no-sanitize"] = { "", "--kernel-coverage", "--no-sanitize" },
    } do
      local result = run({ a = arguments[1] }, table.unpack(arguments, 2))
      assert.not_equal(0, result.status)
      support.contains(result.err, message)
    end
  end)

  it("is in a format that genhtml reads", function()
    if support.execute({ "genhtml", "--version" }).status ~= 0 then
      return pending "needs lcov"
    end
    local others =
      { ["kernels/k.cl"] = FILES["kernels/k.cl"], ["kernels/sign.h"] = FILES["kernels/sign.h"] }
    local folder <close> = testing.project({ a = spec "" }, others)
    support.succeeds(testing.run { "--kernel-coverage", cwd = folder.path })
    local result = support.execute {
      "genhtml",
      "--branch-coverage",
      "-o",
      "html",
      "kernels.info",
      cwd = folder.path,
    }
    support.contains(support.succeeds(result), "(8 of 14 lines)", "(3 of 6 branches)")
    assert.equal("", result.err)
  end)
end)

describe("the specs of darktable's", function()
  for _, name in ipairs { "lut3d", "liquify" } do
    it(name .. ".cl reach nine tenths of its lines in under 150 of Lua", function()
      if not support.darktable then
        return pending "needs darktable's kernels: set DARKTABLE_KERNELS"
      end
      local scratch <close> = support.folder()
      local examples = support.root .. "/examples/darktable/" .. name
      local options = { "--sanitize", "--min-kernel-coverage=90", examples, cwd = scratch.path }
      support.contains(support.succeeds(testing.run(options)), name .. ".cl", " 0 pending")
      local text = require("clua.files").read(("%s/%s_spec.lua"):format(examples, name))
      assert.is_true(select(2, text:gsub("\n", "")) < 150)
    end)
  end
end)
