local cl = require "clua"
local core = require "clua.core"
local support = require "spec.support"
local testing = require "spec.testing.support"

-- A file as NumPy's format description lays it out.
local function npy(descr, shape, data, options)
  options = options or {}
  local text = options.header
    or ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"):format(
      descr,
      options.fortran and "True" or "False",
      shape
    )
  local version = options.version or 1
  return "\x93NUMPY"
    .. string.char(version, 0)
    .. (version == 1 and "<s2" or "<s4"):pack(text)
    .. data
end

local function load(contents)
  local folder <close> = support.folder { ["my data.npy"] = contents }
  return cl.load(folder.path .. "/my data.npy")
end

local function saved(array)
  local folder <close> = support.folder()
  array:save(folder.path .. "/a.npy")
  assert.same({ "a.npy" }, core.list_directory(folder.path))
  return folder:read "a.npy"
end

describe("a:save", function()
  it("writes version 1.0, with the data on a multiple of 64 bytes", function()
    local header = "{'descr': '<i2', 'fortran_order': False, 'shape': (3,), }"
    assert.equal(
      npy(nil, nil, "\1\0\2\0\3\0", { header = header .. (" "):rep(117 - #header) .. "\n" }),
      saved(cl.array({ 1, 2, 3 }, "short"))
    )
  end)

  it("round-trips every type and shape", function()
    math.randomseed(5)
    for _, type in ipairs { "cfloat", "cdouble", table.unpack(core.scalar_names) } do
      for _, shape in ipairs { {}, { 0 }, { 5 }, { 2, 0, 3 }, { 2, 3, 2 } } do
        local bytes = cl.zeros(shape, type):bytes():gsub(".", function()
          return string.char(math.random(0, 255))
        end)
        local loaded = load(saved(cl.frombytes(bytes, type):reshape(shape)))
        assert.same({ type, shape, bytes }, { loaded.type, loaded.shape, loaded:bytes() })
      end
    end
    assert.same({ true, false }, load(saved(cl.array { true, false })):totable())
  end)

  it("writes views in row order, and lanes as a last axis", function()
    local rows = { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.all_equal({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, load(saved(cl.array(rows):transpose())))
    local loaded = load(saved(cl.array(rows, "float3")))
    assert.same({ "float", rows }, { loaded.type, loaded:totable() })
  end)

  it("writes structs with their padding", function()
    local struct = core.struct_type("S", 32, {
      { name = "id", type = "int", offset = 0 },
      { name = "at", type = "float3", offset = 16 },
    })
    local values = { { id = 1, at = { 2, 3, 4 } } }
    local contents = saved(cl.array(values, struct))
    support.contains(contents, "[('id', '<i4'), ('', '|V12'), ('at', '<f4', (3,)), ('', '|V4')]")
    assert.same(values, load(contents):totable())
  end)

  it("leaves nothing behind when it cannot write", function()
    local folder <close> = support.folder { ["taken/file"] = "" }
    support.fails(function()
      cl.zeros(1):save(folder.path .. "/taken")
    end, "cannot save", "Is a directory")
    assert.same({ "taken" }, core.list_directory(folder.path))
  end)

  it("replaces a file without touching what a reader has open", function()
    local folder <close> = support.folder { ["a.npy"] = "old" }
    local reader <close> = assert(io.open(folder.path .. "/a.npy"))
    cl.zeros(1):save(folder.path .. "/a.npy")
    assert.equal("old", reader:read "a")
  end)
end)

describe("cl.load", function()
  it("reads each version", function()
    for version = 1, 3 do
      assert.all_equal({ 1, 2 }, load(npy("'|u1'", "(2,)", "\1\2", { version = version })))
    end
    local old = '{"shape":(1L,2L),"descr":"<u1","fortran_order":False}'
    assert.all_equal({ { 1, 2 } }, load(npy(nil, nil, "\1\2", { header = old })))
  end)

  it("keeps the names of fields, which are Latin-1 before version 3", function()
    for version, name in pairs { [1] = "\xE9'", [3] = "\u{E9}'" } do
      local loaded =
        load(npy(('[("%s", "|u1")]'):format(name), "(1,)", "\7", { version = version }))
      assert.same({ { ["\u{E9}'"] = 7 } }, load(saved(loaded)):totable())
    end
  end)

  it("keeps the shapes and titles of fields for the next save", function()
    for _, descr in ipairs {
      "[('m', '<i2', (2, 2))]",
      "[('m', '<i2', (1, 4, 1)), ('none', '<f8', (0, 3))]",
      "[('outer', [('m', '|u1', (2, 1)), ('', '|V2')], (1, 2))]",
      "[(('A title', 'm'), '<i2', (2, 2))]",
      [=[[(('it\'s "x" \\', 'outer'), [(("it's", 'm'), '<f8')])]]=],
    } do
      local contents = saved(load(npy(descr, "(1,)", "12345678")):copy())
      support.contains(contents, "'descr': " .. descr .. ",", "\n12345678")
    end
  end)

  it("gives a field by its name, as a flat list in this machine's byte order", function()
    local data = (">i2i2i2i2"):pack(1, 2, 3, 4)
    for _, descr in ipairs { "[(('T', 'm'), '>i2', (2, 2))]", "[('m', ('>i2', (2,)), (2,))]" } do
      local loaded = load(npy(descr, "(1,)", data))
      assert.same({ { m = { 1, 2, 3, 4 } } }, loaded:totable())
      support.contains(saved(loaded), "'<i2', (2, 2))]", ("<i2i2i2i2"):pack(1, 2, 3, 4))
      assert.equal(loaded.type, load(npy(descr, "(1,)", data)).type)
    end
  end)

  it("reads the first of several arrays", function()
    local second = npy("'|u1'", "(1,)", "\9")
    assert.all_equal({ 1, 2 }, load(npy("'|u1'", "(2,)", "\1\2") .. second))
    assert.same({ 0 }, load(npy("'|u1'", "(0,)", "") .. second).shape)
  end)

  it("reads from a pipe what another process saves into it", function()
    -- The link is the spec's own, so that a save which replaced it would do no harm.
    local folder <close> = support.folder()
    local pipeline = [[
      ln -s /proc/self/fd/1 out
      "$0" -e 'cl.frombytes(("abc"):rep(1000000), "uchar"):save "out"' |
      "$0" -e 'print(cl.load("/dev/stdin"):bytes() == ("abc"):rep(1000000))']]
    local result = support.execute { "sh", "-c", pipeline, support.command, cwd = folder.path }
    assert.equal("true\n", support.succeeds(result))
  end)

  it("reads both byte orders", function()
    for _, order in ipairs { "<", ">" } do
      local function read(descr, packing, ...)
        return load(npy(descr:gsub("@", order), "(1,)", (order .. packing):pack(...))):totable()[1]
      end
      assert.equal(258, read("'@i2'", "i2", 258))
      assert.equal(0.1, read("'@f8'", "d", 0.1))
      assert.equal(cl.complex(1, 2), read("'@c8'", "ff", 1, 2))
      assert.same(
        { a = 1, b = { 2, 3 }, c = { d = 4 } },
        read("[('a', '@i2'), ('b', '@f4', (2,)), ('c', [('d', '@u8')])]", "i2ffI8", 1, 2, 3, 4)
      )
    end
  end)

  it("reads Fortran order", function()
    local loaded =
      load(npy("'|u1'", "(2, 3, 2)", "\1\2\3\4\5\6\7\8\9\10\11\12", { fortran = true }))
    assert.all_equal(
      { { { 1, 7 }, { 3, 9 }, { 5, 11 } }, { { 2, 8 }, { 4, 10 }, { 6, 12 } } },
      loaded
    )
  end)

  it("says what is wrong with a damaged file", function()
    for reason, contents in pairs {
      ["not a .npy file"] = "",
      [".npz archive"] = "PK\3\4 and more",
      ["version is 4.0"] = npy("'|u1'", "()", "\0", { version = 4 }),
      ["4 bytes of data, and its header promises 8"] = npy("'<f4'", "(2,)", "1234"),
      ["promises 18446744073709551616"] = npy("'|u1'", "(4294967296, 4294967296)", ""),
      ["header is damaged"] = npy("'|u1'", "(-1,)", ""),
      ["'|O', which has no OpenCL type"] = npy("'|O'", "(1,)", "12345678"),
      ["9 dimensions"] = npy("'|u1'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "1"),
      ["header has 4294967295 bytes"] = "\x93NUMPY\2\0\255\255\255\255",
      ["records are over the limit"] = npy(
        "[('a', '>f8', (99999999999, 99999999999))]",
        "(0,)",
        ""
      ),
    } do
      support.fails(function()
        load(contents)
      end, "npy_spec.lua:", "cannot load", "my data.npy", reason)
    end
    support.fails(function()
      cl.load "/nowhere.npy"
    end, "cannot load /nowhere.npy: No such file")
  end)

  it("refuses every cut-off file, and survives any changed byte", function()
    local whole = npy("[('a', '>i2'), ('', '|V2'), ('b', '<f4', (1,))]", "(1, 1)", "12345678")
    local folder <close> = support.folder()
    math.randomseed(5)
    for length = 0, #whole - 1 do
      support.fails(function()
        cl.load(folder:write("a.npy", whole:sub(1, length)))
      end, "cannot load")
      for _, byte in ipairs { "(", "'", ",", "0", "]", string.char(math.random(0, 255)) } do
        local path = folder:write("a.npy", whole:sub(1, length) .. byte .. whole:sub(length + 2))
        local loaded, problem = pcall(cl.load, path)
        assert(loaded or problem:find "cannot load [^:]*: it", problem)
      end
    end
  end)
end)

describe("assert.matches_snapshot", function()
  local folder

  local function run(value, ...)
    folder:write(
      "spec/a_spec.lua",
      ('it("a", function() assert.matches_snapshot("golden/a.npy", %s) end)'):format(value)
    )
    return testing.outcomes({ cwd = folder.path, ... }).outcomes.a
  end

  before_each(function()
    folder = support.folder()
  end)

  after_each(function()
    folder:close()
  end)

  it("fails while the file is missing, and writes it only on request", function()
    support.contains(run "cl.array { 1.5 }", "golden/a.npy is missing", "--update-snapshots")
    assert.is_nil(folder:read "golden/a.npy")
    assert.is_true(run("cl.array { 1.5 }", "--update-snapshots"))
    assert.is_true(run "cl.array { 1.5 }")
    support.contains(run "cl.array { 2.5 }", "index 1: expected 1.5, got 2.5")
    support.contains(run 'cl.array({ 1.5 }, "double")', "holds float, not double")
    assert.is_true(run "cl.array { 1.6 }, { atol = 0.2 }")
    assert.all_equal({ 1.5 }, cl.load(folder.path .. "/golden/a.npy"))
  end)

  it("is never written by a negated assertion, which also needs the file", function()
    folder:write(
      "spec/a_spec.lua",
      'it("a", function() assert.is_not.matches_snapshot("a.npy", cl.ones(1)) end)'
    )
    local function update()
      return testing.outcomes({ "--update-snapshots", cwd = folder.path }).outcomes.a
    end
    support.contains(update(), "a.npy is missing")
    cl.zeros(1):save(folder.path .. "/a.npy")
    assert.is_true(update())
    assert.all_equal({ 0 }, cl.load(folder.path .. "/a.npy"))
  end)

  it("replaces a damaged file, but never with unwritten elements", function()
    folder:write("golden/a.npy", "damaged")
    support.contains(run "cl.zeros(2)", "not a .npy file")
    support.contains(run("cl.empty(2)", "--update-snapshots"), "was not updated", "never written")
    local structs =
      'cl.zeros(2, require("clua.core").struct_type("S", 16, { { name = "at", type = "float2", offset = 8 } }))'
    assert.is_true(run(structs, "--update-snapshots"))
    assert.is_true(run(structs))
  end)
end)
