local cl = require "clua"
local core = require "clua.core"
local programs = require "clua.program"
local spirv = require "clua.program.spirv"
local support = require "spec.support"

local function x_after(kernel)
  local x = { 0 }
  kernel(1, x)
  return x[1]
end

-- Each instruction is its opcode and its operands, which are words or strings.
local function assemble(order, instructions)
  local words = { 0x07230203, 0x10000, 0, 99, 0 }
  for _, instruction in ipairs(instructions) do
    local head = #words + 1
    for _, operand in ipairs(instruction) do
      local bytes = type(operand) == "string" and operand .. ("\0"):rep(4 - #operand % 4)
      for word in (bytes or ("<I4"):pack(operand)):gmatch "...." do
        words[#words + 1] = ("<I4"):unpack(word)
      end
    end
    words[head] = words[head] | #words - head + 1 << 16
  end
  return (order .. ("I4"):rep(#words)):pack(table.unpack(words))
end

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

  it("a binary carries what the driver's own forgets, and notices damage to that", function()
    local program = cl.program "kernel void k(global int *x) { *x = 5; }"
    local bare, ask_driver = programs.state_of(program).executable:binary(), core.parameters
    local loaded = cl.program { binary = bare }
    finally(function()
      core.parameters = ask_driver
    end)
    assert.same({ "k" }, loaded:kernels())
    assert.equal(5, x_after(program.k))
    function core.parameters()
      error "the driver does not know the parameters"
    end
    local binary = program:binary()
    assert.equal(5, x_after(cl.program({ binary = binary }).k))
    support.fails(function()
      return loaded.k
    end, "binary_spec.lua", "does not hold the parameters of kernel 'k'", "program:binary()")
    support.fails(function()
      cl.program { binary = "x" .. binary }
    end, "the binary is damaged")
  end)

  it("a binary is the driver's own wherever that holds the parameters", function()
    local program = cl.program "kernel void k(global int *x) { *x = 5; }"
    local bare = programs.state_of(program).executable:binary()
    local stands_alone = pcall(function()
      return cl.program({ binary = bare }).k
    end)
    assert.equal(stands_alone, program:binary() == bare)
  end)

  it("bytes that are no binary is refused", function()
    support.fails(function()
      cl.program { binary = "not a binary" }
    end, "binary_spec.lua", "cannot load the program (CL_INVALID_BINARY)")
  end)

  it("a binary of a program that was built for several devices runs", function()
    local script = [[
      local cl = require "clua"
      local api, devices = cl.api, cl.devices()
      local handles = {}
      for _, device in ipairs(devices) do
        if device.platform == cl.default_context().device.platform then
          handles[#handles + 1] = device.handle
        end
      end
      local context = api.clCreateContext(nil, #handles, handles)
      local source = "kernel void k(global int *x) { *x = 7; }"
      local raw = api.clCreateProgramWithSource(context, 1, { source })
      api.check(api.clBuildProgram(raw, 0, nil, "-cl-kernel-arg-info"))
      local program, x = cl.wrap(raw), { 0 }
      program.context:program({ binary = program:binary() }).k(1, x)
      print(x[1])
    ]]
    local result = support.clua { "-e", script, env = { POCL_DEVICES = "pthread basic" } }
    assert.equal("7\n", support.succeeds(result))
  end)

  it("something else is refused", function()
    for expected, description in pairs {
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
    -- kernel void k(global uint *x) { *x = 42; }
    local il = assemble("=", {
      { 17, 4 }, -- Capability Addresses
      { 17, 6 }, -- Capability Kernel
      { 14, 2, 2 }, -- MemoryModel Physical64 OpenCL
      { 15, 6, 6, "k" }, -- EntryPoint Kernel %6 "k"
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
    })
    local x = { 0 }
    local function run()
      cl.program({ il = il }).k(1, x)
    end
    if not (cl.default_context().device.il_version or ""):find "SPIR" then
      return support.fails(run, "takes no SPIR-V")
    end
    run()
    assert.same({ 42 }, x)
  end)

  it("SPIR-V tells its parameters without a driver, in either byte order", function()
    for _, order in ipairs { "<", ">" } do
      local module = spirv.read(assemble(order, {
        { 15, 6, 20, "bare" }, -- EntryPoint
        { 15, 6, 30, "spelled" },
        { 7, 40, "kernel_arg_type.spelled.uint*," }, -- String
        { 5, 21, "input" }, -- Name
        { 5, 8, "struct.Pair" },
        { 71, 21, 38, 6 }, -- Decorate FuncParamAttr NoWrite
        { 21, 1, 32, 0 }, -- int
        { 22, 2, 32 }, -- float
        { 23, 3, 2, 4 }, -- float4
        { 32, 4, 5, 3 }, -- global float4 *
        { 32, 5, 4, 1 }, -- local int *
        { 25, 6, 0, 1, 0, 1, 0, 0, 0, 1 }, -- write_only image2d_array_t
        { 26, 7 }, -- sampler_t
        { 30, 8, 1, 1 }, -- struct Pair
        { 32, 9, 7, 8 }, -- the same, by value
        { 54, 0, 20, 0, 0 }, -- Function
        { 55, 4, 21 }, -- FunctionParameter
        { 55, 5, 22 },
        { 55, 6, 23 },
        { 55, 7, 24 },
        { 55, 9, 25 },
        { 54, 0, 30, 0, 0 },
        { 55, 5, 31 },
      }))
      local parameters, read = spirv.parameters(module, "bare"), {}
      for index, each in ipairs(parameters) do
        read[index] = table.concat({ each.space, each.access, each.type_name }, " ")
      end
      assert.same({
        "global none float4*",
        "local none int*",
        "global write_only image2d_array_t",
        "private none sampler_t",
        "private none struct Pair",
      }, read)
      assert.same({ "input", { const = true } }, { parameters[1].name, parameters[1].qualifiers })
      assert.equal("uint*", spirv.parameters(module, "spelled")[1].type_name)
    end
  end)
end)
