local sanitizer = require "clua.sanitizer"

local support = {}

-- Runs `launch`, and returns what its twin left in each buffer that it could write, by position.
function support.twin_outputs(launch)
  local outputs = {}
  function sanitizer.on_clean_trial(trial)
    for _, member in ipairs(trial.members) do
      if member.writes and member.position then
        local bytes = member.memory:read(trial.queue)
        outputs[member.position] = bytes:sub(member.skew + 1, member.skew + member.size)
      end
    end
  end
  local passed, problem = pcall(launch)
  sanitizer.on_clean_trial = nil
  assert(passed, problem)
  return outputs
end

-- The one kernel of a source, whose lines are those of "k.cl".
function support.kernel(source, description)
  description = description or {}
  description.source = '#line 1 "k.cl"\n' .. source
  local program = (description.context or require("clua").default_context()):program {
    source = description.source,
    options = description.options,
    allow = description.allow,
    defines = description.defines,
  }
  return program:kernel(description.name or program:kernels()[1])
end

return support
