-- The Lua that recorded specs are written in.
local cl = require "clua"
local files = require "clua.files"
local text = require "clua.record.text"

local AWKWARD = { '"', "\\", "\n", "\r", "\0", "]]", "--", "1", "é", "\xFF", " ", "/", ".", "end" }

local function awkward_text()
  local pieces = {}
  for index = 1, math.random(0, 40) do
    pieces[index] = AWKWARD[math.random(#AWKWARD)]
  end
  return table.concat(pieces)
end

local function read_back(phrase, remark)
  local lines = {}
  text.add_comment(lines, remark or "", 1)
  text.add(lines, text.around("return ", phrase), 1)
  return assert(load(table.concat(lines, "\n"), "=written", "t", { math = math }))()
end

describe("the text of a recorded spec", function()
  before_each(function()
    math.randomseed(16)
  end)

  it("keeps any string a string, as a value, a key and a comment", function()
    for _ = 1, 300 do
      local key, value = awkward_text(), awkward_text()
      local phrase =
        text.list { text.field(key, text.string(value)), text.list { text.string(key) } }
      assert.same({ [key] = value, { key } }, read_back(phrase, awkward_text()))
    end
  end)

  it("keeps the bits of a NaN, so that the members of a union agree", function()
    local program = cl.program [[
      typedef union { int i; float f; } Either;
      kernel void k(global Either *x) {}]]
    for _, bits in ipairs { -5, 0x7FC00000, -0x400000, 0x7FC00042, 0x7F800001 } do
      local array = cl.array({ bits }, "int"):view(program:struct "Either")
      local copy = cl.array({ read_back(text.value(array[1], array.type)) }, array.type)
      assert.equal(bits, copy:view("int")[1])
    end
  end)

  it("gives distinct names for locals and files", function()
    local name_for, locals, paths = text.namer(), {}, {}
    for _ = 1, 300 do
      local wanted = awkward_text()
      local name, path = name_for(wanted), text.file_name(wanted)
      assert.is_true(text.is_name(name) and not locals[name])
      assert.matches("^[%w_][%w_.+-]*$", path)
      assert.equal(wanted, paths[path] or wanted)
      locals[name], paths[path] = true, wanted
    end
  end)

  it("writes numbers that give the same bits", function()
    for _, type in ipairs { "char", "uint", "long", "ulong2", "half", "float4", "double" } do
      local edges = { 0, 1 << 63, 1 << 31, 1 << 15, 1, 0x7F800000, 0x7FF << 52 }
      for round = 1, 100 do
        local bytes = ("<i8i8"):pack(edges[round] or math.random(0), math.random(0))
        local value = cl.frombytes(bytes, type)[{ { 1, 1 } }]
        local written = text.flat(text.value(value[1], type))
        if not written:find "0 / 0" then
          assert.equal(value:bytes(), cl.array({ read_back(written) }, type):bytes(), written)
        end
      end
    end
  end)

  it("finds the way between folders", function()
    assert.equal("../../src/a.cl", files.relative("/p/spec/recorded", "/p/src/a.cl"))
    assert.equal("../spectrum/a.cl", files.relative("/p/spec", "/p/spectrum/a.cl"))
    assert.equal("a.cl", files.relative("/", "/a.cl"))
    assert.equal(".", files.relative("/p", "/p"))
  end)
end)
