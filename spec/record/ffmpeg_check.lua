-- Debian's ffmpeg, recorded with its OpenCL filters. `./dev stress` runs this.
local check = require "clua.check"
local recording = require "spec.record.support"
local support = require "spec.support"
local testing = require "spec.testing.support"

local PICTURE = "testsrc2=s=176x144:r=25:d=0.4"

local function one(filter, format)
  format = format or "yuv420p"
  return ("%s,format=%s,hwupload,%s,hwdownload,format=%s"):format(PICTURE, format, filter, format)
end

local function two(filter)
  local graph = "%s,format=yuv420p,hwupload[a];smptebars=s=176x144:r=25:d=0.4,format=yuv420p,hwupload[b];"
    .. "[a][b]%s,hwdownload,format=yuv420p"
  return graph:format(PICTURE, filter)
end

local MAP = "nullsrc=s=176x144:r=25:d=0.4,format=gray16,geq=lum=%s,hwupload"

-- Each filter's graph, and kernels that it must leave specs of.
local FILTERS = {
  avgblur = { one "avgblur_opencl=3", "avgblur_horiz", "avgblur_vert" },
  colorkey = { one("colorkey_opencl=red:0.3:0.1", "rgba"), "colorkey_blend" },
  convolution = { one "convolution_opencl=0 -1 0 -1 5 -1 0 -1 0", "convolution_global" },
  deshake = { one "deshake_opencl", "harris_response", "transform" },
  dilation = { one "dilation_opencl", "dilation_global" },
  erosion = { one "erosion_opencl", "erosion_global" },
  nlmeans = { one "nlmeans_opencl=s=3:p=3:r=3", "horiz_sum", "vert_sum", "weight_accum", "average" },
  overlay = { two "overlay_opencl=x=20:y=10", "overlay_no_alpha" },
  pad = { one "pad_opencl=w=200:h=160:x=8:y=4:color=violet", "pad" },
  prewitt = { one "prewitt_opencl", "prewitt_global" },
  remap = {
    ("%s,format=yuv444p,hwupload[a];%s[x];%s[y];[a][x][y]remap_opencl,hwdownload,format=yuv444p"):format(
      PICTURE,
      MAP:format "175-X",
      MAP:format "Y"
    ),
    "remap_linear",
  },
  roberts = { one "roberts_opencl", "roberts_global" },
  sobel = { one "sobel_opencl", "sobel_global" },
  transpose = { one "transpose_opencl", "transpose" },
  unsharp = { one "unsharp_opencl", "unsharp_local" },
  xfade = { two "xfade_opencl=transition=wipeleft:duration=0.2:offset=0.1", "wipeleft" },
}

local FFMPEG = "ffmpeg -v error -init_hw_device opencl=o -filter_hw_device o -f framemd5"

local function ffmpeg(graph, ...)
  local words = { ... }
  for word in FFMPEG:gmatch "%S+" do
    words[#words + 1] = word
  end
  return table.move({ "-filter_complex", graph, "-" }, 1, 3, #words + 1, words)
end

-- ffmpeg rounds the range of `pad` up, and the kernel does not check it.
local function only_pad_fails(result, least)
  for name, outcome in pairs(result.outcomes) do
    if name == "pad writes what was recorded" then
      support.contains(outcome, "pad.cl:35: out-of-bounds write at (200, ")
    else
      assert.equal(true, outcome, name)
    end
  end
  assert.is_true(result.count >= least)
end

local function record_filters(project)
  for _, name in ipairs(check.sorted_keys(FILTERS)) do
    local graph = FILTERS[name][1]
    local frames = support.succeeds(project:execute(ffmpeg(graph)))
    assert.equal(frames, support.succeeds(project:record(ffmpeg(graph, "--"))), name)
    for _, kernel in ipairs { table.unpack(FILTERS[name], 2) } do
      support.contains(project:spec(kernel), "assert.all_close")
    end
  end
end

describe("ffmpeg, recorded", function()
  it("gives the same frames, and specs that pass here and on Intel's runtime", function()
    local vendors = assert(os.getenv "CLUA_INTEL_VENDORS", "run this with ./dev stress")
    local project <close> = recording.project()
    record_filters(project)
    only_pad_fails(testing.outcomes { "--sanitize", cwd = project.path }, 25)

    -- Intel's compiler refuses deshake.cl for its incompatible pointers.
    support.succeeds(project:execute { "sh", "-c", "rm $(grep -l deshake.cl spec/recorded/*.lua)" })
    local env = { OCL_ICD_VENDORS = vendors }
    only_pad_fails(testing.outcomes { "--sanitize", cwd = project.path, env = env }, 19)
  end)
end)
