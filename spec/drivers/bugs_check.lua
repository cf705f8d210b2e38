-- Each bug that the named driver's lists blame must still be there. Only CI runs this, since a user
-- may have a newer driver: ./dev test --driver NAME --pattern=_check spec/drivers
local check = require "clua.check"
local drivers = require "spec.drivers"
local support = require "spec.support"

local SET_UP_FAILED = 99 -- as in plain.h
local HANG_SECONDS = 30

local driver = assert(drivers.current, "no driver is named: use --driver, or set CLUA_SPEC_DRIVER")

local function run(source)
  local folder <close> = support.folder()
  local program = folder.path .. "/program"
  support.succeeds(support.execute {
    "cc",
    "-Wall",
    "-Werror",
    "-Ispec/drivers/bugs",
    source,
    "-o",
    program,
    "-lOpenCL",
    "-lm",
  })
  return support.execute { "timeout", "-s", "KILL", HANG_SECONDS, program, cwd = folder.path }
end

describe("plain C on " .. driver, function()
  it("runs a kernel that meets no bug", function()
    local folder <close> = support.folder()
    local source = folder:write(
      "right.c",
      [[
      #include "plain.h"
      int main(void) {
          open_device();
          int value = 1;
          cl_kernel kernel = build_kernel("kernel void k(global int *x) { ++*x; }", "k", "");
          cl_mem buffer = new_buffer(sizeof value, &value);
          set_buffer(kernel, 0, buffer);
          launch(kernel, 1, 0);
          read_buffer(buffer, sizeof value, &value);
          return verdict(value, 2);
      }]]
    )
    assert.equal("got 2, wanted 2\n", support.succeeds(run(source)))
  end)

  local bugs = {}
  for _, entry in pairs(drivers.expected_skips(driver)) do
    if entry.bug then
      bugs[entry.bug] = true
    end
  end
  for _, bug in ipairs(check.sorted_keys(bugs)) do
    it("shows the bug " .. bug, function()
      local result = run(drivers.program_of(bug))
      local output = result.out .. result.err
      assert(result.status ~= 0, "the bug is gone, so its specs must run again:\n" .. output)
      assert(result.status ~= SET_UP_FAILED, "the program did not reach the bug:\n" .. output)
    end)
  end
end)
