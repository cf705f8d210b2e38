local cl = require "clua"
local json = require "dkjson"
local support = require "spec.support"

describe("cl.clock", function()
  it("counts seconds, also while the process waits", function()
    local start = cl.clock()
    require("clua.core").sleep(0.01)
    assert.is_true(cl.clock() - start >= 0.01)
  end)

  it("needs no OpenCL driver", function()
    local folder <close> = support.folder()
    local script = 'print(math.type(require("clua").clock()))'
    local result = support.clua { "-e", script, env = { OCL_ICD_VENDORS = folder.path } }
    assert.equal("float\n", support.succeeds(result))
  end)
end)

describe("cl.bench", function()
  local a = cl.ones(1 << 16)

  it("gives a median, a spread and rates", function()
    local calls = 0
    local timing = cl.bench(function()
      calls = calls + 1
      return a + a
    end, { warmup = 3, runs = 7, bytes = 12 << 16, flops = 1 << 16 })
    assert.same({ 10, 7 }, { calls, timing.runs })
    assert.is_true(0 < timing.min and timing.min <= timing.seconds and timing.seconds <= timing.max)
    assert.is_true(timing.seconds <= timing.wall and timing.spread <= timing.max - timing.min)
    assert.near(12 * timing.gflops, timing.gbps, 1e-6 * timing.gbps)
    assert.near((12 << 16) / timing.seconds / 1e9, timing.gbps, 1e-9)
    support.contains(tostring(timing), "on the device", "B/s", "FLOP/s", "7 runs")
  end)

  it("computes each expression that the function leaves unread, and no part of one", function()
    local kept
    local moved = support.counts(function()
      cl.bench(function()
        kept = a * a + a
        local _ = (a - 1):sqrt()
      end, { warmup = 0, runs = 4 })
    end)
    assert.same({ 8, 2 }, { moved.launches, kept[1] })
  end)

  it("takes a kernel's time from its event", function()
    local kernel =
      cl.program("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }").twice
    local x, event = cl.ones(1000), nil
    local timing = cl.bench(function()
      event = kernel:enqueue(#x, x)
    end, { runs = 1 })
    assert.near(event.seconds, timing.seconds, 1e-9)
  end)

  it("refuses a function that does nothing, and options out of range", function()
    support.fails(function()
      cl.bench(function() end)
    end, "nothing to do", "bench_spec.lua:")
    support.fails(function()
      cl.bench(error, { runs = 0 })
    end, "runs")
  end)
end)

describe("clua --profile", function()
  local SCRIPT = [[local cl = require "clua"
    local twice = cl.program({ files = "my \"k\".cl" }).twice
    local x = cl.zeros(1000)
    for _ = 1, 3 do twice(#x, x) end
    print((x + 1):sum())]]

  it("fails when it cannot write the trace", function()
    local folder <close> = support.folder()
    for code, status in pairs { ["return"] = 1, ["os.exit(0)"] = 1, ["os.exit(7)"] = 7 } do
      local result = support.clua { "--profile=missing/a.json", "-e", code, cwd = folder.path }
      assert.equal(status, result.status)
      support.contains(result.err, "clua: cannot write the trace: missing/a.json: No such file")
    end
  end)

  for _, ending in ipairs { "", "os.exit(7)" } do
    it("lists the work by line, and writes a trace, after '" .. ending .. "'", function()
      local folder <close> = support.folder {
        ["main.lua"] = SCRIPT .. ending,
        ['my "k".cl'] = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }",
      }
      local result = support.clua { "--profile", "main.lua", cwd = folder.path }
      assert.same({ ending == "" and 0 or 7, "1000.0\n" }, { result.status, result.out })
      assert.matches(" 3 [^\n]*kernel +twice +main.lua:4", result.err)
      assert.matches("4 kB +transfer +fill +main.lua:3", result.err)
      assert.matches('build +my "k".cl +main.lua:2', result.err)
      assert.matches("kernel +array reduction +main.lua:5", result.err)

      local finished = 0
      for _, event in ipairs(json.decode(folder:read "clua-trace.json").traceEvents) do
        if event.name == "twice" then
          assert.is_true(event.ph == "X" and event.ts > 0 and event.dur >= 0)
          finished = finished + 1
        end
      end
      assert.equal(3, finished)
    end)
  end
end)
