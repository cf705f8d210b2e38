-- Runs the named suites of bench/suites, or all of them, from the root of a checkout.
package.path = "./?.lua;" .. package.path
local cl = require "clua"
local harness = require "bench.harness"

local names = { ... }
if #names == 0 then
  for _, file in ipairs(require("clua.core").list_directory "bench/suites") do
    names[#names + 1] = file:match "^(.*)%.lua$"
  end
  table.sort(names)
end

print(cl.default_context().device)
for _, name in ipairs(names) do
  print(("\n%s: clua's time, the other's, and how many times as fast clua is"):format(name))
  dofile(("bench/suites/%s.lua"):format(name))
  cl.trim()
end
print(("\n%d targets missed"):format(harness.missed))
