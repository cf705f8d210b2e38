local cl = require "clua"
local support = require "spec.support"

-- Right only with -DSIGN=1 and step = 0.5. A define named `step` would not compile.
local SOURCE = [[
kernel void add(global float *x, float step, int2 pair) {
    x[get_global_id(0)] += BASE + SIGN * step + pair.y;
}]]

local function value(name)
  return function(p)
    return p[name]
  end
end

local function job(folder, changes)
  local options = {
    name = "add",
    program = { source = SOURCE, options = "-DBASE=1" },
    values = { step = { 2.0, 0.5 }, pair = { { 0, 3 } } },
    options = { "-DSIGN=-1", "-DSIGN=1 -cl-mad-enable" },
    range = 8,
    arguments = { cl.zeros(8), value "step", value "pair" },
    expected = { cl.full(8, 4.5) },
    store = folder.path .. "/tuning.json",
    progress = false,
  }
  for key, change in pairs(changes or {}) do
    options[key] = change or nil
  end
  return options
end

describe("cl.tune with values and options", function()
  local WINNER = { step = 0.5, pair = { 0, 3 }, options = "-DSIGN=1 -cl-mad-enable" }

  it("tries each combination, and cl.tuned gives the winner's", function()
    local folder <close> = support.folder()
    local options = job(folder)
    local result = cl.tune(options)
    assert.same({ 4, WINNER }, { #result.outcomes, result.parameters })

    local add, best = cl.tuned("add", { store = options.store })
    assert.same(WINNER, best)
    local x = cl.zeros(8)
    add(8, x, best.step, best.pair)
    assert.all_equal(options.expected[1], x)

    local stored = folder:read "tuning.json"
    for text, problem in pairs { ['"-DSIGN=1"'] = "tune again", ["7"] = "damaged" } do
      folder:write("tuning.json", (stored:gsub('"%-DSIGN=1[^"]*"', text)))
      support.fails(function()
        cl.tuned("add", { store = options.store })
      end, problem)
    end
  end)

  it("takes them in the reference and in `where`", function()
    local folder <close> = support.folder()
    local result = cl.tune(job(folder, {
      expected = false,
      reference = WINNER,
      where = function(p)
        return p.step < 1 and p.options:find "mad"
      end,
    }))
    assert.same({ 1, WINNER }, { #result.outcomes, result.parameters })
  end)

  it("leaves a define named `options` a define", function()
    local folder <close> = support.folder()
    local options = job(folder, {
      program = { source = SOURCE, defines = { BASE = 1, SIGN = "options" } },
      parameters = { options = { 1 } },
      options = false,
    })
    cl.tune(options)
    assert.equal(1, select(2, cl.tuned("add", { store = options.store })).options)
  end)

  it("says what is wrong with them", function()
    local folder <close> = support.folder()
    for problem, changes in pairs {
      ["needs the option parameters, values or options"] = { values = false, options = false },
      ["`options` of cl.tune needs a list"] = { options = {} },
      ["options must be"] = { options = { 1 } },
      ["values.step needs a list"] = { values = { step = 1 } },
      ["each value of values.step"] = { values = { step = { cl.zeros(1) } } },
      ["values.pair must be a list of numbers"] = { values = { pair = { { x = 1 } } } },
      ["group sizes in `parameters`"] = { values = { group = { 8 } } },
      ["`step` in more than one"] = { parameters = { step = { 1 } } },
      ["`options` in more than one"] = { parameters = { options = { 1 } } },
      ["needs a value for `pair`"] = { reference = { step = 1 } },
      ["reference.options"] = { reference = { step = 1, pair = { 0, 0 }, options = 1 } },
    } do
      support.fails(function()
        cl.tune(job(folder, changes))
      end, problem)
    end
  end)
end)
