local cl = require "clua"
local core = require "clua.core"
local json = require "dkjson"
local store = require "clua.tune.store"
local support = require "spec.support"

local DEVICE = { name = "device", driver_version = "1" }
local WINNER = { program = { source = "" }, kernel = "k", parameters = { n = 2 }, seconds = 0.5 }

describe("the tuning store", function()
  it("keeps every winner of processes that save at once, under any of its names", function()
    local folder <close> = support.folder {
      ["save.lua"] = [[
        local path, prefix = ...
        local winner = { program = {}, kernel = "k", parameters = {}, seconds = 1 }
        for index = 1, 20 do
          require("clua.tune.store").save(path, prefix .. index, { name = "device" }, winner)
        end]],
    }
    support.succeeds(support.execute {
      "sh",
      "-c",
      [[mkdir real; ln -s real/s.json link
        "$0" save.lua link a & "$0" save.lua real/s.json b & "$0" save.lua link c; wait
        test -L link]],
      support.command,
      cwd = folder.path,
    })
    assert.equal(60, #require("clua.check").sorted_keys(json.decode(folder:read "link").kernels))
    assert.same({ "s.json" }, core.list_directory(folder.path .. "/real"))
  end)

  it("is not kept locked by a process that was killed", function()
    local folder <close> = support.folder()
    local code = [[held = assert(require("clua.core").lock_file("s.json", "write"))
      os.execute "kill -9 $PPID"]]
    assert.equal(128 + 9, support.clua({ "-e", code, cwd = folder.path }).status)
    store.save(folder.path .. "/s.json", "k", DEVICE, WINNER)
    assert.same({ n = 2 }, store.load(folder.path .. "/s.json", "k", DEVICE).parameters)
  end)

  it("keeps what it does not know, digit for digit", function()
    local text = [[{"format": "clua-tuning", "version": 1, "kernels": {"k": {"other": {"n": 3}}},
      "more": [null, {}, [], {"a": null, "b": false}, 0.30000000000000004, 9007199254740993, 2.0]}]]
    local folder <close> = support.folder { ["s.json"] = text }
    store.save(folder.path .. "/s.json", "k", DEVICE, WINNER)
    support.contains(
      folder:read("s.json"):gsub("%s", ""),
      '"other":{"n":3}',
      '[null,{},[],{"a":null,"b":false},0.30000000000000004,9007199254740993,2.0]'
    )
  end)

  it("names what is wrong with a file, and leaves it alone", function()
    local start = '{"format": "clua-tuning", '
    for rest, cause in pairs {
      ['"version": "1", "kernels": {}}'] = '"version" must be a number without quotes, got "1"',
      ['"kernels": {}}'] = "got none",
      ['"version": 2}'] = "has format version 2",
      ['"version": 1, "kernels": [1]}'] = '"kernels" must be an object',
      ['"version": 1, "kernels": {"k": 3}}'] = "damaged at 'k'",
      ['"version": 1, "kernels": {}} {}'] = "more text after its end",
      ['\n"version": <<<'] = "line 2",
    } do
      local folder <close> = support.folder { ["s.json"] = start .. rest }
      for _, action in ipairs { store.load, store.save } do
        support.fails(function()
          action(folder.path .. "/s.json", "k", DEVICE, WINNER)
        end, "s.json", cause)
      end
      assert.equal(start .. rest, folder:read "s.json")
    end
  end)
end)

describe("a search and its winner", function()
  local KERNEL =
    '#include "step.h"\nkernel void k(global int *x, int n) { x[get_global_id(0)] = n * STEP; }'
  local folder

  local function tune(changes)
    local options = {
      name = "k",
      program = { files = { folder.path .. "/k.cl" } },
      parameters = { group = { 1, 2 } },
      range = 2,
      arguments = { cl.zeros(2, "int"), 3 },
      expected = { { 3, 3 } },
      store = folder.path .. "/s.json",
      progress = false,
    }
    for key, value in pairs(changes or {}) do
      options[key] = value
    end
    return cl.tune(options)
  end

  local function tuned()
    local x = cl.zeros(2, "int")
    cl.tuned("k", { store = folder.path .. "/s.json" })(2, x, 4)
    return x[2]
  end

  before_each(function()
    folder = support.folder { ["k.cl"] = KERNEL, ["step.h"] = "#define STEP 1\n" }
  end)

  after_each(function()
    folder:close()
  end)

  it("go stale with an edit of the source or of a header", function()
    tune()
    folder:write("step.h", "#define STEP 2\n")
    support.fails(tuned, "'k' has changed", "tune again")
    folder:write("step.h", "#define STEP 1\n")
    assert.equal(4, tuned())
    folder:write("k.cl", (KERNEL:gsub("n %* STEP", "n + STEP")))
    support.fails(tuned, "tune again")
  end)

  it("outlive new comments, layout and line ends", function()
    tune()
    folder:write("step.h", "\xEF\xBB\xBF// The step.\r\n#  define STEP /* one */ 1\r\n")
    folder:write("k.cl", (KERNEL:gsub("{ ", "{\n    // Each item.\n    ")))
    assert.equal(4, tuned())
  end)

  it("hold for another precision only if the code does not take it from the context", function()
    cl.skip_unless "double"
    local double <close> = cl.context { precision = "double" }
    local options = { store = folder.path .. "/s.json", context = double }
    tune()
    assert.equal("function", type((cl.tuned("k", options))))
    folder:write("step.h", "#define STEP (sizeof(vfloat) / 4)\n")
    tune()
    support.fails(function()
      cl.tuned("k", options)
    end, "tune again")
  end)

  it("go stale with an edit during the search", function()
    tune {
      parameters = { group = { 1 } },
      progress = function()
        folder:write("step.h", "#define STEP 2\n")
      end,
    }
    support.fails(tuned, "tune again")
  end)

  it("take no result from the journal once a header has changed", function()
    assert.is_false(tune({ seconds = 0 }).complete)
    folder:write("step.h", "#define STEP 2\n")
    support.fails(tune, "none of 2 candidates works")
    assert.equal(3, #core.list_directory(folder.path))
  end)

  it("take no result from the journal once a function gives another argument", function()
    local n = 3
    local arguments = {
      cl.zeros(2, "int"),
      function()
        return n
      end,
    }
    tune { seconds = 0, arguments = arguments }
    n = 4
    support.fails(function()
      tune { arguments = arguments }
    end, "none of 2 candidates works")
  end)

  it("keep their journal from searches that run meanwhile", function()
    tune {
      seconds = 0,
      progress = function()
        assert.is_nil(tune().outcomes[1].resumed)
        assert.is_true(tune({ name = "another" }).complete)
      end,
    }
    assert.is_true(tune().outcomes[1].resumed)
  end)

  it("end at Ctrl-C, which is no fault of the candidate", function()
    local function range(p)
      return p.group == 1 and 2 or error "interrupted"
    end
    support.fails(function()
      tune { range = range }
    end, "interrupted")
  end)

  it("skip a candidate that ended the process twice", function()
    local script = folder:write(
      "crash.lua",
      [[local cl, trial = require "clua", require "clua.tune.trial"
      local run = trial.run
      function trial.run(search, case, best)
        if case.parameters.group == 2 then os.exit(9) end
        return run(search, case, best)
      end
      cl.tune { name = "k", program = { files = "k.cl" }, parameters = { group = { 1, 2 } },
        range = 2, arguments = { { 0, 0 }, 3 }, expected = { { 3, 3 } } }]]
    )
    for _ = 1, 2 do
      assert.equal(9, support.clua({ script, cwd = folder.path }).status)
    end
    local result = support.clua { script, cwd = folder.path }
    support.succeeds(result)
    support.contains(result.err, "group=2: skipped: it crashed or hung twice")
  end)
end)
