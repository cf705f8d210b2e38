local sanitizer = require "clua.sanitizer"

local support = {}

-- Within `action`, a launch leaves what its twin wrote in its arguments.
function support.with_twin_output(action)
  local outputs = {}
  function sanitizer.on_clean_trial(trial)
    for _, member in ipairs(trial.members) do
      if member.writes then
        local bytes = member.memory:read(trial.queue)
        outputs[member.value] = bytes:sub(member.skew + 1, member.skew + member.size)
      end
    end
  end
  local passed, problem = pcall(action)
  sanitizer.on_clean_trial = nil
  assert(passed, problem)
  assert(next(outputs), "no twin ran")
  for memory, bytes in pairs(outputs) do
    memory.context.queue:write(memory, bytes):wait()
  end
end

return support
