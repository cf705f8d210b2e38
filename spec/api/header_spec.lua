local api = require("clua").api
local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"

local header = files.read "/usr/include/CL/cl.h"

describe("cl.api and the installed CL/cl.h", function()
  if not header then
    return pending "needs opencl-c-headers"
  end
  local code = header:gsub("/%*.-%*/", "")

  local typedefs = { intptr_t = "cl_ulong" }
  for meaning, name in code:gmatch "typedef%s+([%w_]+)%s+([%w_]+);" do
    typedefs[name] = typedefs[meaning] or meaning
  end

  local function plain_type(text)
    text = text:gsub("unsigned char", "char"):gsub("[%w_]+", typedefs)
    return (text:gsub("size_t%s*%*", "size_t*"):gsub("%s*%*%s*", "*"):match "^%s*(.-)%s*$")
  end

  local declared = {}
  for returns, name, list in code:gmatch "extern CL_API_ENTRY([^;(]-)CL_API_CALL%s+(cl%w+)%s*(%b())" do
    local parameters = { returns = plain_type(returns:gsub("CL_API_PREFIX[%w_]*", "")) }
    list = list:sub(2, -2):gsub("void%s*%(CL_CALLBACK%s*%*%s*([%w_]+)%)%s*%b()", "function %1")
    for text in list:gsub("([%w_]+)%[%]", "* %1"):gmatch "[^,]+" do
      local type, parameter = text:match "^(.-[%s*])([%w_]+)%s*$"
      parameters[#parameters + 1] = type and { name = parameter, type = plain_type(type) }
    end
    declared[name] = parameters
  end

  local signatures = core.api_signatures()

  -- Each pair is the same to a caller: our type, and what the header may have in its place.
  local ALSO = {
    ["cl_ulong*"] = { ["size_t*"] = true },
    ["const void*"] = { ["void*"] = true },
    ["void*"] = { ["const void*"] = true, ["const void**"] = true },
    ["void**"] = { ["const void**"] = true },
  }

  it("have the same functions", function()
    local check = require "clua.check"
    assert.is_true(#check.sorted_keys(declared) >= 114)
    assert.same(check.sorted_keys(declared), check.sorted_keys(signatures))
    for name in pairs(declared) do
      assert.is_function(api[name])
    end
  end)

  it("agree on every result, and on each parameter's place, name and type", function()
    for name, wanted in pairs(declared) do
      local ours = { returns = signatures[name].returns }
      for index, parameter in ipairs(signatures[name]) do
        local theirs = wanted[index] and wanted[index].type
        local is_alike = ALSO[parameter.type] and ALSO[parameter.type][theirs]
        ours[index] = { name = parameter.name, type = is_alike and theirs or parameter.type }
      end
      assert.same({ [name] = wanted }, { [name] = ours })
    end
  end)

  it("size each list and each piece of memory by a count or a size", function()
    local sized = 0
    for name, parameters in pairs(signatures) do
      for _, parameter in ipairs(parameters) do
        local by = parameter.sized_by
        if by then
          local pattern = parameter.type:find "void%*$" and { "size$", "^length$", "^cb_" }
            or { "^num_", "^count$", "^work_dim$" }
          assert(by:find(pattern[1]) or by:find(pattern[2]) or by:find(pattern[3]), name)
          sized = sized + 1
        end
      end
    end
    assert.is_true(sized > 70)
  end)

  it("leave no device query without a field", function()
    local device, count = require("clua").default_context().device, 0
    for name in
      header:match("/%* cl_device_info %*/(.-)/%* cl_device_fp"):gmatch "#define CL_DEVICE_([%w_]+)"
    do
      local status, value = api.clGetDeviceInfo(device.handle, api["CL_DEVICE_" .. name])
      assert.equal(status == api.CL_SUCCESS and value ~= nil, device[name:lower()] ~= nil, name)
      count = count + 1
    end
    assert.is_true(count > 100)
  end)

  it("have the same constants", function()
    local count = 0
    for name, text in code:gmatch "#define (CL_[%w_]+)[ \t]+([^\n]+)" do
      assert.equal(load("return " .. text, name, "t", api)(), api[name], name)
      count = count + 1
    end
    assert.is_true(count > 400)
  end)
end)

describe("cl.api", function()
  it("has the version macros", function()
    local version = api.CL_MAKE_VERSION(3, 1, 7)
    assert.equal(0xC01007, version)
    assert.same({ 3, 1, 7 }, {
      api.CL_VERSION_MAJOR(version),
      api.CL_VERSION_MINOR(version),
      api.CL_VERSION_PATCH(version),
    })
  end)

  it("refuses a name that OpenCL lacks", function()
    support.fails(function()
      return api.CL_MEM_READONLY
    end, "header_spec.lua", "OpenCL 3.0 has no CL_MEM_READONLY")
  end)

  it("runs the example", function()
    assert.equal(
      "1024 of 1024 sums are right\n",
      support.succeeds(support.clua { "examples/raw_api.lua" })
    )
  end)
end)
