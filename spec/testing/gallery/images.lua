local assert = require "luassert"
local cl = require "clua"
local helpers = require "spec.testing.gallery.helpers"

local floats, gives = helpers.floats, helpers.gives
local ONE_GROUP = helpers.ONE_GROUP

local function picture()
  return cl.image(floats { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } })
end

return {
  {
    name = "paint",
    needs = "images",
    test = function(kernel)
      local canvas = cl.image { width = 3, height = 2, order = "r" }
      kernel({ 4, 2, group = { 2, 2 } }, canvas)
      assert.all_equal({ { 0, 1, 2 }, { 0, 1, 2 } }, canvas:read())
    end,
    report = { "out-of-bounds write", "'canvas'", at = "write_imagef" },
  },
  {
    name = "mirror",
    needs = "images",
    test = function(kernel)
      gives({ 4, 3, 2, 1 }, "float", ONE_GROUP, picture())(kernel)
    end,
    report = { "out-of-bounds read", "'picture'", at = "read_imagef" },
  },
  {
    name = "left_pixels",
    needs = "images",
    test = function(kernel)
      gives({ 1, 1, 2, 3 }, "float", ONE_GROUP, picture())(kernel)
    end,
    report = { "out-of-bounds read", "'picture'", at = "read_imagef" },
  },
  {
    name = "blend_frame",
    needs = "images",
    test = function(kernel)
      local history = cl.image(cl.empty({ 2, 4 }, "float"))
      gives({ 1, 1, 1, 1 }, "float", ONE_GROUP, 0, history)(kernel)
    end,
    report = { "never-written memory", "'history'", at = "read_imagef" },
  },
}
