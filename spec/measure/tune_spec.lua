local cl = require "clua"
local spaces = require "clua.tune.space"
local support = require "spec.support"

-- Adds 1 in place, so a candidate that ran on another's output would be wrong.
local SOURCE = [[
#if MODE == 3
#error unsupported
#endif
kernel void increment(global int *x, int n) {
    int i = get_global_id(0);
    uint noise = i;
    for (int k = 0; k < (MODE == 1 ? 100000 : 0); k++) noise = noise * noise + 3;
    if (MODE != 4) x[i] += (noise & n >> 20) + (int)(SCALE / 4 * 2);
    if (MODE == 5 && i == 0) x[n] = 0;
}]]

local function job(folder, changes)
  local options = {
    name = "increment",
    program = { source = SOURCE, defines = { SCALE = 2.0 } },
    parameters = { MODE = { 1, 2, 3, 4, 5 }, group = { 8 } },
    range = 64,
    arguments = { cl.zeros(64, "int"), 64 },
    expected = { cl.ones(64, "int") },
    store = folder.path .. "/my results/tuning.json",
    progress = false,
  }
  for key, value in pairs(changes or {}) do
    options[key] = value or nil
  end
  return options
end

describe("cl.tune", function()
  it("picks the fastest right candidate, and records why others were skipped", function()
    local folder <close> = support.folder()
    local options = job(folder)
    local result = cl.tune(options)
    assert.same({ { MODE = 2, group = 8 }, true }, { result.parameters, result.complete })
    local problems = {}
    for _, outcome in ipairs(result.outcomes) do
      problems[outcome.parameters.MODE] = outcome.problem
    end
    support.contains(problems[3], "unsupported")
    support.contains(problems[4], "argument 1 is wrong")
    support.contains(problems[5], "past the end")
    assert.is_nil(problems[1])
    assert.all_equal(cl.zeros(64, "int"), options.arguments[1])

    local launch, parameters = cl.tuned("increment", { store = options.store })
    local x = cl.zeros(16, "int")
    launch(16, x, 16)
    assert.same({ 2, 16 }, { parameters.MODE, x:sum() })
    assert.same(
      { "tuning.json" },
      require("clua.core").list_directory(folder.path .. "/my results")
    )
  end)

  it("takes the expected values from a reference, and obeys constraints", function()
    local folder <close> = support.folder()
    local result = cl.tune(job(folder, {
      expected = false,
      reference = { MODE = 2 },
      parameters = { MODE = { 2, 4 }, group = { 8, 7 } },
      where = function(p)
        return p.MODE == 2
      end,
    }))
    assert.same({ 2, { MODE = 2, group = 8 } }, { #result.outcomes, result.parameters })
  end)

  it("resumes after an interruption or a time limit", function()
    local folder <close> = support.folder()
    support.fails(function()
      cl.tune(job(folder, {
        progress = function(_, done)
          assert(done < 2, "stopped")
        end,
      }))
    end, "stopped")
    pcall(cl.tune, job(folder, { seconds = 0 }))
    local resumed = 0
    for _, outcome in ipairs(cl.tune(job(folder)).outcomes) do
      resumed = resumed + (outcome.resumed and 1 or 0)
    end
    assert.equal(3, resumed)
  end)

  it("refuses a search that could not fail, or that nothing passes", function()
    local folder <close> = support.folder()
    support.fails(function()
      cl.tune(job(folder, { parameters = { MODE = { 4 } }, expected = { cl.zeros(64, "int") } }))
    end, "any kernel would pass")
    support.fails(function()
      cl.tune(job(folder, { parameters = { MODE = { 4 } } }))
    end, "none of 1 candidates works", "argument 1 is wrong")
    support.fails(function()
      cl.tune(job(folder, { range = { 64, group = 4 } }))
    end, "`group` would not be tried")
  end)

  it("keeps other results, and leaves a file that is not its own alone", function()
    local folder <close> = support.folder { ["other.json"] = '{"a": 1}' }
    for _, name in ipairs { "first", "second" } do
      cl.tune(job(folder, { name = name, parameters = { MODE = { 2 } } }))
    end
    assert.equal("increment", cl.tuned("first", { store = job(folder).store }).name)
    support.fails(function()
      cl.tune(job(folder, { store = folder.path .. "/other.json" }))
    end, "no file of tuning results")
    assert.equal('{"a": 1}', folder:read "other.json")
  end)

  it("reads version 1 of its format, as people save it, and refuses later ones", function()
    local text = ([[{"format": "clua-tuning", "version": 1, "kernels": {"k": {%q: {"kernel": "k",
      "program": {"source": "kernel void k(global float *x) { *x = 1 / N; }"},
      "parameters": {"N": {"$float": "2.0"}}, "seconds": 1e-6, "driver": "1"}}}}]]):format(
      cl.default_context().device.name
    )
    local folder <close> = support.folder {
      ["one.json"] = "\xEF\xBB\xBF" .. text:gsub("\n", "\r\n"),
      ["two.json"] = text:gsub('"version": 1', '"version": 2'),
    }
    local x = { 0 }
    cl.tuned("k", { store = folder.path .. "/one.json" })(1, x)
    assert.same({ 0.5 }, x)
    support.fails(function()
      cl.tuned("k", { store = folder.path .. "/two.json" })
    end, "format version 2")
    support.fails(function()
      cl.tuned("absent", { store = folder.path .. "/one.json" })
    end, "no result for 'absent'")
  end)

  it("walks each allowed candidate of random spaces exactly once", function()
    math.randomseed(2)
    for _ = 1, 30 do
      local parameters, modulus = {}, math.random(2, 4)
      for _, name in ipairs { "a", "b", "c" } do
        parameters[name] = { table.unpack({ 1, 2, 3, 4, 5 }, 1, math.random(5)) }
      end
      local space = spaces.new(parameters, function(p)
        return (p.a + p.b + p.c) % modulus ~= 0 or p.a == 1
      end)
      local walked = {}
      for candidate in
        spaces.walk(space, function()
          return walked[math.random(#walked)]
        end)
      do
        walked[#walked + 1] = candidate
      end
      table.sort(walked)
      assert.same(space.candidates, walked)
    end
  end)

  it("tunes the example's matrix product", function()
    support.with_limits(0.5, function(seconds)
      local folder <close> = support.folder()
      local result =
        support.clua { support.root .. "/examples/tune.lua", seconds, "128", cwd = folder.path }
      assert.matches("gain: [%d.]+ x at 128 x 128", support.succeeds(result))
      support.contains(result.err, "[1/", "(best)")
    end)
  end)
end)
