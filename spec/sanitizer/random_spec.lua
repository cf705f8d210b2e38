-- Random kernels, on which a plain model, Oclgrind and the sanitizer must agree.
local check = require "clua.check"
local cl = require "clua"
local generator = require "spec.sanitizer.generator"
local oclgrind = require "spec.support.oclgrind"
local support = require "spec.support"
local twin_outputs = require("spec.sanitizer.support").twin_outputs

local SEEDS = tonumber(os.getenv "CLUA_SEEDS") or os.getenv "CLUA_STRESS" and 96 or 12
local FIRST_SEED = tonumber(os.getenv "CLUA_FIRST_SEED" or 1)
local LAST_SEED, BATCH = FIRST_SEED + SEEDS - 1, 12

local FAULT_BY_TITLE = {
  ["Invalid read"] = "out-of-bounds read",
  ["Invalid write"] = "out-of-bounds write",
  ["data race at local memory"] = "data race in local memory",
  ["data race at global memory"] = "data race in global memory",
}

local LAUNCH_ALL = [[
local generator = require "spec.sanitizer.generator"
local cases = {}
for seed = %d, %d do
  cases[#cases + 1] = generator.case(seed)
end
local program = cl.program(generator.source(cases))
for _, case in ipairs(cases) do
  local arguments = { generator.arguments(case) }
  program[case.name](case.range, table.unpack(arguments))
  arguments[1]:bytes()
end
]]

local PROBE = "kernel void probe(global int *x) { x[0] = 1; }"

local function expect(holds, case, problem)
  if not holds then
    local faults = table.concat(check.sorted_keys(case.faults), " and ")
    local form = "seed %d: the model finds %s, but %s\n\n%s"
    faults = faults == "" and "no fault" or faults
    error(form:format(case.seed, faults, problem, generator.source { case }), 2)
  end
end

-- The set of faults of each kernel, by its name. An entry of another kind goes by its title.
local function faults_on_oclgrind(cases)
  local result = oclgrind.clua { "-e", LAUNCH_ALL:format(cases[1].seed, cases[#cases].seed) }
  support.succeeds(result)
  local faults = {}
  for title, name in result.log:gmatch "([^\n]+)\n\tKernel: (%w+)" do
    local fault =
      FAULT_BY_TITLE[title:match "^Invalid %a+" or title:match "data race at %a+ memory"]
    -- An index past a static array is logged a second time, as an invalid access.
    if not title:find "exceeds static array size" then
      faults[name] = faults[name] or {}
      faults[name][fault or title] = true
    end
  end
  return faults
end

-- Without the sanitizer, a kernel that goes out of bounds could damage this process.
local function build_sanitized(cases)
  local program = cl.program(generator.source(cases) .. PROBE)
  local moved = support.counts(function()
    program.probe(1, { 0 })
  end)
  assert(moved.sanitized == 1, "launches of the generated program are not sanitized")
  return program
end

local function output_of(program, case)
  local arguments = { generator.arguments(case) }
  program[case.name](case.range, table.unpack(arguments))
  return arguments[1]:bytes() .. arguments[2]:bytes() .. arguments[3]:bytes()
end

-- An update that is out of bounds both reads and writes, and either name for it will do.
local function expect_verdict(program, case)
  local succeeded, problem = pcall(output_of, program, case)
  local verdict = succeeded and "the sanitizer finds none" or "got: " .. tostring(problem)
  local is_named = false
  for _, fault in pairs(FAULT_BY_TITLE) do
    if verdict:find(fault, 1, true) then
      expect(case.faults[fault], case, verdict)
      is_named = true
    end
  end
  expect(is_named or succeeded and not next(case.faults), case, verdict)
end

local function expect_same_output(program, case)
  local real
  local succeeded, twin = pcall(twin_outputs, function()
    real = output_of(program, case)
  end)
  expect(succeeded, case, "got: " .. tostring(twin))
  expect(table.concat(twin) == real, case, "the twin's output is not the kernel's")
end

for first = FIRST_SEED, LAST_SEED, BATCH do
  local last = math.min(first + BATCH - 1, LAST_SEED)

  describe(("random kernels %d to %d"):format(first, last), function()
    local cases, program = {}, nil

    lazy_setup(function()
      for seed = first, last do
        cases[#cases + 1] = generator.case(seed)
      end
    end)

    it("have the model's faults on Oclgrind", function()
      if not oclgrind.is_installed then
        return pending "needs Oclgrind"
      end
      local faults = faults_on_oclgrind(cases)
      for _, case in ipairs(cases) do
        local found = table.concat(check.sorted_keys(faults[case.name] or {}), " and ")
        local expected = table.concat(check.sorted_keys(case.faults), " and ")
        expect(found == expected, case, "Oclgrind finds " .. (found == "" and "none" or found))
      end
    end)

    it("have the model's faults in the sanitizer", function()
      program = program or build_sanitized(cases)
      for _, case in ipairs(cases) do
        expect_verdict(program, case)
      end
    end)

    it("give the same output as their twins, if they are clean", function()
      program = program or build_sanitized(cases)
      for _, case in ipairs(cases) do
        if not next(case.faults) then
          expect_same_output(program, case)
        end
      end
    end)
  end)
end
