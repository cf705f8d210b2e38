local cl = require "clua"
local support = require "spec.support"

describe("a program from", function()
  it("a binary runs checked, given what its typedefs mean", function()
    local binary = cl.program([[
      typedef short count;
      kernel void plain(global int *x) { *x += 1; }
      kernel void named(global count *x) { *x += 2; }
    ]]):binary()
    local program, x, y = cl.program { binary = binary, types = { count = "short" } }, { 1 }, { 1 }
    program.plain(1, x)
    program.named(1, y)
    assert.same({ 2, 3 }, { x[1], y[1] })
    support.fails(function()
      program.plain(1, cl.zeros(1, "float"))
    end, "expected an array of int")
    support.fails(function()
      return cl.program({ binary = binary }).named
    end, "kernel 'named'", "its source is not known")
  end)

  it("something else is refused", function()
    for expected, description in pairs {
      ["cannot load the program (CL_INVALID_BINARY)"] = { binary = "not a binary" },
      ["bytes of a SPIR-V module"] = { il = "kernel void k() {}" },
      ["not both"] = { il = "", binary = "" },
      ['unknown option "defines"'] = { binary = "", defines = {} },
    } do
      support.fails(function()
        cl.program(description)
      end, "binary_spec.lua", expected)
    end
  end)

  it("SPIR-V runs where the device takes it", function()
    local words = { 0x07230203, 0x10000, 0, 10, 0 }
    -- kernel void k(global uint *x) { *x = 42; }
    for _, instruction in ipairs {
      { 17, 4 }, -- Capability Addresses
      { 17, 6 }, -- Capability Kernel
      { 14, 2, 2 }, -- MemoryModel Physical64 OpenCL
      { 15, 6, 6, ("k"):byte() }, -- EntryPoint Kernel %6 "k"
      { 19, 1 }, -- %1 = TypeVoid
      { 21, 2, 32, 0 }, -- %2 = TypeInt 32
      { 32, 3, 5, 2 }, -- %3 = TypePointer CrossWorkgroup %2
      { 33, 4, 1, 3 }, -- %4 = TypeFunction %1 %3
      { 43, 2, 5, 42 }, -- %5 = Constant 42
      { 54, 1, 6, 0, 4 }, -- %6 = Function
      { 55, 3, 7 }, -- %7 = FunctionParameter
      { 248, 8 }, -- Label
      { 62, 7, 5 }, -- Store %7 %5
      { 253 }, -- Return
      { 56 }, -- FunctionEnd
    } do
      words[#words + 1] = #instruction << 16 | instruction[1]
      table.move(instruction, 2, #instruction, #words + 1, words)
    end
    local il, x = ("I4"):rep(#words):pack(table.unpack(words)), { 0 }
    local function run()
      cl.program({ il = il }).k(1, x)
    end
    if not (cl.default_context().device.il_version or ""):find "SPIR" then
      return support.fails(run, "takes no SPIR-V")
    end
    run()
    assert.same({ 42 }, x)
  end)
end)
