-- Gravity between all pairs of bodies. An element of a float4 array is a vector, with x, y, z and w.
local cl = require "clua"

local SOFTENING = 1e-4

-- The fourth lane of a body is its mass.
local function pull(body, other)
  local apart = { other.x - body.x, other.y - body.y, other.z - body.z }
  local inverse = cl.rsqrt(cl.dot(apart, apart) + SOFTENING)
  return apart * (other.w * inverse ^ 3)
end

local step = cl.kernel(function(moved, velocities, bodies, dt)
  local i = cl.global_id(1)
  local body, acceleration = bodies[i], { 0.0, 0.0, 0.0 }
  for j = 1, #bodies do
    acceleration = acceleration + pull(body, bodies[j])
  end
  local velocity = velocities[i] + acceleration * dt
  velocities[i] = velocity
  moved[i] = body + { velocity.x, velocity.y, velocity.z, 0 } * dt
end)

-- A light planet on a circle around a sun takes 2 pi to go round.
local bodies = cl.array({ { 0, 0, 0, 1 }, { 1, 0, 0, 1e-6 } }, "float4")
local velocities = cl.array({ { 0, 0, 0 }, { 0, 1, 0 } }, "float3")
local moved = cl.empty_like(bodies)
for quarter = 1, 4 do
  for _ = 1, 250 do
    step(#bodies, moved, velocities, bodies, 2 * math.pi / 1000)
    bodies, moved = moved, bodies
  end
  print(("after %d quarters: x = %.2f, y = %.2f"):format(quarter, bodies[2][1], bodies[2][2]))
end

return step
