-- A host for the specs: it owns a queue and buffers, and embeds clua in a state of its own.
local assert = require "luassert"
local support = require "spec.support"

local c = assert(package.loadlib(support.build .. "/test_host.so", "luaopen_test_host"))()

local Host = { c = c, OUT_OF_ORDER = 1, READ_ONLY = 4 }
Host.__index = Host

-- Raises the message of a failed call, and otherwise returns its results.
local function unwrap(succeeded, ...)
  if not succeeded then
    error(..., 0)
  end
  return ...
end

local function floats(values)
  return ("f"):rep(#values):pack(table.unpack(values))
end

-- A host with a queue and no state yet. Hold it in a <close> variable.
function Host.new(queue_properties)
  local self = setmetatable({ buffers = {} }, Host)
  self.context, self.queue = c.open(require("clua.context").select().type, queue_properties)
  return self
end

-- The same with clua open. See Host:start for the options.
function Host.open(options)
  local self = Host.new(options and options.queue_properties)
  self:start(options)
  return self
end

function Host:start(options)
  options = options or {}
  self.state = self.state or c.state(not options.base_library_only)
  local queue = not options.without_queue and self.queue or nil
  unwrap(c.clua_open(self.state, queue, options.memory_limit, options.cache, options.double))
end

function Host:stop()
  if self.state then
    c.close_state(self.state)
  end
  self.state = nil
end

function Host:release_buffers()
  while self.buffers[1] do
    c.release(table.remove(self.buffers))
  end
end

function Host:__close()
  self:stop()
  self:release_buffers()
  c.close(self.context, self.queue)
end

function Host:keep(buffer)
  table.insert(self.buffers, buffer)
  return buffer
end

-- A buffer of a list of floats, or of that many zeros.
function Host:buffer(values, flags)
  local bytes = type(values) == "table" and floats(values) or ("\0"):rep(4 * values)
  return self:keep(c.buffer(self.context, bytes, flags))
end

function Host:push(name, buffer, type, ...)
  unwrap(c.clua_push_array(self.state, name, buffer, type or "float", ...))
  return buffer
end

-- A new buffer that scripts see as the global `name`.
function Host:share(name, values, flags)
  return self:push(name, self:buffer(values, flags))
end

function Host:take(name)
  local results = { unwrap(c.clua_to_mem(self.state, name)) }
  local memory, queue, type, bytes = table.unpack(results)
  self:keep(memory)
  local shape = { table.unpack(results, 5) }
  return { memory = memory, queue = queue, type = type, bytes = bytes, shape = shape }
end

function Host:read(buffer, count, queue)
  local values = { ("f"):rep(count):unpack(c.read(queue or self.queue, buffer, 4 * count)) }
  values[count + 1] = nil
  return values
end

function Host:fill(buffer, count, value)
  c.fill(self.queue, buffer, floats { value }, 4 * count)
end

-- Runs code under `self.call`: "clua_pcall" by default, or "lua_pcall".
function Host:run(code, ...)
  return unwrap(c.run(self.state, self.call or "clua_pcall", code, ...))
end

-- What all states hold, once the driver's threads have let go of what they were asked to.
function Host.held(expected)
  local clock = require("clua.core").clock
  local deadline = clock() + 60
  repeat
    local allocations, references, mappings = c.held()
    if not expected or allocations == expected.allocations or clock() > deadline then
      return { allocations = allocations, references = references, mappings = mappings }
    end
  until false
end

-- Runs code in a process of its own, with the globals `Host` and `workload`.
function Host.in_process(code, environment)
  local start = [[
    package.path = "./?.lua;./?/init.lua;" .. package.path
    Host, workload = require "spec.host.support", io.open("spec/host/workload.lua"):read "a"
  ]]
  return support.clua { "-e", start, "-e", code, env = environment }
end

return Host
