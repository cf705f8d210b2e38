local completion = require "clua.cli.completion"
local files = require "clua.files"
local support = require "spec.support"

local Terminal = {}
Terminal.__index = Terminal

-- `clua` on a pseudo-terminal, with its history in `folder`.
local function open_terminal(folder)
  local words = {
    "XDG_STATE_HOME=" .. folder.path,
    "TERM=xterm SHELL=/bin/sh timeout 250 script -qfec",
    support.quote("stty cols 200 rows 50; exec " .. support.quote(support.command)),
    "/dev/null >" .. folder.path .. "/screen",
  }
  local command = table.concat(words, " ")
  folder:write("screen", "")
  local self = setmetatable({ folder = folder, keys = io.popen(command, "w"), seen = 0 }, Terminal)
  self:expect "> "
  return self
end

function Terminal:expect(text)
  local last
  local has_appeared = pcall(support.wait_until, text, function()
    last = select(2, self.folder:read("screen"):find(text, self.seen + 1, true))
    return last
  end)
  if not has_appeared then
    error(("expected %q in:\n%s"):format(text, self.folder:read("screen"):sub(self.seen + 1)))
  end
  self.seen = last
end

function Terminal:press(keys, ...)
  self.keys:write(keys):flush()
  for _, text in ipairs { ... } do
    self:expect(text)
  end
end

-- Types a line, and expects the texts and then the next prompt.
function Terminal:enter(line, ...)
  self:press(line .. "\r", "\n", ...)
  self:expect "> "
end

function Terminal:wait()
  return select(3, self.keys:close())
end

function Terminal:__close()
  if io.type(self.keys) == "file" then
    self:wait() -- `script` passes the end of its input on as Ctrl-D
  end
end

describe("the prompt", function()
  it("prints values, continues unfinished lines and survives errors", function()
    local folder <close> = support.folder()
    local terminal <close> = open_terminal(folder)
    terminal:enter "a = cl.array { 1, 2, 3 }"
    terminal:enter("a * 2, nil, 'x'", "int[3] {2, 4, 6}\tnil\tx")
    terminal:enter("a.shape, { b = { 'c' }, [0] = 1 }", '{3}\t{[0] = 1, b = {"c"}}')
    terminal:enter("_G", "{...}", ", ...}")
    terminal:enter "for i = 1, 2 do"
    terminal:enter("print(i * 111) end", "111", "222")
    terminal:enter "40 +"
    terminal:enter("2", "42")
    terminal:enter("a[9]", "[input 7]:1:", "out of range")
    terminal:enter("a = = 1", "unexpected symbol")
    terminal:enter("a:sum()", "6")
    terminal:press "\4"
    assert.equal(0, terminal:wait())
  end)

  it("makes kernels of functions typed there", function()
    local folder <close> = support.folder()
    local terminal <close> = open_terminal(folder)
    terminal:enter "square = cl.kernel(function(out)"
    terminal:enter "local i = cl.global_id(1); out[i] = i * i end)"
    terminal:enter "a = cl.zeros(3, 'int'); square(3, a)"
    terminal:enter("a", "{1, 4, 9}")
    terminal:enter("cl.ufunc(function(x) return x + 10 end)(a)", "{11, 14, 19}")
  end)

  it("edits, completes, and keeps its history between runs", function()
    local folder <close> = support.folder()
    do
      local terminal <close> = open_terminal(folder)
      terminal:press("cl.zer\t\t", "zeros_like", "> cl.zeros")
      terminal:enter("(2, 'int')", "int[2] {0, 0}")
      terminal:enter("* 7\0016 ", "42")
    end
    local terminal <close> = open_terminal(folder)
    terminal:enter("\16\16", "int[2] {0, 0}")
  end)

  it("drops a line or stops Lua at Ctrl-C", function()
    local folder <close> = support.folder()
    local terminal <close> = open_terminal(folder)
    terminal:press("\3", "\n> ")
    terminal:press("if true then\r", ">> ")
    terminal:press("dropped", "dropped")
    terminal:press("\3", "\n> ")
    terminal:enter "flag = cl.zeros(1, 'int')"
    terminal:press("print(6 * 7) while true do end\r", "42")
    terminal:press("\3", "interrupted", "> ")
    terminal:enter("flag", "int[1] {0}")
  end)

  it("leaves an endless kernel at the second Ctrl-C", function()
    local folder <close> = support.folder()
    local terminal <close> = open_terminal(folder)
    terminal:press("print(6 * 7) while true do end\r", "42")
    terminal:press("\3", "interrupted", "> ") -- which must not count as the first
    terminal:enter "flag = cl.zeros(1, 'int')"
    terminal:enter "p = cl.program 'kernel void spin(volatile global int *x) { while (!*x); }'"
    terminal:enter("p.spin(1, { 1 }) print 'built'", "built\r")
    terminal:enter "print('process', require('clua.core').process_id())"
    local process = tonumber(folder:read("screen"):match "process\t(%d+)")
    terminal:press("p.spin(1, flag) print(7 * 7) cl.finish()\r", "49\r")
    support.wait_until_blocked(process)
    terminal:press("\3", "^C")
    support.wait_until("the first signal to arrive", function() -- or the second would merge with it
      return files.read("/proc/" .. process .. "/status"):find "\nShdPnd:%s*0+\n"
    end)
    terminal:press("\3", "while running kernel spin")
    assert.equal(130, terminal:wait())
  end)
end)

describe("completion", function()
  setup(function()
    local cl = require "clua"
    _G.typed = {
      array = cl.zeros(1),
      program = cl.program "kernel void saxpy(global int *x) {}",
      text = "",
    }
  end)
  teardown(function()
    _G.typed = nil
  end)

  for text, insertion in pairs {
    ["x = typed.ar"] = "ray",
    ["typed.array:tot"] = "able",
    ["f(typed.array.sha"] = "pe",
    ["typed.program.sax"] = "py",
    ["'a'..typed.text:gs"] = "ub",
    ["func"] = "tion",
    [" "] = "  ",
  } do
    it(("adds %q to %q"):format(insertion, text), function()
      assert.equal(insertion, (completion.complete(text)))
    end)
  end

  it("lists the choices where they part", function()
    assert.same({ "", "array    program  text" }, { completion.complete "typed." })
  end)

  it("offers nothing for what it cannot read", function()
    for _, text in ipairs { "missing.a.b", "typed.none", "f().pri", "1.5" } do
      assert.is_nil(completion.complete(text))
    end
  end)
end)

describe("a function with no file becomes a kernel", function()
  local CODE = "print(require('clua').ufunc(function(x) return x + 1 end) { 1, 2 })"

  it("from -e", function()
    assert.equal("long[2] {2, 3}\n", support.succeeds(support.clua { "-e", CODE }))
  end)

  it("from standard input", function()
    local input = "\239\187\191#!/usr/bin/env clua\n" .. CODE
    assert.equal("long[2] {2, 3}\n", support.succeeds(support.clua { input = input }))
  end)
end)
