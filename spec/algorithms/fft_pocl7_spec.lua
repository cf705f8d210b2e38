-- PoCL 7 miscompiles some of VkFFT's kernels, unless it is steered round its usual method.
local support = require "spec.support"

local POCL = os.getenv "CLUA_POCL_PREFIX"

-- Row r is a tone of frequency r. PoCL 7.1 gets this shape wrong by itself.
local SCRIPT = [[
local cl = require "clua"
local rows, length, tones = 8, 64, {}
for row = 1, rows do
  for time = 0, length - 1 do
    local angle = 2 * math.pi * row * time / length
    tones[#tones + 1] = { math.cos(angle), math.sin(angle) }
  end
end
local spectra = cl.array(tones, "float2"):view("cfloat"):reshape({ rows, length }):fft(2)
local worst = 0
for row, spectrum in ipairs(spectra:totable()) do
  for place, value in ipairs(spectrum) do
    local wanted = place == row + 1 and length or 0
    worst = math.max(worst, math.abs(value[1] - wanted), math.abs(value[2]))
  end
end
local traits = require("clua.traits").of(cl.default_context())
print(traits.miscompiles_fft, worst < 1e-3, os.getenv "POCL_WORK_GROUP_METHOD")]]

describe("the FFT on PoCL 7", function()
  it("is right, and does not change how other kernels are compiled", function()
    if not POCL then
      return pending "needs CLUA_POCL_PREFIX"
    end
    local env = {
      OCL_ICD_VENDORS = POCL .. "/etc/OpenCL/vendors",
      POCL_DEVICES = "cpu",
      POCL_DISCOVERY = "0",
      CLUA_DEVICE = "",
    }
    assert.equal("true\ttrue\tnil\n", support.succeeds(support.clua { "-e", SCRIPT, env = env }))
  end)
end)
