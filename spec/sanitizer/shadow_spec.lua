-- The shadow memory: its verdicts in any order of items, its size, and its limits.
local cl = require "clua"
local kernel_of = require("spec.sanitizer.support").kernel
local support = require "spec.support"
local tally = require "clua.sanitizer.tally"
local traits = require "clua.traits"

-- Each item follows a script of its own, two words a step: an operation and a cell.
local INTERPRETER = [[
#define STEP(cells, operation, cell) \
  if (operation == 1) sum += cells[cell]; \
  else if (operation == 2 || operation == 3) cells[cell] = operation; \
  else if (operation == 4) atomic_inc(cells + cell);
kernel void run(global const int2 *steps, global int *shared, global int *sums) {
  local int own[2];
  int sum = 0;
  if (get_local_id(0) < 2) own[get_local_id(0)] = 0;
  for (int phase = 0; phase < 2; phase++) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int i = 0; i < 2; i++) {
      int2 step = steps[(get_global_id(0) * 2 + phase) * 2 + i];
      if (step.y < 2) { STEP(shared, step.x, step.y) } else { STEP(own, step.x, step.y - 2) }
    }
  }
  sums[get_global_id(0)] = sum;
}]]
local READ, ATOMIC, ITEMS, GROUP = 1, 4, 4, 2

local function is_store(step)
  return step.operation == 2 or step.operation == 3
end

-- Whether a store of the same item, or of its group before a barrier, comes before a read.
local function is_covered(read, steps)
  for _, step in ipairs(steps) do
    local is_before = step.item == read.item and step.index < read.index
      or step.group == read.group and step.phase < read.phase
    if is_store(step) and step.cell == read.cell and is_before then
      return true
    end
  end
end

-- true, false, or nil where items store one value and some read it back: that may go either way.
local function has_race(steps)
  local verdict = false
  for _, a in ipairs(steps) do
    for _, b in ipairs(steps) do
      local is_near = a.group == b.group and a.phase == b.phase or a.group ~= b.group and a.cell < 2
      if a.cell == b.cell and a.item ~= b.item and is_near and a.operation ~= b.operation then
        if a.operation == READ and is_store(b) and is_covered(a, steps) then
          verdict = nil
        elseif a.operation == READ or a.operation ~= ATOMIC and b.operation ~= READ then
          return true
        end
      end
    end
  end
  return verdict
end

local function random_steps()
  local steps, taken = {}, {}
  for _ = 1, math.random(2, 5) do
    local item, index = math.random(0, ITEMS - 1), math.random(0, 3)
    if not taken[item * 4 + index] then
      taken[item * 4 + index] = true
      local step = { item = item, index = index, group = item // GROUP, phase = index // 2 }
      step.operation, step.cell = math.random(4), ({ 0, 0, 1, 2, 2 })[math.random(5)]
      steps[#steps + 1] = step
    end
  end
  return steps
end

describe("the verdict on races", function()
  for name, changes in pairs {
    [""] = {},
    [", without atomics of 64 bits"] = { has_long_atomics = false },
  } do
    it("is that of a model, whichever item does what" .. name, function()
      local context <close> = traits.override(cl.context(), changes)
      local run, seen = kernel_of(INTERPRETER, { context = context }), {}
      local is_exact = traits.of(context).has_long_atomics
      math.randomseed(7)
      for case = 1, 300 do
        local steps = random_steps()
        local expected = has_race(steps)
        for _, swap in ipairs(expected == nil and {} or { 0, 3 }) do
          local script = context:zeros({ ITEMS * 4, 2 }, "int")
          for _, step in ipairs(steps) do
            script[(step.item ~ swap) * 4 + step.index + 1] = { step.operation, step.cell }
          end
          local passed, problem = pcall(
            run,
            { ITEMS, group = GROUP },
            script,
            { 0, 0 },
            { 0, 0, 0, 0 }
          )
          assert(passed or problem:find "data race", problem)
          assert(
            passed ~= expected or passed and not is_exact,
            ("case %d: %s"):format(case, problem)
          )
          seen[passed] = (seen[passed] or 0) + 1
        end
      end
      assert.is_true(seen[true] > 100 and seen[false] > 100)
    end)
  end
end)

describe("never-written memory", function()
  it("is known element by element, however it came to be", function()
    local bump = kernel_of "kernel void bump(global int *x, int at) { x[at] += 1; }"
    math.randomseed(5)
    for _ = 1, 60 do
      local size = math.random(1, 1 << math.random(0, 9))
      local x, written = cl.empty(size, "int"), {}
      for _ = 1, math.random(0, size) do
        local at = math.random(size)
        x[at], written[at] = 1, true
      end
      local at = math.random(size)
      local passed, problem = pcall(bump, 1, x, at - 1)
      assert.equal(written[at] == true, passed, problem)
      assert(passed or problem:find(("never%%-written.*index %d of 'x'"):format(at - 1)), problem)
    end
  end)

  it("is not taken to be a value that only looks like poison", function()
    local poison = ("i4"):unpack(require("clua.core").poison)
    local keep = kernel_of [[kernel void keep(int value, int at, global int *out) {
      int kept[2];
      kept[0] = value;
      *out = kept[at];
    }]]
    local out = { 0 }
    keep(1, poison, 0, out)
    assert.same({ poison }, out)
  end)

  it("is not blamed for a result that depends on the order of items", function()
    local queue_up = kernel_of [[kernel void k(global int *count, global int *order, int n) {
      int spare[2];
      order[atomic_inc(count)] = get_global_id(0) + (spare[n] & n);
    }]]
    for _ = 1, 5 do
      queue_up({ 4096, group = 1 }, { 0 }, cl.empty(4096, "int"), 0)
    end
  end)
end)

describe("the shadow", function()
  local SWAP_AT = [[kernel void k(global uchar *x, uint at) {
    size_t i = get_global_id(0);
    x[i] = x[i == at ? i - 1 : i] + 1;
  }]]

  it("of bytes is watched in several runs, of which each can find a race", function()
    local k, size = kernel_of(SWAP_AT), 1 << 20
    local x = cl.zeros(size, "uchar")
    k(size, x, size)
    for _, at in ipairs { 1, size // 2, size // 2 + 1, size // 2 + 2, size - 1 } do
      support.fails(function()
        k(size, x, at)
      end, ("at index %d of 'x'"):format(at - 1))
    end
  end)

  it("is left out past its limit, which is said, and the bounds are still checked", function()
    local context <close> = cl.context { memory_limit = 8 << 20 }
    local k, size = kernel_of(SWAP_AT, { context = context }), 2 << 20
    local x = context:zeros(size, "uchar")
    tally.take()
    k(size, x, 1)
    support.contains(
      tally.summary(tally.take()),
      "1 launch was not checked for races: its shadow memory is over the limit"
    )
    support.fails(function()
      k(size + 256, x, size)
    end, "out-of-bounds")
  end)

  it("of local memory serves any count of groups", function()
    local k = kernel_of [[kernel void k(global int *out, int faulty) {
      local int tile[4];
      tile[get_group_id(0) == faulty ? 0 : get_local_id(0)] = get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = tile[0];
    }]]
    local range, out = { 4 * 50000, group = 4 }, cl.empty(4 * 50000, "int")
    k(range, out, -1)
    support.fails(function()
      k(range, out, 43210)
    end, "data race in local memory", "item (17284")
  end)
end)
