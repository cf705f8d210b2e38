-- Whole array programs, each beside the fastest of its twins. CLUA_BENCH_POWERS, such as "16 22",
-- chooses among the sizes.
local cl = require "clua"
local harness = require "bench.harness"
local programs = require "bench.programs"

-- No change to clua may be chosen by the times of the second half.
local HALVES = {
  {
    name = "tuned on",
    "softmax",
    "jacobi",
    "black_scholes",
    "conjugate_gradient",
    "forces",
    "life",
    "look_up",
    "lorenz",
  },
  {
    name = "held out",
    "layer_norm",
    "attention",
    "sobel",
    "lattice_boltzmann",
    "nearest_centre",
    "group_by",
    "monte_carlo",
    "training",
  },
}

-- For 2^power elements: the target of the geometric mean, and of each program.
local SIZES = harness.is_gpu
    and {
      { power = 16, mean = 2.5 },
      { power = 22, mean = 2.2 },
      { power = 26, mean = 1.5, each = 0.9 },
    }
  or { { power = 10, mean = 1 }, { power = 16, mean = 1.5 }, { power = 24, mean = 5, each = 1.5 } }
local PEERS = { harness.is_gpu and "CuPy" or "NumPy", "jax.jit", "torch.compile" }

local function mean_size(...)
  local sum = 0
  for _, result in ipairs { ... } do
    sum = sum + cl.abs(result:astype "float"):mean()
  end
  return sum
end

-- cl.finish() computes nothing that is still an expression.
local function run(step)
  for _, result in ipairs { step() } do
    result:eval()
  end
end

local function measure(name, size, peers)
  local count, fastest = 1 << size.power, PEERS[1]
  local step = programs[name](count)
  local own, room = mean_size(step()), name == "monte_carlo" and 4 / math.sqrt(count) or 2e-3
  for _, peer in ipairs(PEERS) do
    local theirs = peers[peer][name .. "/check"]
    assert(
      math.abs(own / theirs - 1) < room,
      ("%s: %g, and %s has %g"):format(name, own, peer, theirs)
    )
    fastest = peers[peer][name] < peers[fastest][name] and peer or fastest
  end
  local launches = cl.stats().launches
  run(step)
  local label = ("%s, %d launches"):format(name, cl.stats().launches - launches)
  local seconds = harness.time(function()
    run(step)
  end)
  return harness.compare(label, seconds, fastest, peers[fastest][name], size.each)
end

local chosen = os.getenv "CLUA_BENCH_POWERS"
for _, size in ipairs(SIZES) do
  for _, half in ipairs((not chosen or chosen:find(size.power)) and HALVES or {}) do
    local peers, product = {}, 1
    for _, peer in ipairs(PEERS) do
      peers[peer] = harness.peer("programs", peer, 1 << size.power, table.unpack(half))
    end
    for _, name in ipairs(half) do
      product = product * measure(name, size, peers)
      collectgarbage()
    end
    local label = ("2^%d elements, %s"):format(size.power, half.name)
    harness.verdict(label, "geometric mean", product ^ (1 / #half), size.mean)
    cl.trim()
  end
end
