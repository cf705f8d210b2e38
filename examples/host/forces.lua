-- The forces on a plucked string. Edit this while `simulation forces.lua` runs.
-- `height` and `speed` are the host's own buffers. The host moves the string; this pulls on it.
local height, speed = _G.height, _G.speed
local TENSION, DAMPING = 400, 0.5

local left, inner, right = { { 1, -3 } }, { { 2, -2 } }, { { 3, -1 } }

-- Called at each step. The host shows the array that it returns.
return function(dt)
  local bend = height[left] - 2 * height[inner] + height[right]
  speed[inner] = speed[inner] + (TENSION * bend - DAMPING * speed[inner]) * dt
  return height:abs()
end
