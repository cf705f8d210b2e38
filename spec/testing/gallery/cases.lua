-- The gallery. Each subject has its kernels in SUBJECT.cl and its cases in SUBJECT.lua. A case has:
--   name        the fixed kernel; the faulty one is NAME_bug
--   test        an ordinary spec that gets either twin
--   report      what plain `clua test` must say of the faulty twin. `at` is text on the line to
--               blame, and `against` on the other line of a race.
--   guards      what `clua test --no-sanitize` must say, if that mode sees the fault. `cpu_only`
--               marks faults that other devices report in their own words.
--   needs       "images" or "svm"
--   is_endless  whether the faulty twin never ends
local SUBJECTS = {
  "bounds",
  "pointers",
  "memories",
  "built_ins",
  "images",
  "samplers",
  "svm",
  "races",
  "local_races",
  "barriers",
  "unwritten",
  "division",
  "logic",
}

local cases = {}
for _, subject in ipairs(SUBJECTS) do
  for _, case in ipairs(require("spec.testing.gallery." .. subject)) do
    case.file = "spec/testing/gallery/" .. subject .. ".cl"
    cases[#cases + 1] = case
  end
end
return cases
