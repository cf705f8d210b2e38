-- What many specs need: scratch folders, child processes and error checks.
local assert = require "luassert"
local core = require "clua.core"
local files = require "clua.files"
local system = require "system"

local support = {}

support.root = core.real_path "."
support.build = os.getenv "CLUA_BUILD" or support.root .. "/build"
support.command = support.build .. "/clua"
support.darktable = os.getenv "DARKTABLE_KERNELS"

-- Programs that were not built with the sanitizers need this preloaded to load the module.
support.sanitizer = os.getenv "CLUA_SANITIZER_RUNTIME"

function support.quote(text)
  return "'" .. tostring(text):gsub("'", [['\'']]) .. "'"
end

local Folder = {}
Folder.__index = Folder

function Folder:write(name, contents)
  local path = self.path .. "/" .. name
  assert(files.make_folder(files.folder_of(path)))
  assert(files.replace(path, contents))
  return path
end

function Folder:read(name)
  return files.read(self.path .. "/" .. name)
end

function Folder:close()
  os.execute("rm -rf " .. support.quote(self.path))
end
Folder.__close = Folder.close

-- A scratch folder with the given files. Hold it in a <close> variable.
function support.folder(contents)
  local path = os.tmpname()
  os.remove(path)
  assert(files.make_folder(path))
  local folder = setmetatable({ path = path }, Folder)
  for name, text in pairs(contents or {}) do
    folder:write(name, text)
  end
  return folder
end

-- Runs a list of words, with optional `cwd`, `env` and `input`. Returns {status, out, err}.
function support.execute(command)
  local scratch <close> = support.folder { input = command.input or "" }
  local words = { "cd", support.quote(command.cwd or "."), "&& exec env" }
  for name, value in pairs(command.env or {}) do
    words[#words + 1] = support.quote(name .. "=" .. value)
  end
  for _, word in ipairs(command) do
    words[#words + 1] = support.quote(word)
  end
  local line = ("%s <%s/input >%s/out 2>%s/err"):format(
    table.concat(words, " "),
    scratch.path,
    scratch.path,
    scratch.path
  )
  local _, how, code = os.execute(line)
  return {
    status = how == "signal" and 128 + code or code,
    out = scratch:read "out",
    err = scratch:read "err",
  }
end

-- The same for the clua command.
function support.clua(arguments)
  local command =
    { support.command, cwd = arguments.cwd, env = arguments.env, input = arguments.input }
  return support.execute(table.move(arguments, 1, #arguments, 2, command))
end

-- Asserts that the process succeeded, and returns its output.
function support.succeeds(result)
  assert(result.status == 0, ("status %d:\n%s%s"):format(result.status, result.out, result.err))
  return result.out
end

-- Runs an example from another folder, asserts that it succeeds quietly, and returns its output.
function support.example(name)
  local result = support.clua { support.root .. "/examples/" .. name .. ".lua", cwd = "/" }
  assert.equal("", (result.err:gsub("MESA: warning: [^\n]*\n", ""))) -- rusticl's own output
  return support.succeeds(result)
end

-- Asserts that `text` contains each piece, as plain text.
function support.contains(text, ...)
  for _, piece in ipairs { ... } do
    assert(text:find(piece, 1, true), ("expected %q in:\n%s"):format(piece, text))
  end
end

-- Asserts that `action` raises an error that contains each piece, and returns the message.
function support.fails(action, ...)
  local succeeded, problem = pcall(action)
  assert(not succeeded, "expected an error")
  support.contains(tostring(problem), ...)
  return problem
end

-- Waits until `is_ready` returns true. The limit only keeps a failure from hanging.
function support.wait_until(what, is_ready)
  local deadline = core.clock() + 120
  while not is_ready() do
    assert(core.clock() < deadline, "gave up waiting for " .. what)
    system.sleep(0.005)
  end
end

-- Waits until a process's main thread, which was about to wait for a kernel, is doing so. By then
-- it sleeps, or has spent processor time on the kernel itself.
function support.wait_until_blocked(process)
  local function state_and_ticks()
    local fields = {}
    for field in
      files.read(("/proc/%d/task/%d/stat"):format(process, process)):match(".*%)(.*)"):gmatch "%S+"
    do
      fields[#fields + 1] = field
    end
    return fields[1], fields[12] + fields[13]
  end
  local _, first_ticks = state_and_ticks()
  support.wait_until("the process to block", function()
    local state, ticks = state_and_ticks()
    return state == "S" or ticks > first_ticks + 3
  end)
end

-- For a spec of a time limit. A busy machine makes sound work overrun a short limit, so `attempt`
-- gets longer and longer ones until it passes.
function support.with_limits(shortest, attempt)
  for _, factor in ipairs { 1, 4, 16 } do
    if pcall(attempt, shortest * factor) then
      return
    end
  end
  attempt(shortest * 64)
end

-- How far each of the context's counters moves while `action` runs.
function support.counts(action, context)
  context = context or require("clua").default_context()
  local before = context:stats()
  action()
  local moved = context:stats()
  for name, value in pairs(before) do
    moved[name] = moved[name] - value
  end
  return moved
end

return support
