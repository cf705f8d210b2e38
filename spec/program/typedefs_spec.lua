local cache = require "clua.program.cache"
local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"

local TYPES = { "int", "float", "short", "uchar" }

local function repeated(count, form)
  local lines = {}
  for index = 1, count do
    lines[index] = form:gsub("#", index):gsub("TYPE", TYPES[index % #TYPES + 1])
  end
  return table.concat(lines, "\n")
end

-- Looks up k1, k2 and so on, checks the type of each, and returns how many builds that took.
local function builds_to_look_up(program, count)
  return support.counts(function()
    for index = 1, count do
      assert.equal(TYPES[index % #TYPES + 1], program["k" .. index].parameters[1].type)
    end
  end).builds
end

describe("the typedefs of a program", function()
  local FORM = "typedef TYPE t#; kernel void k#(global t# *x) {}"

  before_each(function()
    cache.folder_override = "" -- so that every probe is counted
  end)
  after_each(function()
    cache.folder_override = nil
  end)

  it("take one probe, and one query of the driver for each kernel", function()
    local program = cl.program(repeated(40, FORM))
    local parameters = spy.on(core, "parameters")
    finally(function()
      parameters:revert()
    end)
    assert.equal(1, builds_to_look_up(program, 40))
    assert.spy(parameters).called(40)
  end)

  it("take one probe beside types that have no size, and for their structs", function()
    local program = cl.program([[
      #define DECLARE(name) struct name { int a; }
      DECLARE(Made);
      typedef global void *anything;
      typedef struct { int a; } Plain;
      kernel void odd(global struct Made *m, global struct Opaque *o, anything a, Plain p) {}
    ]] .. repeated(4, FORM))
    assert.equal(1, builds_to_look_up(program, 4))
    local plain
    local moved = support.counts(function()
      plain = program:struct "Plain"
    end)
    assert.equal(0, moved.builds)
    local parameters = program.odd.parameters -- the hidden fields of Made take another probe
    assert.equal(4, parameters[1].type.size)
    assert.same({}, { parameters[2].type, parameters[3].type })
    assert.equal(plain, parameters[4].type)
  end)

  it("take one probe over linked sources, which may disagree", function()
    local units = {}
    for line in repeated(3, "typedef TYPE t; kernel void k#(global t *x) {}"):gmatch "[^\n]+" do
      units[#units + 1] = line
    end
    assert.equal(1, builds_to_look_up(cl.program { source = units, link = true }, 3))
  end)

  it("are resolved beside one that cannot be probed", function()
    local lost = "\ntypedef int lost; kernel void bad(global lost *x) {}\n#define lost )"
    local program = cl.program(repeated(15, FORM) .. lost)
    assert.is_true(builds_to_look_up(program, 15) <= 8) -- two for each halving
    support.fails(function()
      return program.bad
    end, "cannot resolve the parameter types of kernel 'bad'")
  end)
end)
