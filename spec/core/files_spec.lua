local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"

local WRITER = [[
local path, text, times = ...
io.write(os.getenv "BEFORE" or "")
local written, problem = require("clua.files").replace(path, text:rep(tonumber(times or 1)), "\n")
io.stderr:write(written and "" or problem)
]]

describe("files.replace", function()
  local folder

  -- Runs shell commands in the folder, where `put PATH TEXT [TIMES]` calls files.replace.
  -- Root gives up its right to ignore permissions. Returns all that was printed.
  local function shell(commands)
    local prelude = [[
      exec 2>&1
      [ "$(id -u)" = 0 ] && plain="setpriv --bounding-set=-dac_override,-chown,-fowner"
      put() { $plain "$CLUA" "$WRITER" "$@"; }
    ]]
    local scripts <close> = support.folder { ["put.lua"] = WRITER }
    return support.succeeds(support.execute {
      "sh",
      "-c",
      prelude .. commands,
      cwd = folder.path,
      env = { CLUA = support.command, WRITER = scripts.path .. "/put.lua", LC_ALL = "C" },
    })
  end

  local function needs_root()
    if shell "id -u" ~= "0\n" then
      pending "only root can give a file to another user"
    end
  end

  before_each(function()
    folder = support.folder { old = "old\n" }
  end)

  after_each(function()
    folder:close()
  end)

  it("writes through chains of relative and dangling links", function()
    shell "mkdir -p a/b; ln -s a/b short; ln -s ../../old a/b/up; ln -s short/up first"
    shell "ln -s ../made a/b/dangling"
    assert(files.replace(folder.path .. "/first", "n", "ew"))
    assert(files.replace(folder.path .. "/short/dangling", "made"))
    assert.same({ "new", "made" }, { folder:read "old", (folder:read "a/made") })
    assert.equal("short/up\n../../old\n../made\n", shell "readlink first a/b/up a/b/dangling")
  end)

  it("names the path as it was given, and the cause", function()
    shell "ln -s loop loop; ln -s missing/a astray"
    for name, cause in pairs {
      ["missing/a"] = "No such file or directory",
      ["missing/"] = "No such file or directory",
      ["old/a"] = "Not a directory",
      ["."] = "Is a directory",
      astray = "No such file or directory",
      loop = "Too many levels of symbolic links",
      [("n"):rep(256)] = "File name too long",
    } do
      local path = folder.path .. "/" .. name
      assert.same({ nil, path .. ": " .. cause }, { files.replace(path, "new") })
    end
    assert.equal("astray\nloop\nold\n", shell "ls -A")
  end)

  it("takes the longest name", function()
    for _, text in ipairs { "made", "replaced" } do
      assert.equal(text, files.read(folder:write(("n"):rep(255), text)))
    end
  end)

  it("writes through a FIFO, and reports a reader that left", function()
    assert.equal("new\n", shell "mkfifo pipe; cat pipe & put pipe new; wait; test -p pipe")
    assert.equal("pipe: Broken pipe", shell "true <pipe & put pipe new 1000000")
  end)

  it("writes to standard output in order, whatever that is", function()
    local put = "ln -sf /proc/self/fd/1 out; export BEFORE=1; put out 2"
    assert.equal("12\n", shell(put .. " | cat"))
    assert.equal("old\n12\n3\n", shell("{ " .. put .. "; echo 3; } >>old; cat old"))
  end)

  it("keeps the mode, and gives a new file the usual one", function()
    for _, mode in ipairs { "600", "664", "755" } do
      local commands = ("chmod %s old; put old new; stat -c %%a old; cat old"):format(mode)
      assert.equal(mode .. "\nnew\n", shell(commands))
    end
    assert.equal("640\n", shell "umask 027; put new new; stat -c %a new")
  end)

  it("keeps the owner and the group", function()
    needs_root()
    shell "chown 12:34 old; chmod 666 old"
    folder:write("old", "by root\n")
    assert.equal("12:34\nby root\n", shell "stat -c %u:%g old; cat old")
    assert.equal("12:34\nnew\n", shell "put old new; stat -c %u:%g old; cat old")
  end)

  it("reaches every name of a file with hard links", function()
    shell "ln old other"
    for _, text in ipairs { "much longer", "s", "" } do
      folder:write("old", text)
      assert.equal(text, folder:read "other")
    end
  end)

  it("refuses a file that is not writable, and writes one whose folder is not", function()
    assert.equal("old: Permission deniedold\n", shell "chmod 444 old; put old new; cat old")
    assert.equal("n\n", shell "chmod 644 old; chmod 555 .; put old n; chmod 755 .; cat old")
  end)

  it("loses nothing and leaves nothing when there is no room", function()
    local put = "(ulimit -f 1; put old new 1000); cat old; ls -A"
    assert.equal("old: File too largeold\nold\n", shell(put))
    assert.equal("old: File too largeold\nold\nother\n", shell("ln old other; " .. put))
  end)
end)

describe("core.lock_file", function()
  it("excludes others under any name, until it is closed", function()
    local folder <close> = support.folder()
    support.succeeds(support.execute { "ln", "-s", "file", "link", cwd = folder.path })
    local held = assert(core.lock_file(folder.path .. "/link", "write"))
    assert.is_false(core.lock_file(folder.path .. "/file", "try"))
    held:close()
    assert(core.lock_file(folder.path .. "/file", "try")):close()
  end)
end)
