local core = require "clua.core"
local support = require "spec.support"
local testing = require "spec.testing.support"

local Session = {}
Session.__index = Session

-- Starts `clua test --watch` in a project. Hold the result in a <close> variable.
local function watch(specs, others, options)
  local folder = testing.project(specs, others)
  local line = "echo $$; cd %s && exec env CLUA_SPEC_DRIVER= %s test --watch -o TAP %s >log 2>&1"
  local pipe = assert(
    io.popen(line:format(support.quote(folder.path), support.quote(support.command), options or ""))
  )
  return setmetatable({ folder = folder, pipe = pipe, process = pipe:read "n", seen = 1 }, Session)
end

-- Waits for the next round. Returns its results, such as "+passed -failed", and all that it wrote.
function Session:round()
  local text, stop
  support.wait_until("the end of a round", function()
    text, stop = (self.folder:read "log" or ""):match("(.-)clua: watching[^\n]*\n()", self.seen)
    return text
  end)
  self.seen = stop
  local results = {}
  for verdict, name in text:gmatch "(%a* ?)ok %d+ %- ([^\n]*)" do
    results[#results + 1] = (verdict == "" and "+" or "-") .. name
  end
  support.contains(text, ("1..%d\n"):format(#results))
  return table.concat(results, " "), text
end

-- Saves by renaming, as many editors do, and waits for the round.
function Session:save(name, text)
  self.folder:write(name, text)
  return self:round()
end

function Session:notes()
  local lines = {}
  for line in (self.folder:read "notes" or ""):gmatch "[^\n]+" do
    lines[#lines + 1] = line
  end
  return lines
end

function Session:interrupt()
  os.execute("kill -INT " .. self.process)
  return select(3, self.pipe:close())
end

function Session:__close()
  if io.type(self.pipe) == "file" then
    self:interrupt()
  end
  self.folder:close()
end

local NAMED_BY_MODULE = 'it(require "name", function() note(process()) end)'
local OTHER = 'it("other", function() end)'

describe("clua test --watch", function()
  it("runs the files whose Lua changed, and new ones, in one worker until Ctrl-C", function()
    local run <close> = watch({ a = NAMED_BY_MODULE, b = OTHER }, {
      ["name.lua"] = 'return (require "inner")',
      ["inner.lua"] = 'return "one"',
    })
    assert.equal("+one +other", (run:round()))
    assert.equal("+two", (run:save("inner.lua", 'return "two"')))
    support.contains(select(2, run:save("inner.lua", 'return (require "absent")')), "not found")
    assert.equal("+three", (run:save("absent.lua", 'return "three"')))
    support.contains(select(2, run:save("spec/b_spec.lua", "it(")), "not ok", "b_spec.lua:1")
    assert.equal("+mended", (run:save("spec/b_spec.lua", 'it("mended", function() end)')))
    os.remove(run.folder.path .. "/spec/b_spec.lua")
    run.folder:write("spec/a_spec.lua~", "a backup")
    assert.equal("+other", (run:save("spec/deep/c_spec.lua", OTHER)))

    local worker = run:notes()[1]
    assert.same({ worker, worker, worker }, run:notes())
    assert.equal(130, run:interrupt())
    assert.is_nil(core.stat("/proc/" .. worker))
  end)

  it("sees edited kernels, a header that was missing, and a new file in dirs", function()
    local run <close> = watch({
      a = [[it("k", function()
        local x = cl.zeros(1, "int")
        cl.program { dirs = "kernels", include = "later" }.k(1, x)
        assert.all_equal({ 2 }, x)
      end)]],
      b = OTHER,
    }, { ["kernels/k.cl"] = '#include "v.h"\nkernel void k(global int *x) { *x = V; }' })
    support.contains(select(2, run:round()), "cannot find the header v.h")
    assert.equal("+k", (run:save("later/v.h", "#define V 2")))
    support.contains(select(2, run:save("later/v.h", "#error in the header")), "in the header")
    support.contains(select(2, run:save("kernels/v.h", "#define V 3")), "expected 2, got 3")
    support.contains(select(2, run:save("kernels/k.cl", "#error in the kernel")), "in the kernel")
    run.folder:write("kernels/.k.cl.swp", "")
    support.contains(select(2, run:save("kernels/new.cl", "#error newcomer")), "newcomer")
  end)

  it("runs again after a save during a run, but not for what specs write", function()
    local run <close> = watch({
      a = [[it(io.open("name.cl"):read "a", function()
        note "started"
        while not io.open "go" do require("system").sleep(0.01) end
      end)]],
      b = [[it("writes", function()
        for _, text in ipairs { "return 1", "return 22" } do
          io.open("made.lua", "w"):write(text):close()
          dofile "made.lua"
        end
        os.execute "echo > scratch.lua"
        dofile "scratch.lua"
        os.remove "scratch.lua"
      end)]],
    }, { ["name.cl"] = "old" })
    support.wait_until("the spec to start", function()
      return run:notes()[1]
    end)
    assert(io.open(run.folder.path .. "/name.cl", "w")):write("newer"):close()
    run.folder:write("go", "")
    assert.equal("+old +writes", (run:round()))
    assert.equal("+newer", (run:round()))
  end)

  it("replaces a worker that crashed, or died between rounds", function()
    local run <close> = watch(
      { a = 'it("a", function() note(process()); if require "bad" == 1 then crash() end end)' },
      { ["bad.lua"] = "return 1" }
    )
    assert.equal("-a", (run:round()))
    assert.equal("+a", (run:save("bad.lua", "return 22")))
    local worker = run:notes()[2]
    os.execute("kill -KILL " .. worker)
    support.wait_until("the worker to die", function()
      return require("clua.files").read("/proc/" .. worker .. "/stat"):find "%) Z"
    end)
    assert.equal("+a", (run:save("bad.lua", "return 333")))
  end)

  for option, first in pairs {
    ["--helper=name.lua"] = "",
    ["--no-auto-insulate"] = 'require "name"',
  } do
    it("starts afresh when Lua changes that stays loaded: " .. option, function()
      local spec = "it(NAME, function() end)"
      local run <close> = watch(
        { a = first .. spec, b = spec },
        { ["name.lua"] = '_G.NAME = "one"' },
        option
      )
      assert.equal("+one +one", (run:round()))
      assert.equal("+two +two", (run:save("name.lua", '_G.NAME = "two"')))
    end)
  end

  it("shares a file out among warm workers", function()
    local run <close> = watch(
      { a = NAMED_BY_MODULE .. "\n" .. OTHER },
      { ["name.lua"] = 'return "one"' },
      "-j2"
    )
    assert.equal("+one +other", (run:round()))
    assert.equal("+one more +other", (run:save("name.lua", 'return "one more"')))
  end)

  it("waits for a first spec file, and ends at Ctrl-C without one or inside one", function()
    local empty <close> = watch {}
    empty:round()
    assert.equal(130, empty:interrupt())

    local run <close> = watch {}
    run:round()
    run.folder:write(
      "spec/a_spec.lua",
      'it("spins", function() io.open("notes", "w"):write("x"):close() while true do end end)'
    )
    support.wait_until("the spec to start", function()
      return run:notes()[1]
    end)
    assert.equal(130, run:interrupt())
    support.contains(run.folder:read "log", "interrupted in spec/a_spec.lua spins")
  end)

  it("refuses the options that cannot go with it", function()
    local folder <close> = testing.project { a = OTHER }
    for option in
      ("--in-process --update-snapshots --list --repeat=2 --no-keep-going --coverage"):gmatch "%S+"
    do
      local result = testing.run { "--watch", option, cwd = folder.path }
      assert.not_equal(0, result.status)
      support.contains(result.err, "--watch cannot go with " .. option:match "[^=]*")
    end
  end)
end)
