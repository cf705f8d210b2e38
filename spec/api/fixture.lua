-- A context, a queue and a few kernels, made with the raw API on the default device.
local cl = require "clua"
local api = cl.api

local fixture = {}

local SOURCE = [[
kernel void scale(global float *x, float k) { x[get_global_id(0)] *= k; }
kernel void spread(global int *out, local int *scratch, int2 pair) {
  scratch[get_local_id(0)] = pair.x * get_local_id(0) + pair.y;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}
typedef float number;
kernel void halve(global number *x) { x[get_global_id(0)] /= 2; }
]]

function fixture.made(object, status)
  api.check(status)
  return object
end
local made = fixture.made

function fixture.open()
  local self = { device = cl.default_context().device.handle }
  self.context = made(api.clCreateContext(nil, 1, { self.device }, nil, nil))
  self.queue =
    made(api.clCreateCommandQueue(self.context, self.device, api.CL_QUEUE_PROFILING_ENABLE))

  function self.program()
    local program = made(api.clCreateProgramWithSource(self.context, 1, { SOURCE }, nil))
    api.check(api.clBuildProgram(program, 0, nil, "-cl-kernel-arg-info", nil, nil))
    return program
  end

  function self.kernel(name)
    self.built = self.built or self.program()
    return made(api.clCreateKernel(self.built, name))
  end

  function self.buffer(type, values)
    local host = api.memory(type, values)
    return made(api.clCreateBuffer(self.context, api.CL_MEM_COPY_HOST_PTR, host.size, host))
  end

  function self.read(buffer, type, count)
    local host = api.memory(type, count)
    api.check(api.clEnqueueReadBuffer(self.queue, buffer, true, 0, host.size, host, 0, nil))
    return host:totable()
  end

  return self
end

-- Delivers callbacks until `done` says so. Only a minute with none at all is a failure.
function fixture.poll_until(done)
  while not done() do
    assert(api.poll(60) > 0, "the callback never came")
  end
end

return fixture
