local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

return {
  {
    name = "row_below",
    needs = "images",
    test = function(kernel)
      local picture = cl.image(helpers.floats { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } })
      local sampler = cl.sampler { addressing_mode = "none" }
      helpers.gives({ 5, 6, 7, 8 }, "float", 4, picture, sampler, 1)(kernel)
    end,
    report = { "out-of-bounds read", "'picture'", at = "read_imagef" },
  },
}
